import { type FitTest, fitsIn, type Size } from "@schedkit/ordering-policy";
import { extentOf, fitsInAny } from "../../sizes.js";
import type { ArrivalVisitor } from "../../waiting/arrival-walk.js";
import type { Openings } from "../../waiting/openings.js";
import type { Candidate, RequestClass } from "../../waiting/request-class.js";
import type { Waiting } from "../../waiting/waiting.js";
import type { Zone } from "../../waiting/zones.js";
import type { OrderPolicy } from "../order.js";
import type { Pass } from "../pass.js";
import { Durations, type RunHistory } from "./durations.js";
import { Forecast } from "./forecast.js";
import { FreeSlots } from "./free-slots.js";
import { mayGuess, untilReviewMs } from "./guesses.js";
import { Reservation, type Sources } from "./reservation.js";

/** How many jobs may be passed over in the tree's order before the search turns to the order of arrival. */
const FAIR_DEPTH = 4;
/** How many jobs that are short enough may turn out to be held by their queues. */
const MAX_HELD = 1000;
/** Hosts' spare room is measured again after each start, which for more than these costs more than it saves. */
const MAX_MEASURED_HOSTS = 64;
const NO_SIZES: readonly Size[] = [];

interface State extends Sources {
  readonly waiting: Waiting;
  readonly durations: Durations;
}

/** EASY backfill: room is reserved for the first job that has to wait, and whatever does not delay it goes ahead. */
export const backfill: OrderPolicy = {
  overtaking: "by-arrival",
  usesRunTimes: true,
  create(cluster, waiting) {
    const durations = new Durations(cluster, waiting);
    const forecast = new Forecast(cluster, durations);
    const state = { cluster, waiting, durations, forecast, freeSlots: new FreeSlots(cluster) };
    return (pass) => {
      let head = pass.startInOrder();
      while (head !== undefined && !new Backfill(state, pass, head).run()) head = pass.startInOrder();
      // What has started may have put another job first.
      if (head !== undefined && !waiting.isFirst(head)) pass.againAtMs = pass.nowMs;
    };
  },
};

/** Extents that have failed, by zone. One that covers any of them would fail there too. */
class Failures {
  private byZone: Map<Zone, Size[]> | undefined = undefined;

  /** Only so many tasks of the class would have done. */
  add({ zone, request }: RequestClass, most: number): void {
    if (zone === undefined) return;
    this.byZone ??= new Map();
    this.byZone.set(zone, [...this.in(zone), extentOf(most + 1, request.demand.size)]);
  }

  in(zone: Zone | undefined): readonly Size[] {
    return (zone && this.byZone?.get(zone)) ?? NO_SIZES;
  }
}

function coversAny(extent: Size, failed: readonly Size[]): boolean {
  for (let at = 0; at < failed.length; at++) if (fitsIn(failed[at]!, extent)) return true;
  return false;
}

/** One pass's search for what can start ahead of the first waiting job. */
class Backfill implements ArrivalVisitor {
  private reservation: Reservation | undefined = undefined;
  /** Classes that were tried, and would delay the job unless they end in time. */
  private inTheWay: Set<RequestClass> | undefined = undefined;
  /** The extents at which they came to be in the way. */
  private readonly tooMuch = new Failures();
  /** The extents at which they no longer fitted at all. */
  private readonly tooLarge = new Failures();
  /** It holds for as long as `reservation` does. */
  private spare: Map<Zone, readonly Size[]> | undefined = undefined;
  private readonly waitedMs: number;
  private held = 0;

  constructor(
    private readonly state: State,
    private readonly pass: Pass,
    private readonly head: Candidate,
  ) {
    head.reservedSinceMs ??= pass.nowMs;
    this.waitedMs = pass.nowMs - head.reservedSinceMs;
  }

  /** False, with nothing started, if the job is out of reach and so is no reason for others to wait. */
  run(): boolean {
    const { waiting } = this.state;
    if (!this.plan().possible) {
      waiting.setOutOfReach(this.head.requestClass);
      return false;
    }
    while (waiting.anyMayFit() && !this.pass.full && this.startFairly());
    this.startOnGuesses();
    waiting.walkByArrival(this);
    return true;
  }

  get done(): boolean {
    return this.held >= MAX_HELD || this.pass.full;
  }

  longestMs(requestClass: RequestClass): number | undefined {
    if (!this.isWorthTrying(requestClass)) return undefined;
    return this.mayOutlast(requestClass) ? Infinity : this.plan().windowMs;
  }

