/** A short rendering of a caller's value, for an error message. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}...` : value);
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return "an array";
  if (typeof value === "object" && value !== null) {
    return isPlainObject(value) ? "an object" : `an instance of ${value.constructor?.name}`;
  }
  return String(value);
}

export function invalid(label: string, rule: string, value: unknown): never {
  const message = `${label} must be ${rule}, not ${show(value)}`;
  throw typeof value === "number" ? new RangeError(message) : new TypeError(message);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  // The last test admits objects from another realm, such as a test runner's sandbox.
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function checkObject(value: unknown, label: string): Record<string, unknown> {
  return isPlainObject(value) ? value : invalid(label, "a plain object", value);
}

export function checkKeys(value: unknown, known: ReadonlySet<string>, label: string): void {
  for (const key in checkObject(value, label)) {
    if (!known.has(key)) throw new TypeError(`${label} has no field ${show(key)}; it has ${[...known].join(", ")}`);
  }
}

export function checkArray<T>(value: readonly T[], label: string): readonly T[] {
  return Array.isArray(value) ? value : invalid(label, "an array", value);
}

export function checkString(value: unknown, label: string): string {
  return typeof value === "string" ? value : invalid(label, "a string", value);
}

export function checkOptionalString(value: unknown, label: string): string | undefined {
  return value === undefined ? value : checkString(value, label);
}

export function checkName(value: unknown, label: string): string {
  return typeof value === "string" && value !== "" ? value : invalid(label, "a string that is not empty", value);
}

export function checkBoolean(value: unknown, label: string): boolean {
  return typeof value === "boolean" ? value : invalid(label, "true or false", value);
}

export function checkFinite(value: unknown, label: string): number {
  return Number.isFinite(value) ? (value as number) : invalid(label, "a finite number", value);
}

/** Infinity passes, and means "no bound". */
export function checkBound(value: unknown, label: string): number {
  return typeof value === "number" && value >= 0 ? value : invalid(label, "a number, 0 or more", value);
}

export function checkCount(value: unknown, label: string): number {
  return Number.isSafeInteger(value) && (value as number) >= 0
    ? (value as number)
    : invalid(label, "a whole number, 0 or more", value);
}

export function checkCountOrInfinity(value: unknown, label: string): number {
  return value === Infinity ? Infinity : checkCount(value, label);
}

export function checkOneOf<T extends string>(value: unknown, allowed: readonly T[], label: string): T {
  // The list's own string is returned: it compares by identity, and a parsed copy need not be kept.
  return allowed[allowed.indexOf(value as T)] ?? invalid(label, `one of ${allowed.join(", ")}`, value);
}

export function checkFunction<T>(value: T, label: string): T {
  return typeof value === "function" ? value : invalid(label, "a function", value);
}
