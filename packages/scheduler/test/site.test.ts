import { TaskStore } from "@schedkit/task-store";
import { describe, expect, test } from "vitest";
import { ORDER_NAMES, SitePolicy, VirtualClock } from "../src/index.js";
import { hostsOf, outcomeOf, setUp, virtualRunner } from "./support.js";

const MINUTE = 60_000;
const perUser = (quota) => new SitePolicy({ qos: [{ name: "normal", perUser: quota }] });
const timed = (more = {}) => ({ requestedMs: 10, ...more });

describe.each(ORDER_NAMES)("under %s", (order) => {
  test("the user who has used less goes first", async () => {
    const site = new SitePolicy({ priority: { weights: { fairShare: 1000 } } });
    const { clock, submit, starts } = await setUp({ order, site, hosts: hostsOf(1, 1) });
    const spec = { requestedMs: 10 * MINUTE };
    submit("ada", 10 * MINUTE, 3, spec, "ada");
    clock.at(1, () => submit("bob", 10 * MINUTE, 1, spec, "bob"));
    clock.run();
    expect(starts).toEqual({ ada: [0, 20 * MINUTE, 30 * MINUTE], bob: [10 * MINUTE] });
  });

  test("a job at its limit holds nobody up, and a gang counts as one job", async () => {
    const site = perUser({ runningJobs: 1 });
    const { clock, submit, starts, reason, scheduler } = await setUp({ order, site });
    submit("gang", 10, 2, timed({ gang: true }), "ada");
    submit("singles", 10, 2, timed(), "ada");
    submit("other", 10, 1, timed(), "bob");
    scheduler.step();
    expect(reason("singles")).toMatchObject({ kind: "site", never: false, summary: "QOSMaxJobsPerUserLimit" });
    clock.run();
    expect(starts).toEqual({ gang: [0, 0], singles: [10, 20], other: [0] });
  });

  test("a gang's lost member is replaced at once, though the gang fills its user's limit", async () => {
    const { clock, store, submit, starts, idOf } = await setUp({ order, site: perUser({ runningJobs: 1 }) });
    submit("gang", 10, 3, timed({ gang: true, retries: 1 }));
    submit("single", 10, 1, timed());
    clock.at(5, () => void store.write((tx) => tx.transition(idOf("gang"), "LOST")));
    clock.run();
    expect(starts).toEqual({ gang: [0, 0, 0, 5], single: [15] });
  });

  test("preemption evicts no more than a user's limit lets in", async () => {
    const preemption = { afterMs: 0, intervalMs: 10 };
    const { clock, store, submit } = await setUp({ order, preemption, site: perUser({ resources: { cpu: 2 } }) });
    submit("first", 1000, 1, { requestedMs: 1000 }, "ada");
    for (const user of ["bob", "cy", "di"]) submit(user, 1000, 1, { requestedMs: 1000, preemptible: true }, user);
    clock.at(1, () => submit("more", 1000, 3, { requestedMs: 1000 }, "ada"));
    clock.advance(500);
    expect(store.count({ role: "ada", statuses: ["RUNNING"] })).toBe(2);
    expect(store.count({ statuses: ["KILLED"] })).toBe(1);
  });

  test("a job that the site refuses, or that cannot be described, is reported and blocks nobody", async () => {
    const [never, errors] = [[], []];
    const { clock, submit, starts } = await setUp({
      order,
      site: new SitePolicy({ partitions: [{ name: "short", maxTimeMs: 5 }, { name: "long" }] }),
      siteJobOf: ({ job }) => ({ partition: job.name === "bad" ? 7 : job.name }),
      onNeverFits: ([task], { summary }) => never.push([task.job.name, summary]),
      onError: (error) => errors.push(error),
    });
    for (const name of ["short", "bad", "long"]) submit(name, 10, 4, timed());
    clock.run();
    expect(starts).toEqual({ long: [0, 0, 0, 0] });
    expect(never).toEqual([
      ["short", "PartitionTimeLimit"],
      ["bad", "BadJobDetails"],
    ]);
    expect(errors).toHaveLength(1);
  });
});

test("a job whose age overtakes the first's priority starts with no other event", async () => {
  const site = new SitePolicy({ priority: { weights: { age: 100 }, maxAgeMs: 10 * MINUTE } });
  const siteJobOf = ({ job }) => ({ nice: job.name === "small" ? -2 : -1000 * Number(job.name === "running") });
  const { clock, submit, starts } = await setUp({ order: "strict", site, siteJobOf });
  submit("running", 60 * MINUTE, 2);
  submit("wide", MINUTE, 4, { gang: true });
  clock.at(6 * MINUTE, () => submit("small", MINUTE));
  clock.run();
  expect(starts.small).toEqual([20 * MINUTE]);
});

test("schedulers that share a site count their jobs together, and wake each other", async () => {
  const options = { site: perUser({ runningJobs: 1 }), clock: new VirtualClock() };
  const [first, second] = [await setUp(options), await setUp(options)];
  first.submit("a", 10);
  second.submit("b", 10);
  options.clock.run();
  expect([first.starts, second.starts]).toEqual([{ a: [0] }, { b: [10] }]);
});

test("a new scheduler counts a gang that already runs, once", async () => {
  const [site, clock] = [perUser({ runningJobs: 2, resources: { cpu: 3 } }), new VirtualClock()];
  const store = await TaskStore.open<number>({ now: clock.now });
  const driver = { launch() {}, kill() {}, detach() {}, reconcile: (tasks) => tasks.map(({ id }) => id) };
  const before = await setUp({ site, clock, store, driver });
  before.submit("gang", 10, 2, { gang: true });
  before.scheduler.step();
  await before.scheduler.stop();
  const { submit, scheduler, statuses } = await setUp({ site, clock, store, driver });
  submit("more", 10, 2);
  scheduler.step();
  expect(statuses("more")).toEqual(["ASSIGNED", "PENDING"]);
});

test("a runner's tenants are the site's users", async () => {
  const site = new SitePolicy({ qos: [{ name: "normal", perJob: { max: { cpu: 1 } } }] });
  const { clock, runner } = await virtualRunner({ site, capacity: { cpu: 4 }, run: () => "done" });
  const jobs = [1, 2].map((cpu) => runner.submit({}, { tenant: "acme", resources: { cpu } }));
  const outcomes = Promise.all(jobs.map(outcomeOf));
  await clock.runAsync();
  expect(await outcomes).toEqual(["done", expect.stringContaining("QOSMaxCpuPerJobLimit")]);
  expect(site.fairShare.report(0).map(({ user }) => user)).toContain("acme");
});
