import type { Change, RecordKind, Task } from "../model.js";
import { TaskTable } from "../query/task-table.js";

/** The latest value of each record that has changed lately, by key. Undefined is a deletion. */
export class Overlay<Config> {
  readonly tasks = new Map<string, Task<Config> | undefined>();
  readonly #others: { [Kind in RecordKind]?: Map<string, unknown> } = {};
  #table: TaskTable<Config> | undefined;
  /** How many values have been put, which bounds how many it holds. */
  puts = 0;

  constructor(changes: readonly Change<Config>[]) {
    for (const { kind, key, after } of changes) this.put(kind, key, after);
  }

  of(kind: RecordKind): Map<string, unknown> {
    if (kind === "task") return this.tasks;
    this.#others[kind] ??= new Map();
    return this.#others[kind];
  }

  /** Its tasks, for queries. Most writes never query, so this is filled on first use. */
  get table(): TaskTable<Config> {
    if (this.#table === undefined) {
      this.#table = new TaskTable(true);
      for (const task of this.tasks.values()) if (task) this.#table.add(task);
    }
    return this.#table;
  }

  put(kind: RecordKind, key: string, record: unknown): void {
    if (kind === "task" && this.#table) {
      const covered = this.tasks.get(key);
      if (covered) this.#table.remove(covered);
      if (record) this.#table.add(record as Task<Config>);
    }
    this.of(kind).set(key, record);
    this.puts++;
  }
}
