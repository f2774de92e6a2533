import { formatCount, formatDuration, plural } from "@schedkit/internal/figures";
import { usesRunTimes } from "@schedkit/scheduler";
import type { JobDetails } from "@schedkit/synth-workload";
import { formatNames } from "../format.js";
import type { SimulateOptions } from "../options.js";
import { Cluster } from "./cluster.js";
import type { Layout } from "./layouts.js";
import type { Assume } from "./nodes.js";
import { type CustomPolicy, nameOf, orderOf, type PolicyName } from "./policies.js";
import type { Survey } from "./survey.js";

type Policies = readonly (PolicyName | CustomPolicy)[];

/** Whether, without a queue config, all jobs stand in one line under this policy. */
export function keepsOneLine(policy: Policies[number]): boolean {
  return typeof policy !== "string" || orderOf(policy) !== "overtake";
}

/** Those of the policies under which jobs keep their order, in words. Empty if there are none. */
function orderKeepers(policies: Policies): string {
  return policies.filter(keepsOneLine).map(nameOf).join(" and ");
}

/** Says where a policy does not do, on this workload, what its name suggests. */
export function explainPolicies(
  policies: Policies,
  { survey, pools }: Cluster,
  options: SimulateOptions,
  assume: Assume,
): void {
  const { queues, demands, jobsWithoutRequestedTime, jobsWithoutMemory, jobNames } = survey;
  const ofAll = (count: number): string => `${formatCount(count)} of ${plural(jobNames.length, "job")}`;
  const keepers = orderKeepers(policies);
  if (pools.length > 1 && options.queues === undefined) {
    assume("Partitions that share no nodes are scheduled apart, and never wait for each other.");
  }
  if (queues.size > pools.length && options.queues === undefined && policies.some((policy) => policy !== "slurm")) {
    const share = `With no queue config, the ${formatCount(queues.size)} queues have equal weights`;
    assume(`${share}${keepers && `; under ${keepers} they form one line`}.`);
  } else if (queues.size > 1 && options.queues !== undefined && keepers) {
    assume(`Under ${keepers}, the queue config decides between queues; order of arrival holds within each.`);
  }
  const hasFair = policies.some((policy) => policy === "fair" || policy === "fair-sbw");
  if (!demands.has("memory")) {
    if (hasFair) assume("The workload has no memory figures, so fair measures processors.");
  } else if (jobsWithoutMemory > 0) {
    const effect = hasFair ? ", and fair serves them first" : "";
    assume(`There is no memory figure for ${ofAll(jobsWithoutMemory)}, so they take none${effect}.`);
  }
  const planners = policies
    .filter((policy) => typeof policy !== "string" || (policy !== "slurm" && usesRunTimes(orderOf(policy))))
    .map(nameOf);
  if (jobsWithoutRequestedTime > 0 && planners.length > 0) {
    const know = `${planners.join(" and ")} know${planners.length === 1 ? "s" : ""}`;
    assume(`There is no requested run time for ${ofAll(jobsWithoutRequestedTime)}, so ${know} their real run times.`);
  }
  if (!survey.hasDeadlines && policies.includes("deadline")) {
    assume("No job has a deadline, so the policy deadline is the same as fifo.");
  }
}

export function explainReservations(survey: Survey, options: SimulateOptions, assume: Assume): void {
  const { reservations, maintenance = [], master } = options;
  const reserves = reservations && survey.hasDeadlines;
  if (reserves) {
    assume("A job with a deadline asks for a reservation when it arrives. If it is refused, it runs without one.");
    if (master ?? survey.hasMasters) assume("A job that is promised room has no application master.");
  } else if (reservations) assume("No job has a deadline, so none asks for a reservation.");
  else if (survey.hasDeadlines) assume("Reservations are off, so no job is promised room for its deadline.");
  if ((reserves || maintenance.length > 0) && survey.jobsWithoutRequestedTime > 0) {
    assume("Reservations and maintenance windows go by a job's real run time where it has no requested one.");
  }
}

