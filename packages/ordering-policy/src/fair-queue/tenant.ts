import { MostlySortedQueue, type Queued } from "../heap/mostly-sorted-queue.js";
import { collect, insert, type PairingNode, remove } from "../heap/pairing-heap.js";
import { NONE } from "../heap/tournament.js";
import { type Limits, UNLIMITED } from "./settings.js";
import type { TenantName, Ticket } from "./types.js";
import { type Meter, type Run, Usage, VirtualClock } from "./virtual-time.js";

/** The name of the hidden child that holds a tenant's own items once it has nested tenants. */
const OWN = null;
/** Idle tenants that are kept for reuse, beyond as many as must be kept. */
const SPARE_TENANTS = 32;

export class Item<T> implements Ticket<T>, PairingNode<Item<T>>, Run {
  state: Ticket<T>["state"] = "waiting";
  child: Item<T> | undefined = undefined;
  next: Item<T> | undefined = undefined;
  previous: Item<T> | undefined = undefined;
  idHash = 0;
  startedMs = 0;

  constructor(
    readonly value: T,
    readonly id: string | undefined,
    readonly tenant: TenantName,
    public priority: number,
    readonly cost: number,
    public rank: number,
    readonly sequence: number,
    readonly pushedMs: number,
    readonly owner: Tenant<T>,
  ) {}

  precedes(other: Item<T>): boolean {
    return this.rank < other.rank || (this.rank === other.rank && this.sequence < other.sequence);
  }

  /** So that a ticket can be logged without the rest of the queue. */
  toJSON(): Ticket<T> {
    const { value, id, tenant, priority, cost, state } = this;
    return { value, id, tenant, priority, cost, state };
  }
}

/** The tenants that share one parent, or the whole queue, and the order of their turns. */
export class Siblings<T> {
  /** How many of them have items waiting or running. */
  busy = 0;
  readonly clock: VirtualClock;
  /** Some are idle, and count as gone. */
  readonly byName = new Map<string | typeof OWN, Tenant<T>>();
  /** Those with an item that may be taken, by rank and then by how long they have waited for a turn. */
  private readonly ready = new MostlySortedQueue<Tenant<T>>();
  private turns = 0;
  private sweepSize = SPARE_TENANTS;

  constructor(
    readonly parent: Tenant<T> | undefined,
    meter: Meter,
  ) {
    this.clock = new VirtualClock(meter);
  }

  /** Makes a tenant busy. One that was idle keeps what it owes. */
  admit(name: string | typeof OWN, limits: Limits): Tenant<T> {
    let tenant = this.byName.get(name);
    if (tenant === undefined) {
      if (this.byName.size >= this.sweepSize) this.forgetIdle();
      tenant = new Tenant(this, name);
      this.byName.set(name, tenant);
    }
    this.setLimits(tenant, limits);
    this.busy++;
    return tenant;
  }

  setLimits(tenant: Tenant<T>, limits: Limits): void {
    tenant.limits = limits;
    if (limits.weight === tenant.weight) return;
    this.withdraw(tenant);
    this.clock.reweigh(tenant, limits.weight);
  }

  nextItem(): Item<T> | undefined {
    const tenant = this.first();
    return tenant?.children === undefined ? tenant?.backlog : tenant.children.nextItem();
  }

  get nextCost(): number {
    return this.ready.first()?.nextCost ?? 0;
  }

  /** Puts a tenant where its state says that it belongs. One that has had its turn goes behind its equals. */
  reposition(tenant: Tenant<T>, hadTurn: boolean): void {
    const { clock, ready } = this;
    const cost = tenant.running < tenant.limits.concurrency ? tenant.costOfNext() : 0;
    if (cost === 0) {
      this.withdraw(tenant);
      return;
    }
    if (!clock.meter.real) {
      if (!hadTurn && cost === tenant.nextCost) return;
      if (clock.isTooCoarseFor(tenant, cost)) this.rewind();
    }
    const joins = tenant.nextCost === 0;
    if (joins) clock.join(tenant);
    if (joins || hadTurn) tenant.sequence = this.turns++;
    tenant.nextCost = cost;
    tenant.rank = clock.rankOf(tenant, cost);
    if (joins) ready.add(tenant, cost / tenant.weight);
    else ready.move(tenant, cost / tenant.weight);
  }

  end(tenant: Tenant<T>, run: Run, realCost: number): void {
    const { clock } = this;
    if (clock.meter.real && clock.isTooCoarseFor(tenant, realCost)) this.rewind();
    clock.end(tenant, run, realCost);
    this.reposition(tenant, false);
    if (clock.meter.real && this.ready.first() === undefined) clock.forgiveDebts();
  }

  /** Starts the shares afresh at every level, because real costs may be in another unit than the declared ones were. */
  restart(): void {
    for (const tenant of this.byName.values()) {
      tenant.virtualTime = this.clock.level;
      tenant.children?.restart();
    }
    this.rewind();
  }

