import { describe, expect, test } from "vitest";
import { gang, job, queues, runOf, S, scheduleOf, stage, times } from "./support.js";

describe("policies", () => {
  // On 4 processors, b needs them all. c is short enough to end before a does, and d is not.
  const parallel = [gang("a", 0, 3, 100), gang("b", 1, 4, 50), gang("c", 2, 1, 20), gang("d", 3, 1, 200)];

  test.each([
    ["fcfs", { a: [0, 100], b: [100, 150], c: [150, 170], d: [150, 350] }],
    ["easy", { a: [0, 100], b: [100, 150], c: [2, 22], d: [150, 350] }],
    ["fifo", { a: [0, 100], b: [222, 272], c: [2, 22], d: [22, 222] }],
  ])("%s on gangs", async (policy, expected) => {
    expect(scheduleOf(await runOf(parallel, policy, 4))).toEqual(expected);
  });

  test("easy goes by the requested time", async () => {
    const jobs = [...parallel.slice(0, 2), gang("c", 2, 1, 20, { requestedMs: 500 * S })];
    expect(scheduleOf(await runOf(jobs, "easy", 4)).c).toEqual([150, 170]);
  });

  test("under fcfs nobody overtakes from another queue", async () => {
    const jobs = [gang("a", 0, 3, 100), gang("b", 1, 4, 50), gang("c", 2, 1, 20, { queue: "other" })];
    expect(scheduleOf(await runOf(jobs, "fcfs", 4)).c).toEqual([150, 170]);
  });

  test.each([
    ["fifo", { big: [0, 30], small: [30, 40] }],
    ["fair", { big: [0, 40], small: [10, 30] }],
  ])("%s on a large job and a small one", async (policy, expected) => {
    const jobs = [job("big", 0, [stage(times(6, 10))]), job("small", 1, [stage([10, 10])])];
    expect(scheduleOf(await runOf(jobs, policy, 2))).toEqual(expected);
  });

  // With 12 processors: fair evens out memory at 9 + 3 tasks, and drf evens out processors at 6 + 6.
  test.each([
    ["fair", { lean: [0, 10], fat: [0, 20] }],
    ["drf", { lean: [0, 20], fat: [0, 10] }],
  ])("%s measures its own resource", async (policy, expected) => {
    const sized = (name, count, memory) => job(name, 0, [stage(times(count, 10), { resources: { cpu: 1, memory } })]);
    for (const nodeSize of [{ cpu: 12, memory: 120_000 }, { cpu: 12 }]) {
      const run = await runOf([sized("lean", 9, 100), sized("fat", 6, 300)], policy, 1, { nodeSize });
      expect(scheduleOf(run)).toEqual(expected);
    }
  });

  test("fair-sbw gives a larger job more than fair does", async () => {
    const sized = (name, count) => job(name, 0, [stage(times(count, 10), { resources: { cpu: 1, memory: 2 } })]);
    const jobs = [sized("small", 5), sized("large", 500)];
    expect(scheduleOf(await runOf(jobs, "fair", 10)).small).toEqual([0, 10]);
    expect(scheduleOf(await runOf(jobs, "fair-sbw", 10)).small).toEqual([0, 20]);
  });

  test("deadline serves the most urgent, and misses are counted", async () => {
    const jobs = [
      job("a", 0, [stage([10])], { deadlineMs: 50 * S }),
      job("b", 0, [stage([10])], { deadlineMs: 10 * S }),
    ];
    expect(await runOf(jobs, "fifo", 1)).toMatchObject({ deadlines: 2, missedDeadlines: 1 });
    expect(await runOf(jobs, "deadline", 1)).toMatchObject({ deadlines: 2, missedDeadlines: 0 });
  });

  test("bin-pack keeps a node free where spread does not", async () => {
    const jobs = [job("a", 0, [stage([100, 100])]), job("b", 1, [stage([10], { resources: { cpu: 2 } })])];
    const startWith = async (strategy) =>
      scheduleOf(await runOf(jobs, "fifo", 2, { nodeSize: { cpu: 2 }, strategies: [strategy] })).b[0];
    expect([await startWith("spread"), await startWith("bin-pack")]).toEqual([100, 1]);
  });
});

