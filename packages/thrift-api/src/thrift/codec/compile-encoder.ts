import { checkKeys } from "@schedkit/internal/checks";
import { recurringTextWriter } from "../bytes/recurring-text.js";
import { Recent } from "../bytes/sink.js";
import { type FixedStep, NO_FIELD, type Protocol, type Writer } from "../protocols/protocol.js";
import {
  declared,
  type EnumType,
  isContainer,
  isRecord,
  isStruct,
  type ListType,
  type MapType,
  type NamedField,
  type StructType,
  type Type,
} from "../schema/types.js";
import { storeFixedBytes } from "./fixed-bytes.js";
import { MappedList } from "./mapped-list.js";
import { literal, memoize, Program, property, wireType } from "./program.js";
import type { Encoder } from "./progress.js";
import { sharingWriter, type Write } from "./sharing.js";
import { copiedRuns, type Flat, isLabel, isObject } from "./steady.js";
import { refuse, refuseUnion, VALUE_CHECKS } from "./value-checks.js";

/**
 * - `stream`: may pause, between the elements of a container. This lasts down to the first container.
 * - `whole`: writes in one go.
 * - `bulk`: the same inside a shared or flattened value, where keys that the schema lacks are ignored.
 */
type Mode = "stream" | "whole" | "bulk";

type Step = Exclude<keyof Writer, FixedStep | "hasRelativeIds" | "hasEscapes">;

const KEEP_SLACK = "if (at > sink.limit) sink.reserve(at, 0);\n";

/** So many fields with short values fit in a sink's slack. */
const FIELDS_IN_SLACK = 4;

export const compileEncoder = memoize((protocol, type): Encoder => new EncoderCompiler(protocol).compile(type));

/** Every message that holds a shared type uses the same writer for it, and so the same stored bytes. */
const compileShared = memoize((protocol, type) => new EncoderCompiler(protocol).compileShared(type));

/** The private methods return JavaScript statements, which write to `sink` and advance `at`. */
class EncoderCompiler {
  private readonly program = new Program();
  private readonly writer: Writer;
  /** Neighbouring values of a shared type that differ as a whole mostly still have members in common. */
  private sharedType: Type | undefined;

  constructor(private readonly protocol: Protocol) {
    this.writer = protocol.writer;
  }

  compile(type: Type): Encoder {
    const body = this.write(type, "value", "The value", "stream");
    return this.program.run(`(sink, at, value, progress) => { ${body} return at; }`);
  }

  compileShared(type: Type): Write {
    this.sharedType = type;
    const body = this.write(type, "value", "A shared value", "bulk");
    return sharingWriter(this.program.run(`(sink, at, value) => { ${body} return at; }`));
  }

  private write(type: Type, value: string, where: string, mode: Mode): string {
    switch (type.kind) {
      case "lazy":
        return this.write(type.resolve(), value, where, mode);
      case "shared":
        return `at = ${this.program.call(compileShared(this.protocol, type.type), "sink", "at", value)};\n`;
      case "flattened":
        return (
          this.check("object", value, where) +
          this.delegate(type, value, "bulk", () => this.struct(type.type, "bulk", type))
        );
      case "struct":
      case "union":
      case "exception": {
        const inner = mode === "stream" && !holdsContainer(type) ? "whole" : mode;
        return (
          this.check("object", value, where) +
          this.delegate(type, value, inner, (self) => this.struct(type, inner, undefined, self))
        );
      }
      case "list":
      case "set": {
        const check = `if (!(${this.isMapped(value, mode)})) ${this.check("array", value, where)}`;
        return check + this.delegate(type, value, mode, (self) => this.list(type, where, mode, self));
      }
      case "map":
        return (
          this.check(isRecord(type) ? "record" : "map", value, where) +
          this.delegate(type, value, mode, (self) => this.map(type, where, mode, self))
        );
      case "enum":
        return this.enum(type, value, where);
      default:
        return this.check(type.kind, value, where) + this.step(type.kind, value);
    }
  }

