import type { Strategy } from "@schedkit/executor-selector";
import {
  checkAmount,
  checkArray,
  checkBoolean,
  checkFunction,
  checkKeys,
  checkName,
  checkOneOf,
  checkOptionalString,
  checkPositive,
  checkPositiveCount,
  checkRecord,
  checkString,
  checkStrings,
  invalid,
} from "@schedkit/internal/checks";
import type { QueueTreeConfig } from "@schedkit/ordering-policy";
import type { SlurmSite } from "@schedkit/ordering-policy/slurm";
import { ORDER_NAMES } from "@schedkit/scheduler";
import type { ClusterNode, Resources } from "@schedkit/synth-workload";
import { checkLimit } from "./limits.js";
import {
  type CustomPolicy,
  POLICY_NAMES,
  type PolicyName,
  STRATEGY_NAMES,
  type StrategyName,
} from "./plan/policies.js";
import { GOAL_FIGURES, type Goal } from "./results.js";
import { checkSiteRules, type SiteRules } from "./site/rules.js";

/** A queue config to compare with others. */
export interface NamedQueues {
  /** What the results call this config, such as its file's name. */
  readonly name: string;
  readonly config: QueueTreeConfig;
}

/** A Slurm site to compare with others, and what the results call it. */
export interface NamedSlurmSite {
  readonly name: string;
  /** From `parseSlurmConf` in `@schedkit/ordering-policy/slurm`. */
  readonly site: SlurmSite;
}

/** A set of nodes to compare with others, and what the results call it. */
export interface NamedFleet {
  readonly name: string;
  /** Types of node with counts, as `parseNodeFile` gives them. */
  readonly nodes: readonly ClusterNode[];
  /** The labels whose idle nodes other jobs may borrow, which `parseNodeFile` gives too. */
  readonly nonExclusiveLabels?: readonly string[] | undefined;
}

/** Site rules to compare with others, and what the results call them. */
export interface NamedSiteRules {
  readonly name: string;
  readonly rules: SiteRules;
}

/** Makes nodes fail at random, and come back. */
export interface Failures {
  /** The mean time between failures of one node. */
  readonly everyMs: number;
  /** How long a failed node stays away. Default 10 minutes. */
  readonly repairMs?: number | undefined;
}

/** A time in which nodes run nothing. The scheduler knows of it from the start. */
export interface Maintenance {
  /** The time after the first submission, in ms, or a date if the trace has dates. */
  readonly start: number | Date;
  readonly lengthMs: number;
  /** The name of a partition or of a type of node. Default: all nodes. */
  readonly on?: string | undefined;
}

/** What `onProgress` is told while a simulation runs. */
export interface Progress {
  /** The label of the run that reports. Several may be under way. */
  readonly run: string;
  /** Over all runs. The total grows while a search for a size goes on. */
  readonly jobsDone: number;
  readonly jobsTotal: number;
  /** Those of this run that wait or run now, which is what takes memory. */
  readonly activeTasks: number;
}

