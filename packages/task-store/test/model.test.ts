import fc from "fast-check";
import { expect, test } from "vitest";
import { StoreError, TaskStore } from "../src/index.js";
import { manualJournal } from "./support.js";

const roles = fc.constantFrom("a", "b");
const environments = fc.constantFrom("prod", "test");
const names = fc.constantFrom("x", "y");
const jobs = fc.record({ role: roles, environment: environments, name: names }, { noNullPrototype: true });
const statuses = fc.constantFrom("PENDING", "ASSIGNED", "FINISHED");
const hosts = fc.constantFrom("h0", "h1", "h2");
const list = (item) => fc.array(item, { maxLength: 3 });
const filters = {
  ids: list(fc.nat(60).map((n) => `t${n}`)),
  role: roles,
  environment: environments,
  name: names,
  jobs: list(jobs),
  instances: list(fc.nat(5)),
  statuses: list(statuses),
  hosts: list(hosts),
  offset: fc.nat(9),
  limit: fc.nat(9),
};
const queries = fc
  .subarray(Object.keys(filters), { maxLength: 3 })
  .chain((keys) => fc.record(Object.fromEntries(keys.map((key) => [key, filters[key]]))));
const edits = fc.oneof(
  fc.record({ insert: fc.nat(45), job: jobs, status: statuses, config: fc.nat(60) }),
  fc.record({ advance: fc.integer({ min: 1, max: 4 }), host: hosts }),
  fc.record({ remove: fc.integer({ min: 1, max: 3 }) }),
  fc.record({ query: queries }),
);
const steps = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ edits: fc.array(edits, { maxLength: 6 }), throws: fc.nat(5).map((n) => n === 0) }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ commit: fc.constantFrom("ok", "ok", "ok", "fails", "unknown, kept", "unknown, lost") }),
  },
);

const path = (job) => `${job.role}/${job.environment}/${job.name}`;
const brief = ({ id, job, instance, status, host, config }) =>
  `${id} ${path(job)} ${instance} ${status} ${host} ${config.n}`;

function select(model, query) {
  const { offset = 0, limit = Infinity } = query;
  return model
    .filter(
      (task) =>
        ["role", "environment", "name"].every((key) => query[key] === undefined || query[key] === task.job[key]) &&
        (query.ids?.includes(task.id) ?? true) &&
        (query.jobs?.map(path).includes(path(task.job)) ?? true) &&
        (query.instances?.includes(task.instance) ?? true) &&
        (query.statuses?.includes(task.status) ?? true) &&
        (query.hosts?.includes(task.host) ?? true),
    )
    .slice(offset, offset + limit);
}

function expectSame(reader, model, query) {
  const expected = select(model, query);
  expect(reader.tasks(query).map(brief).join("\n")).toBe(expected.map(brief).join("\n"));
  expect(reader.count(query)).toBe(expected.length);
}

/** Applies an edit to the transaction, and returns the model after it. */
function apply(tx, model, edit, nextId) {
  if ("query" in edit) {
    expectSame(tx, model, edit.query);
    return model;
  }
  if ("insert" in edit) {
    const { job, status } = edit;
    const added = Array.from({ length: edit.insert }, (_, i) => ({
      id: nextId(),
      job,
      instance: i,
      status,
      config: { n: edit.config + i },
    }));
    return [...model, ...tx.insertTasks(added)];
  }
  if ("remove" in edit) {
    const removed = model.filter((task, i) => i % edit.remove === 0 && task.status === "FINISHED");
    tx.deleteTasks(removed.map((task, i) => (i % 2 === 0 ? task : task.id)));
    return model.filter((task) => !removed.includes(task));
  }
  return model.map((task, i) => {
    if (i % edit.advance !== 0 || task.status === "FINISHED") return task;
    const status = task.status === "PENDING" ? "ASSIGNED" : "FINISHED";
    tx.transition(i % 3 === 0 ? task.id : task, status, { host: edit.host });
    return { ...task, status, host: edit.host };
  });
}

test.each(["no journal", "lazy indexes", "a slow journal that fails"])(
  "with %s, the store agrees with an array",
  async (kind) => {
    const property = fc.asyncProperty(
      fc.array(steps, { maxLength: 25, size: "max" }),
      fc.array(queries, { minLength: 4, maxLength: 4 }),
      async (steps, probes) => {
        const journal = kind === "a slow journal that fails" ? manualJournal() : undefined;
        const store = await TaskStore.open({ journal, lazyIndexes: kind === "lazy indexes" });
        const mirror = new Map();
        store.subscribe((changes) => {
          for (const { key, after } of changes) after ? mirror.set(key, after) : mirror.delete(key);
        });
        let committed = [];
        let staged = [];
        // The model after each write. A quota carries the place in this list through the journal.
        let waiting = [];
        let ids = 0;

        for (const step of steps) {
          if ("edits" in step) {
            let next = staged;
            let failure: unknown;
            store
              .write((tx) => {
                try {
                  for (const edit of step.edits) next = apply(tx, next, edit, () => `t${ids++}`);
                  expectSame(store, committed, {});
                } catch (error) {
                  failure = error;
                }
                if (step.throws) throw new Error("undo");
                tx.setQuota("writes", { count: waiting.push(next) });
                tx.setQuota("writes", { count: 0 });
              })
              .catch(() => {});
            if (failure) throw failure;
            if (!step.throws) staged = next;
            if (!journal) committed = staged;
          } else if (journal) {
            const unknown = new StoreError("COMMIT_UNKNOWN", "connection lost");
            const error = step.commit === "ok" ? undefined : step.commit === "fails" ? new Error("disk full") : unknown;
            const keep = step.commit === "ok" || step.commit === "unknown, kept";
            const changes = await journal.end({ error, keep });
            const marker = changes?.findLast((change) => change.kind === "quota" && change.after.resources.count > 0);
            if (marker && keep) committed = waiting[marker.after.resources.count - 1];
            if (marker && error) [staged, waiting] = [committed, []];
          }

          // Lazy indexes are then built from a table that has seen some life.
          if (kind === "lazy indexes" && steps.indexOf(step) < steps.length / 2) continue;
          for (const query of [{}, ...probes, { role: "a", statuses: ["PENDING", "FINISHED"] }])
            expectSame(store, committed, query);
          const paths = [...new Set(committed.map((task) => path(task.job)))].sort();
          expect(store.jobs().map(path).sort()).toEqual(paths);
          expect(
            store
              .roles()
              .flatMap(({ role, jobCount }) => Array(jobCount).fill(role))
              .sort(),
          ).toEqual(paths.map((p) => p[0]));
          const tasks = store.tasks();
          expect(new Set(tasks.map((task) => task.config)).size).toBe(
            new Set(committed.map((task) => task.config.n)).size,
          );
          mirror.delete("writes");
          expect(mirror.size === tasks.length && tasks.every((task) => mirror.get(task.id) === task)).toBe(true);
        }
      },
    );
    await fc.assert(property, { seed: 20_140_519, numRuns: 200 });
  },
);