  private step(name: Step, ...args: readonly (string | number)[]): string {
    return this.writer[name] ? `at = ${this.program.call(this.writer[name], "sink", "at", ...args)};\n` : "";
  }

  private fixed(name: FixedStep, type = 0, valueType = 0): string {
    return storeFixedBytes((sink, at) => this.writer[name]?.(sink, at, type, valueType) ?? at);
  }

  /** A header that depends on the field before it is still fixed in the usual case, where that is `usualPrevious`. */
  private fieldBegin(header: unknown, usualPrevious: number): string {
    const usual = storeFixedBytes((sink, at) => this.writer.fieldBegin(sink, at, header, usualPrevious));
    if (!this.writer.hasRelativeIds) return usual;
    return `if (previous === ${usualPrevious}) ${usual} else ${this.step("fieldBegin", JSON.stringify(header), "previous")}`;
  }

  private check(kind: keyof typeof VALUE_CHECKS, value: string, where: string): string {
    const { test, rule } = VALUE_CHECKS[kind];
    const accepted = typeof test === "string" ? test.replaceAll("value", value) : this.program.call(test, value);
    return `if (!(${accepted})) ${this.refuse(where, rule, value)};\n`;
  }

  private refuse(where: string, rule: string, value: string): string {
    return this.program.call(refuse, literal(where), literal(rule), value);
  }

  /** Puts `body` into a function of `value`, and calls it. One that has paused is called again with `from` and `saved`. */
  private delegate(type: Type, value: string, mode: Mode, body: (self: string) => string): string {
    const [progress, state] = mode === "stream" ? [", progress", ", from = -1, saved"] : ["", ""];
    const text = (self: string): string =>
      `function ${self}(sink, at, value${progress}${state}) {\n${body(self)} return at; }`;
    return `at = ${this.program.define(type, mode, text)}(sink, at, ${value}${progress});\n`;
  }

  private enum(type: EnumType, value: string, where: string): string {
    const numberOf = this.program.define(type, "number", (self) => {
      const cases = Object.entries(type.values).map(([name, number]) => `case ${literal(name)}: return ${number};`);
      const rule = literal(`one of ${Object.keys(type.values).join(", ")}`);
      return `function ${self}(name, where) { switch (name) { ${cases.join(" ")} }
        throw ${this.program.call(refuse, "where", rule, "name")}; }`;
    });
    return `{ const number = ${numberOf}(${value}, ${literal(where)});
      ${this.protocol.namesEnums ? this.step("string", value) : this.step("i32", "number")} }\n`;
  }

  private struct(type: StructType, mode: Mode, flat?: Flat, self?: string): string {
    const fields = type.fields.toSorted((a, b) => a.id - b.id);
    const known = this.program.use(type.fields.map(({ name }) => name));
    // Counting keys is cheap, and their names need a look only if there are more than were written.
    const checkUnknown = `let keys = 0; for (const key in value) keys++;
      if (keys > written) ${this.program.call(checkKeys, "value", known, literal(type.name))};\n`;
    const oneMember = `if (written !== 1) ${this.program.call(refuseUnion, literal(type.name), "written")};\n`;
    const texts = fields.map(
      (field, index) => (index % FIELDS_IN_SLACK === 0 ? KEEP_SLACK : "") + this.field(type, field, mode, flat, self),
    );
    const begin = this.fixed("structBegin");
    // After a pause, `from` is the field that it was in, and the case for that stands behind the field's text.
    const resumable = (): string => `if (from >= 0) { ${this.fixed("fieldEnd")} [previous, written] = saved; }
      switch (from) { default: ${begin}
        ${fields.map((field, index) => `${texts[index]} case ${type.fields.indexOf(field)}:`).join("")} }`;
    const content =
      mode === "stream" ? resumable() : begin + (flat ? this.inRuns(fields, texts, flat) : texts.join(""));
    return `{ let previous = ${NO_FIELD}, written = 0; ${content}
      ${mode === "bulk" ? "" : checkUnknown} ${type.kind === "union" ? oneMember : ""}
      ${KEEP_SLACK} ${this.fixed("fieldStop")} ${this.step("structEnd")} }\n`;
  }

