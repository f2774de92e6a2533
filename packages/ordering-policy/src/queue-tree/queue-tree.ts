import { checkAmount, checkArray, checkBoolean, checkFinite, checkString, invalid } from "@schedkit/internal/checks";
import { show } from "@schedkit/internal/show";
import { checkStringField, fieldOf, type Resources } from "../entity.js";
import { IdIndex } from "../id-index.js";
import { fitsIn, type Size } from "../ordering/first-fit.js";
import { type Amounts, plus } from "./amounts.js";
import { App, checkApplication } from "./application.js";
import { checkConfig } from "./config/check.js";
import { NO_LABEL } from "./config/labels.js";
import type { QueueTreeConfig } from "./config/types.js";
import { Dimensions } from "./dimensions.js";
import { Forest } from "./forest.js";
import { refusal } from "./limits/limit.js";
import { canSpare, mostUtilisedFirst, stillBorrows, victims } from "./preemption.js";
import type { Queue } from "./queue.js";
import { fixedPartOf, migrate } from "./reconfigure.js";
import type { QueueShare } from "./shares/queue-share.js";
import type { TreeState } from "./state.js";
import type { Application, ApplicationOptions, QueueRefusal, QueueStatus } from "./types.js";

const DEFAULT_QUEUE = "default";

/**
 * Nested queues that share a cluster. It says who is next and is told what was allocated; it places nothing itself.
 *
 * The cycle: `add` an application, `setPending` what it asks for, take `next()`, then `allocate` what you placed or
 * `park` it; `release` what has finished, and `remove` it. A call that throws leaves the tree as it was.
 */
export class QueueTree<T = unknown> {
  private readonly time = { nowMs: 0 };
  private readonly fixed: string;
  private forest: Forest;
  private readonly apps = new IdIndex<App<T>>((app) => app.id);
  /** Shelves have their own, so that a name which only sizes and rooms use is no resource of the queues. */
  private readonly shelfDimensions = new Dimensions();
  private nextSequence = 0;
  private walking = false;

  /** With no config, every queue name is a tenant of equal weight, and nothing is limited. */
  constructor(config: QueueTreeConfig = {}, total: Resources = {}) {
    checkConfig(config);
    this.fixed = fixedPartOf(config);
    this.forest = new Forest(config, this.time);
    this.setTotal(total);
  }

  /** The number of applications. */
  get size(): number {
    return this.apps.size;
  }

  /**
   * What the hosts without a label have, or those with this one. Shares are measured against it. The tree catches up
   * once, when next used.
   */
  setTotal(total: Resources, label: string = NO_LABEL): void {
    const { forest } = this;
    const amounts = forest.dimensions.amountsOf(total, () => "QueueTree: total");
    forest.ownersOf(label).calculator.setTotal(amounts);
    forest.borrowersOf(label)?.calculator.setTotal(amounts);
  }

  /** Says what time it is, for a tree with `shares: "time"`. Call it before allocations, releases and decisions. */
  setTime(nowMs: number): void {
    this.time.nowMs = Math.max(this.time.nowMs, checkFinite(nowMs, "QueueTree: the time"));
  }

  /**
   * Replaces the config. Applications keep what they hold and ask for, and are unparked. Throws if one would be left
   * without its leaf, or if `measure`, `minimumAllocation` or `nodeLabels` would change.
   */
  reconfigure(config: QueueTreeConfig): void {
    checkConfig(config);
    if (this.walking) throw new RangeError("QueueTree: the config cannot change within a walk");
    if (fixedPartOf(config) !== this.fixed) {
      throw new RangeError("QueueTree: nodeLabels, measure and minimumAllocation are fixed");
    }
    const forest = new Forest(config, this.time, this.forest);
    migrate(this.apps.values(), this.forest, forest);
    this.forest = forest;
  }

  /** Why `add` would refuse an application in this queue for this user and label; undefined if it would not. */
  refusal(queue: string = DEFAULT_QUEUE, user = "", label?: string): QueueRefusal | undefined {
    return this.refusalIn(this.find(queue), queue, user, label);
  }

  /** The label that an application in this queue gets if it states none. */
  defaultLabel(queue: string = DEFAULT_QUEUE): string {
    return this.find(queue)?.spec.defaultLabel ?? NO_LABEL;
  }

