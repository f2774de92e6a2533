import { expect, onTestFinished, test, vi } from "vitest";
import { TaskStore } from "../src/index.js";
import { Rows } from "../src/query/rows.js";
import { web } from "./support.js";

const TASKS = 500;

/** Counts the rows that queries read from now on. */
function countRowsRead() {
  const spies = [vi.spyOn(Rows.prototype, "get"), vi.spyOn(Rows.prototype, "at")];
  const all = vi.spyOn(Rows.prototype, "all");
  onTestFinished(() => void vi.restoreAllMocks());
  return () => spies[0].mock.calls.length + spies[1].mock.calls.length + TASKS * all.mock.calls.length;
}

test.each([false, true])("finding each instance of a job does not read the job (lazy: %s)", async (lazyIndexes) => {
  const store = await TaskStore.open({ lazyIndexes });
  const rowsRead = countRowsRead();
  await store.write((tx) => {
    for (let instance = TASKS - 1; instance >= 0; instance--) tx.createTasks(web, 0, [instance]);
  });
  for (let instance = 0; instance < TASKS; instance++) {
    expect(store.tasks({ jobs: [web], instances: [instance] })).toMatchObject([{ instance }]);
  }
  expect(rowsRead()).toBeLessThan(40 * TASKS);
});

test("a count that is kept on write reads no tasks within a write either", async () => {
  const store = await TaskStore.open();
  const tasks = await store.write((tx) => tx.createTasks(web, 0, TASKS));
  const rowsRead = countRowsRead();
  const counts = await store.write((tx) =>
    tasks.map((task) => tx.transition(task, "ASSIGNED").ok && tx.count({ role: "www", statuses: ["PENDING"] })),
  );
  expect(counts).toEqual(tasks.map((_, index) => TASKS - 1 - index));
  expect(rowsRead()).toBeLessThan(40 * TASKS);
});
