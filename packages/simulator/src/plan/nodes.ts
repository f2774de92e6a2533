import { checkOneOf } from "@schedkit/internal/checks";
import { formatNumber, plural } from "@schedkit/internal/figures";
import type { Cluster, ClusterNode, Resources } from "@schedkit/synth-workload";
import { formatNames, formatResources } from "../format.js";
import { checkLimit } from "../limits.js";
import type { SimulateOptions } from "../options.js";
import { groupBy, type History, peakUse, roundUp } from "../site/history.js";
import { only } from "./cluster.js";
import { nodeForLargestTask, nodesToHold } from "./recorded-nodes.js";
import type { Survey } from "./survey.js";
import { copiesIn } from "./tasks.js";

export type Assume = (assumption: string) => void;

export interface NodeType {
  readonly resources: Resources;
  readonly partitions?: readonly string[] | undefined;
  /** Where there are several, any of its GPUs does for any of them. */
  readonly gpuModels?: readonly string[] | undefined;
  readonly features?: readonly string[] | undefined;
  readonly label?: string | undefined;
  readonly isLabelShared?: boolean | undefined;
  /** Slurm fills nodes of a lower weight first. */
  readonly weight?: number | undefined;
  /** Of the real nodes, where those are known. */
  readonly names?: readonly string[] | undefined;
}

/** So many nodes of one type, under the name that the node file gives them. */
export interface NodeGroup {
  readonly name: string;
  readonly type: NodeType;
  readonly count: number;
}

export interface Nodes {
  /** Node `i` is of the type `pattern[i % pattern.length]`, so a cluster of another size keeps the mix. */
  readonly pattern: readonly NodeType[];
  /** The size of the cluster that the workload ran on, as far as that is known. */
  readonly ownCount: number;
  /** Those of a node file. */
  readonly groups?: readonly NodeGroup[] | undefined;
}

interface NodeOptions extends Pick<SimulateOptions, "nodeSize" | "nodeCounts" | "master"> {
  /** Whether partitions share nodes that have to be estimated. */
  readonly onePool: boolean;
}

const SLS_NODE: Resources = { cpu: 10, memory: 10_240 };
const COMMON_RESOURCES = ["cpu", "memory", "disk", "gpu"];
const HADOOP_FORMATS = ["synth", "sls", "rumen"];
/** A cluster of unknown size is made busy enough for policies to matter. */
const TARGET_LOAD = 0.8;

/** Works out the nodes from the options, then the workload's file, then its jobs. */
export function planNodes(
  survey: Survey,
  options: NodeOptions,
  assume: Assume,
  cluster: Cluster = survey.workload.cluster ?? {},
): Nodes {
  const { nodes, processors, nodeSize: ownSize } = cluster;
  const { nodeCount = nodes?.reduce((sum, { count = 1 }) => sum + count, 0) } = cluster;
  checkResourceNames(options.nodeSize ?? {}, survey, "A node's resource");
  checkResourceNames(options.master ?? {}, survey, "A master's resource");
  const nodeSize =
    ownSize && options.nodeSize?.cpu === undefined ? { ...ownSize, ...options.nodeSize } : options.nodeSize;
  if (processors !== undefined && nodeSize?.cpu === undefined && nodes === undefined) {
    const count = Math.min(processors, nodeCount ?? (survey.oneProcessorTasks ? processors : 1));
    if (nodeCount === undefined) {
      const layout = count === 1 ? "are all on one node" : "are each a node";
      assume(`The workload gives no number of nodes, so its ${plural(processors, "processor")} ${layout}.`);
    }
    return { pattern: shareOut(processors, count, nodeSize), ownCount: count };
  }
  const history = survey.hasShapes ? survey.history : undefined;
  const hasPartitions = survey.jobsWithoutPartition === 0 && survey.partitions.size > 1 && !options.onePool;
  if (history && hasPartitions && nodeSize?.cpu === undefined) return nodesByPartition(history, nodeSize, assume);

  const size = usualSize(survey, nodes, nodeSize, nodeCount !== undefined, assume);
  const groups = nodes && groupsOf(nodes, size, cluster.nonExclusiveLabels ?? []);
  const pattern = groups ? takingTurns(groups) : [{ resources: size }];
  const stated = nodeCount ?? (processors && Math.ceil(processors / size.cpu!));
  // Whoever gives both the nodes and their size is describing the real cluster.
  const given = nodeSize?.cpu === undefined ? undefined : options.nodeCounts?.[0];
  return {
    pattern,
    groups,
    ownCount: stated ?? given ?? estimateCount(survey, size, options.nodeCounts ? () => {} : assume),
  };
}

/** Equal nodes share one type, so that a cluster has few. */
function groupsOf(nodes: readonly ClusterNode[], size: Resources, sharedLabels: readonly string[]): NodeGroup[] {
  const types = new Map<string, NodeType>();
  return nodes.map(({ name, count = 1, resources, partitions, gpuModel, features, labels: [label] = [] }) => {
    const key = JSON.stringify([resources, partitions, gpuModel, features, label]);
    const gpuModels = gpuModel ? [gpuModel] : undefined;
    const type = types.get(key) ?? {
      resources: { ...size, ...resources },
      partitions,
      gpuModels,
      features,
      label,
      isLabelShared: label !== undefined && sharedLabels.includes(label),
    };
    types.set(key, type);
    return { name, type, count };
  });
}

