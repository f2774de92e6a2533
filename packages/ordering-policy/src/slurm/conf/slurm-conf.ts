import { checkKeys, checkString } from "@schedkit/internal/checks";
import { Site } from "../../site/site.js";
import type { Enforcement } from "../../site/types.js";
import { harmless, Settings } from "../settings.js";
import type { ResourceSetting, SlurmConfOptions, SlurmSite, Unsupported } from "../types.js";
import { pruned } from "../values.js";
import { Nodes, totalOf } from "./nodes.js";
import { defaultMemoryOf, readPartition } from "./partitions.js";
import { readPriority } from "./priority.js";
import { readScheduling } from "./scheduling.js";
import { statementsOf, withDefaults } from "./statements.js";

/** Settings for daemons, logs, security and the launch of tasks. Any other that is not read is reported. */
const HARMLESS = harmless(`
  accountingstor\\w+ acctgather\\w+ auth\\w+ backup\\w+ bcast\\w+ cert\\w+ control\\w+ cpufreq\\w+ cred\\w+ cryptotype
  defaultstorage\\w+ epilog\\w* groupupdate\\w+ healthcheck\\w+ jobacctgather\\w+ jobcomp\\w+ jobcontainer\\w+
  jobcredential\\w+ launch\\w+ mail\\w+ metrics\\w+ mpi\\w+ namespace\\w+ prep\\w+ prolog\\w* propagate\\w+ resume\\w+
  resv(pro|epi)log serializer\\w+ slurm\\w+ srun\\w+ switch\\w+ task\\w+ tls\\w+ unkillablestep\\w+ \\w+timeout
  \\w+parser(type|parameters) suspend(exc\\w+|program|rate) allowspecresourcesusage cachegroups communicationparameters
  corespecplugin debugflags disablerootjobs enforcepartlimits fastschedule firstjobid gpufreqdef grestypes hashplugin
  inactivelimit interactivestepoptions jobfileappend jobrequeue killonbadexit killwait logtimeformat maxarraysize
  maxbatchrequeue maxdbdmsgs maxjobid maxnodecount maxstepcount maxtaskspernode minjobage plugindir plugstackconfig
  privatedata proctracktype rebootprogram reconfigflags returntoservice routeplugin sallocdefaultcommand schedulerport
  schedulertimeslice scronparameters statesavelocation tmpfs trackwckey treewidth usepam vsizefactor waittime
  x11parameters topologyplugin=topology/(flat|default)`);
const RECORD = /^(nodename|nodeset|downnodes|partitionname|frontendname)$/i;

/** Reads the text of a slurm.conf. What the file leaves out gets Slurm's default. */
export function parseSlurmConf(text: string, options: SlurmConfOptions = {}): SlurmSite {
  checkKeys(options, ["include", "accounting"], "options");
  const { include, accounting } = options;
  const statements = statementsOf(checkString(text, "The text of slurm.conf"), include);
  const settings = new Settings("", statements.filter(([head]) => !RECORD.test(head.name)).flat());
  const nodes = new Nodes(statements);
  if (nodes.all().length === 0) throw new RangeError("slurm.conf defines no nodes: it has no NodeName line");
  const { scheduling, wholeNodes, unsupported: ofScheduler } = readScheduling(settings);
  const definedQos = accounting?.config.qos.map(({ name }) => name) ?? [];
  const defaults = { wholeNodes, memory: defaultMemoryOf(settings), definedQos };
  const partitions = withDefaults(statements, "partitionname").map((one) => readPartition(one, nodes, defaults));
  const total = totalOf(nodes.all());
  const config = pruned({
    total,
    partitions: partitions.map((one) => one.config),
    ...accounting?.config,
    ...readPriority(settings),
    enforce: enforcementOf(settings, options),
  });
  // Refuses what only the whole shows, such as a partition that is defined twice.
  new Site(config);
  const onAbsentResources = (all: readonly ResourceSetting[] = []): Unsupported[] =>
    all.filter(({ resource }) => !Object.hasOwn(total, resource)).map(({ name, value }) => ({ name, value }));
  return {
    name: settings.text("ClusterName"),
    config,
    nodeTypes: nodes.types(),
    partitions: partitions.map((one) => one.use),
    scheduling,
    unsupported: [
      settings.unsupported(HARMLESS),
      onAbsentResources(settings.resourceSettings()),
      ofScheduler,
      nodes.unsupported,
      ...partitions.map((one) => [...one.unsupported, ...onAbsentResources(one.resourceSettings)]),
      accounting?.unsupported ?? [],
      onAbsentResources(accounting?.resourceSettings),
    ].flat(),
  };
}

/** Users and QOS are checked only against lists that were given, or every job would be refused. */
function enforcementOf(settings: Settings, { accounting }: SlurmConfOptions): Enforcement {
  const flags = settings.flags(
    "AccountingStorageEnforce",
    /^(associations|limits|qos|safe|all|nosteps|nojobs|none|0|1|2)$/i,
  );
  const any = (...names: string[]): boolean => ["all", ...names].some((name) => flags.includes(name));
  return {
    limits: any("limits", "safe", "2"),
    qos: any("qos") && (accounting?.config.qos.length ?? 0) > 0,
    associations: any("associations", "limits", "qos", "safe", "1", "2") && (accounting?.config.users.length ?? 0) > 0,
  };
}
