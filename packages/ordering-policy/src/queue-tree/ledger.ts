import { widthOf } from "../heap/key-table.js";
import { NONE } from "../heap/tournament.js";
import { keyOf } from "../policies/policy.js";
import type { Account } from "./account.js";
import { Admission } from "./admission.js";
import { type Amounts, addTo, NOTHING } from "./amounts.js";
import type { App } from "./app.js";
import { Limits } from "./limits.js";
import { Lines } from "./lines.js";
import type { Queue } from "./queue.js";
import { rerankShelf, rerankShelved, shelve, unshelve } from "./shelves.js";

/** Keeps the counts, the order and the limits in step as applications change. Its arguments have been checked. */
export class Ledger {
  readonly lines = new Lines();
  private readonly limits = new Limits(this.lines);
  private readonly admission = new Admission((app) => {
    this.countPending(app, app.pendingCount);
    this.place(app);
    this.limits.reviewUsers(app.leaf);
  });

  constructor(private readonly root: Queue) {}

  add(app: App): void {
    const { leaf } = app;
    let accounts: Account[] | undefined;
    for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) {
      queue.enter();
      if (queue.accounts === undefined) continue;
      const account = queue.accountOf(app.user);
      account.applications++;
      if (queue === leaf) app.account = account;
      accounts ??= [];
      app.accounts = accounts;
      accounts.push(account);
    }
    this.admission.submit(app);
  }

  remove(app: App): void {
    const { leaf } = app;
    if (app.active) this.countPending(app, -app.pendingCount);
    app.pendingCount = 0;
    app.removed = true;
    this.place(app);
    if (app.allocations > 0) this.changeHolding(app, app.holding.slice(), -1, -app.allocations, 0);
    this.admission.withdraw(app);
    for (let index = 0; index < app.accounts.length; index++) {
      const account = app.accounts[index]!;
      if (--account.applications === 0) account.queue.accounts!.delete(app.user);
    }
    for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) queue.leave();
    this.limits.reviewUsers(leaf);
    if (!leaf.steady && leaf.applications === 0) this.limits.reviewGuarantees();
    this.admission.refill(app);
  }

  setPending(app: App, size: Amounts, count: number, gang: boolean): void {
    const { size: oldSize, pendingCount: oldCount } = app;
    app.size = size;
    app.pendingCount = count;
    try {
      this.rank(app);
    } catch (error) {
      app.size = oldSize;
      app.pendingCount = oldCount;
      throw error;
    }
    app.gang = gang;
    if (app.active) this.countPending(app, count - oldCount);
    this.unpark(app);
    this.limits.reviewUsers(app.leaf);
  }

  setPriority(app: App, priority: number): void {
    const old = app.priority;
    app.priority = priority;
    try {
      this.rank(app);
    } catch (error) {
      app.priority = old;
      throw error;
    }
    this.admission.reorder(app);
    this.place(app);
  }

  /** Adds `times` times `size` to what it holds, in `allocations` allocations, of which `asked` were pending. */
  changeHolding(app: App, size: Amounts, times: number, allocations: number, asked: number): void {
    const { leaf, account } = app;
    shift(app, size, times, allocations, asked);
    try {
      this.rank(app);
    } catch (error) {
      shift(app, size, -times, -allocations, -asked);
      throw error;
    }
    listHolder(app);
    if (app.active) this.countPending(app, -asked);
    else if (times > 0) this.admission.activate(app);
    if (account !== undefined) {
      leaf.userShares!.changeUsed(account, size, times);
      this.limits.reviewUser(account);
    }
    this.place(app);
    for (let queue: Queue | undefined = leaf; queue; queue = queue.parent) {
      addTo(queue.used, size, times);
      if (times > 0) queue.takeTurn();
      this.lines.rerank(queue);
      rerankShelf(queue);
      if (times < 0 && queue.plan.limitsUse) this.limits.reviewQueue(queue);
    }
    this.limits.reviewUsers(leaf);
  }

  next(): App | undefined {
    while (!this.root.held) {
      const app = this.lines.first();
      if (app?.lane === undefined || !this.limits.holds(app.lane)) return app;
    }
    return undefined;
  }

  park(app: App, lineName: string | undefined): void {
    if (!app.active || app.pendingCount === 0) return;
    unshelve(app);
    app.parkedAlone = lineName === undefined;
    if (lineName === undefined) this.lines.leave(app);
    else this.lines.join(app, lineName);
    this.place(app);
  }

  shelve(app: App, sizes: readonly Amounts[]): void {
    this.park(app, undefined);
    if (app.active && app.pendingCount > 0) shelve(app, sizes);
  }

  unpark(app: App): void {
    unshelve(app);
    app.parkedAlone = false;
    this.lines.leave(app);
    this.place(app);
  }

  /** Puts an application where its state says that it belongs. */
  place(app: App): void {
    if (!app.active || app.pendingCount === 0 || app.parkedAlone || app.visited) {
      this.lines.unseat(app);
      rerankShelved(app);
      if (app.pendingCount > 0) return;
      unshelve(app);
      this.limits.leaveLane(app);
      this.lines.leave(app);
      return;
    }
    const branch = app.leaf.plan.limitsUse ? this.limits.laneOf(app) : app.leaf;
    this.lines.seat(app, branch, app.line ?? this.lines.main);
  }

  /** Catches up with a changed cluster. Only those who hold something can have changed their rank. */
  refresh(): void {
    const { cluster } = this.root.context;
    const { ranksStale } = cluster;
    cluster.stale = false;
    cluster.ranksStale = false;
    for (const queue of this.root.family()) {
      for (const app of ranksStale || queue.plan.ownPolicy ? queue.holders : []) {
        if (app.pendingCount === 0) continue;
        this.rank(app);
        this.place(app);
      }
      this.lines.rerank(queue);
      rerankShelf(queue);
      if (queue.plan.limitsUse) this.limits.reset(queue);
      if (queue.masterGate !== undefined) this.admission.pass([queue.masterGate]);
    }
  }

  /** Captures the key. A user's policy may throw here, so callers do it before anything that they cannot undo. */
  private rank(app: App): void {
    if (app.pendingCount === 0) return;
    const { leaf } = app;
    app.key = keyOf(leaf.plan.policy, app, app.sequence, leaf.width);
    leaf.width ??= widthOf(app.key);
  }

  private countPending(app: App, change: number): void {
    if (change === 0) return;
    for (let queue: Queue | undefined = app.leaf; queue; queue = queue.parent) queue.pendingCount += change;
    if (app.account !== undefined) app.leaf.userShares!.changePending(app.account, change);
  }
}

function shift(app: App, size: Amounts, times: number, allocations: number, asked: number): void {
  if (app.holding === NOTHING) app.holding = app.leaf.context.cluster.none();
  addTo(app.holding, size, times);
  app.allocations += allocations;
  app.pendingCount -= asked;
}

function listHolder(app: App): void {
  const { holders } = app.leaf;
  if (app.allocations > 0) {
    if (app.holderIndex === NONE) app.holderIndex = holders.push(app) - 1;
    return;
  }
  const last = holders.pop()!;
  if (last !== app) holders[app.holderIndex] = last;
  last.holderIndex = app.holderIndex;
  app.holderIndex = NONE;
}
