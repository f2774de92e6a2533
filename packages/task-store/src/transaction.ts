import { checkArray, checkCount, checkKeys, checkOneOf, invalid } from "@schedkit/internal/checks";
import { show } from "@schedkit/internal/show";
import { equalData } from "./data/plain-data.js";
import { StoreError } from "./errors.js";
import type { Retention } from "./life-cycle/pruning.js";
import { canDelete, isStray, type Rule, ruleFor } from "./life-cycle/rules.js";
import { ACTIVE_STATUSES, TASK_STATUSES, type TaskStatus } from "./life-cycle/status.js";
import type {
  Change,
  CronJob,
  CronJobInput,
  Host,
  HostInput,
  JobKey,
  Quota,
  RecordKind,
  Records,
  Reservation,
  Resources,
  Task,
  TaskInput,
  TaskRef,
  TaskSpecInput,
} from "./model.js";
import { toCronJob, toHost, toQuota } from "./records/cluster.js";
import { jobPath, toJobKey } from "./records/job-key.js";
import { adoptRecord, KINDS, NAMED_KINDS, type NamedKind, rulesOf } from "./records/kinds.js";
import type { SharedValues } from "./records/shared-values.js";
import type { TaskFactory, TaskUpdate } from "./records/task-factory.js";
import { taskChange } from "./records/task-record.js";
import type { StagedState } from "./state/staged-state.js";
import { Reader } from "./state/view.js";
import type {
  InstanceUpdate,
  JobUpdate,
  UpdateAudit,
  UpdateKey,
  UpdateRequest,
  UpdateResult,
} from "./updates/model.js";
import type { UpdateCommand } from "./updates/status.js";
import { changeUpdate, deleteUpdate, setInstanceUpdate, startUpdate, type UpdateWriter } from "./updates/writes.js";

const MAX_INSTANCES = 1_000_000;

/** Options of `transition`. */
export interface TransitionOptions extends TaskUpdate {
  /** Move only if the task has this status now. */
  readonly expect?: TaskStatus | undefined;
  /** If the move makes a replacement, it starts THROTTLED instead of PENDING. */
  readonly throttle?: boolean | undefined;
}

/** What a `transition` did, or why it was refused. */
export type TransitionResult<Config = unknown> =
  | {
      readonly ok: true;
      /** Undefined if the move deleted the task, as killing one that still waits does. */
      readonly task: Task<Config> | undefined;
      readonly replacement: Task<Config> | undefined;
      /** Whoever runs the task should be told to kill it. */
      readonly kill: boolean;
    }
  | {
      readonly ok: false;
      readonly reason: "unknown-task" | "unexpected-status" | "same-status" | "illegal";
      readonly message: string;
      readonly task: Task<Config> | undefined;
      /** The report shows a task alive that should be dead. */
      readonly kill: boolean;
    };

export interface TransactionContext<Config> {
  readonly staged: StagedState<Config>;
  readonly shared: SharedValues<Config>;
  readonly factory: TaskFactory<Config>;
  readonly now: () => number;
  /** Whether to make sure that a new instance has a new id, as it does unless `newId` repeats itself. */
  readonly checksNewIds: boolean;
  /** The transaction whose callback is running. */
  current: Transaction<Config> | undefined;
}

const NO_OPTIONS: TransitionOptions = Object.freeze({});
const TRANSITION_FIELDS = ["expect", "throttle", "message", "host", "agentId", "ports", "devices", "result"];

/** Reads and writes inside `store.write`. A method that throws has changed nothing. */
export class Transaction<Config = unknown> extends Reader<Config> {
  readonly #context: TransactionContext<Config>;
  #nowMs: number | undefined;

  constructor(context: TransactionContext<Config>) {
    super();
    this.#context = context;
  }

  /** Stores a record from an export or a salvage. It is static, since users are given only this class's type. */
  static insertRecord<Config>(tx: Transaction<Config>, kind: NamedKind, record: unknown): void {
    tx.#put(kind, ...adoptRecord(kind, record, tx.#context.shared));
  }

  /** For a restore, which no rule of the life cycle holds back. */
  static deleteAll<Config>(tx: Transaction<Config>): void {
    for (const task of tx.tasks()) tx.#record(task.id, task, undefined);
    for (const kind of NAMED_KINDS) {
      for (const record of tx[KINDS[kind].plural]()) tx.#put(kind, rulesOf(kind).key(record), undefined);
    }
  }

  protected get view(): StagedState<Config> {
    const { current, staged } = this.#context;
    if (current !== this) throw new TypeError("The transaction has ended: use it only inside its write callback");
    return staged;
  }

  /** The time of every event in this transaction. */
  get nowMs(): number {
    this.#nowMs ??= this.#context.now();
    return this.#nowMs;
  }

