import type { Placement } from "@schedkit/executor-selector";
import { TimerQueue } from "../../clock/timer-queue.js";
import type { Cluster } from "../../cluster/cluster.js";
import { type ActiveTask, type Demand, expectedMs, isEndless, type PoolHost } from "../../cluster/model.js";
import { UNKNOWN_END_MS } from "../backfill/forecast.js";
import { NO_DEVICES, takeDevices } from "../devices.js";
import { UNITS } from "../units.js";
import { Limits } from "./limits.js";
import { Outlook } from "./outlook.js";
import { type Opening, Search } from "./search.js";
import { type Shape, Shapes } from "./shapes.js";
import { Timeline } from "./timeline.js";
import { Windows } from "./windows.js";

/** The wall clock has been set if it moves this far against the other. */
const CLOCK_STEP_MS = 1000;
/** A task that has overrun is expected to overrun for as long again, and for at least this long. */
const LEAST_OVERRUN_MS = 1000;

/** What starts at once: `count` tasks of one demand, or the `members` of a gang whose members differ. */
export interface Ask {
  readonly demand: Demand;
  readonly count: number;
  readonly members: readonly Demand[] | undefined;
}

/** Room on one host for equal tasks, or for one task that has devices. */
export interface Seat {
  readonly host: PoolHost;
  readonly demand: Demand;
  readonly count: number;
  readonly devices: readonly number[];
}

/** Room for a stretch of time. The seats of a gang whose members differ are in the order of its members. */
export interface Booking {
  readonly startMs: number;
  readonly endMs: number;
  readonly seats: readonly Seat[];
}

/** What each host will have free from now on, given the tasks that run and the room that is booked. */
export class Plan {
  /** Rises whenever room comes free sooner than was planned. */
  gains = 0;
  /** Rises whenever room that may have been booked is lost, and when an overrun that put bookings off is over. */
  losses = 0;
  readonly windows: Windows;
  readonly limits: Limits;
  private dateOffsetMs = 0;
  private timelines = new Map<PoolHost, Timeline>();
  private shapes: Shapes;
  private search = new Search([], new Outlook(0, 0));
  private lapses = new TimerQueue<ActiveTask>();
  private lapsesSet = 0;
  private readonly bookings = new Set<Booking>();
  /** The bookings that have been promised. */
  private readonly reserved = new Set<Booking>();
  /** It follows the cluster only from when it is first needed, and until a host changes. */
  private current = false;
  private resourceCount = 0;

  constructor(private readonly cluster: Cluster) {
    this.windows = new Windows(cluster);
    this.limits = new Limits(cluster);
    this.shapes = new Shapes(cluster, []);
    const { clock } = cluster.settings;
    cluster.observe({
      placed: (task, placement) => {
        if (this.isCurrent) this.addRun(task, placement, clock.now());
      },
      released: (task, placement) => {
        const endMs = this.isCurrent ? this.removeRun(task, placement) : -Infinity;
        if (endMs <= clock.now()) return;
        this.gains++;
        if (endMs > declaredEndMs(task)) this.losses++;
      },
      hostChanged: () => {
        this.current = false;
      },
    });
  }

  /** Call before using it in a pass. */
  catchUp(nowMs: number): void {
    if (!this.isCurrent || Math.abs(this.windows.dateOffsetMs - this.dateOffsetMs) > CLOCK_STEP_MS) this.rebuild(nowMs);
    while (this.lapses.size > 0 && this.lapses.firstMs <= nowMs) {
      const task = this.lapses.takeFirst();
      this.removeRun(task, task.placement!);
      this.addRun(task, task.placement!, nowMs);
    }
  }

  shapeOf(demand: Demand): Shape {
    return this.shapes.of(demand);
  }

  /** The first room for it, at `fromMs` or later but before `beforeMs`. It books nothing. */
  find(ask: Ask, runMs: number, fromMs: number, beforeMs: number): Booking | undefined {
    const { demand, count, members } = ask;
    if (members !== undefined) return this.findForMembers(members, runMs, fromMs, beforeMs);
    const opening = this.search.firstOpening(this.shapeOf(demand), count, runMs, fromMs, beforeMs);
    return opening && this.bookingIn(opening, demand, count, runMs);
  }

  /** False if it is plain, without cancelling its booking, that it cannot start before that does. */
  mayStartBefore({ demand, count, members }: Ask, runMs: number, fromMs: number, { startMs }: Booking): boolean {
    const shape = this.shapeOf(demand);
    const { soleHost } = shape.hosts;
    if (soleHost === undefined || members !== undefined) return true;
    return soleHost.firstStart(shape, count, runMs, fromMs, startMs, startMs) < Infinity;
  }

