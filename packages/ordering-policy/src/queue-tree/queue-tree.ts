import { badNumber, badType, FINITE, show } from "../checks.js";
import { fieldOf, type Resources } from "../entity.js";
import { IdIndex } from "../id-index.js";
import { fitsIn, type Size } from "../ordering/first-fit.js";
import { activationHold } from "./admission.js";
import { type Amounts, at, plus } from "./amounts.js";
import { App, checkApplication } from "./app.js";
import { checkConfig } from "./check-config.js";
import { Cluster, checkAmounts } from "./cluster.js";
import type { QueueTreeConfig } from "./config.js";
import { Directory } from "./directory.js";
import { borrowers, canSpare, isBorrowing, isStarved, mostUtilisedFirst, statusOf } from "./guarantees.js";
import { entryHold, hold, requestHold } from "./holds.js";
import { Ledger } from "./ledger.js";
import { Plan } from "./plan.js";
import { Queue } from "./queue.js";
import { firstShelved } from "./shelves.js";
import type { Application, ApplicationOptions, Hold, QueueStatus } from "./types.js";

const DEFAULT_QUEUE = "default";

/**
 * Nested queues that share a cluster. It says who is next and is told what was allocated; it places nothing itself.
 *
 * The cycle: `add` an application, `setPending` what it asks for, take `next()`, then `allocate` what you placed or
 * `park` it; `release` what has finished, and `remove` it. A call that throws leaves the tree as it was.
 */
export class QueueTree<T = unknown> {
  private readonly cluster: Cluster;
  private readonly root: Queue;
  private readonly directory: Directory;
  private readonly ledger: Ledger;
  private readonly apps = new IdIndex<string, App<T>>();
  private added = 0;
  private walking = false;

  /** With no config, every queue name is a tenant of equal weight, and nothing is limited. */
  constructor(config: QueueTreeConfig = {}, total: Resources = {}) {
    checkConfig(config);
    const cluster = new Cluster(config.measure, config.minimumAllocation);
    const onDemand = config.onDemand ?? Object.keys(config.queues ?? {}).length === 0;
    const plan = new Plan("root", { ...config, onDemand }, undefined, cluster);
    const context = { cluster, takesTurns: config.tieBreak !== "size", queuesMade: 0 };
    this.cluster = cluster;
    this.root = new Queue("root", plan, undefined, false, context);
    this.directory = new Directory(this.root);
    this.ledger = new Ledger(this.root);
    this.setTotal(total);
  }

  /** The number of applications. */
  get size(): number {
    return this.apps.size;
  }

  /** What the cluster has. Shares are measured against it. The tree catches up once, when next used. */
  setTotal(total: Resources): void {
    checkAmounts("QueueTree: total", total);
    this.cluster.setTotal(this.cluster.amountsOf(total));
  }

  /** Why `add` would refuse an application in this queue for this user; undefined if it would not. */
  refusal(queue: string = DEFAULT_QUEUE, user = ""): Hold | undefined {
    const leaf = this.find(queue);
    if (leaf?.plan.leaf) return entryHold(leaf, user);
    return { reason: "unknown-queue", queue, never: true, message: this.directory.describeMissing(queue) };
  }

  /** Adds an application that asks for nothing yet. Throws a RangeError if its id is taken or there is a `refusal`. */
  add(options: ApplicationOptions<T>): Application<T> {
    checkApplication(options);
    const { id, queue = DEFAULT_QUEUE } = options;
    if (this.apps.get(id) !== undefined) throw new RangeError(`${fieldOf(options, "the id")} is taken`);
    const leaf = this.directory.find(queue);
    if (!leaf?.plan.leaf || (leaf.plan.limitsEntry && !options.recovering)) {
      const refusal = this.refusal(queue, options.user);
      if (refusal !== undefined) throw new RangeError(`Application ${show(id)} is refused. ${refusal.message}`);
    }
    const app = new App(options, leaf!, this.added++);
    this.cluster.noteAsked(app.master);
    // Only activation depends on the cluster here, so that a burst of new hosts and jobs costs one catching up.
    if (app.leaf.plan.limitsActivation) this.catchUp();
    this.apps.add(id, app);
    this.ledger.add(app);
    return app;
  }

  get(id: string): Application<T> | undefined {
    return this.apps.get(id);
  }

  /** Removes an application, and releases whatever it still holds. */
  remove(application: Application<T>): void {
    const app = this.own(application);
    this.apps.delete(app.id);
    this.ledger.remove(app);
  }

  setPriority(application: Application<T>, priority: number): void {
    const app = this.own(application);
    if (!Number.isFinite(priority)) throw badNumber(fieldOf(app, "priority"), FINITE, priority);
    this.ledger.setPriority(app, priority);
  }

