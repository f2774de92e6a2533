import { checkKeys, checkPositiveCount } from "@schedkit/internal/checks";
import {
  borrowSink,
  copyOf,
  joinPieces,
  PIECE_BYTES,
  PIECE_SINK_BYTES,
  type Piece,
  pooledCopyOf,
  returnSink,
} from "../bytes/buffers.js";
import { GapMismatch } from "../bytes/deferred-text.js";
import type { Sink } from "../bytes/sink.js";
import { type MessageHeader, messageCode, type Protocol } from "../protocols/protocol.js";
import type { Type } from "../schema/types.js";
import { compileEncoder } from "./compile-encoder.js";
import { type Encoder, Progress } from "./progress.js";
import { refuse, VALUE_CHECKS } from "./value-checks.js";

/** How encoded output is cut into chunks. */
export interface ChunkOptions {
  /** Every chunk but the last has at least this many bytes. Default 64 KiB. */
  readonly chunkBytes?: number;
  /**
   * Hands out views of one buffer, each valid only until the next chunk is pulled, which saves a copy and its garbage.
   * Output that fits in one chunk is always the caller's to keep.
   */
  readonly reuseBuffer?: boolean;
}

/** Each pull encodes one more chunk, so a slow consumer holds up the encoder and nothing piles up. */
export type Chunks = Generator<Uint8Array<ArrayBuffer>, void, undefined>;

export const CHUNK_OPTION_NAMES = ["chunkBytes", "reuseBuffer"];
const CHUNK_BYTES = 64 * 1024;

/** Writes the next chunk from the start of `sink`, and gives its end. */
function writeChunk(
  sink: Sink,
  { writer }: Protocol,
  header: MessageHeader | undefined,
  encoder: Encoder,
  value: unknown,
  progress: Progress,
): number {
  const isFirst = !progress.isPaused;
  // At most twice, since nothing is deferred after a mismatch.
  for (;;) {
    try {
      const end = isFirst
        ? encoder(sink, header ? writer.messageBegin(sink, 0, header) : 0, value, progress)
        : progress.resume(sink);
      sink.deferred.fillBefore(sink.view, end);
      sink.forgetRecent();
      return !progress.isPaused && header && writer.messageEnd ? writer.messageEnd(sink, end) : end;
    } catch (error) {
      if (!(error instanceof GapMismatch)) throw error;
      sink.forgetRecent();
      progress.rewind();
    }
  }
}

/** Writes in pieces, since one sink that grows would copy a large message again and set off the collector at each step. */
function whole(
  protocol: Protocol,
  header: MessageHeader | undefined,
  type: Type,
  value: unknown,
): Uint8Array<ArrayBuffer> {
  const encoder = compileEncoder(protocol, type);
  const progress = new Progress(PIECE_BYTES);
  const pieces: Piece[] = [];
  do {
    const sink = borrowSink(PIECE_BYTES, progress.isPaused ? PIECE_SINK_BYTES : undefined);
    sink.deferred.begin(protocol.writer.hasEscapes);
    pieces.push({ sink, end: writeChunk(sink, protocol, header, encoder, value, progress) });
  } while (progress.isPaused);
  return joinPieces(pieces);
}

function* chunks(
  protocol: Protocol,
  header: MessageHeader | undefined,
  type: Type,
  value: unknown,
  chunkBytes: number,
  reuseBuffer: boolean,
): Chunks {
  const encoder = compileEncoder(protocol, type);
  const sink = borrowSink(chunkBytes);
  const progress = new Progress(chunkBytes);
  sink.deferred.begin(protocol.writer.hasEscapes);
  for (let isFirst = true; ; isFirst = false) {
    const end = writeChunk(sink, protocol, header, encoder, value, progress);
    const done = !progress.isPaused;
    if (reuseBuffer && !(done && isFirst)) {
      // A consumer that stops here may still be using the view, so the buffer is then never released.
      yield sink.bytes.subarray(0, end);
      if (done) return returnSink(sink);
    } else {
      const copy = reuseBuffer ? pooledCopyOf(sink, end) : copyOf(sink, end);
      if (done) returnSink(sink);
      yield copy;
      if (done) return;
    }
  }
}

/** A server gives the same options for every reply, and checking their names took a sixth of a small one's time. */
let checkedOptions: ChunkOptions | undefined;

function start(
  protocol: Protocol,
  header: MessageHeader | undefined,
  type: Type,
  value: unknown,
  options: ChunkOptions,
): Chunks {
  if (options !== checkedOptions) checkKeys(options, CHUNK_OPTION_NAMES, "The options object");
  checkedOptions = options;
  const chunkBytes = checkPositiveCount(options.chunkBytes ?? CHUNK_BYTES, "chunkBytes");
  return chunks(protocol, header, type, value, chunkBytes, options.reuseBuffer ?? false);
}

function checkHeader(header: MessageHeader): MessageHeader {
  if (typeof header.name !== "string") refuse("A message's name", "a string", header.name);
  if (messageCode(header.kind) === 0) refuse("A message's kind", "call, reply, exception or oneway", header.kind);
  if ((header.seqid | 0) !== header.seqid) refuse("A message's seqid", VALUE_CHECKS.i32.rule, header.seqid);
  return header;
}

/** Pulls the chunk that every encoding has. */
export function firstChunk(chunks: Chunks): Uint8Array<ArrayBuffer> {
  const { done, value } = chunks.next();
  if (done) throw new Error("The chunks have already been taken");
  return value;
}

/** Encodes a value. One that does not fit `type` throws a TypeError that names the field. */
export function encode<T>(protocol: Protocol, type: Type<T>, value: NoInfer<T>): Uint8Array<ArrayBuffer> {
  return whole(protocol, undefined, type, value);
}

/** `value` must not change until the last chunk has been pulled. */
export function encodeChunks<T>(
  protocol: Protocol,
  type: Type<T>,
  value: NoInfer<T>,
  options: ChunkOptions = {},
): Chunks {
  return start(protocol, undefined, type, value, options);
}

/** Encodes a call or a reply: its header, then its body. */
export function encodeMessage<T>(
  protocol: Protocol,
  header: MessageHeader,
  type: Type<T>,
  body: NoInfer<T>,
): Uint8Array<ArrayBuffer> {
  return whole(protocol, checkHeader(header), type, body);
}

/** Like `encodeMessage`, one chunk at a time. `body` must not change until the last chunk has been pulled. */
export function encodeMessageChunks<T>(
  protocol: Protocol,
  header: MessageHeader,
  type: Type<T>,
  body: NoInfer<T>,
  options: ChunkOptions = {},
): Chunks {
  return start(protocol, checkHeader(header), type, body, options);
}
