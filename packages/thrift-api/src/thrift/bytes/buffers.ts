import { Sink } from "./sink.js";

// Getting memory costs more than filling it does, for a small message and a large one alike, so buffers are used again.

const FIRST_SINK_BYTES = 128 * 1024;
const LARGEST_SPARE_BYTES = 4 * 1024 * 1024;
let spare: Sink | undefined;
/** What else a large message took stays only until the collector wants its memory. */
let largeSpares: WeakRef<Sink[]> | undefined;

export const PIECE_SINK_BYTES = 2 * 1024 * 1024;
/** Where a piece of a whole message ends, which leaves its last element room in the same sink. */
export const PIECE_BYTES = PIECE_SINK_BYTES - FIRST_SINK_BYTES;

/** A sink for an encoding that will pause after `chunkBytes`. */
export function borrowSink(chunkBytes: number, capacity = FIRST_SINK_BYTES): Sink {
  const sink = spare ?? (chunkBytes >= PIECE_BYTES ? largeSpares?.deref()?.pop() : undefined);
  spare = undefined;
  return sink ?? new Sink(capacity);
}

export function returnSink(sink: Sink): void {
  if (sink.limit <= LARGEST_SPARE_BYTES) spare = sink;
  else largeSpares = new WeakRef([sink]);
}

/** Engines keep an array of up to this size inside its object, which is cheap. */
const INLINE_BYTES = 64;

/** The first `count` bytes, in a buffer of their own. */
export function copyOf({ bytes }: Sink, count: number): Uint8Array<ArrayBuffer> {
  // Unlike `slice`, the constructor does not clear the memory first.
  return count <= INLINE_BYTES ? bytes.slice(0, count) : new Uint8Array(bytes.subarray(0, count));
}

/** The start of a sink, up to `end`. */
export interface Piece {
  readonly sink: Sink;
  readonly end: number;
}

/** Copies the pieces into one buffer, and takes their sinks back. */
export function joinPieces(pieces: readonly Piece[]): Uint8Array<ArrayBuffer> {
  const first = pieces[0]!;
  returnSink(first.sink);
  if (pieces.length === 1) return copyOf(first.sink, first.end);
  const whole = new Uint8Array(pieces.reduce((count, { end }) => count + end, 0));
  let at = 0;
  for (const { sink, end } of pieces) {
    whole.set(sink.bytes.subarray(0, end), at);
    at += end;
  }
  largeSpares = new WeakRef(pieces.slice(1).map(({ sink }) => sink));
  return whole;
}

const POOL_BYTES = 16 * 1024;
const LARGEST_POOLED_BYTES = 1024;
let pool = new ArrayBuffer(0);
let poolView = new DataView(pool);
let pooled = 0;

/** The same, but small copies lie side by side in one buffer, as Node's Buffers do. They are never overwritten. */
export function pooledCopyOf(sink: Sink, count: number): Uint8Array<ArrayBuffer> {
  if (count > LARGEST_POOLED_BYTES) return copyOf(sink, count);
  if (pooled + count > pool.byteLength) {
    pool = new ArrayBuffer(POOL_BYTES);
    poolView = new DataView(pool);
    pooled = 0;
  }
  const start = pooled;
  const { view } = sink;
  for (let index = 0; index < count; index += 4) poolView.setInt32(start + index, view.getInt32(index, true), true);
  pooled += (count + 3) & ~3;
  return new Uint8Array(pool, start, count);
}
