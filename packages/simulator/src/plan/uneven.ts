import type { Job, Resources } from "@schedkit/synth-workload";
import type { Pool } from "./pool.js";
import { isRigid, widthOf } from "./tasks.js";

/**
 * A trace's totals are divided evenly among a job's nodes, but Slurm may give it nodes of different sizes. A job that
 * could never run in equal parts is divided among the largest nodes, in proportion to what each has.
 */
export function dividedToFit(job: Job, pool: Pool): Job {
  const { nodeCount = 1, stages } = job;
  const [stage] = stages;
  if (nodeCount === 1 || stage === undefined || !isRigid(job) || stage.resources.gpu) return job;
  if (pool.holds(stage.resources, nodeCount, pool.constraintsOf(job))) return job;
  const nodes = pool.largestFor(job, nodeCount);
  const offered = (name: string): number => nodes.reduce((sum, node) => sum + node.count * (node.size[name] ?? 0), 0);
  const totals = Object.keys(stage.resources).map((name) => [name, widthOf(job, name)] as const);
  const lacksNodes = nodes.reduce((sum, { count }) => sum + count, 0) < nodeCount;
  if (lacksNodes || totals.some(([name, total]) => offered(name) > 0 && total > offered(name))) return job;
  const partOn = (size: Resources): Resources =>
    Object.fromEntries(
      totals.map(([name, total]) => {
        const measure = offered(name) > 0 ? name : "cpu";
        return [name, (total * (size[measure] ?? 0)) / offered(measure)];
      }),
    );
  const runsOf = (count: number): number[] => new Array<number>(count).fill(stage.taskMs[0]!);
  return {
    ...job,
    stages: nodes.map(({ size, count }) => ({ ...stage, resources: partOn(size), taskMs: runsOf(count) })),
  };
}
