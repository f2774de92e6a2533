import assert from "node:assert/strict";
import fc from "fast-check";
import { describe, test } from "vitest";
import { affinity, binPack, ExecutorPool, powerOfTwo, random, roundRobin, spread, weighted } from "../src/index.js";
import * as any from "./arbitraries.js";
import { Model } from "./model.js";

const TIMEOUT_MS = 120_000;
const SCALE = Number(process.env.SCHEDKIT_PROPERTY_SCALE ?? 1);
const cpus = (executor) => executor.capacity.cpu;

/** Each strategy, and the model's score for it. Without a score, any executor that fits is right. */
const strategies = {
  spread: [spread, (model, executor) => model.load(executor)],
  binPack: [binPack, (model, executor) => -model.utilisation(executor)],
  roundRobin: [roundRobin, (_, executor) => executor.turn ?? 0],
  weighted: [() => weighted({ factors: [{ value: cpus, prefer: "high" }] }), (_, executor) => -cpus(executor)],
  "affinity without a key": [affinity, (model, executor) => model.load(executor)],
  "own ranking": [
    () => ({ name: "own", rank: (each) => each.freeOf("cpu") }),
    (model, each) => Math.max(0, cpus(each) - model.used(each, "cpu")),
  ],
  random: [() => random({ seed: 1 })],
  powerOfTwo: [() => powerOfTwo({ seed: 1 })],
};

class Pair {
  model = new Model();
  added = 0;

  constructor(strategy, fleet) {
    this.pool = new ExecutorPool({ strategy });
    for (const executor of fleet) this.add(executor);
  }

  add(executor) {
    const spec = { id: `e${this.added++}`, ...executor };
    this.pool.add(spec);
    this.model.executors.set(spec.id, spec);
  }

  pick(n) {
    return [...this.model.executors.keys()][n % this.model.executors.size];
  }

  update(id, changes) {
    this.pool.update(id, changes);
    Object.assign(this.model.executors.get(id), changes);
  }

  remove(id) {
    const lost = this.model.placed.filter((each) => each.id === id).map(({ placement }) => placement);
    assert.deepEqual(
      this.pool.remove(id).map((each) => lost.indexOf(each)),
      [...lost.keys()],
    );
    this.model.executors.delete(id);
    this.model.placed = this.model.placed.filter((each) => each.id !== id);
  }

  release(n) {
    this.model.placed.splice(n % this.model.placed.length, 1)[0]?.placement.release();
  }

  fill(requests) {
    for (const request of requests) {
      const placement = this.pool.place(request);
      if (placement.ok) this.model.record(placement, request);
    }
  }

  place(request, given, score) {
    const { pool, model } = this;
    const accepting = model.accepting(request);
    const idsOf = (executors) => executors.map(({ id }) => id).sort();
    assert.deepEqual(idsOf(pool.accepting(given)), idsOf(accepting));
    const result = pool.place(given);
    assert.equal(result.ok, accepting.length > 0);
    if (!result.ok) {
      const ever = [...model.executors.values()].some((each) => model.couldEver(each, request));
      assert.equal(result.when, ever ? "not-now" : "never");
      assert.equal(pool.couldEverFit(given), ever);
      assert.equal(
        [...pool].some(({ id }) => pool.couldEverFit(given, id)),
        ever,
      );
      assert.ok(result.reasons.length > 0);
      return;
    }
    const scores = accepting.map((each) => score?.(model, each));
    const allowed = score ? [accepting[scores.indexOf(Math.min(...scores))]] : accepting;
    assert.ok(
      allowed.some(({ id }) => id === result.executor.id),
      `${result.executor.id}, not ${allowed[0].id}`,
    );
    model.record(result, request);
  }

