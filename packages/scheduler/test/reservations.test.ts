import { join } from "node:path";
import { TaskStore } from "@schedkit/task-store";
import { sqlite } from "@schedkit/task-store/sqlite";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ORDER_NAMES, SitePolicy, VirtualClock } from "../src/index.js";
import { hostsOf, manualDriver, outcomeOf, scratchFolder, setUp, virtualRunner } from "./support.js";

const ORDERS = [...ORDER_NAMES.map((order) => [order, 500]), ["conservative", Infinity]];
const closed = (hosts, fromMs, toMs) => hosts.map((host) => ({ ...host, maintenanceWindows: [{ fromMs, toMs }] }));
const promise = (cpu, requestedMs, deadlineMs) => ({ reserve: true, resources: { cpu }, requestedMs, deadlineMs });

describe.each(ORDERS)("under %s at depth %d", (order, depth) => {
  const start = (options = {}) => setUp({ order, depth, queues: { policy: "fifo" }, ...options });

  test("nothing starts that may run into a maintenance window", async () => {
    const { clock, submit, starts, reason } = await start({ hosts: closed(hostsOf(1, 4), 100, 200) });
    submit("exact", 100, 1, { requestedMs: 100 });
    submit("long", 101, 1, { requestedMs: 101 });
    submit("unknown", 1);
    submit("short", 5, 1, { requestedMs: 5 });
    clock.advance(10);
    expect(reason("long")).toMatchObject({ kind: "reservation", never: false, remainingMs: 190 });
    clock.advance(100);
    expect(reason("unknown")?.message).toBe("Waiting for its hosts' maintenance window to end");
    clock.run();
    expect(starts).toEqual({ exact: [0], long: [200], unknown: [200], short: [order === "strict" ? 200 : 0] });
  });

  test("a job is promised room or refused, and others keep out of that room", async () => {
    const told = [];
    const { clock, submit, starts, reason } = await start({ onNeverFits: ([task]) => told.push(task.job.name) });
    submit("running", 50, 1, { resources: { cpu: 3 }, requestedMs: 50 });
    clock.advance(1);
    submit("promised", 20, 1, promise(4, 20, 70));
    submit("refused", 20, 1, promise(4, 20, 80));
    submit("long", 60, 1, { requestedMs: 60 });
    clock.advance(1);
    expect(reason("promised")).toMatchObject({ kind: "reservation", never: false, remainingMs: 48 });
    expect(reason("refused")).toMatchObject({ never: true, message: expect.stringContaining("10 ms after") });
    expect(reason("long")?.message).toBe("The room that it could use is promised to another job");
    clock.run();
    expect([starts, told]).toEqual([{ running: [0], promised: [50], long: [70] }, ["refused"]]);
  });

  describe("with a limit of one task for each host", () => {
    const apart = { constraints: [{ attribute: "host", limit: 1 }] };

    test.each([
      [150, undefined],
      [200, [0, 0, 100]],
    ])("three tasks on two hosts with a deadline of %d start at %j", async (deadlineMs, expected) => {
      const { clock, submit, starts, reason } = await start({ hosts: hostsOf(2, 8) });
      submit("job", 100, 3, { ...promise(1, 100, deadlineMs), ...apart });
      clock.run();
      expect(starts.job).toEqual(expected);
      if (expected === undefined) expect(reason("job")?.message).toContain("50 ms after");
    });

    test.each([
      ["run", { requestedMs: 100 }, 0],
      ["were promised", { ...promise(1, 100, 150), notBeforeMs: 50 }, 50],
    ])("the job's tasks that %s count, and another job's do not", async (_, earlier, fromMs) => {
      const { clock, submit, starts, reason } = await start({ hosts: hostsOf(2, 8) });
      submit("job", 100, 2, { ...earlier, ...apart });
      clock.advance(1);
      submit("job", 100, 1, { ...promise(2, 100, fromMs + 199), ...apart });
      clock.advance(1);
      expect(reason("job")).toMatchObject({ never: true, message: expect.stringContaining(" 1 ms after") });
      submit("job", 100, 1, { ...promise(2, 100, fromMs + 200), ...apart });
      submit("other", 100, 2, { ...promise(1, 100, 102), ...apart });
      clock.run();
      expect(starts).toEqual({ job: [fromMs, fromMs, fromMs + 100], other: [2, 2] });
    });
  });

  test("a shared label's hosts are not lent into a window or a promise", async () => {
    const ssd = { name: "ssd", capacity: { cpu: 4 }, attributes: { nodeLabel: "ssd" } };
    const hosts = [...hostsOf(1, 4), ...closed([ssd], 100, 200)];
    const { clock, submit, starts } = await start({ hosts, queues: { policy: "fifo", nodeLabels: { ssd: "shared" } } });
    const constraints = [{ attribute: "nodeLabel", values: ["ssd"] }];
    submit("promised", 20, 1, { ...promise(4, 20, 270), constraints, notBeforeMs: 250 });
    const jobs = { own: 1000, long: 150, short: 60 };
    for (const [name, runMs] of Object.entries(jobs))
      submit(name, runMs, 1, { resources: { cpu: 4 }, requestedMs: runMs });
    clock.run();
    expect(starts).toMatchObject({ own: [0], promised: [250], long: [270] });
  });

  test.each([
    ["its queue's maximum", () => ({ queues: { policy: "fifo", queues: { team: { maximum: { cpu: 1 } } } } })],
    ["a maximum for each tenant", () => ({ queues: { policy: "fifo", onDemand: { maximum: { cpu: 1 } } } })],
    ["a site's limit", () => ({ site: new SitePolicy({ qos: [{ name: "normal", perUser: { runningJobs: 1 } }] }) })],
  ])("a promise is made and kept within %s", async (_, options) => {
    const { clock, submit, starts, reason } = await start(options());
    submit("tooMany", 10, 3, promise(1, 10, 25));
    submit("tooLarge", 10, 2, { ...promise(3, 10, 99), gang: true });
    submit("later", 10, 1, { ...promise(1, 10, 30), notBeforeMs: 20 });
    submit("after", 25, 1, promise(1, 25, 55));
    submit("long", 21, 1, { requestedMs: 21 });
    submit("short", 20, 1, { requestedMs: 20 });
    clock.run();
    expect(reason("tooMany")).toMatchObject({ never: true, message: expect.stringContaining("5 ms after") });
    expect(starts).toEqual({ short: [0], later: [20], after: [30], long: [55] });
  });

  test.each([
    ["whatever else arrives", () => ({})],
    ["under a maximum", () => ({ queues: { policy: "fifo", queues: { team: { maximum: { cpu: 7 } } } } })],
    ["at a site", () => ({ site: new SitePolicy({ qos: [{ name: "normal", total: { runningJobs: 3 } }] }) })],
  ])(
    "every promise is kept, %s",
    async (name, options) => {
      const job = fc.record({
        gapMs: fc.nat(6),
        cpu: fc.integer({ min: 1, max: 4 }),
        counts: fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 2 }),
        gang: fc.boolean(),
        constraints: fc.subarray([{ attribute: "host", limit: 1 }]),
        runMs: fc.integer({ min: 1, max: 20 }),
        slackMs: fc.nat(5),
        withinMs: fc.option(fc.nat(120), { freq: 2 }),
      });
      let kept = 0;
      const property = fc.asyncProperty(fc.array(job, { minLength: 25, maxLength: 25 }), async (jobs) => {
        const hosts = hostsOf(3, 4);
        const { clock, submit, store } = await start({
          hosts: [...closed(hosts.slice(1), 60, 80), hosts[0]],
          ...options(),
        });
        jobs.forEach(({ gapMs, cpu, counts, gang, constraints, runMs, slackMs, withinMs }, index) => {
          clock.advance(gapMs);
          const asked = withinMs === null ? {} : { reserve: true, deadlineMs: clock.now() + withinMs };
          // A gang over the maximum would never run.
          const spec = {
            ...asked,
            gang: gang && (cpu < 3 || name !== "under a maximum"),
            resources: { cpu },
            constraints,
            requestedMs: runMs + slackMs,
          };
          for (const [stage, count] of counts.entries()) submit(`j${index}`, runMs, count, { ...spec, stage });
        });
        clock.run();
        for (const { status, reservation, events, spec, host, config } of store.tasks()) {
          if (reservation?.refusal) continue;
          const endMs = events.at(-1)!.timestampMs;
          expect(status).toBe("FINISHED");
          expect(endMs).toBeLessThanOrEqual(spec.deadlineMs ?? Infinity);
          expect(host !== "h0" && endMs > 60 && endMs - config < 80).toBe(false);
          if (spec.reserve) kept++;
        }
      });
      await fc.assert(property, { seed: 1, numRuns: 10, endOnFailure: true });
      expect(kept).toBeGreaterThan(50);
    },
    60_000,
  );
});

