import { ExecutorPool } from "@schedkit/executor-selector";
import { featureTest } from "@schedkit/ordering-policy/slurm";
import type { Job, Resources } from "@schedkit/synth-workload";
import type { Constraint, HostInput } from "@schedkit/task-store";
import { checkLimit } from "../limits.js";
import type { Cluster } from "./cluster.js";
import { forEachNode } from "./features.js";
import type { WindowsByType } from "./maintenance.js";
import type { NodeType } from "./nodes.js";
import { copiesIn } from "./tasks.js";

const NO_CONSTRAINTS: readonly Constraint[] = [];
const ONE_ON_EACH_NODE: Constraint = { attribute: "node", limit: 1 };

const MAX_PLACINGS = 10_000;

/** Where some jobs may run. */
interface Placing {
  readonly types: readonly NodeType[];
  readonly constraints: readonly Constraint[];
  /** The same, with each task on another node. */
  readonly apart: readonly Constraint[];
}

/** All of a node's features are one value, since a job asks for a combination of them. */
function featuresOf({ features = [] }: NodeType): string {
  return features.join("&") || "none";
}

function attributesOf(type: NodeType, { hasFeatures, hasWeights }: Cluster): Record<string, readonly string[]> {
  const { partitions, gpuModels, weight, label } = type;
  return {
    ...(hasFeatures && { features: [featuresOf(type)] }),
    ...(hasWeights && { weight: [String(weight)] }),
    ...(partitions?.length && { partition: partitions }),
    ...(gpuModels?.length && { gpuModel: gpuModels.map((model) => model.toLowerCase()) }),
    ...(label && { nodeLabel: [label] }),
  };
}

/** The nodes of one scheduler. Partitions that share no nodes do not wait for each other, so each has its own. */
export class Pool {
  readonly #attributes: Map<NodeType, Record<string, readonly string[]>>;
  /** By what jobs ask of their nodes. Jobs that share a list can share their spec in the store. */
  readonly #placings = new Map<string, Placing>();
  #emptyNodes: ExecutorPool | undefined;

  constructor(
    private readonly cluster: Cluster,
    /** How many nodes of each type it has, which may be none. */
    private readonly types: ReadonlyMap<NodeType, number>,
  ) {
    this.#attributes = new Map([...types.keys()].map((type) => [type, attributesOf(type, cluster)]));
  }

  has(node: number): boolean {
    return this.types.has(this.cluster.typeOf(node));
  }

  /** All of its nodes as one. They must have the same maintenance windows. */
  asOneHost(windows: WindowsByType): HostInput {
    const [type] = this.types.keys();
    const capacity = this.cluster.asScheduled(this.cluster.sum(this.types));
    return { name: "cluster", capacity, maintenanceWindows: windows.get(type!) };
  }

