import type { MaintenanceWindow } from "@schedkit/task-store";
import type { PoolHost } from "../../cluster/model.js";
import { amountOf } from "../../resources.js";
import { copiesOnDevices, DEVICE_RESOURCE, partOf } from "../devices.js";
import { offeredUnits, UNITS } from "../units.js";
import { Load } from "./load.js";

/** What each timeline says of itself in short, at its `index`. */
export interface Summaries {
  /** The first stretch in which the host is idle, and when the next one begins. */
  readonly idleFromMs: Float64Array;
  readonly idleToMs: Float64Array;
  readonly idleAgainMs: Float64Array;
  /** For each resource, the most that is ever free outside those stretches. */
  readonly mostFree: readonly Float64Array[];
}

/** What one task takes of a host, in units. */
export interface Need {
  /** In the order of the cluster's `resourceNames`. */
  readonly amounts: Float64Array;
  readonly onDevices: number;
  readonly mostPerHost: number;
  /** Set if it has a limit constraint: whose tasks count towards `mostPerHost`. */
  readonly limitGroup: string | undefined;
}

/** What one host will have free, as steps in time. */
export class Timeline {
  /** When each step begins. The first has always begun, and the last never ends. */
  private readonly times = [-Infinity];
  /** A row for each step, with a column for each resource and then for each device. */
  private readonly free: number[];
  /** Those two keep their length when steps go, since most hosts soon get others. */
  private steps = 1;
  private readonly idle: readonly number[];
  private readonly width: number;
  private readonly resourceCount: number;
  readonly hasDevices: boolean;
  private uses = 0;
  /** How many tasks each limit group has here. */
  private groupLoads: Map<string, Load> | undefined = undefined;
  /** Set by `copies`: no more fit from any start before this. */
  retryAtMs = Infinity;

  constructor(
    readonly host: PoolHost,
    /** Its place among the plan's timelines. */
    readonly index: number,
    private readonly outlook: { changed(timeline: Timeline, gained: boolean): void },
    resourceNames: readonly string[],
    /** Earliest first. */
    private readonly windows: readonly MaintenanceWindow[],
  ) {
    const deviceTotal = offeredUnits(amountOf(host.capacity, DEVICE_RESOURCE));
    this.idle = [
      ...resourceNames.map((name) => offeredUnits(amountOf(host.capacity, name))),
      ...host.freeDevices.map((_, device) => partOf(deviceTotal, device, UNITS)),
    ];
    this.free = this.idle.slice();
    this.width = this.idle.length;
    this.resourceCount = resourceNames.length;
    this.hasDevices = this.width > this.resourceCount;
    outlook.changed(this, true);
  }

  nextChangeAfter(atMs: number): number {
    return Math.min(this.endOf(this.stepAt(atMs)), this.windowIn(atMs, Infinity)?.toMs ?? Infinity);
  }

  /** The first maintenance window that this stretch of time touches. */
  windowIn(fromMs: number, toMs: number): MaintenanceWindow | undefined {
    for (const window of this.windows) if (window.toMs > fromMs) return window.fromMs < toMs ? window : undefined;
    return undefined;
  }

  /** How many such tasks can run from one time until another. */
  copies(need: Need, fromMs: number, toMs: number): number {
    const window = this.windows.length > 0 ? this.windowIn(fromMs, toMs) : undefined;
    if (window !== undefined) {
      this.retryAtMs = window.toMs;
      return 0;
    }
    const { times, free, width, steps } = this;
    const { amounts } = need;
    const first = this.stepAt(fromMs);
    const peers = need.limitGroup === undefined ? undefined : this.groupLoads?.get(need.limitGroup)?.peak(fromMs, toMs);
    let least = peers === undefined ? need.mostPerHost : Math.max(0, need.mostPerHost - peers.units);
    let tightest = -1;
    for (let step = first; step < steps && times[step]! < toMs; step++) {
      for (let column = 0, cell = step * width; column < amounts.length; column++, cell++) {
        const amount = amounts[column]!;
        if (amount === 0 || free[cell]! >= amount * (least + 1)) continue;
        least = free[cell]! < amount ? 0 : Math.min(least, Math.floor(free[cell]! / amount));
        tightest = step;
      }
      if (least === 0) break;
    }
    if (least > 0 && need.onDevices > 0 && this.hasDevices) {
      const onDevices = copiesOnDevices(this.freeDevices(fromMs, toMs), need.onDevices, UNITS);
      if (onDevices < least) [least, tightest] = [onDevices, first];
    }
    this.retryAtMs = tightest < 0 ? (peers?.untilMs ?? Infinity) : this.endOf(tightest);
    return least;
  }

