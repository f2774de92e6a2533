import { hasSymbolField, isPlainObject } from "@schedkit/internal/plain-object";
import { RefusedValue } from "@schedkit/internal/refused-value";
import { show } from "@schedkit/internal/show";

const MAX_DEPTH = 64;
// Bounds a value whose parts refer to each other so often that its copy would be exponentially larger.
const MAX_VALUES = 10_000_000;

/**
 * A deeply frozen copy of plain data: objects, arrays, and any primitive but a symbol.
 * A Date, Map, Set or buffer is refused, because freezing does not stop it from changing.
 * `like` is an earlier copy. Its parts are used again where they are equal, since most configs differ in a field or two.
 */
export function frozenCopy<T>(value: T, label: string, like?: T): T {
  try {
    return copy(value, like, 0, { values: MAX_VALUES }) as T;
  } catch (error) {
    throw error instanceof RefusedValue ? error.toError(label) : error;
  }
}

/**
 * Keeps `__proto__` an ordinary name. Copies are built field by field because V8 gives each frozen `{ ...spread }`
 * a hidden class of its own, which costs memory and slows every read.
 */
export function setField(target: object, key: string, value: unknown): void {
  if (key === "__proto__") Object.defineProperty(target, key, { value, enumerable: true });
  else (target as Record<string, unknown>)[key] = value;
}

function partOf(like: unknown, key: string | number): unknown {
  return typeof like === "object" && like !== null && Object.hasOwn(like, key) ? like[key as never] : undefined;
}

function copy(value: unknown, like: unknown, depth: number, budget: { values: number }): unknown {
  if (--budget.values < 0) throw new RefusedValue(`is past the limit of ${MAX_VALUES} values`);
  if (depth > 0 && like !== undefined && equalData(like, value)) return like;
  if (value === null || (typeof value !== "object" && typeof value !== "function" && typeof value !== "symbol")) {
    return value;
  }
  if (depth === MAX_DEPTH) throw new RefusedValue(`is circular, or nested deeper than the limit of ${MAX_DEPTH}`);
  if (!Array.isArray(value) && !isPlainObject(value)) {
    throw new RefusedValue(`must be plain data (objects, arrays and primitives), not ${show(value)}`);
  }
  if (!Array.isArray(value) && hasSymbolField(value)) throw new RefusedValue("has a field whose key is a symbol");
  let key: string | number = 0;
  try {
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (key = 0; key < value.length; key++) items.push(copy(value[key], partOf(like, key), depth + 1, budget));
      // Slicing drops the spare capacity that pushing leaves.
      return Object.freeze(items.slice());
    }
    const fields = {};
    for (key in value) setField(fields, key, copy(value[key], partOf(like, key), depth + 1, budget));
    return Object.freeze(fields);
  } catch (error) {
    if (error instanceof RefusedValue) error.path.push(String(key));
    throw error;
  }
}

/**
 * Whether one value could stand in for the other unnoticed, so the order of fields counts.
 * `trusted` is plain data, which bounds the work; `other` may be anything.
 */
export function equalData(trusted: unknown, other: unknown): boolean {
  if (typeof trusted !== "object" || trusted === null || trusted === other) return Object.is(trusted, other);
  if (Array.isArray(trusted)) {
    if (!Array.isArray(other) || trusted.length !== other.length) return false;
    for (let i = 0; i < trusted.length; i++) if (!equalData(trusted[i], other[i])) return false;
    return true;
  }
  if (!isPlainObject(other)) return false;
  const keys = Object.keys(other);
  let fields = 0;
  for (const key in trusted) {
    if (key !== keys[fields++] || !equalData((trusted as Record<string, unknown>)[key], other[key])) return false;
  }
  return fields === keys.length && !hasSymbolField(other);
}

// Unpredictable, so that nobody can prepare configs that collide. No result depends on it.
const SEED = (Math.random() * 2 ** 32) | 0;
const double = new Float64Array(1);
const doubleHalves = new Int32Array(double.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Engines have many kinds of string, and looking the method up on each is slow once a call site has seen a few. */
function codeAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}

export function hashText(text: string): number {
  const { length } = text;
  let hash = mix(SEED, length);
  let i = 0;
  for (; i + 1 < length; i += 2) hash = mix(hash, codeAt(text, i) | (codeAt(text, i + 1) << 16));
  return mix(hash, i < length ? codeAt(text, i) : 0);
}

/** A hash of plain data that agrees with `equalData`. */
export function hashData(value: unknown): number {
  if (typeof value === "string") return hashText(value);
  if (typeof value === "number" && !Number.isNaN(value)) {
    double[0] = value;
    return mix(mix(SEED, doubleHalves[0]!), doubleHalves[1]!);
  }
  if (typeof value === "boolean") return value ? 1 : 2;
  if (typeof value !== "object" || value === null) return ~hashText(String(value));
  let hash = SEED + 1;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) hash = mix(hash + 1, hashData(value[i]));
    return hash | 0;
  }
  for (const key in value) hash = mix(mix(hash, hashText(key)), hashData((value as Record<string, unknown>)[key]));
  return ~hash;
}
