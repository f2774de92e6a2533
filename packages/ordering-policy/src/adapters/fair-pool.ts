import { onAbort } from "@schedkit/internal/abort";
import { invalid } from "@schedkit/internal/checks";
import { FairQueue } from "../fair-queue/fair-queue.js";
import type { FairQueueOptions, PushOptions } from "../fair-queue/types.js";

/** What `fairPool` needs of a Piscina pool. */
export interface PiscinaPool<Task, Result, RunOptions> {
  readonly options: { readonly maxThreads: number; readonly concurrentTasksPerWorker: number };
  run(task: Task, options?: RunOptions): Promise<Result>;
  close(): Promise<void>;
}

/** Piscina's own options for `run`, and those that place the task in the fair queue. */
export type FairRunOptions<RunOptions> = Omit<RunOptions, "signal"> &
  Omit<PushOptions, "id"> & { readonly signal?: AbortSignal | null | undefined };

/** A fair queue in front of a Piscina pool, as `fairPool` makes it. */
export interface FairPool<Task, Result, RunOptions> {
  /** How many tasks wait for their turn. The pool does not know of them yet. */
  readonly queueSize: number;
  run(task: Task, options?: FairRunOptions<RunOptions>): Promise<Result>;
  /** Refuses new tasks, lets those that wait finish, and closes the pool. */
  close(): Promise<void>;
}

/**
 * Keeps tasks in a `FairQueue` and hands each to the pool when a worker is free. Unlike with `fairTaskQueue`, tasks
 * that have an abort signal take their turn too, and a tenant's `concurrency` can be limited.
 */
export function fairPool<Task, Result, RunOptions>(
  pool: PiscinaPool<Task, Result, RunOptions>,
  options?: FairQueueOptions,
): FairPool<Task, Result, RunOptions> {
  const slots = pool?.options?.maxThreads * pool?.options?.concurrentTasksPerWorker;
  if (!(slots >= 1)) invalid("fairPool: the pool", "a Piscina", pool);
  return new Dispatcher(pool, slots, new FairQueue(options));
}

class Dispatcher<Task, Result, RunOptions> implements FairPool<Task, Result, RunOptions> {
  private closed: Promise<void> | undefined;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly pool: PiscinaPool<Task, Result, RunOptions>,
    private readonly slots: number,
    private readonly queue: FairQueue<() => Promise<Result>>,
  ) {}

  get queueSize(): number {
    return this.queue.size;
  }

  run(task: Task, options = {} as FairRunOptions<RunOptions>): Promise<Result> {
    return new Promise((resolve) => {
      if (this.closed !== undefined) throw new Error("The pool is closed");
      const { tenant, priority, cost, ...runOptions } = options;
      const { signal } = options;
      if (signal != null && typeof signal.addEventListener !== "function") {
        invalid("fairPool: signal", "an AbortSignal", signal);
      }
      let stopListening: (() => void) | undefined;
      const start = (): Promise<Result> => {
        stopListening?.();
        const result = this.pool.run(task, runOptions as RunOptions);
        resolve(result);
        return result;
      };
      // Piscina refuses a task whose signal has fired, so the caller gets Piscina's own AbortError.
      const abort = (): void => {
        this.queue.remove(ticket);
        void start();
        this.pump();
      };
      if (signal?.aborted) return void start();
      const ticket = this.queue.push(start, { tenant, priority, cost });
      if (signal) stopListening = onAbort(signal, abort);
      this.pump();
    });
  }

  close(): Promise<void> {
    this.closed ??= new Promise<void>((resolve) => {
      this.onIdle = resolve;
      this.pump();
    }).then(() => this.pool.close());
    return this.closed;
  }

  private pump(): void {
    const { queue } = this;
    while (queue.running < this.slots) {
      const ticket = queue.take();
      if (ticket === undefined) break;
      const finish = (): void => {
        queue.done(ticket);
        this.pump();
      };
      ticket.value().then(finish, finish);
    }
    if (queue.size + queue.running === 0) this.onIdle?.();
  }
}
