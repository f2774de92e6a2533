import { invalid } from "@schedkit/internal/checks";
import { base64 } from "../thrift/protocols/json/write-text.js";
import { ClientError } from "./errors.js";
import type { Exchange } from "./formats.js";
import { HIDDEN_REDIRECT, type HttpReply, type Sender } from "./sender.js";

/** A login, which is sent with HTTP Basic. */
export interface Credentials {
  readonly username: string;
  readonly password: string;
}

const MAX_REDIRECTS = 5;
const ERROR_TEXT_BYTES = 64 * 1024;

/** The URL without its last slash or /api. */
function toBase(server: string | URL): string {
  const url = URL.canParse(String(server)) ? new URL(server) : undefined;
  if (url?.username || url?.password)
    throw new TypeError("Give the user name and password as credentials, not in the URL");
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    invalid("A server", 'a URL such as "http://127.0.0.1:8081"', String(server));
  }
  return url.origin + url.pathname.replace(/(\/api)?\/?$/, "");
}

function toAuthorization({ username, password }: Credentials): string {
  if (typeof username !== "string" || typeof password !== "string" || username.includes(":")) {
    throw new TypeError("credentials must have a username without a colon, and a password");
  }
  return `Basic ${base64(new TextEncoder().encode(`${username}:${password}`))}`;
}

/** Posts calls to the leader of a cluster, and remembers which server that is. */
export class HttpTransport {
  readonly #servers: readonly string[];
  readonly #trustedOrigins: ReadonlySet<string>;
  readonly #authorization: string | undefined;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #sender: Sender;
  #leader: string;
  #turn = 0;

  constructor(servers: readonly (string | URL)[], credentials: Credentials | undefined, gzip: boolean, sender: Sender) {
    if (servers.length === 0) throw new RangeError("The list of servers is empty");
    this.#servers = servers.map(toBase);
    this.#trustedOrigins = new Set(this.#servers.map((base) => new URL(base).origin));
    this.#authorization = credentials && toAuthorization(credentials);
    this.#headers = gzip ? {} : { "accept-encoding": "identity" };
    this.#sender = sender;
    this.#leader = this.#servers[0]!;
  }

  async post(exchange: Exchange, maxBytes: number, signal: AbortSignal): Promise<Uint8Array> {
    const base = this.#leader;
    try {
      return await this.#follow(base, exchange, maxBytes, signal);
    } catch (error) {
      const failure = error instanceof ClientError ? error : networkError(base, error);
      const isDown = failure.code === "NETWORK" || failure.code === "REDIRECT" || (failure.status ?? 0) > 500;
      if (isDown && this.#leader === base) this.#leader = this.#servers[++this.#turn % this.#servers.length]!;
      throw failure;
    }
  }

  async #follow(base: string, exchange: Exchange, maxBytes: number, signal: AbortSignal): Promise<Uint8Array> {
    let url = new URL(base + exchange.path);
    const untried = this.#servers.filter((server) => server !== base);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const authorization = this.#trustedOrigins.has(url.origin) ? this.#authorization : undefined;
      let response = await this.#send(url, exchange, signal, "manual", authorization);
      // A browser hides where a redirect leads. Failing the listed servers, it follows it itself, without the password.
      if (response.status === HIDDEN_REDIRECT) {
        const next = untried.shift();
        if (next !== undefined) {
          url = new URL(next + exchange.path);
          continue;
        }
        response = await this.#send(url, exchange, signal, "follow");
      }
      const { status, location, mediaType } = response;
      if ((status !== 307 && status !== 308) || location === undefined) {
        if (status < 200 || status > 299) throw await httpError(url, response, this.#authorization !== authorization);
        if (mediaType?.startsWith("text/html")) {
          await response.discard();
          throw new ClientError("HTTP", `${url} answered with a web page, such as a proxy's login page`, { status });
        }
        if (redirects > 0 && url.href.endsWith(exchange.path)) this.#leader = url.href.slice(0, -exchange.path.length);
        return response.read(maxBytes);
      }
      await response.discard();
      const target = new URL(location, url);
      if (
        target.protocol !== url.protocol &&
        target.protocol !== "https:" &&
        !this.#trustedOrigins.has(target.origin)
      ) {
        throw new ClientError("REDIRECT", `${url.origin} redirects to ${target.origin}, which is not HTTPS`);
      }
      url = target;
    }
    throw new ClientError("REDIRECT", `${base} redirects more than ${MAX_REDIRECTS} times`);
  }

  #send(
    url: URL,
    { mediaType, body }: Exchange,
    signal: AbortSignal,
    redirect: "manual" | "follow",
    authorization?: string,
  ): Promise<HttpReply> {
    const headers = {
      ...this.#headers,
      "content-type": mediaType,
      accept: mediaType,
      ...(authorization && { authorization }),
    };
    return this.#sender(url, { headers, body, redirect, signal });
  }
}

function networkError(base: string, error: unknown): ClientError {
  const cause = ((error as Error)?.cause ?? error) as Error & { code?: string };
  return new ClientError("NETWORK", `The call to ${base} failed: ${cause?.message || cause?.code}`, { cause });
}

async function httpError(url: URL, response: HttpReply, wasWithheld: boolean): Promise<ClientError> {
  const { status, location } = response;
  if (status >= 300 && status < 400 && location !== undefined) {
    await response.discard();
    const message = `${url} answered ${status} with a redirect to ${location}. Only 307 and 308 are followed`;
    return new ClientError("HTTP", message, { status });
  }
  const text = new TextDecoder().decode(await response.read(ERROR_TEXT_BYTES).catch(() => undefined));
  const hint =
    status === 401 && wasWithheld
      ? ` The credentials were not sent, as ${url.origin} is not among the client's servers.`
      : "";
  return new ClientError("HTTP", `${url} answered ${status}: ${text.trim().slice(0, 500)}${hint}`, { status });
}
