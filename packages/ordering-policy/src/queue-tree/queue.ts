import { IdIndex } from "../id-index.js";
import { Account } from "./account.js";
import type { Gate, Group } from "./admission.js";
import { type Amounts, at } from "./amounts.js";
import type { App } from "./app.js";
import { above, type Cluster } from "./cluster.js";
import type { Lane } from "./lane.js";
import type { Branch, Line, Seat } from "./lines.js";
import type { Plan } from "./plan.js";
import type { Shelf } from "./shelves.js";
import { UserShares } from "./user-shares.js";

export const QUEUE_KEY_WIDTH = 4;

const BELOW_MINIMUM = 0;
const WITHIN_GUARANTEE = 1;
const BORROWING = 2;
const NO_GUARANTEE = 3;

/** What all the queues of one tree share. */
export interface Context {
  readonly cluster: Cluster;
  readonly takesTurns: boolean;
  queuesMade: number;
}

/** A node of the tree: what it holds, what it is due, and its rank among its siblings. */
export class Queue implements Branch {
  readonly path: string;
  readonly sequence: number;
  readonly children: Map<string, Queue> | undefined;
  /** False if queues made on demand change its guarantee as they come and go. */
  readonly steady: boolean;
  readonly used: Amounts;
  applications = 0;
  running = 0;
  pendingCount = 0;
  busyChildren = 0;

  mainSeat: Seat | undefined;
  otherSeats: Map<Line, Seat> | undefined;
  held = false;
  shelf: Shelf | undefined;
  /** The length of its children's keys. A leaf learns it from its first application. */
  width: number | undefined;

  readonly accounts: IdIndex<string, Account> | undefined;
  readonly userShares: UserShares | undefined;
  /** A leaf's applications that hold anything, in no order. */
  readonly holders: App[] = [];
  lanes: IdIndex<string, Lane> | undefined;
  /** Lanes that wait for a release in this queue. */
  heldLanes: Set<Lane> | undefined;
  /** No request below it is smaller. It may be one that has since been met. */
  smallestRequest: Amounts | undefined;
  /** How many more lanes may be held one by one before finding `smallestRequest` afresh costs as little. */
  holdsBeforeRecount = 0;
  groups: IdIndex<string, Group> | undefined;
  runningGate: Gate | undefined;
  masterGate: Gate | undefined;
  masters: Amounts = [];
  smallestMaster: Amounts | undefined;

  /** The sum of the weights of the children that count. */
  private childParts = 0;
  /** Virtual times: when its next turn among equally loaded siblings is due, and the latest turn of a child. */
  private turn = 0;
  private clock = 0;
  private readonly currentKey = [0.5, 0, 0, 0];
  private epoch = -1;
  private knownGuarantee: Amounts = [];
  private knownMaximum: Amounts = [];

  constructor(
    name: string,
    readonly plan: Plan,
    readonly parent: Queue | undefined,
    readonly onDemand: boolean,
    readonly context: Context,
  ) {
    this.path = parent?.parent === undefined ? name : `${parent.path}.${name}`;
    this.sequence = context.queuesMade++;
    this.steady = parent === undefined || (parent.steady && parent.plan.template === undefined);
    this.used = context.cluster.none();
    this.accounts = plan.countsUsers ? new IdIndex() : undefined;
    this.userShares = plan.leaf && plan.countsUsers ? new UserShares(this) : undefined;
    if (plan.leaf) return;
    this.width = QUEUE_KEY_WIDTH;
    this.children = new Map();
    for (const [childName, childPlan] of plan.children) {
      this.children.set(childName, new Queue(childName, childPlan, this, false, context));
      this.childParts += childPlan.part;
    }
  }

  /** A queue made on demand counts as gone while idle, though it may be kept for reuse. */
  get exists(): boolean {
    return !this.onDemand || this.applications > 0;
  }

  /** Itself and all below it, parents first. */
  family(found: Queue[] = []): Queue[] {
    found.push(this);
    for (const child of this.children?.values() ?? []) if (child.exists) child.family(found);
    return found;
  }

  accountOf(user: string): Account {
    let account = this.accounts!.get(user);
    if (account === undefined) {
      account = new Account(user, this);
      this.accounts!.add(user, account);
    }
    return account;
  }

