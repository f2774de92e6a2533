import type { Task, TaskRef } from "@schedkit/task-store";

export const REPORTED_STATUSES = [
  "RUNNING",
  "FINISHED",
  "FAILED",
  "KILLED",
  "LOST",
  "STARTING",
  "PARTITIONED",
] as const;

export type ReportedStatus = (typeof REPORTED_STATUSES)[number];

export interface ReportDetails {
  readonly message?: string | undefined;
  /** Plain data, kept as the task's `result`. Anything else fails the task. */
  readonly result?: unknown;
}

/** Tells the scheduler what became of a task. Call it at any time: a late or repeated report changes nothing. */
export type Report = (task: TaskRef, status: ReportedStatus, details?: ReportDetails) => void;

/** `ended`: the store says that the task is over or unknown, though the driver has not said so. */
export type KillReason = "killed" | "preempted" | "restarted" | "drained" | "timed-out" | "ended";

/**
 * What each driver factory's first overload, which nobody can call, returns. tsc puts off a generic call that may
 * return a function until it has seen the other options, and so infers a driver's `Config` from the store beside it.
 */
export type InferLast<Config> = (config: Config) => never;

/** Makes the scheduler's decisions happen. It is told of each only after the store has committed it. */
export interface Driver<Config = unknown> {
  /**
   * Starts a task on `task.host`, and reports STARTING or RUNNING and then how it ended. A throw, a rejection, or no
   * report within `timeouts.startMs` fails the task.
   */
  launch(task: Task<Config>, report: Report): void | Promise<void>;
  /** Stops a task and reports KILLED. It may be called again, or for a task that the driver does not know. */
  kill(taskId: string, report: Report, reason: KillReason): void | Promise<void>;
  /**
   * For work that outlives the scheduler. Called whenever a scheduler starts to lead, with the tasks that the store has
   * as placed. Gives the ids of the tasks that the driver still has, and reports on them from then on. The others are
   * LOST and run again, as all are without this method. An id that is not placed in the store is killed.
   */
  reconcile?(placed: readonly Task<Config>[], report: Report): Iterable<string> | Promise<Iterable<string>>;
  /**
   * Called when the scheduler stops or no longer leads; its `report` is dead from then on. Without this method, each
   * task that is still placed is killed.
   */
  detach?(): void | Promise<void>;
}
