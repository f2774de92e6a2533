import { checkKeys, checkNumber } from "../checks.js";
import { clipped, formatCount, plural, REASON_LENGTH } from "../format.js";
import type { Figures, Simulation } from "../results.js";
import { printable } from "./markup.js";
import { type Group, groupsOf, type Metric, queueMetrics, runMetrics, scopeOf, userMetrics } from "./metrics.js";

export interface TextReportOptions {
  /** How many queues and how many users to list, busiest first. Default 5. */
  readonly top?: number | undefined;
}

const NAME_LENGTH = 32;
/** More runs than this are rows, not columns. */
const SIDE_BY_SIDE = 8;

/** The first `textColumns` are aligned to the left, and the rest to the right. */
function table(rows: readonly (readonly string[])[], textColumns: number): string[] {
  const widths = rows[0]!.map((_, column) => rows.reduce((widest, row) => Math.max(widest, row[column]!.length), 0));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

function comparison(simulation: Simulation): string[] {
  const { runs } = simulation;
  const metrics = runMetrics(simulation);
  if (runs.length > SIDE_BY_SIDE) {
    const rows = runs.map((run) => [run.label, ...metrics.map(({ of, format }) => format(of(run)))]);
    return table([["", ...metrics.map(({ brief }) => brief)], ...rows], 1);
  }
  // Each setting in a label gets a line, which keeps the columns narrow.
  const labels = runs.map(({ label }) => label.split(", "));
  const headings = Array.from({ length: Math.max(...labels.map(({ length }) => length)) }, (_, line) => [
    "",
    ...labels.map((parts) => parts[line] ?? ""),
  ]);
  return table(
    [...headings, ...metrics.map(({ label, of, format }) => [label, ...runs.map((run) => format(of(run)))])],
    1,
  );
}

function breakdown<Subject extends Figures>(
  noun: string,
  { groups, total }: { groups: readonly Group<Subject>[]; total: number },
  metrics: readonly Metric<Subject>[],
): string[] {
  if (total === 1 || groups.length === 0) return [];
  const rows = groups.flatMap(({ name, byRun }) =>
    byRun.map(([run, figures], index) => [
      index === 0 ? clipped(name, NAME_LENGTH) : "",
      run.label,
      formatCount(figures.jobs),
      ...metrics.map(({ of, format }) => format(of(figures))),
    ]),
  );
  const rest = total > groups.length ? [`and ${plural(total - groups.length, `more ${noun}`)}, with less work`] : [];
  return [...table([[noun, "run", "jobs", ...metrics.map(({ brief }) => brief)], ...rows], 2), ...rest];
}

function drops({ runs }: Simulation): string[] {
  const lines = runs.flatMap(({ dropped }) =>
    dropped
      .slice(0, 3)
      .map(({ name, reason }) => `Job ${clipped(name, NAME_LENGTH)} did not finish: ${clipped(reason, REASON_LENGTH)}`),
  );
  return [...new Set(lines)];
}

/** The runs side by side, and then by queue and by user, as plain text for a terminal. */
export function textReport(simulation: Simulation, options: TextReportOptions = {}): string {
  checkKeys("options", options, ["top"]);
  const top = checkNumber("top", options.top ?? 5, "a number, 0 or more");
  const { runs, assumptions } = simulation;
  const blocks = [
    [scopeOf(simulation)],
    comparison(simulation),
    breakdown(
      "queue",
      groupsOf(runs, (run) => run.queues, top),
      queueMetrics(simulation),
    ),
    breakdown(
      "user",
      groupsOf(runs, (run) => run.users, top),
      userMetrics(simulation),
    ),
    drops(simulation),
    assumptions.length > 0 ? ["Assumed:", ...assumptions.map((assumption) => `- ${assumption}`)] : [],
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.map(printable).join("\n") : [])).join("\n\n")}\n`;
}
