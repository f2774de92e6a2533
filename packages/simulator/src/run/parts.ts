import { plural } from "@schedkit/internal/figures";
import type { Resources } from "@schedkit/synth-workload";
import type { Constraint, TaskSpecInput } from "@schedkit/task-store";
import { formatResources } from "../format.js";
import { type Cluster, only } from "../plan/cluster.js";
import type { Pool } from "../plan/pool.js";
import type { Scenario } from "../plan/scenarios.js";
import { idealMsOf, isRigid, longestOf, runTimesOf } from "../plan/tasks.js";
import { type ActiveJob, Part } from "./active-job.js";
import type { Sizes } from "./sizes.js";

/** Gives the job a part for each stage, or says why the cluster can never run it. */
export function addParts(active: ActiveJob, scenario: Scenario, sizes: Sizes): string | undefined {
  const { cluster, pooled } = scenario;
  const { job } = active;
  if (job.nodeLabel !== undefined && cluster.labels.length > 0 && !cluster.labels.includes(job.nodeLabel)) {
    return `No node has the label ${job.nodeLabel}`;
  }
  const { pool } = sizes;
  const constraints = pool.constraintsOf(job);
  active.constraints = constraints;
  const parts: Part[] = [];
  let first = 0;
  let after = 0;
  let previous: string | undefined;
  for (const stage of job.stages) {
    const { length } = stage.taskMs;
    if (stage.name !== previous) after = parts.length;
    previous = stage.name;
    if (length === 0) continue;
    const each = sizes.of(stage.resources);
    const together = stage.gang ? length : 1;
    if (!each.fits || ((stage.gang || constraints.length > 0) && !pool.holds(each.needs, together, constraints))) {
      const needs = formatResources(only(each.needs, cluster.scheduled));
      const isConfined = cluster.pools.length > 1 || constraints.some((constraint) => "values" in constraint);
      if (!pool.holds(each.needs, 1, constraints)) {
        active.unsuited = !pool.hasTypeFor(each.needs, constraints);
        if (!cluster.straysRun && job.partition !== undefined && !cluster.partitions.has(job.partition))
          return `No node is up in the partition ${job.partition}`;
        if (pool.typesFor(job).length === 0)
          return "No node that it may use has the features or the GPU model that it asks for";
        return `A task needs ${needs}, more than any node ${isConfined ? "that it may use " : ""}has`;
      }
      const tasks = plural(length, job.nodeCount === undefined ? "task" : "node");
      return `It needs ${tasks} of ${needs} at once, more than ${isConfined ? "it may use" : "the cluster holds"}`;
    }
    const bundle = pooled && stage.gang && allEqual(runTimesOf(job, stage)) ? length : 1;
    const size = bundle === 1 ? each : sizes.bundleOf(each, bundle);
    const startsAtOnce = job.kind === "stream" || stage.delayMs !== undefined;
    parts.push(new Part(active, stage, size, first, bundle, startsAtOnce ? 0 : after));
    first += length / bundle;
  }
  // Slicing drops the spare capacity that pushing leaves.
  active.parts = parts.slice();
  if (!gangsCombine(active, cluster, pool)) return "Its gangs start together, and need more than the cluster holds";
  const master = job.applicationMaster ?? scenario.master;
  return master && addMaster(active, only(master, ["cpu", ...cluster.survey.demands.keys()]), sizes, first);
}

/** Gives the job its application master, as the task after its others, or says why they can never run together. */
function addMaster(active: ActiveJob, resources: Resources, sizes: Sizes, instance: number): string | undefined {
  const { pool } = sizes;
  const size = sizes.of(resources);
  // A limit on each node is for the job's tasks alone.
  const constraints = withoutLimits(active.constraints);
  const fitsBeside = ({ stage, size: { needs }, count }: Part): boolean => {
    const together = stage.gang ? count : 1;
    const isSmaller = Object.entries(size.needs).every(([name, amount]) => amount <= (needs[name] ?? 0));
    if (isSmaller && pool.holds(needs, together + 1, constraints)) return true;
    return pool.holdsAll([size.needs, ...new Array<Resources>(together).fill(needs)], constraints);
  };
  if (!active.parts.every(fitsBeside)) return "The nodes that it may use cannot hold its tasks beside its master";
  const stage = { name: "master", resources, priority: 0, taskMs: [idealMsOf(active.job)] };
  active.master = new Part(active, stage, size, instance, 1, 0);
  active.master.isMaster = true;
  return undefined;
}

function withoutLimits(constraints: readonly Constraint[]): readonly Constraint[] {
  return constraints.filter((constraint) => !("limit" in constraint));
}

/** The scheduler makes one gang of those that wait together, and would wait for ever for one that it cannot arrange. */
function gangsCombine({ parts, constraints }: ActiveJob, cluster: Cluster, pool: Pool): boolean {
  if (parts.length < 2) return true;
  const together = new Map<string, Part[]>();
  for (const part of parts) {
    if (!part.stage.gang) continue;
    const key = `${part.after} ${part.stage.delayMs ?? 0}`;
    if (together.has(key)) together.get(key)!.push(part);
    else together.set(key, [part]);
  }
  const membersOf = ({ stage }: Part): Resources[] =>
    new Array(stage.taskMs.length).fill(cluster.needsOf(stage.resources));
  return [...together.values()].every(
    (gangs) => gangs.length === 1 || pool.holdsAll(gangs.flatMap(membersOf), constraints),
  );
}

function allEqual(runMs: ArrayLike<number>): boolean {
  for (let task = 1; task < runMs.length; task++) if (runMs[task] !== runMs[0]) return false;
  return true;
}

/** Only what the policy reads is set, so that most specs are equal and the store shares them. */
export function specOf({ active, stage, size, runMs, isMaster, after }: Part, scenario: Scenario): TaskSpecInput {
  const { job, parts, queue, submitMs, deadlineMs, constraints } = active;
  const { setup, scheduling, oneLine, ranking } = scenario;
  const spec: { -readonly [Key in keyof TaskSpecInput]: TaskSpecInput[Key] } = {
    resources: size.needs,
    queue: oneLine ? "all" : queue.name,
  };
  if (setup.queueConfig !== undefined) spec.user = job.user;
  if (constraints.length > 0) spec.constraints = isMaster ? withoutLimits(constraints) : constraints;
  if (stage.gang) spec.gang = true;
  if (stage.delayMs) spec.notBeforeMs = submitMs + stage.delayMs;
  if (scheduling.preemption && !active.reserves) spec.preemptible = true;
  if (active.reserves) Object.assign(spec, { reserve: true, deadlineMs, stage: after });
  else if (ranking) spec.deadlineMs = ranking.tagOf(active);
  else if (job.deadlineMs !== undefined && (setup.policy === "deadline" || setup.policy === "configured")) {
    spec.deadlineMs = deadlineMs;
  }
  if (scenario.needsRunTimes) {
    // A time requested for several stages says little about one of them.
    spec.requestedMs = (parts.length === 1 || isRigid(job) ? job.requestedMs : undefined) ?? longestOf(runMs);
  }
  return spec;
}
