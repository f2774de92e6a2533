import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ScheduledTask } from "../../src/aurora/schema/index.js";
import { PIECE_BYTES } from "../../src/thrift/bytes/buffers.js";
import { deepFreeze } from "../../src/thrift/codec/sharing.js";
import {
  binaryProtocol,
  decode,
  encode,
  encodeChunks,
  encodeMessage,
  encodeMessageChunks,
  plainJsonProtocol,
  t,
} from "../../src/thrift/index.js";
import { hex, join, protocols, vector } from "./vectors.js";

const Tasks = t.list(ScheduledTask);
const [template] = decode(binaryProtocol, Tasks, vector("dataset.bin"));
const tasksLike = (task, length) =>
  Array.from({ length }, (_, instance) => ({ ...task, id: `t${instance}`, instance }));

describe.each(protocols)("$name", (protocol) => {
  const roundTrip = (tasks, options?) => decode(protocol, Tasks, join(encodeChunks(protocol, Tasks, tasks, options)));

  it("encodes no further than the chunk that is pulled", () => {
    let furthest = 0;
    const tasks = tasksLike(template, 1000).map((task) => ({
      ...task,
      get instance() {
        furthest = task.instance;
        return furthest;
      },
    }));
    const chunks = encodeChunks(protocol, Tasks, tasks, { chunkBytes: 2000 });
    chunks.next();
    expect(furthest).toBeLessThan(20);
    const sizes = Array.from(chunks, ({ length }) => length).slice(0, -1);
    expect(Math.min(...sizes)).toBeGreaterThanOrEqual(2000);
    expect(Math.max(...sizes)).toBeLessThan(3200);
  });

  it("keeps encodings apart when they take turns, fail or are abandoned", () => {
    const lists = [tasksLike(template, 40), tasksLike({ ...template, host: "elsewhere" }, 50)];
    const abandoned = encodeChunks(protocol, Tasks, lists[0], { chunkBytes: 500, reuseBuffer: true });
    const held = abandoned.next().value;
    const heldBefore = hex(held);
    abandoned.return();
    expect(() => encode(protocol, Tasks, [template, { ...template, status: "?" }])).toThrow(TypeError);

    const streams = lists.map((tasks) => ({
      chunks: encodeChunks(protocol, Tasks, tasks, { chunkBytes: 1500, reuseBuffer: true }),
      parts: [],
    }));
    for (let turn = 0; turn < 60; turn++) {
      const pulled = streams.map(({ chunks }) => chunks.next().value ?? []);
      for (const [index, chunk] of pulled.entries()) streams[index].parts.push(Buffer.from(chunk));
    }
    expect(streams.map(({ parts }) => decode(protocol, Tasks, join(parts)))).toEqual(lists);
    expect(hex(held)).toBe(heldBefore);
  });

  it("reads a deeply frozen config no more once it has recurred", () => {
    let reads = 0;
    const counted = {
      get(target, key) {
        if (key === "tier") reads++;
        return target[key];
      },
    };
    const tasks = tasksLike(
      { ...template, config: new Proxy(deepFreeze(structuredClone(template.config)), counted) },
      50,
    );
    roundTrip(tasks, { chunkBytes: 1 });
    expect(reads).toBe(2);
    expect(roundTrip(tasks)[49].config).toEqual(template.config);
    expect(reads).toBe(2);
  });

  it("keeps the bytes of a frozen config that only one task has, once a second reply has held it", () => {
    let reads = 0;
    const get = (target, key) => {
      if (key === "tier") reads++;
      return target[key];
    };
    const tasks = [{ ...template, config: new Proxy(deepFreeze(structuredClone(template.config)), { get }) }];
    for (let reply = 0; reply < 4; reply++) expect(roundTrip(tasks)[0].config).toEqual(template.config);
    expect(reads).toBe(2);
  });

  it("writes each event's own message, however like the earlier ones it is", () => {
    const unit = fc.constantFrom("a", "b", '"', "\\", "\n", "\x7f", " ", "!", "é", "日", "🚀");
    const texts = fc.array(fc.string({ unit, maxLength: 140, size: "max" }), { minLength: 1, maxLength: 6 });
    const property = fc.property(texts, fc.array(fc.nat(), { maxLength: 30, size: "max" }), (messages, picks) => {
      const events = picks.map((pick) => ({
        timestampMs: pick * 1009,
        status: "LOST",
        message: messages[pick % messages.length],
      }));
      expect(roundTrip([{ ...template, events }])[0].events).toEqual(events);
    });
    fc.assert(property, { seed: 7 });
  });

  it("goes on after a pause in any container of nested structs", () => {
    const Inner = t.struct("Inner", {
      names: t.field(-1, t.map(t.string, t.i32)),
      on: t.field(2, t.bool),
      byId: t.field(40, t.map(t.i32, t.string)),
    });
    const Outer = t.struct("Outer", {
      first: t.field(1, Inner),
      [`long${"er".repeat(98)}`]: t.field(2, t.i32),
      second: t.field(3, Inner),
      last: t.field(4, t.list(t.i32)),
    });
    const inner = {
      names: { a: 1, b: 2, c: 3 },
      on: true,
      byId: new Map([
        [1, "x"],
        [2, "y"],
      ]),
    };
    const value = { first: inner, [Outer.fields[1].name]: 7, second: inner, last: [1, 2, 3] };
    const whole = encode(protocol, Outer, value);
    expect(decode(protocol, Outer, whole)).toEqual(value);
    for (let chunkBytes = 1; chunkBytes < 60; chunkBytes++)
      expect(hex(join(encodeChunks(protocol, Outer, value, { chunkBytes })))).toBe(hex(whole));
  });

  it("never overwrites a small output or a large one that it has handed out", () => {
    const Texts = t.list(t.string);
    const small = Array.from({ length: 600 }, (_, index) => ["x".repeat(index * 2), String(index)]);
    const kept = small.map((texts) => [...encodeChunks(protocol, Texts, texts, { reuseBuffer: true })][0]);
    expect(kept.map((bytes) => decode(protocol, Texts, bytes))).toEqual(small);

    const large = ["a", "b"].map((letter) => [letter.repeat(5_000_000)]);
    const wholes = large.map((texts) => encode(protocol, Texts, texts));
    expect(wholes.map((bytes) => decode(protocol, Texts, bytes)[0].at(-1))).toEqual(["a", "b"]);
    expect(wholes[1].buffer.byteLength).toBe(wholes[1].length);
  });

  it("joins the pieces of a large message, and keeps them apart from the next one's", () => {
    const header = { name: "tasks", kind: "reply", seqid: 1 } as const;
    const lists = ["elsewhere", "très loin"].map((host) => tasksLike({ ...template, host }, 15_000));
    const wholes = lists.map((tasks) => encodeMessage(protocol, header, Tasks, tasks));
    for (const [index, whole] of wholes.entries()) {
      expect(whole.length).toBeGreaterThan(PIECE_BYTES + 1000);
      expect(whole.buffer.byteLength).toBe(whole.length);
      expect(Buffer.compare(whole, join(encodeMessageChunks(protocol, header, Tasks, lists[index])))).toBe(0);
    }
  });

  it.each([
    ["not frozen", (config) => config],
    ["frozen only at the top", (config) => Object.freeze(config)],
    [
      "frozen with a getter",
      ({ owner, ...rest }) =>
        Object.freeze(
          Object.defineProperty(deepFreezeMembers(rest), "owner", { get: () => ({ ...owner }), enumerable: true }),
        ),
    ],
    ["frozen over a prototype that is not", (config) => Object.freeze(Object.create(config))],
  ])("never reuses the bytes of a config that is %s", (_, wrap) => {
    const config = structuredClone(template.config);
    const { owner } = config;
    const tasks = tasksLike({ ...template, config: wrap(config) }, 5);
    for (const chunkBytes of [1, 1, 100_000, 100_000]) {
      owner.user += "x";
      expect(roundTrip(tasks, { chunkBytes }).map((task) => task.config.owner.user)).toEqual(Array(5).fill(owner.user));
    }
  });

  it("writes each task as it would alone, whatever it has in common with the one before", () => {
    const { config, events } = template;
    const task = fc.record({
      host: fc.constantFrom(undefined, "a", "b"),
      agentId: fc.constantFrom(undefined, "a"),
      config: fc.constantFrom(config, config, { ...config, priority: 2 }),
      ports: fc.constantFrom({}, { http: 1 }),
      status: fc.constantFrom("RUNNING", "RUNNING", "LOST"),
      events: fc.constantFrom(events, events, []),
      ancestorId: fc.constantFrom(undefined, "x"),
      timesPartitioned: fc.constantFrom(0, 0, undefined),
    });
    const property = fc.property(fc.array(fc.tuple(task, fc.integer({ min: 1, max: 3 }))), (runs) => {
      const tasks = runs.flatMap(([changes, length]) => tasksLike({ ...template, ...changes }, length));
      const alone = join(encodeChunks(protocol, Tasks, tasks, { chunkBytes: 1 }));
      expect(hex(encode(protocol, Tasks, tasks))).toBe(hex(alone));
    });
    fc.assert(property, { seed: 7 });
  });

  it("never reuses the bytes of events or ports from an earlier encoding", () => {
    const task = { ...template, events: [], ports: {} };
    roundTrip([task, task]);
    task.events.push({ timestampMs: 1, status: "LOST" });
    task.ports.http = 80;
    expect(roundTrip([task, task])).toEqual([task, task]);
  });

  it("decodes a run of equal configs to one frozen config and spec", () => {
    const other = { ...template, config: { ...template.config, priority: 9 } };
    const [first, second, third] = roundTrip([template, template, other]);
    expect(second.config).toBe(first.config);
    expect(second.spec).toBe(first.spec);
    expect([first.config.resources[0], first.spec.resources].every(Object.isFrozen)).toBe(true);
    expect([third.config.priority, third.spec.priority]).toEqual([9, 9]);
  });

  it("decodes equal parts of different configs to one frozen object", () => {
    const [first, second] = roundTrip([template, { ...template, config: { ...template.config, priority: 9 } }]);
    expect(second.config.resources).toBe(first.config.resources);
    expect(Object.isFrozen(first.config.resources[0])).toBe(true);
  });

  it("tells apart shared values that differ in one bit, wherever it falls", () => {
    const Rows = t.list(t.shared(t.list(t.i8)));
    for (const fill of [0, -1]) {
      const base = Array(24).fill(fill);
      const rows = base.flatMap((_, at) => [base, base.with(at, fill ^ -128), base, base.with(at, fill ^ 1)]);
      expect(decode(protocol, Rows, encode(protocol, Rows, rows))).toEqual(rows);
    }
  });

  it("does not share a decoded value that freezing cannot protect", () => {
    const Blobs = t.list(t.shared(t.struct("Blob", { data: t.field(1, t.binary) })));
    const blob = { data: Uint8Array.of(1) };
    const [first, second] = decode(protocol, Blobs, encode(protocol, Blobs, [blob, blob]));
    expect(second).toEqual(blob);
    expect(second.data).not.toBe(first.data);
  });
});

it("spells strings and integers in JSON as JSON.stringify does", () => {
  const text = (type, value) => new TextDecoder().decode(encode(plainJsonProtocol, type, value));
  for (let code = 0; code < 256; code++) {
    const strings = [0, 1, 2, 3, 40].map((before) => `${"#".repeat(before)}${String.fromCharCode(code)}]`);
    expect(text(t.list(t.string), strings)).toBe(JSON.stringify(strings));
  }
  const near = Array.from({ length: 16 }, (_, power) => [10 ** power - 1, 10 ** power, 10 ** power + 1]).flat();
  const integers = [...near, 9_007_198_999_999_999, Number.MAX_SAFE_INTEGER].flatMap((size) => [size, -size]);
  expect(text(t.list(t.i64), integers)).toBe(JSON.stringify(integers));
});

function deepFreezeMembers(object) {
  Object.values(object).forEach(deepFreeze);
  return object;
}