  checkBooks(request) {
    const { pool, model } = this;
    const all = [...model.executors.values()];
    const free = (each) => (each.mode === "active" ? Math.max(0, cpus(each) - model.used(each, "cpu")) : 0);
    assert.equal(
      pool.capacityOf("cpu"),
      all.reduce((sum, each) => sum + cpus(each), 0),
    );
    assert.equal(
      pool.freeOf("cpu"),
      all.reduce((sum, each) => sum + free(each), 0),
    );
    for (const { executor, ok } of pool.explain(request)) {
      const twin = model.executors.get(executor.id);
      assert.equal(ok, model.accepts(twin, request));
      assert.equal(pool.accepts(executor.id, request), ok);
      assert.equal(pool.accepts(executor, request), ok);
      assert.equal(executor.used.cpu, model.used(twin, "cpu"));
    }
  }
}

const step = fc.record({
  kind: fc.constantFrom(
    ...Array(10).fill("place"),
    ...Array(4).fill("release"),
    "add",
    "remove",
    "restore",
    "capacity",
    "attributes",
    "mode",
  ),
  n: fc.noBias(fc.nat()),
  executor: any.executor,
});
const exactly = (arbitrary, length) => fc.noBias(fc.array(arbitrary, { minLength: length, maxLength: length }));

function run(make, score, fleet, requests, steps) {
  const pair = new Pair(make(), fleet);
  const prepared = requests.map((request) => pair.pool.prepare(request));
  for (const { kind, n, executor } of steps) {
    const id = pair.pick(n);
    const request = requests[n % requests.length];
    if (kind === "place") pair.place(request, n % 7 < 3 ? request : prepared[n % requests.length], score);
    else if (kind === "release") pair.release(n);
    else if (kind === "add" || id === undefined) pair.add(executor);
    else if (kind === "remove") pair.remove(id);
    else if (kind === "restore") pair.model.record(pair.pool.restore(id, request), request);
    else pair.update(id, { [kind]: executor[kind] });
  }
  pair.checkBooks(requests[0]);
}

describe.each(Object.entries(strategies))("%s agrees with the model", (_, [make, score]) => {
  test.each([
    { executors: 3, steps: 60, numRuns: 40 },
    { executors: 150, steps: 400, numRuns: 3 },
  ])(
    "on $executors executors",
    ({ executors, steps, numRuns }) => {
      const property = fc.property(
        exactly(any.executor, executors),
        exactly(any.request, 6),
        exactly(step, steps),
        (...input) => run(make, score, ...input),
      );
      fc.assert(property, { seed: 4, numRuns: numRuns * SCALE, endOnFailure: true });
    },
    TIMEOUT_MS,
  );
});

test.each(["spread", "binPack"])(
  "%s agrees with the model when a deep index is mostly misses",
  (name) => {
    // Few executors are in zone y, and only negation and limits select them, so searches lean on their memos.
    const notX = { attribute: "zone", values: ["x"], negated: true };
    const requests = [
      { resources: { cpu: 1 }, constraints: [notX] },
      { resources: { cpu: 2, memory: 3 }, constraints: [notX] },
      { resources: { cpu: 0.5 }, group: "g", constraints: [notX, { attribute: "rack", limit: 1 }] },
      { resources: { cpu: 5.5, memory: 6 } },
    ];
    const property = fc.property(exactly(any.executor, 900), exactly(step, 500), (fleet, steps) => {
      const zoned = fleet.map((each, at) => ({
        ...each,
        attributes: { zone: at % 41 ? "x" : "y", rack: `r${at % 30}` },
      }));
      run(...strategies[name], zoned, requests, steps);
    });
    fc.assert(property, { seed: 5, numRuns: 2 * SCALE, endOnFailure: true });
  },
  TIMEOUT_MS,
);

