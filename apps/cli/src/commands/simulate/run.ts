import { statSync } from "node:fs";
import { basename } from "node:path";
import { setFlagsFromString } from "node:v8";
import { formatCount } from "@schedkit/internal/figures";
import { checkOptions, type Goal, type SimulateOptions, simulate, type WorkloadSource } from "@schedkit/simulator";
import type { Workload } from "@schedkit/synth-workload";
import { UsageError } from "../../shared/failure.js";
import { Progress } from "../../shared/progress.js";
import { inputsOf, openInput, openQuietly } from "../../shared/workload.js";
import type { WorkloadFlags } from "../../shared/workload-flags.js";
import { accountFiles, readFleets, readSlurmSites } from "./cluster-files.js";
import { isModule, withModules } from "./modules.js";
import { checkOutputs, type OutputFlags, showTables, writeFiles } from "./outputs.js";
import { readQueueFiles } from "./queue-files.js";
import { readSiteRuleFiles } from "./site-rules-file.js";

interface Flags
  extends Omit<WorkloadFlags, "seed">,
    OutputFlags,
    Pick<SimulateOptions, "nodeSize" | "master" | "queueBy" | "depth" | "reservations" | "maintenance" | "threads"> {
  readonly policy?: string[];
  readonly strategy?: string[];
  readonly seed?: bigint[];
  readonly goal?: Goal;
  readonly nodeType?: string;
  readonly siteRules?: string[] | false;
  readonly slurm?: string[];
  readonly accounts?: string[];
  readonly fleet?: string[];
  readonly nodes?: number[];
  readonly queues?: string[];
  readonly rate?: number[];
  readonly preemption?: boolean;
  readonly preemptAfter?: number;
  readonly failEvery?: number;
  readonly repair?: number;
}

/** V8 lets its heap grow to several times what is live. With many tasks, that is worth some speed to prevent. */
const HEAP_GROWTH = [
  { activeTasks: 20_000, percent: 100 },
  { activeTasks: 300_000, percent: 30 },
];

/** Without policies, queue files, a Slurm site or a goal, several policies are compared. */
function asksForSeveralRuns(flags: Flags): boolean {
  const { policy, queues, strategy, nodes, rate, goal, slurm, accounts, fleet, siteRules } = flags;
  const lists = [policy, queues, strategy, nodes, rate, slurm, accounts, fleet, siteRules || []];
  return !(policy ?? queues ?? slurm ?? goal) || lists.some((items = []) => items.length > 1);
}

function checkClusterFlags({ slurm, accounts, fleet, nodeFile, nodeSize, queues, master }: Flags): void {
  if (accounts && !slurm) throw new UsageError("--accounts needs --slurm");
  if (fleet && nodeFile) throw new UsageError("give --fleet or --node-file, not both");
  const rivals = {
    "--fleet": fleet,
    "--node-file": nodeFile,
    "--node-size": nodeSize,
    "--queues": queues,
    "--master": master,
  };
  const [rival] = Object.entries(rivals).find(([, value]) => value !== undefined) ?? [];
  if (slurm && rival) throw new UsageError(`a slurm.conf has its own nodes and rules, so leave out ${rival}`);
}

/** The simulator's own draws take 32 bits, and a spec's seed 64. */
function shortSeed(seed: bigint): number {
  return Number(BigInt.asIntN(32, seed));
}

/** A spec gives other jobs for each seed, so it is opened again for each. */
function sourceOf(first: Workload, path: string | undefined, flags: Flags): WorkloadSource {
  const { seed: seeds = [] } = flags;
  if (first.format !== "synth" || seeds.length < 2) return first;
  if (path === undefined || path === "-" || !statSync(path).isFile()) {
    throw new UsageError("a spec is read once for each seed, so with several seeds it must be a file");
  }
  return (short) => {
    const seed = seeds.find((each) => shortSeed(each) === short);
    return seed === seeds[0] ? first : openQuietly(path, { ...flags, seed });
  };
}

export async function run(path: string | undefined, flags: Flags): Promise<void> {
  const { nodeSize, master, queueBy, preemptAfter, failEvery, repair, seed, goal, nodeType, siteRules } = flags;
  if (repair !== undefined && failEvery === undefined) throw new UsageError("--repair needs --fail-every");
  if (nodeType !== undefined && goal === undefined) throw new UsageError("--node-type needs --goal");
  if (flags.saveSiteRules !== undefined && (siteRules === false || ((flags.queues ?? flags.slurm) && !siteRules))) {
    throw new UsageError("--save-site-rules has nothing to save with --no-site-rules, --queues or --slurm");
  }
  checkClusterFlags(flags);
  const reading = { ...flags, seed: seed?.[0] };
  const modules = [...(flags.policy ?? []), ...(flags.strategy ?? [])].filter(isModule);
  const inputs = [...inputsOf(path, reading), ...(flags.queues ?? []), ...modules, ...(siteRules || [])];
  inputs.push(...(flags.slurm ?? []), ...(flags.accounts ?? []).flatMap(accountFiles), ...(flags.fleet ?? []));
  const slurm = flags.slurm && (await readSlurmSites(flags.slurm, flags.accounts, (file) => inputs.push(file)));
  checkOutputs(flags, inputs, asksForSeveralRuns(flags));
  const files = flags.queues && (await readQueueFiles(flags.queues));
  const limits = [...HEAP_GROWTH];
  let progress: Progress | undefined;
  const options: SimulateOptions = {
    ...{ nodeSize, master, queueBy, slurm },
    depth: flags.depth,
    reservations: flags.reservations,
    maintenance: flags.maintenance,
    fleets: flags.fleet && (await readFleets(flags.fleet, flags.decimal)),
    policies: await withModules(flags.policy),
    strategies: await withModules(flags.strategy),
    nodeCounts: flags.nodes,
    threads: flags.threads,
    queues: files?.queues,
    rates: flags.rate,
    preemption: preemptAfter === undefined ? flags.preemption : { afterMs: preemptAfter },
    failures: failEvery === undefined ? undefined : { everyMs: failEvery, repairMs: repair },
    seeds: seed?.map(shortSeed),
    goal: goal && { ...goal, nodeType },
    onProgress({ jobsDone, jobsTotal, activeTasks }) {
      if (activeTasks > (limits[0]?.activeTasks ?? Infinity)) {
        setFlagsFromString(`--heap-growing-percent=${limits.shift()!.percent}`);
      }
      progress ??= new Progress("Simulating jobs", goal ? undefined : jobsTotal);
      progress.update(jobsDone);
    },
  };
  checkOptions(options);
  const workload = await openInput(path, reading);
  const rules = siteRules && (await readSiteRuleFiles(siteRules, workload.startEpochMs));
  const source = sourceOf(workload, path, flags);
  const simulation = await simulate(source, { ...options, siteRules: rules }).finally(() => progress?.end());

  const skipped = workload.skipped.map(({ reason, count }) => `Rows left out (${reason}): ${formatCount(count)}.`);
  const assumptions = [...simulation.assumptions, ...(files?.notes ?? [])];
  const title = path === undefined || path === "-" ? "Simulation" : `Simulation of ${basename(path)}`;
  // The reader's notes are on the terminal already, but whoever is sent a file must see them too.
  await writeFiles(
    { ...simulation, assumptions: [...assumptions, ...workload.notes, ...skipped] },
    title,
    flags,
    inputs,
  );
  // The tables come last, so that `| head` cannot cut the files short.
  await showTables({ ...simulation, assumptions }, flags);
}
