import { checkArray, checkFunction, checkInteger, checkKeys, checkObject, unknownName } from "../checks.js";
import { getOrCreate } from "../maps.js";
import { Demand } from "../model/demand.js";
import { DemandCache } from "../model/demand-cache.js";
import { compareIds } from "../model/member.js";
import { Reservation } from "../model/reservation.js";
import { amountAt, fromUnits } from "../model/resources.js";
import { accepts, couldEverTake } from "../model/rules.js";
import { spread } from "../strategies/ranking.js";
import type {
  Executor,
  ExecutorChanges,
  ExecutorSpec,
  Gang,
  Hold,
  Placement,
  PlacementRequest,
  PoolOptions,
  Preemption,
  PreemptionOptions,
  PreparedRequest,
  Refusal,
  Resources,
  Verdict,
} from "../types.js";
import { Chooser, checkStrategy, orderOf } from "./chooser.js";
import { Fleet } from "./fleet.js";
import { GangPlacer } from "./gangs.js";
import { Health } from "./health.js";
import { RoomHold } from "./hold.js";
import { PreemptionSearch } from "./preemption.js";
import { lastingReasons, passingReasons } from "./reasons.js";
import { Refuser } from "./refuser.js";

const MAX_GANG_SIZE = 10_000_000;

type AnyRequest = PlacementRequest | PreparedRequest;

/**
 * Executors, and the room that is reserved on them. Every method is synchronous, and one that throws changes nothing.
 * `Data` is the caller's own value on each placement.
 */
export class ExecutorPool<Data = unknown> implements Iterable<Executor<Data>> {
  readonly #fleet: Fleet<Data>;
  readonly #health: Health;
  readonly #chooser: Chooser<Data>;
  readonly #refuser: Refuser<Data>;
  readonly #gangs: GangPlacer<Data>;
  readonly #preemption: PreemptionSearch<Data>;
  readonly #demands: DemandCache;

  constructor(options: PoolOptions = {}) {
    checkKeys("the pool's options", options, ["strategy", "filter", "ejection", "now"]);
    const { strategy = spread(), filter, ejection = {}, now = Date.now } = options;
    checkStrategy(strategy);
    checkFunction("now", now);
    if (filter !== undefined) checkFunction("filter", filter);
    this.#fleet = new Fleet(orderOf(strategy), now);
    this.#demands = new DemandCache(this.#fleet.dimensions, filter);
    this.#health = new Health(this.#fleet, ejection);
    this.#chooser = new Chooser(this.#fleet, strategy);
    this.#refuser = new Refuser(this.#fleet, this.#health);
    this.#gangs = new GangPlacer(this.#fleet, this.#chooser, this.#refuser);
    this.#preemption = new PreemptionSearch(this.#fleet);
  }

  /** The number of executors. */
  get size(): number {
    return this.#fleet.members.length;
  }

