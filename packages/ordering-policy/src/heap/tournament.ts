import type { KeyTable } from "./key-table.js";

/** In place of a slot: there is none. */
export const NONE = -1;

/**
 * A winner tree over slots. Node 1 is the root, the children of n are 2n and 2n + 1, and slot s is leaf `leaves + s`.
 * Unlike in a binary heap nothing moves, and a change costs one comparison a level along a path known beforehand.
 */
export class Tournament {
  /** Each node's winner. */
  private readonly nodes: Int32Array;

  /** `values` says which slots are in use. `leaves` is a power of two. */
  constructor(
    private readonly keys: KeyTable,
    values: readonly unknown[],
    readonly leaves: number,
    private readonly reversed: boolean,
  ) {
    const nodes = new Int32Array(2 * leaves).fill(NONE);
    for (let slot = 0; slot < values.length; slot++) {
      if (values[slot] !== undefined) nodes[leaves + slot] = slot;
    }
    for (let node = leaves - 1; node > 0; node--) nodes[node] = this.winner(nodes[2 * node]!, nodes[2 * node + 1]!);
    this.nodes = nodes;
  }

  winnerAt(node: number): number {
    return this.nodes[node]!;
  }

  winner(a: number, b: number): number {
    if (a === NONE) return b;
    if (b === NONE) return a;
    const first = this.keys.firstOf(a, b);
    return this.reversed ? a + b - first : first;
  }

  /** Plays a slot's matches again after it came, went or got a new key. */
  replay(slot: number, present: boolean): void {
    const { nodes } = this;
    let node = this.leaves + slot;
    let winner = present ? slot : NONE;
    nodes[node] = winner;
    while (node > 1) {
      winner = this.winner(winner, nodes[node ^ 1]!);
      node >>= 1;
      if (winner === nodes[node] && winner !== slot) return;
      nodes[node] = winner;
    }
  }
}
