import type { QueueConfig, QueueTreeConfig } from "@schedkit/ordering-policy";
import { formatNames } from "../format.js";
import type { Cluster } from "./cluster.js";
import type { Assume } from "./nodes.js";

/** The config with the labels of the cluster's nodes. One is shared if either the config or the node file says so. */
export function withNodeLabels(
  config: QueueTreeConfig,
  cluster: Cluster,
  source: string,
  assume: Assume,
): QueueTreeConfig {
  const named = Object.keys(config.nodeLabels ?? {});
  const onNodes = cluster.labels;
  if (onNodes.length === 0) {
    if (named.length === 0) return config;
    assume(
      `No node has a label, so what ${source} sets for ${formatNames(named)} is ignored. A node file gives labels.`,
    );
    return { ...withoutLabels(config), nodeLabels: undefined };
  }
  const absent = named.filter((label) => !onNodes.includes(label));
  if (absent.length > 0) assume(`No node has the label ${formatNames(absent)}, which ${source} names.`);
  return {
    ...config,
    nodeLabels: {
      ...Object.fromEntries(onNodes.map((label) => [label, "exclusive"] as const)),
      ...config.nodeLabels,
      ...Object.fromEntries(cluster.sharedLabels.map((label) => [label, "shared"] as const)),
    },
  };
}

function withoutLabels({
  byLabel,
  accessibleLabels,
  defaultLabel,
  queues,
  onDemand,
  ...rest
}: QueueConfig): QueueConfig {
  const children = queues && Object.entries(queues).map(([name, child]) => [name, withoutLabels(child)]);
  return {
    ...rest,
    queues: children && Object.fromEntries(children),
    onDemand: typeof onDemand === "object" ? withoutLabels(onDemand) : onDemand,
  };
}
