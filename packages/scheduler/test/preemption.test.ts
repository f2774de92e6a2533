import fc from "fast-check";
import { expect, test } from "vitest";
import { hostsOf, manualDriver, setUp } from "./support.js";

const preemption = { afterMs: 100, intervalMs: 100 };

test.each([
  ["production evicts any preemptible task", { preemptible: true, priority: 9 }, {}, "other", true],
  ["a higher priority evicts within its role", {}, { priority: 1 }, "team", true],
  ["but not across roles", {}, { priority: 1 }, "other", false],
  ["equals leave each other alone", {}, {}, "team", false],
  ["a preemptible task never evicts production", {}, { preemptible: true, priority: 9 }, "team", false],
])("%s", async (_, victim, claimant, role, evicts) => {
  const { clock, submit, starts, statuses } = await setUp({ preemption });
  submit("victim", Infinity, 4, victim);
  clock.run();
  submit("claimant", Infinity, 1, { resources: { cpu: 2 }, ...claimant }, role);
  clock.run();
  expect(starts.claimant).toEqual(evicts ? [100] : undefined);
  expect(statuses("victim").filter((status) => status === "KILLED")).toHaveLength(evicts ? 2 : 0);
});

test("a queue wins back its guarantee and no more", async () => {
  const { clock, submit, scheduler, statuses } = await setUp({ preemption, hosts: hostsOf(4, 2) });
  submit("a", Infinity, 20, { preemptible: true }, "a");
  clock.run();
  submit("b", Infinity, 20, { preemptible: true }, "b");
  clock.run();
  expect(scheduler.queues().map(({ used }) => used.cpu)).toEqual([4, 4]);
  expect(statuses("a").filter((status) => status === "KILLED")).toHaveLength(4);
});

test("freed room is held for the task that it was freed for", async () => {
  const { driver, report } = manualDriver();
  const { clock, submit, store, starts, reason } = await setUp({ preemption, driver });
  submit("victim", 0, 4, { preemptible: true });
  clock.advance(0);
  submit("claimant", 0, 1, { resources: { cpu: 4 } }, "other");
  submit("small", 0, 4, { preemptible: true }, "third");
  clock.advance(100);
  expect(reason("claimant")?.kind).toBe("preemption");
  for (const { id } of store.tasks({ statuses: ["PREEMPTING"] })) {
    report(id, "KILLED");
    clock.advance(10);
  }
  expect(starts).toEqual({ victim: [0, 0, 0, 0], claimant: [130] });
});

test("a gang evicts as one, is evicted whole, and comes back together", async () => {
  const { clock, submit, starts } = await setUp({ preemption, hosts: hostsOf(4, 1) });
  submit("victim", 1000, 4, { preemptible: true, gang: true });
  clock.advance(0);
  submit("claimant", 50, 2, { gang: true }, "other");
  clock.run();
  expect(starts).toEqual({ victim: [0, 0, 0, 0, 150, 150, 150, 150], claimant: [100, 100] });
});

test("a claimant deep in a long backlog is reached", async () => {
  const { clock, submit, starts } = await setUp({ preemption, queues: { policy: "fifo" } });
  for (let job = 0; job < 200; job++) submit(`batch${job}`, Infinity, 1, { preemptible: true });
  clock.run();
  submit("production", Infinity);
  clock.run();
  expect(starts.production).toHaveLength(1);
});

const low = { queue: "q", priority: 1, preemptible: true };

test.each([
  ["its queue's maximum", { queues: { q: { maximum: { cpu: 4 } } } }, 16],
  ["its queue's maximum, in a full cluster", { queues: { q: { maximum: { cpu: 4 } } } }, 4],
  ["its parent's maximum", { queues: { org: { maximum: { cpu: 4 }, queues: { q: {} } } } }, 16],
  ["its user's limit", { queues: { q: { userLimit: { factor: 0.2 } } } }, 16],
])("an urgent task that is held by %s evicts just one other", async (_, queues, cpu) => {
  const { clock, submit, starts, statuses } = await setUp({ preemption, queues, hosts: hostsOf(cpu, 1) });
  submit("low", Infinity, 9, low);
  clock.run();
  submit("urgent", Infinity, 1, { ...low, priority: 100 });
  clock.run();
  expect(starts.urgent).toHaveLength(1);
  expect(statuses("low").filter((status) => status === "KILLED")).toHaveLength(1);
  expect(starts.low).toHaveLength(4);
});

test("what victims leave under a limit is kept for the claimant while the others stop", async () => {
  const { driver, report } = manualDriver();
  const queues = { queues: { q: { maximum: { cpu: 4 } } } };
  const { clock, submit, store, starts } = await setUp({ preemption, driver, queues, hosts: hostsOf(1, 16) });
  submit("low", 0, 8, low);
  clock.advance(0);
  submit("urgent", 0, 1, { ...low, priority: 2, resources: { cpu: 3 } });
  clock.advance(100);
  for (const { id } of store.tasks({ statuses: ["PREEMPTING"] })) {
    report(id, "KILLED");
    clock.advance(150);
  }
  expect(starts).toEqual({ low: [0, 0, 0, 0], urgent: [400] });
});

