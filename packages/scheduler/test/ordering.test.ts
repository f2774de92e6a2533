import { binPack } from "@schedkit/executor-selector";
import { describe, expect, test } from "vitest";
import { AURORA_OPTIONS, type PendingReason } from "../src/index.js";
import { hostsOf, setUp } from "./support.js";

const FIFO = { policy: "fifo" } as const;
/** Its tasks run until the test ends them, and outlive a scheduler. */
const ENDLESS = {
  launch: (task, report) => report(task, "RUNNING"),
  kill() {},
  reconcile: (tasks) => tasks.map(({ id }) => id),
  detach() {},
};

test("tenants share the cluster, whoever came first", async () => {
  const { clock, submit, starts } = await setUp();
  submit("a", 10, 8, { queue: "a" });
  submit("b", 10, 4, { queue: "b" });
  clock.run();
  expect(starts).toEqual({ a: [0, 0, 10, 10, 20, 20, 20, 20], b: [0, 0, 10, 10] });
});

test("backlogged queues settle at their weights", async () => {
  const { clock, submit, scheduler } = await setUp({ queues: { queues: { a: { weight: 3 }, b: {} } } });
  submit("a", 10, 100, { queue: "a" });
  submit("b", 7, 100, { queue: "b" });
  clock.advance(100);
  expect(scheduler.queues().map(({ used }) => used.cpu)).toEqual([3, 1]);
});

test("at one instant, finishes and arrivals come before decisions", async () => {
  const { clock, submit, starts } = await setUp({ hosts: hostsOf(1, 1) });
  clock.at(10, () => submit("urgent", 5, 1, { priority: 1 }), { late: true });
  submit("plain", 10, 2);
  clock.run();
  expect(starts).toEqual({ plain: [0, 15], urgent: [10] });
});

describe("when the next job does not fit", () => {
  test.each([
    ["overtake", { big: 200, long: 0, short: 100 }],
    ["strict", { big: 100, long: 110, short: 110 }],
    ["backfill", { big: 100, long: 110, short: 0 }],
  ] as const)("%s", async (order, expected) => {
    const { clock, submit, starts } = await setUp({ order, queues: FIFO, hosts: hostsOf(4, 1) });
    const gang = (name: string, runMs: number, size: number) =>
      submit(name, runMs, size, { gang: true, requestedMs: runMs });
    gang("first", 100, 2);
    gang("big", 10, 4);
    gang("long", 200, 2);
    gang("short", 50, 2);
    clock.run();
    expect({ big: starts.big![0], long: starts.long![0], short: starts.short![0] }).toEqual(expected);
  });

  test("backfill lets a long job use room that the first does not need", async () => {
    const { clock, submit, starts } = await setUp({ order: "backfill", queues: FIFO, hosts: hostsOf(4, 1) });
    submit("first", 100, 2, { gang: true, requestedMs: 100 });
    submit("big", 10, 3, { gang: true, requestedMs: 10 });
    submit("long", 500, 2, { requestedMs: 500 });
    clock.run();
    expect(starts).toMatchObject({ big: [100, 100, 100], long: [0, 110] });
  });

  test("backfill plans by tasks that started long before anybody had to wait", async () => {
    const { clock, submit, starts } = await setUp({ queues: FIFO });
    for (const fromMs of [0, 10_000]) {
      submit(`long${fromMs}`, 5000, 2, { requestedMs: 5000 });
      for (let n = 0; n < 3000; n++) clock.at(fromMs + n, () => submit(`brief${fromMs + n}`, 1));
      clock.advance(4000);
      submit(`whole${fromMs}`, 10, 1, { resources: { cpu: 4 } });
      submit(`late${fromMs}`, 1001, 1, { requestedMs: 1001 });
      submit(`timely${fromMs}`, 1000, 1, { requestedMs: 1000 });
      clock.advance(6000);
      expect(["timely", "whole", "late"].map((name) => starts[name + fromMs][0] - fromMs)).toEqual([4000, 5000, 5010]);
    }
  });

  test("backfill keeps one host for a large task, though the cluster has room in total", async () => {
    const { clock, submit, starts } = await setUp({ order: "backfill", queues: FIFO, hosts: hostsOf(3, 4) });
    submit("first", 100, 3, { requestedMs: 100 });
    submit("big", 10, 1, { resources: { cpu: 4 }, requestedMs: 10 });
    submit("long", 500, 9, { requestedMs: 500 });
    clock.run();
    expect(starts.big).toEqual([100]);
  });

  test.each(["overtake", "strict", "backfill"] as const)("one that never fits blocks nobody: %s", async (order) => {
    const heard: [number, PendingReason][] = [];
    const { clock, submit, starts, store } = await setUp({
      order,
      queues: FIFO,
      onNeverFits: (tasks, reason) => heard.push([tasks.length, reason]),
    });
    submit("wide", 10, 1, { resources: { cpu: 5 } });
    submit("many", 10, 5, { gang: true });
    submit("fine", 10);
    clock.run();
    expect(starts).toEqual({ fine: [0] });
    expect(heard.map(([count, { never, summary }]) => [count, never, summary])).toEqual([
      [1, true, "Insufficient: CPU"],
      [5, true, "Insufficient: CPU"],
    ]);
    void store.write((tx) => tx.setHost({ name: "large", capacity: { cpu: 8 } }));
    clock.run();
    expect(Object.keys(starts).sort()).toEqual(["fine", "many", "wide"]);
  });

  test("a job's other tasks go ahead of those that do not fit", async () => {
    const { clock, submit, starts } = await setUp({ order: "overtake" });
    submit("first", 100, 1, { resources: { cpu: 2 } });
    clock.advance(0);
    submit("mixed", 10, 1, { resources: { cpu: 4 } });
    submit("mixed", 10, 3);
    clock.run();
    expect(starts.mixed).toEqual([0, 0, 10, 100]);
  });
});

