import Papa from "papaparse";
import { WorkloadError } from "../../errors.js";
import { checkLimit, LIMITS } from "../../limits.js";
import type { Job } from "../../workload.js";
import type { Findings, Reader } from "../reader.js";
import { isComment, isSavedComment, mayBeRow, nextComment } from "./comments.js";

const SEPARATORS = [",", "|", "\t", ";"];
/** How far down a header may be, below titles and empty rows. */
const HEAD_LINES = 50;

export interface Layout {
  readonly separator: string;
  readonly headings: readonly string[];
  /** The lines before the first row. */
  readonly skipLines: number;
}

export interface Column {
  readonly index: number;
  readonly heading: string;
  /** The ms, MB or cores in one unit, if the heading names a unit. */
  readonly unit?: number;
}

export type Row = readonly string[];

export function headLines(head: string): string[] {
  return head.split("\n", HEAD_LINES).map((line) => line.slice(0, 65_536));
}

/** Without its padding, and without quotes that the parser kept because a space came first, as in `a, "b"`. */
export function unpadded(cell: string): string {
  const text = cell.trim();
  return text.length < cell.length && /^\s+"[^"]*"\s*$/.test(cell) ? text.slice(1, -1) : text;
}

function cellsOf(line: string, separator: string): string[] {
  const rows: string[][] = new Papa.Parser({ delimiter: separator, newline: "\n" }).parse(line, 0, false).data;
  return (rows[0] ?? []).map(unpadded);
}

/** The first of the lines from `from` on that `accepts` takes, under any separator. */
function findLine(lines: readonly string[], accepts: (cells: Row) => boolean, from = 0): Layout | undefined {
  for (let index = from; index < lines.length; index++) {
    for (const separator of SEPARATORS) {
      const headings = cellsOf(lines[index]!, separator);
      if (accepts(headings)) return { separator, headings, skipLines: index + 1 };
    }
  }
  return undefined;
}

/** The first line that `isHeader` accepts. It may be a comment, as NumPy writes it, unless another header follows. */
export function findHeader(head: string, isHeader: (cells: readonly string[]) => boolean): Layout | undefined {
  const lines = headLines(head);
  let header = findLine(lines, isHeader);
  while (header && isComment(lines[header.skipLines - 1]!)) {
    const { skipLines } = header;
    const firstRow = lines.findIndex((line, index) => index >= skipLines && line.trim() !== "" && !isComment(line));
    const later = findLine(firstRow < 0 ? lines : lines.slice(0, firstRow + 1), isHeader, skipLines);
    if (!later) break;
    header = later;
  }
  return header;
}

/** The layout of a file whose columns the user has named. Titles and a header of its own are passed over. */
export function namedLayout(head: string, headings: readonly string[]): Layout {
  const fits = (cells: readonly string[]): boolean =>
    cells.length >= headings.length && cells.some((cell) => /^\d/.test(cell));
  const firstRow = findLine(headLines(head), fits);
  if (firstRow) return { separator: firstRow.separator, headings, skipLines: firstRow.skipLines - 1 };
  throw new WorkloadError(`${headings.length} columns are named, but no row at the start of the file has that many`);
}

/** Turns the rows of one table into jobs. */
export interface RowReader {
  /** A job may come a row late, if it can span several. */
  row(cells: string[]): Job | undefined;
  /** Whether the next line goes on with a row, and so cannot be a comment. */
  isMidRow?(): boolean;
  /** Called after the last row. */
  end?(): Job | undefined;
}

/** Is told of the rows that are left out. */
type RowFindings = Pick<Findings, "unreadable" | "commentedOut">;

export class TableReader implements Reader {
  readonly #layout: Layout;
  readonly #rows: RowReader;
  readonly #findings: RowFindings;
  readonly #parser: Papa.Parser;
  #partial = "";
  #retryAtLength = 0;
  #linesToSkip: number;
  #row: number;

  constructor(layout: Layout, rows: RowReader, findings: RowFindings, quoted: boolean) {
    this.#findings = findings;
    this.#layout = layout;
    this.#rows = rows;
    this.#parser = new Papa.Parser({ delimiter: layout.separator, newline: "\n", fastMode: quoted ? undefined : true });
    this.#linesToSkip = layout.skipLines;
    this.#row = layout.skipLines;
  }

