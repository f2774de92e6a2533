import { EventEmitter, getEventListeners } from "node:events";
import { Piscina } from "piscina";
import { expect, onTestFinished, test } from "vitest";
import { fairPool } from "../../src/adapters/piscina.js";
import { QueueFullError } from "../../src/index.js";

function setUp(options = {}, poolOptions = {}) {
  const filename = new URL("./fixtures/worker.mjs", import.meta.url).href;
  const piscina = new Piscina({ filename, minThreads: 1, maxThreads: 1, ...poolOptions });
  onTestFinished(() => piscina.destroy());
  const pool = fairPool(piscina, options);
  const run = (name, runOptions?) => pool.run({ name }, runOptions);
  const order = async (runs) => (await Promise.all(runs)).sort().at(-1);
  return { piscina, pool, run, order };
}

test("tasks with abort signals are shared by weight, and leave no listeners", async () => {
  const { pool, run, order } = setUp({ tenants: { digits: { weight: 2 } } });
  const { signal } = new AbortController();
  const runs = [
    run("."),
    ...[..."abc"].map((name) => run(name, { tenant: "letters", priority: name === "c" ? 1 : 0, signal })),
    ...[..."123456"].map((name) => run(name, { tenant: "digits", signal })),
  ];
  expect(pool.queueSize).toBe(9);
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
  expect(await order(runs)).toBe(".1c23a45b6");
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("an aborted task gets Piscina's error at once, whether it waits or runs", async () => {
  const { pool, run } = setUp();
  const [running, waiting] = [new AbortController(), new AbortController()];
  const aborted = [running.signal, waiting.signal, AbortSignal.abort("stop")].map((signal) => run("x", { signal }));
  const last = run("a");
  waiting.abort("stop");
  expect(pool.queueSize).toBe(1);
  running.abort("stop");
  for (const outcome of await Promise.allSettled(aborted)) {
    expect(outcome).toMatchObject({ reason: { name: "AbortError", cause: "stop" } });
  }
  expect(await last).toBe("a");
});

test("every slot is used, up to a tenant's concurrency", async () => {
  const { pool, run } = setUp({ tenants: { a: { concurrency: 1 } } }, { concurrentTasksPerWorker: 3 });
  const runs = [..."aaa"].map((tenant) => run(tenant, { tenant }));
  expect(pool.queueSize).toBe(2);
  runs.push(...[..."bbb"].map((tenant) => run(tenant, { tenant })));
  expect(pool.queueSize).toBe(3);
  await Promise.all(runs);
});

test("a refused or failed task rejects its own promise only", async () => {
  const { run } = setUp({ maxSize: 1 });
  const runs = [run("x", { name: "missing" }), run("x", { signal: new EventEmitter() }), run("a"), run("x")];
  const [failed, invalid, accepted, excess] = await Promise.allSettled(runs);
  expect(failed.reason.message).toMatch(/No handler/);
  expect(invalid.reason.message).toMatch(/must be an AbortSignal/);
  expect(accepted.value).toBe("a");
  expect(excess.reason).toBeInstanceOf(QueueFullError);
  expect(() => fairPool({})).toThrow(/must be a Piscina/);
});

test("close lets waiting tasks finish, and refuses new ones", async () => {
  const { piscina, pool, run, order } = setUp();
  const runs = [..."abc"].map((name) => run(name));
  const closed = pool.close();
  await expect(run("x")).rejects.toThrow(/closed/);
  await closed;
  expect(await order(runs)).toBe("abc");
  expect(piscina.threads).toEqual([]);
});

test.each(["destroy", "close"])("Piscina's own %s rejects waiting tasks, and they start no worker", async (stop) => {
  const { piscina, run } = setUp();
  const [, ...waiting] = [..."abc"].map((name) => run(name).catch((error) => error.name));
  await piscina[stop]();
  expect(await Promise.all(waiting)).toEqual(["AbortError", "AbortError"]);
  expect(piscina.threads).toEqual([]);
});