/** There is a run for every combination of the lists' items. */
export interface SimulateOptions {
  /** Default: `configured` with `queues`; `fcfs`, `easy` and `fifo` for gangs; else `fifo`, `fair` and one more. */
  readonly policies?: readonly (PolicyName | CustomPolicy)[] | undefined;
  /** Default: `bin-pack` where jobs state their number of nodes or ask for GPUs, and else `spread`. */
  readonly strategies?: readonly (StrategyName | Strategy)[] | undefined;
  /** Default: what the workload says, or else an estimate. */
  readonly nodeCounts?: readonly number[] | undefined;
  /** Default: a queue of equal weight for each name in the workload. */
  readonly queues?: readonly NamedQueues[] | undefined;
  /** Slurm sites: their nodes and partitions, and the rules of the policy `slurm`, which is then the default. */
  readonly slurm?: readonly NamedSlurmSite[] | undefined;
  /** Clusters in place of the workload's. */
  readonly fleets?: readonly NamedFleet[] | undefined;
  /** Factors on the arrival rate. Default 1. */
  readonly rates?: readonly number[] | undefined;
  /** What each node has, unless a node file says otherwise. */
  readonly nodeSize?: Resources | undefined;
  /** Gives each job that states none a YARN application master of this size. Default: such jobs have none. */
  readonly master?: Resources | undefined;
  /** The field of a job that names its queue. Default `queue`. */
  readonly queueBy?: "queue" | "user" | undefined;
  /** Lets a queue take back its guarantee once a task has waited `afterMs` (default 15 seconds). */
  readonly preemption?: boolean | { readonly afterMs: number } | undefined;
  readonly failures?: Failures | undefined;
  /** How many waiting jobs conservative backfill looks at, which may be Infinity. Default 500, or a Slurm site's own. */
  readonly depth?: number | undefined;
  /** Each job that has a deadline asks to be promised room. One that is refused runs without a promise, as in SLS. */
  readonly reservations?: boolean | undefined;
  readonly maintenance?: readonly Maintenance[] | undefined;
  /** For node failures and random placement. Default 0. */
  readonly seed?: number | undefined;
  /** In place of `seed`: each run is made once for each, which gives its figures confidence intervals. */
  readonly seeds?: readonly number[] | undefined;
  /** False for none. Default: inferred, if the trace has recorded starts and there is no `queues` or `slurm`. */
  readonly siteRules?: SiteRules | readonly NamedSiteRules[] | false | undefined;
  /** Searches for the fewest nodes that meet it, starting from the one size in `nodeCounts` if that is given. */
  readonly goal?: Goal | undefined;
  /** In Node, how many threads play runs, the calling one included. Default: one for each core, if the runs are long. */
  readonly threads?: number | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

const KEYS = [
  ...["policies", "strategies", "nodeCounts", "queues", "rates", "nodeSize", "master", "queueBy"],
  ...["preemption", "failures", "seed", "seeds", "siteRules", "goal", "onProgress", "slurm", "fleets"],
  ...["depth", "reservations", "maintenance", "threads"],
];

/** `check` returns what tells an item from the others. */
function checkList<Item>(list: readonly Item[] | undefined, label: string, check: (item: Item) => unknown): void {
  if (list === undefined) return;
  if (checkArray(list, label).length === 0) throw new TypeError(`${label} must be a list of at least one`);
  const seen = new Set<unknown>();
  for (const key of list.map(check)) {
    if (seen.has(key)) throw new RangeError(`${key} is listed twice among the ${label}`);
    seen.add(key);
  }
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

function checkNamed<Item extends { readonly name: string }, Key extends keyof Item & string>(
  list: readonly Item[] | undefined,
  label: string,
  key: Key,
  check: (value: Item[Key], name: string) => unknown,
  optionalKeys: readonly string[] = [],
): void {
  checkList(list, label, (item) => {
    checkKeys(item, ["name", key, ...optionalKeys], `Each of ${label}`);
    check(item[key], checkString(item.name, `The name of each of ${label}`));
    return item.name;
  });
}

function checkFleet(nodes: readonly ClusterNode[], fleet: string): void {
  if (checkArray(nodes, `The nodes of ${fleet}`).length === 0) throw new RangeError(`${fleet} has no nodes`);
  for (const node of nodes) {
    checkKeys(
      node,
      ["name", "count", "rack", "resources", "gpuModel", "partitions", "features", "labels"],
      `A node of ${fleet}`,
    );
    const { name, count = 1, resources = {}, gpuModel, partitions = [], features = [] } = node;
    const label = `${checkString(name, `A node's name in ${fleet}`)} in ${fleet}`;
    checkPositiveCount(count, `The count of ${label}`);
    for (const each in checkRecord(resources, `The resources of ${label}`))
      checkAmount(resources[each], `The ${each} of ${label}`);
    checkOptionalString(gpuModel, `The gpuModel of ${label}`);
    checkStrings(partitions, `the partitions of ${label}`);
    checkStrings(features, `the features of ${label}`);
  }
}

function checkSites(options: SimulateOptions): void {
  const { slurm, fleets, siteRules } = options;
  checkNamed(slurm, "slurm", "site", (site, name) => {
    if (!isList(site?.nodeTypes) || !site.scheduling) invalid(`The site ${name}`, "what parseSlurmConf returns", site);
  });
  checkNamed(fleets, "fleets", "nodes", checkFleet, ["nonExclusiveLabels"]);
  for (const { name, nonExclusiveLabels = [] } of fleets ?? [])
    checkStrings(nonExclusiveLabels, `the nonExclusiveLabels of ${name}`);
  for (const other of ["fleets", "queues", "nodeSize", "master"] as const) {
    if (slurm && options[other])
      throw new TypeError(`A Slurm site has its own nodes and rules, so give slurm or ${other}, not both`);
  }
  if (isList(siteRules)) checkNamed(siteRules, "siteRules", "rules", checkSiteRules);
  else if (siteRules !== undefined && siteRules !== false) checkSiteRules(siteRules);
}

function checkPolicy(policy: PolicyName | CustomPolicy): string {
  if (typeof policy !== "object" || policy === null) return checkOneOf(policy, POLICY_NAMES, "A policy");
  const name = checkName(policy.name, "The name of a policy of your own");
  if (POLICY_NAMES.includes(name as PolicyName)) throw new RangeError(`${name} is the name of a built-in policy`);
  checkFunction(policy.key, `The key of the policy ${name}`);
  checkOneOf(policy.order ?? "backfill", ORDER_NAMES, `The order of the policy ${name}`);
  return name;
}

function checkStrategy(strategy: StrategyName | Strategy): string {
  if (typeof strategy !== "object" || strategy === null) return checkOneOf(strategy, STRATEGY_NAMES, "A strategy");
  const name = checkName(strategy.name, "The name of a strategy of your own");
  checkFunction("rank" in strategy ? strategy.rank : strategy.score, `The rank or the score of the strategy ${name}`);
  return name;
}

function checkSeed(seed: number): number {
  return Number.isSafeInteger(seed) ? seed : invalid("seed", "a whole number", seed);
}

function checkGoal(goal: Goal, { nodeCounts = [] }: SimulateOptions): void {
  checkKeys(goal, ["wait", "underMs", "eachQueue", "nodeType"], "goal");
  checkOneOf(goal.wait, GOAL_FIGURES, "goal.wait");
  checkAmount(goal.underMs, "goal.underMs");
  checkBoolean(goal.eachQueue ?? false, "goal.eachQueue");
  checkOptionalString(goal.nodeType, "goal.nodeType");
  if (nodeCounts.length > 1) throw new RangeError("A goal searches for the number of nodes, so give at most one");
}

function checkBackfill({ depth = Infinity, reservations = false, maintenance = [] }: SimulateOptions): void {
  if (depth !== Infinity) checkPositiveCount(depth, "depth");
  checkBoolean(reservations, "reservations");
  checkLimit("The number of maintenance windows", checkArray(maintenance, "maintenance").length, "maintenanceWindows");
  for (const window of maintenance) {
    checkKeys(window, ["start", "lengthMs", "on"], "A maintenance window");
    const { start, lengthMs, on } = window;
    checkAmount(start instanceof Date ? start.getTime() : start, "A maintenance window's start");
    checkPositive(lengthMs, "A maintenance window's lengthMs");
    checkOptionalString(on, "A maintenance window's on");
  }
}

/** Throws what `simulate` would for these options, for use before a large workload is read. */
export function checkOptions(options: SimulateOptions): void {
  checkKeys(options, KEYS, "options");
  const { nodeSize = {}, queueBy = "queue", preemption = false, failures, seed = 0, onProgress } = options;
  checkList(options.policies, "policies", checkPolicy);
  checkList(options.strategies, "strategies", checkStrategy);
  checkList(options.nodeCounts, "nodeCounts", (count) => checkPositiveCount(count, "A node count"));
  checkList(options.rates, "rates", (rate) => checkPositive(rate, "A rate"));
  checkList(options.queues, "queues", (queues) => {
    checkKeys(queues, ["name", "config"], "Each of queues");
    checkString(queues.name, "The name of a queue config");
    checkRecord(queues.config, `The queue config ${queues.name}`);
    return queues.name;
  });
  for (const name in checkRecord(nodeSize, "nodeSize")) checkPositive(nodeSize[name], `A node's ${name}`);
  for (const [name, amount] of Object.entries(checkRecord(options.master ?? {}, "master"))) {
    checkAmount(amount, `A master's ${name}`);
  }
  checkOneOf(queueBy, ["queue", "user"], "queueBy");
  if (typeof preemption !== "boolean") {
    checkKeys(preemption, ["afterMs"], "preemption");
    checkAmount(preemption.afterMs, "preemption.afterMs");
  }
  if (failures !== undefined) {
    checkKeys(failures, ["everyMs", "repairMs"], "failures");
    checkPositive(failures.everyMs, "failures.everyMs");
    checkAmount(failures.repairMs ?? 0, "failures.repairMs");
  }
  checkSeed(seed);
  checkList(options.seeds, "seeds", checkSeed);
  checkLimit("The number of seeds", options.seeds?.length ?? 1, "seeds");
  if (options.seeds !== undefined && options.seed !== undefined) throw new TypeError("Give seed or seeds, not both");
  checkSites(options);
  checkBackfill(options);
  if (options.goal !== undefined) checkGoal(options.goal, options);
  if (options.threads !== undefined) checkPositiveCount(options.threads, "threads");
  if (onProgress !== undefined) checkFunction(onProgress, "onProgress");
}
