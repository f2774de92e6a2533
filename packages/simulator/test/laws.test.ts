import { generate, workloadOf } from "@schedkit/synth-workload";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jobsCsv, simulate } from "../src/index.js";
import { htmlReport } from "../src/report/index.js";
import { gang, job, queues, runOf, S, scheduleOf, stage, times } from "./support.js";

const POLICIES = ["fifo", "fair", "fair-sbw", "drf", "fcfs", "easy", "deadline"];

function erlangCWait(servers, load, serviceMs) {
  let blocking = 1;
  for (let count = 1; count <= servers; count++) blocking = (load * blocking) / (count + load * blocking);
  const queueing = blocking / (1 - (load / servers) * (1 - blocking));
  return (queueing * serviceMs) / (servers - load);
}

/** Each job takes the server that is free first. */
function meanWaitByRecursion(jobs, servers) {
  const freeAtMs = times(servers, 0);
  let totalMs = 0;
  for (const { submitMs, stages } of jobs) {
    const firstMs = Math.min(...freeAtMs);
    totalMs += Math.max(0, firstMs - submitMs);
    freeAtMs[freeAtMs.indexOf(firstMs)] = Math.max(firstMs, submitMs) + stages[0].taskMs[0];
  }
  return totalMs / jobs.length;
}

test("the mean wait of M/M/c is exact for each sample, and over all within 3% of Erlang C", async () => {
  const [servers, load, serviceMs, seeds] = [3, 1.8, 60 * S, [1, 2, 3, 4, 5]];
  const tasks = [{ count: 1, time: { val: serviceMs, dist: "EXP" }, max_vcores: 1 }];
  const arrivals = { jobs_per_hour: (load * 3_600_000) / serviceMs };
  const workloads = [{ queue_name: "q", workload_weight: 1, arrivals, job_classes: [{ class_weight: 1, tasks }] }];
  let meanWaitMs = 0;
  for (const seed of seeds) {
    const jobs = [...generate({ num_jobs: 60_000, rand_seed: seed, workloads })];
    const run = await runOf(jobs, "fcfs", servers);
    expect(run.meanWaitMs).toBe(meanWaitByRecursion(jobs, servers));
    meanWaitMs += run.meanWaitMs / seeds.length;
  }
  expect(Math.abs(meanWaitMs / erlangCWait(servers, load, serviceMs) - 1)).toBeLessThan(0.03);
}, 180_000);

test.each(["fifo", "fair", "drf"])("under %s, two backlogged queues settle at their weights", async (policy) => {
  const seconds = Array.from({ length: 1500 }, (_, index) => 20 + ((index * 7) % 23));
  const jobs = [job("a", 0, [stage(seconds)], { queue: "light" }), job("b", 50, [stage(seconds)], { queue: "heavy" })];
  const { timeline } = await runOf(jobs, policy, 20, {
    queues: queues({ queues: { light: {}, heavy: { weight: 3 } } }),
  });
  const settled = ({ used }) => new Set(used.slice((100 * S) / timeline.stepMs, (3000 * S) / timeline.stepMs));
  expect(timeline.queues.map(settled)).toEqual([new Set([0.25]), new Set([0.75])]);
});

const anyStage = fc
  .record({
    seconds: fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 6 }),
    name: fc.constantFrom("map", "reduce"),
    resources: fc.record({ cpu: fc.constantFrom(0.5, 1, 1, 2, 5), memory: fc.constantFrom(1, 2, 3) }),
    gang: fc.boolean(),
    delayMs: fc.option(fc.constantFrom(0, 7 * S), { nil: undefined, freq: 2 }),
  })
  .map(({ seconds, ...more }) => stage(seconds, { ...more, gang: more.gang && more.delayMs === undefined }));

const anyJobs = fc
  .array(fc.tuple(fc.nat(100), fc.array(anyStage, { minLength: 1, maxLength: 3 }), fc.constantFrom("a", "b", "c")), {
    minLength: 1,
    maxLength: 15,
    size: "max",
  })
  .map((jobs) =>
    jobs.map(([at, stages, queue], index) => job(`j${index}`, at, stages, { queue, user: `u${index % 2}` })),
  );

const anyOptions = fc.record(
  {
    preemption: fc.constantFrom(true, { afterMs: 0 }),
    failures: fc.record({ everyMs: fc.constantFrom(100 * S, 1000 * S), repairMs: fc.constantFrom(0, 30 * S) }),
    queues: fc.constant(queues({ queues: { a: { weight: 3, maxRunning: 2 }, b: { maximumPercent: 50 }, c: {} } })),
    strategies: fc.constantFrom(["bin-pack"], ["random"]),
    seed: fc.integer(),
  },
  { requiredKeys: [] },
);

