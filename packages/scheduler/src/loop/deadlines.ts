import type { Task, TaskStatus } from "@schedkit/task-store";
import { Alarms } from "../clock/alarms.js";
import type { Settings } from "../settings.js";
import type { Cluster } from "../state/cluster.js";
import type { Entry } from "../state/model.js";
import type { Inbox } from "./inbox.js";

function afterLastEvent({ events }: Task, limitMs: number): number {
  return limitMs === Infinity || events.length === 0 ? limitMs : events[events.length - 1]!.timestampMs + limitMs;
}

/** Each status's time limit, and what happens at it. Limits count from stored events, so they hold across restarts. */
export class Deadlines {
  readonly alarms: Alarms<Entry>;
  private readonly settings: Settings;

  constructor(
    private readonly cluster: Cluster,
    private readonly inbox: Inbox,
    wake: () => void,
  ) {
    this.settings = cluster.settings;
    this.alarms = new Alarms(this.settings.clock, wake);
  }

  /** Sets the alarm for the task's present status. */
  watch(entry: Entry): void {
    const atMs = this.deadlineOf(entry);
    entry.alarm?.cancel();
    entry.alarm = atMs === Infinity ? undefined : this.alarms.add(atMs, entry);
  }

  expire(): void {
    for (let entry = this.alarms.takeDue(); entry !== undefined; entry = this.alarms.takeDue()) {
      entry.alarm = undefined;
      this.act(entry);
    }
  }

  private deadlineOf({ task, flaps, group, placement }: Entry): number {
    const { spec } = task;
    const { timeouts, backoff, random } = this.settings;
    switch (task.status) {
      case "PENDING":
        return group === undefined && placement === undefined ? (spec.notBeforeMs ?? Infinity) : Infinity;
      case "ASSIGNED":
        return afterLastEvent(task, Math.min(timeouts.startMs, spec.timeoutMs ?? Infinity));
      case "STARTING":
      case "RUNNING":
        return afterLastEvent(task, spec.timeoutMs ?? Infinity);
      case "THROTTLED": {
        const doublings = Math.min(Math.max(0, flaps - backoff.freeFlaps - 1), 60);
        const delayMs = Math.round(backoff.initialMs * 2 ** doublings * (1 + random()));
        return afterLastEvent(task, Math.min(backoff.maxMs, delayMs));
      }
      case "PARTITIONED":
        return afterLastEvent(task, spec.partitionTimeoutMs ?? timeouts.partitionMs);
      default:
        return afterLastEvent(task, timeouts.killMs);
    }
  }

  private act(entry: Entry): void {
    const { task } = entry;
    const { startMs, killMs } = this.settings.timeouts;
    const { timeoutMs = Infinity } = task.spec;
    const move = (status: TaskStatus, message?: string): void =>
      this.inbox.move(entry, status, message, (current) => current.status === task.status);
    const { status } = task;
    if (status === "PENDING") {
      this.cluster.jobs.enqueue(entry, false);
      this.cluster.version++;
    } else if (status === "THROTTLED") move("PENDING");
    else if (status === "PARTITIONED") move("LOST", "Its host stayed unreachable");
    else if (status === "ASSIGNED" || status === "STARTING" || status === "RUNNING") {
      entry.timedOut = true;
      const neverStarted = status === "ASSIGNED" && startMs < timeoutMs;
      move(
        "FAILED",
        neverStarted ? `The driver did not start it within ${startMs} ms` : `Timed out after ${timeoutMs} ms`,
      );
    } else move("LOST", `Did not stop within ${killMs} ms`);
  }
}