test("stages run in order, and a start time is kept", async () => {
  const { clock, submit, starts, reason } = await setUp();
  submit("job", 10, 5);
  submit("job", 10, 1, { stage: 1 });
  submit("later", 10, 1, { notBeforeMs: 77 });
  clock.advance(1);
  expect([reason("job")?.kind, reason("later")?.kind]).toEqual(["stage", "delay"]);
  clock.run();
  expect(starts).toEqual({ job: [0, 0, 0, 0, 10, 20], later: [77] });
});

test("a gang of different tasks starts together", async () => {
  const { clock, submit, starts } = await setUp();
  submit("first", 30, 1);
  clock.advance(0);
  submit("gang", 10, 2, { gang: true });
  submit("gang", 10, 1, { gang: true, resources: { cpu: 2 } });
  clock.run();
  expect(starts.gang).toEqual([30, 30, 30]);
});

test("queue limits hold jobs back, and say so", async () => {
  const queues = { queues: { capped: { maximum: { cpu: 2 } }, few: { maxApplications: 1 } } };
  const { clock, submit, starts, reason } = await setUp({ queues });
  submit("capped", 10, 3, { queue: "capped" });
  submit("oversized", 10, 1, { queue: "capped", resources: { cpu: 3 } });
  submit("one", 10, 1, { queue: "few" });
  submit("two", 10, 1, { queue: "few" });
  submit("lost", 10, 1, { queue: "typo" });
  clock.advance(1);
  expect(reason("capped")).toMatchObject({
    kind: "queue",
    never: false,
    message: expect.stringContaining("at most 2"),
  });
  expect(reason("oversized")).toMatchObject({ kind: "queue", never: true });
  expect(reason("two")).toMatchObject({ kind: "queue", never: false });
  expect(reason("lost")).toMatchObject({ never: true, message: expect.stringContaining('no queue "typo"') });
  clock.run();
  expect(starts).toEqual({ capped: [0, 0, 10], one: [0], two: [10] });
});

test("pending reasons use Aurora's words", async () => {
  const { clock, submit, reason } = await setUp({ ...AURORA_OPTIONS, hosts: hostsOf(2, 4) });
  submit("huge", 10, 1, { resources: { cpu: 4, memory: 5000 } });
  submit("picky", 10, 1, { constraints: [{ attribute: "rack", values: ["none"] }] });
  submit("apart", Infinity, 2, { constraints: [{ attribute: "rack", limit: 1 }] });
  clock.advance(1);
  expect(["huge", "picky", "apart"].map((name) => reason(name)?.summary)).toEqual([
    "Insufficient: CPU,Insufficient: RAM",
    "Constraint not satisfied: rack",
    "Limit not satisfied: rack",
  ]);
});

test("the strategy picks hosts, and those scheduled for maintenance come last", async () => {
  const hosts = hostsOf(3, 2).map((host, index) => (index === 0 ? { ...host, mode: "SCHEDULED" as const } : host));
  const { clock, submit, store } = await setUp({ hosts, strategy: binPack() });
  submit("job", 10, 5);
  clock.advance(0);
  expect(store.tasks().map(({ host }) => host)).toEqual(["h1", "h1", "h2", "h2", "h0"]);
});

test("named ports are distinct on a host, and a task waits for them", async () => {
  const { clock, submit, store, reason, starts } = await setUp({ ports: [8000, 8004] });
  submit("web", 10, 3, { portNames: ["http", "admin"] });
  clock.advance(0);
  expect(store.tasks().map(({ ports }) => ports)).toEqual([
    { http: 8000, admin: 8001 },
    { http: 8002, admin: 8003 },
    {},
  ]);
  expect(reason("web")?.summary).toBe("Insufficient: ports");
  clock.run();
  expect(starts.web).toEqual([0, 0, 10]);
});

