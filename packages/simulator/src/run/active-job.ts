import type { Job, Resources, Stage } from "@schedkit/synth-workload";
import type { JobKey, Task } from "@schedkit/task-store";
import type { PlannedQueue } from "../plan/queues.js";

const NONE: never[] = [];

/** One stage of a job, as tasks in the store. */
export interface Part {
  readonly stage: Stage;
  /** What each stored task needs. */
  readonly needs: Resources;
  /** The same, in the order of the cluster's limiting resources. */
  readonly amounts: readonly number[];
  /** The stored tasks are the instances from `first` on. */
  readonly first: number;
  readonly count: number;
  /** How many of the workload's tasks each stands for. */
  readonly bundle: number;
  /** How many of the job's first parts must be done before this one is asked for. */
  readonly after: number;
  state: "held" | "delayed" | "asked";
  unfinished: number;
}

/** A stored task. Its config is the index of its job. */
export type StoredTask = Task<number>;

/** A task's time on a node, and the timer for its end. */
export class Attempt {
  finished = false;

  constructor(
    /** Undefined once it has stopped. */
    public task: StoredTask | undefined,
    readonly active: ActiveJob,
    readonly part: Part,
    readonly startMs: number,
    private readonly onDue: (attempt: Attempt) => void,
  ) {}

  fire(): void {
    this.onDue(this);
  }
}

/** A job from its arrival to its end. */
export class ActiveJob {
  parts: readonly Part[] = NONE;
  readonly key: JobKey;
  /** By instance: the latest attempt. */
  attempts: (Attempt | undefined)[] = NONE;
  /** How many of the first parts are done. */
  partsDone = 0;
  started = false;
  ended = false;
  /** Node failures that hit it since it last finished a task. */
  setbacks = 0;
  doneCpuMs = 0;
  /** A task by which to ask why the job waits, until it starts. */
  firstTask: StoredTask | undefined = undefined;
  reason: string | undefined = undefined;
  /** How many jobs were waiting when it came. */
  backlog = 0;
  queueShare = 0;

  constructor(
    readonly index: number,
    readonly job: Job,
    readonly submitMs: number,
    readonly queue: PlannedQueue,
    readonly user: number,
  ) {
    // Short, because task ids are made of it.
    this.key = { role: "r", environment: "e", name: index.toString(36) };
  }

  /** It keeps its distance from the submission when arrivals are scaled. NaN if there is none. */
  get deadlineMs(): number {
    return (this.job.deadlineMs ?? Number.NaN) - this.job.submitMs + this.submitMs;
  }

  add(instance: number, attempt: Attempt): void {
    if (this.attempts === NONE) {
      const { first, count } = this.parts.at(-1)!;
      this.attempts = new Array(first + count);
      this.firstTask = undefined;
    }
    this.attempts[instance] = attempt;
  }

  partOf(instance: number): Part {
    const { parts } = this;
    let low = 0;
    for (let high = parts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (parts[middle]!.first <= instance) low = middle;
      else high = middle - 1;
    }
    return parts[low]!;
  }
}
