import type { PoolExecutor, Watcher } from "../model/executor.js";
import type { PlacementGroup } from "../model/group.js";
import type { CheckedRequest } from "../model/request.js";
import { amountAt, type Vector, zeroVector } from "../model/resources.js";
import { excessOverLimits, passesFilters, suits } from "../model/rules.js";
import { curvePositionOf, LAST_COLUMN, profileOf, toColumns } from "./columns.js";
import { FILTERED, MATCH, Memos, NO_ROOM, OVER_LIMIT, UNKNOWN, UNSUITED } from "./memos.js";
import { type Child, Tree, type TreeNode } from "./tree.js";

const MIN_MISLEADING_LEAVES = 16;
const SEARCHES_PER_MISLEADING_LEAF = 4;

/** How an index orders executors, and which of their amounts a request must fit in. */
export interface Order {
  /** `undefined` leaves the executor out. */
  score(executor: PoolExecutor): number | undefined;
  vector(executor: PoolExecutor): Vector;
}

/** What a search looks for. Limits count only if `group` is given, and filters only if `filtered`. */
export interface Query {
  readonly request: CheckedRequest;
  readonly group: PlacementGroup | undefined;
  readonly filtered: boolean;
}

export interface Match {
  readonly executor: PoolExecutor;
  readonly score: number;
}

/** `MATCH`, or how the executor misses. */
export function judge(executor: PoolExecutor, order: Order, { request, group, filtered }: Query): number {
  if (!suits(executor, request)) return UNSUITED;
  if (!request.fitsIn(order.vector(executor))) return NO_ROOM;
  if (excessOverLimits(executor, request.limits, group) > 0) return OVER_LIMIT;
  return filtered && !passesFilters(executor, request) ? FILTERED : MATCH;
}

class IndexEntry implements Child, Watcher, Match {
  parent: TreeNode | undefined = undefined;
  /** Its place among the index's stale entries, if it is one. */
  private staleAt = -1;

  constructor(
    readonly row: number,
    readonly executor: PoolExecutor,
    readonly next: Watcher | undefined,
    private readonly index: ExecutorIndex,
  ) {}

  get id(): string {
    return this.executor.id;
  }

  get score(): number {
    return this.index.tree.rows.score(this.row);
  }

  markStale(): void {
    if (this.staleAt < 0) this.staleAt = this.index.staleEntries.push(this) - 1;
  }

  markFresh(): void {
    const { staleEntries } = this.index;
    const last = this.staleAt < 0 ? undefined : staleEntries.pop();
    if (last !== undefined && last !== this) {
      staleEntries[this.staleAt] = last;
      last.staleAt = this.staleAt;
    }
    this.staleAt = -1;
  }

  withdraw(): void {
    this.index.tree.remove(this);
    this.index.tree.rows.delete(this.row);
    this.markFresh();
  }
}

/** Finds the first executor in an order that matches a query. Changes are noted at once and applied at the next search. */
export class ExecutorIndex {
  /** For this many more searches, ask an index by amounts first, as this one's bounds let a refusal run long. */
  distrust = 0;
  readonly tree = new Tree();
  readonly staleEntries: IndexEntry[] = [];
  private readonly memos = new Memos(this.tree);
  /** The amounts of the executor that is being brought up to date, or those that the current search wants. */
  private readonly columns = zeroVector();
  private found: IndexEntry | undefined = undefined;
  private misleadingLeaves = 0;

  /**
   * An index for a `lastDimension` beyond the usual holds only executors that have that resource. One that is
   * `byAmounts` ignores the order's scores and keeps like amounts together, which gives the tightest bounds.
   */
  constructor(
    private readonly order: Order,
    private readonly totalSize: Vector,
    private readonly lastDimension: number,
    private readonly byAmounts: boolean,
  ) {}