  book(booking: Booking): void {
    this.bookings.add(booking);
    this.take(booking, 1);
  }

  /** Takes room (1) or gives it back (-1) without keeping the booking. It must be given back within the pass. */
  take({ startMs, endMs, seats }: Booking, sign: 1 | -1): void {
    if (this.isCurrent) for (const seat of seats) this.takeSeat(seat, sign, startMs, endMs);
  }

  /** Books room that has been promised, unless it is booked already. */
  reserve(booking: Booking): void {
    if (!this.has(booking)) this.book(booking);
    this.reserved.add(booking);
  }

  hasReservations(nowMs: number): boolean {
    return this.reserved.size > 0 || this.windows.nextEndMs(nowMs) < Infinity;
  }

  /** When a window or a promise will next run out, which frees room though no task ends. */
  nextReservedEndMs(nowMs: number): number {
    let nextMs = this.windows.nextEndMs(nowMs);
    for (const { endMs } of this.reserved) if (endMs > nowMs && endMs < nextMs) nextMs = endMs;
    return nextMs;
  }

  hasWindow(host: PoolHost, fromMs: number, toMs: number): boolean {
    return this.timelines.get(host)?.windowIn(fromMs, toMs) !== undefined;
  }

  /** Those on which any room is promised in this time. */
  promisedHosts(fromMs: number, toMs: number): Set<PoolHost> {
    const overlapping = [...this.reserved].filter(({ startMs, endMs }) => startMs < toMs && endMs > fromMs);
    return new Set(overlapping.flatMap(({ seats }) => seats.map(({ host }) => host)));
  }

  get hasUnreserved(): boolean {
    return this.bookings.size > this.reserved.size;
  }

  /** Leaves out, for one call, the bookings that nobody was promised. */
  withReservedOnly<Result>(call: () => Result): Result {
    const others = this.hasUnreserved ? [...this.bookings].filter((each) => !this.reserved.has(each)) : [];
    for (const booking of others) this.take(booking, -1);
    const result = call();
    for (const booking of others) this.take(booking, 1);
    return result;
  }

  cancel(booking: Booking): void {
    if (this.reserved.size > 0) this.reserved.delete(booking);
    if (this.bookings.delete(booking)) this.take(booking, -1);
  }

  /** False once it is cancelled, or one of its hosts has gone or takes no more tasks. */
  has(booking: Booking): boolean {
    return this.bookings.has(booking);
  }

  /** As `allows`, for a booking that was made before its hosts may have changed. */
  stillAllows(booking: Booking): boolean {
    const suits = ({ host, demand, devices }: Seat): boolean => {
      const timeline = this.timelines.get(host);
      if (timeline === undefined || !this.shapeOf(demand).hosts.has(timeline)) return false;
      return devices.every((device) => device < host.freeDevices.length);
    };
    return booking.seats.every(suits) && this.allows(booking);
  }

  /** Whether it could be booked without taking anybody's room. */
  allows({ startMs, endMs, seats }: Booking): boolean {
    const taken: Seat[] = [];
    for (const seat of seats) {
      const timeline = this.timelines.get(seat.host);
      if (timeline === undefined || timeline.copies(this.shapeOf(seat.demand), startMs, endMs) < seat.count) break;
      if (seats.length === 1 && seat.devices.length === 0) return true;
      taken.push(seat);
      this.takeSeat(seat, 1, startMs, endMs);
    }
    const allowed =
      taken.length === seats.length &&
      seats.every(({ host, devices }) => {
        const free = devices.length > 0 ? this.timelines.get(host)?.freeDevices(startMs, endMs) : undefined;
        return devices.every((device) => (free?.[device] ?? 0) >= 0);
      });
    for (const seat of taken) this.takeSeat(seat, -1, startMs, endMs);
    return allowed;
  }

  private get isCurrent(): boolean {
    return this.current && this.resourceCount === this.cluster.resourceNames.length;
  }

  private rebuild(nowMs: number): void {
    const { cluster } = this;
    const { pool, resourceNames } = cluster;
    const hosts = [...pool].filter(({ mode }) => mode === "active");
    const outlook = new Outlook(hosts.length, resourceNames.length);
    const timelines = hosts.map(
      (host, index) => new Timeline(host, index, outlook, resourceNames, this.windows.on(host.id, nowMs)),
    );
    this.timelines = new Map(timelines.map((timeline) => [timeline.host, timeline]));
    this.search = new Search(timelines, outlook);
    this.shapes = new Shapes(cluster, timelines);
    this.resourceCount = resourceNames.length;
    this.current = true;
    this.dateOffsetMs = this.windows.dateOffsetMs;
    this.lapses = new TimerQueue();
    for (const task of cluster.tasks()) if (task.placement !== undefined) this.addRun(task, task.placement, nowMs);
    for (const booking of this.bookings) {
      if (booking.seats.every(({ host }) => this.timelines.has(host))) this.take(booking, 1);
      else if (this.bookings.delete(booking)) this.reserved.delete(booking);
    }
    this.gains++;
    this.losses++;
  }

