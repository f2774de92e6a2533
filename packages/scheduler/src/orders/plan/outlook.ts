import { IDLE_AGAIN, IDLE_FROM, IDLE_TO, MOST_FREE, type Timeline } from "./timeline.js";

/**
 * A few numbers about each timeline, side by side in one array, which rule most hosts out of a search. Asking each
 * timeline instead misses the processor's cache, and takes ten times as long.
 */
export class Outlook {
  /** Rises whenever any room is given back. */
  gains = 0;
  readonly found: Int32Array;
  readonly earliestMs: Float64Array;
  private readonly width: number;
  private readonly rows: Float64Array;
  private readonly isStale: Uint8Array;
  private readonly stale: Timeline[] = [];

  constructor(hostCount: number, resourceCount: number) {
    this.width = MOST_FREE + resourceCount;
    this.rows = new Float64Array(hostCount * this.width);
    this.found = new Int32Array(hostCount);
    this.earliestMs = new Float64Array(hostCount);
    this.isStale = new Uint8Array(hostCount);
  }

  changed(timeline: Timeline, gained: boolean): void {
    if (gained) this.gains++;
    if (this.isStale[timeline.index]) return;
    this.isStale[timeline.index] = 1;
    this.stale.push(timeline);
  }

  /**
   * Finds those of the hosts that might start such a task at `fromMs`, or else before `beforeMs`, and a time before
   * which each cannot. They are the first of `found` and `earliestMs`, and it returns their number.
   */
  sift(hosts: Int32Array, amounts: Float64Array, runMs: number, fromMs: number, beforeMs: number): number {
    this.refresh();
    const { rows, width, found, earliestMs } = this;
    const shortlisted = this.shortlist(hosts, amounts[0] ?? 0, Math.max(fromMs, beforeMs));
    let count = 0;
    for (let at = 0; at < shortlisted; at++) {
      const row = found[at]! * width;
      let column = 0;
      while (column < amounts.length && amounts[column]! <= rows[row + MOST_FREE + column]!) column++;
      let startMs = fromMs;
      // It needs the host to be idle.
      if (column < amounts.length) {
        if (rows[row + IDLE_FROM]! > startMs) startMs = rows[row + IDLE_FROM]!;
        if (startMs + runMs > rows[row + IDLE_TO]! && rows[row + IDLE_AGAIN]! > startMs)
          startMs = rows[row + IDLE_AGAIN]!;
        if (startMs >= beforeMs && startMs > fromMs) continue;
      }
      found[count] = found[at]!;
      earliestMs[count++] = startMs;
    }
    return count;
  }

  /**
   * Puts in `found` the hosts that are idle by `latestMs`, or ever have enough of the first resource while in use.
   * It runs over every host, so it has no branch to mispredict.
   */
  private shortlist(hosts: Int32Array, amount: number, latestMs: number): number {
    const { rows, width, found } = this;
    let count = 0;
    for (let at = 0; at < hosts.length; at++) {
      const host = hosts[at]!;
      found[count] = host;
      count += +(rows[host * width + IDLE_FROM]! <= latestMs) | +(rows[host * width + MOST_FREE]! >= amount);
    }
    return count;
  }

  private refresh(): void {
    const { rows, width, stale } = this;
    for (let timeline = stale.pop(); timeline !== undefined; timeline = stale.pop()) {
      this.isStale[timeline.index] = 0;
      timeline.summarise(rows, timeline.index * width);
    }
  }
}
