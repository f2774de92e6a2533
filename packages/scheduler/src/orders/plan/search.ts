import type { Outlook } from "./outlook.js";
import type { HostSet, Shape } from "./shapes.js";
import type { Timeline } from "./timeline.js";

/** A host that has room for some of the tasks. */
export interface Offer {
  readonly timeline: Timeline;
  readonly copies: number;
}

export interface Opening {
  readonly startMs: number;
  /** Those that came free last are last. Together they have room for all the tasks, and perhaps more. */
  readonly offers: readonly Offer[];
}

/** Finds room in one plan's timelines. */
export class Search {
  /** The hosts that had room when last asked, in the latest search. */
  private readonly offering: number[] = [];
  /** By host: for how many tasks, which is 0 for all others. */
  private readonly copies: Float64Array;
  /** By host, once it has been asked: whether it is among the outlook's `later` hosts. */
  private readonly isRetried: Uint8Array;
  /** Those of a set that have any room at one moment. It holds until room is given back. */
  private readonly roomy = new WeakMap<HostSet, { atMs: number; gains: number; hosts: Int32Array }>();

  constructor(
    private readonly timelines: readonly Timeline[],
    private readonly outlook: Outlook,
  ) {
    this.copies = new Float64Array(timelines.length);
    this.isRetried = new Uint8Array(timelines.length);
  }

  /** The first time at which `count` tasks can start together: `fromMs`, or a later one before `beforeMs`. */
  firstOpening(shape: Shape, count: number, runMs: number, fromMs: number, beforeMs: number): Opening | undefined {
    const { timelines, outlook, offering, copies, isRetried } = this;
    const { soleHost } = shape.hosts;
    if (soleHost !== undefined) {
      const startMs = soleHost.firstStart(shape, count, runMs, fromMs, beforeMs, Infinity);
      return startMs === Infinity ? undefined : { startMs, offers: [{ timeline: soleHost, copies: count }] };
    }
    const hosts = beforeMs <= fromMs ? this.withRoomAt(shape, fromMs) : shape.hosts.indexes;
    for (let host = offering.pop(); host !== undefined; host = offering.pop()) copies[host] = 0;
    let lacking = count;
    const { found, later } = outlook;
    const foundCount = outlook.sift(hosts, shape.amounts, runMs, fromMs, beforeMs);
    for (let at = 0; at < foundCount; at++) {
      const host = found[at]!;
      const timeline = timelines[host]!;
      const here = timeline.copies(shape, fromMs, fromMs + runMs);
      copies[host] = here;
      if (here > 0) offering.push(host);
      lacking -= here;
      if (lacking <= 0) return this.openingAt(fromMs);
      isRetried[host] = Number(timeline.retryAtMs < beforeMs);
      if (isRetried[host]) later.append(timeline.retryAtMs, host);
    }
    return later.size === 0 ? undefined : this.laterOpening(shape, count, lacking, runMs, beforeMs);
  }

  /** Goes on from the outlook's `later` hosts, until there is room for `lacking` more of the `count` tasks. */
  private laterOpening(
    shape: Shape,
    count: number,
    lacking: number,
    runMs: number,
    beforeMs: number,
  ): Opening | undefined {
    const { timelines, copies, isRetried, offering } = this;
    const { later } = this.outlook;
    let left = lacking;
    const recount = (host: number, startMs: number): boolean => {
      const timeline = timelines[host]!;
      const here = timeline.copies(shape, startMs, startMs + runMs);
      left -= here - copies[host]!;
      copies[host] = here;
      if (timeline.retryAtMs < beforeMs && !isRetried[host]) {
        isRetried[host] = 1;
        later.add(timeline.retryAtMs, host);
      }
      return here > 0;
    };
    /** For how many tasks there is room on the hosts that come free at this very time. */
    let freed = 0;
    later.order();
    while (later.size > 0) {
      const startMs = later.firstMs;
      const host = later.takeFirst();
      const offered = copies[host]! > 0;
      isRetried[host] = 0;
      if (recount(host, startMs) !== offered) {
        if (offered) offering.splice(offering.indexOf(host), 1);
        else offering.push(host);
      }
      // More hosts that come free at the same time can stand in for those that are free sooner.
      freed = later.size > 0 && later.firstMs === startMs ? freed + copies[host]! : 0;
      if (left > 0 || (freed > 0 && freed < count)) continue;
      // An earlier offer may not hold for this later start, which is checked only when it matters.
      let kept = 0;
      for (const each of offering)
        if (each === host ? copies[each]! > 0 : recount(each, startMs)) offering[kept++] = each;
      while (offering.length > kept) offering.pop();
      if (left <= 0) return this.openingAt(startMs);
    }
    return undefined;
  }

  private openingAt(startMs: number): Opening {
    const { timelines, copies, offering } = this;
    return { startMs, offers: offering.map((host) => ({ timeline: timelines[host]!, copies: copies[host]! })) };
  }

  /** All shapes of one set of hosts need the same resources, so they share the list. */
  private withRoomAt(shape: Shape, atMs: number): Int32Array {
    const { timelines, outlook } = this;
    const known = this.roomy.get(shape.hosts);
    if (known?.atMs === atMs && known.gains === outlook.gains) return known.hosts;
    const least = { amounts: shape.amounts.map(Math.sign), onDevices: 0, mostPerHost: 1, limitGroup: undefined };
    const { found } = outlook;
    const foundCount = outlook.sift(shape.hosts.indexes, least.amounts, 1, atMs, atMs);
    let kept = 0;
    // A typed array's `filter` takes several times as long.
    for (let at = 0; at < foundCount; at++)
      if (timelines[found[at]!]!.copies(least, atMs, atMs + 1) > 0) found[kept++] = found[at]!;
    const hosts = found.slice(0, kept);
    this.roomy.set(shape.hosts, { atMs, gains: outlook.gains, hosts });
    return hosts;
  }
}