test.each([5, 20, 300])(
  "a limit reopens the right executors among %d racks",
  (racks) => {
    const constraints = [{ attribute: "rack", limit: 1 }];
    const request = { resources: { cpu: 1 }, group: "g", constraints };
    const fleet = Array.from({ length: 600 }, (_, at) => ({
      capacity: { cpu: 2 + (at % 3) },
      attributes: { rack: `r${Math.floor((at * racks) / 600)}` },
      mode: "active",
    }));
    for (const name of ["spread", "binPack"]) {
      const [make, score] = strategies[name];
      const pair = new Pair(make(), fleet);
      pair.fill(Array(Math.ceil(racks * 0.8)).fill(request));
      for (const { kind, n } of fc.sample(step, { seed: racks, numRuns: racks > 100 ? 25 : 200 })) {
        if (kind === "attributes") pair.update(pair.pick(n), { attributes: { rack: `r${n % racks}` } });
        else if (n % 2) pair.release(n);
        else pair.place(request, request, score);
      }
    }
  },
  TIMEOUT_MS,
);

test(
  "a gang is placed whole whenever some arrangement fits, and otherwise leaves no trace",
  () => {
    const gang = fc.oneof(
      fc.array(any.request, { maxLength: 4 }),
      any.request.map((request) => Array(3).fill(request)),
    );
    const property = fc.property(
      exactly(any.executor, 7),
      exactly(any.request, 2),
      gang,
      (fleet, earlier, requests) => {
        const pair = new Pair(spread(), fleet);
        const { pool, model } = pair;
        pair.fill(earlier);
        const possible = model.canPlace(requests);
        const result = pool.placeAll(requests);
        assert.equal(result.ok, possible);
        for (const [at, placement] of (result.placements ?? []).entries()) {
          assert.deepEqual(placement.resources, requests[at].resources);
          assert.ok(model.accepts(model.executors.get(placement.executor.id), requests[at]));
          model.record(placement, requests[at]);
        }
        pair.checkBooks(earlier[0]);
        if (result.when !== "never") return;
        model.placed = [];
        for (const executor of model.executors.values()) executor.mode = "active";
        assert.equal(model.canPlace(requests), false);
      },
    );
    fc.assert(property, { seed: 6, numRuns: 1000 * SCALE });
  },
  TIMEOUT_MS,
);

test(
  "preemption finds room whenever evictions can make it, and spares all that it can",
  () => {
    const costs = exactly(fc.constantFrom(undefined, 0, 1, 1, 2, 5), 30);
    const property = fc.property(
      exactly(any.executor, 4),
      exactly(any.request, 30),
      costs,
      any.request,
      (fleet, earlier, costs, request) => {
        const pair = new Pair(binPack(), fleet);
        const { pool, model } = pair;
        pair.fill(
          earlier.map((each) => ({
            ...each,
            resources: { cpu: each.resources.cpu % 1.5, memory: each.resources.memory % 1.5 },
          })),
        );
        const all = model.placed;
        for (const [at, { placement }] of all.entries()) placement.data = costs[at];
        const fitsWithout = ({ id }, victims) => {
          model.placed = all.filter(({ placement }) => !victims.includes(placement));
          return model.accepts(model.executors.get(id), request);
        };
        const cost = ({ data }) => data;
        const plan = pool.findPreemption(request, { cost });
        const workable = [...pool].filter((each) =>
          fitsWithout(
            each,
            each.placements().filter(({ data }) => data !== undefined),
          ),
        );
        assert.equal(plan !== undefined, workable.length > 0);
        if (plan === undefined) return;
        assert.ok(fitsWithout(plan.executor, plan.victims));
        for (const spared of plan.victims)
          assert.ok(
            !fitsWithout(
              plan.executor,
              plan.victims.filter((each) => each !== spared),
            ),
          );
        assert.equal(
          plan.cost,
          plan.victims.reduce((sum, { data }) => sum + data, 0),
        );
        assert.equal(
          plan.cost,
          Math.min(...workable.map(({ id }) => pool.findPreemption(request, { cost, executorIds: [id] }).cost)),
        );
      },
    );
    fc.assert(property, { seed: 7, numRuns: 400 * SCALE });
  },
  TIMEOUT_MS,
);
