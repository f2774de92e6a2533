import { ExecutorPool } from "@schedkit/executor-selector";
import type { Resources } from "@schedkit/synth-workload";
import type { HostInput } from "@schedkit/task-store";
import { checkLimit } from "../limits.js";
import type { Survey } from "./survey.js";
import { withDefaults } from "./tasks.js";

/** Keeps the sums of a memory that limits nothing within what the scheduler counts exactly. */
const MOST_UNLIMITED_MEMORY = 2 ** 32;

export function scaled(resources: Resources, factor: number): Resources {
  const copy = { ...resources };
  for (const name in copy) copy[name]! *= factor;
  return copy;
}

export function nodeName(index: number): string {
  return `node-${index + 1}`;
}

/** The nodes of one run, and what tasks need of them. */
export class Cluster {
  /** The resources that some node has and some task needs; `cpu` is first. Any other limits nothing. */
  readonly limiting: readonly string[];
  readonly capacity: Resources;
  /** Asked for, but on no node. */
  readonly unlimited: readonly string[];
  readonly #kinds = new Map<Resources, number>();
  /** Memory that limits nothing is still counted, for `fair` to measure: a task counts at most this much for each processor. */
  readonly #memoryPerCpu: number | undefined;
  #emptyPool: ExecutorPool | undefined;

  constructor(
    private readonly pattern: readonly Resources[],
    readonly nodeCount: number,
    private readonly survey: Survey,
    private readonly defaults: Resources,
  ) {
    const total = new Map([["cpu", 0]]);
    for (const [index, size] of pattern.slice(0, nodeCount).entries()) {
      const copies = Math.ceil((nodeCount - index) / pattern.length);
      this.#kinds.set(size, (this.#kinds.get(size) ?? 0) + copies);
      for (const [name, amount] of Object.entries(size)) {
        if (survey.demands.has(name) || name === "cpu") total.set(name, (total.get(name) ?? 0) + amount * copies);
      }
    }
    this.limiting = [...total.keys()];
    this.capacity = Object.fromEntries(total);
    this.unlimited = [...survey.demands.keys()].filter((name) => !total.has(name));
    if (this.unlimited.includes("memory")) {
      const wanted = Math.ceil(survey.demands.get("memory")!.largestPerCpu);
      this.#memoryPerCpu = Math.min(wanted, Math.ceil(MOST_UNLIMITED_MEMORY / total.get("cpu")!));
    }
  }

  /** Whether any free processor does for any task, so that it makes no difference which node has it. */
  get interchangeable(): boolean {
    const { demands, oneProcessorTasks } = this.survey;
    const runsOutOfCpuFirst = (size: Resources): boolean =>
      Number.isInteger(size.cpu) &&
      this.limiting.every((name) => (size[name] ?? 0) >= size.cpu! * (demands.get(name)?.largestPerCpu ?? 0));
    return oneProcessorTasks && [...this.#kinds.keys()].every(runsOutOfCpuFirst);
  }

  /** All that the scheduler sees. */
  get total(): Resources {
    return this.#withMemory(this.capacity);
  }

  hosts(): HostInput[] {
    checkLimit("The number of nodes", this.nodeCount, "nodes");
    const sizes = this.pattern.map((size) => this.#withMemory(only(size, this.limiting)));
    return Array.from({ length: this.nodeCount }, (_, index) => ({
      name: nodeName(index),
      capacity: sizes[index % sizes.length]!,
    }));
  }

  needsOf(asked: Resources): Resources {
    const resources = withDefaults(asked, this.defaults);
    if (this.unlimited.length === 0) return resources;
    const needs: Record<string, number> =
      this.limiting.length === 1 ? { cpu: resources.cpu! } : only(resources, this.limiting);
    if (this.#memoryPerCpu !== undefined) {
      needs.memory = Math.floor(Math.min(resources.memory ?? 0, resources.cpu! * this.#memoryPerCpu));
    }
    return needs;
  }

  /** Whether the empty cluster has room for `count` such tasks at once. */
  holds(needs: Resources, count: number): boolean {
    let room = 0;
    for (const [size, copies] of this.#kinds) {
      let each = Infinity;
      for (const name of this.limiting) {
        if (needs[name]! > 0) each = Math.min(each, Math.floor((size[name] ?? 0) / needs[name]! + 1e-9));
      }
      room += each * copies;
      if (room >= count) return true;
    }
    return false;
  }

  /** The same for tasks of different sizes. */
  holdsAll(tasks: readonly Resources[]): boolean {
    if (this.#emptyPool === undefined) {
      this.#emptyPool = new ExecutorPool();
      for (const { name, capacity } of this.hosts()) this.#emptyPool.add({ id: name, capacity: capacity! });
    }
    const gang = this.#emptyPool.placeAll(tasks.map((resources) => ({ resources })));
    if (gang.ok) gang.release();
    return gang.ok;
  }

  /** Twice what its processors could use, so that memory is never even given as a reason for waiting. */
  #withMemory(size: Resources): Resources {
    return this.#memoryPerCpu === undefined ? size : { ...size, memory: 2 * Math.ceil(size.cpu! * this.#memoryPerCpu) };
  }
}

export function only(resources: Resources, names: readonly string[]): Record<string, number> {
  return Object.fromEntries(Object.entries(resources).filter(([name]) => names.includes(name)));
}
