import { expect, test } from "vitest";
import { TaskStore } from "../src/index.js";
import { RowDecoder } from "../src/sql/decode.js";
import { encodeCommit } from "../src/sql/encode.js";
import { web } from "./support.js";

/** A store that follows `leader`, through the rows that a journal would store. */
async function followerOf(leader, options = {}) {
  let replica: never;
  const journal = {
    load: () => [{ tasks: leader().tasks(), cronJobs: leader().cronJobs() }],
    async follow(given) {
      replica = given;
    },
    close() {},
    commit() {},
  };
  const store = await TaskStore.open({ journal, ...options });
  const apply = (changes) => replica.apply(new RowDecoder(replica.share).commit(encodeCommit(changes), replica));
  return { store, apply, reload: () => replica.reload() };
}

test("a record that one commit deletes twice goes once", async () => {
  const leader = await TaskStore.open();
  const cronJob = { job: web, schedule: "0 0 * * *", instanceCount: 1, config: 0 };
  await leader.write((tx) => [tx.createTasks(web, 0), tx.setCronJob(cronJob)]);
  const { store, apply } = await followerOf(() => leader);
  const heard = [];
  store.subscribe((changes) => heard.push(...changes.map(({ key }) => key)));
  leader.subscribe(apply);
  await leader.write((tx) => [tx.deleteCronJob(web), tx.setCronJob(cronJob), tx.deleteCronJob(web)]);
  expect(store.roles()).toEqual([{ role: "www", jobCount: 1, cronJobCount: 0 }]);
  expect(heard).toEqual(["www/prod/web"]);
  await expect(store.write((tx) => tx.createTasks(web, 0))).rejects.toMatchObject({ code: "DUPLICATE" });
});

test.each([false, true])("tasks that a restored database brings back are in order (lazy: %s)", async (lazyIndexes) => {
  const [latest, backup] = await Promise.all([0, 1].map(() => TaskStore.open({ newId: () => "0", now: () => 0 })));
  for (const store of [latest, backup]) await store.write((tx) => tx.createTasks(web, 0, 3));
  await latest.write((tx) => tx.transition("www-prod-web-1-0", "KILLING"));
  let database = latest;
  const { store, reload } = await followerOf(() => database, { lazyIndexes });
  database = backup;
  await reload();
  for (const query of [{}, { jobs: [web] }, { role: "www", offset: 1, limit: 1 }]) {
    expect(store.tasks(query)).toEqual(backup.tasks(query));
  }
});
