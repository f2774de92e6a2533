import fc from "fast-check";
import { expect, test } from "vitest";
import { BySequence } from "../src/index.js";

const runs = fc.array(
  fc.record({
    deletes: fc.boolean(),
    from: fc.oneof(fc.nat(3000), fc.constant(2 ** 32 - 50)),
    count: fc.nat(3000),
    stride: fc.constantFrom(1, 1, 2, 64),
  }),
  { maxLength: 12 },
);

test("agrees with a Map as runs of sequences come and go", () => {
  const property = fc.property(runs, (steps) => {
    const values = new BySequence();
    const model = new Map();
    let agrees = true;
    for (const { deletes, from, count, stride } of steps) {
      for (let sequence = from; sequence < from + count * stride; sequence += stride) {
        agrees &&= values.get(sequence) === model.get(sequence);
        if (deletes) agrees &&= values.delete(sequence) === model.delete(sequence);
        else values.set(model.set(sequence, { sequence }).get(sequence));
      }
    }
    const expected = [...model.values()].sort((a, b) => a.sequence - b.sequence);
    expect([agrees, values.size]).toEqual([true, model.size]);
    expect(values.values().filter((value, index) => value === expected[index])).toHaveLength(model.size);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
