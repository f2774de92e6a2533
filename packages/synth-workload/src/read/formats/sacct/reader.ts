import { WorkloadError } from "../../../errors.js";
import { DEFAULT_NAME } from "../../../jobs.js";
import type { Job, Mutable } from "../../../workload.js";
import type { Findings, Reader, TraceStart } from "../../reader.js";
import { gangOf } from "../../shape.js";
import { slurmDependencies } from "../../slurm-values.js";
import { Cells } from "../../table/cells.js";
import {
  cellAt,
  findHeader,
  type Layout,
  namedLayout,
  type Row,
  type RowReader,
  TableReader,
} from "../../table/table.js";
import { setWait, Times } from "../../table/times.js";
import { wholeId } from "../csv/details.js";
import { type Columns, columnsOf, unusedHeadings } from "./columns.js";
import { Records } from "./records.js";
import { SacctSizes } from "./size.js";
import { dependencyOption } from "./submit-line.js";

const HOW_TO_RUN = "run sacct -aXP -o JobID,User,Partition,Submit,Start,Elapsed,State,AllocTRES,Timelimit";
const STEP_NAME = /^(?:batch|extern|interactive)$/;
const STEP_ID = /^([^.]+)\.(?:(\d+)|[a-z]\w*)(?:\+\d*)?$/i;
const UNFINISHED = /^(?:pending|running|suspended|pd|r|s)$/i;
const CANCELLED = /^ca(?:ncelled|$)/i;

class SacctRows implements RowReader {
  readonly #columns: Columns;
  readonly #findings: Findings;
  readonly #records: Records;
  readonly #times: Times;
  readonly #sizes: SacctSizes;
  #count = 0;
  #lastId = "";
  #sawPlainId = false;
  #cluster: string | undefined;

  constructor(layout: Layout, columns: Columns, findings: Findings, start: TraceStart) {
    const { submit, end, elapsed } = columns;
    if (!submit) throw new WorkloadError(`sacct output needs a Submit column; ${HOW_TO_RUN}`);
    if (!elapsed && !(columns.start && end)) {
      throw new WorkloadError(`sacct output needs an Elapsed column, or Start and End; ${HOW_TO_RUN}`);
    }
    const cells = new Cells(start.notation, layout.separator);
    this.#columns = columns;
    this.#findings = findings;
    this.#records = new Records(layout, columns, findings);
    this.#times = new Times(cells, findings, start, true);
    findings.ignoreColumns(unusedHeadings(layout.headings, columns));
    if (submit.index === columns.start?.index)
      findings.note("there is no Submit column, so jobs are taken as submitted when they started");
    this.#sizes = new SacctSizes(columns, cells, findings);
  }

