import { formatDuration, plural } from "@schedkit/internal/figures";
import { formatNames, formatResources } from "../format.js";
import { checkLimit } from "../limits.js";
import { isList, type NamedSiteRules, type SimulateOptions } from "../options.js";
import { describeRules, describeScaling, unmatchedNames } from "../site/describe.js";
import { inferRules } from "../site/infer.js";
import { countRules, type SiteRules, shareARule } from "../site/rules.js";
import { Cluster } from "./cluster.js";
import { explainDetails, explainPolicies, explainPreemption, explainReservations } from "./explain.js";
import { planLayouts } from "./layouts.js";
import { explainMaintenance } from "./maintenance.js";
import type { Assume } from "./nodes.js";
import { nameOf, orderOf, type PolicyName } from "./policies.js";
import { type Choice, failuresOf, planScenario, preemptionOf } from "./scenarios.js";
import type { Survey } from "./survey.js";
import { defaultNeeds } from "./tasks.js";

/** All the runs that the options ask for. */
export interface Study {
  /** The cluster that the workload ran on. */
  readonly own: Cluster;
  readonly choices: readonly Choice[];
  /** The nearest to how the trace really ran. */
  readonly replay: Choice;
  readonly rules: SiteRules | undefined;
  readonly rulesAreGiven: boolean;
  /** Whether any of the rules was read off these very jobs, also if it was saved and given back. */
  readonly checksHalves: boolean;
}

export function planStudy(survey: Survey, options: SimulateOptions, assume: Assume): Study {
  const { workload } = survey;
  // Spreading would leave no whole node for the jobs that need one.
  const usualStrategy =
    options.slurm || workload.details?.includes("nodeCount") || survey.demands.has("gpu") ? "bin-pack" : "spread";
  const { policies = defaultPolicies(survey, options), strategies = [usualStrategy], rates = [1] } = options;
  const { queues: configs = [undefined] } = options;
  const sites = planLayouts(survey, options, assume);
  const ownNodes = sites[0]!.nodes;
  const { pattern, ownCount } = ownNodes;
  const given = givenRules(options);
  const lengths = [sites, given, configs, options.nodeCounts, rates, strategies, policies].map(
    (list) => list?.length ?? 1,
  );
  const runs = lengths.reduce((product, length) => product * length);
  checkLimit("The number of runs", runs, "runs");
  checkLimit("The number of jobs in all runs", runs * survey.jobNames.length, "jobsInAllRuns");
  if (policies.includes("configured") && options.queues === undefined) {
    throw new RangeError('The policy "configured" needs a queue config to take the policies from');
  }
  if (policies.includes("slurm") && options.slurm === undefined) {
    throw new RangeError('The policy "slurm" needs a slurm.conf to take the rules from');
  }
  if (options.depth !== undefined && !policies.some((policy) => orderOf(policy) === "conservative")) {
    throw new RangeError('A depth is for conservative backfill, so it needs the policy "conservative" or "slurm"');
  }
  if (survey.usesDefaultNeeds) {
    assume(`Where its needs are not given, a task takes ${formatResources(defaultNeeds(workload))}.`);
  }
  const own = new Cluster(pattern, ownCount, survey, false, !options.slurm);
  explainPolicies(policies, own, options, assume);
  const [preemption, failures] = [preemptionOf(options), failuresOf(options)];
  if (preemption) explainPreemption(preemption.afterMs, policies, survey, options, assume);
  if (failures) {
    const { everyMs, repairMs } = failures;
    assume(`A node fails every ${formatDuration(everyMs)} on average, and is back after ${formatDuration(repairMs)}.`);
  }
  explainReservations(survey, options, assume);
  explainMaintenance(options.maintenance ?? [], survey, assume);
  explainDetails(sites, survey, assume);
  if (strategies.length > 1 && !failures && !preemption && own.pools.every((pool) => pool.interchangeable)) {
    assume("Any free processor does for any task, so the placement strategy makes no difference.");
  }
  const ruleSets = given ?? [{ name: "", rules: inferredRules(own, options) }];
  const { rules } = ruleSets[0]!;

  const choices: Choice[] = [];
  const places = sites.flatMap((site) =>
    (options.nodeCounts ?? [site.nodes.ownCount]).flatMap((nodes) => ruleSets.map((set) => ({ site, nodes, set }))),
  );
  for (const { site, nodes, set } of places) {
    for (const config of configs) {
      for (const rate of rates) {
        for (const strategy of strategies) {
          for (const policy of policies) {
            const differences = [
              (policies.length > 1 || runs === 1) && nameOf(policy),
              strategies.length > 1 && nameOf(strategy),
              sites.length > 1 && site.name,
              ruleSets.length > 1 && set.name,
              configs.length > 1 && config!.name,
              (options.nodeCounts?.length ?? 0) > 1 && plural(nodes, "node"),
              rates.length > 1 && `rate x${rate}`,
            ];
            const label = differences.filter((part) => part !== false).join(", ");
            const { pattern } = site.nodes;
            choices.push({
              label,
              policy,
              strategy,
              config,
              site,
              pattern,
              nodes,
              rate,
              rules: set.rules,
              maintenance: options.maintenance,
              own: ownNodes,
            });
          }
        }
      }
      // A config that cannot be used is refused now, and not after the runs before it.
      if (config ?? site.slurm ?? options.maintenance)
        planScenario(choices.at(-1)!, { survey, seed: 0, jitterMs: 0 }, options, assume);
    }
  }
  for (const { name, rules } of ruleSets) {
    if (rules) explainRules(rules, survey, options, (text) => assume(ruleSets.length > 1 ? `${name}: ${text}` : text));
  }
  const first = choices[0]!;
  const policy = options.slurm ? "slurm" : options.queues ? first.policy : usualPolicy(survey);
  const strategy = strategies.includes(usualStrategy) ? usualStrategy : first.strategy;
  return {
    own,
    choices,
    rules,
    rulesAreGiven: Boolean(options.siteRules),
    checksHalves: countRules(rules) > 0 && (!given || anyIsInferred(given[0]!.rules, own)),
    replay: { ...first, label: "replay", policy, strategy, nodes: ownCount, rate: 1, maintenance: undefined },
  };
}

