import type { Candidate } from "../../waiting/request-class.js";
import { UNKNOWN_END_MS } from "../backfill/forecast.js";
import type { Pass } from "../pass.js";
import type { Booking } from "../plan/plan.js";
import { type Planning, runMsOf, startAsPlanned } from "../plan/start.js";
import { askPool, plannedStarts, takeTurns } from "./line.js";

/** The room that is booked for one candidate. */
interface Entry {
  /** Soonest first. */
  readonly bookings: Booking[];
  /** The latest pass in which it had a turn. */
  seenIn: number;
}

/**
 * Conservative backfill as Mu'alem and Feitelson describe it. A job is booked when it arrives. When room comes free
 * early, each booking in turn moves forward if it can, around all the others.
 */
export class KeptPlan {
  private readonly booked = new Map<Candidate, Entry>();
  private passes = 0;
  private gains = 0;
  private losses = 0;

  constructor(private readonly planning: Planning) {
    planning.waiting.observe({ removed: (candidate) => this.release(candidate) });
  }

  place(pass: Pass): void {
    const { plan, waiting } = this.planning;
    const { nowMs } = pass;
    plan.catchUp(nowMs);
    const hasLost = plan.losses !== this.losses;
    const compress = !hasLost && plan.gains !== this.gains;
    [this.gains, this.losses] = [plan.gains, plan.losses];
    if (this.passes === 0) this.bookInherited(pass);
    else if (hasLost) this.bookAgain(nowMs);
    this.passes++;
    let firstWaiting: Candidate | undefined;
    // The first may wait only for a later job's booking, so the pool is asked until it has refused one.
    let anyLacksRoom = false;
    takeTurns(this.planning, pass, (candidate) => {
      const bookings = this.bookingsFor(candidate);
      if (this.consider(candidate, bookings, pass, compress)) return "started";
      if (!anyLacksRoom || (bookings.length === 0 && !candidate.withdrawn)) askPool(this.planning, candidate);
      if (candidate.neverFits) return "waits";
      firstWaiting ??= candidate;
      anyLacksRoom ||= !waiting.mayFit(candidate.requestClass);
      return "waits";
    });
    // A later job may have been booked into the room that the pool had for it.
    if (firstWaiting?.withdrawn === false) askPool(this.planning, firstWaiting);
    // Their queues hold them back.
    if (!pass.full) this.booked.forEach(this.releaseIfUnseen);
    if (plan.gains !== this.gains) pass.againAtMs = nowMs;
    for (const { bookings } of this.booked.values()) {
      const first = bookings[0];
      if (first !== undefined && first.startMs < UNKNOWN_END_MS)
        pass.againAtMs = Math.min(pass.againAtMs, first.startMs);
    }
  }

  /** The plan is not stored, so the jobs that waited before a restart are booked as they arrived. */
  private bookInherited(pass: Pass): void {
    const inherited: Candidate[] = [];
    const sinceMs = ({ group }: Candidate): number => group.first?.sinceMs ?? pass.nowMs;
    takeTurns(this.planning, pass, (candidate) => {
      if (sinceMs(candidate) < pass.nowMs) inherited.push(candidate);
      return "waits";
    });
    for (const candidate of inherited.sort((a, b) => sinceMs(a) - sinceMs(b)))
      this.bookMissing(candidate, this.bookingsFor(candidate), pass.nowMs);
  }

  /**
   * After room may have been lost. In the order of their starts, bookings keep their room or else get the first that is
   * left. None moves forward until all have room, since on another host it could take that of a later one.
   */
  private bookAgain(nowMs: number): void {
    const { plan } = this.planning;
    const former = [...this.booked]
      .flatMap(([candidate, { bookings }]) => bookings.splice(0).map((booking) => ({ candidate, bookings, booking })))
      .sort((a, b) => a.booking.startMs - b.booking.startMs);
    for (const { booking } of former) plan.cancel(booking);
    const renewed: typeof former = [];
    for (const { candidate, bookings, booking } of former) {
      const room = plan.stillAllows(booking) ? booking : this.firstRoom(candidate, nowMs);
      if (room === undefined) continue;
      plan.book(room);
      renewed.push({ candidate, bookings, booking: room });
    }
    for (const { candidate, bookings, booking } of renewed) bookings.push(this.movedForward(candidate, booking, nowMs));
  }

  private bookMissing(candidate: Candidate, bookings: Booking[], nowMs: number): void {
    while (bookings.length < plannedStarts(candidate)) {
      const room = this.firstRoom(candidate, nowMs);
      if (room === undefined) return;
      this.planning.plan.book(room);
      bookings.push(room);
    }
  }

  private firstRoom(candidate: Candidate, nowMs: number): Booking | undefined {
    return this.planning.plan.find(candidate.requestClass.request, runMsOf(candidate), nowMs, Infinity);
  }

  private readonly releaseIfUnseen = ({ seenIn }: Entry, candidate: Candidate): void => {
    if (seenIn !== this.passes) this.release(candidate);
  };

  /** Also notes that it has had a turn. */
  private bookingsFor(candidate: Candidate): Booking[] {
    let entry = this.booked.get(candidate);
    if (entry === undefined) {
      entry = { bookings: [], seenIn: 0 };
      this.booked.set(candidate, entry);
    }
    entry.seenIn = this.passes;
    return entry.bookings;
  }

  private consider(candidate: Candidate, bookings: Booking[], pass: Pass, compress: boolean): boolean {
    const { plan } = this.planning;
    const { nowMs } = pass;
    while (bookings.length > plannedStarts(candidate)) plan.cancel(bookings.pop()!);
    if (compress)
      for (let at = 0; at < bookings.length; at++) bookings[at] = this.movedForward(candidate, bookings[at]!, nowMs);
    this.bookMissing(candidate, bookings, nowMs);
    if (bookings.length > 1) bookings.sort((a, b) => a.startMs - b.startMs);
    const due = bookings[0];
    if (due === undefined || due.startMs > nowMs) return false;
    plan.cancel(due);
    bookings.shift();
    // A real clock is always a little past the booking, and then so is the task's end.
    if (
      startAsPlanned(this.planning, pass, candidate, { ...due, startMs: nowMs, endMs: Math.max(due.endMs, nowMs + 1) })
    )
      return true;
    for (const each of bookings.splice(0)) plan.cancel(each);
    return false;
  }

  private movedForward(candidate: Candidate, booking: Booking, nowMs: number): Booking {
    const { plan } = this.planning;
    const { request } = candidate.requestClass;
    const runMs = runMsOf(candidate);
    if (booking.startMs <= nowMs || !plan.mayStartBefore(request, runMs, nowMs, booking)) return booking;
    plan.cancel(booking);
    const moved = plan.find(request, runMs, nowMs, booking.startMs) ?? booking;
    plan.book(moved);
    // No timer would start those that were booked behind it, so they must get to move too.
    if (moved !== booking && booking.startMs >= UNKNOWN_END_MS) plan.gains++;
    return moved;
  }

  private release(candidate: Candidate): void {
    const { plan } = this.planning;
    const bookings = this.booked.get(candidate)?.bookings ?? [];
    this.booked.delete(candidate);
    for (const booking of bookings) plan.cancel(booking);
    if (bookings.length > 0) plan.gains++;
  }
}
