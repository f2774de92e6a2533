import { show } from "@schedkit/internal/show";
import { WorkloadError } from "../../../errors.js";
import type { Column } from "../../table/table.js";
import { columnsOf as csvColumnsOf } from "../csv/columns.js";

/** The sacct columns that can supply each field, best first. */
const SOURCES = {
  id: ["jobid", "jobidraw"],
  jobName: ["jobname"],
  queue: ["partition", "qos", "account"],
  user: ["user", "uid"],
  submit: ["submit", "eligible", "start"],
  eligible: ["eligible"],
  start: ["start"],
  end: ["end"],
  elapsed: ["elapsed", "elapsedraw"],
  suspended: ["suspended"],
  state: ["state"],
  nodes: ["nnodes", "allocnodes", "reqnodes"],
  nodeList: ["nodelist"],
  cpus: ["ncpus", "alloccpus", "reqcpus"],
  memory: ["reqmem"],
  tres: ["alloctres", "reqtres"],
  gres: ["allocgres", "reqgres"],
  limit: ["timelimit", "timelimitraw"],
  partition: ["partition"],
  qos: ["qos"],
  account: ["account"],
  group: ["group", "gid"],
  features: ["constraints"],
  dependency: ["dependency"],
  submitLine: ["submitline"],
  cluster: ["cluster"],
  reservation: ["reservation"],
} as const;

export type Columns = Partial<Record<keyof typeof SOURCES, Column>>;

const OWN_HEADINGS = new Set<string>(Object.values(SOURCES).flat());
const UNIT_MS = new Map([
  ["elapsedraw", 1000],
  ["timelimitraw", 60_000],
]);
/** What a job used and how it ended, and text about it. None of that bears on what it asked for or on when it ran. */
const BESIDE_THE_POINT =
  /^(?:ave|max|mincpu|tresusage|consumed|cputime|reqcpufreq|resvcpu|plannedcpu|wckey|std)|(?:raw|(?:total|user|system)cpu|(?:assoc|block|reservation)id|exitcode|comment|index)$|^(?:workdir|layout|reason|flags|container|mcslabel|extra|reserved|planned|ntasks|)$/;

/** Lower case, without a width such as `JobName%30`. */
export const plain = (heading: string): string => heading.toLowerCase().replace(/^#|%.*|[\s_]/g, "");

/** `renames` gives the column to use for a field, as in `queue=Account`. */
export function columnsOf(headings: readonly string[], renames: Readonly<Record<string, string>> = {}): Columns {
  const names = headings.map(plain);
  const named = (name: string): Column | undefined => {
    const index = names.indexOf(name);
    return index < 0 ? undefined : { index, heading: headings[index]!, unit: UNIT_MS.get(name) };
  };
  const found = Object.entries(SOURCES).map(([field, sources]) => [field, sources.map(named).find(Boolean)]);
  for (const [field, heading] of Object.entries(renames)) {
    if (field !== "queue" && field !== "user") {
      throw new WorkloadError(`in sacct output only queue and user can be given another column, not ${show(field)}`);
    }
    if (!names.includes(plain(heading))) throw new WorkloadError(`no column is headed ${show(heading)}`);
    found.push([field, named(plain(heading))]);
  }
  return Object.fromEntries(found);
}

const isForeign = (heading: string): boolean =>
  !OWN_HEADINGS.has(plain(heading)) && !BESIDE_THE_POINT.test(plain(heading));

/** The headings of the columns that are not read, although they might matter. */
export function unusedHeadings(headings: readonly string[], columns: Columns): string[] {
  const used = new Set(Object.values(columns).map((column) => column?.index));
  return headings.filter((heading, index) => !used.has(index) && isForeign(heading));
}

/** Whether these are sacct's own column names, as opposed to those of any CSV. */
export function isSacctHeader(headings: readonly string[]): boolean {
  const { submit, cpus, tres, id, elapsed, end } = columnsOf(headings);
  if (submit === undefined) return false;
  const { queue, partition, user, duration, cpu, memory, gpu, nodeCount } = csvColumnsOf(headings).fields;
  if (
    [queue, partition, user, duration, cpu, memory, gpu, nodeCount].some(
      (column) => column && isForeign(column.heading),
    )
  )
    return false;
  return (cpus ?? tres) !== undefined ? (elapsed ?? end) !== undefined : id?.heading === "JobID";
}