  /** Whether any free processor does for any task, so that it makes no difference which node has it. */
  get interchangeable(): boolean {
    const { survey, limiting } = this.cluster;
    const { demands, oneProcessorTasks, hasMultiNodeJobs } = survey;
    const runsOutOfCpuFirst = ({ resources: size }: NodeType): boolean =>
      (hasMultiNodeJobs ? size.cpu === 1 : Number.isInteger(size.cpu)) &&
      limiting.every((name) => (size[name] ?? 0) >= size.cpu! * (demands.get(name)?.largestPerCpu ?? 0));
    const kinds = new Set([...this.#attributes.values()].map((attributes) => JSON.stringify(attributes)));
    return (
      oneProcessorTasks && !survey.sharesGpus && kinds.size === 1 && [...this.types.keys()].every(runsOutOfCpuFirst)
    );
  }

  hosts(windows?: WindowsByType): HostInput[] {
    const { cluster } = this;
    checkLimit("The number of nodes", cluster.nodeCount, "nodes");
    const capacities = new Map([...this.types.keys()].map((type) => [type, cluster.asScheduled(type.resources)]));
    const hosts: HostInput[] = [];
    for (let node = 0; node < cluster.nodeCount; node++) {
      const [name, type] = [cluster.nameOf(node), cluster.typeOf(node)];
      const capacity = capacities.get(type);
      const attributes = { ...this.#attributes.get(type), ...(cluster.survey.hasMultiNodeJobs && { node: [name] }) };
      if (capacity !== undefined) hosts.push({ name, capacity, attributes, maintenanceWindows: windows?.get(type) });
    }
    return hosts;
  }

  /** Only those that rule something out, since a task without constraints is quicker to place. */
  constraintsOf(job: Job): readonly Constraint[] {
    const { partition, gpuModels, features, nodeLabel, nodeCount = 1 } = job;
    if ((partition ?? gpuModels ?? features ?? nodeLabel) === undefined && nodeCount === 1) return NO_CONSTRAINTS;
    const { types, constraints, apart } = this.#placingOf(job);
    if (nodeCount === 1) return constraints;
    // Of a job that is divided unevenly, the last tasks are the smallest.
    const smallest = this.cluster.needsOf(job.stages.at(-1)!.resources);
    return types.some((type) => this.#roomOn(type, smallest) > 1) ? apart : constraints;
  }

  /** The types of node that the job's partition, GPU models and features allow. */
  typesFor(job: Job): readonly NodeType[] {
    return this.#placingOf(job).types;
  }

  /** Up to `count` of the nodes that the job may use, those with the most processors first. */
  largestFor(job: Job, count: number): { size: Resources; count: number }[] {
    let left = count;
    return this.typesFor(job)
      .toSorted((a, b) => b.resources.cpu! - a.resources.cpu!)
      .flatMap((type) => {
        const taken = Math.min(left, this.types.get(type)!);
        left -= taken;
        return taken > 0 ? { size: type.resources, count: taken } : [];
      });
  }

  /** Whether a node of some type could take such a task, however many there are of that type. */
  hasTypeFor(needs: Resources, constraints: readonly Constraint[], label?: string): boolean {
    return [...this.types.keys()].some(
      (type) =>
        (label === undefined || label === (type.label ?? "")) &&
        this.#roomOn(type, needs) > 0 &&
        constraints.every((constraint) => this.#suits(type, constraint)),
    );
  }

  /** Whether, when empty, it has room for `count` such tasks at once. */
  holds(needs: Resources, count: number, constraints = NO_CONSTRAINTS): boolean {
    const most = constraints.includes(ONE_ON_EACH_NODE) ? 1 : Infinity;
    let room = 0;
    for (const [type, copies] of this.types) {
      if (copies === 0 || !constraints.every((constraint) => this.#suits(type, constraint))) continue;
      room += Math.min(most, this.#roomOn(type, needs)) * copies;
      if (room >= count) return true;
    }
    return false;
  }

  /** The same for tasks of different sizes. */
  holdsAll(tasks: readonly Resources[], constraints: readonly Constraint[]): boolean {
    if (this.#emptyNodes === undefined) {
      this.#emptyNodes = new ExecutorPool();
      for (const { name, capacity, attributes } of this.hosts()) {
        this.#emptyNodes.add({ id: name, capacity: capacity!, attributes });
      }
    }
    const gang = this.#emptyNodes.placeAll(tasks.map((resources) => ({ resources, constraints, group: "job" })));
    if (gang.ok) gang.release();
    return gang.ok;
  }

  #placingOf({ partition, gpuModels, features, nodeLabel }: Job): Placing {
    const key =
      (gpuModels ?? features ?? nodeLabel) === undefined
        ? `:${partition ?? ""}`
        : JSON.stringify([partition, gpuModels, features, nodeLabel]);
    const known = this.#placings.get(key);
    if (known !== undefined) return known;
    const { cluster } = this;
    const constraints: Constraint[] = [];
    let types = [...this.types.keys()];
    const require = (attribute: string, values: readonly string[]): void => {
      const suited = types.filter((type) => this.#suits(type, { attribute, values }));
      if (suited.length < types.length) constraints.push({ attribute, values });
      types = suited;
    };
    if (partition !== undefined && (cluster.partitions.has(partition) || !cluster.straysRun))
      require("partition", [partition]);
    if (gpuModels?.length && cluster.hasGpuModels) {
      require("gpuModel", gpuModels.map((model) => model.toLowerCase()));
    }
    if (features !== undefined && cluster.hasFeatures) {
      const hasThem = featureTest(forEachNode(features));
      require("features", [...new Set(types.filter((type) => hasThem(type.features ?? [])).map(featuresOf))]);
    }
    if (nodeLabel !== undefined && cluster.labels.length > 0) {
      // Even where it rules nothing out, it tells the scheduler whose guarantees apply.
      constraints.push({ attribute: "nodeLabel", values: [nodeLabel] });
      types = types.filter(({ label }) => label === nodeLabel);
    }
    const placing = { types, constraints, apart: [...constraints, ONE_ON_EACH_NODE] };
    if (this.#placings.size < MAX_PLACINGS) this.#placings.set(key, placing);
    return placing;
  }

  #suits(type: NodeType, constraint: Constraint): boolean {
    if ("limit" in constraint) return true;
    return (
      this.#attributes.get(type)![constraint.attribute]?.some((value) => constraint.values.includes(value)) ?? false
    );
  }

  #roomOn({ resources }: NodeType, needs: Resources): number {
    let room = Infinity;
    for (const name of this.cluster.scheduled) {
      if (needs[name]! > 0) room = Math.min(room, copiesIn(name, resources[name] ?? 0, needs[name]!));
    }
    return room;
  }
}