  enter(): void {
    const { parent } = this;
    if (this.applications++ > 0 || parent === undefined) return;
    // Idle time earns no turns.
    this.turn = parent.clock + this.stride;
    if (!this.onDemand) return;
    parent.busyChildren++;
    parent.childParts += this.plan.part;
    this.context.cluster.epoch++;
  }

  leave(): void {
    if (--this.applications > 0) return;
    this.smallestRequest = undefined;
    this.smallestMaster = undefined;
    if (!this.onDemand) return;
    const parent = this.parent!;
    parent.busyChildren--;
    parent.childParts -= this.plan.part;
    this.context.cluster.epoch++;
  }

  takeTurn(): void {
    const { parent } = this;
    if (parent === undefined) return;
    parent.clock = Math.max(parent.clock, this.turn);
    this.turn = parent.clock + this.stride;
  }

  get guarantee(): Amounts {
    if (this.epoch !== this.context.cluster.epoch) this.derive();
    return this.knownGuarantee;
  }

  /** Infinite where neither it nor an ancestor sets one. */
  get maximum(): Amounts {
    if (this.epoch !== this.context.cluster.epoch) this.derive();
    return this.knownMaximum;
  }

  /** Whether holding `used` would be borrowing. */
  borrows(used: Amounts): boolean {
    const { cluster } = this.context;
    return above(cluster.share(used), cluster.share(this.guarantee));
  }

  get utilisation(): number {
    const { cluster } = this.context;
    const share = cluster.share(this.used);
    return share === 0 ? 0 : share / cluster.share(this.guarantee);
  }

  key(): readonly number[] {
    const { plan, currentKey: key } = this;
    const { cluster, takesTurns } = this.context;
    const share = cluster.share(this.used);
    const { size } = this;
    const minimum = plan.minimum === undefined ? 0 : cluster.share(plan.minimum);
    let band = WITHIN_GUARANTEE;
    let load = share;
    if (size === 0) {
      band = NO_GUARANTEE;
    } else if (above(minimum, share)) {
      band = BELOW_MINIMUM;
      load = share / minimum;
    } else if (share > 0) {
      // Dividing by the stated size keeps the order of siblings as others come and go.
      load = share / size;
      if (cluster.step > 0 && this.steady) load *= Math.min(1, cluster.share(this.guarantee) / cluster.step);
      if (this.parent!.plan.ranksChildren && !above(cluster.share(this.guarantee), share)) band = BORROWING;
    }
    key[0] = band;
    key[1] = 0 - plan.priority;
    // Single precision, so that loads which differ only by rounding tie.
    key[2] = Math.fround(load);
    key[3] = takesTurns ? this.turn : 0 - size;
    return key;
  }

  /** Its guarantee in the unit that its siblings use. */
  private get size(): number {
    const { absolute, part } = this.plan;
    return absolute === undefined ? part : this.context.cluster.share(absolute);
  }

  private get stride(): number {
    return 1 / (this.size || 1);
  }

  private derive(): void {
    const { parent, plan } = this;
    const { cluster } = this.context;
    this.epoch = cluster.epoch;
    this.knownMaximum = cluster.names.map((_, index) => {
      const inherited = parent?.maximum[index] ?? Number.POSITIVE_INFINITY;
      const own = Math.min(inherited, plan.maximum?.[index] ?? inherited);
      const total = at(cluster.total, index);
      if (plan.maximumFraction === 1 || total === 0 || !cluster.measures(index)) return own;
      return Math.min(own, Math.round(Math.min(inherited, total) * plan.maximumFraction));
    });
    this.knownGuarantee = this.knownMaximum.map((maximum, index) => Math.min(maximum, Math.round(this.dueOf(index))));
  }

  private dueOf(index: number): number {
    const { parent, plan } = this;
    if (parent === undefined) return at(this.context.cluster.total, index);
    const whole = at(parent.guarantee, index);
    if (plan.absolute !== undefined) {
      const stated = at(plan.absolute, index);
      return stated === 0 ? 0 : stated * Math.min(1, whole / at(parent.plan.childAbsolutes, index));
    }
    if (plan.byPercent) return (whole * plan.part) / 100;
    const parts = parent.childParts + (this.exists ? 0 : plan.part);
    return Math.max((whole * plan.part) / parts, Math.min(whole, at(plan.minimum ?? [], index)));
  }
}
