import type { Strategy } from "@schedkit/executor-selector";
import type { Tracing } from "@schedkit/internal/telemetry/tracing";
import type { QueueTreeConfig } from "@schedkit/ordering-policy";
import type { HostInput, Resources, Retention, Task, TaskStore } from "@schedkit/task-store";
import type { Clock } from "./clock/clock.js";
import type { Driver } from "./drivers/driver.js";
import type { ORDERS } from "./orders/orders.js";
import type { PendingReason } from "./pending-reason.js";
import type { Backoff, PreemptionSettings, Timeouts } from "./settings.js";
import type { SiteJobDetails, SitePolicy } from "./site/site-policy.js";

/**
 * What happens when the next job does not fit.
 * - `overtake`: later jobs that fit go ahead, so a large job may wait long.
 * - `strict`: everybody waits for it.
 * - `backfill` (EASY): later jobs go ahead if, by their declared or learned durations, that does not delay it.
 *   Nobody waits for a job that services keep out.
 * - `conservative`: later jobs go ahead if, by their declared durations, that delays no job before them.
 */
export type Order = keyof typeof ORDERS;

/** How to schedule, apart from what and where. */
export interface SchedulingOptions<Config = unknown> {
  /** The queue tree. Default: each queue name is a tenant of equal weight, and nothing is limited. */
  readonly queues?: QueueTreeConfig | undefined;
  /** Default `"backfill"`. */
  readonly order?: Order | undefined;
  /**
   * How many waiting jobs `conservative` looks at, as Slurm's `bf_max_job_test`. Default 500. With Infinity, every job
   * is given a start time when it arrives, and later arrivals never postpone that.
   */
  readonly depth?: number | undefined;
  /**
   * The time between two rounds of `conservative` backfill, as Slurm's `bf_interval`. Between rounds, jobs start
   * only from the front of the line, or of their partition. Default 0. It needs a finite `depth`.
   */
  readonly backfillIntervalMs?: number | undefined;
  /**
   * `conservative` keeps no room for a job that cannot start within this time, as with Slurm's `bf_window`. Default
   * Infinity. It needs a finite `depth`.
   */
  readonly backfillWindowMs?: number | undefined;
  /** Slurm's multifactor priorities and limits. They say who is next, in place of the queue tree, whose limits still hold. */
  readonly site?: SitePolicy | undefined;
  /** Tells the `site` a task's account, partition and QOS. It must answer alike for equal tasks of one job. */
  readonly siteJobOf?: ((task: Task<Config>) => SiteJobDetails) | undefined;
  /** Which host gets a task. Default `spread()`. */
  readonly strategy?: Strategy | undefined;
  /** Default false. */
  readonly preemption?: boolean | PreemptionSettings | undefined;
  readonly timeouts?: Timeouts | undefined;
  readonly backoff?: Backoff | undefined;
  /**
   * A task fails for good once this many of its runs were lost with their process, the last while it ran alone.
   * Services never do. Default 3. With Infinity, lost tasks are neither counted nor rerun alone.
   */
  readonly crashLimit?: number | undefined;
  /** Added to what each task needs. */
  readonly overhead?: Resources | undefined;
  /** The first and last port that each host gives to tasks with `portNames`. Default 31000 to 32000. */
  readonly ports?: readonly [first: number, last: number] | undefined;
  /**
   * Which ended tasks stay in the store. Default: the newest 10,000, for a day. With `"none"` a task is deleted in the
   * commit that ends it, so only listeners see it; with `"all"` deleting is left to you.
   */
  readonly history?: "none" | "all" | Retention<Config> | undefined;
  /** Makes a span for each attempt. Give `openTelemetry()` from `@schedkit/scheduler/opentelemetry`. */
  readonly tracing?: Tracing | undefined;
  readonly clock?: Clock | undefined;
  /** Spreads back-off delays. Default `Math.random`. */
  readonly random?: (() => number) | undefined;
  /** Hears of faults that the loop survives, such as a failed commit. Default `console.error`. */
  readonly onError?: ((error: unknown) => void) | undefined;
}

/** The options of `Scheduler.start`. Only `store` and `driver` are required. */
export interface SchedulerOptions<Config = unknown> extends SchedulingOptions<Config> {
  readonly store: TaskStore<Config>;
  readonly driver: NoInfer<Driver<Config>>;
  /** Written to the store whenever this scheduler starts to lead. Every stored host with a `capacity` takes tasks. */
  readonly hosts?: readonly HostInput[] | undefined;
  /**
   * Hears, once for each, of tasks that today's hosts and queues could never run. They stay PENDING and block nobody;
   * kill them here if no such host will come.
   */
  readonly onNeverFits?: ((tasks: readonly Task<Config>[], reason: PendingReason) => void) | undefined;
  /**
   * Asked of each job's first task. An application master, as in YARN, runs beside its job's other tasks. It counts
   * against its queue's `masterShare`, is never evicted, and borrows no labelled host. Default: no job has one.
   */
  readonly isMaster?: ((task: Task<Config>) => boolean) | undefined;
}