describe("by default, with no run times given", () => {
  test.each([
    [1, 3],
    [1, 8],
    [5, 8],
    [40, 5],
  ])("small tasks do not starve a large one: %i hosts, %i of 8 cpus", async (hosts, cpu) => {
    const { clock, submit, starts } = await setUp({ hosts: hostsOf(hosts, 8) });
    for (let n = 0; n < hosts * 200; n++) submit(`small${n}`, 50 + ((n * 37) % 51), 1, {}, "small");
    clock.advance(200);
    submit("large", 10, 1, { resources: { cpu } }, "large");
    clock.run();
    expect(starts.large![0]).toBeLessThanOrEqual(400);
  });

  test("nobody waits for a job that services keep out, until they have gone", async () => {
    const { clock, store, submit, starts, idOf } = await setUp({ queues: FIFO });
    submit("service", Infinity, 1, { service: true, requestedMs: 5 });
    submit("first", 15);
    submit("whole", 10, 1, { resources: { cpu: 4 } });
    submit("most", 10, 1, { resources: { cpu: 3 } });
    submit("stream", 10, 300);
    clock.advance(30);
    expect([starts.whole, starts.most, starts.stream]).toEqual([undefined, [15], [25, 25, 25]]);
    void store.write((tx) => tx.transition(idOf("service"), "KILLING"));
    clock.run();
    expect(starts.whole).toEqual([35]);
  });

  test.each(["h0", "h1"])("room is kept on another host once %s has gone", async (name) => {
    const { clock, store, submit, starts } = await setUp({ hosts: hostsOf(2, 8) });
    for (let n = 0; n < 400; n++) submit(`small${n}`, 50 + ((n * 37) % 51), 1, {}, "small");
    clock.advance(200);
    submit("large", 10, 1, { resources: { cpu: 7 } }, "large");
    clock.advance(15);
    void store.write((tx) => tx.deleteHost(name));
    clock.run();
    expect(starts.large![0]).toBeLessThanOrEqual(400);
  });

  test("nobody waits for a task that its own limit keeps out", async () => {
    const { clock, submit, starts } = await setUp({ queues: FIFO });
    submit("apart", Infinity, 2, { service: true, constraints: [{ attribute: "host", limit: 1 }] });
    submit("batch", 10, 6);
    clock.run();
    expect(starts).toEqual({ apart: [0], batch: [0, 0, 0, 10, 10, 10] });
  });
});

test("amounts may be as large as a number can count", async () => {
  const { clock, submit, starts, reason } = await setUp({ hosts: [{ name: "nas", capacity: { bytes: 8e14 } }] });
  submit("fits", 10, 3, { resources: { bytes: 4e14 } });
  submit("huge", 10, 1, { resources: { bytes: 1e300 } });
  clock.run();
  expect([starts, reason("huge")?.never]).toEqual([{ fits: [0, 0, 10] }, true]);
});

describe.each(["overtake", "strict", "backfill"] as const)("%s, with many sizes waiting", (order) => {
  const SIZES = Array.from({ length: 30 }, (_, index) => 100 - index);

  test.each(["memory", "__proto__"])("gives each its turn at %s, and the reason while it waits", async (name) => {
    const hosts = [{ name: "h0", capacity: { [name]: 100 } }];
    const { clock, submit, starts, reason } = await setUp({ order, hosts, queues: FIFO });
    for (const size of SIZES) submit(`j${size}`, 10, 1, { resources: { [name]: size }, requestedMs: 10 });
    clock.advance(55);
    expect(reason("j94")?.message).toMatch(/94.*\b5\b/);
    clock.run();
    expect(SIZES.map((size) => starts[`j${size}`][0])).toEqual(SIZES.map((_, index) => 10 * index));
  });

  test("uses a host that comes, and finds out what can never run when one goes", async () => {
    const never = [];
    const { clock, store, submit, starts } = await setUp({
      order,
      hosts: [{ name: "large", capacity: { memory: 100 } }],
      queues: FIFO,
      onNeverFits: (tasks) => never.push(...tasks.map(({ spec }) => spec.resources.memory)),
    });
    for (const size of SIZES) submit(`j${size}`, 10, 1, { resources: { memory: size }, requestedMs: 10 });
    clock.advance(5);
    void store.write((tx) => [tx.setHost({ name: "small", capacity: { memory: 80 } }), tx.deleteHost("large")]);
    clock.run();
    expect(never.toSorted((a, b) => b - a)).toEqual(SIZES.slice(0, 20));
    expect(SIZES.slice(20).map((size) => starts[`j${size}`][0])).toEqual([5, 15, 25, 35, 45, 55, 65, 75, 85, 95]);
  });
});

test("a restart keeps the order of arrival, though a later job already runs", async () => {
  const { clock, store, scheduler, submit, starts } = await setUp({
    queues: FIFO,
    hosts: hostsOf(1, 2),
    driver: ENDLESS,
  });
  submit("running", 0, 1, { requestedMs: 100 });
  submit("first", 0, 1, { requestedMs: 10, resources: { cpu: 2 } });
  submit("later", 0, 10, { requestedMs: 80 });
  clock.advance(30);
  await scheduler.stop();
  await setUp({ clock, store, queues: FIFO, hosts: hostsOf(1, 2), driver: ENDLESS });
  const finish = (name) => void store.write((tx) => tx.transition(tx.tasks({ name })[0], "FINISHED"));
  clock.at(80, () => finish("later"));
  clock.at(100, () => finish("running"));
  await clock.advanceAsync(75);
  expect(starts).toEqual({ running: [0], later: [0], first: [100] });
});