  /** Joins the fields' texts. A run of steady fields is copied whole if the record before had the same values. */
  private inRuns(fields: readonly NamedField[], texts: readonly string[], flat: Flat): string {
    const joined = [...texts];
    const mend = this.step("fieldsCopied");
    for (const run of copiedRuns(fields, flat)) {
      const isSame = (last: string): string =>
        run.properties.map((name) => `${property(last, name)} === ${property("value", name)}`).join(" && ");
      const content = texts.slice(run.start, run.end).join("");
      joined.fill("", run.start, run.end)[run.start] = this.unlessRepeated("value", isSame, content, mend);
    }
    return joined.join("");
  }

  private field(owner: StructType, field: NamedField, mode: Mode, flat?: Flat, self?: string): string {
    const source = flat?.layout[field.name];
    const { id, name, type } = field;
    const where = `${owner.name}.${name}`;
    const lowerIds = owner.fields.map((other) => other.id).filter((other) => other < id);
    const idBefore = lowerIds.length === 0 ? NO_FIELD : Math.max(...lowerIds);
    const header = this.fieldBegin(this.writer.fieldHeader(id, wireType(this.protocol, type), name), idBefore);
    const pause = `if (progress.isPaused) {
      progress.pause(${self}, value, ${owner.fields.indexOf(field)}, [previous, written]); return at; }`;
    const around = (content: string): string =>
      `${content} previous = ${id}; written++; ${mode === "stream" && holdsContainer(type) ? pause : ""} ${this.fixed("fieldEnd")}\n`;
    if (flat && typeof source === "object")
      return around(header + this.struct(type as StructType, mode, { ...flat, layout: source }));

    let present: string;
    const { boolFieldHeader } = this.writer;
    if (boolFieldHeader && declared(type).kind === "bool") {
      const [yes, no] = [true, false].map((value) => this.fieldBegin(boolFieldHeader(id, value), idBefore));
      present = this.check("bool", "member", where) + around(`if (member) { ${yes} } else { ${no} }`);
    } else {
      let content = this.write(type, "member", where, mode);
      if (type.kind === "string" && (owner === this.sharedType || (flat && isLabel(owner, field, flat)))) {
        content = this.label("member", where);
      } else if (type.kind === "string" && flat && !this.sharedType) {
        // Not inside a shared value, whose bytes are kept as soon as it is written.
        content = this.deferrable("member", where);
      } else if (owner === this.sharedType && isObject(type)) {
        content = this.unlessRepeated("member", (last) => `${last} === member`, content);
      }
      present = around(header + content);
    }
    const absent = field.requiredness === "required" ? `else ${this.refuse(where, "set", "member")};` : "";
    return `{ const member = ${property("value", typeof source === "string" ? source : name)};
      if (member !== undefined && member !== null) { ${present} } ${absent} }\n`;
  }

  /**
   * Copies the bytes that `content` wrote for the last `subject`, if this one is the same: within one chunk, nothing in
   * either can have changed. A header may depend on the field before it, so `previous` counts too.
   */
  private unlessRepeated(subject: string, isSame: (last: string) => string, content: string, mendCopy = ""): string {
    const recent = this.program.use(new Recent());
    const sameBefore = this.writer.hasRelativeIds ? `&& ${recent}.idBefore === previous` : "";
    const keepIds = this.writer.hasRelativeIds ? `${recent}.idBefore = before; ${recent}.idAfter = previous;` : "";
    const mend = mendCopy && `if (${recent}.end > ${recent}.start) ${mendCopy}`;
    return `if (${recent}.sink === sink && ${isSame(`${recent}.value`)} ${sameBefore}) {
        at = sink.repeat(at, ${recent}); previous = ${recent}.idAfter; ${mend}
      } else {
        const start = at, before = previous; ${content} sink.remember(${recent}, ${subject}, start, at); ${keepIds}
      }\n`;
  }

