import type { PartitionConfig } from "../../site/types.js";
import { harmless, Settings } from "../settings.js";
import type { ResourceSetting, SlurmPartition, Unsupported } from "../types.js";
import { pruned } from "../values.js";
import { type Nodes, totalOf } from "./nodes.js";
import type { Statement } from "./statements.js";

const HARMLESS = harmless(`
  hidden allocnodes cpubind disablerootjobs gracetime resumetimeout suspendtimeout allowgroups=all`);

/** What partitions take from the rest of the file. */
export interface PartitionDefaults {
  readonly wholeNodes: boolean;
  readonly memory: DefaultMemory;
  /** The names of the QOS that the accounting files define. */
  readonly definedQos: readonly string[];
}

type DefaultMemory = Pick<SlurmPartition, "defaultMemoryPerCpu" | "defaultMemoryPerNode">;

export interface ReadPartition {
  readonly config: PartitionConfig;
  readonly use: SlurmPartition;
  readonly unsupported: readonly Unsupported[];
  readonly resourceSettings: readonly ResourceSetting[];
}

export function defaultMemoryOf(settings: Settings): DefaultMemory {
  const name = settings.find("DefMemPerCPU", "DefMemPerNode")?.name;
  const amount = name && settings.number(name);
  if (!amount) return {};
  return /cpu$/i.test(name) ? { defaultMemoryPerCpu: amount } : { defaultMemoryPerNode: amount };
}

/** Reads one PartitionName line, and tells its nodes that they are in it. */
export function readPartition([head, ...rest]: Statement, nodes: Nodes, defaults: PartitionDefaults): ReadPartition {
  const name = head.value;
  const settings = new Settings(`PartitionName=${name}`, rest);
  const members = nodes.named(settings.find("Nodes"));
  for (const node of members) node.partitions.push(name);
  const names = (key: string): string[] | undefined => {
    const list = settings.list(key)?.map((item) => item.toLowerCase());
    return list?.includes("all") ? undefined : list;
  };
  const qos = settings.find("QOS");
  if (qos && !defaults.definedQos.includes(qos.value.toLowerCase())) settings.report(qos);
  // The older Priority sets both the tier and the factor.
  const priority = settings.number("Priority");
  const config = pruned({
    name,
    isDefault: settings.yes("Default") || undefined,
    total: totalOf(members),
    tier: settings.number("PriorityTier") ?? priority,
    priority: settings.number("PriorityJobFactor") ?? priority,
    billingWeights: settings.weights("TRESBillingWeights"),
    qos: qos?.value.toLowerCase(),
    defaultTimeMs: settings.minutes("DefaultTime"),
    maxTimeMs: settings.minutes("MaxTime"),
    minNodes: settings.number("MinNodes"),
    maxNodes: settings.number("MaxNodes"),
    allowAccounts: names("AllowAccounts"),
    denyAccounts: names("DenyAccounts"),
    allowQos: names("AllowQos"),
    denyQos: names("DenyQos"),
    down: ["down", "inactive"].includes(settings.choice("State", ["up", "down", "inactive"]) ?? "") || undefined,
  });
  const sharing = [
    settings.choice("OverSubscribe", ["no", "exclusive", "force:1"]),
    settings.choice("Shared", ["no", "exclusive", "force:1"]),
    settings.choice("Exclusive", ["no", "node"]),
  ];
  const memory = defaultMemoryOf(settings);
  const use = {
    name,
    nodes: members.map((node) => node.name),
    exclusive: defaults.wholeNodes || sharing.includes("exclusive") || sharing.includes("node"),
    ...(Object.keys(memory).length > 0 ? memory : defaults.memory),
  };
  return { config, use, unsupported: settings.unsupported(HARMLESS), resourceSettings: settings.resourceSettings() };
}