  private first(): Tenant<T> | undefined {
    const { ready, clock } = this;
    // Time only raises ranks, so it is enough to bring the first up to date until one stays first.
    for (let tenant = ready.first(); ; tenant = ready.first()) {
      if (tenant === undefined || tenant.running === 0 || !clock.meter.real) return tenant;
      const { rank } = tenant;
      this.reposition(tenant, false);
      if (!(tenant.rank > rank)) return tenant;
    }
  }

  private withdraw(tenant: Tenant<T>): void {
    if (tenant.nextCost === 0) return;
    this.ready.remove(tenant);
    tenant.nextCost = 0;
  }

  private rewind(): void {
    this.clock.rewind(this.byName.values());
    const ready = [...this.byName.values()].filter((tenant) => tenant.nextCost > 0);
    for (const tenant of ready) this.ready.remove(tenant);
    for (const tenant of ready) {
      tenant.rank = this.clock.rankOf(tenant, tenant.nextCost);
      this.ready.add(tenant, tenant.nextCost / tenant.weight);
    }
  }

  private forgetIdle(): void {
    for (const [name, tenant] of this.byName) if (tenant.idle && !this.clock.isInDebt(tenant)) this.byName.delete(name);
    this.sweepSize = 2 * this.byName.size + SPARE_TENANTS;
  }
}

/** A node in the tree of shares. It has a backlog, or else children. Each change is passed up to the tenants above. */
export class Tenant<T> extends Usage implements Queued<Tenant<T>> {
  waiting = 0;
  limits = UNLIMITED;
  /** The root of the heap of its waiting items, which is the first of them. */
  backlog: Item<T> | undefined = undefined;
  /** The item that last joined the backlog behind another, while it waits. */
  private newest: Item<T> | undefined = undefined;
  children: Siblings<T> | undefined = undefined;
  /** The declared cost of the item that it would run next; 0 while it has none that may be taken. */
  nextCost = 0;
  rank = 0;
  sequence = 0;
  lane = NONE;
  previous: Tenant<T> | undefined = undefined;
  next: Tenant<T> | undefined = undefined;
  slot = NONE;

  constructor(
    readonly siblings: Siblings<T>,
    private readonly name: string | typeof OWN,
  ) {
    super();
  }

  get path(): string[] {
    const path = this.siblings.parent?.path ?? [];
    if (this.name !== OWN) path.push(this.name);
    return path;
  }

  get idle(): boolean {
    return this.waiting === 0 && this.running === 0;
  }

  /** Its children. The first call hands its own items to a hidden one. */
  nest(): Siblings<T> {
    if (this.children !== undefined) return this.children;
    const children = new Siblings(this, this.siblings.clock.meter);
    this.children = children;
    if (!this.idle) {
      const own = children.admit(OWN, UNLIMITED);
      const { backlog, waiting, running, runningCost, runningStartedMs } = this;
      this.backlog = this.newest = undefined;
      Object.assign(own, { backlog, waiting, running, runningCost, runningStartedMs });
      children.reposition(own, false);
    }
    return children;
  }

  /** The node whose backlog holds its own items. */
  leaf(): Tenant<T> {
    const { children } = this;
    if (children === undefined) return this;
    const own = children.byName.get(OWN);
    return own === undefined || own.idle ? children.admit(OWN, UNLIMITED) : own;
  }

  /** Items that come in order form a chain, from which the first is taken without a search. */
  addItem(item: Item<T>): void {
    const { backlog, newest } = this;
    if (backlog === undefined || item.precedes(backlog)) {
      this.backlog = insert(backlog, item);
      return;
    }
    insert(newest?.precedes(item) ? newest : backlog, item);
    this.newest = item;
  }

  removeItem(item: Item<T>): void {
    this.backlog = remove(this.backlog, item);
    if (this.newest === item) this.newest = undefined;
  }

  costOfNext(): number {
    return this.children === undefined ? (this.backlog?.cost ?? 0) : this.children.nextCost;
  }

  collect(items: Item<T>[]): void {
    collect(this.backlog, items);
    for (const child of this.children?.byName.values() ?? []) child.collect(items);
  }

  /** After its backlog has grown or shrunk by `change`, or its order or limits have changed. */
  changed(change: number): void {
    this.waiting += change;
    this.siblings.reposition(this, false);
    this.restIfIdle();
    this.siblings.parent?.changed(change);
  }

  started(run: Run): void {
    const { siblings } = this;
    this.waiting--;
    siblings.clock.start(this, run);
    siblings.reposition(this, true);
    siblings.parent?.started(run);
  }

  ended(run: Run, realCost: number): void {
    this.siblings.end(this, run, realCost);
    this.restIfIdle();
    this.siblings.parent?.ended(run, realCost);
  }

  private restIfIdle(): void {
    if (!this.idle) return;
    this.children = undefined;
    this.siblings.busy--;
  }
}