  private addRun(task: ActiveTask, placement: Placement<ActiveTask>, nowMs: number): void {
    let endMs = declaredEndMs(task);
    if (endMs <= nowMs) {
      endMs = nowMs + Math.max(LEAST_OVERRUN_MS, nowMs - endMs);
      this.losses++;
    }
    const lapse = endMs < UNKNOWN_END_MS ? this.lapses.add(endMs, this.lapsesSet++, task) : undefined;
    task.plannedRun = { endMs, lapse };
    this.timelines.get(placement.executor)?.take(this.shapeOf(task.demand), 1, placement.devices, -Infinity, endMs);
  }

  /** Gives when it was expected to end. */
  private removeRun(task: ActiveTask, placement: Placement<ActiveTask>): number {
    if (task.plannedRun === undefined) return -Infinity;
    const { endMs, lapse } = task.plannedRun;
    task.plannedRun = undefined;
    lapse?.cancel();
    this.timelines.get(placement.executor)?.take(this.shapeOf(task.demand), -1, placement.devices, -Infinity, endMs);
    return endMs;
  }

  private takeSeat({ host, demand, count, devices }: Seat, sign: 1 | -1, startMs: number, endMs: number): void {
    this.timelines.get(host)?.take(this.shapeOf(demand), sign * count, devices, startMs, endMs);
  }

  /** Takes the hosts that come free last, which leaves the others for longer tasks. */
  private bookingIn({ startMs, offers }: Opening, demand: Demand, count: number, runMs: number): Booking {
    const { onDevices } = this.shapeOf(demand);
    const endMs = startMs + runMs;
    const seats: Seat[] = [];
    for (let left = count, at = offers.length - 1; left > 0; at--) {
      const { timeline, copies } = offers[at]!;
      const { host } = timeline;
      const here = Math.min(left, copies);
      left -= here;
      if (onDevices === 0 || !timeline.hasDevices) seats.push({ host, demand, count: here, devices: NO_DEVICES });
      else {
        const free = timeline.freeDevices(startMs, endMs);
        for (let task = 0; task < here; task++)
          seats.push({ host, demand, count: 1, devices: takeDevices(free, onDevices, UNITS) ?? NO_DEVICES });
      }
    }
    return { startMs, endMs, seats };
  }

  /** Seats the largest members first, and starts again later whenever one has to wait. */
  private findForMembers(
    members: readonly Demand[],
    runMs: number,
    fromMs: number,
    beforeMs: number,
  ): Booking | undefined {
    const largestFirst = [...members.entries()].sort(([, a], [, b]) => (b.size[0] ?? 0) - (a.size[0] ?? 0));
    for (let startMs = fromMs; startMs === fromMs || startMs < beforeMs; ) {
      const seats: Seat[] = [];
      const seated: Booking[] = [];
      let nextMs = startMs;
      for (const [index, demand] of largestFirst) {
        const found = this.find({ demand, count: 1, members: undefined }, runMs, startMs, beforeMs);
        nextMs = found?.startMs ?? Infinity;
        if (found === undefined || nextMs > startMs) break;
        // For good, or the next member would wait for this one to end.
        seated.push({ ...found, endMs: Infinity });
        this.take(seated.at(-1)!, 1);
        seats[index] = found.seats[0]!;
      }
      for (const each of seated) this.take(each, -1);
      if (nextMs === startMs) return { startMs, endMs: startMs + runMs, seats };
      if (nextMs === Infinity && seated.length > 0) nextMs = this.nextChangeAfter(startMs);
      startMs = nextMs;
    }
    return undefined;
  }

  private nextChangeAfter(atMs: number): number {
    let nextMs = Infinity;
    for (const each of this.timelines.values()) nextMs = Math.min(nextMs, each.nextChangeAfter(atMs));
    return nextMs;
  }
}

function declaredEndMs({ record: { spec }, startMs }: ActiveTask): number {
  return isEndless(spec) ? Infinity : Math.min(startMs + plannedMs(expectedMs(spec)), UNKNOWN_END_MS);
}

/** A task of no length still needs its room for an instant. */
export function plannedMs(runMs: number): number {
  return Math.max(1, runMs);
}
