import type { QueueTreeConfig } from "@schedkit/ordering-policy";
import type { Resources } from "@schedkit/synth-workload";
import { checkKeys, checkList, checkNumber, checkOneOf, invalid } from "./checks.js";
import { POLICY_NAMES, type PolicyName, STRATEGY_NAMES, type StrategyName } from "./plan/policies.js";

export interface NamedQueues {
  /** What the results call this config, such as its file's name. */
  readonly name: string;
  readonly config: QueueTreeConfig;
}

export interface Failures {
  /** The mean time between failures of one node. */
  readonly everyMs: number;
  /** How long a failed node stays away. Default 10 minutes. */
  readonly repairMs?: number | undefined;
}

export interface Progress {
  /** The label of the run under way. */
  readonly run: string;
  /** Over all runs. */
  readonly jobsDone: number;
  readonly jobsTotal: number;
  /** Those that wait or run now, which is what takes memory. */
  readonly activeTasks: number;
}

/** There is a run for every combination of the lists' items. */
export interface SimulateOptions {
  /** Default: `configured` with `queues`; `fcfs`, `easy` and `fifo` for gangs; else `fifo`, `fair` and one more. */
  readonly policies?: readonly PolicyName[] | undefined;
  /** Default `spread`. */
  readonly strategies?: readonly StrategyName[] | undefined;
  /** Default: what the workload says, or else an estimate. */
  readonly nodeCounts?: readonly number[] | undefined;
  /** Default: a queue of equal weight for each name in the workload. */
  readonly queues?: readonly NamedQueues[] | undefined;
  /** Factors on the arrival rate. Default 1. */
  readonly rates?: readonly number[] | undefined;
  /** What each node has, unless a node file says otherwise. */
  readonly nodeSize?: Resources | undefined;
  /** The field of a job that names its queue. Default `queue`. */
  readonly queueBy?: "queue" | "user" | undefined;
  /** Lets a queue take back its guarantee once a task has waited `afterMs` (default 15 seconds). */
  readonly preemption?: boolean | { readonly afterMs: number } | undefined;
  readonly failures?: Failures | undefined;
  /** For node failures and random placement. Default 0. */
  readonly seed?: number | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

const KEYS = [
  ...["policies", "strategies", "nodeCounts", "queues", "rates", "nodeSize", "queueBy"],
  ...["preemption", "failures", "seed", "onProgress"],
];

/** Throws what `simulate` would for these options, for use before a large workload is read. */
export function checkOptions(options: SimulateOptions): void {
  checkKeys("options", options, KEYS);
  const { nodeSize, queueBy, preemption = false, failures, seed, onProgress } = options;
  checkList("policies", options.policies, (name) => checkOneOf("A policy", name, POLICY_NAMES));
  checkList("strategies", options.strategies, (name) => checkOneOf("A strategy", name, STRATEGY_NAMES));
  checkList("nodeCounts", options.nodeCounts, (count) => checkNumber("A node count", count, "a whole number above 0"));
  checkList("rates", options.rates, (rate) => checkNumber("A rate", rate, "a number above 0"));
  checkList("queues", options.queues, (queues) => {
    checkKeys("Each of queues", queues, ["name", "config"]);
    if (typeof queues.name !== "string") invalid("The name of a queue config", "a string", queues.name);
    checkKeys(`The queue config ${queues.name}`, queues.config);
    return queues.name;
  });
  if (nodeSize !== undefined) {
    checkKeys("nodeSize", nodeSize);
    for (const [name, amount] of Object.entries(nodeSize)) checkNumber(`A node's ${name}`, amount, "a number above 0");
  }
  if (queueBy !== undefined) checkOneOf("queueBy", queueBy, ["queue", "user"]);
  if (typeof preemption !== "boolean") {
    checkKeys("preemption", preemption, ["afterMs"]);
    checkNumber("preemption.afterMs", preemption.afterMs, "a number, 0 or more");
  }
  if (failures !== undefined) {
    checkKeys("failures", failures, ["everyMs", "repairMs"]);
    checkNumber("failures.everyMs", failures.everyMs, "a number above 0");
    checkNumber("failures.repairMs", failures.repairMs ?? 0, "a number, 0 or more");
  }
  checkNumber("seed", seed ?? 0, "a whole number");
  if (onProgress !== undefined && typeof onProgress !== "function") invalid("onProgress", "a function", onProgress);
}
