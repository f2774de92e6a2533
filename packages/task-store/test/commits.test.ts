import { expect, test, vi } from "vitest";
import { StoreError, TaskStore } from "../src/index.js";
import { manualJournal, settle, web } from "./support.js";

async function open(options = {}) {
  const journal = manualJournal();
  const store = await TaskStore.open({ journal, ...options });
  const create = (name) => store.write((tx) => tx.createTasks({ ...web, name }, {}).length).catch((error) => error);
  const names = () => store.tasks().map((task) => task.job.name);
  return { journal, store, create, names };
}

test("later writes see a staged write, while readers and listeners wait for its commit", async () => {
  const { journal, store, create, names } = await open();
  const listener = vi.fn();
  const resolved = vi.fn();
  store.subscribe(listener);
  create("a").then(resolved);
  store.write((tx) => tx.count()).then(resolved);
  await settle();
  expect([names(), store.roles(), listener.mock.calls, resolved.mock.calls]).toEqual([[], [], [], []]);
  await journal.end();
  expect([names(), listener.mock.calls.length, resolved.mock.calls]).toEqual([["a"], 1, [[1], [1]]]);
});

test("writes that arrive during a commit share the next one", async () => {
  const { journal, create, names } = await open();
  create("a");
  await settle();
  for (const name of ["b", "c", "d"]) create(name);
  expect([(await journal.end()).length, (await journal.end()).length]).toEqual([1, 3]);
  expect(names()).toEqual(["a", "b", "c", "d"]);
});

test("a failed commit rejects everything staged on it, with the cause, and the store goes on", async () => {
  const { journal, create, names } = await open();
  const error = new Error("disk full");
  const first = create("a");
  await settle();
  const second = create("b");
  await journal.end({ error });
  for (const write of [first, second]) expect(await write).toMatchObject({ code: "COMMIT_FAILED", cause: error });
  create("a");
  await journal.end();
  expect(names()).toEqual(["a"]);
});

test("a journal that throws while it gathers does not leave later writes waiting", async () => {
  const { journal, create, names } = await open();
  journal.gather = vi.fn().mockImplementationOnce(() => JSON.parse("{"));
  expect((await create("a")).code).toBe("COMMIT_FAILED");
  create("b");
  await journal.end();
  expect(names()).toEqual(["b"]);
});

test("after a commit in doubt, no write is taken until the journal has been read again", async () => {
  const { journal, create, names } = await open();
  const doubtful = create("a");
  journal.loadError = new Error("still down");
  await journal.end({ error: new StoreError("COMMIT_UNKNOWN", "connection lost"), keep: true });
  expect((await doubtful).code).toBe("COMMIT_UNKNOWN");
  expect((await create("b")).message).toContain("still down");
  journal.loadError = undefined;
  expect((await create("a")).code).toBe("DUPLICATE");
  expect(names()).toEqual(["a"]);
});

/** A store in doubt about job "a", whose journal is read again by the next write. */
async function inDoubt() {
  const opened = await open();
  opened.create("a");
  opened.journal.loadError = new Error("still down");
  await opened.journal.end({ error: new StoreError("COMMIT_UNKNOWN", "connection lost"), keep: true });
  opened.journal.loadError = undefined;
  return opened;
}

test("a listener's write comes after those that waited for a doubt to end", async () => {
  const { journal, store, create, names } = await inDoubt();
  store.subscribe(([{ after }]) => after.job.name === "a" && create("c"));
  create("b");
  await journal.end();
  expect(names()).toEqual(["a", "b", "c"]);
});

test("closing waits for a write that waits for a doubt to end", async () => {
  const { journal, store, create, names } = await inDoubt();
  const written = create("b");
  const closed = store.close();
  await settle();
  expect(journal.closed).toBe(false);
  await journal.end();
  await closed;
  expect([await written, names(), (await create("c")).code]).toEqual([1, ["a", "b"], "CLOSED"]);
});

test("the queue of waiting writes is bounded", async () => {
  const { journal, create, names } = await open({ maxWaitingWrites: 2 });
  const [, , third] = ["a", "b", "c"].map(create);
  expect((await third).code).toBe("BUSY");
  await journal.end();
  expect(names()).toEqual(["a", "b"]);
});

test("closing waits for the writes under way, and a reopened store has them", async () => {
  const { journal, store, create } = await open();
  create("a");
  const closed = store.close();
  expect((await create("b")).code).toBe("CLOSED");
  await settle();
  expect(journal.closed).toBe(false);
  await journal.end();
  await closed;
  expect(journal.closed).toBe(true);
  expect((await TaskStore.open({ journal })).tasks()).toEqual(store.tasks());
});

test("a journal is never given one id twice, even with lazy indexes", async () => {
  const { journal, create, names } = await open({ lazyIndexes: true, newId: () => "0" });
  const [, second] = ["a.b", "a-b"].map(create);
  await journal.end();
  expect([(await second).code, names()]).toEqual(["DUPLICATE", ["a.b"]]);
});
