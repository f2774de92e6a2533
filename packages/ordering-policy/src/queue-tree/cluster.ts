import { badNumber, badType, isAmount, isPositive, isRecord } from "../checks.js";
import type { Resources } from "../entity.js";
import { type Amounts, at, NOTHING, SCALE } from "./amounts.js";

/** Shares are quotients, so those that should be equal may differ by this factor. */
const TOLERANCE = 1 + 1e-10;
const LARGEST_AMOUNT = 1e30;

export function above(share: number, limit: number): boolean {
  return share > limit * TOLERANCE;
}

/** Throws unless each amount is one that the tree can count. */
export function checkAmounts(subject: string, resources: Resources): void {
  if (!isRecord(resources)) {
    throw badType(subject, "amounts by name, such as { cpu: 1, memory: 512 }", resources);
  }
  for (const name in resources) {
    const amount = resources[name];
    if (!countable(amount)) throw badNumber(`${subject}.${name}`, `a number from 0 to ${LARGEST_AMOUNT}`, amount);
  }
}

function countable(amount: unknown): amount is number {
  return isAmount(amount) && amount <= LARGEST_AMOUNT;
}

function largestProduct(amounts: Amounts, scales: readonly number[]): number {
  let largest = 0;
  for (let index = Math.min(amounts.length, scales.length) - 1; index >= 0; index--) {
    largest = Math.max(largest, amounts[index]! * scales[index]!);
  }
  return largest;
}

function proportional(a: number[], b: number[]): boolean {
  const ratio = Math.max(...a) / Math.max(...b);
  return (
    a.length === b.length &&
    isPositive(ratio) &&
    a.every((scale, index) => !above(scale, b[index]! * ratio) && !above(b[index]! * ratio, scale))
  );
}

/** The names of the resources, how much there is of each, and what share of that an amount is. */
export class Cluster {
  readonly names: string[] = [];
  total: Amounts = [];
  /** The share of `minimumAllocation`; 0 without one. */
  step = 0;
  /** Whether shares have changed their meaning since the tree last caught up. */
  stale = false;
  /** Whether `rankOf` or `fairResource` has, too. */
  ranksStale = false;
  /** Changes whenever a guarantee may have. */
  epoch = 0;
  private readonly indexes = new Map<string, number>();
  private readonly asked: boolean[] = [];
  /** One over the total where a resource is measured, else 0. */
  private reciprocals: number[] = [];
  /** As `reciprocals`, but left as they are while the cluster only grows or shrinks in proportion. */
  private rankScales: number[] = [];
  private readonly zeros = NOTHING.slice();
  private readonly scratch = NOTHING.slice();
  /** The latest result of `tryAmountsOf`, which equal requests in a row share. */
  private latest = NOTHING;
  private readonly minimumAllocation: Amounts;
  /** What `fair` measures, unless told otherwise: the first resource that anything has asked for. */
  private firstAsked = 0;

  constructor(
    private readonly measure: string | undefined,
    minimumAllocation: Resources = {},
  ) {
    this.indexOf(measure ?? "memory");
    this.minimumAllocation = this.amountsOf(minimumAllocation);
  }

  none(): Amounts {
    return this.zeros.slice();
  }

  /** Not to be changed. Undefined if `checkAmounts` would throw; this way the message is built only when needed. */
  tryAmountsOf(resources: Resources): Amounts | undefined {
    if (!isRecord(resources)) return undefined;
    const { scratch, latest } = this;
    for (let index = 0; index < scratch.length; index++) scratch[index] = 0;
    for (const name in resources) {
      const amount = resources[name];
      if (!countable(amount)) return undefined;
      scratch[this.indexOf(name)] = Math.round(amount * SCALE);
    }
    let same = scratch.length === latest.length;
    for (let index = 0; same && index < scratch.length; index++) same = scratch[index] === latest[index];
    if (!same) this.latest = scratch.slice();
    return this.latest;
  }

  /** For resources that have been checked. */
  amountsOf(resources: Resources): Amounts {
    return this.tryAmountsOf(resources)!;
  }

  /** With every resource known, since policies refuse usage that lacks the one they measure. */
  resourcesOf(amounts: Amounts, times = 1): Resources {
    const { names } = this;
    if (this.indexes.has("__proto__")) {
      return Object.fromEntries(names.map((name, index) => [name, (at(amounts, index) * times) / SCALE]));
    }
    const resources: Record<string, number> = {};
    for (let index = 0; index < names.length; index++) resources[names[index]!] = (at(amounts, index) * times) / SCALE;
    return resources;
  }

  setTotal(total: Amounts): void {
    if (this.names.every((_, index) => at(total, index) === at(this.total, index))) return;
    this.total = total;
    this.remeasure();
  }

  noteAsked(size: Amounts): void {
    for (let index = 0; index < size.length; index++) {
      if (size[index] === 0 || this.asked[index]) continue;
      this.asked[index] = true;
      this.ranksStale = true;
      this.remeasure();
    }
  }

  /** The index of the one resource that `fair` measures. One that nobody asks for would make it first in, first out. */
  fairResource(preferred: string | undefined): number {
    const index = preferred === undefined ? undefined : this.indexes.get(preferred);
    return index !== undefined && this.asked[index] ? index : this.firstAsked;
  }

  get empty(): boolean {
    return this.share(this.total) === 0;
  }

  measures(index: number): boolean {
    return this.measure === undefined || index === 0 || !this.asked[0] || at(this.total, 0) === 0;
  }

  share(amounts: Amounts): number {
    return largestProduct(amounts, this.reciprocals);
  }

  /** Orders amounts as `share` does, and stays the same when hosts like the others come and go. */
  rankOf(amounts: Amounts): number {
    return largestProduct(amounts, this.rankScales);
  }

  roundUp(share: number): number {
    return this.step === 0 ? share : Math.ceil(share / this.step / TOLERANCE) * this.step;
  }

  roundDown(share: number): number {
    return this.step === 0 ? share : Math.floor((share / this.step) * TOLERANCE) * this.step;
  }

  private indexOf(name: string): number {
    let index = this.indexes.get(name);
    if (index === undefined) {
      index = this.names.push(name) - 1;
      this.indexes.set(name, index);
      this.asked.push(false);
      this.zeros.push(0);
      this.scratch.push(0);
    }
    return index;
  }

  private remeasure(): void {
    this.reciprocals = this.total.map((amount, index) => (amount > 0 && this.measures(index) ? 1 / amount : 0));
    this.firstAsked = Math.max(0, this.asked.indexOf(true));
    this.step = this.share(this.minimumAllocation);
    if (!proportional(this.reciprocals, this.rankScales)) {
      this.rankScales = this.reciprocals;
      this.ranksStale = true;
    }
    this.stale = true;
    this.epoch++;
  }
}
