import type { PlacementRequest, Strategy } from "@schedkit/executor-selector";
import { type SchedulingOptions, usesRunTimes } from "@schedkit/scheduler";
import type { Resources } from "@schedkit/synth-workload";
import type { NamedQueues, SimulateOptions } from "../options.js";
import type { Setup } from "../results.js";
import { countRules, type SiteRules } from "../site/rules.js";
import { scaleRules } from "../site/scale.js";
import { Cluster } from "./cluster.js";
import { keepsOneLine } from "./explain.js";
import type { Layout } from "./layouts.js";
import { planMaintenance, type WindowsByType } from "./maintenance.js";
import type { Assume, Nodes, NodeType } from "./nodes.js";
import {
  type CustomPolicy,
  lightestFirst,
  nameOf,
  orderOf,
  POLICIES,
  type PolicyName,
  STRATEGIES,
  type StrategyName,
} from "./policies.js";
import { planQueues, type QueuePlan, withPolicy } from "./queues.js";
import { Ranking } from "./ranking.js";
import { SlurmRules } from "./slurm-rules.js";
import type { Survey } from "./survey.js";

/** The options that hold for every run. Those left out may hold functions, and a run has its own item in its choice. */
export type RunOptions = Omit<SimulateOptions, "policies" | "strategies" | "queues" | "onProgress">;

/** One combination of the things that are compared. Keep it plain data, or its runs cannot go to other threads. */
export interface Choice {
  readonly label: string;
  readonly policy: PolicyName | CustomPolicy;
  readonly strategy: StrategyName | Strategy;
  readonly config: NamedQueues | undefined;
  readonly site: Layout;
  readonly pattern: readonly NodeType[];
  readonly nodes: number;
  readonly rate: number;
  readonly rules: SiteRules | undefined;
  readonly maintenance: SimulateOptions["maintenance"];
  /** The cluster that the workload ran on, from which the rules' limits grow or shrink. */
  readonly own: Nodes;
}

/** The jobs and the chance of one seed. */
export interface Trial {
  readonly survey: Survey;
  readonly seed: number;
  /** Each submission is put off by up to this long. */
  readonly jitterMs: number;
}

/** All that one run needs. It is played once. */
export interface Scenario extends Trial {
  readonly setup: Setup;
  readonly cluster: Cluster;
  readonly queuePlan: QueuePlan;
  readonly scheduling: Pick<SchedulingOptions, "queues" | "order" | "strategy" | "preemption" | "site" | "depth">;
  /** All jobs stand in one line, whatever their queues. */
  readonly oneLine: boolean;
  /** A pool is one big host and a gang is one big task, where that gives the same schedule. */
  readonly pooled: boolean;
  readonly failures: { readonly everyMs: number; readonly repairMs: number; readonly seed: number } | undefined;
  /** For this run's size and on its clock. */
  readonly rules: SiteRules | undefined;
  readonly ranking: Ranking | undefined;
  readonly slurm: SlurmRules | undefined;
  /** The application master of a job that states none. */
  readonly master: Resources | undefined;
  /** Jobs that have a deadline ask to be promised room. */
  readonly reservations: boolean;
  readonly windows: WindowsByType;
  /** Whether the scheduler goes by the tasks' requested times. */
  readonly needsRunTimes: boolean;
}

/** YARN's wait before a kill, and its interval between searches. */
const PREEMPTION = { afterMs: 15_000, intervalMs: 3000 };
const REPAIR_MS = 600_000;

export function preemptionOf({ preemption = false }: SimulateOptions): typeof PREEMPTION | false {
  return preemption && { ...PREEMPTION, ...(preemption !== true && preemption) };
}

export function failuresOf({ failures }: SimulateOptions): { everyMs: number; repairMs: number } | undefined {
  return failures && { everyMs: failures.everyMs, repairMs: failures.repairMs ?? REPAIR_MS };
}

/** Where a time of the workload falls when its jobs arrive `rate` times as fast. */
export function atRate(ms: number, { firstSubmitMs }: Survey, rate: number): number {
  return rate === 1 ? ms : firstSubmitMs + Math.round((ms - firstSubmitMs) / rate);
}

