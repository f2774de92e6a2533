import { checkKeys } from "@schedkit/internal/checks";
import { expandHostList } from "@schedkit/internal/host-list";
import { isPlainObject } from "@schedkit/internal/plain-object";
import { messageOf, show } from "@schedkit/internal/show";
import { clusterOfNodes } from "../cluster.js";
import { setOwn, withoutAbsent } from "../collections.js";
import { locate, type Warn, WorkloadError } from "../errors.js";
import { checkLimit } from "../limits.js";
import { isRemark } from "../spec/keys.js";
import type { ParseOptions } from "../spec/parse.js";
import type { Cluster, ClusterNode } from "../workload.js";
import { checkAmounts, checkName } from "./check-job.js";
import { JSON_START } from "./detect.js";
import { RESOURCE_PREFIX } from "./formats/csv/columns.js";
import { meaningOf } from "./formats/csv/headings.js";
import { JsonObjects } from "./json-objects.js";
import { asNames, asObjects, asText, type JsonObject } from "./json-values.js";
import { checkReadOptions, type ReadOptions } from "./options.js";
import { gpusOfGres } from "./slurm-values.js";
import { Cells } from "./table/cells.js";
import { notationOf } from "./table/notation.js";
import { checkWidth, findHeader, type Layout, type Row, TableReader, unpadded } from "./table/table.js";

/** The options of `parseNodeFile`. */
export interface NodeFileOptions extends ParseOptions, Pick<ReadOptions, "decimal"> {}

/** The keys that are not resources, in lower case and without spaces or underscores. */
const KEYS = {
  name: "node name nodename hostname host sn type nodetype",
  count: "count nodes numnodes nodecount quantity qty",
  rack: "rack",
  gpuModel: "gpumodel gputype model",
  gres: "gres",
  partitions: "partitions partition",
  features: "features feature",
  labels: "labels label",
};

type Key = keyof typeof KEYS;

function keyOf(written: string): Key | undefined {
  const plain = written.toLowerCase().replace(/[\s_-]/g, "");
  return (Object.keys(KEYS) as Key[]).find((key) => KEYS[key].split(" ").includes(plain));
}

/** The resource that a key such as `vcores`, `memory_gb` or `yarn.io/gpu` stands for, if it is a common one. */
function resourceOf(key: string): { name: string; unit?: number } | undefined {
  const { field, unit, per = "node" } = meaningOf(key) ?? {};
  const name = field === "processors" ? "cpu" : field;
  const isCommon = name === "cpu" || name === "memory" || name === "disk" || name === "gpu";
  return isCommon && (per === "node" || per === "job") ? { name, unit } : undefined;
}

/** Has numbers in brackets, as `gpu[01-08]` does and `a100[80GB]` does not, or lists numbered hosts: `n1,n2`. */
const HOST_LIST = /\[\s*\d[^a-z\]]*(?:\]|$)|^[a-z][\w.-]*\d(?:,\s*[a-z][\w.-]*\d)+$/i;

/** How many nodes an entry stands for. Beside a count, a name that is not a proper host list is only a name. */
function countOf(name: string, stated: number | undefined): number | undefined {
  if (stated === 0 || !HOST_LIST.test(name)) return stated;
  let hosts: number;
  try {
    if (/[^,\s]\s/.test(name)) throw new RangeError(`The host list ${show(name)} has a space in a name`);
    hosts = new Set(expandHostList(name)).size;
  } catch (error) {
    if (stated !== undefined) return stated;
    throw new WorkloadError(`${messageOf(error).replace(/^The/, "the")}; write it like gpu[01-08], or give a count`);
  }
  if (hosts === 1) return stated;
  if (stated === undefined || stated === hosts) return hosts;
  throw new WorkloadError(`${show(name)} names ${hosts} nodes, but its count is ${stated}`);
}

/** The GPUs in a node's generic resources, which must all be of one model. */
function gpusOf(gres: string): { count: number; model: string | undefined } {
  const kinds = gres
    .split(/[\s,;|+]+(?=gpu\b)/i)
    .map(gpusOfGres)
    .filter(({ count }) => count > 0);
  if (new Set(kinds.map(({ models }) => models?.[0]?.toLowerCase())).size > 1) {
    throw new WorkloadError(
      `${show(gres)} has GPUs of several models, but a node file gives each node one model; ` +
        "describe such nodes in a slurm.conf, and give that as --slurm",
    );
  }
  return { count: kinds.reduce((sum, { count }) => sum + count, 0), model: kinds[0]?.models?.[0] };
}

