import { getOrCreate } from "../maps.js";
import { valuesOf } from "../model/attributes.js";
import { compareIds, type PoolExecutor } from "../model/executor.js";
import type { Fleet, FleetObserver } from "../model/fleet.js";
import type { PlacementGroup } from "../model/group.js";
import type { CheckedRequest } from "../model/request.js";
import { LAST_COLUMN } from "./columns.js";
import { ExecutorIndex, judge, type Match, type Order, type Query } from "./executor-index.js";
import { MATCH } from "./memos.js";

/** Searching one label's index costs about as much as passing over this many executors. */
const LABEL_SEARCH_COST = 8;
/** Listing the values that are open under a limit is a look-up for each, so it is done only where there are few. */
const MAX_LISTED_VALUES = 512;

/** Up to this many executors with one value are looked at again when a group leaves it; beyond, all are. */
const SMALL_LABEL = 64;

/** So few executors with one value are not worth an index. */
const TINY_LABEL = 4;
/** After this many passes over the fleet for one attribute each, one more pass labels every attribute. */
const MAX_PASSES = 8;

/** A set of executors, with an index for each order in which it has been searched. */
class Scope {
  readonly indexes: (ExecutorIndex | undefined)[] = [];
}

/** The executors that have one value of an attribute. */
class Label extends Scope {
  readonly executors = new Set<PoolExecutor>();
}

const NO_LABELS: ReadonlyMap<string, Label> = new Map();

/** Every executor, least loaded first and the unavailable last, for finding the one that comes closest to a request. */
const LOAD_ORDER: Order = {
  score: (executor) => (executor.available ? executor.utilisation : Infinity),
  vector: (executor) => executor.size,
};

/** Sends each search to the smallest indexes that cover its request. Labels and indexes are built on first use. */
export class Indexes implements FleetObserver {
  private readonly everyone = new Scope();
  private readonly undedicated = new Scope();
  private readonly attributes = new Map<string, Map<string, Label>>();
  private labelsEverything = false;
  private readonly executors: readonly PoolExecutor[];

  constructor(
    private readonly fleet: Pick<Fleet, "executors" | "totalSize">,
    private readonly strategyOrder: Order,
  ) {
    this.executors = fleet.executors;
  }

  enrol(executor: PoolExecutor): void {
    this.enrolIn(this.everyone, executor);
    if (!executor.dedicated) this.enrolIn(this.undedicated, executor);
    for (const attribute of Object.keys(executor.attributes)) {
      if (this.labelsEverything || this.attributes.has(attribute)) this.label(executor, attribute);
    }
  }

  withdraw(executor: PoolExecutor): void {
    for (const attribute of Object.keys(executor.attributes)) {
      const labels = this.attributes.get(attribute);
      if (labels === undefined) continue;
      for (const value of valuesOf(executor.attributes, attribute)) {
        const executors = labels.get(value)?.executors;
        executors?.delete(executor);
        if (executors?.size === 0) labels.delete(value);
      }
    }
  }

  /** The strategy's first executor that matches the query and has the room now. */
  firstWithRoom(query: Query): PoolExecutor | undefined {
    return this.first(this.strategyOrder, query);
  }

  /** The executors that match the query and have the room now. */
  allWithRoom(query: Query): PoolExecutor[] {
    const { request, group } = query;
    const found = new Set<PoolExecutor>();
    for (const scope of this.narrowest(request, group) ?? [this.widest(request)])
      this.indexOf(scope, this.strategyOrder, request, false).collect(query, found);
    return [...found];
  }

  /** The least loaded executor that could take the request if it were empty and active. */
  firstCapable(request: CheckedRequest): PoolExecutor | undefined {
    return this.first(LOAD_ORDER, { request, group: undefined, filtered: false });
  }

  /** That may open other executors with the same values. */
  groupLeft(group: PlacementGroup, executor: PoolExecutor): void {
    for (const { attribute } of group.tallies) {
      for (const label of this.namedLabels(attribute, valuesOf(executor.attributes, attribute))) {
        if (label.executors.size > SMALL_LABEL) group.reopenings++;
        else for (const neighbour of label.executors) neighbour.touch();
      }
    }
  }

  private first(order: Order, query: Query): PoolExecutor | undefined {
    const { request, group } = query;
    const labels = this.narrowest(request, group);
    if (labels === undefined) return this.search(this.widest(request), order, query)?.executor;
    let best: Match | undefined;
    const consider = (match: Match | undefined): void => {
      if (match && (!best || (match.score - best.score || compareIds(match.executor, best.executor)) < 0)) best = match;
    };
    for (const label of labels) {
      if (label.executors.size > TINY_LABEL) {
        consider(this.search(label, order, query));
        continue;
      }
      for (const executor of label.executors) {
        const score = order.score(executor);
        if (score !== undefined && judge(executor, order, query) === MATCH) consider({ executor, score });
      }
    }
    return best?.executor;
  }

