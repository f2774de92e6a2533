import type { SlurmNodeType, SlurmSite } from "@schedkit/ordering-policy/slurm";
import { formatNames } from "../format.js";
import { only } from "./cluster.js";
import { MODEL_PREFIX, resourceOfModel } from "./gpu-models.js";
import { type Assume, countOf, type Nodes, takingTurns } from "./nodes.js";
import type { Survey } from "./survey.js";

const SETTINGS_NAMED = 10;
/** Slurm's default, as is each figure that a setting is compared with below. */
const HALF_LIFE_MS = 7 * 86_400_000;
/** After so many, little is left of the usage from before the trace. */
const HALF_LIVES_TO_FORGET = 3;

function unlessDefault(value: number, usual: number): number | undefined {
  return value === usual ? undefined : value;
}

function usableTypes({ nodeTypes }: SlurmSite): SlurmNodeType[] {
  return nodeTypes.filter(({ down, partitions }) => !down && partitions.length > 0);
}

/** A type is named as its first node is without its number: `gpu` for `gpu[01-08]`. */
export function nodesOfSlurm(source: string, site: SlurmSite): Nodes {
  // For any other model, choosing the node is enough.
  const sharingNodes = new Set(
    usableTypes(site).flatMap(({ gpuModels, resources }) =>
      gpuModels.map(resourceOfModel).filter((name) => resources[name]! < resources.gpu!),
    ),
  );
  const isScheduled = (name: string): boolean =>
    name.startsWith(MODEL_PREFIX) ? sharingNodes.has(name) : name !== "memory" || site.scheduling.tracksMemory;
  const groups = usableTypes(site).map(
    ({ name, names, count, resources, partitions, features, weight, gpuModels }) => ({
      name: name.replace(/(?<=[^\d_.-])[\d_.-]+$/, ""),
      count,
      type: {
        ...{ names, partitions, features, weight, gpuModels },
        resources: only(resources, Object.keys(resources).filter(isScheduled)),
      },
    }),
  );
  if (groups.length === 0) throw new RangeError(`${source} has no node that is up and in a partition`);
  return { pattern: takingTurns(groups), ownCount: countOf(groups), groups };
}

function explainAccounts({ config: { accounts = [], users = [] } }: SlurmSite, survey: Survey, assume: Assume): void {
  const listed = new Set(["root", ...accounts.map(({ name }) => name)]);
  const known = new Set(users.map(({ name }) => name));
  const members = new Set(users.map(({ name, account }) => `${name} in ${account}`));
  const [unlisted, strangers] = [new Set<string>(), new Set<string>()];
  for (const [written, names] of survey.usersByAccount) {
    const account = written.toLowerCase();
    const pairs = [...names].filter((name) => known.has(name)).map((name) => `${name} in ${account}`);
    if (!listed.has(account)) unlisted.add(account);
    else for (const pair of pairs) if (!members.has(pair)) strangers.add(pair);
  }
  if (unlisted.size > 0) {
    assume(`The accounts do not include ${formatNames([...unlisted])}, so each is put under root with one share.`);
  }
  if (strangers.size > 0) assume(`The accounts do not list ${formatNames([...strangers])}, so each has one share.`);
}

/** Says where a run departs from the site's settings. */
export function explainSlurm(source: string, site: SlurmSite, survey: Survey, assume: Assume): void {
  const { config, scheduling, unsupported } = site;
  const listed = new Set(config.users?.map(({ name }) => name));
  const unlisted = [...survey.users.keys()].filter((name) => !listed.has(name));
  if (listed.size === 0) assume("No accounts are given, so every account and user has one share, and no limit.");
  else if (unlisted.length > 0) assume(`The accounts do not list ${formatNames(unlisted)}, so each has one share.`);
  if (listed.size > 0) explainAccounts(site, survey, assume);
  const outside = site.nodeTypes.flatMap(({ names, down, partitions }) => (down || partitions.length > 0 ? [] : names));
  if (outside.length > 0) assume(`In ${source}, no partition has ${formatNames(outside)}, so no job runs there.`);
  if (listed.size > 0 && !config.qos?.length && survey.workload.details?.includes("qos")) {
    assume(
      "The accounts define no QOS, so none has a priority or a limit. `sacctmgr --parsable2 show qos` lists them.",
    );
  }
  const halfLifeMs = (config.fairShare?.halfLifeMs ?? HALF_LIFE_MS) || Infinity;
  const isShort = survey.lastSubmitMs - survey.firstSubmitMs < HALF_LIVES_TO_FORGET * halfLifeMs;
  if (config.priority?.weights?.fairShare && isShort) {
    assume(
      "Every account starts with no usage. On the real site, fair share also counted jobs from before this trace.",
    );
  }
  const holders = [...(config.accounts ?? []), ...(config.users ?? []), ...(config.qos ?? [])];
  const quotas = holders.flatMap((each) => [
    each.total,
    each.perUser,
    "perAccount" in each ? each.perAccount : undefined,
  ]);
  if (!config.enforce?.limits && (quotas.some(Boolean) || holders.some(({ perJob }) => perJob))) {
    assume(`In ${source}, AccountingStorageEnforce lacks "limits", so no limit of an account, user or QOS applies.`);
  }
  const unused = Object.entries({
    bf_resolution: unlessDefault(scheduling.backfillResolutionMs, 60_000),
    sched_interval: unlessDefault(scheduling.intervalMs, 60_000),
    default_queue_depth: unlessDefault(scheduling.queueDepth, 100),
    bf_max_job_user: scheduling.backfillDepthPerUser,
    bf_max_job_part: scheduling.backfillDepthPerPartition,
    bf_max_job_start: scheduling.backfillMaxStarts,
    "the limits on submitted jobs": quotas.find((quota) => quota?.submittedJobs !== undefined),
  }).flatMap(([name, value]) => (value === undefined ? [] : name));
  const settings = [...new Set([...unsupported.map(({ name }) => name), ...unused])];
  for (let from = 0; from < settings.length; from += SETTINGS_NAMED) {
    assume(
      `With ${source}, these Slurm settings have no effect here: ${settings.slice(from, from + SETTINGS_NAMED).join(", ")}.`,
    );
  }
}