  row(line: string[]): Job | undefined {
    const row = this.#records.add(line);
    if (!row) return undefined;
    const columns = this.#columns;
    const findings = this.#findings;
    const times = this.#times;
    this.#count++;
    const id = this.#jobId(row);
    if (id === undefined) return findings.skip("a step of a job that has a row of its own");
    const state = cellAt(row, columns.state);
    if (UNFINISHED.test(state)) return findings.skip("not finished");
    const submitMs = times.instantMs(row, columns.submit);
    const startMs = times.instantMs(row, columns.start);
    // Elapsed leaves out the time suspended.
    const suspendedMs = times.lengthMs(row, columns.suspended) ?? 0;
    const runMs =
      times.lengthMs(row, columns.elapsed) ??
      (times.instantMs(row, columns.end) ?? 0) - (startMs ?? Number.POSITIVE_INFINITY) - suspendedMs;
    if (runMs <= 0) return findings.skip(CANCELLED.test(state) ? "cancelled" : "no run time");
    if (submitMs === undefined) return findings.skip("no submit time");
    const { tasks, nodeCount, gpuModels } = this.#sizes.of(row);
    if (tasks.length === 0) return findings.skip("no processors");
    const job: Mutable<Job> = {
      name: id || cellAt(row, columns.jobName) || String(this.#count),
      queue: cellAt(row, columns.queue) || DEFAULT_NAME,
      user: wholeId(cellAt(row, columns.user)) || DEFAULT_NAME,
      submitMs,
      durationMs: runMs,
      stages: tasks.map(({ count, resources }) => gangOf(count, resources, runMs)),
    };
    const requestedMs = times.lengthMs(row, columns.limit, 60_000);
    if (requestedMs) job.requestedMs = requestedMs;
    const hasWait = startMs !== undefined && columns.submit?.index !== columns.start?.index;
    setWait(job, hasWait ? startMs - submitMs : undefined, times.instantMs(row, columns.eligible));
    if (suspendedMs > 0) job.suspendedMs = suspendedMs;
    if (nodeCount) job.nodeCount = nodeCount;
    if (gpuModels) job.gpuModels = gpuModels;
    this.#addDetails(job, row);
    this.#noteWhatIsLost(row, id);
    return job;
  }

  isMidRow(): boolean {
    return this.#records.isMidRow();
  }

  end(): undefined {
    this.#records.end();
  }

  /** Undefined for a step, such as 123.batch or 123.0. But 123.0 is also how pandas writes the number of job 123. */
  #jobId(row: Row): string | undefined {
    const { id: column, user, jobName } = this.#columns;
    // A step has no user of its own.
    const lacksUser = user && cellAt(row, user) === "";
    if (!column) return (lacksUser ?? STEP_NAME.test(cellAt(row, jobName))) ? undefined : "";
    const id = cellAt(row, column);
    if (!id.includes(".")) this.#sawPlainId = true;
    else {
      const [step, job, number] = STEP_ID.exec(id) ?? [];
      if (step && (!number || job === this.#lastId || this.#sawPlainId || (lacksUser ?? wholeId(id) === id)))
        return undefined;
    }
    this.#lastId = wholeId(id);
    return this.#lastId;
  }

  #addDetails(job: Mutable<Job>, row: Row): void {
    const { partition, qos, account, group, features, dependency, submitLine } = this.#columns;
    if (cellAt(row, partition)) job.partition = cellAt(row, partition);
    if (cellAt(row, qos)) job.qos = cellAt(row, qos);
    if (cellAt(row, account)) job.account = cellAt(row, account);
    if (cellAt(row, group)) job.group = wholeId(cellAt(row, group));
    if (cellAt(row, features)) job.features = cellAt(row, features);
    // sacct has no column for dependencies, but the command that submitted the job may name them.
    const given = dependency ? cellAt(row, dependency) : submitLine && dependencyOption(cellAt(row, submitLine));
    const dependencies = given && given !== "(null)" ? slurmDependencies(given, this.#findings) : undefined;
    if (dependencies?.length) job.dependencies = dependencies;
  }

  #noteWhatIsLost(row: Row, id: string): void {
    const { cluster, reservation } = this.#columns;
    const findings = this.#findings;
    this.#cluster ??= cellAt(row, cluster);
    if (this.#cluster !== cellAt(row, cluster))
      findings.note("the jobs of several clusters are read as those of one; sacct -M chooses a cluster");
    if (cellAt(row, reservation)) findings.note("some jobs ran in a reservation, and are read like any others");
    if (/\d\+\d/.test(id)) findings.note("the components of a heterogeneous job are read as separate jobs");
  }
}

export function sacctReader(findings: Findings, start: TraceStart): Reader {
  const { head, options } = start;
  const { columns } = options;
  const layout = Array.isArray(columns)
    ? namedLayout(head, columns)
    : findHeader(
        head,
        (cells) => new Set(Object.values(columnsOf(cells)).flatMap((column) => column?.index ?? [])).size >= 2,
      );
  if (!layout) {
    throw new WorkloadError(
      "this sacct output has no header; name its columns in order with --columns (columns), such as JobID,User,Submit,Elapsed,NCPUS",
    );
  }
  // sacct itself never quotes, but a spreadsheet that saved its output may have.
  const quoted = layout.separator !== "|" || head.startsWith('"');
  const renames = Array.isArray(columns) ? {} : (columns as Record<string, string> | undefined);
  const rows = new SacctRows(layout, columnsOf(layout.headings, renames), findings, start);
  return new TableReader(layout, rows, findings, quoted);
}
