import type { Resources } from "@schedkit/synth-workload";
import type { PolicyName, StrategyName } from "./plan/policies.js";

/** `failed`: given up after too many node failures. */
export const OUTCOMES = ["finished", "never-fits", "failed"] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** Times are on the workload's clock. A figure that does not exist is NaN. */
export interface JobResult {
  readonly name: string;
  readonly queue: string;
  readonly user: string;
  readonly outcome: Outcome;
  readonly tasks: number;
  readonly submitMs: number;
  /** Of its first task. */
  readonly startMs: number;
  readonly endMs: number;
  readonly waitMs: number;
  readonly slowdown: number;
  readonly deadlineMs: number;
  readonly preemptions: number;
  readonly lostCpuMs: number;
  /** What the workload says of it. */
  readonly recordedSubmitMs: number;
  readonly recordedWaitMs: number;
  readonly recordedDurationMs: number;
}

/** Waits and slowdown are of finished jobs. With none, they are NaN. */
export interface Figures {
  /** Submitted. */
  readonly jobs: number;
  readonly tasks: number;
  readonly finishedJobs: number;
  readonly neverFitJobs: number;
  readonly failedJobs: number;
  /** A job waits from its submission to its first task's start. */
  readonly meanWaitMs: number;
  readonly medianWaitMs: number;
  readonly p95WaitMs: number;
  readonly p99WaitMs: number;
  readonly maxWaitMs: number;
  /** From submission to finish. */
  readonly meanTurnaroundMs: number;
  /** Turnaround over the time if no task waited, which counts as at least 10 seconds. Never below 1. */
  readonly meanSlowdown: number;
  /** From the first submission to the last finish. */
  readonly makespanMs: number;
  /** The share of the run's `resource` that these jobs held, over the whole run. */
  readonly utilisation: number;
  readonly deadlines: number;
  /** A job that did not finish misses its deadline. */
  readonly missedDeadlines: number;
  /** Tasks stopped for another queue's sake. */
  readonly preemptions: number;
  /** Processor time thrown away by preemptions, node failures and jobs that were given up. */
  readonly lostCpuMs: number;
}

export interface UserFigures extends Figures {
  readonly name: string;
}

export interface QueueFigures extends UserFigures {
  /** The share of the cluster that it is guaranteed when every queue has work. */
  readonly guarantee: number;
  /** Of what it asked for within its guarantee, the part that it got. */
  readonly guaranteeMet: number;
}

/** Means over equal steps of time. Shares are of the cluster, by the dominant resource. */
export interface Timeline {
  readonly startMs: number;
  readonly stepMs: number;
  readonly used: readonly number[];
  /** Jobs of which no task has started. */
  readonly waitingJobs: readonly number[];
  readonly waitingTasks: readonly number[];
  /** The twelve with the most work. `wanted` is used plus waiting, up to the whole cluster. */
  readonly queues: readonly {
    readonly name: string;
    readonly used: readonly number[];
    readonly wanted: readonly number[];
  }[];
}

export interface ExplainedJob extends JobResult {
  readonly reason: string;
}

export interface LongWait extends ExplainedJob {
  /** How many jobs were waiting when it came. */
  readonly backlog: number;
  /** The share of the cluster that its queue held when the reason was taken. */
  readonly queueShare: number;
}

/** What one run is. */
export interface Setup {
  /** The settings in which it differs from the other runs. */
  readonly label: string;
  readonly policy: PolicyName;
  readonly strategy: StrategyName;
  readonly nodes: number;
  readonly queueConfig: string | undefined;
  readonly rate: number;
}

export interface Run extends Setup, Figures {
  /** Of the resources that limit the cluster. */
  readonly capacity: Resources;
  /** The busiest resource. */
  readonly resource: string;
  readonly utilisationByResource: Resources;
  /** Jain's index of the queues' `guaranteeMet`: 1 when all fare alike, and 1/n when one of n gets everything. */
  readonly fairness: number;
  readonly nodeFailures: number;
  /** Processor time. What was submitted was either completed, or belongs to jobs that did not finish. */
  readonly work: { readonly submittedCpuMs: number; readonly completedCpuMs: number; readonly droppedCpuMs: number };
  /** Those with the most work first. */
  readonly queues: readonly QueueFigures[];
  readonly users: readonly UserFigures[];
  /** The ten longest, with what held each. */
  readonly longestWaits: readonly LongWait[];
  /** The first ten jobs that did not finish. */
  readonly dropped: readonly ExplainedJob[];
  /** The waits within which 0%, 0.5%, ... 100% of the finished jobs started. */
  readonly waitQuantilesMs: readonly number[];
  readonly timeline: Timeline;
  /** Every job, in order of arrival. */
  jobResults(): IterableIterator<JobResult>;
}

export interface Simulation {
  /** What had to be assumed or left out, in words for the user. */
  readonly assumptions: readonly string[];
  /** The Unix time at which the workload's clock is 0, if it has dates. */
  readonly startEpochMs: number | undefined;
  readonly runs: readonly Run[];
}
