import fc from "fast-check";
import { expect, it } from "vitest";
import { type Application, QueueTree, type QueueTreeConfig, type Resources } from "../../src/index.js";

const QUEUES = ["a", "b.x", "b.y", "b.z"];
const SIZES: Resources[] = [{ cpu: 1 }, { cpu: 0.5, memory: 16 }, { cpu: 3 }, { memory: 4 }];
const LINES = ["p", "q", "r"];
const maybe = <T>(...values: T[]) => fc.constantFrom<T | undefined>(undefined, ...values);

const limits = fc.record({
  maximum: maybe({ cpu: 4 }, { cpu: 2, memory: 20 }),
  maximumPercent: maybe(undefined, 50),
  userLimit: maybe({ minimumPercent: 25 }, { minimumPercent: 50, factor: 1 }, { factor: 0.5 }),
  maxRunning: maybe(undefined, 3),
  maxRunningPerUser: maybe(undefined, 2),
  users: maybe({ u0: { weight: 2 } }),
});

const configs: fc.Arbitrary<QueueTreeConfig> = fc
  .tuple(fc.array(fc.oneof(fc.constant({}), limits), { minLength: 4, maxLength: 4 }), maybe({ cpu: 0.125 }))
  .map(([[root, a, b, child], minimumAllocation]) => ({
    ...root,
    minimumAllocation,
    tieBreak: "size",
    // Sizes all differ, so that no tie depends on when a queue was made.
    queues: {
      a: { ...a, weight: 2 },
      b: { ...b, queues: { x: { weight: 3 }, y: { weight: 2 } }, onDemand: { ...child } },
    },
  }));

const WEIGHTS: Record<string, number> = { a: 2, b: 1, "b.x": 3, "b.y": 2, "b.z": 1 };
const OPERATIONS = [
  ...["add", "add", "add", "serve", "serve", "serve", "serve", "release", "release", "remove", "ask"],
  ...["park", "line", "line", "wake", "unpark", "priority", "total", "walk"],
  ...["shelve", "shelve", "shelve", "recall"],
];
const steps = fc.array(fc.tuple(fc.constantFrom(...OPERATIONS), fc.nat(999), fc.nat(999)), {
  maxLength: 150,
  size: "max",
});

interface Model {
  app: Application;
  each: Resources;
  gang: boolean;
  held: Resources[];
  parked: string | boolean;
  shelvedFor?: Resources[];
}

