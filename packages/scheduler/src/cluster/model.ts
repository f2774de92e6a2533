// The active tasks and what they belong to. `Cluster` changes these, but for the fields that name another owner.
import type { Executor, Placement, PreparedRequest } from "@schedkit/executor-selector";
import type { Application, QueueRefusal, Size } from "@schedkit/ordering-policy";
import type { JobKey, Resources, Task, TaskSpec } from "@schedkit/task-store";
import type { Timer } from "../clock/clock.js";
import type { Outcome } from "../drivers/outcome.js";
import type { PendingReason } from "../pending-reason.js";
import { plus } from "../resources.js";
import { NO_LABEL } from "./labels.js";

/** Lists here are replaced, not pushed to, which would leave room for 16 more in each of very many. */
const NONE: readonly never[] = [];

/** A host as the pool has it. */
export type PoolHost = Executor<ActiveTask>;

/** Room that the pool has reserved for one task, or for each member of a gang. */
export type Room = Placement<ActiveTask> | { readonly placements: readonly Placement<ActiveTask>[] };

/** What one task asks of a host. Equal demands have equal keys. */
export interface Demand {
  readonly key: string;
  /** What its queue is charged: with the overhead, without ports. */
  readonly resources: Resources;
  /** The resources above zero. */
  readonly needs: readonly (readonly [name: string, amount: number])[];
  /** The same, in the order of `Cluster.resourceNames`. */
  readonly size: Size;
  /** Equal for demands that are within about a factor of two of each other. */
  readonly roughSize: string;
  readonly request: PreparedRequest;
  /** Its constraints and ports without its resources, if it has any. */
  readonly conditions: PreparedRequest | undefined;
  /** Has a limit constraint, so that a departure from one host can open another. */
  readonly limited: boolean;
  /** The most of its tasks that those limits allow on one host. */
  readonly mostPerHost: number;
  /** `waiting/`'s: the version of the hosts at which some host was last seen to be able to take it. */
  feasibleAt: number;
  /** The plan's view of it. */
  shape: object | undefined;
}

/**
 * An active task, or one that has timed out and still has its room. Until it has `ended` it is held by a controller,
 * waits in a `group`, or has a `placement`.
 */
export class ActiveTask {
  readonly sequence: number;
  group: Group | undefined = undefined;
  previous: ActiveTask | undefined = undefined;
  next: ActiveTask | undefined = undefined;
  /** Set from the decision on, which is before the store has committed it. */
  placement: Placement<ActiveTask> | undefined = undefined;
  ports: Task["ports"] | undefined = undefined;
  /** Set while it is on a shared label's host that its job has only borrowed: what the queue tree charges for it. */
  borrower: Application<Job> | undefined = undefined;
  /** When it was placed. */
  startMs = 0;
  /** When it came to its status. */
  sinceMs = 0;
  /** Counted in its stage's `regrouping`. */
  regrouping = false;
  ended = false;

  /** Backfill's record of the tasks that are expected to end with it. */
  cohort: { readonly endMs: number } | undefined = undefined;
  /** The plan's: until when it is expected to keep its room, and the timer for that. */
  plannedRun: { readonly endMs: number; readonly lapse: Timer | undefined } | undefined = undefined;

  // The controllers'.
  heldBy: { whyHeld(task: ActiveTask): PendingReason } | undefined = undefined;
  /** Cancelled when it gets its next record. */
  statusAlarm: Timer | undefined = undefined;
  timedOut = false;

  // The loop's.
  /** While it is `launched`, the driver has it, or may have, and has not reported its end. */
  run: "not-launched" | "launched" | "over" = "not-launched";
  /** It was placed before this term, and the driver has yet to say whether it has it. */
  unconfirmed = false;
  toldToStop = false;
  /** Its latest report, if that is RUNNING and is still to be written. */
  unwrittenStart: { outcome: Outcome } | undefined = undefined;
  /** How its run ended, which may not be stored yet. */
  outcome: Outcome | undefined = undefined;

  constructor(
    /** The latest that is committed. */
    public record: Task,
    readonly job: Job,
    readonly stage: Stage,
    readonly demand: Demand,
  ) {
    this.sequence = record.sequence;
  }

  /** What the queue tree charges for its room. */
  get account(): Application<Job> | undefined {
    return this.borrower ?? this.job.app;
  }

  get isMaster(): boolean {
    return this.job.master !== undefined && this.job.master.instance === this.record.instance;
  }
}

