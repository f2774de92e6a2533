import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { deepFreeze } from "../../src/thrift/codec/sharing.js";
import { encode, encodeChunks, t } from "../../src/thrift/index.js";
import { hex, join, protocols } from "./vectors.js";

const Plain = t.struct("Row", {
  id: t.field(1, t.string),
  tags: t.field(2, t.list(t.i32)),
  host: t.field(3, t.string),
});
// A plain struct's strings are written one at a time, so it is the model for a flattened one's.
const Flat = t.flattened(Plain, {
  layout: { id: "id", tags: "tags", host: "host" },
  steady: ["tags", "host"],
  fromWire: (wire) => wire,
});
const tableOf = (row) => t.struct("Table", { rows: t.field(1, t.list(row)), more: t.field(2, t.list(row)) });
const [PlainTable, FlatTable, SharedTable] = [Plain, Flat, t.shared(Flat)].map(tableOf);

const tags = [1, 2];
const rowsOf = (count: number, length: number, run: number) =>
  Array.from({ length: count }, (_, index) => ({
    id: `${index}`.padEnd(length + (index % 3), "-abc,"),
    tags,
    host: `host-${Math.floor(index / run)}.example.com`,
  }));

describe.each(protocols)("$name", (protocol) => {
  it("writes the strings of many records as it does one at a time", () => {
    const odd = fc.constantFrom("é", "漢字", "😀", "\ud800", '"', "\\", "\n", "\0", "\x7f");
    const cases = fc.record({
      length: fc.constantFrom(6, 8, 40, 126, 254),
      run: fc.constantFrom(1, 2, 50),
      chunkBytes: fc.constantFrom(5000, 20_000, 2 ** 30),
      oddities: fc.array(fc.tuple(fc.nat(699), fc.constantFrom("id", "host"), odd), { maxLength: 2 }),
    });
    fc.assert(
      fc.property(cases, ({ length, run, chunkBytes, oddities }) => {
        const rows = rowsOf(700, length, run);
        for (const [index, field, text] of oddities) rows[index][field] += text;
        const table = { rows: rows.slice(0, 400), more: rows.slice(400) };
        const chunks = encodeChunks(protocol, FlatTable, table, { chunkBytes });
        expect(hex(join(chunks))).toBe(hex(encode(protocol, PlainTable, table)));
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it("fills a batch with the shortest texts", () => {
    const table = { rows: Array.from({ length: 3000 }, (_, index) => ({ id: `${index}`.padStart(8, "0") })) };
    expect(hex(encode(protocol, FlatTable, table))).toBe(hex(encode(protocol, PlainTable, table)));
  });

  it("has room for the longest texts side by side, wherever the buffer ends", () => {
    const names = Array.from({ length: 8 }, (_, index) => `${"long".repeat(14)}${index}`);
    const byName = (value) => Object.fromEntries(names.map((name, index) => [name, value(name, index)]));
    const Wide = t.struct(
      "Wide",
      byName((_, index) => t.field(index + 1, t.string)),
    );
    const FlatWide = t.flattened(Wide, { layout: byName((name) => name), fromWire: (wire) => wire });
    const rows = Array(80).fill(byName((name) => name.padEnd(255, "-")));
    for (let shift = 0; shift < 1400; shift += 100) {
      const table = { rows: [{ [names[0]]: "x".repeat(shift) }], more: rows };
      // An encoding that is left open keeps its buffer, so the next starts with a new one.
      encodeChunks(protocol, PlainTable, { rows: [{}, {}] }, { chunkBytes: 1 }).next();
      const chunk = encodeChunks(protocol, tableOf(FlatWide), table, { chunkBytes: 150_000 }).next().value;
      expect(hex(chunk)).toBe(hex(encode(protocol, tableOf(Wide), table).subarray(0, chunk.length)));
    }
  });

  it("keeps the whole bytes of a shared record", () => {
    const table = deepFreeze({ rows: rowsOf(300, 40, 1) });
    const expected = hex(encode(protocol, PlainTable, table));
    for (let time = 0; time < 3; time++) expect(hex(encode(protocol, SharedTable, table))).toBe(expected);
  });

  it("leaves nothing of a failed encoding to the next", () => {
    const rows = rowsOf(300, 40, 1);
    expect(() => encode(protocol, FlatTable, { rows: [...rows, { id: 1 }] })).toThrow(TypeError);
    const table = { rows: rows.toReversed() };
    expect(hex(encode(protocol, FlatTable, table))).toBe(hex(encode(protocol, PlainTable, table)));
  });
});
