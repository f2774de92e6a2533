import { IndexedHeap } from "../heap/indexed-heap.js";
import type { SortKey } from "../heap/key-table.js";
import { Remainder } from "../heap/remainder.js";
import { NONE, Tournament } from "../heap/tournament.js";
import { IdIndex } from "../id-index.js";

const SPARE_CHANGES = 32;

/** What walks need. It is dropped once starting afresh is as cheap as reading the changes. */
interface Log {
  readonly tournament: Tournament;
  /** Built when first asked for. */
  reversed: Tournament | undefined;
  readonly changedSlots: number[];
}

/** Values by id in a heap, which can be walked in either direction while it changes. Checks nothing. */
export class Ranking<V extends object> {
  readonly heap = new IndexedHeap<V>();
  /** By slot. Captured, since the caller may change the value's own. */
  private readonly ids: string[] = [];
  private readonly slots = new IdIndex<number>((slot) => this.ids[slot]);
  private log: Log | undefined = undefined;

  idAt(slot: number): string {
    return this.ids[slot]!;
  }

  slotOf(id: string): number | undefined {
    // Most changes are to the entity that has just had its turn.
    const first = this.heap.firstSlot;
    if (first !== NONE && this.ids[first] === id) return first;
    return typeof id === "string" ? this.slots.get(id) : undefined;
  }

  add(id: string, value: V, key: SortKey, sequence: number): void {
    const slot = this.heap.insert(value, key, sequence);
    this.ids[slot] = id;
    this.slots.add(slot);
    this.record(slot);
  }

  update(slot: number, value: V, key: SortKey, sequence: number): void {
    this.heap.replace(slot, value, key, sequence);
    this.record(slot);
  }

  /** Whether the id was here. */
  delete(id: string): boolean {
    const slot = this.slotOf(id);
    if (slot === undefined) return false;
    this.slots.delete(slot);
    this.heap.remove(slot);
    if (this.heap.values.length === 0) this.ids.length = 0;
    this.record(slot);
    return true;
  }

  /** Each step gives the first value, in the order as it is then, whose id this walk has not given yet. */
  static *walk<V extends object>(current: () => Ranking<V>, reversed: boolean): Generator<V, undefined, undefined> {
    const given = new Set<string>();
    for (;;) {
      const ranking = current();
      const { heap } = ranking;
      ranking.log ??= { tournament: heap.tournament, reversed: undefined, changedSlots: [] };
      const { log } = ranking;
      if (reversed) log.reversed ??= new Tournament(heap.keys, heap.values, log.tournament.leaves, true);
      const remainder = new Remainder((reversed && log.reversed) || log.tournament);
      for (const id of given) {
        const slot = ranking.slotOf(id);
        if (slot !== undefined) remainder.set(slot, false);
      }
      for (let read = log.changedSlots.length; current().log === log; ) {
        for (; read < log.changedSlots.length; read++) {
          const slot = log.changedSlots[read]!;
          remainder.set(slot, !given.has(ranking.idAt(slot)));
        }
        const slot = remainder.firstSlot;
        const value = slot === NONE ? undefined : heap.values[slot];
        if (value === undefined) return;
        given.add(ranking.idAt(slot));
        remainder.set(slot, false);
        yield value;
      }
    }
  }

  private record(slot: number): void {
    const { heap, log } = this;
    if (log === undefined) return;
    if (heap.tournament === log.tournament && log.changedSlots.push(slot) <= heap.size + SPARE_CHANGES) {
      log.reversed?.replay(slot, heap.values[slot] !== undefined);
    } else {
      this.log = undefined;
    }
  }
}
