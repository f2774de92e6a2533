import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Report } from "../src/index.js";
import { hostsOf, manualDriver, setUp } from "./support.js";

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

describe("at depth Infinity, a later job of higher priority", () => {
  const whole = (requestedMs, more = {}) => ({ resources: { cpu: 4 }, requestedMs, ...more });
  const setHost = (host) => (lab) => lab.store.write((tx) => tx.setHost(host));
  const lineUp = async (options = {}, runMs = 100) => {
    const lab = await setUp({ order: "conservative", depth: Infinity, ...options });
    lab.submit("running", runMs, 1, whole(100));
    lab.submit("first", 100, 1, whole(100));
    lab.clock.advance(10);
    lab.submit("later", 1000, 1, whole(1000, { priority: 5 }));
    lab.clock.advance(10);
    return lab;
  };

  test.each([
    ["a host of no use joins", setHost({ name: "x", capacity: { memory: 1 } }), 100, 200],
    ["a host joins", setHost({ name: "x", capacity: { cpu: 4 } }), 20, 100],
    ["a window is set", setHost({ name: "h0", maintenanceWindows: [{ fromMs: 150, toMs: 160 }] }), 160, 260],
    ["a job is promised", (lab) => lab.submit("p", 50, 1, whole(50, { reserve: true, deadlineMs: 150 })), 150, 250],
  ])("does not pass when %s", async (_, change, first, later) => {
    const lab = await lineUp();
    void change(lab);
    lab.clock.run();
    expect(lab.starts).toMatchObject({ first: [first], later: [later] });
  });

  test("does not pass when a task overruns", async () => {
    const { clock, starts } = await lineUp({}, 150);
    clock.run();
    expect(starts).toMatchObject({ first: [150], later: [250] });
  });

  test("does not pass after a restart", async () => {
    let report: Report;
    const reconcile = (placed, given) => {
      report = given;
      return placed.map(({ id }) => id);
    };
    const lasting = { ...manualDriver().driver, reconcile, detach() {} };
    const { clock, store, scheduler, idOf } = await lineUp({ driver: lasting });
    await scheduler.stop();
    const { starts } = await setUp({ order: "conservative", depth: Infinity, clock, store, driver: lasting });
    await clock.advanceAsync(80);
    report(idOf("running"), "FINISHED");
    await clock.advanceAsync(1);
    expect(starts).toEqual({ first: [100] });
  });
});

test("at depth Infinity, a job is planned elsewhere once its host no longer suits it", async () => {
  const { clock, submit, starts, store } = await conservative(Infinity, { hosts: hostsOf(2, 1) });
  const on = (attribute, value) => ({ constraints: [{ attribute, values: [value] }] });
  submit("a", 10, 1, { requestedMs: 10, ...on("host", "h0") });
  submit("b", 20, 1, { requestedMs: 20, ...on("host", "h1") });
  submit("first", 10, 1, { requestedMs: 10, ...on("rack", "r0") });
  submit("later", 50, 1, { requestedMs: 50, ...on("host", "h1") });
  clock.advance(1);
  void store.write((tx) => tx.setHost({ name: "h0", attributes: { host: "h0", rack: "r9" } }));
  clock.run();
  expect(starts).toMatchObject({ first: [20], later: [30] });
});

test("at depth Infinity, no job starts later than planned for a host change that takes no room", async () => {
  const job = fc.record({
    runMs: fc.integer({ min: 2, max: 60 }),
    count: fc.integer({ min: 1, max: 3 }),
    priority: fc.nat(3),
  });
  const startsOf = async (jobs, changeMs?: number) => {
    const { clock, submit, starts, store } = await setUp({
      order: "conservative",
      depth: Infinity,
      hosts: hostsOf(3, 4),
    });
    for (const [at, { runMs, count, priority }] of jobs.entries()) {
      submit(`j${at}`, runMs, count, { gang: true, resources: { cpu: 4 }, requestedMs: runMs, priority });
      clock.advance(1);
    }
    if (changeMs !== undefined)
      clock.at(changeMs, () => store.write((tx) => tx.setHost({ name: "x", capacity: { memory: 1 } })));
    clock.run();
    return jobs.map((_, at) => starts[`j${at}`]![0]!);
  };
  const jobs = fc.array(job, { minLength: 15, maxLength: 15 });
  const property = fc.asyncProperty(jobs, fc.integer({ min: 16, max: 100 }), async (jobs, changeMs) => {
    const planned = await startsOf(jobs);
    expect((await startsOf(jobs, changeMs)).filter((startMs, at) => startMs > planned[at]!)).toEqual([]);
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

test("a job that was planned behind a task of unknown length starts once those before it have run", async () => {
  const { clock, submit, starts } = await setUp({
    order: "conservative",
    depth: Infinity,
    hosts: hostsOf(1, 1),
    queues: { policy: "fifo" },
  });
  submit("unknown", 100);
  clock.at(1, () => submit("timed", 45, 1, { requestedMs: 45 }));
  clock.at(2, () => submit("urgent", 10, 1, { priority: 1 }));
  clock.run();
  expect(starts).toEqual({ unknown: [0], timed: [100], urgent: [145] });
});