  private search(scope: Scope, order: Order, query: Query): Match | undefined {
    const index = this.indexOf(scope, order, query.request, false);
    if (index.distrust > 0) {
      index.distrust--;
      const byAmounts = this.indexOf(scope, order, query.request, true);
      if (byAmounts.first({ ...query, group: undefined, filtered: false }) === undefined) return undefined;
    }
    return index.first(query);
  }

  private indexOf(scope: Scope, order: Order, request: CheckedRequest, byAmounts: boolean): ExecutorIndex {
    const lastDimension = request.vector.length - 1;
    const at = 4 * (lastDimension - LAST_COLUMN) + (byAmounts ? 2 : 0) + (order === LOAD_ORDER ? 1 : 0);
    scope.indexes[at] ??= this.fill(
      scope,
      new ExecutorIndex(order, this.fleet.totalSize.values, lastDimension, byAmounts),
    );
    return scope.indexes[at];
  }

  private widest(request: CheckedRequest): Scope {
    return request.allowsDedicated ? this.everyone : this.undedicated;
  }

  /** Labels that between them hold every executor that the constraints allow, if that narrows the search. */
  private narrowest(request: CheckedRequest, group: PlacementGroup | undefined): Label[] | undefined {
    const { constraints } = request.given;
    if (constraints === undefined) return undefined;
    let narrowest: Label[] | undefined;
    let fewest = Infinity;
    for (const constraint of constraints) {
      let labels: Label[] | undefined;
      if ("limit" in constraint) labels = group && this.openLabels(constraint.attribute, constraint.limit, group);
      else if (!constraint.negated) labels = this.namedLabels(constraint.attribute, constraint.values);
      if (labels === undefined) continue;
      let size = 0;
      for (const label of labels) size += label.executors.size;
      const worthwhile = "limit" in constraint || size <= this.executors.length / 2;
      if (worthwhile && size < fewest) {
        narrowest = labels;
        fewest = size;
      }
    }
    return narrowest;
  }

  private namedLabels(attribute: string, values: readonly string[]): Label[] {
    const labels = this.labelsOf(attribute);
    const named: Label[] = [];
    for (const value of values) {
      const label = labels.get(value);
      if (label !== undefined) named.push(label);
    }
    return named;
  }

  private openLabels(attribute: string, limit: number, group: PlacementGroup): Label[] | undefined {
    const labels = this.labelsOf(attribute);
    const tally = group.tally(attribute);
    const openCount = limit === 0 ? 0 : labels.size - tally.valuesAt(limit);
    if (openCount === 0) return [];
    const closedExecutors = this.executors.length * (1 - openCount / labels.size);
    if (
      !group.watched ||
      labels.size > MAX_LISTED_VALUES ||
      closedExecutors < LABEL_SEARCH_COST * openCount + labels.size
    )
      return undefined;
    const open: Label[] = [];
    for (const [value, label] of labels) if (tally.of(value) < limit) open.push(label);
    return open;
  }

  private labelsOf(attribute: string): ReadonlyMap<string, Label> {
    const known = this.attributes.get(attribute);
    if (known !== undefined || this.labelsEverything) return known ?? NO_LABELS;
    const labelled = new Set(this.attributes.keys());
    this.labelsEverything = labelled.size >= MAX_PASSES;
    const labels = new Map<string, Label>();
    this.attributes.set(attribute, labels);
    for (const executor of this.executors) {
      if (!this.labelsEverything) this.label(executor, attribute);
      else for (const each of Object.keys(executor.attributes)) if (!labelled.has(each)) this.label(executor, each);
    }
    return labels;
  }

  private label(executor: PoolExecutor, attribute: string): void {
    const labels = getOrCreate(this.attributes, attribute, () => new Map<string, Label>());
    for (const value of valuesOf(executor.attributes, attribute)) {
      const label = getOrCreate(labels, value, () => new Label());
      label.executors.add(executor);
      this.enrolIn(label, executor);
    }
  }

  private enrolIn(scope: Scope, executor: PoolExecutor): void {
    for (const index of scope.indexes) index?.enrol(executor);
  }

  private fill(scope: Scope, index: ExecutorIndex): ExecutorIndex {
    for (const executor of scope instanceof Label ? scope.executors : this.executors) {
      if (scope !== this.undedicated || !executor.dedicated) index.enrol(executor);
    }
    return index;
  }
}