/** Groups take turns in proportion to their counts, so that a smaller cluster has the same mix. */
export function takingTurns(groups: readonly NodeGroup[]): NodeType[] {
  checkLimit("The number of nodes", countOf(groups), "nodes");
  return groups
    .flatMap(({ type, count }) => Array.from({ length: count }, (_, index) => ({ type, turn: index / count })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ type }) => type);
}

export function countOf(groups: readonly NodeGroup[]): number {
  return groups.reduce((sum, { count }) => sum + count, 0);
}

function nodesByPartition(history: History, rest: Resources | undefined, assume: Assume): Nodes {
  const groups = [...groupBy(history, "partition")].map(([name, jobs]): NodeGroup => {
    const resources = { ...nodeForLargestTask(jobs), ...rest };
    return { name, type: { resources, partitions: [name] }, count: nodesToHold(jobs, resources) };
  });
  const sizes = groups
    .toSorted((a, b) => b.count - a.count)
    .map(({ name, type, count }) => `${name} ${formatNumber(count)} × ${formatResources(type.resources)}`);
  assume(
    `The nodes are not given, so each partition has its own, as large as its largest task and enough to run its jobs when they really ran: ${formatNames(sizes, 8)}.`,
  );
  return { pattern: takingTurns(groups), ownCount: countOf(groups), groups };
}

/** A misspelt name would otherwise limit nothing, and the run would look right. */
function checkResourceNames(size: Resources, { demands }: Survey, what: string): void {
  const known = [...new Set([...COMMON_RESOURCES, ...demands.keys()])];
  for (const name of Object.keys(size)) checkOneOf(name, known, what);
}

function shareOut(processors: number, count: number, rest: Resources | undefined): NodeType[] {
  const cpu = Math.floor(processors / count);
  const [small, large] = [cpu, cpu + 1].map((each) => ({ resources: { cpu: each, ...rest } }));
  const extra = processors - cpu * count;
  if (extra === 0) return [small!];
  return Array.from({ length: count }, (_, index) => ((index * extra) % count < extra ? large! : small!));
}

/** What a node has where its own entry does not say. */
function usualSize(
  survey: Survey,
  nodes: Cluster["nodes"],
  nodeSize: Resources | undefined,
  counted: boolean,
  assume: Assume,
): Resources {
  const usual = counted && survey.workload.format !== "swf" ? SLS_NODE : sizeForLargestTask(survey);
  const gives = ({ resources = {} }: ClusterNode, name: string): boolean => Object.hasOwn(resources, name);
  // A size with processors is whole, unless that would leave some nodes without what the others have.
  const isWhole =
    nodeSize?.cpu !== undefined ||
    (!HADOOP_FORMATS.includes(survey.workload.format) && nodes?.every((node) => gives(node, "cpu")));
  const isNeeded = (name: string): boolean => !isWhole || (nodes?.some((node) => gives(node, name)) ?? false);
  const size = { ...only(usual, Object.keys(usual).filter(isNeeded)), ...nodeSize };
  const isAssumed = (name: string): boolean =>
    nodeSize?.[name] === undefined && !nodes?.every((node) => gives(node, name));
  if (Object.keys(size).some(isAssumed)) assume(`Where its size is not given, a node has ${formatResources(size)}.`);
  if (nodes?.some((node) => Object.keys(nodeSize ?? {}).some((name) => gives(node, name)))) {
    assume("A node keeps the size that its file gives it; the stated size only fills in the rest.");
  }
  if (nodes?.some(({ labels = [] }) => labels.length > 1)) {
    assume("In YARN a node has one label, so only the first of a node's labels counts.");
  }
  return size;
}

/** Nothing is known of the cluster, except that it could run the jobs. */
function sizeForLargestTask({ workload, demands }: Survey): Resources {
  const least = HADOOP_FORMATS.includes(workload.format) ? SLS_NODE : { cpu: 1 };
  const hasGpus = demands.has("gpu") && workload.cluster?.nodes === undefined;
  const raised = Object.entries({ ...least, ...(hasGpus && { gpu: 1 }) }).map(([name, amount]) => [
    name,
    Math.max(amount, Math.ceil(demands.get(name)?.largest ?? 0)),
  ]);
  return Object.fromEntries(raised);
}

function estimateCount(survey: Survey, size: Resources, assume: Assume): number {
  const { history } = survey;
  const spanMs = Math.max(1, survey.idealEndMs - survey.firstSubmitMs);
  const peakCpu = history && peakUse(history).cpu;
  const forPeak = Math.max(1, roundUp((peakCpu ?? 0) / size.cpu!));
  let forLoad = history && survey.hasShapes ? nodesToHold(history, size) : forPeak;
  let forGangs = survey.mostNodes;
  for (const [name, amount] of Object.entries(size)) {
    const { work = 0, gangs = [] } = survey.demands.get(name) ?? {};
    if (peakCpu === undefined) forLoad = Math.max(forLoad, Math.ceil(work / spanMs / TARGET_LOAD / amount));
    for (const [each, width] of gangs) {
      if (each <= amount) forGangs = Math.max(forGangs, Math.ceil(width / copiesIn(name, amount, each)));
    }
  }
  const count = Math.max(forLoad, forGangs);
  let why = `for a load of at most ${100 * TARGET_LOAD}%`;
  if (forGangs > forLoad) why = "for the widest job";
  else if (forLoad > forPeak && peakCpu !== undefined) why = "to run the jobs when they really ran";
  else if (peakCpu !== undefined)
    why = `for the ${formatNumber(peakCpu)} processors that the trace has in use at its peak`;
  assume(`The cluster's size is not given, so it has ${plural(count, "node")}: enough ${why}.`);
  return count;
}