  /** Adds an application that asks for nothing yet. Throws a RangeError if its id is taken or there is a `refusal`. */
  add(options: ApplicationOptions<T>): Application<T> {
    checkApplication(options);
    const { id, queue = DEFAULT_QUEUE, user, label } = options;
    if (this.apps.get(id) !== undefined) throw new RangeError(`${fieldOf(options, "the id")} is taken`);
    const leaf = this.forest.main.directory.find(queue);
    const refused = leaf?.spec.leaf && options.recovering ? undefined : this.refusalIn(leaf, queue, user, label);
    if (refused !== undefined || leaf === undefined) {
      throw new RangeError(`Application ${show(id)} is refused. ${refused?.message}`);
    }
    const { sequence = this.nextSequence } = options;
    const app = this.forest.add(options, leaf, label ?? leaf.spec.defaultLabel, sequence);
    this.nextSequence = Math.max(this.nextSequence, sequence + 1);
    this.apps.add(app);
    return app;
  }

  /** The application with this id, until it is removed. */
  get(id: string): Application<T> | undefined {
    return typeof id === "string" ? this.apps.get(id) : undefined;
  }

  /** Removes an application, and releases whatever it still holds. */
  remove(application: Application<T>): void {
    const app = this.own(application).original;
    this.apps.delete(app);
    this.forest.remove(app);
  }

  /** Moves an application to the place that this priority gives it. */
  setPriority(application: Application<T>, priority: number): void {
    const app = this.own(application).original;
    if (!Number.isFinite(priority)) checkFinite(priority, fieldOf(app, "priority"));
    this.forest.stateOf(app).setPriority(app, priority);
    this.forest.updateBorrowers(app);
  }

  /**
   * Says that it now asks for `count` allocations of this size, in place of what it asked for before; 0 for nothing.
   * A `gang` needs them all at once. This also unparks it.
   */
  setPending(application: Application<T>, each: Resources, count = 1, gang = false): void {
    const app = this.own(application).original;
    const size = this.sizeOf(app, each, count, 0);
    if (typeof gang !== "boolean") checkBoolean(gang, fieldOf(app, "gang"));
    this.forest.stateOf(app).setPending(app, size, count, gang);
    this.forest.updateBorrowers(app);
  }

  /**
   * Who is next, of those who are active, ask for something, are not parked, and whose request no maximum or user
   * limit forbids. Whether the cluster has room is not the tree's concern. Asking again gives the same answer.
   *
   * With a `label`, it is who is next for a host with that label, which may be a borrower. Without, each label has its
   * next, and the oldest of those is given.
   */
  next(label?: string): Application<T> | undefined {
    if (label === undefined) return this.leading(this.forest.next());
    return this.leading(this.forest.ownersOf(label).next()) ?? this.nextBorrower(label);
  }

  /** Who is next to borrow an idle host of this label, of the applications without one. Nobody, unless it is shared. */
  nextBorrower(label: string): Application<T> | undefined {
    return this.leading(this.forest.borrowersOf(label)?.next());
  }

