import { describe, expect, test, vi } from "vitest";
import { TaskStore } from "../src/index.js";
import { storeWith, web } from "./support.js";

describe("records", () => {
  test("do not follow the caller's objects, and cannot be changed", async () => {
    const store = await TaskStore.open();
    const [job, config, spec] = [{ ...web }, { args: ["a"] }, { resources: { cpu: 1 } }];
    const [task] = await store.write((tx) => tx.createTasks(job, config, 1, spec));
    job.name = "changed";
    config.args.push("b");
    spec.resources.cpu = 2;
    const [second] = await store.write((tx) => tx.createTasks(job, config, 1, spec));
    expect([task.job, task.config, task.spec.resources]).toEqual([web, { args: ["a"] }, { cpu: 1 }]);
    expect([second.job, second.config, second.spec.resources]).toEqual([job, config, { cpu: 2 }]);
    const parts = [task, task.job, task.config.args, task.spec.resources, task.events, task.events[0], task.ports];
    expect(parts.filter((part) => !Object.isFrozen(part))).toEqual([]);
  });

  test("share equal configs and specs, unless the order of their fields differs", async () => {
    const store = await storeWith([
      { status: "PENDING", config: { a: 1, b: [2] }, spec: { priority: 0 } },
      { status: "PENDING", config: { a: 1, b: ["2"] }, spec: { priority: 1 } },
      { status: "PENDING", config: { a: 1, b: [2] } },
      { status: "PENDING", config: { b: [2], a: 1 } },
    ]);
    const [first, second, third, fourth] = store.tasks();
    expect(Object.keys(fourth.config)).toEqual(["b", "a"]);
    expect(third.config).toBe(first.config);
    expect(third.spec).toBe(first.spec);
    expect(second.config).not.toBe(first.config);
  });

  test("share the equal parts of neighbouring configs", async () => {
    const configs = [1, 2].map((n) => ({ image: { tags: ["a"] }, args: [{ n }, { n: 0 }] }));
    const store = await storeWith(configs.map((config) => ({ status: "PENDING", config })));
    const [first, second] = store.tasks().map((task) => task.config);
    expect([first, second]).toStrictEqual(configs);
    expect(second.image).toBe(first.image);
    expect(second.args[1]).toBe(first.args[1]);
  });

  test("keep unusual plain data exactly", async () => {
    const configs = [{ n: 0 }, { n: -0 }, { n: NaN }, { n: 0n }, { n: undefined }, {}, { n: null }, [], "text", null];
    const store = await storeWith(configs.map((config) => ({ status: "PENDING", config })));
    expect(store.tasks().map((task) => task.config)).toStrictEqual(configs);
  });

  test("treat __proto__ as an ordinary name", async () => {
    const texts = ['{"__proto__":{}}', '{"other":{}}', '{"__proto__":{"a":1}}'];
    const store = await storeWith(texts.map((text) => ({ status: "PENDING", config: JSON.parse(text) })));
    expect(store.tasks().map((task) => JSON.stringify(task.config))).toEqual(texts);
  });

  test("have Aurora's ids", async () => {
    const store = await TaskStore.open({ newId: () => "uuid" });
    const tasks = await store.write((tx) => tx.createTasks({ ...web, role: "db.ops" }, {}, 2));
    expect(tasks.map((task) => task.id)).toEqual(["db-ops-prod-web-0-uuid", "db-ops-prod-web-1-uuid"]);
  });
});

test("a result stays as it was, and changing it does not touch the store", async () => {
  const store = await storeWith([{ status: "PENDING" }, { status: "LOST" }]);
  const [result, roles] = [store.tasks(), store.roles()];
  store.tasks().length = 0;
  await store.write((tx) => [
    tx.transition("t0", "ASSIGNED"),
    tx.deleteTasks(["t1"]),
    tx.createTasks({ ...web, name: "b" }, {}),
  ]);
  expect(result.map((task) => task.status)).toEqual(["PENDING", "LOST"]);
  expect(roles).toEqual([{ role: "www", jobCount: 1, cronJobCount: 0 }]);
  expect(store.tasks().map((task) => task.status)).toEqual(["ASSIGNED", "PENDING"]);
});

