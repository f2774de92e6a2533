import { withRoomFor } from "./rings.js";

/** So few are closed with a block copy each, which is quicker than moving each row once. */
const FEW_HOLES = 3;

/**
 * Rows in the order of adding, so that "all of them" is one array copy. Removing leaves a hole, and closing the holes
 * moves rows, so each row also has a handle that stays the same.
 */
export class Rows<Row> {
  readonly #rows: (Row | undefined)[] = [];
  #handleAt: Int32Array = new Int32Array(0);
  #positionOf: Int32Array = new Int32Array(0);
  readonly #freeHandles: number[] = [];
  #size = 0;
  #firstHole = Infinity;

  get size(): number {
    return this.#size;
  }

  /** Every row, in order. The array is the live one: copy it before handing it out. */
  all(): readonly Row[] {
    if (this.#size < this.#rows.length) this.#closeHoles();
    return this.#rows as Row[];
  }

  get(handle: number): Row {
    return this.#rows[this.#positionOf[handle]!]!;
  }

  /** `handle` may be one that was removed, whose position another row has taken since. */
  holds(handle: number, row: Row): boolean {
    const position = this.#positionOf[handle]!;
    return position < this.#rows.length && this.#rows[position] === row && this.#handleAt[position] === handle;
  }

  /** Positions give the order of rows, and hold until the next `remove` or `all`. */
  positionOf(handle: number): number {
    return this.#positionOf[handle]!;
  }

  handleAt(position: number): number {
    return this.#handleAt[position]!;
  }

  at(position: number): Row {
    return this.#rows[position]!;
  }

  add(row: Row): number {
    const handle = this.#freeHandles.pop() ?? this.#size;
    const position = this.#rows.push(row) - 1;
    this.#handleAt = withRoomFor(this.#handleAt, position);
    this.#positionOf = withRoomFor(this.#positionOf, handle);
    this.#handleAt[position] = handle;
    this.#positionOf[handle] = position;
    this.#size++;
    return handle;
  }

  replace(handle: number, row: Row): void {
    this.#rows[this.#positionOf[handle]!] = row;
  }

  remove(handle: number): void {
    const position = this.#positionOf[handle]!;
    this.#rows[position] = undefined;
    this.#freeHandles.push(handle);
    this.#firstHole = Math.min(this.#firstHole, position);
    if (--this.#size * 2 + 64 < this.#rows.length) this.#closeHoles();
  }

  #closeHoles(): void {
    const first = this.#firstHole | 0;
    if (this.#rows.length - this.#size <= FEW_HOLES) this.#cutOutHoles(first);
    else this.#moveRowsUp(first);
    const handleAt = this.#handleAt;
    const positionOf = this.#positionOf;
    for (let position = first; position < this.#size; position++) positionOf[handleAt[position]!] = position;
    this.#firstHole = Infinity;
  }

  #cutOutHoles(first: number): void {
    const rows = this.#rows;
    for (let hole = first; rows.length > this.#size; ) {
      hole = rows.indexOf(undefined, hole);
      this.#handleAt.copyWithin(hole, hole + 1, rows.length);
      // The oldest row goes most often, and V8 can shift without moving the rest.
      if (hole === 0) rows.shift();
      else rows.splice(hole, 1);
    }
  }

  #moveRowsUp(first: number): void {
    const rows = this.#rows;
    const handleAt = this.#handleAt;
    let to = first;
    for (let from = to + 1; from < rows.length; from++) {
      const row = rows[from];
      if (row === undefined) continue;
      rows[to] = row;
      handleAt[to++] = handleAt[from]!;
    }
    rows.length = to;
  }
}