  /** The capacity of all executors, in any mode. */
  get capacity(): Resources {
    return Object.fromEntries(this.#fleet.dimensions.names.map((name) => [name, this.capacityOf(name)]));
  }

  /** What is neither placed nor held on executors whose mode is active. */
  get free(): Resources {
    return Object.fromEntries(this.#fleet.dimensions.names.map((name) => [name, this.freeOf(name)]));
  }

  /** One resource of `capacity`, without building an object. */
  capacityOf(resource: string): number {
    return fromUnits(amountAt(this.#fleet.totalSize, this.#fleet.dimensions.of(resource)));
  }

  /** One resource of `free`, without building an object. */
  freeOf(resource: string): number {
    return fromUnits(amountAt(this.#fleet.totalRoom, this.#fleet.dimensions.of(resource)));
  }

  has(id: string): boolean {
    return this.#fleet.byId.has(id);
  }

  get(id: string): Executor<Data> | undefined {
    this.#health.readmitDue();
    return this.#fleet.byId.get(id);
  }

  /** In the order of adding. */
  [Symbol.iterator](): Iterator<Executor<Data>> {
    this.#health.readmitDue();
    return this.#fleet.byId.values();
  }

  add(executor: ExecutorSpec): Executor<Data> {
    return this.#fleet.add(executor);
  }

  /** Placements stay, even where they no longer fit; the executor then takes no more of what it is short of. */
  update(id: string, changes: ExecutorChanges): Executor<Data> {
    const member = this.#fleet.require(id);
    this.#fleet.update(member, changes);
    if (member.mode !== "active") this.#health.retired(member);
    return member;
  }

  /** Releases the executor's placements and holds, and returns the placements: the work that was lost. */
  remove(id: string): Placement<Data>[] {
    const member = this.#fleet.require(id);
    const lost = member.placements();
    this.#fleet.remove(member);
    this.#health.retired(member);
    return lost;
  }

  /** Checks and copies a request once. Every method takes the result in place of the request, and is quicker for it. */
  prepare(request: AnyRequest): PreparedRequest {
    return this.#demand(request);
  }

  /** Reserves room on the executor that the strategy prefers, or says why there is none. */
  place(request: AnyRequest, data?: Data): Placement<Data> | Refusal {
    const demand = this.#demand(request);
    const member = this.#chooser.choose(demand);
    return member === undefined ? this.#refuser.refuse(demand) : this.#fleet.reserve(member, demand, data as Data);
  }

  /** Places `count` copies of a request, all or none. Each placement starts with the same `data`. */
  placeGang(request: AnyRequest, count: number, data?: Data): Gang<Data> | Refusal {
    const demand = this.#demand(request);
    checkInteger("A gang's count", count, 0, MAX_GANG_SIZE);
    const parts = new Map<Demand, number>();
    if (count > 0) parts.set(demand, count);
    return this.#gangs.place(parts, () => new Array<Demand>(count).fill(demand), data as Data);
  }

  /** Places a gang of different requests, all or none. Each placement starts with the same `data`. */
  placeAll(requests: readonly AnyRequest[], data?: Data): Gang<Data> | Refusal {
    checkArray("requests", requests);
    const distinct = new Map<unknown, Demand>();
    const parts = new Map<Demand, number>();
    const demands = Array.from(requests, (request) => {
      const given = this.#demand(request);
      const identity = given.request.filter === undefined ? JSON.stringify(given.request) : request;
      const demand = getOrCreate(distinct, identity, () => given);
      parts.set(demand, (parts.get(demand) ?? 0) + 1);
      return demand;
    });
    return this.#gangs.place(parts, () => demands, data as Data);
  }

  /** Records work that already runs, as after a restart. It is a fact, so no rule is checked, not even capacity. */
  restore(executorId: string, request: AnyRequest, data?: Data): Placement<Data> {
    return this.#fleet.impose(this.#fleet.require(executorId), this.#demand(request), data as Data, false);
  }

  /** Whether this one executor, or the one with this id, would take the request now; false if it is not in the pool. */
  accepts(executor: string | Executor, request: AnyRequest): boolean {
    const demand = this.#demand(request);
    const member = this.#fleet.find(executor);
    return member !== undefined && accepts(member, demand, this.#fleet.limitedGroup(demand));
  }

  /** Whether some executor, or the one named, could take the request if it were empty and active. */
  couldEverFit(request: AnyRequest, executorId?: string): boolean {
    const demand = this.#demand(request);
    if (executorId === undefined) return this.#refuser.capable(demand) !== undefined;
    const member = this.#fleet.byId.get(executorId);
    return member !== undefined && couldEverTake(member, demand);
  }

  /** Every executor's verdict: those that accept, best first, then the rest by id. Reserves nothing. */
  explain(request: AnyRequest): Verdict<Data>[] {
    const demand = this.#demand(request);
    const group = this.#fleet.limitedGroup(demand);
    const judged = this.#fleet.members.toSorted(compareIds).map((executor) => {
      const lasting = lastingReasons(executor, demand);
      const reasons = lasting.length > 0 ? lasting : passingReasons(executor, demand, group);
      return { executor, ok: reasons.length === 0, score: undefined, reasons };
    });
    const accepting = judged.filter(({ ok }) => ok);
    const scores = this.#chooser.scores(
      accepting.map(({ executor }) => executor),
      demand,
    );
    const scored = accepting.map((verdict, at) => ({ ...verdict, score: scores[at]! }));
    return [...scored.sort((a, b) => a.score - b.score || 0), ...judged.filter(({ ok }) => !ok)];
  }

  /** Finds the executor where evictions make room most cheaply. Evicts nothing: stop the victims and release them. */
  findPreemption(request: AnyRequest, options: PreemptionOptions<Data>): Preemption<Data> | undefined {
    return this.#preemption.find(this.#demand(request), options);
  }

  /**
   * Keeps room on an executor for a request, so that nothing else takes it as the victims are released. Later
   * preemption searches count those victims as gone. Pass the result of `findPreemption`, or just an executor.
   */
  hold(
    target: { readonly executor: Executor<Data>; readonly victims?: readonly Placement<Data>[] },
    request: AnyRequest,
    data?: Data,
  ): Hold<Data> {
    checkObject("A hold's target.executor", target?.executor);
    const member = this.#fleet.require(target.executor.id);
    const victims = (target.victims ?? []).map((victim): Reservation<Data> => {
      if (victim instanceof Reservation && victim.executor === member) return victim;
      throw new RangeError(`A hold's victims must be placements on its executor, ${member.id}`);
    });
    const reservation = this.#fleet.impose(member, this.#demand(request), data as Data, true);
    return new RoomHold(this.#fleet, this.#health, reservation, victims);
  }

  /** Tells the pool how work ended; failures in a row eject the executor for a time. Unknown ids are ignored. */
  report(executorId: string, outcome: "success" | "failure"): void {
    if (outcome !== "success" && outcome !== "failure") throw unknownName("outcome", outcome, ["success", "failure"]);
    const member = this.#fleet.byId.get(executorId);
    if (member === undefined) return;
    if (outcome === "success") this.#health.succeeded(member);
    else this.#health.failed(member);
  }

  /** Every decision starts here, so this is also where ejections end. */
  #demand(request: AnyRequest): Demand {
    this.#health.readmitDue();
    const demand = request instanceof Demand ? request : this.#demands.of(request as PlacementRequest);
    if (demand.dimensions !== this.#fleet.dimensions) throw new TypeError("This request was prepared by another pool");
    demand.resolve();
    return demand;
  }
}
