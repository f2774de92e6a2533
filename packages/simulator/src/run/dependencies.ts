import type { Dependency } from "@schedkit/synth-workload";
import type { Survey } from "../plan/survey.js";
import type { ActiveJob } from "./active-job.js";
import { LATE, type World } from "./world.js";

/** The moment at which all of some jobs have started, or ended. */
class Milestone {
  #left = 0;
  #reachedMs: number | undefined;
  #waiters: ((reachedMs: number) => void)[] = [];

  expect(): void {
    this.#left++;
  }

  count(nowMs: number): void {
    if (--this.#left > 0) return;
    this.#reachedMs = nowMs;
    for (const waiter of this.#waiters.splice(0)) waiter(nowMs);
  }

  whenReached(waiter: (reachedMs: number) => void): void {
    if (this.#reachedMs === undefined) this.#waiters.push(waiter);
    else waiter(this.#reachedMs);
  }
}

type Milestones = Readonly<Record<"start" | "end", Milestone>>;

/** Holds jobs until those that they depend on have started or ended. A job that is dropped counts as both. */
export class Dependencies {
  readonly #byName = new Map<string, Milestones>();
  /** By the index of a job that others depend on. */
  readonly #byJob = new Map<number, Milestones[]>();

  constructor(
    survey: Survey,
    private readonly world: World,
  ) {
    for (const [index, name] of survey.prerequisites()) {
      const milestones = this.#byName.get(name) ?? { start: new Milestone(), end: new Milestone() };
      milestones.start.expect();
      milestones.end.expect();
      this.#byName.set(name, milestones);
      this.#byJob.set(index, [...(this.#byJob.get(index) ?? []), milestones]);
    }
  }

  /** Whether the workload has the job that it names. */
  isKnown({ job }: Dependency): boolean {
    return this.#byName.has(job);
  }

  /** Calls `onMet` once these known ones are met, and no earlier than `notBeforeMs`. */
  whenMet(dependencies: readonly Dependency[], notBeforeMs: number, onMet: () => void): void {
    const { clock } = this.world;
    let [left, dueMs] = [dependencies.length + 1, notBeforeMs];
    const meet = (atMs: number): void => {
      dueMs = Math.max(dueMs, atMs, clock.now());
      if (--left === 0) clock.at(dueMs, onMet, LATE);
    };
    for (const { job, after = "end", delayMs = 0 } of dependencies) {
      this.#byName.get(job)?.[after].whenReached((reachedMs) => meet(reachedMs + delayMs));
    }
    meet(dueMs);
  }

  started({ index }: ActiveJob): void {
    for (const { start } of this.#byJob.get(index) ?? []) start.count(this.world.clock.now());
  }

  ended(active: ActiveJob): void {
    if (!active.started) this.started(active);
    for (const { end } of this.#byJob.get(active.index) ?? []) end.count(this.world.clock.now());
  }
}
