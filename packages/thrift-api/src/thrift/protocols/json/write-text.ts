/// <reference lib="es2024.string" />
import { type Sink, writeByte } from "../../bytes/sink.js";
import { type MessageHeader, messageCode, STRING } from "../protocol.js";
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, MINUS, OPEN_OBJECT, QUOTE, ZERO } from "./characters.js";

/** Every member is followed by a comma, and the closing bracket takes the place of the last one. */
export function close(sink: Sink, at: number, bracket: number): number {
  return writeByte(sink, sink.bytes[at - 1] === COMMA ? at - 1 : at, bracket);
}

export function writeComma(sink: Sink, at: number): number {
  return writeByte(sink, at, COMMA);
}

// The arithmetic below uses literals. A bundler makes each named constant a variable, which is loaded at every use.

/** Whether any of four bytes is a control character, a quote (0x22) or a backslash (0x5c). One below a bound borrows. */
function needsEscape(word: number): boolean {
  // Flipping this bit puts the quote just above the control characters, so that one bound finds both.
  const controlsOrQuotes = ((word ^ 0x0202_0202) - 0x2121_2121) | 0;
  const backslashes = ((word ^ 0x5c5c_5c5c) - 0x0101_0101) | 0;
  return ((controlsOrQuotes | backslashes) & ~word & 0x8080_8080) !== 0;
}

function hasEscapes(view: DataView, start: number, end: number): boolean {
  // Spaces fill up the last word.
  view.setInt32(end, 0x2020_2020);
  for (let index = start; index < end; index += 4) if (needsEscape(view.getInt32(index, true))) return true;
  return false;
}

export function writeString(sink: Sink, at: number, text: string): number {
  const end = sink.utf8(at + 1, text);
  const { view } = sink;
  // As in the other protocols, half a surrogate pair becomes U+FFFD.
  if (hasEscapes(view, at + 1, end)) return sink.utf8(at, JSON.stringify(text.toWellFormed()));
  view.setUint8(at, QUOTE);
  view.setUint8(end, QUOTE);
  return end + 1;
}

/** The three digits of each number below 1,000, the first in the lowest byte. */
const TRIPLES = Int32Array.from({ length: 1000 }, (_, value) =>
  [...String(value).padStart(3, "0")].reduceRight((word, digit) => (word << 8) | digit.charCodeAt(0), 0),
);

export function writeInteger(sink: Sink, at: number, value: number): number {
  return value >= 0 && value < 10 ? writeByte(sink, at, ZERO + value) : writeLongInteger(sink, at, value);
}

function writeLongInteger(sink: Sink, start: number, value: number): number {
  const { view } = sink;
  const at = value < 0 ? writeByte(sink, start, MINUS) : start;
  const size = Math.abs(value);
  if (size < 1e9) return writeDigits(view, at, size | 0);
  const billions = Math.floor(size / 1e9) | 0;
  const rest = (size - billions * 1e9) | 0;
  const next = writeDigits(view, at, billions);
  view.setInt32(next, TRIPLES[(rest / 1e6) | 0]!, true);
  view.setInt32(next + 3, TRIPLES[((rest / 1000) | 0) % 1000]!, true);
  view.setInt32(next + 6, TRIPLES[rest % 1000]!, true);
  return next + 9;
}

/** Writes a number below a billion. */
function writeDigits(view: DataView, start: number, value: number): number {
  const head = (value < 1000 ? value : value < 1e6 ? value / 1000 : value / 1e6) | 0;
  const zeros = head < 10 ? 2 : head < 100 ? 1 : 0;
  view.setInt32(start, TRIPLES[head]! >> (8 * zeros), true);
  let at = start + 3 - zeros;
  if (value < 1000) return at;
  if (value >= 1e6) {
    view.setInt32(at, TRIPLES[((value / 1000) | 0) % 1000]!, true);
    at += 3;
  }
  view.setInt32(at, TRIPLES[value % 1000]!, true);
  return at + 3;
}

/** JSON has no NaN or Infinity, so Thrift quotes them. A map's key is in quotes already. */
export function writeNonFinite(sink: Sink, at: number, value: number): number {
  return sink.utf8(at, sink.bytes[at - 1] === QUOTE ? String(value) : `"${value}"`);
}

export function base64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 4096) text += String.fromCharCode(...bytes.subarray(at, at + 4096));
  return btoa(text);
}

export function quoteKey(sink: Sink, at: number, keyType: number): number {
  return keyType < STRING ? writeByte(sink, at, QUOTE) : at;
}

export function endKey(sink: Sink, at: number, keyType: number): number {
  return writeByte(sink, quoteKey(sink, at, keyType), COLON);
}

/** What Thrift JSON and plain JSON write alike. */
export const commonWriter = {
  messageBegin(sink: Sink, at: number, { name, kind, seqid }: MessageHeader): number {
    return sink.utf8(at, `[1,${JSON.stringify(name)},${messageCode(kind)},${seqid},`);
  },
  messageEnd: (sink: Sink, at: number): number => writeByte(sink, at, CLOSE_ARRAY),
  structBegin: (sink: Sink, at: number): number => writeByte(sink, at, OPEN_OBJECT),
  structEnd: (sink: Sink, at: number): number => close(sink, at, CLOSE_OBJECT),
  fieldBegin: (sink: Sink, at: number, header: string): number => sink.utf8(at, header),
  fieldsCopied: (sink: Sink, at: number): number => writeComma(sink, at - 1),
  elementEnd: writeComma,
  listEnd: (sink: Sink, at: number): number => close(sink, at, CLOSE_ARRAY),
  i8: writeInteger,
  i16: writeInteger,
  i32: writeInteger,
  i64: writeInteger,
  bigI64: (sink: Sink, at: number, value: bigint): number => sink.utf8(at, String(value)),
  string: writeString,
  deferredString: (sink: Sink, at: number, text: string): number =>
    writeByte(sink, sink.deferText(writeByte(sink, at, QUOTE), text), QUOTE),
  hasEscapes,
  uuid: writeString,
};
