import type { Placement } from "@schedkit/executor-selector";
import { TOLERANCE } from "@schedkit/internal/tolerance";
import type { Size } from "@schedkit/ordering-policy";
import type { Resources } from "@schedkit/task-store";
import type { Cluster } from "../../cluster/cluster.js";
import type { ActiveTask, Demand, PoolHost } from "../../cluster/model.js";
import { amountOf } from "../../resources.js";
import { sizeBy } from "../../sizes.js";
import type { RequestClass } from "../../waiting/request-class.js";
import { copiesOnDevices, DEVICE_RESOURCE, NO_DEVICES, partOf } from "../devices.js";
import { neededUnits, offeredUnits, UNITS } from "../units.js";
import type { Basis, Cohort } from "./cohort.js";
import { type Forecast, UNKNOWN_END_MS } from "./forecast.js";
import type { FreeSlots } from "./free-slots.js";

/** What a reservation is worked out from. */
export interface Sources {
  readonly cluster: Cluster;
  readonly forecast: Forecast;
  readonly freeSlots: FreeSlots;
}

/** Keeps 0.3 / 0.1 from counting as 2. Amounts here are sums of many, and may be just below 0. */
const ROUNDING = 10 * TOLERANCE;

function addTo(sum: number[], size: Size, times: number): void {
  for (let index = 0; index < size.length; index++) sum[index]! += size[index]! * times;
}

/** Whether the tasks of a request of this extent need no more than `total` between them. */
function addsUpTo(extent: Size, total: Size): boolean {
  for (let index = 1; index < extent.length; index++) {
    const amount = extent[0]! * extent[index]!;
    if (amount > 0 && amount * (1 - ROUNDING) > total[index - 1]! + ROUNDING) return false;
  }
  return true;
}

/**
 * EASY's promise to the first waiting job: when it can start at the latest, and how much room it leaves then.
 * Room is counted in slots, each of which holds one of its tasks on one host.
 */
export class Reservation {
  /** Infinity if it waits for tasks whose run time is unknown. */
  readonly startMs: number;
  /** The time until then. It is below the largest number, so that a task of unknown length never ends in time. */
  readonly windowMs: number;
  /** False if no task's end lets it start, as when services fill its hosts, or those are draining. */
  readonly possible: boolean;
  /** What `startMs` rests on. */
  readonly basis: Basis = "declared";
  private spareSlots: number;
  private readonly cluster: Cluster;
  private readonly forecast: Forecast;
  private readonly demand: Demand;
  /** By resource, in all: what is free now, and the most that can stay past `startMs`, if that is known. */
  private readonly free: Size;
  private readonly spare: Size | undefined;
  /** What hosts will have free at `startMs`, in the order of the job's needs. Null for one that does not suit it. */
  private readonly room = new Map<PoolHost, number[] | null>();
  /** What the job asks of devices, and what each device of those hosts will have free, in units. */
  private readonly onDevices: number;
  private deviceRoom: Map<PoolHost, number[]> | undefined = undefined;

  /** The first host on which a slot comes free. */
  private firstHost: PoolHost | undefined = undefined;

  /** Without declared run times it keeps to the host chosen before, or it would chase each new guess and never start. */
  static of(sources: Sources, head: RequestClass, nowMs: number): Reservation {
    const kept = head.reservedOn && new Reservation(sources, head, nowMs, head.reservedOn);
    if (kept?.possible) return kept;
    const fresh = new Reservation(sources, head, nowMs, undefined);
    head.reservedOn =
      head.request.count === 1 && fresh.basis !== "declared" && fresh.basis !== "time-out"
        ? fresh.firstHost
        : undefined;
    return fresh;
  }

  private constructor(
    { cluster, forecast, freeSlots }: Sources,
    head: RequestClass,
    nowMs: number,
    private readonly onlyHost: PoolHost | undefined,
  ) {
    const { demand, count } = head.request;
    this.cluster = cluster;
    this.forecast = forecast;
    this.demand = demand;
    this.onDevices = neededUnits(amountOf(demand.resources, DEVICE_RESOURCE));
    let slots = this.slotsNow(count, freeSlots);
    let startMs = nowMs;
    this.free = sizeBy(cluster.resourceNames, (name) => cluster.pool.freeOf(name));
    const spare = this.free.slice();
    addTo(spare, demand.size, -count);
    walk: for (const block of forecast.soonestFirst(onlyHost, nowMs)) {
      for (const cohort of block) {
        if (slots >= count && cohort.endMs > startMs) break walk;
        startMs = Math.max(startMs, cohort.endMs);
        if (slots < count) this.basis = cohort.basis;
        addTo(spare, cohort.demand.size, cohort.size);
        slots = this.slotsAfter(cohort, slots);
      }
    }
    this.startMs = startMs < UNKNOWN_END_MS ? startMs : Infinity;
    this.windowMs = Math.min(this.startMs - nowMs, Number.MAX_SAFE_INTEGER);
    this.possible = slots >= count;
    this.spareSlots = slots - count;
    if (onlyHost === undefined && head.request.members === undefined) this.spare = spare;
  }

  /** False if the cluster as a whole has too little free for a request of this extent. */
  mayFitNow(extent: Size): boolean {
    return addsUpTo(extent, this.free);
  }

