/** A spreadsheet would run such text as a formula, or a reader trim it, so it is written after an apostrophe. */
const NEEDS_APOSTROPHE = /^'*[-=+@\s]|\s$/;
/** Without quotes, a # at the start of a row would make it a comment. */
const NEEDS_QUOTES = new RegExp(`${NEEDS_APOSTROPHE.source}|^#|[",;\t\r\n]`);

/** Text as one cell of a CSV file, which stays text in a spreadsheet. */
export function csvCell(text: string): string {
  if (!NEEDS_QUOTES.test(text)) return text;
  return `"${NEEDS_APOSTROPHE.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Whether a cell that has been read starts with the apostrophe that `csvCell` adds. */
export function hasAddedApostrophe(cell: string): boolean {
  return cell.startsWith("'") && NEEDS_APOSTROPHE.test(cell.slice(1));
}
