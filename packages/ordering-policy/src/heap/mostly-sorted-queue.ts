import { IndexedHeap } from "./indexed-heap.js";
import { NONE } from "./tournament.js";

export interface Queued<Member> {
  /** Smaller goes first; then smaller `sequence`. */
  readonly rank: number;
  readonly sequence: number;
  /** The list that it is in, or `NONE`, and its neighbours there. */
  lane: number;
  previous: Member | undefined;
  next: Member | undefined;
  /** In the heap; `NONE` otherwise. */
  slot: number;
}

const LANES = 64;
const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);

function precedes<Member>(a: Queued<Member>, b: Queued<Member>): boolean {
  return a.rank < b.rank || (a.rank === b.rank && a.sequence < b.sequence);
}

/**
 * A priority queue for members whose rank is a rising clock plus a step. Those with the same step arrive in order, so
 * each size of step has a list, its lane. A heap holds only the heads of the lanes and whoever arrives out of order.
 * With a few weights or costs among thousands of tenants, it stays small enough for the processor's cache.
 */
export class MostlySortedQueue<Member extends Queued<Member>> {
  /** One head stays out of the heap, so that a queue in which all arrive in order has one lane and no heap. */
  private head: Member | undefined = undefined;
  private readonly tails: (Member | undefined)[] = [undefined];
  private heap: IndexedHeap<Member> | undefined = undefined;

  first(): Member | undefined {
    const { head } = this;
    const other = this.heap?.first();
    return other !== undefined && (head === undefined || precedes(other, head)) ? other : head;
  }

  /** The step affects only the speed. */
  add(member: Member, step: number): void {
    const lane = this.laneOf(step);
    const tail = this.tails[lane];
    if (tail === undefined || precedes(tail, member)) {
      member.lane = lane;
      member.previous = tail;
      this.tails[lane] = member;
    }
    if (member.previous !== undefined) member.previous.next = member;
    else if (this.head === undefined) this.head = member;
    else member.slot = (this.heap ?? this.openHeap()).insert(member, member.rank, member.sequence);
  }

  /** After a change to its rank or sequence. */
  move(member: Member, step: number): void {
    const tail = member.lane === NONE && member.slot !== NONE ? this.tails[this.laneOf(step)] : undefined;
    if (tail !== undefined && precedes(member, tail)) {
      this.heap?.update(member.slot, member.rank, member.sequence);
    } else {
      this.remove(member);
      this.add(member, step);
    }
  }

  remove(member: Member): void {
    const { lane, previous, next, slot } = member;
    if (next !== undefined) next.previous = previous;
    else if (lane !== NONE) this.tails[lane] = previous;
    if (previous !== undefined) previous.next = next;
    else if (slot === NONE) this.head = next;
    else if (next === undefined) this.heap?.remove(slot);
    else {
      next.slot = slot;
      this.heap?.replace(slot, next, next.rank, next.sequence);
    }
    member.lane = member.slot = NONE;
    member.previous = member.next = undefined;
  }

  /** The top bits of a float are a cheap logarithm: eight lanes for each doubling of the step. */
  private laneOf(step: number): number {
    if (this.heap === undefined) return 0;
    float[0] = step;
    return (floatBits[0]! >> 20) & (LANES - 1);
  }

  private openHeap(): IndexedHeap<Member> {
    while (this.tails.length < LANES) this.tails.push(undefined);
    this.heap = new IndexedHeap();
    return this.heap;
  }
}
