import { ClientError } from "./errors.js";

export interface HttpRequest {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array<ArrayBuffer>;
  /** It is "follow" only after a reply whose redirect was hidden. */
  readonly redirect: "manual" | "follow";
  readonly signal: AbortSignal;
}

/** A reply whose headers have come. Its body must be read or discarded. */
export interface HttpReply {
  readonly status: number;
  readonly location: string | undefined;
  readonly mediaType: string | undefined;
  read(maxBytes: number): Promise<Uint8Array>;
  discard(): Promise<void> | void;
}

/** A browser gives neither the status of a redirect nor where it leads. */
export const HIDDEN_REDIRECT = 0;

/** Makes one POST. */
export type Sender = (url: URL, request: HttpRequest) => Promise<HttpReply>;

export function tooLarge(maxBytes: number): ClientError {
  return new ClientError("TOO_LARGE", `The reply is larger than ${maxBytes} bytes (limits.maxMessageBytes)`);
}

/** Collects the parts of a body. */
export class Body {
  readonly #parts: Uint8Array[] = [];
  #size = 0;

  constructor(private readonly maxBytes: number) {}

  /** Says whether the body is still within its limit. */
  add(part: Uint8Array): boolean {
    this.#parts.push(part);
    this.#size += part.length;
    return this.#size <= this.maxBytes;
  }

  join(): Uint8Array {
    if (this.#parts.length === 1) return this.#parts[0]!;
    const bytes = new Uint8Array(this.#size);
    let offset = 0;
    for (const part of this.#parts) {
      bytes.set(part, offset);
      offset += part.length;
    }
    return bytes;
  }
}