it("agrees with sorting and filtering every application afresh", () => {
  fc.assert(
    fc.property(configs, steps, (config, operations) => {
      let total = { cpu: 16, memory: 64 };
      const tree = new QueueTree(config, total);
      let models: Model[] = [];
      const closed = new Set<string | boolean>([true, "shelf"]);
      const share = (held: Resources[]) =>
        Math.max(...Object.entries(total).map(([name, all]) => held.reduce((sum, r) => sum + (r[name] ?? 0), 0) / all));
      const inQueue = (path: string) => models.filter(({ app }) => app.queue.startsWith(path));
      const keyOf = ({ app, held }: Model) => [
        ...[app.queue[0]!, app.queue].flatMap((path) => [
          share(inQueue(path).flatMap((model) => model.held)) / WEIGHTS[path]!,
          -WEIGHTS[path]!,
        ]),
        -app.priority,
        share(held),
        app.sequence!,
      ];
      const together = ({ app, gang }: Model) => (gang ? app.pendingCount : 1);
      const allowed = (model: Model) => !tree.check(model.app, model.each, together(model));
      const expectedOrder = () =>
        sorted(
          models.filter(({ app, parked }) => app.active && app.pendingCount > 0 && !closed.has(parked)).filter(allowed),
        );
      const sorted = (some: Model[]) =>
        some
          .map((model) => ({ model, key: keyOf(model) }))
          .sort((a, b) => a.key.map((part, index) => part - b.key[index]!).find((gap) => Math.abs(gap) > 1e-9) ?? 0)
          .map(({ model }) => model);
      const ask = (model: Model, n: number) => {
        Object.assign(model, { each: SIZES[n % 4], gang: n % 7 === 0, parked: false });
        tree.setPending(model.app, model.each, n % 5, model.gang);
      };

      for (const [index, [operation, m, n]] of operations.entries()) {
        const model = models[m % models.length];
        const line = LINES[n % 3]!;
        if (operation === "add" || model === undefined) {
          const app = tree.add({ id: `app${index}`, queue: QUEUES[m % 4], user: `u${m % 3}` });
          models.push({ app, each: {}, gang: false, held: [], parked: false });
          ask(models.at(-1)!, n);
        } else if (operation === "serve") {
          const [first] = expectedOrder();
          if (!first) continue;
          const count = together(first);
          tree.allocate(first.app, first.each, count);
          first.held.push(...Array(count).fill(first.each));
        } else if (operation === "release") {
          if (model.held.length > 0) tree.release(model.app, model.held.pop()!);
        } else if (operation === "remove") {
          tree.remove(model.app);
          models = models.filter((other) => other !== model);
        } else if (operation === "ask") {
          ask(model, n);
        } else if (operation === "park" || operation === "line") {
          tree.park(model.app, operation === "line" ? line : undefined);
          if (model.app.active && model.app.pendingCount > 0) {
            model.parked = operation === "park" || line;
            closed.add(model.parked);
          }
        } else if (operation === "shelve") {
          const sizes = n % 3 === 0 ? [SIZES[m % 4], SIZES[n % 4]] : undefined;
          tree.shelve(model.app, sizes);
          if (model.app.active && model.app.pendingCount > 0) {
            Object.assign(model, { parked: "shelf", shelvedFor: sizes ?? [model.each] });
          }
        } else if (operation === "recall") {
          const rooms = [{ cpu: m % 4, memory: n % 20 }, { memory: m % 6 }];
          const fits = (size: Resources) =>
            rooms.some((room) => Object.entries(size).every(([name, amount]) => amount <= (room[name] ?? 0)));
          const fitting = sorted(
            models.filter(({ parked, shelvedFor }) => parked === "shelf" && shelvedFor.some(fits)),
          );
          const first = fitting.find((each) => {
            each.parked = false;
            return allowed(each);
          });
          expect(tree.recall(rooms)?.id).toBe(first?.app.id);
        } else if (operation === "wake") {
          tree.wake(line);
          closed.delete(line);
        } else if (operation === "unpark") {
          tree.unpark(model.app);
          model.parked = false;
        } else if (operation === "priority") {
          tree.setPriority(model.app, n % 3);
        } else if (operation === "total") {
          total = { cpu: 8 << (m % 3), memory: 32 << (n % 3) };
          tree.setTotal(total);
        } else {
          const walked: string[] = [];
          tree.walk((app) => walked.push(app.id));
          expect(walked).toEqual(expectedOrder().map(({ app }) => app.id));
        }

        const order = expectedOrder();
        expect(tree.next()?.id).toBe(order[0]?.app.id);
        const unheld = models.filter(({ app }) => tree.whyHeld(app) === undefined);
        expect(unheld.map(({ app }) => app.id).sort()).toEqual(order.map(({ app }) => app.id).sort());
        // There are no masters here, so this reason would mean that an activation was missed.
        expect(models.some(({ app }) => tree.whyHeld(app)?.reason === "master-limit")).toBe(false);
      }

      const cpu = models.flatMap(({ held }) => held).reduce((sum, each) => sum + (each.cpu ?? 0), 0);
      expect(tree.queue("root")?.used.cpu).toBe(cpu);
      for (const { app } of models) tree.remove(app);
      expect(tree.queue("root")).toMatchObject({ used: { cpu: 0, memory: 0 }, pendingCount: 0, activeApplications: 0 });
    }),
    { seed: 1, numRuns: 300 },
  );
}, 120_000);
