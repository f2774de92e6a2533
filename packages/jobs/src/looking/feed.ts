import { onAbort } from "@schedkit/internal/abort";
import { JobNotFoundError } from "../errors.js";
import type { Cursor, EntryWithIds } from "../storage/log.js";
import { idsIn } from "../storage/sql.js";
import { isEnded } from "../storage/states.js";
import type { Storage } from "../storage/storage.js";
import { Repeater } from "../time/repeater.js";
import { type Job, readJobs } from "./job.js";
import { locate } from "./locate.js";

export const EVENT_NAMES = ["added", "progress", "retrying", "succeeded", "failed", "cancelled"] as const;
/** What `on` can listen for. Events come from all processes. */
export type EventName = (typeof EVENT_NAMES)[number];

interface Waiter {
  resolve(job: Job): void;
  reject(error: unknown): void;
}

/** The log is read often just after something has happened, and less often as nothing does. */
const [SHORTEST_POLL_MS, LONGEST_POLL_MS] = [5, 250];
/** The log can miss an end, after a long pause or a failover, so the awaited jobs themselves are read this often. */
const RECHECK_MS = 5000;

function eventOf(entry: EntryWithIds): EventName | undefined {
  if (entry.kind !== "move") return entry.kind === "progress" ? "progress" : undefined;
  if (entry.source === "none") return "added";
  if (isEnded(entry.target)) return entry.target;
  return entry.source === "running" && entry.target === "delayed" ? "retrying" : undefined;
}

/** Follows the log while somebody waits for a job or listens for events. One query serves them all. */
export class Feed {
  readonly #waiters = new Map<number, Set<Waiter>>();
  readonly #listeners = new Map<EventName, Set<(job: Job) => unknown>>();
  /** Jobs that may have ended before the cursor. */
  readonly #unchecked = new Set<number>();
  readonly #loop: Repeater;
  #cursor: Cursor | undefined;
  #recheckAtMs = 0;
  #starting: Promise<void> | undefined;
  #activeMs = 0;

  constructor(
    private readonly storage: Storage,
    private readonly onError: (error: unknown) => void,
  ) {
    this.#loop = new Repeater(() => this.#step(), { clock: storage.clock, onError, background: false });
  }

  /** Defined just after the first listener is added. What is done before it settles may not be heard. */
  get starting(): Promise<void> | undefined {
    return this.#starting;
  }

  get #isWanted(): boolean {
    return this.#waiters.size + this.#listeners.size > 0;
  }

  /** This process has written to the log. */
  wake(): void {
    if (this.#isWanted) this.#loop.wake();
  }

  /** The job, once it has ended. Rejects if one of the signals aborts first. */
  ended(id: number, signals: readonly AbortSignal[]): Promise<Job> {
    const waiters = this.#waiters.get(id) ?? new Set();
    this.#waiters.set(id, waiters);
    this.#unchecked.add(id);
    this.#activeMs = this.storage.clock.now();
    this.#loop.wake();
    let stops: (() => void)[] = [];
    return new Promise<Job>((resolve, reject) => {
      const waiter = { resolve, reject };
      const giveUp = ({ reason }: AbortSignal): void => {
        if (waiters.delete(waiter) && waiters.size === 0) this.#waiters.delete(id);
        reject(reason);
      };
      waiters.add(waiter);
      const aborted = signals.find((signal) => signal.aborted);
      if (aborted) giveUp(aborted);
      else stops = signals.map((signal) => onAbort(signal, () => giveUp(signal)));
    }).finally(() => {
      for (const stop of stops) stop();
    });
  }

  on(event: EventName, listener: (job: Job) => unknown): void {
    this.#listeners.set(event, (this.#listeners.get(event) ?? new Set()).add(listener));
    if (this.#cursor !== undefined) return;
    this.#starting ??= this.storage
      .readLog(undefined)
      .then(({ cursor }) => {
        this.#cursor ??= cursor;
      }, this.onError)
      .finally(() => {
        this.#starting = undefined;
        this.#loop.wake();
      });
  }

  off(event: EventName, listener: (job: Job) => unknown): void {
    const listeners = this.#listeners.get(event);
    if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(event);
  }

  /** Tells of what has happened by now, and of nothing later. */
  async stop(): Promise<void> {
    await this.#loop.stop();
    await this.#step().catch(() => undefined);
  }

  rejectAll(reason: Error): void {
    for (const id of this.#waiters.keys()) this.#settle(id, ({ reject }) => reject(reason));
  }

  async #step(): Promise<number> {
    const { storage } = this;
    await this.#starting;
    if (!this.#isWanted) {
      this.#cursor = undefined;
      return Infinity;
    }
    if (storage.clock.now() >= this.#recheckAtMs) await this.#recheck();
    const { cursor, entries } = await storage.readLog(this.#cursor);
    const wanted = new Set(this.#unchecked);
    const events: [EventName, number][] = [];
    for (const entry of entries) {
      const event = eventOf(entry);
      const isHeard = event !== undefined && this.#listeners.has(event);
      for (const id of isHeard || isEnded(event) ? idsIn(entry.ids) : []) {
        if (isHeard) events.push([event, id]);
        if (isHeard || this.#waiters.has(id)) wanted.add(id);
      }
    }
    const jobs = new Map((await readJobs(storage, [...wanted])).map((job) => [Number(job.id), job]));
    this.#cursor = cursor;
    for (const [event, id] of events) if (jobs.has(id)) this.#emit(event, jobs.get(id)!);
    for (const id of wanted) {
      const job = jobs.get(id);
      this.#unchecked.delete(id);
      if (!job) this.#settle(id, ({ reject }) => reject(new JobNotFoundError(String(id))));
      else if (isEnded(job.state)) this.#settle(id, ({ resolve }) => resolve(job));
    }
    if (wanted.size > 0) this.#activeMs = storage.clock.now();
    if (!this.#isWanted) return 0;
    const quietMs = storage.clock.now() - this.#activeMs;
    return storage.exclusive ? Infinity : Math.min(LONGEST_POLL_MS, Math.max(SHORTEST_POLL_MS, quietMs / 4));
  }

  async #recheck(): Promise<void> {
    const ids = [...this.#waiters.keys()].filter((id) => !this.#unchecked.has(id));
    const unended = new Set((await locate(this.storage, ids)).flatMap(({ id, state }) => (isEnded(state) ? [] : id)));
    for (const id of ids) if (!unended.has(id)) this.#unchecked.add(id);
    this.#recheckAtMs = this.storage.clock.now() + RECHECK_MS;
  }

  #emit(event: EventName, job: Job): void {
    for (const listener of [...(this.#listeners.get(event) ?? [])]) (async () => listener(job))().catch(this.onError);
  }

  #settle(id: number, how: (waiter: Waiter) => void): void {
    for (const waiter of this.#waiters.get(id) ?? []) how(waiter);
    this.#waiters.delete(id);
  }
}