  /** False if a request of this extent, running past `startMs`, would delay the job wherever it were placed. */
  mayHaveRoomFor(extent: Size): boolean {
    if (this.spare !== undefined && !addsUpTo(extent, this.spare)) return false;
    if (extent[0]! <= this.spareSlots || this.demand.conditions !== undefined) return true;
    return this.demand.size.some((amount, index) => amount > (extent[index + 1] ?? 0));
  }

  /** Cuts what a host has free now down to what may stay taken past `startMs`. */
  spareOn(host: PoolHost, free: Size): Size {
    const room = this.roomOn(host);
    const keptSlots = room === null ? 0 : this.slotsOn(host, room) - this.spareSlots;
    if (room === null || keptSlots <= 0) return free;
    const spare = free.slice();
    for (const [index, [name, amount]] of this.demand.needs.entries()) {
      const at = this.cluster.resourceNames.indexOf(name);
      spare[at] = Math.min(spare[at]!, room[index]! - (keptSlots - 2 * ROUNDING) * amount);
    }
    return spare;
  }

  /** How many of these placements, which have been made, may stay past `startMs`. If all may, they count from now on. */
  admit(placements: readonly Placement<ActiveTask>[]): number {
    // The pool has already taken them off what is free, so a host that is new here starts without them.
    for (const each of placements.filter(({ executor }) => !this.room.has(executor))) this.giveBackOne(each, 1);
    let lost = 0;
    let harmless = 0;
    for (const each of placements) {
      lost -= this.giveBackOne(each, -1);
      if (lost <= this.spareSlots) harmless++;
    }
    if (harmless === placements.length) this.spareSlots -= lost;
    else for (const each of placements) this.giveBackOne(each, 1);
    return harmless;
  }

  /** The job does not fit, so there are fewer than it needs. */
  private slotsNow(count: number, freeSlots: FreeSlots): number {
    if (count === 1) return 0;
    const slots = freeSlots.count(this.demand, (host) => {
      const room = this.roomOn(host);
      return room === null ? 0 : this.slotsOn(host, room);
    });
    return Math.min(slots, count - 1);
  }

  /** How many slots there are once the cohort has ended, if there are so many before. */
  private slotsAfter(cohort: Cohort, before: number): number {
    const { key, conditions } = this.demand;
    // A task of the same size frees exactly one slot, wherever it is.
    if (
      cohort.demand.key === key &&
      conditions === undefined &&
      this.onDevices === 0 &&
      cohort.endMs < UNKNOWN_END_MS
    ) {
      this.firstHost ??= cohort.firstHost;
      return before + cohort.size;
    }
    if (cohort.soleHost !== undefined) return this.slotsAfterEndOn(cohort.soleHost, cohort, cohort.size, before);
    let slots = before;
    for (const [host, tasks] of cohort.countByHost ?? []) slots = this.slotsAfterEndOn(host, cohort, tasks, slots);
    return slots;
  }

  /** The same for the cohort's tasks on one host. */
  private slotsAfterEndOn(host: PoolHost, cohort: Cohort, tasks: number, before: number): number {
    let slots = before;
    if (this.onDevices === 0) slots += this.giveBack(host, cohort.demand.resources, tasks, NO_DEVICES);
    else for (const each of this.forecast.placementsOf(cohort, host)) slots += this.giveBackOne(each, 1);
    if (slots > 0) this.firstHost ??= host;
    return slots;
  }

  private giveBackOne({ executor, resources, devices }: Placement<ActiveTask>, sign: 1 | -1): number {
    return this.giveBack(executor, resources, sign, devices);
  }

  /** Returns the slots gained. */
  private giveBack(host: PoolHost, each: Resources, tasks: number, devices: readonly number[]): number {
    const { needs } = this.demand;
    const room = this.roomOn(host);
    if (room === null) return 0;
    const before = this.slotsOn(host, room);
    for (let index = 0; index < needs.length; index++) room[index]! += amountOf(each, needs[index]![0]) * tasks;
    const free = this.deviceRoom?.get(host);
    if (free !== undefined) {
      const amount = neededUnits(amountOf(each, DEVICE_RESOURCE));
      for (const [at, device] of devices.entries())
        if (device < free.length) free[device]! += tasks * partOf(amount, at, UNITS);
    }
    return this.slotsOn(host, room) - before;
  }

  private slotsOn(host: PoolHost, room: readonly number[]): number {
    const { needs, mostPerHost } = this.demand;
    const free = this.deviceRoom?.get(host);
    let slots = free === undefined ? mostPerHost : Math.min(mostPerHost, copiesOnDevices(free, this.onDevices, UNITS));
    for (let index = 0; index < needs.length; index++) slots = Math.min(slots, room[index]! / needs[index]![1]);
    return Math.floor(slots + ROUNDING);
  }

  private roomOn(host: PoolHost): number[] | null {
    if (this.onlyHost !== undefined && host !== this.onlyHost) return null;
    let room = this.room.get(host);
    if (room === undefined) {
      const { needs, request, conditions } = this.demand;
      const { pool } = this.cluster;
      const suits =
        needs.length > 0 &&
        host.mode === "active" &&
        pool.couldEverFit(request, host.id) &&
        (conditions === undefined || pool.accepts(host.id, conditions));
      room = suits ? needs.map((need) => host.freeOf(need[0])) : null;
      this.room.set(host, room);
      const free = suits && this.onDevices > 0 ? host.freeDevices : NO_DEVICES;
      if (free.length > 0) this.deviceRoom = (this.deviceRoom ?? new Map()).set(host, free.map(offeredUnits));
    }
    return room;
  }
}