  /**
   * Creates PENDING tasks: instances 0 to `instances` - 1, or those listed.
   * Throws DUPLICATE if one of them already has an active task.
   */
  createTasks(
    job: JobKey,
    config: Config,
    instances: number | readonly number[] = 1,
    spec?: TaskSpecInput,
  ): Task<Config>[] {
    const { shared, factory } = this.#context;
    const numbers = toInstances(instances);
    const template = shared.intern(job, config, spec);
    const bound = shared.instanceBound(template.job);
    const reused = bound > 0 && numbers.some((instance) => instance < bound);
    if (reused) {
      const [rival] = this.tasks({ jobs: [template.job], instances: numbers, statuses: ACTIVE_STATUSES, limit: 1 });
      if (rival) {
        throw new StoreError("DUPLICATE", `Instance ${rival.instance} of ${jobPath(job)} already has an active task`);
      }
    }
    const tasks = factory.createAll(template, numbers, this.nowMs);
    if (reused || this.#context.checksNewIds) for (const task of tasks) this.#checkUnique(task);
    for (const task of tasks) this.#record(task.id, undefined, task);
    return tasks;
  }

  /** Stores tasks from elsewhere as they are, in any status. Throws DUPLICATE if an id is taken. */
  insertTasks(tasks: Iterable<TaskInput<Config>>): Task<Config>[] {
    if (typeof tasks?.[Symbol.iterator] !== "function") invalid("The tasks to insert", "an array or iterable", tasks);
    return this.#atomically(() => {
      const inserted: Task<Config>[] = [];
      for (const task of tasks) inserted.push(this.#insert(this.#context.factory.adopt(task)));
      return inserted;
    });
  }

  /** Moves a task through Aurora's life cycle, with the move's effects. A move that is refused changes nothing. */
  transition(
    which: TaskRef<Config>,
    status: TaskStatus,
    options: TransitionOptions = NO_OPTIONS,
  ): TransitionResult<Config> {
    if (options !== NO_OPTIONS) checkKeys(options, TRANSITION_FIELDS, "A transition");
    const task = this.#find(which, "A task");
    const expected = options.expect === undefined || options.expect === task?.status;
    const rule = task && expected ? ruleFor(task.status, status) : undefined;
    if (!task || !rule) return refusal(typeof which === "string" ? which : which.id, task, status, options.expect);
    return this.#move(task, status, rule, options);
  }

  /** Records a scheduler's answer to a task that asks to `reserve`. Undefined, and no change, unless it is PENDING. */
  setReservation(which: TaskRef<Config>, reservation: Reservation): Task<Config> | undefined {
    const before = this.#find(which, "A task");
    if (before?.status !== "PENDING") return undefined;
    const task = this.#context.factory.withReservation(before, reservation);
    this.#record(before.id, before, task);
    return task;
  }

