import { show } from "@schedkit/internal/show";
import type { Findings } from "../../reader.js";
import { divide, divideFinely, MAX_SHARED_SIZES, type Tasks } from "../../shape.js";
import { countHosts, gpusOfGres, typedGpusOfTres } from "../../slurm-values.js";
import type { Cells } from "../../table/cells.js";
import { cellAt, type Row } from "../../table/table.js";
import { type Columns, plain } from "./columns.js";

/** The trackable resources that are read, and those that only measure what a job used. */
const KNOWN_TRES = /^(?:cpu|mem|node|billing|energy|vmem|pages|fs\/.*|gres\/gpu(?::.*|mem|util)?|)$/;

export interface Size {
  /** Empty for a job without processors. */
  readonly tasks: readonly Tasks[];
  readonly nodeCount: number | undefined;
  readonly gpuModels: readonly string[] | undefined;
}

/** Reads what a job was given, and works each different request out once. */
export class SacctSizes {
  readonly #known = new Map<string, Size>();

  constructor(
    private readonly columns: Columns,
    private readonly cells: Cells,
    private readonly findings: Findings,
  ) {
    const { cpus, tres, nodes, nodeList } = columns;
    if (!(cpus ?? tres))
      findings.note("there is no NCPUS or AllocTRES column, so a job has one processor on each node");
    else if (!(nodes ?? tres ?? nodeList)) {
      findings.note("there is no NNodes or AllocTRES column, so a job's processors may be on any nodes");
    }
  }

  of(row: Row): Size {
    const { cpus, nodes, memory, tres, gres, nodeList } = this.columns;
    const hosts = (nodes ?? tres) ? "" : cellAt(row, nodeList);
    const key = `${cellAt(row, cpus)}|${cellAt(row, nodes)}|${cellAt(row, memory)}|${cellAt(row, tres)}|${cellAt(row, gres)}|${hosts}`;
    const known = this.#known.get(key);
    if (known) return known;
    const size = this.#read(row, /^none\b/i.test(hosts) ? 0 : countHosts(hosts));
    if (this.#known.size < MAX_SHARED_SIZES) this.#known.set(key, size);
    return size;
  }

  #read(row: Row, hosts: number): Size {
    const { columns } = this;
    const tresText = cellAt(row, columns.tres);
    const tres = new Map(
      tresText
        .toLowerCase()
        .split(",")
        .map((item) => item.trim().split("=") as [string, string]),
    );
    for (const name of tres.keys())
      if (!KNOWN_TRES.test(name)) this.findings.note(`the resource ${show(name)} is ignored`);
    const [leastNodes] = cellAt(row, columns.nodes).split("-");
    const nodeCount =
      this.#amount(leastNodes, "NNodes") || this.#amount(tres.get("node"), "node") || hosts || undefined;
    const unstated = (columns.cpus ?? columns.tres) ? 0 : (nodeCount ?? 1);
    const cpu = this.#amount(cellAt(row, columns.cpus), "NCPUS") || this.#amount(tres.get("cpu"), "cpu") || unstated;
    const counts = { job: 1, cpu, node: nodeCount ?? 1 };
    const allocated = this.cells.memory(tres.get("mem") ?? "", "mem", 1);
    const { mb = 0, per = "job" } =
      (allocated?.mb ? allocated : this.cells.memory(cellAt(row, columns.memory), "ReqMem", 1)) ?? {};
    const [typed, generic] = [typedGpusOfTres(tresText), gpusOfGres(cellAt(row, columns.gres))];
    const gresPer = plain(columns.gres?.heading ?? "") === "reqgres" ? "node" : "job";
    // The plain count includes those by type, such as gres/gpu:a100.
    const gpu = this.#amount(tres.get("gres/gpu"), "gres/gpu") || typed.count || generic.count * counts[gresPer];
    const totals = { cpu, ...(mb && { memory: mb * counts[per] }), ...(gpu && { gpu }) };
    const tasks = cpu <= 0 ? [] : nodeCount ? divide(totals, nodeCount) : divideFinely(totals);
    const gpuModels = typed.models ?? generic.models;
    if (gpuModels && gpuModels.length > 1)
      this.findings.note("a job that had GPUs of several models is read as one for which any of those will do");
    return { tasks, nodeCount, gpuModels };
  }

  /** sacct shortens large counts too: 2K is 2,048. */
  #amount(text: string | undefined, heading: string): number {
    const thousands = text !== undefined && /\dk$/i.test(text);
    const count = this.cells.number(thousands ? text.slice(0, -1) : (text ?? ""), heading) ?? 0;
    return thousands ? Math.round(count * 1024) : count;
  }
}
