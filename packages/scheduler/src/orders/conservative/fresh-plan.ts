import type { Candidate, RequestClass } from "../../waiting/request-class.js";
import type { Pass } from "../pass.js";
import type { Booking } from "../plan/plan.js";
import type { HostSet } from "../plan/shapes.js";
import { type Planning, runMsOf, startAsPlanned } from "../plan/start.js";
import { askPool, plannedStarts, type Reach, takeTurns } from "./line.js";

/** A start that has to wait, and that later jobs must not delay. */
interface Turn {
  readonly candidate: Candidate;
  /** Worked out when a later job first has room. */
  hosts: readonly HostSet[] | undefined;
  /** It is known not to start before this. Infinity once it is booked. */
  notBeforeMs: number;
}

function shareHosts(ours: readonly HostSet[], theirs: readonly HostSet[]): boolean {
  for (const one of ours) for (const other of theirs) if (one.overlaps(other)) return true;
  return false;
}

/**
 * One pass of backfill that plans afresh, as Slurm does: each job in turn gets the first room that delays none before
 * it. Only what starts now counts, so a job is booked only once a later one wants hosts and a time that it might take.
 */
export class FreshPlan {
  private readonly turns: Turn[] = [];
  private readonly bookings: Booking[] = [];
  /** For each class that has found no room now, its shortest run time that has. Room only shrinks within a pass. */
  private readonly tooLongMs = new Map<RequestClass, number>();
  /** No room is kept for a start from this time on. */
  private readonly windowEndMs: number;
  private passedOver = 0;

  /** Of the jobs that have to wait, `depth` are looked at, and the first `protectedJobs` must not be delayed. */
  constructor(
    private readonly planning: Planning,
    private readonly pass: Pass,
    private readonly depth: number,
    private readonly protectedJobs: number,
  ) {
    this.windowEndMs = pass.nowMs + planning.cluster.settings.backfillWindowMs;
  }

  /** Whether it stopped at its depth, so that later jobs may have had no turn. */
  get wasCutShort(): boolean {
    return this.passedOver >= this.depth;
  }

  run(reach: Reach = "all"): void {
    const { planning, pass } = this;
    planning.plan.catchUp(pass.nowMs);
    try {
      takeTurns(planning, pass, (candidate) => this.consider(candidate, reach), reach);
    } finally {
      for (const booking of this.bookings) planning.plan.take(booking, -1);
    }
  }

  private consider(candidate: Candidate, reach: Reach): "started" | "waits" | "last" {
    const { planning, pass, turns } = this;
    const { requestClass } = candidate;
    const runMs = runMsOf(candidate);
    const mayStart =
      planning.waiting.mayFit(requestClass) &&
      !(runMs >= (this.tooLongMs.get(requestClass) ?? Number.NaN)) &&
      (reach === "all" || !this.wouldOvertake(candidate));
    const room = mayStart ? this.findRoom(candidate, turns.length, pass.nowMs, pass.nowMs) : undefined;
    if (mayStart && room === undefined) this.tooLongMs.set(requestClass, runMs);
    if (room !== undefined && startAsPlanned(planning, pass, candidate, room)) return "started";
    if (this.passedOver === 0 || this.protectedJobs === 0) askPool(planning, candidate);
    if (candidate.neverFits) return "waits";
    // Keeping room would not help a job that the pool has refused in spite of it.
    if (room === undefined && this.passedOver < this.protectedJobs) {
      for (let left = plannedStarts(candidate); left > 0; left--)
        turns.push({ candidate, hosts: undefined, notBeforeMs: pass.nowMs });
    }
    return ++this.passedOver < this.depth && planning.waiting.anyMayFit() ? "waits" : "last";
  }

  /** Whether an earlier job waits for all the hosts that it could use, as in a partition with the same hosts. */
  private wouldOvertake(candidate: Candidate): boolean {
    return this.turns.some((turn) => {
      if (turn.candidate.group.job === candidate.group.job) return false;
      turn.hosts ??= this.hostsOf(turn.candidate);
      const theirs = turn.hosts;
      return this.hostsOf(candidate).every((ours) => theirs.some((each) => ours.isWithin(each)));
    });
  }

  /** The first room that is left for it by the turns before `position`. */
  private findRoom(candidate: Candidate, position: number, fromMs: number, beforeMs: number): Booking | undefined {
    const { plan } = this.planning;
    const { request } = candidate.requestClass;
    const runMs = runMsOf(candidate);
    let room = plan.find(request, runMs, fromMs, beforeMs);
    if (room === undefined || position === 0) return room;
    const hosts = this.hostsOf(candidate);
    for (let earlier = 0; room !== undefined && earlier < position; earlier++) {
      const turn = this.turns[earlier]!;
      const untilMs = Math.min(room.endMs, this.windowEndMs);
      if (turn.notBeforeMs >= untilMs) continue;
      turn.hosts ??= this.hostsOf(turn.candidate);
      if (!shareHosts(hosts, turn.hosts)) continue;
      if (!this.bookIfBefore(earlier, untilMs) || plan.allows(room)) continue;
      const { startMs }: Booking = room;
      room = plan.find(request, runMs, startMs, beforeMs);
      // Room that ends later may be wanted by turns that have been passed.
      if (room?.startMs !== startMs) earlier = -1;
    }
    return room;
  }

  private hostsOf({ requestClass }: Candidate): HostSet[] {
    const { demand, members = [demand] } = requestClass.request;
    return members.map((each) => this.planning.plan.shapeOf(each).hosts);
  }

  /** The turns that follow with the same request and no shorter a run time, as those of an array do, start no sooner. */
  private postponeLike(position: number, untilMs: number): void {
    const { turns } = this;
    const { candidate } = turns[position]!;
    for (let later = position + 1; later < turns.length; later++) {
      const turn = turns[later]!;
      if (turn.candidate.requestClass !== candidate.requestClass || runMsOf(turn.candidate) < runMsOf(candidate))
        return;
      turn.notBeforeMs = Math.max(turn.notBeforeMs, untilMs);
    }
  }

  private bookIfBefore(position: number, beforeMs: number): boolean {
    const turn = this.turns[position]!;
    const room = this.findRoom(turn.candidate, position, turn.notBeforeMs, beforeMs);
    this.postponeLike(position, room?.startMs ?? beforeMs);
    turn.notBeforeMs = room === undefined ? beforeMs : Infinity;
    if (room === undefined) return false;
    this.planning.plan.take(room, 1);
    this.bookings.push(room);
    return true;
  }
}
