/** What is sorted on: a number, or numbers from most to least significant. Smaller goes first. */
export type SortKey = number | readonly number[];

export const ANY_WIDTH = -1;

/** The captured keys of a heap, by slot. Order is by key, then sequence, then a serial number that makes all differ. */
export class KeyTable {
  /** A row for each slot: its key, its sequence and its serial. Starting with a double keeps it unboxed. */
  private readonly rows = [Number.NaN];
  /** How many numbers each key has. The first key sets it; until then it is `ANY_WIDTH`. */
  width = ANY_WIDTH;
  private serial = 0;

  /** A new slot must be the next one up, so that the arrays have no holes. */
  open(slot: number, key: SortKey, sequence: number): void {
    if (this.width === ANY_WIDTH) this.width = widthOf(key);
    this.write(slot, key, sequence);
    this.rows[this.rowAt(slot + 1) - 1] = this.serial++;
  }

  write(slot: number, key: SortKey, sequence: number): void {
    const { rows, width } = this;
    const at = this.rowAt(slot);
    if (typeof key === "number") rows[at] = key;
    else for (let column = 0; column < width; column++) rows[at + column] = key[column]!;
    rows[at + width] = sequence;
  }

  /** One number of a slot's key. The column after the key's last is the sequence. */
  cell(slot: number, column: number): number {
    return this.rows[this.rowAt(slot) + column]!;
  }

  sequenceOf(slot: number): number {
    return this.cell(slot, this.width);
  }

  /** Whichever of two different slots goes first. */
  firstOf(a: number, b: number): number {
    const { rows } = this;
    const left = this.rowAt(a);
    const right = this.rowAt(b);
    const leftMajor = rows[left]!;
    const rightMajor = rows[right]!;
    const leftMinor = rows[left + 1]!;
    const rightMinor = rows[right + 1]!;
    if (leftMinor === rightMinor && leftMajor === rightMajor) return this.winsTie(left, right) ? a : b;
    // Two numbers settle most matches, and either side may win. With branches, updates took up to a third longer.
    const overtakes = +(rightMajor < leftMajor) | (+(rightMajor <= leftMajor) & +(rightMinor < leftMinor));
    return a ^ ((a ^ b) & (0 - overtakes));
  }

  /** Compares two rows whose first two numbers are equal. */
  private winsTie(left: number, right: number): boolean {
    const { rows } = this;
    let column = 2;
    while (column <= this.width && rows[left + column] === rows[right + column]) column++;
    return rows[left + column]! < rows[right + column]!;
  }

  private rowAt(slot: number): number {
    return Math.imul(slot, this.width + 2);
  }
}

export function widthOf(key: SortKey): number {
  return typeof key === "number" ? 1 : key.length;
}

/** Negative if `a` goes first, positive if `b` does, and otherwise 0. They must have the same width. */
export function compareKeys(a: SortKey, b: SortKey): number {
  for (let column = 0; column < widthOf(a); column++) {
    const left = typeof a === "number" ? a : a[column]!;
    const right = typeof b === "number" ? b : b[column]!;
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
}
