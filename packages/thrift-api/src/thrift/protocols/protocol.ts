import type { EscapeTest } from "../bytes/deferred-text.js";
import type { Sink } from "../bytes/sink.js";
import type { Source } from "../bytes/source.js";

/** Thrift's type codes, as the binary protocol writes them. */
export const STOP = 0;
export const BOOL = 2;
export const I8 = 3;
export const DOUBLE = 4;
export const I16 = 6;
export const I32 = 8;
export const I64 = 10;
export const STRING = 11;
export const STRUCT = 12;
export const MAP = 13;
export const SET = 14;
export const LIST = 15;
export const UUID = 16;

/** Structs and containers. */
export function isComposite(type: number): boolean {
  return type >= STRUCT && type <= LIST;
}

/** A field's id and wire type in one number, so that a decoder matches both with one switch. */
export function fieldTag(id: number, type: number): number {
  return (id << 8) | type;
}

/** Stands for the previous field's id at a struct's first field. Its low 16 bits are zero, as compact needs. */
export const NO_FIELD = 1 << 16;

const MESSAGE_KINDS = ["call", "reply", "exception", "oneway"] as const;
export type MessageKind = (typeof MESSAGE_KINDS)[number];

/** The start of a call or reply: the method's name, the kind of message, and the number that pairs the two. */
export interface MessageHeader {
  /** The method's name. */
  readonly name: string;
  readonly kind: MessageKind;
  readonly seqid: number;
}

export function messageCode(kind: MessageKind): number {
  return MESSAGE_KINDS.indexOf(kind) + 1;
}

export function messageKind(source: Source, code: number): MessageKind {
  return MESSAGE_KINDS[code - 1] ?? source.invalid(`${code} is not a kind of message`);
}

/** The steps whose bytes follow from the schema alone. They run once, when an encoder is compiled. */
export type FixedStep =
  | "structBegin"
  | "fieldStop"
  | "fieldEnd"
  | "listTypes"
  | "mapTypes"
  | "elementEnd"
  | "keyBegin"
  | "keyEnd"
  | "entryEnd";

/** Each step writes checked values at `at` and gives the next position. Steps that a protocol lacks are left out. */
export interface Writer<Header = unknown> {
  messageBegin(sink: Sink, at: number, header: MessageHeader): number;
  messageEnd?(sink: Sink, at: number): number;
  structBegin?(sink: Sink, at: number): number;
  /** What follows a struct's last field, whatever that was. */
  fieldStop?(sink: Sink, at: number): number;
  structEnd?(sink: Sink, at: number): number;
  /** Works out once, for each field of a schema, what `fieldBegin` needs. */
  fieldHeader(id: number, type: number, name: string): Header;
  /** For a protocol that keeps a bool field's value in its header. */
  boolFieldHeader?(id: number, value: boolean): Header;
  /** Whether `fieldBegin` depends on `previousId`. If not, it is a fixed step too. */
  readonly hasRelativeIds?: boolean;
  fieldBegin(sink: Sink, at: number, header: Header, previousId: number): number;
  fieldEnd?(sink: Sink, at: number): number;
  /** Mends a copy of fields that ends at `at`, where `structEnd` may have overwritten the original's last byte. */
  fieldsCopied?(sink: Sink, at: number): number;
  /** What comes before `listBegin` whatever the count, as `mapTypes` comes before `mapBegin`. */
  listTypes?(sink: Sink, at: number, elementType: number): number;
  listBegin(sink: Sink, at: number, elementType: number, count: number): number;
  elementEnd?(sink: Sink, at: number): number;
  listEnd?(sink: Sink, at: number): number;
  mapTypes?(sink: Sink, at: number, keyType: number, valueType: number): number;
  mapBegin(sink: Sink, at: number, keyType: number, valueType: number, count: number): number;
  keyBegin?(sink: Sink, at: number, keyType: number): number;
  keyEnd?(sink: Sink, at: number, keyType: number): number;
  entryEnd?(sink: Sink, at: number, keyType: number): number;
  mapEnd?(sink: Sink, at: number, keyType: number): number;
  bool(sink: Sink, at: number, value: boolean): number;
  i8(sink: Sink, at: number, value: number): number;
  i16(sink: Sink, at: number, value: number): number;
  i32(sink: Sink, at: number, value: number): number;
  i64(sink: Sink, at: number, value: number): number;
  bigI64(sink: Sink, at: number, value: bigint): number;
  double(sink: Sink, at: number, value: number): number;
  string(sink: Sink, at: number, value: string): number;
  /** The same for a string that is taken to be ASCII with nothing to escape, whose bytes `sink.deferText` adds later. */
  deferredString(sink: Sink, at: number, value: string): number;
  readonly hasEscapes?: EscapeTest;
  binary(sink: Sink, at: number, value: Uint8Array): number;
  uuid(sink: Sink, at: number, value: string): number;
}

/** `listBegin` and `mapBegin` give the length, and leave the types in the source; without them, they give -1. */
export interface Reader {
  /** Steps over what may come before and after the whole input. */
  padding?(source: Source): void;
  messageBegin(source: Source): MessageHeader;
  messageEnd?(source: Source): void;
  structBegin?(source: Source): void;
  /** The next field's tag, or STOP at the struct's end. */
  fieldBegin(source: Source, previousId: number, tagsByName: ReadonlyMap<string, number>): number;
  fieldEnd?(source: Source): void;
  listBegin(source: Source): number;
  /** Says whether element `index` follows, and consumes the list's end if not. By default, `index < count`. */
  nextElement?(source: Source, index: number, count: number): boolean;
  mapBegin(source: Source, keyType: number): number;
  nextEntry?(source: Source, index: number, count: number, keyType: number): boolean;
  keyEnd?(source: Source, keyType: number): void;
  entryEnd?(source: Source, keyType: number): void;
  skip(source: Source, type: number): void;
  bool(source: Source): boolean;
  i8(source: Source): number;
  i16(source: Source): number;
  i32(source: Source): number;
  i64(source: Source): number;
  bigI64(source: Source): bigint;
  double(source: Source): number;
  string(source: Source): string;
  binary(source: Source): Uint8Array;
  uuid(source: Source): string;
}

export type ProtocolName = "binary" | "compact" | "json" | "plain-json";

/** A wire format, such as `binaryProtocol` or `compactProtocol`. */
export interface Protocol {
  readonly name: ProtocolName;
  readonly mediaType: string;
  /** Enums travel as their names, not their numbers. */
  readonly namesEnums: boolean;
  readonly writer: Writer;
  readonly reader: Reader;
}
