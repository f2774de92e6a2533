import type { Executor, ExecutorPool, Gang, Placement, Refusal } from "@schedkit/executor-selector";
import type { QueueTree } from "@schedkit/ordering-policy";
import type { Entry, Group, Job, Shape } from "./model.js";
import { WaitingList } from "./waiting-list.js";

/** With more changed hosts than this, asking the pool afresh is cheaper than testing each. */
const FEW_HOSTS = 8;
/** Allows for rounding, so that a sum is never wrongly found too large. */
const SLACK = 1 - 1e-9;

function isIdle({ mode, utilisation, placementCount }: Executor): boolean {
  return mode === "active" && placementCount === 0 && utilisation === 0;
}

/** The hosts that something has happened to since the last round. */
class Changed<Host> {
  readonly hosts: Host[] = [];
  many = false;

  add(host: Host): void {
    if (this.hosts.length === FEW_HOSTS) this.many = true;
    else if (!this.hosts.includes(host)) this.hosts.push(host);
  }

  clear(): void {
    while (this.hosts.length > 0) this.hosts.pop();
    this.many = false;
  }
}

/** The shapes of all ready groups. One that the pool refuses is parked until a change that could help it. */
export class Shapes {
  readonly open: Shape[] = [];
  readonly notNow: Shape[] = [];
  private readonly never: Shape[] = [];
  private readonly byKey = new Map<string, Shape>();
  private freed = new Changed<string | Executor>();
  /** What `freed` was at the start of this round. */
  private openers = new Changed<string | Executor>();
  private readonly altered = new Changed<string>();
  private limitsEased = false;
  private reachMayHaveGrown = false;
  private hostsVersion = 0;
  private round = 0;
  private joined = 0;

  constructor(
    private readonly pool: ExecutorPool<Entry>,
    private readonly tree: QueueTree<Job>,
    private readonly overtaking: boolean,
    private readonly onNever: (job: Job) => void,
  ) {}

  join(group: Group): void {
    const { demand } = group;
    const count = group.spec.gang ? group.size : 1;
    const members = group.mixed ? group.entries().map((entry) => entry.demand) : undefined;
    const key = members?.map((member) => member.key).join("+") ?? (count === 1 ? demand.key : count + demand.key);
    let shape = this.byKey.get(key);
    if (shape === undefined) {
      const groups = new WaitingList();
      const first = members?.[0] ?? demand;
      shape = {
        key,
        demand: first,
        count,
        members,
        groups,
        state: "open",
        outOfReach: false,
        keptOn: undefined,
        refusal: undefined,
        sharedLines: undefined,
        openedInRound: -1,
        feasibleAt: -1,
        index: 0,
      };
      this.byKey.set(key, shape);
    }
    if (shape.groups.size === 0) {
      shape.state = this.feasible(shape) ? "open" : "never";
      shape.refusal = undefined;
      shape.outOfReach = false;
      shape.openedInRound = -1;
      shape.index = this.listOf(shape).push(shape) - 1;
    }
    shape.groups.add(group);
    group.shape = shape;
    group.sequence = this.joined++;
  }

  leave(group: Group): void {
    const { shape } = group;
    if (shape === undefined) return;
    group.shape = undefined;
    shape.groups.remove(group);
    if (shape.groups.size > 0) return;
    this.unlist(shape);
    shape.sharedLines = shape.keptOn = undefined;
    // Unused shapes go in bulk, as most come back at once.
    if (this.byKey.size < 2 * (this.open.length + this.notNow.length + this.never.length) + 1024) return;
    for (const [key, { groups }] of this.byKey) if (groups.size === 0) this.byKey.delete(key);
  }

  /** Parks plainly hopeless shapes on the way, which in a full cluster spares the tree from parking their jobs. */
  anyOpen(): boolean {
    const { open } = this;
    while (open.length > 0) if (!this.parkIfTooLarge(open[open.length - 1]!)) return true;
    return false;
  }

  /** Takes all the shapes that plainly do not fit out of the tree's order at once, which is cheaper than one by one. */
  parkTooLarge(): void {
    for (let index = this.open.length - 1; index >= 0; index--) this.parkIfTooLarge(this.open[index]!);
  }

  /** Reserves room for one of the shape, or parks the shape. */
  reserve(shape: Shape): Placement<Entry> | Gang<Entry> | undefined {
    if (shape.openedInRound === this.round && !this.anyAccepts(this.openers, shape)) {
      this.setState(shape, "not-now");
      return undefined;
    }
    const outcome = this.place(shape);
    if (outcome.ok || outcome.when === "not-now") shape.feasibleAt = this.hostsVersion;
    if (outcome.ok) {
      shape.keptOn = undefined;
      return outcome;
    }
    this.setState(shape, outcome.when);
    shape.refusal = outcome;
    if (outcome.when === "never") for (const group of shape.groups.all()) this.onNever(group.job);
    return undefined;
  }

  /** Why a parked shape does not fit. */
  refusalOf(shape: Shape): Refusal | undefined {
    if (shape.state !== "open" && shape.refusal === undefined) {
      const outcome = this.place(shape);
      if (outcome.ok) outcome.release();
      else shape.refusal = outcome;
    }
    return shape.refusal;
  }