test("a queue wins back its guarantee from a sibling under their parent's maximum", async () => {
  const queues = { queues: { org: { maximum: { cpu: 4 }, queues: { a: {}, b: {} } } } };
  const { clock, submit, scheduler } = await setUp({ preemption, queues, hosts: hostsOf(1, 16) });
  for (const queue of ["a", "b"]) {
    submit(queue, Infinity, 8, { queue, preemptible: true });
    clock.run();
  }
  expect(scheduler.queues().map(({ used }) => used.cpu)).toEqual([4, 2, 2]);
});

test.each([
  ["task", 1, { resources: { cpu: 20 } }],
  ["gang", 20, { gang: true }],
])("one %s cannot keep the cluster from a queue that is guaranteed most of it", async (_, count, spec) => {
  const queues = { queues: { a: { percent: 5 }, b: { percent: 95 } } };
  const { clock, submit, starts } = await setUp({ preemption, queues, hosts: hostsOf(1, 20) });
  submit("borrower", Infinity, count, { queue: "a", preemptible: true, ...spec });
  clock.run();
  submit("owed", Infinity, 3, { queue: "b", preemptible: true });
  clock.run();
  expect(starts.owed).toEqual([100, 100, 100]);
  expect(starts.borrower).toHaveLength(count);
});

test("tasks that never end stop evicting each other, whatever their sizes, priorities and limits", async () => {
  const job = fc.record({
    queue: fc.constantFrom("a", "b", "c"),
    user: fc.constantFrom("x", "y"),
    cpu: fc.constantFrom(1, 1, 2, 3, 5, 7, 12),
    count: fc.integer({ min: 1, max: 3 }),
    gang: fc.boolean(),
    priority: fc.nat(2),
    preemptible: fc.constantFrom(true, true, true, false),
  });
  const leaf = fc.constantFrom({}, { weight: 3 }, { maximum: { cpu: 7 } }, { userLimit: { minimumPercent: 50 } });
  const world = fc.record({
    jobs: fc.array(job, { minLength: 2, maxLength: 12 }),
    leaves: fc.tuple(leaf, leaf, leaf),
    most: fc.constantFrom(8, 24),
    hosts: fc.constantFrom(1, 2),
    shares: fc.constantFrom("held", "time"),
    order: fc.constantFrom("overtake", "backfill"),
  });
  const property = fc.asyncProperty(world, async ({ jobs, leaves: [a, b, c], most, hosts, shares, order }) => {
    const queues = { shares, queues: { a, org: { maximum: { cpu: most }, queues: { b, c } } } };
    const { clock, submit, store, scheduler } = await setUp({ preemption, order, queues, hosts: hostsOf(hosts, 12) });
    for (const [index, { cpu, count, ...spec }] of jobs.entries()) {
      submit(`j${index}`, Infinity, count, { resources: { cpu }, ...spec });
      clock.advance(150);
    }
    clock.advance(5000);
    const evicted = store.count({ statuses: ["KILLED"] });
    clock.advance(1000);
    expect(store.count({ statuses: ["KILLED"] })).toBe(evicted);
    for (const { used, maximum } of scheduler.queues()) expect(used.cpu).toBeLessThanOrEqual(maximum.cpu ?? 24);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
}, 200_000);

test.each(["strict", "backfill"])("a gang evicts from behind a job that cannot, under %s", async (order) => {
  const { clock, submit, starts } = await setUp({ order, preemption: { ...preemption, guarantees: false } });
  submit("victim", Infinity, 4, { preemptible: true }, "a");
  clock.run();
  submit("first", Infinity, 2, { preemptible: true, gang: true }, "b");
  clock.run();
  submit("urgent", Infinity, 3, { gang: true }, "c");
  clock.run();
  expect(starts.urgent).toHaveLength(3);
});

test.each(["window", "promise"])("room that a victim leaves is not taken past a %s made meanwhile", async (kind) => {
  const { driver, report } = manualDriver();
  const { clock, store, submit, starts, idOf } = await setUp({ driver, preemption, hosts: hostsOf(1, 1) });
  submit("victim", 0, 1, { requestedMs: 1000, preemptible: true });
  clock.at(1, () => submit("urgent", 0, 1, { requestedMs: 5000 }));
  clock.advance(300);
  const victim = idOf("victim");
  expect(store.task(victim).status).toBe("PREEMPTING");
  const maintenanceWindows = [{ fromMs: 2000, toMs: 3000 }];
  if (kind === "window") void store.write((tx) => tx.setHost({ name: "h0", maintenanceWindows }));
  else submit("promised", 0, 1, { requestedMs: 500, reserve: true, deadlineMs: 1600 });
  clock.advance(100);
  report(victim, "KILLED");
  clock.advance(100);
  expect([starts.urgent, starts.promised]).toEqual([undefined, kind === "promise" ? [400] : undefined]);
});