function givenRules({ siteRules }: SimulateOptions): readonly NamedSiteRules[] | undefined {
  if (!siteRules) return undefined;
  return isList(siteRules) ? siteRules : [{ name: "", rules: siteRules }];
}

/** A config states the site's real rules, and inferred ones would hide a change to those. */
function inferredRules(own: Cluster, { siteRules, queues, slurm }: SimulateOptions): SiteRules | undefined {
  const { history, workload } = own.survey;
  if (history === undefined || siteRules === false || (queues ?? slurm) !== undefined) return undefined;
  return { startEpochMs: workload.startEpochMs, ...inferRules(history, own) };
}

function anyIsInferred(given: SiteRules, own: Cluster): boolean {
  const { history } = own.survey;
  return history !== undefined && shareARule(given, inferRules(history, own));
}

function explainRules(rules: SiteRules, survey: Survey, options: SimulateOptions, assume: Assume): void {
  if (countRules(rules) === 0) return;
  const source = options.siteRules
    ? "as given"
    : `inferred from the recorded starts${rules.users?.length ? "; a user's limit may be only a habit" : ""}`;
  assume(`Jobs are held back by ${plural(countRules(rules), "site rule")}, ${source}.`);
  const unmatched = unmatchedNames(rules, survey);
  if (unmatched.length > 0) assume(`The site rules for ${formatNames(unmatched)} match no job.`);
  for (const sentence of [...describeRules(rules, survey), ...describeScaling(rules)]) assume(sentence);
}

/** What a site with such jobs is likeliest to run. */
function usualPolicy({ hasGangs }: Survey): PolicyName {
  return hasGangs ? "easy" : "fifo";
}

function defaultPolicies(
  survey: Survey,
  { queues, goal, slurm, fleets, siteRules }: SimulateOptions,
): readonly PolicyName[] {
  if (slurm !== undefined) return ["slurm"];
  if (queues !== undefined) return ["configured"];
  if (goal !== undefined || [fleets, siteRules].some((list) => isList(list) && list.length > 1))
    return [usualPolicy(survey)];
  if (survey.hasGangs) return ["fcfs", "easy", "fifo"];
  // With one resource, drf is fair.
  return ["fifo", "fair", survey.demands.size > 1 ? "drf" : "fair-sbw"];
}
