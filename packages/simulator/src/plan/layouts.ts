import type { SlurmSite } from "@schedkit/ordering-policy/slurm";
import type { Resources } from "@schedkit/synth-workload";
import type { SimulateOptions } from "../options.js";
import { type Assume, type Nodes, planNodes } from "./nodes.js";
import { explainSlurm, nodesOfSlurm } from "./slurm-nodes.js";
import type { Survey } from "./survey.js";

const NO_GPUS: Resources = { gpu: 0 };

/** One of the clusters that are compared: a Slurm site, a fleet, or the workload's own. */
export interface Layout {
  readonly name: string | undefined;
  readonly nodes: Nodes;
  readonly slurm: SlurmSite | undefined;
}

/** The first is taken for the one that the workload ran on. */
export function planLayouts(survey: Survey, options: SimulateOptions, assume: Assume): Layout[] {
  const { slurm, fleets, queues } = options;
  const allTypes = [
    ...(slurm ?? []).flatMap(({ site }) => site.nodeTypes),
    ...(fleets ?? []).flatMap(({ nodes }) => nodes),
  ];
  // Where GPUs are stated at all, a cluster that states none has none, and not as many as its jobs want.
  const unstated = allTypes.some(({ resources }) => resources?.gpu) ? NO_GPUS : undefined;
  if (slurm !== undefined) {
    return slurm.map(({ name, site }) => {
      explainSlurm(name, site, survey, assume);
      return {
        name,
        nodes: nodesOfSlurm(name, { ...site, nodeTypes: filledIn(site.nodeTypes, unstated) }),
        slurm: site,
      };
    });
  }
  // A queue config shares one cluster among its queues, which are often the partitions.
  const settings = { ...options, onePool: queues !== undefined };
  if (fleets === undefined) return [{ name: undefined, nodes: planNodes(survey, settings, assume), slurm: undefined }];
  return fleets.map(({ name, nodes, nonExclusiveLabels }) => {
    const cluster = { nodes: options.nodeSize?.gpu ? nodes : filledIn(nodes, unstated), nonExclusiveLabels };
    return { name, nodes: planNodes(survey, settings, assume, cluster), slurm: undefined };
  });
}

function filledIn<Type extends { readonly resources?: Resources }>(
  types: readonly Type[],
  unstated: Resources | undefined,
): Type[] {
  return types.map((type) => (unstated ? { ...type, resources: { ...unstated, ...type.resources } } : type));
}