test("a promise that is a little late does not lose its place to the next", async () => {
  const { clock, submit, starts } = await setUp();
  submit("a", 12, 1, promise(4, 10, 100));
  submit("b", 10, 1, promise(4, 10, 100));
  submit("c", 10, 1, promise(4, 10, 100));
  clock.run();
  expect(starts).toEqual({ a: [0], b: [12], c: [22] });
});

test("a promise moves to another host when its own is deleted", async () => {
  const { clock, submit, starts, store } = await setUp({ hosts: hostsOf(2, 4) });
  submit("busy", 50, 2, { resources: { cpu: 3 }, requestedMs: 50 });
  clock.advance(1);
  submit("promised", 10, 1, promise(4, 10, 100));
  clock.advance(1);
  void store.write((tx) => tx.deleteHost(store.tasks({ name: "promised" })[0].reservation.host));
  submit("long", 100, 1, { requestedMs: 100 });
  clock.run();
  expect(starts.promised).toEqual([50]);
});

test("a promised gang that the pool can never take keeps no room from others", async () => {
  const { clock, submit, starts, reason } = await setUp({ hosts: hostsOf(2, 4) });
  submit("gang", 10, 2, { ...promise(4, 10, 100), gang: true, constraints: [{ attribute: "rack", limit: 1 }] });
  submit("other", 50, 1, { requestedMs: 50 });
  clock.advance(1000);
  expect([starts, reason("gang")?.never, clock.nextMs]).toEqual([{ other: [0] }, true, undefined]);
});

