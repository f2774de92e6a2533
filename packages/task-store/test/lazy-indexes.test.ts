import { expect, test } from "vitest";
import { TaskStore } from "../src/index.js";

const job = (name) => ({ role: "www", environment: "prod", name });

/** Enough writes by record for the indexes to be dropped. Every hundredth job is left running. */
async function churn(store, round) {
  for (let n = 0; n < 1000; n++) {
    const [task] = await store.write((tx) => tx.createTasks(job(`j${round}-${n}`), n));
    await store.write((tx) => tx.transition(task, "ASSIGNED", { host: `h${n % 3}` }));
    if (n % 100 === 0) continue;
    await store.write((tx) => tx.transition(task, "FINISHED").ok && tx.deleteTasks([task]));
  }
}

test("a store that is seldom read answers as one that keeps its indexes, also within a write", async () => {
  const answers = async (lazyIndexes) => {
    let ids = 0;
    const store = await TaskStore.open({ lazyIndexes, now: () => 0, newId: () => `${ids++}` });
    const read = (reader) => [reader.tasks(), reader.tasks({ hosts: ["h1"] }), reader.count({ statuses: ["PENDING"] })];
    await store.write((tx) =>
      tx.setCronJob({ job: job("nightly"), schedule: "0 0 * * *", instanceCount: 1, config: 0 }),
    );
    await churn(store, 0);
    const [first] = store.tasks();
    await churn(store, 1);
    const within = await store.write((tx) => {
      tx.createTasks(job("new"), 0, 2);
      tx.transition(first, "FINISHED");
      tx.deleteTasks([first]);
      return [read(store), read(tx)];
    });
    await churn(store, 2);
    return [within, store.roles(), store.jobs(), read(store)];
  };
  const lazy = await answers(true);
  expect(lazy).toEqual(await answers(false));
  expect(lazy[1]).toEqual([{ role: "www", jobCount: 30, cronJobCount: 1 }]);
});

test.each([true, false])("an instance or an id that is taken is refused (lazy: %s)", async (lazyIndexes) => {
  const store = await TaskStore.open({ lazyIndexes, newId: () => "same" });
  const create = (instances) => store.write((tx) => tx.createTasks(job("web"), 0, instances));
  const [task] = await create([5]);
  await expect(create([6, 5])).rejects.toThrow("Instance 5 of www/prod/web already has an active task");
  await store.write((tx) => [tx.transition(task, "ASSIGNED"), tx.transition(task, "FINISHED")]);
  await expect(create([5])).rejects.toThrow('There is already a task with the id "www-prod-web-5-same"');
  expect(await create([6, 4])).toHaveLength(2);
});

test("a record stands for its id, however old it is and whichever store it is from", async () => {
  const [store, other] = await Promise.all([TaskStore.open(), TaskStore.open()]);
  const [task] = await store.write((tx) => tx.createTasks(job("web"), 0));
  const [stranger] = await other.write((tx) => tx.createTasks(job("web"), 0));
  const move = (which, status) => store.write((tx) => tx.transition(which, status));
  expect(await move(stranger, "ASSIGNED")).toMatchObject({ ok: false, reason: "unknown-task" });
  await move(task, "ASSIGNED");
  expect((await move(task, "RUNNING")).task.events.map(({ status }) => status)).toEqual([
    "PENDING",
    "ASSIGNED",
    "RUNNING",
  ]);
  await expect(move(undefined, "RUNNING")).rejects.toThrow("A task must be an id or a task's record, not undefined");
  expect(store.task(task.id)).toStrictEqual({ ...store.task(task.id) });
});
