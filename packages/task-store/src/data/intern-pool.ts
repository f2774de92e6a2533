import { equalData, hashData } from "./plain-data.js";
import { worthSweeping } from "./sweeping.js";

interface Entry<T> {
  readonly value: T;
  readonly hash: number;
  uses: number;
  /** The highest `mark` among its uses since it was last unused. */
  mark: number;
  /** Another entry with the same hash. */
  next: Entry<T> | undefined;
}

/** Keeps one frozen object for each distinct value, for as long as a record uses it. */
export class InternPool<T, Input = T> {
  readonly #toValue: (input: Input, recent: T | undefined) => T;
  #byHash = new Map<number, Entry<T>>();
  #byValue = new Map<unknown, Entry<T>>();
  #recent: Entry<T> | undefined;
  #unused = 0;

  /** `toValue` checks a caller's input and returns a frozen copy of it. */
  constructor(toValue: (input: Input, recent: T | undefined) => T) {
    this.#toValue = toValue;
  }

  /** The shared object for `input`. Unless it is retained, the next `sweep` may forget it. */
  intern(input: Input): T {
    if (typeof input === "object") {
      const known = this.#entryOf(input);
      if (known) return known.value;
      if (this.#recent && equalData(this.#recent.value, input)) return this.#recent.value;
    }
    const value = this.#toValue(input, this.#recent?.value);
    if (typeof value !== "object" || value === null) return value;
    // The input may have left out defaults that the value has.
    if (this.#recent && equalData(this.#recent.value, value)) return this.#recent.value;
    const hash = hashData(value);
    let entry = this.#search(value, hash);
    if (!entry) {
      entry = { value, hash, uses: 0, mark: 0, next: undefined };
      this.#register(entry);
      this.#unused++;
    }
    this.#recent = entry;
    return entry.value;
  }

  /** The shared object that equals the plain data `value`, if there is one. */
  find(value: T): T | undefined {
    return this.#search(value, hashData(value))?.value;
  }

  isShared(value: unknown): value is T {
    return this.#entryOf(value) !== undefined;
  }

  /** No present use of the value has a higher mark. */
  markOf(value: T): number {
    return this.#entryOf(value)?.mark ?? 0;
  }

  /** Counts one more use (+1) or one fewer (-1). */
  use(value: T, delta: 1 | -1, mark = 0): void {
    const entry = this.#entryOf(value);
    if (!entry) return;
    if (entry.uses === 0) this.#unused--;
    entry.uses += delta;
    if (entry.uses === 0) this.#unused++;
    entry.mark = entry.uses === 0 ? 0 : Math.max(entry.mark, mark);
  }

  /** Forgets unused values, once there are enough of them to pay for the walk. */
  sweep(): void {
    if (!worthSweeping(this.#unused, this.#byValue.size)) return;
    const entries = this.#byValue.values();
    this.#byHash = new Map();
    this.#byValue = new Map();
    for (const entry of entries) if (entry.uses > 0) this.#register(entry);
    this.#unused = 0;
    this.#recent = undefined;
  }

  #entryOf(value: unknown): Entry<T> | undefined {
    if (typeof value !== "object") return undefined;
    if (this.#recent?.value === value) return this.#recent;
    const entry = this.#byValue.get(value);
    if (entry) this.#recent = entry;
    return entry;
  }

  #search(value: T, hash: number): Entry<T> | undefined {
    let entry = this.#byHash.get(hash);
    while (entry && !equalData(entry.value, value)) entry = entry.next;
    return entry;
  }

  #register(entry: Entry<T>): void {
    entry.next = this.#byHash.get(entry.hash);
    this.#byHash.set(entry.hash, entry);
    this.#byValue.set(entry.value, entry);
  }
}
