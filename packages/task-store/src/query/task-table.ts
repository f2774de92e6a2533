import { hashText } from "../data/plain-data.js";
import { statusOrdinal, TASK_STATUSES } from "../life-cycle/status.js";
import type { JobKey, Task } from "../model.js";
import { type Condition, type Field, type Filter, KEY_OF, matcher } from "./filter.js";
import { HashChains, NO_HANDLE } from "./hash-chains.js";
import { HostIndex } from "./host-index.js";
import { Rows } from "./rows.js";
import { type Bucket, type Index, TaskIndex } from "./task-index.js";

/** A smaller role or job is counted by looking at its tasks, which saves memory where jobs have one task each. */
const COUNTED_FROM = 16;
/** Looking through this many tasks of a job is never worth an index. */
const FEW_TASKS = 64;

type IndexedField = Exclude<Field, "id">;

type Indexes = Record<Exclude<IndexedField, "host">, TaskIndex | undefined> & {
  job: TaskIndex;
  host: HostIndex | undefined;
};

/** Besides ids and jobs. Many programs never filter by the other fields, whose indexes are quick to build. */
const INDEXED_FROM_START = ["status", "host"] as const;

/** Tasks in the order of adding, with an index for every filter. Once an index is built, writes keep it up to date. */
export class TaskTable<Config> {
  readonly #rows = new Rows<Task<Config>>();
  readonly #byId = new HashChains();
  /**
   * The latest handle for each sequence, modulo the length. A write has the task's record, and so seldom needs to read
   * the text of its id. An entry may be out of date.
   */
  #hints = new Int32Array(16);
  readonly #indexes: Indexes = {
    role: undefined,
    environment: undefined,
    name: undefined,
    job: new TaskIndex(),
    instance: undefined,
    status: undefined,
    host: undefined,
  };
  /** How many tasks the queries of large jobs have had to choose from. */
  #lookedThrough = 0;
  /** Whether any job has status counts. Until one does, a change of status need not look up its job. */
  #countsJobs = false;

  /** With `lazy`, only ids and jobs are indexed from the start. The first query that needs another index builds it. */
  constructor(lazy = false) {
    if (!lazy) for (const field of INDEXED_FROM_START) this.#index(field);
  }

  get size(): number {
    return this.#rows.size;
  }

  get(id: string): Task<Config> | undefined {
    const handle = this.#handleOfId(id);
    return handle === NO_HANDLE ? undefined : this.#rows.get(handle);
  }

  jobSize(job: JobKey): number {
    return this.#indexes.job.bucket(job)?.size ?? 0;
  }

  add(task: Task<Config>): void {
    const { role, environment, name, job, instance, status, host } = this.#indexes;
    const handle = this.#rows.add(task);
    this.#byId.add(hashText(task.id), handle);
    if (this.size > this.#hints.length) this.#hints = twiceOver(this.#hints);
    this.#hints[task.sequence & (this.#hints.length - 1)] = handle;
    recount(role?.add(task.job.role, handle), undefined, task);
    recount(job.add(task.job, handle), undefined, task);
    environment?.add(task.job.environment, handle);
    name?.add(task.job.name, handle);
    instance?.add(task.instance, handle);
    status?.add(task.status, handle);
    if (task.host !== undefined) host?.add(task.host, handle);
  }

  /** A task keeps its id, job and instance for life. */
  replace(before: Task<Config>, after: Task<Config>): void {
    const { role, job, status, host } = this.#indexes;
    const handle = this.#handleOf(before);
    const moves = host !== undefined && before.host !== after.host;
    if (moves && before.host !== undefined) host.remove(before.host, handle);
    this.#rows.replace(handle, after);
    if (moves && after.host !== undefined) host.add(after.host, handle);
    if (before.status !== after.status) {
      status?.remove(before.status, handle);
      status?.add(after.status, handle);
      recount(role?.bucket(after.job.role), before, after);
      if (this.#countsJobs) recount(job.bucket(after.job), before, after);
    }
  }

  remove(task: Task<Config>): void {
    const { role, environment, name, job, instance, status, host } = this.#indexes;
    const handle = this.#handleOf(task);
    this.#byId.remove(handle);
    if (role) recount(role.remove(task.job.role, handle), task, undefined);
    recount(job.remove(task.job, handle), task, undefined);
    environment?.remove(task.job.environment, handle);
    name?.remove(task.job.name, handle);
    instance?.remove(task.instance, handle);
    status?.remove(task.status, handle);
    if (task.host !== undefined) host?.remove(task.host, handle);
    this.#rows.remove(handle);
  }

  select({ conditions, start, end }: Filter): Task<Config>[] {
    if (conditions.length === 0) return this.#rows.all().slice(start, end);
    const jobs = conditions.find(({ field }) => field === "job");
    const buildsNoIndex = jobs !== undefined && this.#cheaperThanIndexing(this.#sizeOf(jobs));
    const sizes = conditions.map((condition) =>
      buildsNoIndex && condition.field !== "id" && !this.#indexes[condition.field] ? Infinity : this.#sizeOf(condition),
    );
    const fewest = Math.min(...sizes);
    const driver = conditions[sizes.indexOf(fewest)]!;
    // Tasks join the other buckets as they are created, so one such bucket is already in order.
    const inOrder = driver.keys.size === 1 && driver.field !== "status" && driver.field !== "host";
    if (!inOrder && fewest * 4 > this.size) return this.#scan(conditions, start, end);

    const matches = matcher(conditions.filter((condition) => condition !== driver));
    const rows = this.#rows;
    const positions: number[] = [];
    this.#visit(driver, (handle) => {
      if (!matches || matches(rows.get(handle))) positions.push(rows.positionOf(handle));
      return !inOrder || positions.length < end;
    });
    const sorted = inOrder || positions.length < 2 ? positions : new Int32Array(positions).sort();
    const page: Task<Config>[] = [];
    for (let i = start; i < Math.min(end, sorted.length); i++) page.push(rows.at(sorted[i]!));
    return page;
  }

  count(filter: Filter): number {
    const total = this.#keptCount(filter.conditions);
    if (total === undefined) return this.select(filter).length;
    return Math.max(0, Math.min(total, filter.end) - filter.start);
  }

  #handleOfId(id: string): number {
    let handle = this.#byId.first(hashText(id));
    while (handle !== NO_HANDLE && this.#rows.get(handle).id !== id) handle = this.#byId.next(handle);
    return handle;
  }

  #handleOf(task: Task<Config>): number {
    const hints = this.#hints;
    const slot = task.sequence & (hints.length - 1);
    if (!this.#rows.holds(hints[slot]!, task)) hints[slot] = this.#handleOfId(task.id);
    return hints[slot]!;
  }

  /** Large jobs are looked through only until that has cost as much as building an index does. */
  #cheaperThanIndexing(jobSize: number): boolean {
    if (jobSize <= FEW_TASKS) return true;
    this.#lookedThrough += jobSize;
    return this.#lookedThrough <= 4 * this.size;
  }

  #index(field: IndexedField): Index {
    const indexes: Record<IndexedField, Index | undefined> = this.#indexes;
    if (indexes[field]) return indexes[field];
    const index = field === "host" ? new HostIndex(this.#rows) : new TaskIndex();
    const tasks = this.#rows.all();
    for (let position = 0; position < tasks.length; position++) {
      const key = KEY_OF[field](tasks[position]!);
      if (key !== undefined) index.add(key as string, this.#rows.handleAt(position));
    }
    indexes[field] = index;
    return index;
  }

  /** The number of matches, where writes have kept it: one filter, or a role or jobs with statuses. */
  #keptCount(conditions: readonly Condition[]): number | undefined {
    const [scope, statuses] = conditions;
    if (!scope) return this.size;
    if (!statuses) return scope.field === "id" ? undefined : this.#sizeOf(scope);
    if (conditions.length > 2 || statuses.field !== "status") return undefined;
    if (scope.field !== "role" && scope.field !== "job") return undefined;
    const index = this.#index(scope.field);
    let total = 0;
    for (const key of scope.keys) {
      const bucket = index.bucket(key);
      if (!bucket) continue;
      const counts = bucket.statusCounts ?? this.#countStatuses(index, bucket);
      if (bucket.size >= COUNTED_FROM) {
        bucket.statusCounts = counts;
        this.#countsJobs ||= scope.field === "job";
      }
      for (const status of statuses.keys) total += counts[statusOrdinal(status)!]!;
    }
    return total;
  }

  #sizeOf({ field, keys }: Condition): number {
    if (field === "id") return keys.size;
    const index = this.#index(field);
    let size = 0;
    for (const key of keys) size += index.bucket(key)?.size ?? 0;
    return size;
  }

  /** Calls `visitor` with each task that meets the condition, until it returns false. */
  #visit({ field, keys }: Condition, visitor: (handle: number) => boolean): void {
    for (const key of keys) {
      if (field === "id") {
        const handle = this.#handleOfId(key as string);
        if (handle !== NO_HANDLE && !visitor(handle)) return;
        continue;
      }
      const index = this.#index(field);
      const bucket = index.bucket(key);
      if (!bucket) continue;
      for (let left = bucket.size, handle = bucket.first; left > 0; left--, handle = index.next(handle)) {
        if (!visitor(handle)) return;
      }
    }
  }

  /** When much of the table matches, reading it in order is cheaper than sorting, and a page ends it early. */
  #scan(conditions: readonly Condition[], start: number, end: number): Task<Config>[] {
    const matches = matcher(conditions) ?? ((): boolean => true);
    const page: Task<Config>[] = [];
    let found = 0;
    for (const task of this.#rows.all()) {
      if (found >= end) break;
      if (matches(task) && found++ >= start) page.push(task);
    }
    return page;
  }

  #countStatuses(index: Index, bucket: Bucket): number[] {
    const counts = new Array<number>(TASK_STATUSES.length).fill(0);
    for (let left = bucket.size, handle = bucket.first; left > 0; left--, handle = index.next(handle)) {
      counts[statusOrdinal(this.#rows.get(handle).status)!]!++;
    }
    return counts;
  }
}

function twiceOver(array: Int32Array): Int32Array<ArrayBuffer> {
  const doubled = new Int32Array(2 * array.length);
  doubled.set(array);
  doubled.set(array, array.length);
  return doubled;
}

function recount(bucket: Bucket | undefined, before: Task | undefined, after: Task | undefined): void {
  const statusCounts = bucket?.statusCounts;
  if (!statusCounts) return;
  if (before) statusCounts[statusOrdinal(before.status)!]!--;
  if (after) statusCounts[statusOrdinal(after.status)!]!++;
}