  place(): string {
    return `row ${this.#row}`;
  }

  *read(chunk: string, last: boolean): Generator<Job> {
    let text = this.#partial + chunk;
    for (; this.#linesToSkip > 0; this.#linesToSkip--) text = text.slice(text.indexOf("\n") + 1 || text.length);
    this.#partial = text;
    checkLimit("the next row's length", text.length, "recordCharacters");
    // A very long row is tried again only each time it doubles.
    if (!last && text.length < this.#retryAtLength) return;
    if (text.length > LIMITS.columns) {
      const cells = text.split(this.#layout.separator, LIMITS.columns + 1).length;
      if (!text.slice(0, LIMITS.columns).includes("\n")) checkLimit("the next row's number of cells", cells, "columns");
    }
    // The text is parsed up to each comment, whose quotes would mislead the parser. It always starts at a row.
    for (let from = 0; ; ) {
      const comment = nextComment(text, from);
      from = 0;
      if (comment === 0) {
        const end = text.indexOf("\n");
        if (end < 0 && !last) break;
        if (this.#passComment(end < 0 ? text : text.slice(0, end))) text = text.slice(end + 1 || text.length);
        else from = end + 1 || text.length;
        continue;
      }
      const part = comment < 0 ? text : text.slice(0, comment);
      const { data, errors, meta } = this.#parser.parse(part, 0, !last || comment > 0) as Papa.ParseResult<string[]>;
      const { row: rows = data.length, index = 0 } = errors[0] ?? {};
      for (let at = 0; at < Math.min(rows, data.length); at++) {
        this.#row++;
        const job = this.#isData(data[at]!) ? this.#jobOf(data[at]!) : undefined;
        if (job) yield job;
      }
      if (rows < data.length) {
        // The stray quote has swallowed later lines, so those are parsed again.
        this.#row++;
        this.#findings.unreadable(new WorkloadError("a quoted cell is not closed properly"));
        text = text.slice(text.indexOf("\n", index) + 1 || text.length);
        continue;
      }
      text = text.slice(meta.cursor);
      if (comment < 0) break;
      // The # is inside a quoted cell, as is any other before the next quote.
      if (meta.cursor < comment) from = text.indexOf('"', comment - meta.cursor) + 1 || text.length;
    }
    this.#partial = text;
    this.#retryAtLength = 2 * text.length;
    const job = last ? this.#rows.end?.() : undefined;
    if (job) yield job;
  }

  /** False if the line is part of a row after all. */
  #passComment(line: string): boolean {
    if (this.#rows.isMidRow?.()) return false;
    const { separator } = this.#layout;
    this.#row++;
    if (mayBeRow(line, separator) && this.#isData(line.split(separator))) this.#findings.commentedOut();
    return true;
  }

  #jobOf(cells: string[]): Job | undefined {
    try {
      return this.#rows.row(cells);
    } catch (error) {
      return this.#findings.unreadable(error);
    }
  }

  /** False for an empty row, for a comment that a spreadsheet has saved, and for the header of another file that was appended. */
  #isData(cells: readonly string[]): boolean {
    const { headings } = this.#layout;
    if (cells.every((cell) => cell.trim() === "")) return false;
    if (isSavedComment(cells) && !this.#rows.isMidRow?.()) return false;
    return !cells.every((cell, index) => unpadded(cell) === (headings[index] ?? ""));
  }
}

/** A cell without its padding, or "" where the table has no such column. */
export function cellAt(cells: Row, column: Column | undefined): string {
  return column === undefined ? "" : unpadded(cells[column.index] ?? "");
}

/** Refuses a row with more cells than headings, whose later columns would all be misread. */
export function checkWidth(cells: readonly string[], { headings, separator }: Layout): void {
  for (let column = headings.length; column < cells.length; column++) {
    if (cells[column]!.trim() === "") continue;
    throw new WorkloadError(
      `has ${cells.length} cells for ${headings.length} columns; is a "${separator}" in a cell unquoted?`,
    );
  }
}
