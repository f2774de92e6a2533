import type { Strategy } from "@schedkit/executor-selector";
import type { Tracing } from "@schedkit/internal/telemetry/tracing";
import type { QueueTreeConfig } from "@schedkit/ordering-policy";
import type { HostInput, Resources, Retention, Task, TaskStore } from "@schedkit/task-store";
import type { Clock } from "./clock/clock.js";
import type { Driver } from "./drivers/driver.js";
import type { PendingReason } from "./pending-reason.js";
import type { SiteJobDetails, SitePolicy } from "./site/site-policy.js";

/** Each may be Infinity. */
export interface Timeouts {
  /** A task that is ASSIGNED for this long, with no report, is FAILED. Default 5 minutes. */
  readonly startMs?: number | undefined;
  /** A task that has not stopped this long after it was told to gives up its room. Default 30 seconds. */
  readonly killMs?: number | undefined;
  /** A task that is PARTITIONED for this long is LOST, unless it has a `partitionTimeoutMs`. Default 0. */
  readonly partitionMs?: number | undefined;
  /** After a crash, tasks that have been lost only once are rerun alone for at most this long. Default 30 seconds. */
  readonly isolationMs?: number | undefined;
}

/** How long the replacement of a task that failed waits, THROTTLED. */
export interface Backoff {
  /** The first wait is one to two times this, and each further failure doubles it. Default 100. */
  readonly initialMs?: number | undefined;
  /** No wait is longer than this, so 0 turns back-off off. Default 30 seconds. */
  readonly maxMs?: number | undefined;
  /** A service waits only if it flaps, which is to end by itself within this long of starting. Default 1 minute. */
  readonly flapMs?: number | undefined;
  /** So many failures or flaps in a row cost no wait. Default 0. */
  readonly freeFlaps?: number | undefined;
}

/** When a waiting task may evict running ones. */
export interface PreemptionSettings {
  /** How long a task waits before it may evict others. Default 1 second. */
  readonly afterMs?: number | undefined;
  /** The least time between searches for victims. Default 1 second. */
  readonly intervalMs?: number | undefined;
  /** How long freed room is held for the task that it was freed for. Default 1 minute. */
  readonly holdMs?: number | undefined;
  /** Whether a queue under its guarantee may evict `preemptible` tasks of queues over theirs. Default true. */
  readonly guarantees?: boolean | undefined;
}

type Filled<Options> = { readonly [Key in keyof Options]-?: NonNullable<Options[Key]> };

/** How a runner takes part in its scheduler. */
export interface RunnerHooks {
  /**
   * For a task of a runner's job, that job's first attempt. Such a task is scheduled as a job of its own, though the
   * store has it under one key with its tenant's others, which is far cheaper.
   */
  firstAttemptOf(record: Task): Task | undefined;
  onQueuesChanged(): void;
}

/** The options, checked and with their defaults. */
export interface Settings {
  readonly store: TaskStore;
  readonly driver: Driver;
  readonly hosts: readonly HostInput[];
  /** The one setting that can change. */
  queues: QueueTreeConfig | undefined;
  readonly depth: number;
  readonly backfillIntervalMs: number;
  readonly backfillWindowMs: number;
  readonly site: SitePolicy | undefined;
  readonly siteJobOf: (task: Task) => SiteJobDetails;
  readonly strategy: Strategy;
  readonly preemption: Filled<PreemptionSettings> | undefined;
  readonly timeouts: Filled<Timeouts>;
  readonly backoff: Filled<Backoff>;
  readonly crashLimit: number;
  readonly overhead: Resources | undefined;
  readonly ports: readonly [number, number];
  readonly history: "none" | "all" | Retention;
  readonly tracing: Tracing | undefined;
  readonly clock: Clock;
  readonly random: () => number;
  /** Never throws. */
  readonly onError: (error: unknown) => void;
  readonly onNeverFits: ((tasks: readonly Task[], reason: PendingReason) => void) | undefined;
  readonly isMaster: ((task: Task) => boolean) | undefined;
  readonly runner: RunnerHooks | undefined;
}

/** A runner's tenants share time, unless the config says otherwise. */
export function treeConfigOf({ runner }: Settings, queues: QueueTreeConfig | undefined): QueueTreeConfig {
  return { ...queues, shares: queues?.shares ?? (runner === undefined ? "held" : "time") };
}
