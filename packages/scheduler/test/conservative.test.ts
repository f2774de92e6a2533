import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hostsOf, setUp } from "./support.js";

/** The textbook algorithm, on a table of the processors that are taken in each ms. Gives each job's start. */
function modelStarts(jobs, cpus: number, depth: number, { backfillIntervalMs = 0, backfillWindowMs = Infinity } = {}) {
  let arrivalMs = 0;
  const all = jobs.map((job) => {
    arrivalMs += job.gapMs;
    return { ...job, arrivalMs, askedMs: job.runMs + job.slackMs, bookedMs: undefined, startMs: Infinity };
  });
  const taken = new Array(5000).fill(0);
  const take = (size, fromMs, toMs) => {
    for (let ms = fromMs; ms < toMs; ms++) taken[ms] += size;
  };
  const unbook = (job) => {
    if (job.bookedMs !== undefined) take(-job.size, job.bookedMs, job.bookedMs + job.askedMs);
    job.bookedMs = undefined;
  };
  let hasChanged = false;
  for (let nowMs = 0; all.some(({ startMs }) => startMs === Infinity); nowMs++) {
    const ended = all.filter(({ startMs, runMs }) => startMs + runMs === nowMs);
    for (const job of ended) take(-job.size, nowMs, nowMs + job.slackMs);
    const waiting = all.filter((job) => job.arrivalMs <= nowMs && job.startMs === Infinity);
    const isChange = ended.length > 0 || all.some((job) => job.arrivalMs === nowMs);
    const isRound = backfillIntervalMs === 0 || nowMs % backfillIntervalMs === 0;
    if (depth < Infinity && !isChange && !(isRound && hasChanged)) continue;
    hasChanged = !isRound;
    if (depth < Infinity) waiting.forEach(unbook);
    let passedOver = 0;
    for (const job of waiting) {
      if (job.bookedMs === undefined || ended.some(({ slackMs }) => slackMs > 0)) {
        unbook(job);
        job.bookedMs = nowMs;
        while (taken.slice(job.bookedMs, job.bookedMs + job.askedMs).some((n) => n + job.size > cpus)) job.bookedMs++;
        take(job.size, job.bookedMs, job.bookedMs + job.askedMs);
      }
      if (job.bookedMs >= nowMs + backfillWindowMs) unbook(job);
      if (job.bookedMs === nowMs) job.startMs = nowMs;
      else if (++passedOver === depth || !isRound) break;
    }
  }
  return all.map(({ startMs }) => startMs);
}

const modelJobs = fc.array(
  fc.record({
    gapMs: fc.nat(3),
    size: fc.integer({ min: 1, max: 12 }),
    runMs: fc.integer({ min: 1, max: 20 }),
    slackMs: fc.nat(10),
    gang: fc.boolean(),
  }),
  { maxLength: 40, size: "max" },
);

const conservative = (depth, options = {}) =>
  setUp({ order: "conservative", depth, queues: { policy: "fifo" }, ...options });