  /**
   * What stands for an application without a label on the hosts of a shared one: `allocate` and `release` with it what
   * is placed there. Undefined for any other application or label.
   */
  borrower(application: Application<T>, label: string): Application<T> | undefined {
    return this.own(application).original.borrowers.find((each) => each.label === label);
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
        this.forest.stateOf(app).reposition(app);
        if (visit(app) === false) break;
      }
    } finally {
      this.walking = false;
      for (const app of visited) {
        app.visited = false;
        this.forest.stateOf(app).reposition(app);
      }
    }
  }

  /**
   * Records `count` allocations of this size, and takes as many off what it asks for. No limit refuses them, and the
   * application becomes active, so this also restores what was running before a restart: do that before `setPending`.
   */
  allocate(application: Application<T>, each: Resources, count = 1): void {
    const app = this.own(application);
    this.forest.stateOf(app).allocate(app, this.sizeOf(app, each, count, 1), count);
    this.forest.allocated(app, count);
  }

  /** Gives back `count` allocations of this size. */
  release(application: Application<T>, each: Resources, count = 1): void {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 1);
    if (!app.holds(size, count)) {
      throw new RangeError(
        `Application ${show(app.id)} cannot release ${count} of ${JSON.stringify(each)}: ` +
          `it holds ${JSON.stringify(app.used)} in ${app.allocations} allocations`,
      );
    }
    this.forest.stateOf(app).release(app, size, count);
  }

  /** Under `shares: "time"`, takes back the charge for the last `ms` of an allocation that it holds but could not use. */
  refundTime(application: Application<T>, each: Resources, ms: number): void {
    const app = this.own(application);
    this.forest
      .stateOf(app)
      .refundTime(app, this.sizeOf(app, each, 1, 1), checkAmount(ms, "QueueTree: the time to refund"));
  }

  /**
   * Sets aside an application that cannot be placed. It costs nothing until `unpark` or `setPending`.
   *
   * With a `waitList`, named for what it lacks, it joins those parked under that name. `wake(waitList)` lets them all
   * compete again in constant time, and they stay in the list: parking any one of them there parks them all again.
   */
  park(application: Application<T>, waitList?: string): void {
    const app = this.own(application);
    checkStringField(app, "waitList", waitList);
    this.forest.stateOf(app).park(app, waitList);
  }

  /**
   * Sets aside an application until `recall` is given room for its request, or for any of `sizes`. Where requests have
   * many different sizes, this is far cheaper than a wait list for each.
   */
  shelve(application: Application<T>, sizes?: readonly Resources[]): void {
    const app = this.own(application);
    const wanted = sizes === undefined ? [this.forest.dimensions.resourcesOf(app.size)] : sizes;
    this.forest.stateOf(app).shelve(app, this.sizesOf(wanted, "QueueTree: sizes"));
  }

  /**
   * Unparks and returns the first shelved application whose request fits in one of these rooms, such as what hosts have
   * free. Those before it that fit, but that a limit holds, are unparked too, and so is the first of each other label.
   */
  recall(rooms: readonly Resources[]): Application<T> | undefined {
    const sizes = this.sizesOf(rooms, "QueueTree: rooms");
    const fits = (size: Size): boolean => {
      for (const room of sizes) if (fitsIn(size, room)) return true;
      return false;
    };
    let first: App | undefined;
    for (const state of this.forest.owning) {
      const app = state.recall(fits);
      if (app !== undefined && (first === undefined || app.sequence < first.sequence)) first = app;
    }
    return first as App<T> | undefined;
  }

  /** Lets one application compete again, and takes it out of its wait list. */
  unpark(application: Application<T>): void {
    const app = this.own(application);
    this.forest.stateOf(app).unpark(app);
  }

  /** Parks all who are in this wait list again, in constant time. */
  sleep(waitList: string): void {
    checkString(waitList, "QueueTree: the wait list to put to sleep");
    for (const { waiting } of this.forest.all) waiting.lists.setAwake(waitList, false);
  }

  /** Lets all who are parked in this wait list, or with no argument in any, compete again. */
  wake(waitList?: string): void {
    if (waitList !== undefined && typeof waitList !== "string") {
      invalid("QueueTree: the wait list to wake", "a string (unpark takes an application)", waitList);
    }
    for (const { waiting } of this.forest.all) {
      if (waitList === undefined) waiting.lists.wakeAll();
      else waiting.lists.setAwake(waitList, true);
    }
  }

  /** Why maximums or user limits forbid `count` more allocations of this size at once; undefined if they allow them. */
  check(application: Application<T>, each: Resources, count = 1): QueueRefusal | undefined {
    const app = this.own(application);
    const size = this.sizeOf(app, each, count, 1);
    app.leaf.context.calculator.noteAsked(size);
    return app.leaf.limits.refuseRequest({ user: app.user, size, together: count });
  }

  /** Why `next` passes an application over; undefined if it only waits for its turn. */
  whyHeld(application: Application<T>): QueueRefusal | undefined {
    const app = this.own(application);
    this.forest.catchUp();
    return app.whyHeld();
  }

  /** One queue, or the whole tree as `"root"`. Undefined for one that is unknown, or made on demand and idle. */
  queue(path: string, label: string = NO_LABEL): QueueStatus | undefined {
    const state = this.forest.ownersOf(label);
    state.catchUp();
    const queue = this.find(path, state);
    if (queue?.share.exists) return queue.status();
    return path === "root" ? state.root.status() : undefined;
  }

  /** A queue and each above it, up to the root. It answers for an idle queue that is made on demand too. */
  lineage(path: string, label: string = NO_LABEL): QueueStatus[] {
    const state = this.forest.ownersOf(label);
    state.catchUp();
    const statuses: QueueStatus[] = [];
    for (let queue = this.find(path, state); queue !== undefined; queue = queue.parent) statuses.push(queue.status());
    return statuses;
  }

  /** Every queue below the root, parents first. For a shared label, those that have borrowed of it follow. */
  queues(label: string = NO_LABEL): QueueStatus[] {
    const { forest } = this;
    forest.catchUp();
    const borrowing =
      forest
        .borrowersOf(label)
        ?.root.family()
        .slice(1)
        .filter(({ share }) => share.usedShare > 0) ?? [];
    return [...forest.ownersOf(label).root.family().slice(1), ...borrowing].map((queue) => queue.status());
  }

  /** Under every label, the leaves that ask for more and hold less than their guarantee, the least utilised first. */
  underGuarantee(): QueueStatus[] {
    return this.leavesThat((share) => share.pendingCount > 0 && share.fallsShort()).reverse();
  }

  /** Under every label, the leaves that hold more than their guarantee, the most utilised first. */
  overGuarantee(): QueueStatus[] {
    return this.leavesThat((share) => share.borrows());
  }

  /** Whether its leaf would be within its guarantee with `count` more allocations of this size, and so may preempt. */
  withinGuarantee(application: Application<T>, each: Resources, count = 1): boolean {
    const app = this.own(application);
    return !app.leaf.share.borrows(plus(app.leaf.share.used, this.sizeOf(app, each, count, 1), count));
  }

  /**
   * Whom to take from: applications that hold something in preemptible leaves over their guarantee. The most utilised
   * branch comes first, and within a leaf the reverse of its policy. A leaf is left once releases bring it down to its
   * guarantee. With a `claimant`, its own leaf and other branches that are within their guarantee are left alone.
   * Borrowers of a shared label come before all, and a claimant takes only from those on its own label's hosts.
   */
  preemptionOrder(claimant?: Application<T>): IterableIterator<Application<T>> {
    const leaf = claimant && this.own(claimant).leaf;
    const { borrowing, owning } = this.forest;
    const roots = [...borrowing, ...owning].map(({ root }) => root);
    return victims(roots, leaf) as IterableIterator<App<T>>;
  }

  /** Whether the victim's leaf, and its branch as seen from a `claimant`, keep their guarantees after losing this. */
  canSpare(victim: Application<T>, resources: Resources, claimant?: Application<T>): boolean {
    const app = this.own(victim);
    return canSpare(app.leaf, this.sizeOf(app, resources, 1, 1), claimant && this.own(claimant).leaf);
  }

  /** Whether they would still be above their guarantees after losing this, and so have more to give back. */
  stillBorrows(victim: Application<T>, resources: Resources, claimant?: Application<T>): boolean {
    const app = this.own(victim);
    return stillBorrows(app.leaf, this.sizeOf(app, resources, 1, 1), claimant && this.own(claimant).leaf);
  }

  /**
   * Lets `ask` suppose that applications gain (1) or lose (-1) allocations, which `check`, `withinGuarantee`,
   * `canSpare` and `stillBorrows` then count. It must not change the tree, which is as before when it returns.
   */
  whatIf<Answer>(
    ask: (suppose: (application: Application<T>, each: Resources, sign: 1 | -1) => void) => Answer,
  ): Answer {
    const supposed: [App, Amounts, number][] = [];
    this.forest.catchUp();
    try {
      return ask((application, each, sign) => {
        const app = this.own(application);
        const size = this.sizeOf(app, each, 1, 1);
        this.forest.stateOf(app).suppose(app, size, sign);
        supposed.push([app, size, sign]);
      });
    } finally {
      for (const [app, size, sign] of supposed.reverse()) this.forest.stateOf(app).suppose(app, size, -sign);
    }
  }

  private leavesThat(test: (share: QueueShare) => boolean): QueueStatus[] {
    this.forest.catchUp();
    const leaves = this.forest.all
      .flatMap(({ root }) => root.family())
      .filter(({ spec, share }) => spec.leaf && test(share));
    return mostUtilisedFirst(leaves).map((leaf) => leaf.status());
  }

  private leading(app: App | undefined): App<T> | undefined {
    if (app !== undefined && !this.walking) this.forest.stateOf(app).leads(app);
    return app as App<T> | undefined;
  }

  private find(path: string, { directory }: TreeState = this.forest.main): Queue | undefined {
    return directory.find(checkString(path, "QueueTree: a queue's path"));
  }

  private refusalIn(leaf: Queue | undefined, path: string, user = "", asked?: string): QueueRefusal | undefined {
    const { main, owning } = this.forest;
    if (!leaf?.spec.leaf) {
      return { reason: "unknown-queue", queue: path, never: true, message: main.directory.describeMissing(path) };
    }
    const { defaultLabel, accessibleLabels } = leaf.spec;
    const label = asked ?? defaultLabel;
    if (label === NO_LABEL || (accessibleLabels?.includes(label) ?? owning.some((state) => state.label === label))) {
      return leaf.limits.refuseApplication(user);
    }
    return refusal("inaccessible-label", leaf.share, true, `has no access to hosts with the label ${show(label)}`);
  }

  private own(application: Application<T>): App<T> {
    if (!(application instanceof App)) invalid("QueueTree: an application", "what add returned", application);
    if (application.status.kind === "removed" || !this.forest.holds(application)) {
      throw new RangeError(`Application ${show(application.id)} is not in this tree`);
    }
    return application;
  }

  private sizesOf(list: readonly Resources[], label: string): Amounts[] {
    const labelOfEach = (): string => `${label}, each`;
    return checkArray(list, label).map((each) => this.shelfDimensions.amountsOf(each, labelOfEach));
  }

  private sizeOf(app: App, each: Resources, count: number, least: number): Amounts {
    if (!Number.isSafeInteger(count) || count < least) {
      invalid(fieldOf(app, "count"), `a whole number, ${least} or more`, count);
    }
    return this.forest.dimensions.amountsOf(each, () => fieldOf(app, "resources"));
  }
}