  /** Writes a string of which there are few at this place. */
  private label(value: string, where: string): string {
    const write = this.program.call(recurringTextWriter(this.writer.string), "sink", "at", value);
    return `${this.check("string", value, where)} at = ${write};\n`;
  }

  /** Writes a string of which each of very many records has its own. */
  private deferrable(value: string, where: string): string {
    return `${this.check("string", value, where)}
      if (sink.deferred.accepts(at, ${value})) ${this.step("deferredString", value)} else ${this.step("string", value)}`;
  }

  private isMapped(list: string, mode: Mode): string {
    return mode === "stream" ? `${list} instanceof ${this.program.use(MappedList)}` : "false";
  }

  private list(type: ListType, where: string, mode: Mode, self: string): string {
    const element = `const element = isMapped ? value.at(index) : value[index];
      ${this.write(type.element, "element", `An element of ${where}`, inside(mode))} ${this.fixed("elementEnd")}`;
    const elementType = wireType(this.protocol, type.element);
    const begin = this.fixed("listTypes", elementType) + this.step("listBegin", elementType, "count");
    return `const count = value.length, isMapped = ${this.isMapped("value", mode)};
      ${mode === "stream" ? pausingLoop(self, begin, element) : `${begin} for (let index = 0; index < count; index++) { ${KEEP_SLACK} ${element} }`}
      ${KEEP_SLACK} ${this.step("listEnd")}`;
  }

  private map(type: MapType, where: string, mode: Mode, self: string): string {
    const keyType = wireType(this.protocol, type.key);
    const valueType = wireType(this.protocol, type.value);
    const begin = this.fixed("mapTypes", keyType, valueType) + this.step("mapBegin", keyType, valueType, "count");
    const keyWhere = `A key of ${where}`;
    // The many small maps inside a list's elements mostly have the same keys.
    const key =
      type.key.kind === "string" && mode === "bulk"
        ? this.label("key", keyWhere)
        : this.write(type.key, "key", keyWhere, inside(mode));
    const entry = `${this.fixed("keyBegin", keyType)}
      ${key} ${this.fixed("keyEnd", keyType)}
      ${this.write(type.value, "element", `A value of ${where}`, inside(mode))} ${this.fixed("entryEnd", keyType)}`;
    const end = `${KEEP_SLACK} ${this.step("mapEnd", keyType)}`;
    if (mode === "stream") {
      const [keys, element] = isRecord(type)
        ? ["Object.keys(value)", "value[key]"]
        : ["[...value.keys()]", "value.get(key)"];
      return `saved ??= ${keys}; const count = saved.length;
        ${pausingLoop(self, begin, `const key = saved[index], element = ${element}; ${entry}`)} ${end}`;
    }
    const eachKey = "for (const key in value) if (Object.prototype.hasOwnProperty.call(value, key))";
    const [count, eachEntry] = isRecord(type)
      ? [`let count = 0; ${eachKey} count++;`, `${eachKey} { const element = value[key];`]
      : ["const count = value.size;", "for (const [key, element] of value) {"];
    return `${count} ${begin} ${eachEntry} ${KEEP_SLACK} ${entry} } ${end}`;
  }
}

/** Writes `count` elements of an outermost container, or those that are left after a pause. */
function pausingLoop(self: string, begin: string, element: string): string {
  return `if (from < 0) { ${begin} from = 0; }
    for (let index = from; index < count; index++) {
      if (at >= progress.chunkBytes) { progress.pause(${self}, value, index, saved); return at; }
      ${KEEP_SLACK} ${element}
    }`;
}

function inside(mode: Mode): Mode {
  return mode === "stream" ? "whole" : mode;
}

function holdsContainer(type: Type): boolean {
  return isStruct(type)
    ? type.fields.some((field) => holdsContainer(field.type))
    : isContainer(type) || type.kind === "lazy";
}