export function planScenario(choice: Choice, trial: Trial, options: RunOptions, assume: Assume): Scenario {
  const { label, policy, strategy, config, site, nodes, rate, maintenance = [] } = choice;
  const { survey, seed } = trial;
  const [preemption, failures] = [preemptionOf(options), failuresOf(options)];
  const reservations = options.reservations === true && survey.hasDeadlines;
  // A promise must allow for a user's jobs in all partitions. Without backfill, those would then wait for each other.
  const plansSite = reservations && policy === "slurm" && site.slurm?.scheduling.backfill === true;
  const cluster = new Cluster(choice.pattern, nodes, survey, config !== undefined || plansSite, !site.slurm);
  const { master, depth } = options;
  const slurm = site.slurm && new SlurmRules(site.slurm, cluster, depth);
  const hasMasters = master !== undefined || survey.hasMasters;
  const queuePlan = planQueues(config, cluster, survey, hasMasters, assume);
  const rules = rulesFor(choice, cluster);
  const custom = typeof policy === "string" ? undefined : policy;
  const leaf =
    typeof policy === "string" ? POLICIES[policy].leaf(survey.demands.has("memory") ? "memory" : "cpu") : undefined;
  const ranking = custom || (rules && leaf === "fifo") ? new Ranking(survey.jobNames.length, custom) : undefined;
  const leafPolicy = ranking?.policy ?? leaf;
  const windows = planMaintenance(maintenance, site.nodes, survey, (ms) => atRate(ms, survey, rate));
  const order = (policy === "slurm" && slurm?.scheduling.order) || orderOf(policy);
  return {
    ...{ ...trial, cluster, queuePlan, rules, ranking, slurm, master, reservations, windows },
    needsRunTimes: usesRunTimes(order) || reservations || windows.size > 0,
    setup: {
      label,
      policy: nameOf(policy),
      strategy: nameOf(strategy),
      nodes,
      queueConfig: config?.name,
      site: site.name,
      rate,
    },
    failures: failures && { ...failures, seed },
    oneLine: keepsOneLine(policy) && config === undefined,
    // Limits count single allocations, and victims are chosen and GPUs are measured node by node.
    pooled:
      !failures &&
      !preemption &&
      !config &&
      !slurm &&
      !hasMasters &&
      maintenance.every(({ on }) => on === undefined) &&
      cluster.labels.length === 0 &&
      !cluster.limiting.includes("gpu") &&
      cluster.pools.every((pool) => pool.interchangeable),
    scheduling: {
      order,
      queues: leafPolicy === undefined ? queuePlan.config : withPolicy(queuePlan.config, leafPolicy),
      strategy: strategyFor(strategy, cluster, seed),
      preemption,
      ...(policy === "slurm" && slurm?.scheduling),
      ...(depth !== undefined && { depth }),
    },
  };
}

function strategyFor(choice: Choice["strategy"], cluster: Cluster, seed: number): Strategy {
  if (typeof choice !== "string") return choice;
  const sample = (): PlacementRequest[] =>
    cluster.survey.sample.map((job) => ({
      resources: cluster.needsOf(job.stages[0]?.resources ?? {}),
      constraints: cluster.pools[cluster.poolOf(job)]!.constraintsOf({ ...job, nodeCount: 1 }),
    }));
  const strategy = STRATEGIES[choice](seed, sample);
  return cluster.hasWeights && choice === "bin-pack" ? lightestFirst(strategy) : strategy;
}

function rulesFor({ rules, rate, own }: Choice, run: Cluster): SiteRules | undefined {
  const { survey } = run;
  if (rules === undefined || countRules(rules) === 0) return undefined;
  // Rules may come from another stretch of the same site's trace.
  const shiftMs = (rules.startEpochMs ?? Number.NaN) - (survey.workload.startEpochMs ?? Number.NaN) || 0;
  return scaleRules(rules, {
    own: new Cluster(own.pattern, own.ownCount, survey, true),
    run,
    partitionsByUser: survey.partitionsByUser,
    timeOf: (ms) => atRate(ms + shiftMs, survey, rate),
  });
}