  /**
   * When `count` such tasks can first start: `fromMs`, a later time before `beforeMs`, or else Infinity. It takes no
   * notice of what is taken from `horizonMs` on.
   */
  firstStart(need: Need, count: number, runMs: number, fromMs: number, beforeMs: number, horizonMs: number): number {
    let startMs = fromMs;
    while (this.copies(need, startMs, Math.min(startMs + runMs, horizonMs)) < count) {
      startMs = this.retryAtMs;
      if (startMs >= beforeMs) return Infinity;
    }
    return startMs;
  }

  summarise({ idleFromMs, idleToMs, idleAgainMs, mostFree }: Summaries): void {
    const { index, times, free, width, resourceCount } = this;
    idleFromMs[index] = idleToMs[index] = idleAgainMs[index] = Infinity;
    for (let column = 0; column < resourceCount; column++) mostFree[column]![index] = 0;
    for (let step = this.steps - 1; step >= 0; step--) {
      if (this.isIdle(step)) {
        idleAgainMs[index] = idleFromMs[index]!;
        idleFromMs[index] = times[step]!;
        idleToMs[index] = this.endOf(step);
        continue;
      }
      for (let column = 0, cell = step * width; column < resourceCount; column++, cell++) {
        const most = mostFree[column]!;
        if (free[cell]! > most[index]!) most[index] = free[cell]!;
      }
    }
  }

  /** The least that each device has free from one time until another. */
  freeDevices(fromMs: number, toMs: number): number[] {
    const { times, free, width, resourceCount } = this;
    const least = this.idle.slice(resourceCount);
    for (let step = this.stepAt(fromMs); step < this.steps && times[step]! < toMs; step++) {
      for (let device = 0, cell = step * width + resourceCount; device < least.length; device++, cell++) {
        if (free[cell]! < least[device]!) least[device] = free[cell]!;
      }
    }
    return least;
  }

  /** Takes room for so many tasks, or with a negative `count` gives it back. No rule is checked. */
  take(need: Need, count: number, devices: readonly number[], fromMs: number, toMs: number): void {
    this.outlook.changed(this, count < 0);
    if (need.limitGroup !== undefined && toMs > fromMs) this.countInGroup(need.limitGroup, count, fromMs, toMs);
    this.uses += count;
    if (this.uses === 0) {
      // Amounts too large to be exact must not leave a remainder for ever.
      this.steps = 1;
      for (let column = 0; column < this.width; column++) this.free[column] = this.idle[column]!;
      return;
    }
    if (toMs <= fromMs) return;
    const { free, width, resourceCount } = this;
    const { amounts, onDevices } = need;
    const first = this.splitAt(fromMs);
    const end = toMs === Infinity ? this.steps : this.splitAt(toMs);
    for (let row = first * width; row < end * width; row += width) {
      for (let column = 0; column < amounts.length; column++) free[row + column]! -= count * amounts[column]!;
      for (let at = 0; at < devices.length; at++) {
        const column = resourceCount + devices[at]!;
        if (column < width) free[row + column]! -= count * partOf(onDevices, at, UNITS);
      }
    }
    this.mergeAt(end);
    this.mergeAt(first);
  }

  private countInGroup(group: string, count: number, fromMs: number, toMs: number): void {
    this.groupLoads ??= new Map();
    const load = this.groupLoads.get(group) ?? new Load();
    load.add(fromMs, toMs, count);
    if (load.isEmpty) this.groupLoads.delete(group);
    else this.groupLoads.set(group, load);
  }

  private isIdle(step: number): boolean {
    const { free, idle, width } = this;
    for (let column = 0; column < width; column++) if (free[step * width + column] !== idle[column]) return false;
    return true;
  }

  private endOf(step: number): number {
    return step + 1 < this.steps ? this.times[step + 1]! : Infinity;
  }

  private stepAt(atMs: number): number {
    const { times } = this;
    let low = 0;
    for (let high = this.steps - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (times[middle]! <= atMs) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Makes a step begin at this time, and gives it. */
  private splitAt(atMs: number): number {
    const { times, free, width } = this;
    const step = this.stepAt(atMs);
    if (times[step] === atMs) return step;
    const steps = ++this.steps;
    for (let at = steps - 1; at > step + 1; at--) times[at] = times[at - 1]!;
    times[step + 1] = atMs;
    while (free.length < steps * width) free.push(0);
    for (let cell = steps * width - 1; cell >= (step + 1) * width; cell--) free[cell] = free[cell - width]!;
    return step + 1;
  }

  /** Drops a step that equals the one before it. */
  private mergeAt(step: number): void {
    const { times, free, width } = this;
    if (step === 0 || step >= this.steps) return;
    for (let cell = step * width; cell < (step + 1) * width; cell++) if (free[cell] !== free[cell - width]) return;
    const steps = --this.steps;
    for (let at = step; at < steps; at++) times[at] = times[at + 1]!;
    for (let cell = step * width; cell < steps * width; cell++) free[cell] = free[cell + width]!;
  }
}