describe("bad input names its cause and changes nothing", () => {
  const circular = { self: undefined };
  circular.self = circular;
  const other = { ...web, name: "other" };
  test.each([
    [(tx) => tx.createTasks({ ...web, role: "a/b" }, {}), /role must be 1 to 255 letters.* not "a\/b"/],
    [(tx) => tx.createTasks(web, {}, 3), /Instance 0 of www\/prod\/web already has an active task/],
    [(tx) => tx.createTasks(other, {}, [4, 5, 4]), /Instance 4 is listed twice/],
    [(tx) => tx.createTasks(other, {}, 1.5), /instances must be a whole number/],
    [(tx) => tx.createTasks(other, {}, 1e9), /at most 1000000/],
    [(tx) => tx.createTasks(other, { at: [new Date()] }), /config.at.0 must be plain data.* instance of Date/],
    [(tx) => tx.createTasks(other, { run() {} }), /config.run must be plain data/],
    [(tx) => tx.createTasks(other, circular), /circular/],
    [(tx) => tx.createTasks(other, { [Symbol("key")]: 1 }), /config has a field whose key is a symbol/],
    [(tx) => tx.createTasks(other, {}, 1, { retry: 1 }), /no field "retry"; it has service, retries/],
    [(tx) => tx.createTasks(other, {}, 1, { resources: { cpu: -1 } }), /spec.resources.cpu must be .* not -1/],
    [
      (tx) => tx.insertTasks(["new", "t0"].map((id) => ({ id, job: web, instance: 9, status: "LOST", config: {} }))),
      /already a task with the id "t0"/,
    ],
    [(tx) => tx.insertTasks({ ...tx.task("t1"), id: "new" }), /must be an array or iterable, not an object/],
    [(tx) => tx.deleteTasks(["t1", "t0"]), /Task t0 is RUNNING: kill it/],
    [(tx) => tx.transition("t0", "FAILED", { result: new Map() }), /result must be plain data/],
    [(tx) => tx.setHost({ name: "h", mode: "OFF" }), /mode must be one of NONE/],
    [(tx) => tx.tasks({ status: "RUNNING" }), /no field "status"/],
    [(tx) => tx.tasks({ statuses: "RUNNING" }), /statuses must be an array/],
    [(tx) => tx.tasks({ limit: -1 }), /limit must be a whole number/],
  ])("%# %s", async (write, message) => {
    const store = await storeWith([{ status: "RUNNING" }, { status: "LOST" }]);
    const before = store.tasks();
    // Caught inside the callback, so that the transaction still commits.
    await store.write((tx) => expect(() => write(tx)).toThrow(message));
    expect(store.tasks()).toEqual(before);
  });
});

test.each([
  [{ journal: "tasks.db" }, "journal must be what sqlite(path) or postgres(url) returns"],
  [{ now: 5 }, "now must be a function, not 5"],
  [{ newId: "a" }, 'newId must be a function, not "a"'],
])("opening refuses %j", async (options, message) => {
  await expect(TaskStore.open(options)).rejects.toThrow(message);
});

test("`new` says to call open", () => {
  expect(() => Reflect.construct(TaskStore, [{}])).toThrow("Use await TaskStore.open");
});

test("an empty filter matches nothing, and an undefined one everything", async () => {
  const store = await storeWith([{ status: "RUNNING" }]);
  expect(
    [{ role: "" }, { ids: [] }, { jobs: [] }, { limit: 0 }, { role: undefined }].map((q) => store.count(q)),
  ).toEqual([0, 0, 0, 0, 1]);
});

test("a callback must be synchronous, and its transaction ends with it", async () => {
  const store = await TaskStore.open();
  await expect(store.write(async (tx) => tx.createTasks(web, {}))).rejects.toThrow("must be synchronous");
  const escaped = await store.write((tx) => tx);
  expect(() => escaped.createTasks(web, {})).toThrow("transaction has ended");
  const [nested] = await store.write(() => [store.write((tx) => tx.createTasks(web, {}))]);
  await expect(nested).rejects.toThrow("cannot start another write");
  expect([store.count(), store.roles()]).toEqual([0, []]);
});