/** Reads the nodes of one file, each given as an object. A row of a table is an object of texts. */
class Nodes {
  readonly list: ClusterNode[] = [];
  readonly nonExclusiveLabels = new Set<string>();
  /** A file has few different keys, however many nodes it has. */
  readonly #meanings = new Map<string, Key | ReturnType<typeof resourceOf>>();

  constructor(
    private readonly cells: Cells,
    private readonly ignore: (key: string) => void,
  ) {}

  add({ resources: nested, ...object }: JsonObject, rack?: string): void {
    const given: Partial<Record<Key, unknown>> = {};
    const resources: Record<string, number> = {};
    for (const [key, value] of Object.entries({
      ...object,
      ...(isPlainObject(nested) ? nested : { resources: nested }),
    })) {
      if ((value ?? "") === "" || isRemark(key)) continue;
      if (!this.#meanings.has(key)) this.#meanings.set(key, keyOf(key) ?? resourceOf(key));
      const meaning = this.#meanings.get(key);
      if (typeof meaning !== "string") this.#addResource(resources, key, value, meaning);
      else if (meaning in given) this.ignore(key);
      else given[meaning] = value;
    }
    // Hadoop's own sample has an empty entry.
    if (Object.keys({ ...given, ...resources }).length === 0) return;
    const gres = gpusOf(asText(given.gres, "gres") ?? "");
    if (gres.count > 0) {
      resources.gpu ??= gres.count;
      if (resources.gpu !== gres.count)
        throw new WorkloadError(`gpu is ${resources.gpu}, but ${show(given.gres)} gives ${gres.count}`);
    }
    checkAmounts(resources);
    const gpuModel = asText(given.gpuModel, "the GPU model") ?? gres.model;
    const name = asText(given.name, "a node's name") ?? `node${this.list.length + 1}`;
    const node = withoutAbsent({
      name,
      count: countOf(name, this.#count(given.count)),
      rack: asText(given.rack, "rack") ?? rack,
      resources: Object.keys(resources).length > 0 ? resources : undefined,
      gpuModel: gpuModel === "nan" ? undefined : gpuModel,
      partitions: asNames(given.partitions, "partitions"),
      features: asNames(given.features, "features"),
      labels: asNames(given.labels, "labels")?.map((label) => this.#label(label)),
    });
    for (const each of [name, ...(node.partitions ?? [])]) checkName(each);
    if (node.count !== 0) this.list.push(node);
  }

  #count(given: unknown): number | undefined {
    if (given === undefined) return undefined;
    const count = this.cells.number(asText(given, "count") ?? "", "count");
    if (count !== undefined && Number.isInteger(count) && count >= 0) return count;
    throw new WorkloadError(`count must be a whole number, 0 or more, got ${show(given)}`);
  }

  /** A label may carry an option, as in "b(exclusive=false)". */
  #label(written: string): string {
    const opening = written.indexOf("(");
    if (opening < 0) return written;
    const label = written.slice(0, opening).trimEnd();
    const exclusive = /^\(\s*exclusive\s*=\s*(true|false)\s*\)\s*$/i.exec(written.slice(opening))?.[1];
    if (exclusive === undefined) {
      throw new WorkloadError(`the label ${show(written)} may only end in (exclusive=true) or (exclusive=false)`);
    }
    if (exclusive.toLowerCase() === "false") this.nonExclusiveLabels.add(label);
    return label;
  }

  #addResource(to: Record<string, number>, key: string, value: unknown, common: ReturnType<typeof resourceOf>): void {
    const { name = key.replace(RESOURCE_PREFIX, ""), unit = 1 } = common ?? {};
    if (!common && !/^-?\d[\d.]*$/.test(String(value))) {
      this.ignore(key);
      return;
    }
    if (Object.hasOwn(to, name)) throw new WorkloadError(`a node gives ${name} twice, the second time as ${show(key)}`);
    const text = asText(value, key) ?? "";
    const amount =
      name === "memory" || name === "disk" ? this.cells.megabytes(text, key, unit) : this.cells.cores(text, key);
    if (amount !== undefined) setOwn(to, name, name === "cpu" ? amount / (1 / unit) : amount);
  }
}

