import { HostHeap } from "./host-heap.js";
import type { Summaries, Timeline } from "./timeline.js";

/**
 * A few numbers about each timeline, in arrays by host, which rule most hosts out of a search. Asking each timeline
 * instead misses the processor's cache, and takes ten times as long.
 */
export class Outlook implements Summaries {
  /** Rises whenever any room is given back. */
  gains = 0;
  readonly found: Int32Array;
  readonly later: HostHeap;
  readonly idleFromMs: Float64Array;
  readonly idleToMs: Float64Array;
  readonly idleAgainMs: Float64Array;
  readonly mostFree: readonly Float64Array[];
  private readonly isStale: Uint8Array;
  private readonly stale: Timeline[] = [];

  constructor(hostCount: number, resourceCount: number) {
    const byHost = (): Float64Array => new Float64Array(hostCount);
    this.idleFromMs = byHost();
    this.idleToMs = byHost();
    this.idleAgainMs = byHost();
    this.mostFree = Array.from({ length: Math.max(1, resourceCount) }, byHost);
    this.later = new HostHeap(hostCount);
    this.found = new Int32Array(hostCount);
    this.isStale = new Uint8Array(hostCount);
  }

  changed(timeline: Timeline, gained: boolean): void {
    if (gained) this.gains++;
    if (this.isStale[timeline.index]) return;
    this.isStale[timeline.index] = 1;
    this.stale.push(timeline);
  }

  /**
   * Puts first in `found` those of the hosts that might start such a task at `fromMs`, and returns their number. It
   * fills `later` with the others that might before `beforeMs`, each at a time before which it cannot.
   */
  sift(hosts: Int32Array, amounts: Float64Array, runMs: number, fromMs: number, beforeMs: number): number {
    this.refresh();
    const { idleFromMs, idleToMs, idleAgainMs, found, later } = this;
    const mostFree = this.mostFree[0]!;
    const amount = amounts[0] ?? 0;
    const latestMs = Math.max(fromMs, beforeMs);
    let count = 0;
    later.size = 0;
    for (let at = 0; at < hosts.length; at++) {
      const host = hosts[at]!;
      const lacksFirst = mostFree[host]! < amount;
      if (lacksFirst && idleFromMs[host]! > latestMs) continue;
      if (!lacksFirst && !this.mustBeIdle(host, amounts)) {
        found[count++] = host;
        continue;
      }
      // V8 would box a variable that is sometimes the parameter itself.
      let startMs = Math.max(fromMs, idleFromMs[host]!);
      if (startMs + runMs > idleToMs[host]!) startMs = Math.max(startMs, idleAgainMs[host]!);
      if (startMs === fromMs) found[count++] = host;
      else if (startMs < beforeMs) later.append(startMs, host);
    }
    return count;
  }

  private mustBeIdle(host: number, amounts: Float64Array): boolean {
    for (let column = 0; column < amounts.length; column++)
      if (this.mostFree[column]![host]! < amounts[column]!) return true;
    return false;
  }

  private refresh(): void {
    const { stale } = this;
    for (let timeline = stale.pop(); timeline !== undefined; timeline = stale.pop()) {
      this.isStale[timeline.index] = 0;
      timeline.summarise(this);
    }
  }
}
