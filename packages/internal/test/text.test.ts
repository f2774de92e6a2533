import { expect, test } from "vitest";
import { csvCell, hasAddedApostrophe } from "../src/csv.js";
import { formatDuration, grouped, plural } from "../src/figures.js";
import { printable, printableJson, printableLines } from "../src/printable.js";
import { textTable } from "../src/text-table.js";

const HOSTILE = "a\x1b[2J\x9b\x7f\u202e\u2066\u200f\u061c\u2028\nb";

test("control and direction characters are replaced, and other text is left alone", () => {
  expect(printable(HOSTILE)).toBe("a?[2J????????b");
  expect(printableLines(HOSTILE)).toBe("a?[2J???????\nb");
  expect(printable("שלום 名前 👩‍👧")).toBe("שלום 名前 👩‍👧");
});

test("JSON escapes them, and reads back the same", () => {
  const json = printableJson(JSON.stringify([HOSTILE], null, 1));
  expect(json).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(json)).toEqual([HOSTILE]);
});

test("a table aligns wide, combined and unprintable characters", () => {
  const rows = [
    ["名前", "1"],
    ["e\u0301", "20"],
    ["🙂\x1b", "300"],
  ];
  expect(textTable(rows)).toEqual(["名前    1", "e\u0301      20", "🙂?   300"]);
});

test.each([
  ["plain", "plain"],
  ['a "b", c', '"a ""b"", c"'],
  ["a;b", '"a;b"'],
  ["#12", '"#12"'],
  ["=1+1", `"'=1+1"`],
  ["\t@x", `"'\t@x"`],
  ["'-x", `"''-x"`],
  ["'x", "'x"],
])("the CSV cell for %j is %j", (text, cell) => {
  expect(csvCell(text)).toBe(cell);
});

test("only an apostrophe that was added is known as one", () => {
  expect(["'=1", "''-x", "'x", "=1"].map(hasAddedApostrophe)).toEqual([true, true, false, false]);
});

test("figures", () => {
  expect([grouped(1234567.12345), plural(1, "job"), plural(1200, "job")]).toEqual([
    "1,234,567.12345",
    "1 job",
    "1,200 jobs",
  ]);
  expect([0, 90_000, Number.NaN].map((ms) => formatDuration(ms))).toEqual(["0", "1.5 min", "-"]);
});