  /** False only if the pool as a whole has too little free. */
  fitsInTotal({ demand, count, members }: Shape): boolean {
    const copies = members === undefined ? count : 1;
    for (const need of demand.needs) if (need[1] * copies * SLACK > this.pool.freeOf(need[0])) return false;
    return true;
  }

  roomFreed(host: string | Executor, limited: boolean): void {
    this.round++;
    if (this.notNow.length === 0) return;
    this.freed.add(host);
    if (limited) this.limitsEased = true;
  }

  /** Something that backfill takes as lasting has gone, so shapes that were out of reach get another look. */
  obstacleRemoved(): void {
    this.reachMayHaveGrown = true;
  }

  hostAltered(hostName: string): void {
    this.obstacleRemoved();
    this.hostsVersion++;
    this.altered.add(hostName);
    this.roomFreed(hostName, true);
  }

  /** Starts a round: opens the parked shapes that the changes since the last one could help. */
  wake(): void {
    const { freed, altered, never, notNow } = this;
    this.round++;
    if (this.reachMayHaveGrown) {
      this.reachMayHaveGrown = false;
      for (let index = notNow.length - 1; index >= 0; index--)
        if (notNow[index]!.outOfReach) this.reopen(notNow[index]!);
    }
    if (altered.hosts.length > 0) {
      for (let index = never.length - 1; index >= 0; index--) {
        const shape = never[index]!;
        shape.refusal = undefined;
        if (this.anyCouldTake(altered, shape)) this.reopen(shape);
      }
      for (let index = notNow.length - 1; index >= 0; index--) {
        const shape = notNow[index]!;
        shape.refusal = undefined;
        // It may have lost the only hosts that could take it, and must then stop holding others up.
        if (shape.count > 1 || !this.feasible(shape)) this.reopen(shape);
      }
      altered.clear();
    }
    if (freed.hosts.length === 0) return;
    for (let index = notNow.length - 1; index >= 0; index--) {
      const shape = notNow[index]!;
      if (!this.fitsInTotal(shape)) continue;
      const anywhere = freed.many || shape.members !== undefined || (shape.demand.limited && this.limitsEased);
      if (!anywhere && !this.anyAccepts(freed, shape)) continue;
      this.reopen(shape);
      if (!anywhere && shape.count === 1) shape.openedInRound = this.round;
    }
    this.freed = this.openers;
    this.freed.clear();
    this.openers = freed;
    this.limitsEased = false;
  }

  private place({ demand, count, members }: Shape): Placement<Entry> | Gang<Entry> | Refusal {
    const { pool } = this;
    if (count === 1) return pool.place(demand.request);
    const outcome = members
      ? pool.placeAll(members.map(({ request }) => request))
      : pool.placeGang(demand.request, count);
    if (
      outcome.ok ||
      outcome.when === "never" ||
      !demand.needs.every(([name]) => pool.freeOf(name) === pool.capacityOf(name))
    )
      return outcome;
    // The pool cannot always tell whether a gang could ever be packed, but an idle cluster settles that.
    return [...pool].every(isIdle) ? { ...outcome, when: "never" } : outcome;
  }

  private parkIfTooLarge(shape: Shape): boolean {
    if (shape.feasibleAt !== this.hostsVersion || this.fitsInTotal(shape)) return false;
    this.setState(shape, "not-now");
    if (this.overtaking) this.tree.sleep(shape.key);
    return true;
  }

  /** For a gang, this says only that some host could take a member. */
  private feasible(shape: Shape): boolean {
    const { demand } = shape;
    if (demand.feasibleAt !== this.hostsVersion && !this.pool.couldEverFit(demand.request)) return false;
    demand.feasibleAt = this.hostsVersion;
    if (shape.count === 1) shape.feasibleAt = this.hostsVersion;
    return true;
  }

  private anyAccepts({ hosts }: Changed<string | Executor>, { demand }: Shape): boolean {
    for (const host of hosts) if (this.pool.accepts(host, demand.request)) return true;
    return false;
  }

  private anyCouldTake({ hosts, many }: Changed<string>, { demand, members }: Shape): boolean {
    if (many || members !== undefined) return true;
    for (const id of hosts) if (this.pool.couldEverFit(demand.request, id)) return true;
    return false;
  }

  private reopen(shape: Shape): void {
    this.setState(shape, "open");
    shape.outOfReach = false;
    shape.refusal = undefined;
    this.tree.wake(shape.key);
    if (shape.sharedLines === undefined) return;
    for (const line of shape.sharedLines) this.tree.wake(line);
    shape.sharedLines = undefined;
  }

  private setState(shape: Shape, state: Shape["state"]): void {
    this.unlist(shape);
    shape.state = state;
    shape.index = this.listOf(shape).push(shape) - 1;
  }

  private unlist(shape: Shape): void {
    const list = this.listOf(shape);
    const last = list.pop()!;
    if (last === shape) return;
    list[shape.index] = last;
    last.index = shape.index;
  }

  private listOf({ state }: Shape): Shape[] {
    if (state === "open") return this.open;
    return state === "never" ? this.never : this.notNow;
  }
}
