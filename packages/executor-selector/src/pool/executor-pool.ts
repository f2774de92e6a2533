import {
  checkArray,
  checkBetween,
  checkCount,
  checkFunction,
  checkKeys,
  checkName,
  checkOneOf,
  checkRecord,
} from "@schedkit/internal/checks";
import { getOrCreate } from "../maps.js";
import { readDevices } from "../model/devices.js";
import { Allocation, compareIds } from "../model/executor.js";
import { Fleet } from "../model/fleet.js";
import { Health } from "../model/health.js";
import { lastingReasons, passingReasons } from "../model/reasons.js";
import { CheckedRequest } from "../model/request.js";
import { RequestCache } from "../model/request-cache.js";
import { amountAt, fromUnits, requestUnits } from "../model/resources.js";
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
import { Chooser } from "./chooser.js";
import { GangPlacer } from "./gangs.js";
import { RoomHold } from "./hold.js";
import { PreemptionSearch } from "./preemption.js";
import { Refuser } from "./refuser.js";

const OUTCOMES = ["success", "failure"];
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
  readonly #requests: RequestCache;

  constructor(options: PoolOptions = {}) {
    checkKeys(options, ["strategy", "filter", "deviceResource", "ejection", "now"], "The pool");
    const { strategy = spread(), filter, deviceResource = "gpu", ejection = {}, now = Date.now } = options;
    checkFunction(now, "now");
    if (filter !== undefined) checkFunction(filter, "filter");
    this.#fleet = new Fleet(now, deviceResource === false ? undefined : checkName(deviceResource, "deviceResource"));
    this.#requests = new RequestCache(this.#fleet.dimensions, filter);
    this.#health = new Health(this.#fleet, ejection);
    this.#chooser = new Chooser(this.#fleet, strategy, filter);
    this.#refuser = new Refuser(this.#fleet, this.#health, this.#chooser.indexes);
    this.#gangs = new GangPlacer(this.#fleet, this.#chooser, this.#refuser);
    this.#preemption = new PreemptionSearch(this.#fleet);
  }

  /** The number of executors. */
  get size(): number {
    return this.#fleet.executors.length;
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
    return fromUnits(amountAt(this.#fleet.totalSize.values, this.#fleet.dimensions.of(resource)));
  }

  /** One resource of `free`, without building an object. */
  freeOf(resource: string): number {
    return fromUnits(amountAt(this.#fleet.totalRoom.values, this.#fleet.dimensions.of(resource)));
  }

  /** Whether there is an executor with this id. */
  has(id: string): boolean {
    return this.#fleet.byId.has(id);
  }

  /** The executor with this id. The object always shows its present state. */
  get(id: string): Executor<Data> | undefined {
    this.#health.readmitDue();
    return this.#fleet.byId.get(id);
  }

  /** In the order of adding. */
  [Symbol.iterator](): Iterator<Executor<Data>> {
    this.#health.readmitDue();
    return this.#fleet.byId.values();
  }

  /** Adds an executor, whose id must be new. The object that it returns always shows its present state. */
  add(executor: ExecutorSpec): Executor<Data> {
    return this.#fleet.add(executor);
  }

  /** Placements stay, even where they no longer fit; the executor then takes no more of what it is short of. */
  update(id: string, changes: ExecutorChanges): Executor<Data> {
    const executor = this.#fleet.require(id);
    this.#fleet.update(executor, changes);
    if (executor.mode !== "active") this.#health.retired(executor);
    return executor;
  }

  /** Releases the executor's placements and holds, and returns the placements: the work that was lost. */
  remove(id: string): Placement<Data>[] {
    const executor = this.#fleet.require(id);
    const lost = executor.placements();
    this.#fleet.remove(executor);
    this.#health.retired(executor);
    return lost;
  }

  /** Checks and copies a request once. Every method takes the result in place of the request, and is quicker for it. */
  prepare(request: AnyRequest): PreparedRequest {
    return this.#check(request);
  }

  /** Reserves room on the executor that the strategy prefers, or says why there is none. */
  place(request: AnyRequest, data?: Data): Placement<Data> | Refusal {
    const checked = this.#check(request);
    const executor = this.#chooser.choose(checked);
    return executor === undefined
      ? this.#refuser.refuse(checked)
      : this.#fleet.allocate("placement", executor, checked, data as Data);
  }

  /** Places `count` copies of a request, all or none. Each placement starts with the same `data`. */
  placeGang(request: AnyRequest, count: number, data?: Data): Gang<Data> | Refusal {
    const checked = this.#check(request);
    checkBetween(checkCount(count, "A gang's count"), 0, MAX_GANG_SIZE, "A gang's count");
    const parts = new Map<CheckedRequest, number>();
    if (count > 0) parts.set(checked, count);
    return this.#gangs.place(parts, () => new Array<CheckedRequest>(count).fill(checked), data as Data);
  }

  /** Places a gang of different requests, all or none. Each placement starts with the same `data`. */
  placeAll(requests: readonly AnyRequest[], data?: Data): Gang<Data> | Refusal {
    checkArray(requests, "requests");
    const distinct = new Map<unknown, CheckedRequest>();
    const parts = new Map<CheckedRequest, number>();
    const all = Array.from(requests, (request) => {
      const given = this.#check(request);
      const identity = given.request.filter === undefined ? JSON.stringify(given.request) : request;
      const checked = getOrCreate(distinct, identity, () => given);
      parts.set(checked, (parts.get(checked) ?? 0) + 1);
      return checked;
    });
    return this.#gangs.place(parts, () => all, data as Data);
  }

  /**
   * Records work that already runs, as after a restart. It is a fact, so no rule is checked, not even capacity.
   * `devices` are those of its earlier placement; without them the pool picks some.
   */
  restore(executorId: string, request: AnyRequest, data?: Data, devices?: readonly number[]): Placement<Data> {
    const fleet = this.#fleet;
    const executor = fleet.require(executorId);
    const checked = this.#check(request);
    const amount = fleet.deviceResource === undefined ? 0 : (checked.given.resources[fleet.deviceResource] ?? 0);
    const given = devices === undefined ? undefined : readDevices(devices, requestUnits(amount));
    return fleet.allocate("placement", executor, checked, data as Data, given);
  }

  /** Whether this one executor, or the one with this id, would take the request now; false if it is not in the pool. */
  accepts(executor: string | Executor, request: AnyRequest): boolean {
    const checked = this.#check(request);
    const found = this.#fleet.find(executor);
    return found !== undefined && accepts(found, checked, this.#fleet.limitedGroup(checked));
  }

  /** The executors that would take the request now, in no particular order. Reserves nothing. */
  accepting(request: AnyRequest): Executor<Data>[] {
    return this.#chooser.indexedCandidates(this.#check(request));
  }

  /** Whether some executor, or the one named, could take the request if it were empty and active. */
  couldEverFit(request: AnyRequest, executorId?: string): boolean {
    const checked = this.#check(request);
    if (executorId === undefined) return this.#refuser.capable(checked) !== undefined;
    const executor = this.#fleet.byId.get(executorId);
    return executor !== undefined && couldEverTake(executor, checked);
  }

  /** Every executor's verdict: those that accept, best first, then the rest by id. Reserves nothing. */
  explain(request: AnyRequest): Verdict<Data>[] {
    const checked = this.#check(request);
    const group = this.#fleet.limitedGroup(checked);
    const judged = this.#fleet.executors.toSorted(compareIds).map((executor) => {
      const lasting = lastingReasons(executor, checked);
      const reasons = lasting.length > 0 ? lasting : passingReasons(executor, checked, group);
      return { executor, ok: reasons.length === 0, score: undefined, reasons };
    });
    const accepting = judged.filter(({ ok }) => ok);
    const scores = this.#chooser.scores(
      accepting.map(({ executor }) => executor),
      checked,
    );
    const scored = accepting.map((verdict, at) => ({ ...verdict, score: scores[at]! }));
    return [...scored.sort((a, b) => a.score - b.score || 0), ...judged.filter(({ ok }) => !ok)];
  }

  /** Finds the executor where evictions make room most cheaply. Evicts nothing: stop the victims and release them. */
  findPreemption(request: AnyRequest, options: PreemptionOptions<Data>): Preemption<Data> | undefined {
    return this.#preemption.find(this.#check(request), options);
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
    checkRecord(target?.executor, "A hold's target.executor");
    const executor = this.#fleet.require(target.executor.id);
    const victims = (target.victims ?? []).map((victim): Allocation<Data> => {
      if (victim instanceof Allocation && victim.executor === executor) return victim;
      throw new RangeError(`A hold's victims must be placements on its executor, ${executor.id}`);
    });
    const checked = this.#check(request);
    const devices = checked.pick(
      executor.devicesWithout((each) => each.state === "evicting" || victims.includes(each)),
    );
    const allocation = this.#fleet.allocate("hold", executor, checked, data as Data, devices);
    return new RoomHold(this.#fleet, this.#health, allocation, victims);
  }

  /** Tells the pool how work ended; failures in a row eject the executor for a time. Unknown ids are ignored. */
  report(executorId: string, outcome: "success" | "failure"): void {
    checkOneOf(outcome, OUTCOMES, "outcome");
    const executor = this.#fleet.byId.get(executorId);
    if (executor === undefined) return;
    if (outcome === "success") this.#health.succeeded(executor);
    else this.#health.failed(executor);
  }

  /** Every decision starts here, so this is also where ejections end. */
  #check(request: AnyRequest): CheckedRequest {
    this.#health.readmitDue();
    const checked = request instanceof CheckedRequest ? request : this.#requests.of(request as PlacementRequest);
    if (checked.dimensions !== this.#fleet.dimensions) throw new TypeError("This request was prepared by another pool");
    checked.resolve();
    return checked;
  }
}