  /**
   * Says that it now asks for `count` allocations of this size, in place of what it asked for before; 0 for nothing.
   * A `gang` needs them all at once. This also unparks it.
   */
  setPending(application: Application<T>, each: Resources, count = 1, gang = false): void {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 0);
    if (typeof gang !== "boolean") throw badType(fieldOf(app, "gang"), "true or false", gang);
    this.cluster.noteAsked(size);
    this.ledger.setPending(app, size, count, gang);
  }

  /**
   * Who is next, of those who are active, ask for something, are not parked, and whose request no maximum or user
   * limit forbids. Whether the cluster has room is not the tree's concern. Asking again gives the same answer.
   */
  next(): Application<T> | undefined {
    this.catchUp();
    return this.ledger.next() as App<T> | undefined;
  }

  /**
   * Visits those whom `next` could give, in order, until `visit` returns false. It costs only as much as it visits.
   * `visit` may change the tree: each step takes the first, in the order as it is then, that has not been visited.
   */
  walk(visit: (application: Application<T>) => unknown): void {
    if (this.walking) throw new RangeError("QueueTree: a walk cannot start within another");
    const visited: App[] = [];
    this.walking = true;
    try {
      for (let app = this.next() as App<T> | undefined; app !== undefined; app = this.next() as App<T> | undefined) {
        visited.push(app);
        app.visited = true;
        this.ledger.place(app);
        if (visit(app) === false) break;
      }
    } finally {
      this.walking = false;
      for (const app of visited) {
        app.visited = false;
        this.ledger.place(app);
      }
    }
  }

  /**
   * Records `count` allocations of this size, and takes as many off what it asks for. No limit refuses them, and the
   * application becomes active, so this also restores what was running before a restart: do that before `setPending`.
   */
  allocate(application: Application<T>, each: Resources, count = 1): void {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 1);
    this.cluster.noteAsked(size);
    this.ledger.changeHolding(app, size, count, count, Math.min(count, app.pendingCount));
  }

  /** Gives back `count` allocations of this size. */
  release(application: Application<T>, each: Resources, count = 1): void {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 1);
    if (!holds(app, size, count)) {
      throw new RangeError(
        `Application ${show(app.id)} cannot release ${count} of ${JSON.stringify(each)}: ` +
          `it holds ${JSON.stringify(app.used)} in ${app.allocations} allocations`,
      );
    }
    // The last release takes all, so that amounts too large to add exactly leave nothing behind.
    if (count === app.allocations) this.ledger.changeHolding(app, app.holding.slice(), -1, -count, 0);
    else this.ledger.changeHolding(app, size, -count, -count, 0);
  }

  /**
   * Sets aside an application that cannot be placed. It costs nothing until `unpark` or `setPending`.
   *
   * With a `line`, say the shape of its request, it joins those parked under that name. `wake(line)` lets them all
   * compete again in constant time, and they stay in the line: parking any one of them there parks them all again.
   */
  park(application: Application<T>, line?: string): void {
    const app = this.own(application);
    if (line !== undefined && typeof line !== "string") throw badType(fieldOf(app, "line"), "a string", line);
    this.ledger.park(app, line);
  }

  /**
   * Sets aside an application until `recall` is given room for its request, or for any of `sizes`. Where requests have
   * many different sizes, this is far cheaper than a line for each.
   */
  shelve(application: Application<T>, sizes?: readonly Resources[]): void {
    const app = this.own(application);
    this.ledger.shelve(app, sizes === undefined ? [app.size] : this.sizesOf("sizes", sizes));
  }

  /**
   * Unparks and returns the first shelved application whose request fits in one of these rooms, such as what hosts have
   * free. Those before it that fit, but that a limit holds, are unparked too.
   */
  recall(rooms: readonly Resources[]): Application<T> | undefined {
    const sizes = this.sizesOf("rooms", rooms);
    const fits = (size: Size): boolean => sizes.some((room) => fitsIn(size, room));
    this.catchUp();
    const { shelf } = this.root;
    for (let app = shelf && firstShelved(shelf, fits); app !== undefined; app = firstShelved(shelf!, fits)) {
      this.ledger.unpark(app);
      if (!app.leaf.plan.limitsUse || requestHold(app, app.size, app.together) === undefined) return app as App<T>;
    }
    return undefined;
  }

  /** Lets one application compete again, and takes it out of its line. */
  unpark(application: Application<T>): void {
    this.ledger.unpark(this.own(application));
  }

  /** Parks all who are in this line again, in constant time. */
  sleep(line: string): void {
    if (typeof line !== "string") throw badType("QueueTree: the line to put to sleep", "a string", line);
    this.ledger.lines.close(line);
  }

  /** Lets all who are parked in this line, or with no argument in any line, compete again. */
  wake(line?: string): void {
    if (line === undefined) this.ledger.lines.openAll();
    else if (typeof line === "string") this.ledger.lines.open(line);
    else throw badType("QueueTree: the line to wake", "a string (unpark takes an application)", line);
  }

  /** Why maximums or user limits forbid `count` more allocations of this size at once; undefined if they allow them. */
  check(application: Application<T>, each: Resources, count = 1): Hold | undefined {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 1);
    this.cluster.noteAsked(size);
    return requestHold(app, size, count);
  }

  /** Why `next` passes an application over; undefined if it only waits for its turn. */
  whyHeld(application: Application<T>): Hold | undefined {
    const app = this.own(application);
    this.catchUp();
    const limit = app.pendingCount > 0 ? requestHold(app, app.size, app.together) : undefined;
    if (limit?.never) return limit;
    if (!app.active) return activationHold(app);
    if (app.pendingCount === 0) return hold("nothing-pending", app.leaf, false, `has no request from ${show(app.id)}`);
    if (limit !== undefined || (!app.parkedAlone && app.line?.open !== false)) return limit;
    const where = app.line === undefined ? "" : ` in line ${show(app.line.name)}`;
    return hold("parked", app.leaf, false, `has ${show(app.id)} parked${where}`);
  }

  /** One queue, or the whole tree as `"root"`. Undefined for one that is unknown, or made on demand and idle. */
  queue(path: string): QueueStatus | undefined {
    this.catchUp();
    const queue = this.find(path);
    if (queue?.exists) return statusOf(queue);
    return path === this.root.path ? statusOf(this.root) : undefined;
  }

  /** Every queue below the root, parents first. */
  queues(): QueueStatus[] {
    this.catchUp();
    return this.root.family().slice(1).map(statusOf);
  }

  /** Leaves that ask for more and hold less than their guarantee, the least utilised first. */
  underGuarantee(): QueueStatus[] {
    return this.leavesThat(isStarved).reverse();
  }

  /** Leaves that hold more than their guarantee, the most utilised first. */
  overGuarantee(): QueueStatus[] {
    return this.leavesThat(isBorrowing);
  }

  /** Whether its leaf would be within its guarantee with `count` more allocations of this size, and so may preempt. */
  withinGuarantee(application: Application<T>, each: Resources, count = 1): boolean {
    const app = this.own(application);
    return !app.leaf.borrows(plus(app.leaf.used, this.sizeOf(app, each, count, 1), count));
  }

  /**
   * Whom to take from: applications that hold something in preemptible leaves over their guarantee. The most utilised
   * branch comes first, and within a leaf the reverse of its policy. A leaf is left once releases bring it down to its
   * guarantee. With a `claimant`, its own leaf and other branches that are within their guarantee are left alone.
   */
  preemptionOrder(claimant?: Application<T>): IterableIterator<Application<T>> {
    return borrowers(this.root, claimant && this.own(claimant).leaf) as IterableIterator<App<T>>;
  }

  /** Whether the victim's leaf, and its branch as seen from a `claimant`, keep their guarantees after losing this. */
  canSpare(victim: Application<T>, resources: Resources, claimant?: Application<T>): boolean {
    const app = this.own(victim);
    return canSpare(app.leaf, this.sizeOf(app, resources, 1, 1), claimant && this.own(claimant).leaf);
  }

  private leavesThat(test: (leaf: Queue) => boolean): QueueStatus[] {
    this.catchUp();
    return mostUtilisedFirst(this.root.family().filter((queue) => queue.plan.leaf && test(queue))).map(statusOf);
  }

  private find(path: string): Queue | undefined {
    if (typeof path !== "string") throw badType("QueueTree: a queue's path", "a string", path);
    return this.directory.find(path);
  }

  private catchUp(): void {
    if (this.cluster.stale) this.ledger.refresh();
  }

  private own(application: Application<T>): App<T> {
    if (!(application instanceof App)) throw badType("QueueTree: an application", "what add returned", application);
    if (application.removed || application.leaf.context !== this.root.context) {
      throw new RangeError(`Application ${show(application.id)} is not in this tree`);
    }
    return application;
  }

  private sizesOf(name: string, list: readonly Resources[]): Amounts[] {
    if (!Array.isArray(list)) throw badType(`QueueTree: ${name}`, "an array", list);
    return list.map((each) => this.cluster.tryAmountsOf(each) ?? checkAmounts(`QueueTree: each of ${name}`, each)!);
  }

  private sizeOf(app: App, each: Resources, count: number, least: number): Amounts {
    if (!Number.isSafeInteger(count) || count < least) {
      throw badNumber(fieldOf(app, "count"), `a whole number, ${least} or more`, count);
    }
    const size = this.cluster.tryAmountsOf(each);
    if (size === undefined) checkAmounts(fieldOf(app, "resources"), each);
    return size!;
  }
}

/** Allows for rounding in sums beyond 2^53 millionths, and for none below. */
const ROUNDING = 2 ** -40;

function holds(app: App, size: Amounts, count: number): boolean {
  if (count > app.allocations) return false;
  for (let index = 0; index < size.length; index++) {
    const held = at(app.holding, index);
    const given = size[index]! * count;
    const slack = given * ROUNDING;
    if (given - held > slack || (count === app.allocations && held - given > slack)) return false;
  }
  return true;
}
