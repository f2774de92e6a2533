import type { Timer } from "./clock.js";

const ARITY = 4;
/** A long queue's horizon is set at the `NEAR_SAMPLES`th earliest of this many of its timers. */
const SAMPLES = 128;
const NEAR_SAMPLES = 8;
const LONG_QUEUE = 2048;

class Ticket<Value> implements Timer {
  constructor(
    private readonly queue: TimerQueue<Value>,
    private readonly slot: number,
    private readonly order: number,
  ) {}

  cancel(): void {
    this.queue.cancel(this.slot, this.order);
  }
}

function doubled<Numbers extends Float64Array | Int32Array>(numbers: Numbers): Numbers {
  const larger = new (numbers.constructor as new (length: number) => Numbers)(2 * numbers.length);
  larger.set(numbers);
  return larger;
}

/**
 * Timers by time, then by `order`, which must be unique. Only those up to a horizon are in a heap, which so stays small
 * enough for the processor's cache. The rest lie behind it in no order, where adding and cancelling take constant time.
 */
export class TimerQueue<Value> {
  size = 0;
  /** The heap has the positions below this. It is empty only if the queue is. */
  private near = 0;
  private horizonMs = -Infinity;
  /** A heap that outgrows this gets a closer horizon. */
  private mostNear = LONG_QUEUE;
  /** By position. */
  private times = new Float64Array(16);
  private orders = new Float64Array(16);
  private slots = new Int32Array(16);
  /** By slot. */
  private positions = new Int32Array(16);
  private readonly values: (Value | undefined)[] = [];
  private readonly freeSlots: number[] = [];

  /** Infinity when empty. */
  get firstMs(): number {
    return this.size === 0 ? Infinity : this.times[0]!;
  }

  add(atMs: number, order: number, value: Value): Timer {
    if (this.size === this.times.length) {
      this.times = doubled(this.times);
      this.orders = doubled(this.orders);
      this.slots = doubled(this.slots);
      this.positions = doubled(this.positions);
    }
    const position = this.size++;
    const slot = this.freeSlots.pop() ?? position;
    this.values[slot] = value;
    this.put(atMs, order, slot, position);
    if (position === 0) this.horizonMs = atMs;
    if (atMs <= this.horizonMs) this.bringNear(position);
    if (this.near > this.mostNear) this.setHorizon();
    return new Ticket(this, slot, order);
  }

  takeFirst(): Value {
    const value = this.values[this.slots[0]!]!;
    this.remove(0);
    return value;
  }

  cancel(slot: number, order: number): void {
    const position = this.positions[slot]!;
    if (position < this.size && this.orders[position] === order) this.remove(position);
  }

  private remove(position: number): void {
    const slot = this.slots[position]!;
    this.values[slot] = undefined;
    this.freeSlots.push(slot);
    const hole = position < this.near ? this.leaveHeap(position) : position;
    if (hole < --this.size) this.move(this.size, hole);
    if (this.near === 0 && this.size > 0) this.setHorizon();
  }

  /** Returns the position behind the heap that this leaves free. */
  private leaveHeap(position: number): number {
    const { times, orders } = this;
    const last = --this.near;
    if (position === last) return last;
    // The hole sinks to a leaf, where the last timer most likely belongs.
    let hole = position;
    for (let child = ARITY * hole + 1; child < last; child = ARITY * hole + 1) {
      let best = child;
      for (const end = Math.min(child + ARITY, last); ++child < end; ) {
        if (this.precedes(times[child]!, orders[child]!, best)) best = child;
      }
      this.move(best, hole);
      hole = best;
    }
    this.raise(times[last]!, orders[last]!, this.slots[last]!, hole);
    return last;
  }

  private setHorizon(): void {
    const { times, size } = this;
    let horizonMs = -Infinity;
    if (size < LONG_QUEUE)
      for (let position = 0; position < size; position++) horizonMs = Math.max(horizonMs, times[position]!);
    else {
      const samples = new Float64Array(SAMPLES).map((_, index) => times[Math.floor((index * size) / SAMPLES)]!);
      horizonMs = samples.sort()[NEAR_SAMPLES - 1]!;
    }
    this.horizonMs = horizonMs;
    this.near = 0;
    for (let position = 0; position < size; position++) if (times[position]! <= horizonMs) this.bringNear(position);
    this.mostNear = 2 * this.near + LONG_QUEUE;
  }

  private bringNear(position: number): void {
    const atMs = this.times[position]!;
    const order = this.orders[position]!;
    const slot = this.slots[position]!;
    this.move(this.near, position);
    this.raise(atMs, order, slot, this.near++);
  }

  private raise(atMs: number, order: number, slot: number, from: number): void {
    let hole = from;
    while (hole > 0) {
      const parent = ((hole - 1) / ARITY) | 0;
      if (!this.precedes(atMs, order, parent)) break;
      this.move(parent, hole);
      hole = parent;
    }
    this.put(atMs, order, slot, hole);
  }

  private precedes(atMs: number, order: number, position: number): boolean {
    const otherMs = this.times[position]!;
    return atMs < otherMs || (atMs === otherMs && order < this.orders[position]!);
  }

  private move(from: number, to: number): void {
    this.put(this.times[from]!, this.orders[from]!, this.slots[from]!, to);
  }

  private put(atMs: number, order: number, slot: number, position: number): void {
    this.times[position] = atMs;
    this.orders[position] = order;
    this.slots[position] = slot;
    this.positions[slot] = position;
  }
}
