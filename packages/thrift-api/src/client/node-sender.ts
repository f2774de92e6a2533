import type { IncomingMessage } from "node:http";
import { Body, type Sender, tooLarge } from "./sender.js";

// Node's modules are asked for at run time, so that a bundle for browsers has no import of them.

/** As `fetch` has it. A server that is unreachable must leave time to try the next. */
const CONNECT_TIMEOUT_MS = 10_000;
/** Deflate cannot shrink anything more. */
const BEST_RATIO = 1032;

export function hasNodeModules(): boolean {
  return typeof globalThis.process?.getBuiltinModule === "function";
}

/** Takes a fraction of the CPU time that Node's `fetch` does, for a small reply and a large one alike. */
export const nodeSender: Sender = (url, { headers, body, signal }) =>
  new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const http = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
    const request = http.request(url, {
      method: "POST",
      headers: { "accept-encoding": "gzip", ...headers },
      timeout: CONNECT_TIMEOUT_MS,
    });
    const abort = (): void => void request.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    request
      .on("close", () => signal.removeEventListener("abort", abort))
      .on("timeout", () => {
        if (request.socket?.connecting) request.destroy(new Error(`no connection in ${CONNECT_TIMEOUT_MS} ms`));
      })
      .on("error", reject)
      .on("upgrade", (_, socket) => {
        socket.destroy();
        reject(new Error("the server switched to another protocol"));
      })
      .on("response", (response) =>
        resolve({
          status: response.statusCode!,
          location: response.headers.location,
          mediaType: response.headers["content-type"],
          read: (maxBytes) => readBody(response, maxBytes, signal),
          discard: () => void response.destroy(),
        }),
      )
      .end(body);
  });

async function readBody(response: IncomingMessage, maxBytes: number, signal: AbortSignal): Promise<Uint8Array> {
  const body = new Body(maxBytes);
  await new Promise((resolve, reject) => {
    response
      .on("data", (part: Buffer) => body.add(part) || response.destroy(tooLarge(maxBytes)))
      .on("error", (error) => reject(signal.aborted ? signal.reason : error))
      .on("end", resolve);
  });
  const bytes = body.join();
  return /^(x-)?gzip$/i.test(response.headers["content-encoding"] ?? "") ? gunzip(bytes, maxBytes) : bytes;
}

/** Inflates into one buffer, of the size that gzip's last four bytes claim. If they are wrong, it is only slower. */
function gunzip(bytes: Uint8Array, maxBytes: number): Uint8Array {
  const zlib = process.getBuiltinModule("node:zlib");
  const maxOutputLength = Math.min(maxBytes, process.getBuiltinModule("node:buffer").constants.MAX_LENGTH);
  const claimed = bytes.length < 4 ? 0 : Buffer.from(bytes.subarray(-4)).readUInt32LE();
  // With room to spare, since zlib takes another buffer as soon as one is full.
  const chunkSize = Math.min(claimed, bytes.length * BEST_RATIO, maxBytes) + zlib.constants.Z_DEFAULT_CHUNK;
  try {
    // Decoding holds this thread for longer, and a small reply would spend most of its time on the way to another.
    return zlib.gunzipSync(bytes, { chunkSize, maxOutputLength });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? tooLarge(maxBytes) : error;
  }
}
