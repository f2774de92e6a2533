import { checkOneOf } from "@schedkit/internal/checks";
import { clipped, formatResources, NAME_LENGTH } from "../format.js";
import { LIMITS } from "../limits.js";
import { countOf, type NodeGroup, type NodeType, takingTurns } from "../plan/nodes.js";
import type { Choice } from "../plan/scenarios.js";

/** The clusters among which a search seeks one. */
export interface Range {
  readonly least: number;
  readonly most: number;
  readonly start: number;
  /** What is counted, such as "of 32 cpu". */
  readonly kind: string;
  layout(count: number): Pick<Choice, "pattern" | "nodes">;
}

export function wholeCluster({ pattern, nodes }: Choice): Range {
  const kind = new Set(pattern).size === 1 ? `of ${formatResources(pattern[0]!.resources)}` : "in today's mix";
  return { least: 1, most: LIMITS.nodes, start: nodes, kind, layout: (count) => ({ pattern, nodes: count }) };
}

/** The nodes of a cluster, by type. */
export function groupsIn({ pattern, nodes }: Pick<Choice, "pattern" | "nodes">): NodeGroup[] {
  const counts = new Map<NodeType, number>();
  for (const [index, type] of pattern.entries()) {
    counts.set(type, (counts.get(type) ?? 0) + Math.max(0, Math.ceil((nodes - index) / pattern.length)));
  }
  return [...counts].map(([type, count]) => ({ name: "", type, count }));
}

export function layoutOf(groups: readonly NodeGroup[]): ReturnType<Range["layout"]> {
  // A type stays in the pattern when there is none of it, so that its resources are absent and not unlimited.
  return { pattern: [...takingTurns(groups), ...groups.map(({ type }) => type)], nodes: countOf(groups) };
}

/** The sought nodes keep their own mix, and the others stay. */
export function partOfCluster(sought: readonly NodeGroup[], others: readonly NodeGroup[], kind: string): Range {
  const pattern = takingTurns(sought.map((group) => ({ ...group, count: Math.max(1, group.count) })));
  return {
    least: others.length > 0 ? 0 : 1,
    most: LIMITS.nodes - countOf(others),
    start: Math.max(1, countOf(sought)),
    kind,
    layout: (nodes) => layoutOf([...others, ...groupsIn({ pattern, nodes })]),
  };
}

/** The nodes of this name or, if there are none, those with GPUs of this model. */
export function oneType(groups: readonly NodeGroup[], nodeType: string): Range {
  if (groups.length === 0) throw new RangeError("A goal for one type of node needs a node file that names the types");
  const names = new Set(groups.map((group) => group.name));
  const models = groups.flatMap(({ type }) => type.gpuModels ?? []);
  const model = names.has(nodeType) ? undefined : models.find((each) => each.toLowerCase() === nodeType.toLowerCase());
  const name = checkOneOf(model ?? nodeType, [...new Set([...names, ...models])], "The goal's type of node");
  const isSought = (group: NodeGroup): boolean =>
    names.has(name) ? group.name === name : group.type.gpuModels?.includes(name) === true;
  const sought = groups.filter(isSought);
  const others = groups.filter((group) => !isSought(group));
  const mix = new Set(sought.map(({ type }) => type)).size > 1 ? ", in today's mix" : "";
  return partOfCluster(sought, others, `of the type ${clipped(name, NAME_LENGTH)}${mix}`);
}
