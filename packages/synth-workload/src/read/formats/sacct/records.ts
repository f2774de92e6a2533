import { show } from "@schedkit/internal/show";

// sacct does not quote, so a bar or a line break in a user's text looks like the end of a cell or a row. What the other
// columns must hold shows where such text ends.
import { WorkloadError } from "../../../errors.js";
import { checkLimit } from "../../../limits.js";
import type { Findings } from "../../reader.js";
import { type Layout, type Row, unpadded } from "../../table/table.js";
import { type Columns, plain } from "./columns.js";
import { type Form, FREE_TEXT, formOf } from "./forms.js";

/** One way to read a row up to some column. */
interface Reading {
  readonly cells: Row;
  /** How many of its cells sacct itself would not have printed. */
  readonly oddCells: number;
  /** Whether an equally likely reading would give another job. */
  readonly disputed: boolean;
}

/** Of two ways to share bars among neighbouring text columns, the likelier leaves most in a well-formed constraint. */
function likelihoodOf(features = ""): number {
  return /^\||\|\||\|$/.test(features) ? -1 : features.length;
}

/** Puts the lines of sacct's output together again as rows with a cell for each heading. */
export class Records {
  readonly #layout: Layout;
  readonly #findings: Findings;
  /** Without the empty heading that follows the last bar of `sacct -p`. */
  readonly #width: number;
  readonly #isText: readonly boolean[];
  readonly #forms: readonly (Form | undefined)[];
  /** The columns that a bar or a break in text would shift, and one that a mere line of text would get wrong. */
  readonly #witnesses: readonly number[];
  readonly #features: number;
  readonly #deciding: readonly number[];
  /** The start of a row that has stopped inside a user's text. */
  #unfinished: Row | undefined;

  constructor(layout: Layout, columns: Columns, findings: Findings) {
    this.#layout = layout;
    this.#findings = findings;
    const names = layout.headings.map(plain);
    this.#width = names.findLastIndex(Boolean) + 1;
    // Unquoted commas in AllocTRES could not be told from those in text.
    this.#isText = names.map((name) => FREE_TEXT.test(name) && !(layout.separator === "," && columns.tres));
    this.#forms = names.map(formOf);
    const formed = [...names.keys()].filter((column) => this.#forms[column]?.saved);
    const first = this.#isText.indexOf(true);
    this.#witnesses = first < 0 ? [] : formed.filter((column, rank) => column > first || rank === 0);
    this.#features = columns.features?.index ?? -1;
    this.#deciding = Object.values(columns).flatMap((column) =>
      column && !this.#isText[column.index] ? column.index : [],
    );
  }