test("all work is accounted for, whatever happens", async () => {
  const property = fc.asyncProperty(
    anyJobs,
    fc.constantFrom(...POLICIES),
    anyOptions,
    async (jobs, policy, options) => {
      const run = await runOf(jobs, policy, 3, { ...options, nodeSize: { cpu: 4, memory: 8 } });
      const { submittedCpuMs, completedCpuMs, droppedCpuMs } = run.work;
      const stages = jobs.flatMap(({ stages }) => stages);
      expect(submittedCpuMs).toBe(
        stages.reduce((sum, each) => sum + each.resources.cpu * each.taskMs.reduce((a, b) => a + b), 0),
      );
      expect(completedCpuMs + droppedCpuMs).toBe(submittedCpuMs);
      expect(run.finishedJobs + run.neverFitJobs + run.failedJobs).toBe(jobs.length);
      expect(Math.max(run.utilisation, ...run.timeline.used)).toBeLessThanOrEqual(1);
      for (const { reason } of run.dropped) expect(reason).not.toMatch(/Waiting|never placed| free/);
      if (run.lostCpuMs === 0 || run.finishedJobs === jobs.length) {
        const heldCpuMs = run.utilisationByResource.cpu * 12 * (run.makespanMs || 0);
        expect(heldCpuMs).toBeCloseTo(completedCpuMs + run.lostCpuMs, 3);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 200) });
}, 120_000);

const anyGangs = fc
  .array(
    fc.tuple(fc.nat(300), fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 90 }), fc.nat(60), fc.nat(1)),
    {
      minLength: 1,
      maxLength: 25,
      size: "max",
    },
  )
  .map((rows) =>
    rows
      .sort(([a], [b]) => a - b)
      .map(([at, width, seconds, spare, queue], index) =>
        gang(`j${index}`, at, width, seconds, { requestedMs: (seconds + spare) * S, queue: `q${queue}` }),
      ),
  );

/** The textbook rules, one second at a time. */
function textbook(jobs, processors, backfill) {
  const schedule = {};
  const width = ({ stages }) => stages[0].taskMs.length;
  let waiting = jobs;
  for (let now = 0; waiting.length > 0; now++) {
    const running = () => jobs.filter(({ name }) => schedule[name]?.[1] > now);
    const expectedEnd = ({ name, requestedMs }) => schedule[name][0] + requestedMs / S;
    const freeBeside = (others) => others.reduce((free, other) => free - width(other), processors);
    const freeAt = (time) => freeBeside(running().filter((other) => expectedEnd(other) > time));
    let head: object | undefined;
    for (const next of waiting.filter(({ submitMs }) => submitMs <= now * S)) {
      let may = width(next) <= freeBeside(running());
      if (head && may) {
        const shadow = Math.min(
          ...running()
            .map(expectedEnd)
            .filter((time) => freeAt(time) >= width(head)),
        );
        may = backfill && (now + next.requestedMs / S <= shadow || width(next) <= freeAt(shadow) - width(head));
      }
      if (may) schedule[next.name] = [now, now + next.stages[0].taskMs[0] / S];
      else head ??= next;
    }
    waiting = waiting.filter(({ name }) => !schedule[name]);
  }
  return schedule;
}

test.each(["fcfs", "easy"])(
  "%s gives the textbook's schedule",
  async (policy) => {
    const property = fc.asyncProperty(anyGangs, async (jobs) => {
      expect(scheduleOf(await runOf(jobs, policy, 8))).toEqual(textbook(jobs, 8, policy === "easy"));
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 60) });
  },
  120_000,
);

test.each(POLICIES)(
  "under %s, a gang as one task on pooled processors gives the same schedule",
  async (policy) => {
    // Failures that never come keep the nodes and the tasks apart.
    const apart = { failures: { everyMs: 1e15 } };
    // Memory limits nothing up to 1,024 a task, and past that nodes must be kept apart in any case.
    const property = fc.asyncProperty(anyGangs, fc.constantFrom(0, 256, 400), async (gangs, step) => {
      const jobs = [...gangs, job("loose", 40, [stage(times(9, 25))], { queue: "q0" })].map((each, index) => ({
        ...each,
        stages: [{ ...each.stages[0], resources: { cpu: 1, memory: step * (1 + (index % 4)) } }],
      }));
      const nodes = { nodeSize: { cpu: 2, memory: 2048 } };
      expect(scheduleOf(await runOf(jobs, policy, 4, nodes))).toEqual(
        scheduleOf(await runOf(jobs, policy, 4, { ...nodes, ...apart })),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 25) });
  },
  120_000,
);

test("one seed gives the same bytes, and another gives other failures", async () => {
  const [jobs] = fc.sample(
    anyJobs.filter((each) => each.length > 10),
    { seed: 3, numRuns: 1 },
  );
  const bytes = async (seed) => {
    const options = { seed, strategies: ["random"], preemption: true, failures: { everyMs: 300 * S }, nodeCounts: [9] };
    const simulation = await simulate(workloadOf(jobs), options);
    return JSON.stringify(simulation) + htmlReport(simulation) + [...jobsCsv(simulation)].join("");
  };
  expect(await bytes(1)).toBe(await bytes(1));
  expect(await bytes(2)).not.toBe(await bytes(1));
});
