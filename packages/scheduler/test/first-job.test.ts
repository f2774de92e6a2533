import fc from "fast-check";
import { expect, test } from "vitest";
import { setUp } from "./support.js";

const HOSTS = [16, 16, 12, 24].map((cpu, index) => ({
  name: `h${index}`,
  attributes: { host: [`h${index}`] },
  capacity: { cpu, memory: 100, gpu: 2 },
}));

const gangs = fc.array(
  fc.record({
    gapMs: fc.nat(3),
    resources: fc.record({
      cpu: fc.integer({ min: 1, max: 12 }),
      memory: fc.integer({ min: 1, max: 100 }),
      gpu: fc.constantFrom(0, 0, 1, 2),
    }),
    count: fc.constantFrom(1, 1, 1, 2, 3),
    runMs: fc.integer({ min: 1, max: 30 }),
    slackMs: fc.constantFrom(0, 0, 7),
    apart: fc.boolean(),
    avoidsFirstHost: fc.boolean(),
  }),
  { maxLength: 60, size: "max" },
);

/** When a gang is sure to fit beside these runs, if nothing else starts. */
function firstFitMs({ resources, count, apart, avoidsFirstHost }, runs, fromMs) {
  for (let atMs = fromMs; ; atMs++) {
    const slots = HOSTS.slice(avoidsFirstHost ? 1 : 0).map(({ name, capacity }) => {
      const here = runs.filter(({ host, endMs }) => host === name && endMs > atMs);
      const copies = Object.keys(resources)
        .filter((key) => resources[key] > 0)
        .map((key) => here.reduce((free, run) => free - run.resources[key], capacity[key]) / resources[key]);
      return Math.floor(Math.min(apart ? 1 : count, ...copies));
    });
    if (slots.reduce((sum, each) => sum + each) >= count) return atMs;
  }
}

test.each(["backfill", "conservative"])(
  "%s never delays the first job in a fragmented cluster",
  { timeout: 60_000 },
  async (order) => {
    const property = fc.asyncProperty(gangs, async (jobs) => {
      const { clock, store, submit } = await setUp({ order, hosts: HOSTS, queues: { policy: "fifo" } });
      const runs = [];
      store.subscribe((changes) => {
        for (const { kind, after } of changes) {
          if (kind !== "task" || after?.status !== "ASSIGNED") continue;
          const [job, startMs] = [Number(after.job.name), clock.now()];
          const { resources, runMs, slackMs } = jobs[job];
          runs.push({ job, host: after.host, resources, startMs, endMs: startMs + runMs + slackMs });
        }
      });
      let lastMs = 0;
      const arrivals = jobs.map(({ gapMs, resources, count, runMs, slackMs, apart, avoidsFirstHost }, index) => {
        const constraints = [
          ...(apart && count > 1 ? [{ attribute: "host", limit: 1 }] : []),
          ...(avoidsFirstHost ? [{ attribute: "host", values: ["h0"], negated: true }] : []),
        ];
        const spec = { gang: true, resources, requestedMs: runMs + slackMs, constraints };
        lastMs += gapMs;
        clock.at(lastMs, () => submit(`${index}`, runMs, count, spec), { late: true });
        return lastMs;
      });
      clock.run();
      let firstSinceMs = 0;
      for (const [index, job] of jobs.entries()) {
        firstSinceMs = Math.max(firstSinceMs, arrivals[index]);
        const { startMs } = runs.find((run) => run.job === index);
        const before = runs.filter((run) => run.job < index || (run.job > index && run.startMs < firstSinceMs));
        expect(startMs, `job ${index}`).toBeLessThanOrEqual(firstFitMs(job, before, firstSinceMs));
        firstSinceMs = Math.max(firstSinceMs, startMs);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 80 });
  },
);
