import fc from "fast-check";
import { expect, test } from "vitest";
import { FirstFit, fitsIn } from "../../src/index.js";

const size = fc.array(fc.oneof(fc.nat(8), fc.constantFrom(0.1, 1e15)), { maxLength: 3 });
const steps = fc.array(
  fc.record({
    operation: fc.constantFrom("add", "add", "add", "delete", "update"),
    size,
    room: size,
    ms: fc.nat(5),
    n: fc.nat(999),
  }),
  { maxLength: 200, size: "max" },
);

test("finds what a scan of every item finds", () => {
  const property = fc.property(steps, (operations) => {
    const index = new FirstFit((a, b) => a.rank < b.rank);
    const items = [];
    for (const [serial, { operation, size, room, ms, n }] of operations.entries()) {
      const rank = 1000 * n + serial;
      const chosen = items[n % items.length];
      if (operation === "add" || chosen === undefined) {
        const item = { size, ms, rank };
        item.handle = index.add(item, size, ms);
        items.push(item);
      } else if (operation === "delete") {
        index.delete(items.splice(items.indexOf(chosen), 1)[0].handle);
      } else {
        chosen.rank = rank;
        index.update(chosen.handle);
      }
      const fits = (wanted, durationMs) => durationMs < ms || fitsIn(wanted, room);
      const accepts = (item) => item.rank % 3 > 0;
      const passing = items.filter((item) => fits(item.size, item.ms)).sort((a, b) => a.rank - b.rank);
      expect([index.first(fits)?.rank, index.first(fits, accepts)?.rank]).toEqual([
        passing[0]?.rank,
        passing.find(accepts)?.rank,
      ]);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("passes over thousands of earlier items that are too large without testing each", () => {
  const index = new FirstFit((a, b) => a < b);
  for (let item = 0; item < 20_000; item++) index.add(item, [20_000 - item]);
  let tests = 0;
  expect(index.first((wanted) => ++tests > 0 && fitsIn(wanted, [5000]))).toBe(15_000);
  expect(tests).toBeLessThan(200);
});
