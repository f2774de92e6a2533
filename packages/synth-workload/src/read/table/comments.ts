// A line of a table that starts with # is a comment. A first cell in quotes, such as "#12", does not start one.

/** What a spreadsheet writes for a formula that has failed. */
const SPREADSHEET_ERROR = /^#(?:N\/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV\/0)!)/;

/** Where the first comment line at or after `from` starts, or -1. */
export function nextComment(text: string, from = 0): number {
  for (let at = text.indexOf("#", from); at >= 0; at = text.indexOf("#", at + 1)) {
    let start = at;
    while (text[start - 1] === " ") start--;
    const startsLine = start === 0 || text[start - 1] === "\n";
    if (startsLine && !SPREADSHEET_ERROR.test(text.slice(at, at + 7))) return start;
  }
  return -1;
}

export const isComment = (line: string): boolean => nextComment(line) === 0;

/** A spreadsheet saves a comment as a row with one cell, in quotes if it has a comma. */
export function isSavedComment(cells: readonly string[]): boolean {
  return cells[0]!.startsWith("#") && cells.every((cell, column) => column === 0 || cell.trim() === "");
}

/** Whether a comment may be a row: one that was commented out, or one whose name starts with #. */
export function mayBeRow(comment: string, separator: string): boolean {
  const cut = comment.indexOf(separator);
  return cut >= 0 && /\d/.test(comment.slice(cut));
}