export function explainPreemption(
  afterMs: number,
  policies: Policies,
  survey: Survey,
  options: SimulateOptions,
  assume: Assume,
): void {
  if (survey.queues.size === 1) {
    assume("Preemption is between queues, and the workload has only one, so nothing is preempted.");
    return;
  }
  const when = afterMs === 0 ? "at once" : `after ${formatDuration(afterMs)}`;
  const keepers = options.queues === undefined ? orderKeepers(policies) : "";
  const except = keepers && `, except under ${keepers}`;
  assume(`A queue below its guarantee evicts others' tasks ${when}${except}. Those start again from nothing.`);
}

const UNUSED_DETAILS: Partial<Record<keyof JobDetails, string>> = {
  suspendedMs: "No job is suspended: each runs for its recorded run time without a break.",
};

/** Says what becomes of each thing that the trace tells about its jobs. What holds for only some clusters names them. */
export function explainDetails(layouts: readonly Layout[], survey: Survey, assume: Assume): void {
  const namesByNote = new Map<string, string[]>();
  for (const { name = "", nodes, slurm } of layouts) {
    const cluster = new Cluster(nodes.pattern, nodes.ownCount, survey, false, !slurm);
    explainNodes(cluster, slurm !== undefined, (note) =>
      namesByNote.set(note, [...(namesByNote.get(note) ?? []), name]),
    );
  }
  for (const [note, names] of namesByNote)
    assume(names.length === layouts.length ? note : `${formatNames(names)}: ${note}`);
  explainJobs(survey, layouts[0]!.slurm !== undefined, assume);
}

function explainNodes(cluster: Cluster, hasSlurm: boolean, assume: Assume): void {
  const { workload, jobsWithSpanningFeatures } = cluster.survey;
  const { details = [], partitions = [] } = workload;
  if (cluster.unlimited.length > 0) {
    assume(`The nodes' size leaves out ${formatNames(cluster.unlimited)}, so no node runs short of that.`);
  }
  const homeless = partitions.filter((name) => !cluster.partitions.has(name));
  if (hasSlurm) {
    const gone = homeless.filter((names) => cluster.firstPartitionOf(names) === undefined);
    if (gone.length > 0) assume(`No node is in the partition ${formatNames(gone)}, so those jobs never run.`);
    if (gone.length < homeless.length) assume("A job that lists several partitions runs in the first that has nodes.");
  } else if (cluster.partitions.size > 0 && homeless.length > 0) {
    assume(`No node is in the partition ${formatNames(homeless)}, so those jobs may run on any node.`);
  } else if (homeless.length > 1) {
    assume(`The ${formatCount(homeless.length)} partitions share all nodes. A node file can give each its own.`);
  }
  if (details.includes("gpuModels") && !cluster.hasGpuModels && cluster.capacity.gpu !== 0) {
    assume("Jobs ask for GPU models, but the nodes name none, so any GPU will do.");
  }
  if (details.includes("features") && !cluster.hasFeatures) {
    assume("Jobs ask for features, but the nodes name none, so any node will do.");
  } else if (jobsWithSpanningFeatures > 0) {
    assume(
      `The features of ${plural(jobsWithSpanningFeatures, "job")} have square brackets or a count. Each node may have any of those in brackets, and with a count any node will do.`,
    );
  }
  if (details.includes("nodeLabel") && cluster.labels.length === 0) {
    assume("Jobs ask for node labels, but the nodes have none, so any node will do.");
  }
}

function explainJobs(survey: Survey, hasSlurm: boolean, assume: Assume): void {
  const {
    heldJobs,
    firstDependants,
    workload: { details = [] },
  } = survey;
  if (details.includes("qos") && !hasSlurm) assume("Without a slurm.conf, a job's QOS gives it no priority or limit.");
  if (details.includes("dependencies")) {
    assume("A job waits for those that it depends on, whether or not they succeed. That counts as waiting.");
  }
  const found = new Set(Array.from(survey.prerequisites(), ([, name]) => name));
  const missing = [...firstDependants.keys()].filter((name) => !found.has(name));
  if (missing.length > 0) {
    assume(`Dependencies on ${formatNames(missing)} are ignored, since no earlier job in the trace has such a name.`);
  }
  if (heldJobs > 0) {
    assume(`The trace has ${plural(heldJobs, "job")} held until a later eligible time. That counts as waiting.`);
  }
  for (const detail of details) if (UNUSED_DETAILS[detail]) assume(UNUSED_DETAILS[detail]);
}
