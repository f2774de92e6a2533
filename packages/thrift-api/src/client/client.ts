import { onAbort } from "@schedkit/internal/abort";
import { checkBoolean, checkCount, checkKeys, checkOneOf, checkPositiveCount } from "@schedkit/internal/checks";
import { isRead } from "../aurora/read-methods.js";
import { AuroraAdmin, type Response } from "../aurora/schema/index.js";
import { type Limits, resolveLimits } from "../thrift/limits.js";
import type { ProtocolName } from "../thrift/protocols/protocol.js";
import type { Caller } from "../thrift/rpc/caller.js";
import type { Method } from "../thrift/schema/service.js";
import { ClientError } from "./errors.js";
import { fetchSender } from "./fetch-sender.js";
import { type Exchange, FORMATS } from "./formats.js";
import { hasNodeModules, nodeSender } from "./node-sender.js";
import type { Sender } from "./sender.js";
import { type Credentials, HttpTransport } from "./transport.js";

/** The options that `client.with` can change for some calls. */
export interface CallOptions {
  /** For a whole call, with its redirects and retries. Default 60 s. */
  readonly timeoutMs?: number | undefined;
  /** A call that is aborted rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** How often a call is repeated, where that is safe. Default 3. */
  readonly retries?: number | undefined;
}

/** Options of `auroraClient`. */
export interface ClientOptions extends CallOptions {
  /** Default "binary". Aurora itself has no "compact"; "plain-json" goes through /apibeta. */
  readonly protocol?: ProtocolName | undefined;
  /** For HTTP Basic. They go only to the servers that the client was given, wherever those redirect. */
  readonly credentials?: Credentials | undefined;
  /** For replies. Default: Thrift's, but 1 GiB for a message. */
  readonly limits?: Partial<Limits> | undefined;
  /** Whether to ask for gzipped replies. Default true. On a fast network, a large reply comes sooner without. */
  readonly gzip?: boolean | undefined;
  /** Sends the requests. Default: `node:http` under Node, and the global `fetch` elsewhere or if it has been replaced. */
  readonly fetch?: typeof fetch | undefined;
}

/** Every method of Aurora's API. Each resolves to the reply, whatever its `responseCode`. */
export interface AuroraClient extends Caller<typeof AuroraAdmin> {
  /** The same client with other call options. */
  with(options: CallOptions): AuroraClient;
}

const CALL_OPTION_NAMES = ["timeoutMs", "signal", "retries"];
const MAX_REPLY_BYTES = 2 ** 30;
const MAX_TIMER_MS = 2 ** 31 - 1;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

const FETCH_AT_LOAD = globalThis.fetch;

/** A program that has replaced the global `fetch`, as tests do, expects to see the calls there. */
function senderFor(fetcher: typeof fetch | undefined): Sender {
  return fetcher === undefined && hasNodeModules() && globalThis.fetch === FETCH_AT_LOAD
    ? nodeSender
    : fetchSender(fetcher ?? fetch);
}

/** `servers` is a scheduler's URL, or those of all the replicas of one cluster. */
export function auroraClient(
  servers: string | URL | readonly (string | URL)[],
  options: ClientOptions = {},
): AuroraClient {
  checkKeys(
    options,
    [...CALL_OPTION_NAMES, "protocol", "credentials", "limits", "gzip", "fetch"],
    "The options object",
  );
  const {
    protocol = "binary",
    credentials,
    limits: givenLimits,
    gzip = true,
    fetch: fetcher,
    ...callOptions
  } = options;
  checkOneOf(protocol, Object.keys(FORMATS), "protocol");
  const limits = resolveLimits({ ...givenLimits, maxMessageBytes: givenLimits?.maxMessageBytes ?? MAX_REPLY_BYTES });
  const transport = new HttpTransport([servers].flat(), credentials, checkBoolean(gzip, "gzip"), senderFor(fetcher));

  async function attempt(method: Method, exchange: Exchange, retries: number, signal: AbortSignal): Promise<Response> {
    for (let tries = 0; ; tries++) {
      try {
        const response = exchange.read(await transport.post(exchange, limits.maxMessageBytes, signal), limits);
        // ERROR_TRANSIENT says that nothing was done.
        if (response.responseCode !== "ERROR_TRANSIENT" || tries === retries) return response;
      } catch (error) {
        signal.throwIfAborted();
        if (tries === retries || !maySafelyRepeat(method, error)) throw error;
      }
      await pause(Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS) * (0.5 + Math.random()), signal);
    }
  }

  function bind({ timeoutMs = 60_000, signal, retries = 3 }: CallOptions): AuroraClient {
    checkPositiveCount(timeoutMs, "timeoutMs");
    checkCount(retries, "retries");

    async function call(method: Method, args: readonly unknown[]): Promise<Response> {
      signal?.throwIfAborted();
      const exchange = FORMATS[protocol](method, args);
      const controller = new AbortController();
      const expire = (): void =>
        controller.abort(new ClientError("TIMEOUT", `${method.name} took longer than ${timeoutMs} ms`));
      const timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMER_MS));
      const stopListening = signal && onAbort(signal, () => controller.abort(signal.reason));
      try {
        // A caller's own `fetch` may take no notice of the signal.
        return await Promise.race([attempt(method, exchange, retries, controller.signal), aborted(controller.signal)]);
      } finally {
        clearTimeout(timer);
        stopListening?.();
      }
    }

    const methods = Object.values<Method>(AuroraAdmin.methods);
    return {
      ...(Object.fromEntries(
        methods.map((method) => [method.name, (...args: unknown[]) => call(method, args)]),
      ) as Caller<typeof AuroraAdmin>),
      with(changes) {
        checkKeys(changes, CALL_OPTION_NAMES, "The options object");
        return bind({ timeoutMs, signal, retries, ...changes });
      },
    };
  }

  return bind(callOptions);
}

/** A write is repeated only if it cannot have arrived. */
function maySafelyRepeat({ name }: Method, error: unknown): boolean {
  if (!(error instanceof ClientError)) return false;
  if ((error.cause as { code?: string } | undefined)?.code === "ECONNREFUSED") return true;
  const changesNothing = isRead(name) || name === "maintenanceStatus";
  return (
    changesNothing && (error.code === "NETWORK" || error.status === 502 || error.status === 503 || error.status === 504)
  );
}

function aborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal.addEventListener("abort", abort);
  });
}
