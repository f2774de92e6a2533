import type { Spec, TaskGroup } from "@schedkit/synth-workload";

const QUEUES = 10;
const CORES_PER_NODE = 10;
const TASK_MS = 60_000;

export interface Shape {
  readonly jobs: number;
  readonly nodes: number;
  readonly maps: number;
  readonly reduces: number;
  /** The work that arrives, over what the cluster can do. */
  readonly load: number;
  /** Memory is log-normal, so that nearly every stage has its own size of task. */
  readonly manySizes?: boolean;
}

export const taskCount = ({ jobs, maps, reduces }: Shape): number => jobs * (maps + reduces);

/** MapReduce jobs in ten queues, with Poisson arrivals, log-normal run times and three sizes of task. */
export function mapReduce({ jobs, nodes, maps, reduces, load, manySizes }: Shape): Spec {
  const group = (type: string, count: number): TaskGroup => ({
    type,
    count,
    time: { val: TASK_MS, std: TASK_MS / 2 },
    max_vcores: 1,
    max_memory: manySizes ? { val: 1024, std: 256 } : { discrete: [512, 1024, 1536] },
  });
  const jobsPerHour = (load * nodes * CORES_PER_NODE * 3_600_000) / (TASK_MS * (maps + reduces));
  return {
    num_nodes: nodes,
    num_jobs: jobs,
    rand_seed: 1,
    workloads: Array.from({ length: QUEUES }, (_, index) => ({
      queue_name: `queue${index}`,
      workload_weight: 1,
      arrivals: { jobs_per_hour: jobsPerHour / QUEUES },
      job_classes: [
        { class_weight: 1, user_name: `user${index}`, tasks: [group("map", maps), group("reduce", reduces)] },
      ],
    })),
  };
}

/** Gangs of 1 to 128 on 128 processors, at about three quarters of what they can do. */
export function gangs(jobs: number): Spec {
  const count = { discrete: [1, 2, 4, 8, 16, 32, 64, 128], weights: [27, 10, 14, 10, 10, 20, 7, 2] };
  const tasks = [{ gang: true, count, time: { val: 750_000, std: 2_000_000 }, max_vcores: 1 }];
  return {
    num_nodes: 128,
    num_processors: 128,
    num_jobs: jobs,
    rand_seed: 1,
    workloads: [
      {
        queue_name: "batch",
        workload_weight: 1,
        arrivals: { jobs_per_hour: 28 },
        job_classes: [{ class_weight: 1, tasks }],
      },
    ],
  };
}
