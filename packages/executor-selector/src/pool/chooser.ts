import { checkBetween, checkFunction, checkPositiveCount, invalid } from "@schedkit/internal/checks";
import type { PoolExecutor } from "../model/executor.js";
import type { Fleet } from "../model/fleet.js";
import type { PlacementGroup } from "../model/group.js";
import type { CheckedRequest } from "../model/request.js";
import { accepts } from "../model/rules.js";
import { CandidateTable } from "../search/candidate-table.js";
import { Indexes } from "../search/indexes.js";
import { Sampler } from "../search/sampler.js";
import { CREATE_INDEX, type IndexedScore } from "../strategies/score-index.js";
import type { Filter, RankingStrategy, Strategy } from "../types.js";

function readScore(score: unknown): number {
  if (typeof score !== "number") invalid("A strategy's score", "a number", score);
  return Number.isNaN(score) ? Infinity : score;
}

function checkStrategy(strategy: Strategy): void {
  if (typeof strategy !== "object" || strategy === null)
    invalid("strategy", "the result of a call such as spread() or binPack()", strategy);
  checkFunction("rank" in strategy ? strategy.rank : strategy.score, "A strategy's rank or score");
  if (!("rank" in strategy) || strategy.sample === undefined) return;
  checkBetween(
    checkPositiveCount(strategy.sample.size, "A strategy's sample size"),
    1,
    1024,
    "A strategy's sample size",
  );
  checkFunction(strategy.sample.random, "A strategy's sample.random");
}

/** Applies a strategy: which of the executors that accept a request gets it. */
export class Chooser<Data> {
  readonly indexes: Indexes;
  private readonly ranking: RankingStrategy | undefined;
  private readonly sampler: Sampler<Data> | undefined;
  private readonly table: CandidateTable | undefined;

  constructor(
    private readonly fleet: Fleet<Data>,
    private readonly strategy: Strategy,
    poolFilter: Filter | undefined,
  ) {
    checkStrategy(strategy);
    const ranking = "rank" in strategy ? strategy : undefined;
    this.ranking = ranking;
    this.sampler = ranking?.sample && new Sampler(fleet.executors, ranking.sample);
    // A scoring strategy uses the indexes only to learn whether any executor fits.
    this.indexes = new Indexes(fleet, {
      score: (executor) => (executor.available ? readScore(ranking ? ranking.rank(executor) : 0) : undefined),
      vector: (executor) => executor.usable,
    });
    fleet.observers.push(this.indexes);
    const scoreIndex = "rank" in strategy ? undefined : (strategy.score as IndexedScore)[CREATE_INDEX]?.();
    this.table = scoreIndex && new CandidateTable(scoreIndex, fleet.dimensions, poolFilter);
    if (this.table !== undefined) fleet.observers.push(this.table);
  }

  choose(request: CheckedRequest): PoolExecutor<Data> | undefined {
    const { fleet, ranking, sampler } = this;
    const group = fleet.limitedGroup(request);
    const { executorId } = request.given;
    if (executorId !== undefined) {
      const pinned = fleet.byId.get(executorId);
      return pinned !== undefined && accepts(pinned, request, group) ? pinned : undefined;
    }
    if (request.unknownResource) return undefined;
    if (sampler !== undefined) return this.sample(sampler, request, group);
    const first = this.first(request, group);
    if (ranking !== undefined || first === undefined) return first;
    const indexed = this.table?.best(request, group, fleet.now()) as PoolExecutor<Data> | undefined;
    return indexed ?? this.best(this.candidates(request), request);
  }

  candidates(request: CheckedRequest): PoolExecutor<Data>[] {
    const group = this.fleet.limitedGroup(request);
    return this.fleet.executors.filter((executor) => accepts(executor, request, group));
  }

  /** As `candidates`, but from the indexes, and in no particular order. */
  indexedCandidates(request: CheckedRequest): PoolExecutor<Data>[] {
    if (request.given.executorId !== undefined || request.unknownResource) return this.candidates(request);
    const query = { request, group: this.fleet.limitedGroup(request), filtered: true };
    return this.indexes.allWithRoom(query) as PoolExecutor<Data>[];
  }

  scores(candidates: readonly PoolExecutor<Data>[], request: CheckedRequest): number[] {
    const { strategy } = this;
    if ("rank" in strategy) return candidates.map((executor) => readScore(strategy.rank(executor)));
    if (candidates.length === 0) return [];
    const scores = strategy.score(candidates, request.given, this.fleet.now());
    return candidates.map((_, at) => readScore(scores[at]));
  }

  private first(request: CheckedRequest, group: PlacementGroup | undefined): PoolExecutor<Data> | undefined {
    return this.indexes.firstWithRoom({ request, group, filtered: true }) as PoolExecutor<Data> | undefined;
  }

  private sample(
    sampler: Sampler<Data>,
    request: CheckedRequest,
    group: PlacementGroup | undefined,
  ): PoolExecutor<Data> | undefined {
    const first = sampler.crowded ? this.first(request, group) : undefined;
    if (sampler.crowded && first === undefined) return undefined;
    const drawn = sampler.draw((executor) => accepts(executor, request, group));
    return this.best(drawn, request) ?? first ?? this.first(request, group);
  }

  private best(candidates: readonly PoolExecutor<Data>[], request: CheckedRequest): PoolExecutor<Data> | undefined {
    if (candidates.length <= 1) return candidates[0];
    const scores = this.scores(candidates, request);
    let best = 0;
    for (let at = 1; at < scores.length; at++) {
      if (scores[at]! < scores[best]! || (scores[at] === scores[best] && candidates[at]!.id < candidates[best]!.id))
        best = at;
    }
    return candidates[best];
  }
}
