import fc from "fast-check";
import { expect, test } from "vitest";
import { MostlySortedQueue } from "../src/heap/mostly-sorted-queue.js";
import { NONE } from "../src/heap/tournament.js";

const change = fc.record({
  who: fc.option(fc.nat(40), { freq: 2 }),
  leaves: fc.constantFrom(false, false, false, true),
  // 1 and 256 share a lane.
  step: fc.constantFrom(1, 1, 2, 2.01, 1 / 3, 256, 1e-300, Infinity),
  lag: fc.constantFrom(0, 0, 0, 1, 5),
});

test("gives the least member first, whether members arrive in order or not", () => {
  fc.assert(
    fc.property(fc.array(change, { size: "max", maxLength: 400 }), (changes) => {
      const queue = new MostlySortedQueue();
      const members = Array.from({ length: 41 }, () => ({ rank: 0, sequence: 0, lane: NONE, slot: NONE }));
      const queued = new Set();
      const sorted = () => [...queued].sort((a, b) => a.rank - b.rank || a.sequence - b.sequence);
      changes.forEach(({ who, leaves, step, lag }, turn) => {
        const member = who === null ? (queue.first() ?? members[0]) : members[who];
        Object.assign(member, { rank: (turn >> 3) - lag + Math.min(step, 1000), sequence: turn });
        if (!queued.has(member)) {
          queued.add(member);
          queue.add(member, step);
        } else if (leaves) {
          queued.delete(member);
          queue.remove(member);
        } else queue.move(member, step);
        expect(queue.first()).toBe(sorted()[0]);
      });
      for (const member of sorted()) {
        expect(queue.first()).toBe(member);
        queue.remove(member);
      }
      expect(queue.first()).toBeUndefined();
    }),
    { seed: 1, numRuns: 60 },
  );
});