  enrol(executor: PoolExecutor): void {
    if (this.lastDimension > LAST_COLUMN && amountAt(executor.size, this.lastDimension) === 0) return;
    executor.watchers = this.tree.rows.add((row) => new IndexEntry(row, executor, executor.watchers, this));
    executor.watchers.markStale();
  }

  first(query: Query): Match | undefined {
    const { memos, tree } = this;
    this.refresh();
    // Under most strategies the very first executor usually matches. Filters are asked once only, so not here.
    const row = query.request.filters.length === 0 ? tree.firstRow() : undefined;
    const first = row === undefined ? undefined : (tree.rows.owner(row) as IndexEntry);
    if (first !== undefined && judge(first.executor, this.order, query) === MATCH) return first;
    memos.begin(query.request, query.group);
    if (memos.inUse && memos.recall(tree.root, tree.rows.changedAt(tree.root.row)) !== UNKNOWN) return undefined;
    this.misleadingLeaves = 0;
    toColumns(query.request.vector, this.lastDimension, this.columns);
    if (this.search(tree.root, query) === MATCH) return this.found;
    if (this.misleadingLeaves > MIN_MISLEADING_LEAVES + tree.numbers / 16) {
      this.distrust = SEARCHES_PER_MISLEADING_LEAF * this.misleadingLeaves;
    }
    return undefined;
  }

  /** Adds the executors that match to `found`. */
  collect(query: Query, found: Set<PoolExecutor>): void {
    const { tree, columns } = this;
    this.refresh();
    toColumns(query.request.vector, this.lastDimension, columns);
    const visit = (node: TreeNode): void => {
      for (const row of node.children) {
        if (!node.leaf) {
          if (tree.node(row).mayHold(columns)) visit(tree.node(row));
        } else if (tree.rows.hasAtLeast(row, columns)) {
          const { executor } = tree.rows.owner(row) as IndexEntry;
          if (judge(executor, this.order, query) === MATCH) found.add(executor);
        }
      }
      if (node.loose) tree.tighten(node);
    };
    visit(tree.root);
  }

  private refresh(): void {
    const { staleEntries, tree, order, columns, lastDimension } = this;
    tree.rows.numberIds();
    // An entry leaves the list only once it is done, as a user's strategy may throw.
    while (staleEntries.length > 0) {
      const entry = staleEntries[staleEntries.length - 1]!;
      const { executor } = entry;
      const score = order.score(executor);
      entry.markFresh();
      if (score === undefined) {
        tree.remove(entry);
        continue;
      }
      toColumns(order.vector(executor), lastDimension, columns);
      const key = this.byAmounts ? curvePositionOf(columns) : score;
      if (!tree.holds(entry, key, columns))
        tree.put(entry, key, columns, profileOf(columns, lastDimension, executor.size, this.totalSize));
      tree.stamp(entry);
    }
  }

  /** Sets `found` and returns `MATCH`, or returns how the node misses. */
  private search(node: TreeNode, query: Query): number {
    const { memos, tree, columns } = this;
    const { rows } = tree;
    const { children, leaf } = node;
    let furthest = UNSUITED;
    let misled = leaf;
    for (let at = 0; at < children.length; at++) {
      const row = children[at]!;
      const below = leaf ? undefined : tree.node(row);
      let outcome = memos.inUse ? memos.recall(below ?? node, rows.changedAt(row)) : UNKNOWN;
      if (outcome === UNKNOWN) {
        const roomy = below === undefined ? rows.hasAtLeast(row, columns) : below.mayHold(columns);
        if (!roomy) outcome = NO_ROOM;
        else if (below !== undefined) outcome = this.search(below, query);
        else {
          this.found = rows.owner(row) as IndexEntry;
          outcome = judge(this.found.executor, this.order, query);
          misled = false;
        }
      }
      if (outcome === MATCH) return MATCH;
      if (outcome > furthest) furthest = outcome;
    }
    if (node.loose) tree.tighten(node);
    else if (misled) this.misleadingLeaves++;
    memos.record(node, furthest, query.request, query.group);
    return furthest;
  }
}