test.each([
  ...[1, 3, 500, Infinity].map((depth) => [depth, {}]),
  [500, { backfillIntervalMs: 5 }],
  [500, { backfillWindowMs: 8 }],
  [3, { backfillIntervalMs: 7, backfillWindowMs: 15 }],
])(
  "at depth %d with %o each job starts when a textbook model starts it",
  async (depth, rounds) => {
    const property = fc.asyncProperty(modelJobs, async (jobs) => {
      const { clock, submit, starts } = await conservative(depth, { hosts: hostsOf(1, 12), ...rounds });
      let arrivalMs = 0;
      jobs.forEach(({ gapMs, size, runMs, slackMs, gang }, index) => {
        const spec = { gang, resources: { cpu: gang ? 1 : size }, requestedMs: runMs + slackMs };
        arrivalMs += gapMs;
        clock.at(arrivalMs, () => submit(`j${index}`, runMs, gang ? size : 1, spec), { late: true });
      });
      clock.run();
      expect(jobs.map((_, index) => starts[`j${index}`]![0])).toEqual(modelStarts(jobs, 12, depth, rounds));
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  },
  60_000,
);

test.each([
  [{ order: "backfill", backfillIntervalMs: 1 }, 'need the order "conservative" and a finite depth'],
  [{ depth: Infinity, backfillWindowMs: 1 }, 'need the order "conservative" and a finite depth'],
  [{ backfillIntervalMs: Infinity }, "backfillIntervalMs must be a finite number"],
  [{ backfillWindowMs: -1 }, "backfillWindowMs must be"],
])("%o is refused", async (options, message) => {
  await expect(conservative(500, options)).rejects.toThrow(message);
});

test("with true durations, no job on a mixed fleet starts later for those that arrive after it", async () => {
  const hosts = hostsOf(6, 4).map((host, at) => ({ ...host, capacity: { ...host.capacity, gpu: at < 3 ? 2 : 0 } }));
  const job = fc.record({
    runMs: fc.integer({ min: 1, max: 20 }),
    count: fc.integer({ min: 1, max: 2 }),
    resources: fc.record({ cpu: fc.integer({ min: 1, max: 4 }), gpu: fc.constantFrom(0, 0, 0.4, 0.7, 1, 2) }),
    constraints: fc.subarray([
      { attribute: "rack", values: ["r0", "r2"] },
      { attribute: "host", limit: 1 },
    ]),
  });
  const startsOf = async (jobs) => {
    const { clock, submit, starts } = await conservative(Infinity, { hosts });
    for (const [at, { runMs, count, ...spec }] of jobs.entries())
      submit(`j${at}`, runMs, count, { ...spec, gang: true, requestedMs: runMs });
    clock.run();
    return jobs.map((_, at) => starts[`j${at}`]![0]);
  };
  const property = fc.asyncProperty(fc.array(job, { minLength: 24, maxLength: 24 }), async (jobs) => {
    expect((await startsOf(jobs)).slice(0, 12)).toEqual(await startsOf(jobs.slice(0, 12)));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
}, 60_000);

describe.each([500, Infinity])("at depth %d", (depth) => {
  const timed =
    (submit) =>
    (name, runMs, resources, more = {}, count = 1) =>
      submit(name, runMs, count, { resources, requestedMs: runMs, ...more });

  test("the second job that waits is not delayed either", async () => {
    const { clock, submit, starts } = await conservative(depth);
    const job = timed(submit);
    job("running", 10, { cpu: 3 });
    job("first", 10, { cpu: 2 });
    job("second", 10, { cpu: 4 });
    job("long", 30, { cpu: 1 });
    job("short", 20, { cpu: 1 });
    clock.run();
    expect(starts).toEqual({ running: [0], first: [10], second: [20], long: [30], short: [0] });
  });

  test("a task goes to a host that nobody waits for, though the strategy prefers another", async () => {
    const { clock, submit, starts, store } = await conservative(depth, { hosts: hostsOf(2, 4) });
    const job = timed(submit);
    const on = (host) => ({ constraints: [{ attribute: "host", values: [host] }] });
    job("a", 10, { cpu: 1 }, on("h0"));
    job("b", 99, { cpu: 3 }, on("h1"));
    job("wide", 10, { cpu: 4 }, on("h0"));
    job("long", 50, { cpu: 1 });
    clock.run();
    expect([starts.wide, starts.long, store.tasks({ name: "long" })[0].host]).toEqual([[10], [0], "h1"]);
  });

  test("a gang is planned on hosts that come free together, which leaves an idle one for a long task", async () => {
    const { clock, submit, starts } = await conservative(depth, { hosts: hostsOf(4, 1) });
    const job = timed(submit);
    job("running", 10, { cpu: 1 }, { gang: true }, 3);
    job("first", 10, { cpu: 1 }, { gang: true }, 3);
    job("long", 50, { cpu: 1 });
    clock.run();
    expect(starts).toMatchObject({ first: [10, 10, 10], long: [0] });
  });

  test("room is kept for a whole GPU while shares add up to one", async () => {
    const hosts = [{ name: "g", capacity: { gpu: 2 } }];
    const { clock, submit, starts } = await conservative(depth, { hosts });
    const job = timed(submit);
    job("a", 10, { gpu: 0.6 });
    job("b", 99, { gpu: 0.7 });
    job("whole", 10, { gpu: 1 });
    job("long", 50, { gpu: 0.4 });
    job("fits", 50, { gpu: 0.3 });
    clock.run();
    expect(starts).toMatchObject({ whole: [10], long: [20], fits: [0] });
  });

  test("room is kept for a gang whose members differ", async () => {
    const { clock, submit, starts } = await conservative(depth, { hosts: hostsOf(2, 4) });
    const job = timed(submit);
    job("a", 10, { cpu: 3 });
    job("b", 20, { cpu: 3 });
    job("gang", 10, { cpu: 2 }, { gang: true }, 2);
    job("gang", 10, { cpu: 4 }, { gang: true });
    job("long", 50, { cpu: 1 });
    clock.run();
    expect(starts).toMatchObject({ gang: [20, 20, 20], long: [30] });
  });

  test("a task that overruns, or gives no duration, loses nobody their place", async () => {
    const { clock, submit, starts } = await conservative(depth);
    submit("overruns", 60_000, 1, { resources: { cpu: 3 }, requestedMs: 10 });
    submit("wide", 10, 1, { resources: { cpu: 4 } });
    clock.at(20, () => submit("unknown", 10, 1));
    clock.run();
    expect(starts).toMatchObject({ wide: [60_000], unknown: [60_010] });
  });

  test("a gang that can never fit holds nobody up", async () => {
    const { clock, submit, starts, reason } = await conservative(depth);
    submit("huge", 10, 5, { gang: true });
    submit("small", 10, 6);
    clock.run();
    expect([starts.small, reason("huge")?.never]).toEqual([[0, 0, 0, 0, 10, 10], true]);
  });
});