export class Job {
  /** That of the hosts on which it runs. */
  label = NO_LABEL;
  /** Its first task, if that is an application master. */
  master: Task | undefined = undefined;
  /** For one from before this term, its place in the order of arrival. Those that run enter the queue tree first. */
  sequence: number | undefined = undefined;
  /** Those with active tasks, in order. Only the first runs. */
  stages: readonly Stage[] = NONE;
  /** From when it first asks for room, the queue tree has either taken it or refused it. */
  app: Application<Job> | undefined = undefined;
  refusal: QueueRefusal | undefined = undefined;
  /** The group that the tree knows as the job's request. */
  offered: Group | undefined = undefined;
  /** Releases that the tree has yet to hear of, all of one demand. */
  released: Demand | undefined = undefined;
  releasedCount = 0;
  /** What has changed that the tree has yet to hear of. */
  state: "settled" | "released" | "regrouped" | "retired" = "settled";

  constructor(
    readonly key: JobKey,
    /** Its first task's, which gives the job its priority, weight and deadline. */
    readonly spec: TaskSpec,
    readonly queue: string,
    readonly user: string,
    readonly startMs: number,
    /** Set if it is one attempt of a runner's job, which has this id. */
    readonly runnerJobId: string | undefined,
  ) {}

  /** Those of the stage that runs. */
  get groups(): readonly Group[] {
    return this.stages[0]?.groups ?? NONE;
  }
}

export class Stage {
  /** Highest priority first. */
  groups: readonly Group[] = NONE;
  active = 0;
  /** Gang members that are on their way back to PENDING. The gang waits for them. */
  regrouping = 0;

  constructor(readonly number: number) {}
}

/** A job's equal waiting tasks, or its gang, oldest first. */
export class Group {
  first: ActiveTask | undefined = undefined;
  private last: ActiveTask | undefined = undefined;
  size = 0;
  /** A gang whose members differ. */
  mixed = false;
  /** The longest that any task that has been in it is expected to run. Only in a gang do they differ. */
  longestMs = 0;
  /** It is ready when its stage runs, its gang is whole and its queue could allow it. */
  ready = false;
  /** A limit of its queue that it can never meet. */
  refusal: QueueRefusal | undefined = undefined;
  /** `waiting/`'s record of it, while it is ready. */
  candidate: { readonly neverFits: boolean; readonly isHeld: boolean } | undefined = undefined;

  constructor(
    readonly job: Job,
    readonly stage: Stage,
    readonly spec: TaskSpec,
    readonly demand: Demand,
  ) {}

  /** What it needs from its queue at once: `count` allocations of `each`. */
  get ask(): { each: Resources; count: number } {
    if (!this.mixed) return { each: this.demand.resources, count: this.spec.gang ? this.size : 1 };
    return { each: this.tasks().reduce<Resources>((sum, { demand }) => plus(sum, demand.resources), {}), count: 1 };
  }

  takes({ record: { spec: other }, demand }: ActiveTask): boolean {
    const { spec } = this;
    if (spec === other) return true;
    if (spec.gang || other.gang) return spec.gang && other.gang;
    return (
      this.demand.key === demand.key &&
      spec.priority === other.priority &&
      spec.preemptible === other.preemptible &&
      spec.reserve === other.reserve &&
      expectedMs(spec) === expectedMs(other)
    );
  }

  add(task: ActiveTask, atFront: boolean): void {
    const next = atFront ? this.first : undefined;
    this.link(atFront ? undefined : this.last, task);
    this.link(task, next);
    task.group = this;
    this.size++;
    this.longestMs = Math.max(this.longestMs, expectedMs(task.record.spec));
    if (task.demand !== this.demand && task.demand.key !== this.demand.key) this.mixed = true;
  }

  remove(task: ActiveTask): void {
    this.link(task.previous, task.next);
    task.group = task.previous = task.next = undefined;
    this.size--;
  }

  tasks(): ActiveTask[] {
    const tasks: ActiveTask[] = [];
    for (let task = this.first; task !== undefined; task = task.next) tasks.push(task);
    return tasks;
  }

  /** Those that start together next. */
  nextTasks(): ActiveTask[] {
    return this.spec.gang || this.first === undefined ? this.tasks() : [this.first];
  }

  private link(previous: ActiveTask | undefined, next: ActiveTask | undefined): void {
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
  }
}

/** Whether a task holds its room until somebody stops it. */
export function isEndless(spec: TaskSpec): boolean {
  return spec.service && spec.timeoutMs === undefined;
}

/** How long a task says that it will hold its room. */
export function expectedMs(spec: TaskSpec): number {
  return isEndless(spec) ? Infinity : (spec.requestedMs ?? spec.timeoutMs ?? Infinity);
}