describe("jobs", () => {
  const mapReduce = job("mr", 0, [stage([10, 30], { name: "map" }), stage([5], { name: "reduce" })]);

  test("reduces run after the last map", async () => {
    expect(scheduleOf(await runOf([mapReduce], "fifo", 9))).toEqual({ mr: [0, 35] });
  });

  test("a job keeps its place between stages", async () => {
    const run = await runOf([mapReduce, job("next", 1, [stage([10])])], "fifo", 1);
    expect(scheduleOf(run)).toEqual({ mr: [0, 45], next: [45, 55] });
  });

  test("namesakes run together, by priority, and a delayed stage waits for no other", async () => {
    const together = job("a", 0, [stage([10], { priority: 20 }), stage([10]), stage([30], { priority: -1 })]);
    expect(scheduleOf(await runOf([together], "fifo", 2)).a).toEqual([0, 30]);
    const delayed = job("b", 0, [stage([50], { name: "map" }), stage([60], { name: "reduce", delayMs: 5 * S })]);
    expect(scheduleOf(await runOf([delayed], "fifo", 2)).b).toEqual([0, 65]);
  });

  test("a stream job holds all its containers for its duration", async () => {
    const stream = job("s", 0, [stage([1]), stage([1], { name: "other" })], { kind: "stream", durationMs: 60 * S });
    const run = await runOf([stream, job("b", 1, [stage([10])])], "fair", 2);
    expect(scheduleOf(run)).toEqual({ s: [0, 60], b: [60, 70] });
  });

  test("at one instant, finishes come first, then all arrivals, then decisions", async () => {
    // Had x been placed before y arrived, it would have taken both processors.
    const jobs = [gang("a", 0, 2, 10), job("x", 10, [stage([10, 10])]), job("y", 10, [stage([10])])];
    expect(scheduleOf(await runOf(jobs, "fair", 2))).toEqual({ a: [0, 10], x: [10, 30], y: [10, 20] });
  });

  test("scaling the rate moves arrivals and deadlines, and not run times", async () => {
    const jobs = [job("a", 100, [stage([10])]), job("b", 110, [stage([10])], { deadlineMs: 122 * S })];
    const run = await runOf(jobs, "fifo", 1, { rates: [2] });
    expect(scheduleOf(run)).toEqual({ a: [100, 110], b: [110, 120] });
    expect(run).toMatchObject({ maxWaitMs: 5 * S, makespanMs: 20 * S, missedDeadlines: 1 });
  });

  test.each(["fifo", "fcfs", "easy"])(
    "under %s, a job that never fits is counted and blocks nobody",
    async (policy) => {
      const huge = job("huge", 0, [stage([10], { name: "map" }), stage([10], { resources: { cpu: 2 } })]);
      const jobs = [huge, gang("wide", 0, 5, 10), gang("capped", 0, 3, 10), gang("fine", 0, 2, 10)];
      const run = await runOf(jobs, policy, 4, { queues: queues({ queues: { q: { maximum: { cpu: 2 } } } }) });
      expect(run).toMatchObject({ jobs: 4, finishedJobs: 1, neverFitJobs: 3, maxWaitMs: 0, makespanMs: 10 * S });
      expect(run.work).toEqual({ submittedCpuMs: 130 * S, completedCpuMs: 20 * S, droppedCpuMs: 110 * S });
      expect(run.dropped.map(({ reason }) => reason)).toEqual([
        "A task needs 2 cpu, more than any node has",
        "It needs 5 tasks of 1 cpu at once, more than the cluster holds",
        expect.stringContaining("at most 2 cpu"),
      ]);
    },
  );
});

test("gangs that run together start together, and block nobody if they can never be combined", async () => {
  const part = (count, cpu) => stage(times(count, 10), { gang: true, resources: { cpu } });
  const jobs = [job("odd", 0, [part(2, 3), part(1, 2)]), gang("a", 0, 2, 5), job("even", 0, [part(1, 3), part(4, 1)])];
  const run = await runOf(jobs, "fcfs", 2, { nodeSize: { cpu: 4 } });
  expect(scheduleOf(run)).toEqual({ odd: [Number.NaN, Number.NaN], a: [0, 5], even: [5, 15] });
});

