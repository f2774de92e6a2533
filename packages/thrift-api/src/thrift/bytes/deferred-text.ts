const encoder = new TextEncoder();
/** Texts are copied eight bytes at a time, and a long one gains nothing from company. */
const SHORTEST = 8;
const LONGEST = 255;
/** A message that ends before this has too few texts to gain. */
const FROM_BYTES = 4096;
/** The positions of gaps are kept in 32 bits. */
const UNTIL_BYTES = 2 ** 30;
const BATCH_LENGTH = 8192;

const staging = new Uint8Array(2 * BATCH_LENGTH);
const stagingView = new DataView(staging.buffer);

/** Whether a protocol would escape any of these bytes. It may overwrite the four that follow them. */
export type EscapeTest = (view: DataView, start: number, end: number) => boolean;

/** A deferred text does not fit the gap that was left for it, so the chunk has to be written again. */
export class GapMismatch extends Error {}

/**
 * Encodes many short texts, such as ids and host names, with one call into the engine, which is several times quicker
 * than one at a time. Each is taken to need a byte for each character, and a gap of that size is left for it.
 */
export class DeferredText {
  private isOn = false;
  private hasEscapes: EscapeTest | undefined = undefined;
  private joined = "";
  /** The position and length of each gap, up to `used`. */
  private readonly gaps = new Int32Array(2 * (BATCH_LENGTH / SHORTEST));
  private used = 0;

  /** Call at the start of a message. After a GapMismatch, nothing more of that message is deferred. */
  begin(hasEscapes: EscapeTest | undefined): void {
    this.isOn = true;
    this.hasEscapes = hasEscapes;
  }

  accepts(at: number, { length }: string): boolean {
    return length >= SHORTEST && length <= LONGEST && at >= FROM_BYTES && at < UNTIL_BYTES && this.isOn;
  }

  /** Leaves a gap at `at`, for which there must be room, and gives its end. */
  add(view: DataView, at: number, text: string): number {
    const { length } = text;
    this.gaps[this.used++] = at;
    this.gaps[this.used++] = length;
    this.joined += text;
    if (this.joined.length >= BATCH_LENGTH) this.fill(view);
    return at + length;
  }

  /** Makes sure that no gap is left before `end`. */
  fillBefore(view: DataView, end: number): void {
    if (this.used > 0 && this.gaps[0]! < end) this.fill(view);
  }

  private fill(view: DataView): void {
    const { joined, gaps, used } = this;
    this.joined = "";
    this.used = 0;
    const { written } = encoder.encodeInto(joined, staging);
    if (written !== joined.length || this.hasEscapes?.(stagingView, 0, written)) {
      this.isOn = false;
      throw new GapMismatch();
    }
    // As doubles, which is exact because no eight bytes of ASCII are a NaN.
    const source = stagingView;
    for (let gap = 0, from = 0; gap < used; gap += 2) {
      const at = gaps[gap]!;
      const last = gaps[gap + 1]! - 8;
      for (let index = 0; index < last; index += 8)
        view.setFloat64(at + index, source.getFloat64(from + index, true), true);
      view.setFloat64(at + last, source.getFloat64(from + last, true), true);
      from += last + 8;
    }
  }
}
