import type { SlurmPartition, SlurmSite } from "@schedkit/ordering-policy/slurm";
import { type SchedulingOptions, type SiteJobDetails, SitePolicy } from "@schedkit/scheduler";
import type { Job, Resources, Stage } from "@schedkit/synth-workload";
import type { ActiveJob } from "../run/active-job.js";
import type { Cluster } from "./cluster.js";
import { modelResourceOf, soleModelOf } from "./gpu-models.js";
import type { Pool } from "./pool.js";
import { dividedToFit } from "./uneven.js";

const NOTHING: Resources = {};

export function siteJobOf({ job, submitMs, eligibleMs }: ActiveJob): SiteJobDetails {
  const { user, account, partition, qos, requestedMs = Infinity } = job;
  const gpuModel = soleModelOf(job);
  return { user, account, partition, qos, submitMs, eligibleMs, timeLimitMs: requestedMs, gpuModel };
}

/** Slurm keeps the names of accounts and QOS in lower case, however they were typed. */
function inLowerCase(job: Job): Job {
  const [account, qos] = [job.account?.toLowerCase(), job.qos?.toLowerCase()];
  return account === job.account && qos === job.qos
    ? job
    : { ...job, ...(account && { account }), ...(qos && { qos }) };
}

/** What a Slurm site makes of the jobs of one run. */
export class SlurmRules {
  /** For the policy `slurm`. The schedulers of all pools share it. */
  readonly scheduling: Pick<
    SchedulingOptions,
    "site" | "order" | "depth" | "queues" | "backfillIntervalMs" | "backfillWindowMs"
  >;
  readonly #policy: SitePolicy;
  readonly #partitions: ReadonlyMap<string | undefined, SlurmPartition>;
  readonly #billingWeights: ReadonlyMap<string | undefined, Resources | undefined>;

  constructor(
    { config, partitions, scheduling }: SlurmSite,
    private readonly cluster: Cluster,
    depth = scheduling.backfillDepth,
  ) {
    // A user who has left is missing from today's dump, but their jobs did run.
    this.#policy = new SitePolicy({ ...config, enforce: { ...config.enforce, associations: false } });
    this.#partitions = new Map(partitions.map((partition) => [partition.name, partition]));
    this.#billingWeights = new Map(config.partitions.map(({ name, billingWeights }) => [name, billingWeights]));
    const { backfill, backfillIntervalMs, backfillWindowMs } = scheduling;
    this.scheduling = {
      site: this.#policy,
      order: backfill ? "conservative" : "strict",
      depth,
      queues: undefined,
      ...(backfill && depth < Infinity && { backfillIntervalMs, backfillWindowMs }),
    };
  }

  /** The job with the site's default account, partition, time limit and memory, and with whole nodes if it must. */
  withDefaults(job: Job): Job {
    const placed = this.#withTerms(this.#inOnePartition(inLowerCase(job)));
    const pool = this.cluster.pools[this.cluster.poolOf(placed)]!;
    return this.#withModelCounted(this.#withSizes(dividedToFit(placed, pool), pool));
  }

  /** Sets what the job's account is charged for each task, where its partition has billing weights. */
  bill({ job, parts }: ActiveJob): void {
    const weights = this.#billingWeights.get(job.partition);
    if (weights === undefined) return;
    const isLargest = this.#policy.site.config.fairShare?.billing === "max";
    const model = modelResourceOf(job);
    for (const part of parts) {
      const { resources } = part.stage;
      part.charge = 0;
      for (const name in weights) {
        const resource = name === model ? "gpu" : name;
        const cost = weights[name]! * (name === "node" ? 1 : (resources[resource] ?? 0));
        part.charge = isLargest ? Math.max(part.charge, cost) : part.charge + cost;
      }
    }
  }

  /** The part of the site that is due to each of these accounts' own users, if no other account has jobs. */
  targetsOf(accounts: readonly string[]): Map<string, number> {
    const rows = this.#policy.fairShare.report(0);
    const parents = new Map(rows.filter(({ user }) => user === undefined).map((row) => [row.account, row.parent]));
    const [withJobs, above] = [new Set(accounts), new Set<string | undefined>()];
    for (let account of accounts as readonly (string | undefined)[]) {
      for (; account !== undefined; account = parents.get(account)) above.add(account);
    }
    const counted = rows.filter(({ user, account }) => (user === undefined ? above : withJobs).has(account));
    const totals = new Map<string | undefined, number>();
    for (const { parent, targetShare } of counted) totals.set(parent, (totals.get(parent) ?? 0) + targetShare);
    const [due, targets] = [new Map<string | undefined, number>(), new Map<string, number>()];
    // Parents come first.
    for (const { account, user, parent, targetShare } of counted) {
      const share = ((due.get(parent) ?? 1) * targetShare) / totals.get(parent)! || 0;
      if (user === undefined) due.set(account, share);
      else targets.set(account, (targets.get(account) ?? 0) + share);
    }
    return targets;
  }

  #inOnePartition(job: Job): Job {
    const partition = job.partition?.includes(",") ? this.cluster.firstPartitionOf(job.partition) : undefined;
    return partition === undefined ? job : { ...job, partition };
  }

  #withTerms(job: Job): Job {
    const { user, account, partition, qos, requestedMs } = job;
    if (account !== undefined && partition !== undefined && requestedMs !== undefined) return job;
    const terms = this.#policy.site.resolve({ user, account, partition, qos, resources: NOTHING, submitMs: 0 });
    return {
      ...job,
      account: terms.account,
      ...(terms.partition !== undefined && { partition: terms.partition }),
      ...(requestedMs === undefined && terms.timeLimitMs < Infinity && { requestedMs: terms.timeLimitMs }),
    };
  }

  /** On a node with several models, a job that names one must not get more GPUs than there are of it. */
  #withModelCounted(job: Job): Job {
    const model = modelResourceOf(job);
    if (model === undefined || !this.cluster.scheduled.includes(model)) return job;
    const counted = (stage: Stage): Stage => ({
      ...stage,
      resources: { ...stage.resources, [model]: stage.resources.gpu ?? 0 },
    });
    return { ...job, stages: job.stages.map(counted) };
  }

  #withSizes(job: Job, pool: Pool): Job {
    const { exclusive, defaultMemoryPerCpu, defaultMemoryPerNode } = this.#partitions.get(job.partition) ?? {};
    const lacksMemory =
      (defaultMemoryPerCpu ?? defaultMemoryPerNode) !== undefined &&
      job.stages.some(({ resources }) => !resources.memory);
    // Without a number of nodes, a task is a processor and not a node's part of the job.
    const takesWholeNodes = exclusive && job.nodeCount !== undefined;
    if (!lacksMemory && !takesWholeNodes) return job;
    const types = pool.typesFor(job);
    const stages = job.stages.map((stage) => {
      const { cpu = 1, memory = defaultMemoryPerNode ?? cpu * (defaultMemoryPerCpu ?? 0) } = stage.resources;
      const fitting = types.filter(({ resources }) => resources.cpu! >= cpu && (resources.memory ?? memory) >= memory);
      const whole =
        takesWholeNodes && fitting.length > 0 ? Math.min(...fitting.map(({ resources }) => resources.cpu!)) : cpu;
      const hasMemory = memory > 0 && this.cluster.limiting.includes("memory");
      return { ...stage, resources: { ...stage.resources, cpu: whole, ...(hasMemory && { memory }) } };
    });
    return { ...job, stages };
  }
}