test("the figures of a small run", async () => {
  const jobs = [
    job("a", 0, [stage([40])], { user: "x" }),
    job("b", 0, [stage([20])], { user: "y" }),
    job("c", 10, [stage([20])], { user: "y" }),
    job("d", 90, [stage([10])], { user: "x" }),
  ];
  const run = await runOf(jobs, "fifo", 1);
  expect(run).toMatchObject({ meanWaitMs: 22.5 * S, medianWaitMs: 20 * S, maxWaitMs: 50 * S, makespanMs: 100 * S });
  expect(run).toMatchObject({ utilisation: 0.9, meanSlowdown: (1 + 3 + 3.5 + 1) / 4, meanTurnaroundMs: 45 * S });
  expect(run.p95WaitMs).toBeCloseTo(48.5 * S);
  expect([0, 100, 101, 150, 151].map((step) => run.waitQuantilesMs[step] / S)).toEqual([0, 0, 40, 40, 50]);
  expect(run.users).toMatchObject([
    { name: "x", jobs: 2, meanWaitMs: 0, utilisation: 0.5 },
    { name: "y", jobs: 2, meanWaitMs: 45 * S, utilisation: 0.4, makespanMs: 80 * S },
  ]);
  expect(run.longestWaits).toMatchObject([
    { name: "c", waitMs: 50 * S, backlog: 1, queueShare: 1, reason: expect.stringContaining("Insufficient cpu") },
    { name: "b", waitMs: 40 * S },
  ]);
  const at = (series, seconds) => series[Math.floor((seconds * S) / run.timeline.stepMs)];
  expect([5, 20, 50, 70].map((seconds) => at(run.timeline.waitingJobs, seconds))).toEqual([1, 2, 1, 0]);
  expect([5, 85, 95].map((seconds) => at(run.timeline.used, seconds))).toEqual([1, 0, 1]);
});

describe("taking back a guarantee", () => {
  const jobs = [
    job("hog", 0, [stage(times(4, 1000))], { queue: "a" }),
    job("late", 10, [stage([50, 50])], { queue: "b" }),
  ];

  test("without preemption, the second queue waits and fairness shows it", async () => {
    const run = await runOf(jobs, "fair", 4);
    const met = 50 / 1040;
    expect(run.queues.map(({ guaranteeMet }) => guaranteeMet)).toEqual([1, expect.closeTo(met)]);
    expect(run.fairness).toBeCloseTo((1 + met) ** 2 / (2 * (1 + met * met)));
  });

  test("with it, two tasks lose 25 seconds each and start again", async () => {
    const run = await runOf(jobs, "fair", 4, { preemption: true });
    expect(scheduleOf(run)).toEqual({ hog: [0, 1075], late: [25, 75] });
    expect(run).toMatchObject({ preemptions: 2, lostCpuMs: 50 * S });
    expect(run.queues.map(({ preemptions }) => preemptions)).toEqual([2, 0]);
  });

  test("lost work counts as use, and a job that comes last and never fits changes nothing", async () => {
    const run = await runOf([...jobs, gang("wide", 9000, 5, 10)], "fair", 4, { preemption: true });
    expect(run.utilisation).toBeCloseTo((4000 + 100 + 50) / (4 * 1075));
  });
});

describe("node failures", () => {
  test("a gang that needs every node starts again whole, and is not taken for one that never fits", async () => {
    const run = await runOf([gang("a", 0, 4, 1000)], "easy", 4, { failures: { everyMs: 2000 * S, repairMs: 0 } });
    expect(run.finishedJobs).toBe(1);
    expect(run.nodeFailures).toBeGreaterThan(0);
    expect(run.lostCpuMs).toBe(4 * (run.makespanMs - 1000 * S));
  });

  test("a job that cannot outlast the failures is given up", async () => {
    const run = await runOf([gang("a", 0, 2, 1000)], "fifo", 2, { failures: { everyMs: 10 * S, repairMs: S } });
    expect(run).toMatchObject({ failedJobs: 1, meanWaitMs: Number.NaN, work: { droppedCpuMs: 2000 * S } });
  });
});