  mayStartIn(zone: Zone, openings: Openings | undefined): FitTest {
    const tooLarge = this.tooLarge.in(zone);
    const tooMuch = this.tooMuch.in(zone);
    let spare: readonly Size[] | undefined;
    return (extent, runMs) => {
      const plan = this.plan();
      if (runMs > plan.windowMs) {
        if (!plan.mayHaveRoomFor(extent)) return false;
        if (openings && openings.count <= MAX_MEASURED_HOSTS) spare ??= this.spareIn(zone, openings);
        if ((spare !== undefined && !fitsInAny(extent, spare)) || coversAny(extent, tooMuch)) return false;
      }
      return plan.mayFitNow(extent) && !coversAny(extent, tooLarge);
    };
  }

  visit(candidate: Candidate): boolean {
    if (this.state.cluster.allows(candidate.group, candidate.app)) return this.tryStart(candidate);
    this.held++;
    return false;
  }

  /** Gives the tree's first jobs a turn each, and says whether any started. */
  private startFairly(): boolean {
    let started = false;
    let passedOver = 0;
    this.state.waiting.walkInQueueOrder((candidate) => {
      if (this.tryStart(candidate)) started = true;
      else passedOver++;
      return passedOver <= FAIR_DEPTH && !this.pass.full;
    });
    return started;
  }

  /** Gives each kind of task that declares no duration a turn, for as long as any starts. */
  private startOnGuesses(): void {
    const { pass } = this;
    const { cluster, waiting, durations, forecast } = this.state;
    const startFirst = (history: RunHistory): boolean => {
      if (pass.full || !mayGuess(history, this.plan(), this.waitedMs, pass.nowMs)) return false;
      const [first] = history.candidates;
      return first !== undefined && cluster.allows(first.group, first.app) && this.tryStart(first);
    };
    let turns = waiting.anyMayFit() ? durations.withCandidates() : [];
    if (turns.length === 0) return;
    while (turns.length > 0) turns = turns.filter(startFirst);
    if (waiting.anyMayFit()) pass.againAtMs = Math.min(pass.nowMs + untilReviewMs(this.waitedMs), forecast.nextLapseMs);
  }

  private tryStart(candidate: Candidate): boolean {
    const { waiting, durations } = this.state;
    const { requestClass, group } = candidate;
    const { request } = requestClass;
    if (!this.isWorthTrying(requestClass)) return false;
    const declared = candidate.expectedMs <= this.plan().windowMs;
    const history = declared ? undefined : durations.historyOf(group.job, group.spec, group.demand);
    const onGuess = history !== undefined && mayGuess(history, this.plan(), this.waitedMs, this.pass.nowMs);
    const endsInTime = declared || onGuess;
    if (!endsInTime && !this.mayOutlast(requestClass)) return false;
    const room = waiting.reserve(requestClass);
    if (room === undefined) {
      this.tooLarge.add(requestClass, requestClass.mostThatFit);
      return false;
    }
    const harmless = endsInTime ? request.count : this.plan().admit("placements" in room ? room.placements : [room]);
    if (harmless < request.count) {
      room.release();
      this.inTheWay = (this.inTheWay ?? new Set<RequestClass>()).add(requestClass);
      this.tooMuch.add(requestClass, harmless);
      return false;
    }
    if (onGuess) history.guess(group.nextTasks(), this.pass.nowMs);
    this.pass.start(candidate, room);
    if (endsInTime || this.plan().startMs < Infinity) this.reservation = this.spare = undefined;
    return true;
  }

  private isWorthTrying(requestClass: RequestClass): boolean {
    if (coversAny(requestClass.extent, this.tooLarge.in(requestClass.zone))) return false;
    return this.state.waiting.mayFitNow(requestClass);
  }

  /** False if the class would delay the job by running past its start, wherever it were placed. */
  private mayOutlast(requestClass: RequestClass): boolean {
    const { request, extent } = requestClass;
    if (this.inTheWay?.has(requestClass)) return false;
    if (request.members === undefined && !this.plan().mayHaveRoomFor(extent)) return false;
    return !coversAny(extent, this.tooMuch.in(requestClass.zone));
  }

  /** The most that one task could keep past the job's start on one of these hosts. */
  private spareIn(zone: Zone, openings: Openings): readonly Size[] {
    this.spare ??= new Map();
    const spare =
      this.spare.get(zone) ??
      openings.measure(zone, (host, free) => this.plan().spareOn(host, free)).map((room) => extentOf(1, room));
    this.spare.set(zone, spare);
    return spare;
  }

  private plan(): Reservation {
    this.reservation ??= Reservation.of(this.state, this.head.requestClass, this.pass.nowMs);
    return this.reservation;
  }
}
