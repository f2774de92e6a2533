import { expect, test, vi } from "vitest";
import { TaskStore } from "../src/index.js";

// With so few hashes, most ids and hosts share theirs with others.
vi.mock("../src/data/plain-data.js", async (original) => {
  const real = await original<typeof import("../src/data/plain-data.js")>();
  return { ...real, hashText: (text: string) => real.hashText(text) % 23 };
});

test.each([false, true])("ids and hosts whose hashes collide are told apart (lazyIndexes: %s)", async (lazyIndexes) => {
  const store = await TaskStore.open({ lazyIndexes });
  const hosts = ["__proto__", ...Array.from({ length: 60 }, (_, n) => `host-${n}`)];
  const model = new Map<string, string>();
  const deleted: string[] = [];
  for (let round = 0; round < 8; round++) {
    await store.write((tx) => {
      for (const task of tx.createTasks({ role: "r", environment: "e", name: `n${round}` }, 0, 80)) {
        const host = hosts[task.sequence ** 2 % hosts.length];
        tx.transition(task, "ASSIGNED", { host });
        model.set(task.id, host);
      }
      for (const [index, id] of [...model.keys()].entries()) {
        if ((index + round) % 3 === 0) {
          tx.transition(id, "FINISHED");
          tx.deleteTasks([id]);
          model.delete(id);
          deleted.push(id);
        } else if (index % 5 === 0) {
          const host = hosts[(index + round) % hosts.length];
          if (tx.transition(id, "RUNNING", { host }).ok) model.set(id, host);
        }
      }
    });
    expect([...model.keys()].map((id) => [store.task(id)?.id, store.task(id)?.host])).toEqual([...model]);
    expect(store.tasks({ ids: deleted })).toEqual([]);
    for (const host of hosts) {
      const ids = [...model.keys()].filter((id) => model.get(id) === host);
      expect(store.tasks({ hosts: [host] }).map(({ id }) => id)).toEqual(ids);
      expect(store.count({ hosts: [host] })).toBe(ids.length);
    }
  }
});

test("instances of any size are found, and not once they are gone", async () => {
  const store = await TaskStore.open();
  const instances = [0, 1, 2 ** 20 - 1, 2 ** 20, 2 ** 31 - 1];
  const found = () => instances.map((instance) => store.tasks({ instances: [instance] }).map((task) => task.instance));
  for (let round = 0; round < 2; round++) {
    const tasks = await store.write((tx) => tx.createTasks({ role: "r", environment: "e", name: "n" }, 0, instances));
    expect(found()).toEqual(instances.map((instance) => [instance]));
    await store.write((tx) => tasks.map(({ id }) => tx.transition(id, "KILLING")));
    expect(found().flat()).toEqual([]);
  }
});

test("a task is told from a deleted one whose place it has taken, however far apart they were created", async () => {
  for (let between = 0; between < 40; between++) {
    const store = await TaskStore.open();
    const create = async (name) =>
      (await store.write((tx) => tx.createTasks({ role: "r", environment: "e", name }, 0)))[0];
    const move = (task, status) => store.write((tx) => tx.transition(task, status));
    const older = await create("older");
    for (let n = 0; n < between; n++) await move(await create("brief"), "KILLING");
    const newer = await create("newer");
    await move(older, "KILLING");
    expect(store.tasks()).toEqual([newer]);
    await move(newer, "ASSIGNED");
    const others = [];
    for (let n = 0; n < 8; n++) others.push(await create(`other${n}`));
    expect(store.tasks({ statuses: ["ASSIGNED"] })).toMatchObject([{ id: newer.id }]);
    expect(store.tasks({ statuses: ["PENDING"] })).toEqual(others);
  }
});
