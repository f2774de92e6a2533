import type { Job, Resources } from "@schedkit/synth-workload";
import { MODEL_PREFIX } from "./gpu-models.js";
import type { NodeType } from "./nodes.js";
import { Pool } from "./pool.js";
import type { Survey } from "./survey.js";
import { defaultNeeds, withDefaults } from "./tasks.js";

/** Keeps the sums of a memory that limits nothing within what the scheduler counts exactly. */
const MOST_UNLIMITED_MEMORY = 2 ** 32;

export function scaled(resources: Resources, factor: number): Resources {
  const copy = { ...resources };
  for (const name in copy) copy[name]! *= factor;
  return copy;
}

export function only(resources: Resources, names: readonly string[]): Record<string, number> {
  return Object.fromEntries(Object.entries(resources).filter(([name]) => names.includes(name)));
}

/** The nodes of one run, and what tasks need of them. */
export class Cluster {
  /**
   * The resources that some task needs and some type of node has; `cpu` is first. Any other limits nothing. A type
   * counts even where the cluster is too small to include it, so its resources are absent there and not unlimited.
   */
  readonly limiting: readonly string[];
  /** Those, and the counts of GPU models that share a node. The counts are for placing jobs, and are not measured. */
  readonly scheduled: readonly string[];
  readonly capacity: Resources;
  /** Asked for, but on no type of node. */
  readonly unlimited: readonly string[];
  /** Those that the types of node are in. */
  readonly partitions: ReadonlySet<string>;
  readonly hasGpuModels: boolean;
  readonly hasFeatures: boolean;
  readonly hasWeights: boolean;
  /** YARN's labels, of the types of node. */
  readonly labels: readonly string[];
  readonly sharedLabels: readonly string[];
  readonly pools: readonly Pool[];
  readonly #poolByPartition = new Map<string, number>();
  /** How many nodes there are of each. */
  readonly #types = new Map<NodeType, number>();
  readonly #defaults: Resources;
  #names: readonly string[] | undefined;
  /** Memory that limits nothing is still counted, for `fair` to measure: a task counts at most this much for each processor. */
  readonly #memoryPerCpu: number | undefined;

  constructor(
    /** Node `i` is of the type `pattern[i % pattern.length]`. */
    private readonly pattern: readonly NodeType[],
    readonly nodeCount: number,
    readonly survey: Survey,
    /** A queue config shares out the whole cluster, and so needs one scheduler for all of it. */
    oneScheduler: boolean,
    /** Whether a job without a partition, or with one that has no nodes, may run on any node. Slurm allows neither. */
    readonly straysRun = true,
  ) {
    const types = this.#types;
    for (const [index, type] of pattern.entries()) {
      types.set(type, (types.get(type) ?? 0) + Math.max(0, Math.ceil((nodeCount - index) / pattern.length)));
    }
    const offered = [...types.keys()].flatMap(({ resources }) => Object.keys(resources));
    this.limiting = [...new Set(["cpu", ...offered.filter((name) => survey.demands.has(name))])];
    const models = survey.demands.has("gpu") ? offered.filter((name) => name.startsWith(MODEL_PREFIX)) : [];
    this.scheduled = [...new Set([...this.limiting, ...models])];
    this.capacity = this.sum(types);
    this.unlimited = [...survey.demands.keys()].filter((name) => !this.limiting.includes(name));
    this.partitions = new Set([...types.keys()].flatMap(({ partitions = [] }) => partitions));
    this.hasGpuModels = [...types.keys()].some(({ gpuModels }) => gpuModels?.length);
    this.hasFeatures = [...types.keys()].some(({ features }) => features?.length);
    this.hasWeights = new Set([...types.keys()].map(({ weight }) => weight)).size > 1;
    this.labels = [...new Set([...types.keys()].flatMap(({ label }) => label ?? []))];
    this.sharedLabels = this.labels.filter((name) =>
      [...types.keys()].some((type) => type.isLabelShared && type.label === name),
    );
    this.#defaults = defaultNeeds(survey.workload);
    if (this.unlimited.includes("memory")) {
      const wanted = Math.ceil(survey.demands.get("memory")!.largestPerCpu);
      this.#memoryPerCpu = Math.min(wanted, Math.ceil(MOST_UNLIMITED_MEMORY / this.capacity.cpu!));
    }
    const everyJobHasNodes =
      !straysRun ||
      (survey.jobsWithoutPartition === 0 && [...survey.partitions].every((name) => this.partitions.has(name)));
    const groups = everyJobHasNodes && !oneScheduler ? apartByPartition([...types.keys()]) : [[...types.keys()]];
    this.pools = groups.map((group, index) => {
      for (const { partitions = [] } of group) for (const name of partitions) this.#poolByPartition.set(name, index);
      return new Pool(this, new Map(group.map((type) => [type, types.get(type)!])));
    });
  }

