import pg from "pg";
import { messageOf } from "../errors.js";
import type { Row } from "../sql/tables.js";
import type { Settings } from "./settings.js";

const { BOOL, INT4, INT8 } = pg.types.builtins;

/** Our own parsers, since a program may have changed the driver's global ones. */
function parserFor(type: number): (text: string) => unknown {
  if (type === INT4 || type === INT8) return Number;
  return type === BOOL ? (text) => text === "t" : (text) => text;
}

/** A statement that is run often, and so is prepared once. */
export interface Prepared {
  readonly name: string;
  readonly text: string;
}

/** One connection. It is never reused after it is lost, since the leader's lock goes with it. */
export class Session {
  readonly #client: pg.Client;
  readonly #timeoutMs: number;
  #lost: unknown;

  static async open(settings: Settings): Promise<Session> {
    let session: Session | undefined;
    try {
      session = new Session(settings);
      await session.#client.connect();
      // Plans are made once, perhaps while the tables are empty, and must still use the indexes when they are not.
      await session.query(`
        SET search_path = "${settings.schema}";
        SET default_transaction_isolation = 'read committed';
        SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off;
        SET plan_cache_mode = force_generic_plan; SET jit = off;
        SET idle_in_transaction_session_timeout = 60000;
        SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`);
      return session;
    } catch (cause) {
      session?.destroy(cause);
      const malformed = (cause as { code?: unknown }).code === "ERR_INVALID_URL";
      const advice = malformed ? '. In a password, write "#" as %23, "?" as %3F and "/" as %2F' : "";
      throw new Error(`Cannot open ${settings.place}: ${messageOf(cause)}${advice}`, { cause });
    }
  }

  private constructor({ url, timeoutMs, takeoverMs }: Settings) {
    this.#timeoutMs = timeoutMs;
    this.#client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: Math.max(timeoutMs, takeoverMs),
      fallback_application_name: "schedkit",
      types: { getTypeParser: parserFor } as pg.CustomTypesConfig,
    });
    this.#client.on("error", (error) => this.destroy(error));
  }

  /** Why the connection ended, if it has. */
  get lost(): unknown {
    return this.#lost;
  }

  async query<Result = Row>(
    sql: string | Prepared,
    values: unknown[] = [],
    timeoutMs = this.#timeoutMs,
  ): Promise<Result[]> {
    if (this.#lost) throw this.#lost;
    let answered = false;
    // If this process was the one that stood still, the answer is waiting, and is read before the immediate runs.
    const timer = setTimeout(setImmediate, timeoutMs, () => {
      if (!answered) this.destroy(new Error(`PostgreSQL gave no answer in ${timeoutMs} ms`));
    });
    try {
      const { name, text } = typeof sql === "string" ? { name: undefined, text: sql } : sql;
      return (await this.#client.query({ name, text, values, rowMode: "array" })).rows as Result[];
    } catch (error) {
      throw isServerError(error) ? error : (this.#lost ?? error);
    } finally {
      answered = true;
      clearTimeout(timer);
    }
  }

  destroy(reason: unknown): void {
    this.#lost ??= reason;
    this.#client.connection.stream.destroy();
  }

  /** Says goodbye, so that the server logs no broken connection. */
  async end(): Promise<void> {
    if (this.#lost) return;
    this.#lost = new Error("The store is closed");
    const timer = setTimeout(() => this.destroy(this.#lost), 1000);
    await this.#client.end();
    clearTimeout(timer);
  }
}

export function isServerError(error: unknown): error is Error & { code?: string; table?: string } {
  return error instanceof pg.DatabaseError;
}
