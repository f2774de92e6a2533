import type { QueueStatus } from "@schedkit/ordering-policy";
import type { Resources, TaskRef, TaskStore } from "@schedkit/task-store";
import { checkBound, checkKeys } from "./checks.js";
import { type Timer, waitUntil } from "./clock/clock.js";
import { Loop } from "./loop/loop.js";
import type { SchedulerOptions } from "./options.js";
import type { PendingReason } from "./pending-reason.js";
import { type Settings, toSettings } from "./settings.js";
import { whyPending } from "./state/explain.js";

const LEAD_RETRY_MS = 1000;

export interface StopOptions {
  /** How long placed tasks get to end. Default 0; may be Infinity. */
  readonly graceMs?: number | undefined;
}

export interface SchedulerStats {
  /** Active tasks without a host. */
  readonly waiting: number;
  readonly placed: number;
  readonly hosts: number;
  readonly capacity: Resources;
  /** On hosts that take tasks. */
  readonly free: Resources;
}

/**
 * Follows a store and acts on what anybody writes there: it places PENDING tasks, stops those that are KILLING or
 * RESTARTING, and empties hosts that are DRAINING or deleted. It works only while the store leads.
 */
export class Scheduler<Config = unknown> {
  readonly #settings: Settings;
  readonly #stopWatching: () => void;
  #loop: Loop | undefined;
  /** Rises with each change of leadership, so that a start that has been overtaken gives up. */
  #term = 0;
  #storeLeads = false;
  #retry: Timer | undefined;
  #detached: Promise<void> = Promise.resolve();
  #stopping = false;

  /** If the store leads, resolves once the hosts are stored, the state is rebuilt and the driver has reconciled. */
  static async start<Config = unknown>(options: SchedulerOptions<Config>): Promise<Scheduler<Config>> {
    const scheduler = new Scheduler<Config>(toSettings(options as SchedulerOptions));
    try {
      if (scheduler.#storeLeads) await scheduler.#lead();
    } catch (error) {
      await scheduler.stop();
      throw error;
    }
    return scheduler;
  }

  private constructor(settings: Settings) {
    this.#settings = settings;
    this.#storeLeads = settings.store.leadership.leading;
    this.#stopWatching = settings.store.onLeadership(({ leading }) => {
      if (leading === this.#storeLeads) return;
      this.#storeLeads = leading;
      this.#stepDown();
      if (leading) this.#keepTryingToLead();
    });
  }

  get store(): TaskStore<Config> {
    return this.#settings.store as TaskStore<Config>;
  }

  /** Whether it is scheduling now. */
  get leading(): boolean {
    return this.#loop !== undefined;
  }

  /** Why a PENDING or THROTTLED task waits. Undefined for any other, and while this scheduler does not lead. */
  pendingReason(task: TaskRef): PendingReason | undefined {
    const cluster = this.#loop?.cluster;
    const entry = cluster?.entryOf(task);
    return entry && whyPending(cluster!, entry);
  }

  /** Each queue's guarantee and use, parents first. */
  queues(): QueueStatus[] {
    this.#loop?.cluster.jobs.settle();
    return this.#loop?.cluster.tree.queues() ?? [];
  }

  stats(): SchedulerStats {
    if (this.#loop === undefined) return { waiting: 0, placed: 0, hosts: 0, capacity: {}, free: {} };
    const { entries, placedCount: placed, pool } = this.#loop.cluster;
    return { waiting: entries.size - placed, placed, hosts: pool.size, capacity: pool.capacity, free: pool.free };
  }

  /** Takes a step now. The scheduler takes one by itself soon after any change, so this only saves that wait. */
  step(): void {
    this.#loop?.step();
  }

  /**
   * Places nothing more, waits for placed tasks for up to `graceMs`, stores their reports and detaches the driver.
   * Tasks that are left stay in the store for the next scheduler. The store stays open. A second call can
   * shorten the wait.
   */
  async stop(options: StopOptions = {}): Promise<void> {
    checkKeys("stop's options", options, ["graceMs"]);
    const graceMs = checkBound("graceMs", options.graceMs ?? 0);
    this.#stopping = true;
    await this.#loop?.windDown(graceMs);
    this.#stopWatching();
    this.#stepDown();
    await this.#detached;
  }

  async #lead(): Promise<void> {
    const term = this.#term;
    const { store, hosts } = this.#settings;
    await this.#detached;
    // Even an empty write waits for those before it, so the loop starts from settled state.
    await store.write((tx) => {
      for (const host of hosts) tx.setHost(host);
    });
    if (term !== this.#term || this.#stopping) return;
    this.#loop = new Loop(this.#settings);
    await this.#waitForDriver("reconcile", this.#loop.reconciled, this.#settings.timeouts.startMs);
  }

  async #waitForDriver(method: string, call: Promise<void>, limitMs: number): Promise<void> {
    const { clock, onError } = this.#settings;
    if (await waitUntil(clock, clock.now() + limitMs, call)) return;
    onError(new Error(`The driver's ${method} has not answered within ${limitMs} ms`));
  }

  #keepTryingToLead(): void {
    const term = this.#term;
    const { clock, onError } = this.#settings;
    this.#lead().catch((error: unknown) => {
      if (term !== this.#term) return;
      onError(error);
      this.#retry = clock.at(clock.now() + LEAD_RETRY_MS, () => this.#keepTryingToLead());
    });
  }

  #stepDown(): void {
    this.#term++;
    this.#retry?.cancel();
    if (this.#loop !== undefined)
      this.#detached = this.#waitForDriver("detach", this.#loop.stop(), this.#settings.timeouts.killMs);
    this.#loop = undefined;
  }
}