/** Each object is a rack with a list of nodes, or else a node. */
function readJson(text: string, ignore: (key: string) => void): Nodes {
  const nodes = new Nodes(new Cells(notationOf({ decimal: "point" }, false), ","), ignore);
  const objects = new JsonObjects();
  try {
    for (const object of objects.read(text, true)) {
      if (typeof object.nodes !== "object") nodes.add(object);
      else {
        const { rack, nodes: list, ...others } = object;
        for (const key in others) if (!isRemark(key)) ignore(key);
        for (const node of asObjects(list, "nodes") ?? []) nodes.add(node, asText(rack, "rack"));
      }
    }
  } catch (error) {
    throw locate(error, `line ${objects.line}`);
  }
  return nodes;
}

/** The rows below the header, found as those of a trace are. */
function rowsOf(text: string, layout: Layout, warn: Warn | undefined): { row: Row; place: string }[] {
  const rows: { row: Row; place: string }[] = [];
  const commented: string[] = [];
  const reader: TableReader = new TableReader(
    layout,
    { row: (cells) => void rows.push({ row: cells.map(unpadded), place: reader.place() }) },
    {
      commentedOut: () => void commented.push(reader.place()),
      unreadable: (error) => {
        throw locate(error, reader.place());
      },
    },
    true,
  );
  // No row gives a job, so the first step reads them all.
  reader.read(text, true).next();
  if (commented.length > 0) {
    const others = commented.length > 1 ? `, with ${commented.length - 1} more like it` : "";
    warn?.(`${commented[0]} starts with #, so it is left out as a comment${others}`);
  }
  return rows;
}

/** In a heading, # marks the header or means "number of". It does not make a remark, as it does in a JSON key. */
const withoutHash = (heading: string): string => heading.replace(/^#+\s*(?:of\s+)?/i, "");

function readTable(text: string, ignore: (key: string) => void, { decimal, onWarning }: NodeFileOptions): Nodes {
  const layout = findHeader(text, (cells) => {
    const keys = cells.map(withoutHash);
    return keys.some(resourceOf) && keys.filter((key) => keyOf(key) ?? resourceOf(key)).length > 1;
  });
  if (!layout)
    throw new WorkloadError("a node file is JSON, or a table with headings such as name,count,cpu,memory,gpu");
  const { headings, separator } = layout;
  const keys = headings.map(withoutHash);
  const rows = rowsOf(text, layout, onWarning);
  const notation = notationOf({ decimal }, false);
  const cells = new Cells(notation, separator);
  // An amount in any row may show what the mark in 1,024 means.
  notation.decimal.searching = true;
  for (const [column, key] of keys.entries()) {
    if (resourceOf(key)) for (const { row } of rows) cells.plainNumber(row[column] ?? "");
  }
  notation.decimal.searching = false;
  const nodes = new Nodes(cells, ignore);
  for (const { row, place } of rows) {
    if (row[0] === headings[0] && row[1] === headings[1]) continue;
    if (/^(?:grand )?totals?:?$/i.test(row[0] ?? "")) continue;
    try {
      checkWidth(row, layout);
      if (row.length === 1 && row[0]) throw new WorkloadError(`${show(row[0])} is not a row of the table; remove it`);
      nodes.add(Object.fromEntries(keys.flatMap((key, column) => (key ? [[key, row[column]]] : []))));
    } catch (error) {
      throw locate(error, place);
    }
  }
  return nodes;
}

/** Reads a node file: SLS's JSON with an object for each rack, a JSON list of nodes, or a table with a row for each. */
export function parseNodeFile(source: string, options: NodeFileOptions = {}): Cluster {
  checkKeys(options, ["onWarning", "decimal"], "options");
  checkReadOptions({ decimal: options.decimal });
  checkLimit("the node file's length", source.length, "specCharacters");
  const text = source.replace(/^\uFEFF/, "").replace(/\r+\n|\r/g, "\n");
  const ignored = new Set<string>();
  const ignore = (key: string): void => void ignored.add(key);
  const { list, nonExclusiveLabels } = JSON_START.test(text)
    ? readJson(text, ignore)
    : readTable(text, ignore, options);
  if (list.length === 0) throw new WorkloadError("the node file has no nodes");
  for (const key of ignored) options.onWarning?.(`${show(key)} is ignored`);
  return {
    ...clusterOfNodes(list),
    ...(nonExclusiveLabels.size > 0 && { nonExclusiveLabels: [...nonExclusiveLabels] }),
  };
}
