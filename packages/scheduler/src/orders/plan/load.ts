/** How much of one limit is taken over time, as steps. */
export class Load {
  private readonly steps = [{ fromMs: -Infinity, units: 0 }];

  get isEmpty(): boolean {
    return this.steps.length === 1 && this.steps[0]!.units === 0;
  }

  add(fromMs: number, toMs: number, units: number): void {
    const { steps } = this;
    const [first, end] = [this.split(fromMs), this.split(toMs)];
    for (let at = first; at < end; at++) steps[at]!.units += units;
    for (const at of [end, first]) if (at > 0 && steps[at]?.units === steps[at - 1]?.units) steps.splice(at, 1);
  }

  /** The first time, at `fromMs` or later, from which no more than `mostUnits` are taken for `runMs`. */
  firstAtMost(mostUnits: number, fromMs: number, runMs: number): number {
    const { steps } = this;
    let startMs = fromMs;
    for (let at = this.stepAt(fromMs); at < steps.length && steps[at]!.fromMs < startMs + runMs; at++) {
      if (steps[at]!.units > mostUnits) startMs = steps[at + 1]?.fromMs ?? Infinity;
    }
    return startMs;
  }

  /** The most that is taken from one time until another, and when it is last that high. */
  peak(fromMs: number, toMs: number): { units: number; untilMs: number } {
    const { steps } = this;
    let highest = this.stepAt(fromMs);
    for (let at = highest + 1; at < steps.length && steps[at]!.fromMs < toMs; at++) {
      if (steps[at]!.units >= steps[highest]!.units) highest = at;
    }
    return { units: steps[highest]!.units, untilMs: steps[highest + 1]?.fromMs ?? Infinity };
  }

  private stepAt(atMs: number): number {
    return this.steps.findLastIndex(({ fromMs }) => fromMs <= atMs);
  }

  /** The index of the step that begins then, which it makes if there is none. */
  private split(atMs: number): number {
    const { steps } = this;
    if (atMs === Infinity) return steps.length;
    const at = this.stepAt(atMs);
    if (steps[at]!.fromMs === atMs) return at;
    steps.splice(at + 1, 0, { fromMs: atMs, units: steps[at]!.units });
    return at + 1;
  }
}
