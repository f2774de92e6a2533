import { isTerminal, type Task, type TaskStatus } from "@schedkit/task-store";
import { checkOneOf, invalid, messageOf } from "../checks.js";
import type { Timer } from "../clock/clock.js";
import { type KillReason, REPORTED_STATUSES, type Report } from "../drivers/driver.js";
import { appended } from "../lists.js";
import type { Settings } from "../settings.js";
import type { Cluster } from "../state/cluster.js";
import type { Entry } from "../state/model.js";
import type { Inbox } from "./inbox.js";

const RECONCILE_RETRY_MS = 1000;

/** Why a task in this status is to be stopped; undefined if it is not. */
export function stopReasonOf(status: TaskStatus): KillReason | undefined {
  if (status === "KILLING") return "killed";
  if (status === "PREEMPTING") return "preempted";
  if (status === "RESTARTING") return "restarted";
  return status === "DRAINING" ? "drained" : undefined;
}

/** Everything that passes between the loop and the driver. Nothing that the driver throws gets further. */
export class Dispatcher {
  private readonly settings: Settings;
  private waiting: Entry[] = [];
  private strays: string[] = [];
  /** Tasks from before this scheduler, until the driver has said whether it has them. */
  private inherited = new Set<Entry>();
  private retry: Timer | undefined = undefined;
  private detached = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly inbox: Inbox,
    private readonly wake: () => void,
  ) {
    this.settings = cluster.settings;
  }

  readonly report: Report = (task, status, details) => {
    checkOneOf("A report's status", status, REPORTED_STATUSES);
    const message = details?.message;
    if (message !== undefined && typeof message !== "string") invalid("A report's message", "a string", message);
    if (this.detached) return;
    const entry = this.cluster.entryOf(task);
    if (entry?.launched) {
      if (isTerminal(status)) entry.launched = false;
      this.inbox.report(entry, status, message, details?.result);
    } else if (entry === undefined && (status === "RUNNING" || status === "STARTING")) {
      this.strays.push(typeof task === "string" ? task : task.id);
    } else return;
    this.wake();
  };

  /** Notes that a task may need launching or killing. `flush` decides by its state then. */
  review(entry: Entry): void {
    this.waiting = appended(this.waiting, entry);
  }

  /** Takes it that the driver has a task that this scheduler did not launch. */
  inherit(entry: Entry, unconfirmed: boolean): void {
    entry.launched = true;
    if (unconfirmed) this.inherited.add(entry);
  }

  flush(): void {
    if (this.waiting.length > 0) {
      const { waiting } = this;
      this.waiting = [];
      for (const entry of waiting) if (!this.detached) this.dispatch(entry);
    }
    if (this.strays.length > 0) for (const id of this.strays.splice(0)) this.kill(id, "ended");
  }

  /** Asks the driver which of the inherited tasks it has, until it answers. */
  async reconcile(): Promise<void> {
    const { driver, clock, onError } = this.settings;
    const placed = [...this.inherited].flatMap((entry): Task | [] => (entry.ended ? [] : entry.task));
    try {
      const answer = driver.reconcile?.(placed, this.report) ?? [];
      const known = new Set(Symbol.iterator in answer ? answer : await answer);
      if (!this.detached) this.settleInheritance(known);
    } catch (error) {
      if (this.detached) return;
      onError(error);
      this.retry = clock.at(clock.now() + RECONCILE_RETRY_MS, () => void this.reconcile());
    }
  }

  async detach(): Promise<void> {
    const { driver, onError } = this.settings;
    this.detached = true;
    this.retry?.cancel();
    if (driver.detach === undefined) {
      for (const entry of this.cluster.entries.values()) if (entry.launched) this.kill(entry.task.id, "ended");
    }
    try {
      await driver.detach?.();
    } catch (error) {
      onError(error);
    }
  }

  private settleInheritance(known: ReadonlySet<string>): void {
    const { inherited } = this;
    this.inherited = new Set();
    for (const entry of inherited) {
      if (known.has(entry.task.id)) this.review(entry);
      else if (entry.launched && !entry.ended) {
        entry.launched = false;
        this.inbox.move(entry, "LOST", "The driver did not have it after a restart");
      }
    }
    for (const id of known) if (this.cluster.entryOf(id) === undefined) this.strays.push(id);
    this.wake();
  }

  private dispatch(entry: Entry): void {
    const { task } = entry;
    if (entry.ended) {
      if (entry.launched) this.kill(task.id, entry.timedOut ? "timed-out" : "ended");
      entry.launched = false;
      return;
    }
    const reason = stopReasonOf(task.status);
    if (reason === undefined) {
      // A released placement means that the host has gone since the decision.
      if (!entry.launched && !entry.reported && entry.placement?.released === false) this.launch(entry);
    } else if (!entry.toldToStop && !this.inherited.has(entry)) {
      entry.toldToStop = true;
      if (entry.launched) this.kill(task.id, reason);
      else if (!entry.reported) this.inbox.move(entry, "KILLED", "Stopped before it was launched");
    }
  }

  private launch(entry: Entry): void {
    const { task } = entry;
    entry.launched = true;
    try {
      const launching = this.settings.driver.launch(task, this.report);
      if (launching instanceof Promise) launching.catch((error) => this.failLaunch(task.id, error));
    } catch (error) {
      this.failLaunch(task.id, error);
    }
  }

  private failLaunch(id: string, error: unknown): void {
    this.report(id, "FAILED", { message: `The driver could not launch it: ${messageOf(error)}` });
  }

  private kill(id: string, reason: KillReason): void {
    const { driver, onError } = this.settings;
    try {
      const killing = driver.kill(id, this.report, reason);
      if (killing instanceof Promise) killing.catch(onError);
    } catch (error) {
      onError(error);
    }
  }
}
