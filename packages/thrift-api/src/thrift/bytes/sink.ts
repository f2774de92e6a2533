import { DeferredText } from "./deferred-text.js";

const encoder = new TextEncoder();
/** Up to these lengths, a loop beats the fixed cost of calling into the engine. */
const SHORT_TEXT = 28;
const SHORT_COPY = 48;
/** More than four fields take, each with a short header and a short or deferred value. */
const SLACK = 2048;

/** Text of middling length is encoded here and copied, which is quicker than making a view to encode it into. */
const staging = new Uint8Array(384);
const stagingView = new DataView(staging.buffer);

/** Engines have many kinds of string, and looking the method up on each is slow once a call site has seen a few. */
function codeAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}

/** The last object that one place in an encoder wrote, and where its bytes are. */
export class Recent {
  sink: Sink | undefined = undefined;
  value: object | undefined = undefined;
  start = 0;
  end = 0;
  /** The ids of the fields that were written last before and after, where headers depend on them. */
  idBefore = 0;
  idAfter = 0;
}

/**
 * A growing output buffer. Writers take a position and give the next, which keeps it in a register. An encoder keeps the
 * position under `limit` every few fields, so only a write of unbounded size has to reserve room.
 */
export class Sink {
  // Declared, so that they are never undefined and the engine need not check their types at each write.
  declare bytes: Uint8Array<ArrayBuffer>;
  declare view: DataView;
  declare limit: number;
  readonly deferred = new DeferredText();
  private readonly recents: Recent[] = [];

  constructor(capacity: number) {
    this.bytes = new Uint8Array(capacity + SLACK);
    this.view = new DataView(this.bytes.buffer);
    this.limit = capacity;
  }

  /** Makes room for `count` bytes at `at`. It may replace `bytes` and `view`. */
  reserve(at: number, count: number): void {
    if (at + count > this.limit) this.grow(at, count);
  }

  raw(at: number, bytes: Uint8Array): number {
    this.reserve(at, bytes.length);
    this.bytes.set(bytes, at);
    return at + bytes.length;
  }

  /** One large method on purpose: engines then call it, where copies inlined at every field would crowd the CPU's cache. */
  utf8(at: number, text: string): number {
    const count = text.length;
    if (count > SHORT_TEXT) return this.encodeInto(at, text);
    // Short enough for the slack. ASCII goes four characters at a time.
    const { view } = this;
    let index = 0;
    for (; index + 3 < count; index += 4) {
      const a = codeAt(text, index);
      const b = codeAt(text, index + 1);
      const c = codeAt(text, index + 2);
      const d = codeAt(text, index + 3);
      if ((a | b | c | d) > 0x7f) break;
      view.setInt32(at + index, a | (b << 8) | (c << 16) | (d << 24), true);
    }
    let end = at + index;
    for (; index < count; index++) {
      const code = codeAt(text, index);
      if (code < 0x80) {
        view.setUint8(end++, code);
      } else if (code < 0x800) {
        view.setUint16(end, 0xc080 | ((code >> 6) << 8) | (code & 0x3f));
        end += 2;
      } else if (code < 0xd800 || code > 0xdfff) {
        view.setUint8(end, 0xe0 | (code >> 12));
        view.setUint16(end + 1, 0x8080 | (((code >> 6) & 0x3f) << 8) | (code & 0x3f));
        end += 3;
      } else {
        const point = text.codePointAt(index++)!;
        if (point <= 0xffff) return this.encodeInto(at, text);
        view.setUint16(end, 0xf080 | ((point >> 18) << 8) | ((point >> 12) & 0x3f));
        view.setUint16(end + 2, 0x8080 | (((point >> 6) & 0x3f) << 8) | (point & 0x3f));
        end += 4;
      }
    }
    return end;
  }

  /** Leaves room for a text that `deferred` accepts. */
  deferText(at: number, text: string): number {
    return this.deferred.add(this.view, at, text);
  }

  remember(recent: Recent, value: object, start: number, end: number): void {
    if (recent.sink !== this) {
      recent.sink = this;
      this.recents.push(recent);
    }
    recent.value = value;
    recent.start = start;
    recent.end = end;
  }

  repeat(at: number, { start, end }: Recent): number {
    const count = end - start;
    this.reserve(at, count);
    const { view } = this;
    this.deferred.fillBefore(view, end);
    if (count > SHORT_COPY) this.bytes.copyWithin(at, start, end);
    else
      for (let index = 0; index < count; index += 4)
        view.setInt32(at + index, view.getInt32(start + index, true), true);
    return at + count;
  }

  /** Call before other code runs: it may change the remembered values, and their bytes are about to be overwritten. */
  forgetRecent(): void {
    for (let recent = this.recents.pop(); recent; recent = this.recents.pop()) {
      recent.sink = undefined;
      recent.value = undefined;
    }
  }

  private encodeInto(at: number, text: string): number {
    this.reserve(at, text.length * 3);
    if (text.length * 3 > staging.length) return at + encoder.encodeInto(text, this.bytes.subarray(at)).written;
    const { written } = encoder.encodeInto(text, staging);
    const { view } = this;
    // As doubles, which is exact because no eight bytes of UTF-8 are a NaN.
    for (let index = 0; index < written; index += 8)
      view.setFloat64(at + index, stagingView.getFloat64(index, true), true);
    return at + written;
  }

  private grow(at: number, count: number): void {
    const limit = Math.max(this.limit * 2, at + count);
    const bytes = new Uint8Array(limit + SLACK);
    bytes.set(this.bytes.subarray(0, at));
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.limit = limit;
  }
}

export function writeByte(sink: Sink, at: number, value: number): number {
  sink.bytes[at] = value;
  return at + 1;
}