test("hosts, cron jobs and quotas are part of the transaction", async () => {
  const store = await TaskStore.open();
  const all = (reader) => [reader.hosts(), reader.cronJobs().map((cron) => cron.schedule), reader.quotas()];
  const expected = [
    [{ name: "h", attributes: { rack: "r1" }, mode: "DRAINING" }],
    ["0 * * * *"],
    [{ role: "www", resources: { cpu: 4 } }],
  ];
  await store.write((tx) => {
    tx.setHost({ name: "h", attributes: { rack: "r1" } });
    tx.setHost({ name: "h", mode: "DRAINING" });
    tx.setCronJob({ job: web, schedule: "0 * * * *", instanceCount: 2, config: {} });
    tx.setQuota("www", { cpu: 4 });
    expect(all(tx)).toEqual(expected);
  });
  const clear = (tx) => [tx.deleteHost("h"), tx.deleteCronJob(web), tx.deleteQuota("www"), tx.deleteQuota("www")];
  const undone = store.write((tx) => {
    clear(tx);
    expect(all(tx)).toEqual([[], [], []]);
    throw new Error("undo");
  });
  await expect(undone).rejects.toThrow("undo");
  expect([all(store), store.roles()]).toEqual([expected, [{ role: "www", jobCount: 0, cronJobCount: 1 }]]);
  expect(await store.write(clear)).toEqual([true, true, true, false]);
  expect([all(store), store.roles()]).toEqual([[[], [], []], []]);
});

describe("the change feed", () => {
  test("goes on past a listener that throws or rejects", async () => {
    const onListenerError = vi.fn();
    const store = await TaskStore.open({ onListenerError });
    const heard = vi.fn();
    store.subscribe(() => JSON.parse("{"));
    store.subscribe(() => Promise.reject(new Error("later")));
    const stop = store.subscribe(heard);
    const [task] = await store.write((tx) => tx.createTasks(web, {}));
    stop();
    await store.write((tx) => tx.transition(task.id, "ASSIGNED"));
    expect(heard.mock.calls).toEqual([[[{ kind: "task", key: task.id, before: undefined, after: task }]]]);
    expect(onListenerError).toHaveBeenCalledTimes(4);
  });

  test("keeps the order of commits when a listener writes", async () => {
    const store = await TaskStore.open();
    const heard = [];
    store.subscribe(
      ([{ after }]) => after.status === "PENDING" && store.write((tx) => tx.transition(after.id, "ASSIGNED")),
    );
    store.subscribe(([{ after }]) => heard.push(after.status));
    await store.write((tx) => tx.createTasks(web, {}));
    expect(heard).toEqual(["PENDING", "ASSIGNED"]);
  });
});

test("ports, events and changes are plain objects", async () => {
  const store = await TaskStore.open({ now: () => 5, schedulerName: "s1" });
  const changes = [];
  store.subscribe((commit) => changes.push(...commit));
  const tasks = await store.write((tx) => tx.createTasks(web, 0, 6));
  for (const [count, before] of tasks.entries()) {
    const ports = Object.fromEntries(Array.from({ length: count }, (_, n) => [`port${n}`, n]));
    const { task } = await store.write((tx) => tx.transition(before, "ASSIGNED", { ports, message: "placed" }));
    expect(task.ports).toStrictEqual(ports);
    expect(Object.isFrozen(task.ports)).toBe(true);
    expect(task.events).toStrictEqual([
      { timestampMs: 5, status: "PENDING", scheduler: "s1" },
      { timestampMs: 5, status: "ASSIGNED", message: "placed", scheduler: "s1" },
    ]);
    expect(changes.at(-1)).toStrictEqual({ kind: "task", key: task.id, before, after: structuredClone(task) });
  }
});
