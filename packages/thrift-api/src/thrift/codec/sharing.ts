import type { Sink } from "../bytes/sink.js";
import type { Source } from "../bytes/source.js";
import { isRecord, isStruct, type Type } from "../schema/types.js";

/** Whether nothing that an encoder can read from `value` can ever change. That is already known of `like`. */
function isImmutable(value: unknown, like: unknown): boolean {
  if (typeof value !== "object" || value === null || value === like) return true;
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== Array.prototype && prototype !== null) return false;
  return (
    Object.isFrozen(value) &&
    Object.getOwnPropertyNames(value).every((name) => {
      const slot = Object.getOwnPropertyDescriptor(value, name)!;
      return "value" in slot && isImmutable(slot.value, (like as Record<string, unknown> | undefined)?.[name]);
    })
  );
}

/** For plain data whose frozen parts are deeply frozen. */
export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value)) {
    for (const inner of Object.values(value)) deepFreeze(inner);
    Object.freeze(value);
  }
  return value;
}

export type Write = (sink: Sink, at: number, value: object) => number;

/** Keeps the bytes of an immutable object for as long as the object lives, from the second time that it is written. */
export function sharingWriter(write: Write): Write {
  const encodings = new WeakMap<object, Uint8Array | "written once" | "changeable">();
  // Neighbours mostly share their value, and then need no look-up.
  let latest: object | undefined;
  let latestBytes: Uint8Array | undefined;

  function lookUpOrWrite(sink: Sink, at: number, value: object): number {
    const known = encodings.get(value);
    if (typeof known === "object") {
      latest = value;
      latestBytes = known;
      return sink.raw(at, known);
    }
    const end = write(sink, at, value);
    if (known === "written once") {
      const bytes = isImmutable(value, latest) ? sink.bytes.slice(at, end) : undefined;
      encodings.set(value, bytes ?? "changeable");
      if (bytes) [latest, latestBytes] = [value, bytes];
    } else if (known === undefined && typeof value === "object" && Object.isFrozen(value)) {
      encodings.set(value, "written once");
    }
    return end;
  }

  return (sink, at, value) =>
    value === latest && latestBytes ? sink.raw(at, latestBytes) : lookUpOrWrite(sink, at, value);
}

/** The value that one place in a decoder read last, and where its bytes are. */
export class Decoded {
  private value: object | undefined = undefined;
  private isFrozen = false;
  private start = 0;
  private end = 0;

  /** If the same bytes follow, steps over them and gives the value again, frozen because it now has two holders. */
  repeated(source: Source): object | undefined {
    if (this.value === undefined || !source.skipRepeat(this.start, this.end)) return undefined;
    if (!this.isFrozen) deepFreeze(this.value);
    this.isFrozen = true;
    return this.value;
  }

  remember(start: number, value: object, end: number): object {
    this.value = value;
    this.isFrozen = false;
    this.start = start;
    this.end = end;
    return value;
  }
}

/** Whether freezing makes every value of the type immutable. */
export function canFreeze(type: Type): boolean {
  if (isStruct(type)) return type.fields.every((field) => canFreeze(field.type));
  if ("element" in type) return canFreeze(type.element);
  if (type.kind === "map") return isRecord(type) && canFreeze(type.value);
  if (type.kind === "shared") return canFreeze(type.type);
  return type.kind !== "binary" && type.kind !== "lazy" && type.kind !== "flattened";
}