  /** Deletes ended or KILLING tasks and says how many there were. Throws STILL_ACTIVE for any other. */
  deleteTasks(tasks: readonly TaskRef<Config>[]): number {
    const { length } = this.view;
    this.#atomically(() => {
      for (const which of checkArray(tasks, "The tasks to delete")) {
        const task = this.#find(which, "Each task to delete");
        if (!task) continue;
        if (!canDelete(task.status)) {
          throw new StoreError("STILL_ACTIVE", `Task ${task.id} is ${task.status}: kill it before deleting it`);
        }
        this.#record(task.id, task, undefined);
      }
    });
    return this.view.length - length;
  }

  /** Deletes the ended tasks that are past keeping, and returns them. */
  pruneHistory(retention: Retention<Config> = {}): Task<Config>[] {
    return this.view.ended.prune(retention, this.nowMs, (task) => this.#record(task.id, task, undefined));
  }

  /** Adds a host, or changes the fields that are given. */
  setHost(input: HostInput): Host {
    const host = toHost(input, this.host(input?.name));
    this.#put("host", host.name, host);
    return host;
  }

  /** Its tasks stay as they are. */
  deleteHost(name: string): boolean {
    return this.#put("host", name, undefined);
  }

  /** Stores a job's cron schedule and template, replacing any that it has. */
  setCronJob(input: CronJobInput<Config>): CronJob<Config> {
    const cronJob = toCronJob(input, this.#context.shared);
    this.#put("cronJob", jobPath(cronJob.job), cronJob);
    return cronJob;
  }

  /** Its tasks stay as they are. */
  deleteCronJob(job: JobKey): boolean {
    return this.#put("cronJob", jobPath(toJobKey(job)), undefined);
  }

  /** Stores a role's quota, replacing any that it has. */
  setQuota(role: string, resources: Resources): Quota {
    const quota = toQuota(role, resources);
    this.#put("quota", role, quota);
    return quota;
  }

  /** Removes a role's quota, and says whether it had one. */
  deleteQuota(role: string): boolean {
    return this.#put("quota", role, undefined);
  }

  /**
   * Records a rolling update from the job's active tasks to those of the request, for an `Updater` to carry out.
   * Gives undefined if there is no difference. Throws DUPLICATE if the job has an active update.
   */
  startUpdate(request: UpdateRequest<Config>): JobUpdate<Config> | undefined {
    return startUpdate(this.#updateWriter(), request);
  }

  /** Moves an update through its life cycle. When it ends, the job keeps its 10 latest. */
  changeUpdate(key: UpdateKey, command: UpdateCommand, audit: UpdateAudit = {}): UpdateResult<Config> {
    return changeUpdate(this.#updateWriter(), key, command, audit);
  }

  /** Stores how far an update has got with one of its instances. */
  setInstanceUpdate(progress: InstanceUpdate): InstanceUpdate {
    return setInstanceUpdate(this.#updateWriter(), progress);
  }

  /** Deletes an update with its instances' progress. Throws STILL_ACTIVE unless it has ended. */
  deleteUpdate(key: UpdateKey): boolean {
    return deleteUpdate(this.#updateWriter(), key);
  }

  #updateWriter(): UpdateWriter<Config> {
    return { tx: this, pool: this.#context.shared, put: (kind, key, record) => this.#put(kind, key, record) };
  }

  #find(which: TaskRef<Config>, label: string): Task<Config> | undefined {
    if (typeof which === "string") return this.task(which);
    return typeof which?.sequence === "number"
      ? this.view.latest(which)
      : invalid(label, "an id or a task's record", which);
  }

  #move(before: Task<Config>, status: TaskStatus, rule: Rule, options: TransitionOptions): TransitionResult<Config> {
    const task = rule.deletes
      ? undefined
      : this.#context.factory.move(before, status, this.nowMs, rule.countsFailure === true, options);
    if (task && (rule.thenLost || rule.replaces?.(task))) return this.#moveOn(before, task, rule, options.throttle);
    this.#record(before.id, before, task);
    return { ok: true, task, replacement: undefined, kill: rule.kill === true };
  }

  /** For a move that brings another change with it. */
  #moveOn(before: Task<Config>, task: Task<Config>, rule: Rule, throttle?: boolean): TransitionResult<Config> {
    return this.#atomically(() => {
      this.#record(before.id, before, task);
      if (rule.thenLost) {
        // The task may still be running behind the partition, and nobody has been told to kill it yet.
        const lost: Rule = { ...ruleFor(task.status, "LOST"), kill: true };
        return this.#move(task, "LOST", lost, { message: "Could not be stopped: its host is unreachable", throttle });
      }
      const replacement = this.#context.factory.replace(task, throttle ? "THROTTLED" : "PENDING", this.nowMs);
      return { ok: true, task, replacement: this.#insert(replacement), kill: rule.kill === true };
    });
  }

  #insert(task: Task<Config>): Task<Config> {
    this.#checkUnique(task);
    this.#record(task.id, undefined, task);
    return task;
  }

  #checkUnique({ id }: Task<Config>): void {
    if (this.task(id)) throw new StoreError("DUPLICATE", `There is already a task with the id ${show(id)}`);
  }

  #record(key: string, before: Task<Config> | undefined, after: Task<Config> | undefined): void {
    this.view.stage(taskChange(key, before, after));
  }

  /** Sets or deletes a record, and says whether that changed anything. */
  #put<Kind extends RecordKind>(kind: Kind, key: string, after: Records<Config>[Kind] | undefined): boolean {
    const before = this.view.get(kind, key);
    if (equalData(before, after)) return false;
    this.view.stage({ kind, key, before, after } as Change<Config>);
    return true;
  }

  /** Runs `step`, and takes back what it staged if it throws. */
  #atomically<Result>(step: () => Result): Result {
    const { view } = this;
    const { length } = view;
    try {
      return step();
    } catch (error) {
      view.rollBack(length);
      throw error;
    }
  }
}

function toInstances(instances: number | readonly number[]): readonly number[] {
  const count = Array.isArray(instances) ? instances.length : checkCount(instances, "instances");
  if (count > MAX_INSTANCES) invalid("The number of instances", `at most ${MAX_INSTANCES}`, count);
  const numbers = new Array<number>(count);
  let ascending = true;
  for (let index = 0; index < count; index++) {
    numbers[index] = typeof instances === "number" ? index : checkCount(instances[index], "Each of instances");
    ascending &&= index === 0 || numbers[index]! > numbers[index - 1]!;
  }
  if (ascending) return numbers;
  const twice = numbers.toSorted((a, b) => a - b).find((instance, index, sorted) => instance === sorted[index + 1]);
  if (twice !== undefined) throw new RangeError(`Instance ${twice} is listed twice`);
  return numbers;
}

function refusal<Config>(
  id: string,
  task: Task<Config> | undefined,
  to: TaskStatus,
  expect: TaskStatus | undefined,
): TransitionResult<Config> {
  checkOneOf(to, TASK_STATUSES, "status");
  if (expect !== undefined) checkOneOf(expect, TASK_STATUSES, "expect");
  const refused = { ok: false, task, kill: isStray(task?.status, to) } as const;
  if (!task) return { ...refused, reason: "unknown-task", message: `There is no task with the id ${show(id)}` };
  if (expect !== undefined && expect !== task.status) {
    return { ...refused, reason: "unexpected-status", message: `Task ${id} is ${task.status}, not ${expect}` };
  }
  if (task.status === to) return { ...refused, reason: "same-status", message: `Task ${id} is already ${to}` };
  return { ...refused, reason: "illegal", message: `Task ${id} cannot go from ${task.status} to ${to}` };
}