test("preemption starts nothing that would run into a window", async () => {
  const hosts = closed(hostsOf(1, 4), 5000, 6000);
  const { clock, submit, starts } = await setUp({ hosts, preemption: true });
  submit("victim", 4000, 1, { resources: { cpu: 4 }, requestedMs: 4000, preemptible: true });
  clock.advance(1);
  submit("urgent", 9000, 1, { resources: { cpu: 4 }, requestedMs: 9000 });
  clock.run();
  expect(starts).toEqual({ victim: [0], urgent: [6000] });
});

test("a runner's job that cannot meet its deadline fails at once", async () => {
  const { clock, runner } = await virtualRunner({ run: (ms: number) => clock.sleep(ms).then(() => "done") });
  const submit = () => outcomeOf(runner.submit(10, { reserve: true, requestedMs: 10, deadlineMs: 15 }));
  const outcomes = [submit(), submit()];
  await clock.runAsync();
  expect(await Promise.all(outcomes)).toEqual(["done", expect.stringContaining("5 ms after its deadline")]);
  expect(() => runner.submit(1, { reserve: true, deadlineMs: 99 })).toThrow("needs a deadlineMs, and a finite");
  await runner.close();
});

test("EASY keeps room for a whole GPU while shares add up to one", async () => {
  const { clock, submit, starts } = await setUp({
    hosts: [{ name: "g", capacity: { gpu: 2 } }],
    queues: { policy: "fifo" },
  });
  const jobs = { a: [10, 0.55], b: [99, 0.7], whole: [10, 1], long: [50, 0.4], fits: [50, 0.3], short: [10, 0.4] };
  for (const [name, [runMs, gpu]] of Object.entries(jobs))
    submit(name, runMs, 1, { resources: { gpu }, requestedMs: runMs });
  clock.run();
  expect(starts).toMatchObject({ whole: [10], long: [20], fits: [0], short: [0] });
});

test("preemption frees a whole GPU, and not shares of two that add up to one", async () => {
  const hosts = [{ name: "g", capacity: { gpu: 2 } }];
  const { clock, submit, starts, store } = await setUp({ hosts, preemption: true, queues: { policy: "fifo" } });
  const jobs = { fixed: [0.6, false], beside: [0.4, true], alone: [0.3, true] };
  for (const [name, [gpu, preemptible]] of Object.entries(jobs)) {
    submit(name, 9000, 1, { resources: { gpu }, preemptible });
    clock.advance(1);
  }
  submit("whole", 10, 1, { resources: { gpu: 1 } });
  clock.advance(2000);
  expect(starts).toMatchObject({ beside: [1], alone: [2, expect.any(Number)], whole: [1003] });
  expect(store.tasks({ name: "whole" })[0].devices).toEqual([1]);
});

test("devices, windows, promises and refusals outlive the process", async () => {
  const path = join(scratchFolder(), "tasks.db");
  const clock = new VirtualClock();
  const launched = {};
  const { driver, report } = manualDriver();
  const boot = async (hosts) => {
    const store = await TaskStore.open({ journal: sqlite(path), now: clock.now });
    const launch = (task, given) => {
      launched[task.job.name] = task.devices;
      driver.launch(task, given);
    };
    const reconcile = (placed) => placed.map(({ id }) => id);
    return setUp({ store, clock, hosts, driver: { ...driver, launch, reconcile, detach() {} } });
  };
  const gpus = (gpu, requestedMs) => ({ resources: { gpu }, requestedMs });
  const first = await boot(closed([{ name: "g", capacity: { gpu: 3 } }], 1000, 2000));
  first.submit("gone", 0, 1, gpus(1, 100));
  first.submit("stays", 0, 1, gpus(2, 100));
  await clock.advanceAsync(1);
  report(first.idOf("gone"), "FINISHED");
  first.submit("promised", 0, 1, { ...gpus(3, 50), reserve: true, deadlineMs: 150 });
  first.submit("refused", 0, 1, { ...gpus(3, 50), reserve: true, deadlineMs: 160 });
  await clock.advanceAsync(1);
  await first.scheduler.stop();
  await first.store.close();

  const second = await boot([]);
  second.submit("long", 0, 1, gpus(1, 200));
  second.submit("endless", 0, 1, gpus(1));
  second.submit("next", 0, 1, gpus(1, 10));
  await clock.advanceAsync(1);
  expect(launched).toEqual({ gone: [0], stays: [1, 2], next: [0] });
  expect(second.store.tasks({ name: "stays" })[0].devices).toEqual([1, 2]);
  expect(second.reason("promised")).toMatchObject({ kind: "reservation", remainingMs: 97 });
  expect(second.reason("refused")).toMatchObject({ kind: "reservation", never: true });
  expect(second.store.host("g").maintenanceWindows).toEqual([{ fromMs: 1000, toMs: 2000 }]);
  await second.scheduler.stop();
  await second.store.close();
});
