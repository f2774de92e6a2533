import { KeyTable, type SortKey } from "./key-table.js";
import { NONE, Tournament } from "./tournament.js";

const FIRST_LEAVES = 2;
/** A heap that grew past this gives its memory back when it empties. */
const KEPT_LEAVES = 64;

/**
 * A priority queue whose values can be re-keyed or removed through the slot that `insert` returns.
 * Order is by key, then sequence, then insertion. Keys are copied, and all have as many numbers, none of them NaN.
 */
export class IndexedHeap<V extends object> {
  size = 0;
  /** By slot; undefined where the slot is free. */
  values: (V | undefined)[] = [];
  keys = new KeyTable();
  tournament = new Tournament(this.keys, this.values, FIRST_LEAVES, false);
  private freeSlots: number[] = [];

  /** `NONE` when empty. */
  get firstSlot(): number {
    return this.tournament.winnerAt(1);
  }

  first(): V | undefined {
    const slot = this.firstSlot;
    return slot === NONE ? undefined : this.values[slot];
  }

  insert(value: V, key: SortKey, sequence = 0): number {
    const slot = this.freeSlots.pop() ?? this.values.length;
    this.values[slot] = value;
    this.keys.open(slot, key, sequence);
    this.size++;
    if (slot < this.tournament.leaves) this.tournament.replay(slot, true);
    else this.tournament = new Tournament(this.keys, this.values, 2 * slot, false);
    return slot;
  }

  update(slot: number, key: SortKey, sequence = 0): void {
    this.keys.write(slot, key, sequence);
    this.tournament.replay(slot, true);
  }

  /** Gives a slot to another value. */
  replace(slot: number, value: V, key: SortKey, sequence: number): void {
    this.values[slot] = value;
    this.update(slot, key, sequence);
  }

  remove(slot: number): void {
    if (--this.size === 0 && this.tournament.leaves > KEPT_LEAVES) {
      Object.assign(this, new IndexedHeap());
      return;
    }
    this.values[slot] = undefined;
    this.freeSlots.push(slot);
    this.tournament.replay(slot, false);
  }
}