  typeOf(node: number): NodeType {
    return this.pattern[node % this.pattern.length]!;
  }

  nameOf(node: number): string {
    this.#names ??= this.#nameNodes();
    return this.#names[node]!;
  }

  /** A real name has no space, so no node that is added can have one of those. */
  #nameNodes(): string[] {
    const named = new Map<NodeType, number>();
    return Array.from({ length: this.nodeCount }, (_, node) => {
      const type = this.typeOf(node);
      if (type.names === undefined) return `node-${node + 1}`;
      const earlier = named.get(type) ?? 0;
      named.set(type, earlier + 1);
      return type.names[earlier] ?? `added node ${node + 1}`;
    });
  }

  /** An index into `pools`. */
  poolOf({ partition }: Job): number {
    return this.pools.length === 1 ? 0 : (this.#poolByPartition.get(partition!) ?? 0);
  }

  /** Of a list such as `short,long`, the first that has nodes. */
  firstPartitionOf(names: string): string | undefined {
    return names.split(",").find((name) => this.partitions.has(name));
  }

  get processors(): number {
    return this.capacity.cpu!;
  }

  /** That of the nodes on which jobs of these partitions can run. */
  capacityFor(names: readonly string[]): Resources {
    return this.sum(this.typesIn(names));
  }

  processorsFor(names: readonly string[]): number {
    return this.capacityFor(names).cpu!;
  }

  /** Those nodes, with how many there are of each type. */
  typesIn(names: readonly string[]): ReadonlyMap<NodeType, number> {
    if (!names.every((name) => this.partitions.has(name))) return this.#types;
    return new Map([...this.#types].filter(([{ partitions = [] }]) => names.some((name) => partitions.includes(name))));
  }

  /** That of the nodes with this label, or for `""` of those without one. */
  capacityOf(wanted: string): Resources {
    return this.sum(new Map([...this.#types].filter(([{ label = "" }]) => label === wanted)));
  }

  sum(types: ReadonlyMap<NodeType, number>): Resources {
    const total = (name: string): number =>
      [...types].reduce((sum, [{ resources }, copies]) => sum + (resources[name] ?? 0) * copies, 0);
    return Object.fromEntries(this.limiting.map((name) => [name, total(name)]));
  }

  /** What the scheduler sees of a size. Memory that limits nothing is ample, so that it is never a reason for waiting. */
  asScheduled(size: Resources): Resources {
    const seen = only(size, this.scheduled);
    if (this.#memoryPerCpu !== undefined) seen.memory = 2 * Math.ceil(size.cpu! * this.#memoryPerCpu);
    return seen;
  }

  needsOf(asked: Resources): Resources {
    const resources = withDefaults(asked, this.#defaults);
    if (this.unlimited.length === 0) return resources;
    const needs: Record<string, number> =
      this.limiting.length === 1 ? { cpu: resources.cpu! } : only(resources, this.scheduled);
    if (this.#memoryPerCpu !== undefined) {
      needs.memory = Math.floor(Math.min(resources.memory ?? 0, resources.cpu! * this.#memoryPerCpu));
    }
    return needs;
  }
}

/** The smallest groups of types such that no partition is in two. */
export function apartByPartition(types: readonly NodeType[]): NodeType[][] {
  let groups: { partitions: Set<string>; types: NodeType[] }[] = [];
  for (const type of types) {
    const own = type.partitions ?? [];
    const touches = ({ partitions }: { partitions: Set<string> }): boolean =>
      own.some((name) => partitions.has(name)) || own.length + partitions.size === 0;
    const joined = groups.filter(touches);
    groups = groups.filter((group) => !joined.includes(group));
    groups.push({
      partitions: new Set([...own, ...joined.flatMap(({ partitions }) => [...partitions])]),
      types: [...joined.flatMap((group) => group.types), type],
    });
  }
  return groups.map((group) => group.types);
}