  /** Gives the row that a line completes, if it does. */
  add(line: Row): Row | undefined {
    const start = this.#unfinished;
    this.#unfinished = undefined;
    const alone = this.#whole(line);
    if (alone && (!start || this.#fitsAll(alone))) {
      if (start && !this.#isOnlyText(start)) this.#findings.unreadable(this.#fault(start, "follows a row that "));
      return alone;
    }
    const cells = start ? [...start.slice(0, -1), `${start.at(-1)}\n${line[0]}`, ...line.slice(1)] : line;
    const joined = start && this.#whole(cells);
    if (joined) return joined;
    if (this.#reachesText(cells)) this.#unfinished = cells;
    else if (!this.#isOnlyText(cells)) throw this.#fault(cells);
    return undefined;
  }

  isMidRow(): boolean {
    return this.#unfinished !== undefined;
  }

  end(): void {
    const start = this.#unfinished;
    if (start && !(this.#isText[this.#width - 1] && this.#isOnlyText(start)))
      this.#findings.unreadable(this.#fault(start));
  }

  #fault(cells: Row, subject = ""): WorkloadError {
    const { headings, separator } = this.#layout;
    const misfit = cells.findIndex((_, column) => !this.#fits(cells, column));
    let problem = `has only ${cells.length} of ${this.#width} columns; is it cut short?`;
    if (cells.length > headings.length) {
      problem = `has ${cells.length} cells for ${this.#width} columns; is a "${separator}" in a cell unquoted?`;
    } else if (cells.length >= this.#width) problem = `has ${show(cells[misfit])} for its ${headings[misfit]}`;
    return new WorkloadError(subject + problem);
  }

  #fitsAll(cells: Row): boolean {
    return cells.every((_, column) => this.#fits(cells, column));
  }

  #fits(cells: Row, column: number, at = column): boolean {
    return this.#forms[column]?.saved?.test(unpadded(cells[at] ?? "")) ?? true;
  }

  /** A line before a break in the first column, or after one in the last, does not look like a row. */
  #isOnlyText(cells: Row): boolean {
    const numbers = cells.map(
      (cell, column) => this.#forms[column]?.saved && /\d/.test(cell) && this.#fits(cells, column),
    );
    const looksLikeRow = numbers.filter(Boolean).length >= 2 || (numbers[0] && cells.length > 1);
    return !looksLikeRow && Boolean(this.#isText[0] || this.#isText[this.#width - 1]);
  }

  #whole(line: Row): Row | undefined {
    const padding = this.#layout.headings.length - this.#width;
    const isUsual = line.length === this.#width || (line.length === this.#width + padding && line.at(-1) === "");
    if (isUsual && this.#witnesses.every((column) => this.#fits(line, column))) return line;
    if (line.length <= this.#width) return undefined;
    const hasOnlyPadding = line.slice(this.#width).every((cell) => cell.trim() === "");
    if (hasOnlyPadding && this.#fitsAll(line)) return line;
    const whole = this.#rejoin(line.at(-1) === "" ? line.slice(0, line.length - padding) : line);
    if (!whole?.disputed) return whole?.cells;
    throw new WorkloadError(
      `a "${this.#layout.separator}" in this row could belong to more than one column; run sacct with text such as JobName last`,
    );
  }

  /** Whether a line reaches a column of text, in which it may have been broken. */
  #reachesText(line: Row): boolean {
    const first = this.#isText.indexOf(true);
    return first >= 0 && first < line.length && this.#fitsAll(line.slice(0, first));
  }

  /** Goes through the columns, keeping the likeliest reading for each number of cells that it has used up. */
  #rejoin(line: Row): Reading | undefined {
    const { separator } = this.#layout;
    const surplus = line.length - this.#width;
    checkLimit(`the number of "${separator}" in the row's text`, surplus, "unquotedSeparators");
    let readings = new Map<number, Reading>([[0, { cells: [], oddCells: 0, disputed: false }]]);
    for (let column = 0; column < this.#width; column++) {
      const next = new Map<number, Reading>();
      for (const [from, reading] of readings) {
        if (!this.#fits(line, column, from)) continue;
        const last = this.#isText[column] ? column + surplus + 1 : from + 1;
        for (let to = from + 1; to <= last; to++) this.#offer(next, to, reading, line.slice(from, to).join(separator));
      }
      readings = next;
    }
    return readings.get(line.length);
  }

  #offer(readings: Map<number, Reading>, used: number, before: Reading, cell: string): void {
    const isOdd = this.#forms[before.cells.length]?.printed.test(unpadded(cell)) === false;
    const reading = { ...before, cells: [...before.cells, cell], oddCells: before.oddCells + Number(isOdd) };
    const rival = readings.get(used);
    if (!rival || reading.oddCells < rival.oddCells) readings.set(used, reading);
    else if (reading.oddCells === rival.oddCells) {
      const differ = this.#deciding.some((column) => rival.cells[column] !== reading.cells[column]);
      const isLikelier = likelihoodOf(reading.cells[this.#features]) > likelihoodOf(rival.cells[this.#features]);
      readings.set(used, { ...(isLikelier ? reading : rival), disputed: differ || rival.disputed || reading.disputed });
    }
  }
}
