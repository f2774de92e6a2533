import { type Change, type Host, isActive, isTerminal, type Task } from "@schedkit/task-store";
import { messageOf } from "../checks.js";
import type { Cluster } from "../state/cluster.js";
import type { Entry } from "../state/model.js";
import type { Deadlines } from "./deadlines.js";
import { type Dispatcher, stopReasonOf } from "./dispatcher.js";
import type { History } from "./history.js";
import type { Inbox } from "./inbox.js";

/** Makes the cluster agree with each committed record, whoever wrote it, and notes what has to be done about it. */
export class Follower {
  private resized = false;
  private loading = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly inbox: Inbox,
    private readonly dispatcher: Dispatcher,
    private readonly deadlines: Deadlines,
    private readonly history: History,
  ) {}

  load(): void {
    const { store } = this.cluster.settings;
    this.loading = true;
    this.apply([
      ...store.hosts().map((after): Change => ({ kind: "host", key: after.name, before: undefined, after })),
      ...store.tasks().map((after): Change => ({ kind: "task", key: after.id, before: undefined, after })),
    ]);
    this.loading = false;
  }

  apply(changes: readonly Change[]): void {
    const { cluster } = this;
    for (const change of changes) {
      try {
        if (change.kind === "task") this.followTask(change.key, change.before, change.after);
        else if (change.kind === "host") this.followHost(change.key, change.before, change.after);
      } catch (cause) {
        cluster.settings.onError(
          new Error(`Cannot schedule with ${change.kind} ${change.key}: ${messageOf(cause)}`, { cause }),
        );
      }
    }
    if (this.resized) {
      this.resized = false;
      cluster.tree.setTotal(cluster.hosts.total);
      cluster.jobs.clusterResized();
    }
  }

  /** Puts a task back whose assignment was not committed. */
  revert(entry: Entry): void {
    if (entry.ended || entry.task.status !== "PENDING" || entry.group !== undefined) return;
    if (entry.placement !== undefined) this.vacate(entry);
    this.cluster.jobs.enqueue(entry, true);
    this.cluster.version++;
  }

  private followTask(id: string, before: Task | undefined, task: Task | undefined): void {
    const { entries, jobs, demands } = this.cluster;
    if (task !== undefined && isTerminal(task.status)) this.history.count(1);
    if (before !== undefined && isTerminal(before.status)) this.history.count(-1);
    let entry = before !== undefined && isActive(before.status) ? entries.get(before.sequence) : undefined;
    const active = task !== undefined && isActive(task.status);
    // A store that catches up with its journal can show an id that has been deleted and used again as one change.
    if (entry !== undefined && (!active || task.sequence !== entry.sequence)) {
      this.end(entry);
      entry = undefined;
    }
    if (!active) return;
    if (entry === undefined) {
      entry = jobs.enter(task, demands.of(task));
      entries.set(entry);
      if (task.ancestorId !== undefined) entry.flaps = this.inbox.takeFlaps(id) ?? task.failureCount;
    }
    entry.task = task;
    if (task.status === "PENDING") this.wait(entry);
    else if (task.status !== "THROTTLED") this.run(entry, before);
    if (task.spec.gang) {
      const reason = stopReasonOf(task.status);
      jobs.setRegrouping(entry, task.status === "THROTTLED" || (reason !== undefined && reason !== "killed"));
    }
    this.deadlines.watch(entry);
  }

  private wait(entry: Entry): void {
    const { cluster } = this;
    const { notBeforeMs } = entry.task.spec;
    if (entry.group !== undefined || entry.placement !== undefined) return;
    if (notBeforeMs !== undefined && notBeforeMs > cluster.settings.clock.now()) return;
    // A replacement keeps the turn of the task that it replaces.
    cluster.jobs.enqueue(entry, entry.task.ancestorId !== undefined);
    cluster.version++;
  }

  private run(entry: Entry, before: Task | undefined): void {
    const { task, placement } = entry;
    const assigned = before?.status === "PENDING" && task.status === "ASSIGNED";
    if (before === undefined || (before.status === "PENDING" && !assigned))
      this.dispatcher.inherit(entry, this.loading);
    if (placement === undefined || placement.executor.id !== task.host) this.restore(entry);
    if (assigned || stopReasonOf(task.status) !== undefined) this.dispatcher.review(entry);
    // A task can be preempted from now on.
    if (assigned && this.cluster.settings.preemption !== undefined) this.cluster.version++;
  }

  /** Accounts for a task that this scheduler did not place. */
  private restore(entry: Entry): void {
    const { cluster } = this;
    const { task, demand } = entry;
    const { host } = task;
    if (entry.group !== undefined) cluster.jobs.dequeue(entry, false);
    if (entry.placement !== undefined) this.vacate(entry);
    if (host === undefined || !cluster.pool.has(host)) {
      this.inbox.move(entry, "LOST", host === undefined ? "It has no host" : `Its host, ${host}, is gone`);
      return;
    }
    const startMs = task.events.findLast(({ status }) => status === "ASSIGNED")?.timestampMs;
    cluster.seat(entry, cluster.pool.restore(host, demand.request), startMs ?? cluster.settings.clock.now());
    cluster.jobs.charge(entry.job, demand, 1);
    cluster.jobs.touch(entry.job);
    if (Object.keys(task.ports).length > 0) {
      entry.ports = task.ports;
      cluster.hosts.ports.take(host, task.ports);
    }
    if (cluster.hosts.draining.has(host)) this.drain(entry, host);
  }

  private end(entry: Entry): void {
    const { cluster } = this;
    entry.ended = true;
    entry.alarm?.cancel();
    cluster.entries.delete(entry.sequence);
    if (entry.group !== undefined) cluster.jobs.dequeue(entry, false);
    if (entry.placement !== undefined) this.vacate(entry);
    cluster.jobs.leave(entry);
    cluster.version++;
    if (entry.launched) this.dispatcher.review(entry);
  }

  private vacate(entry: Entry): void {
    const { executor } = entry.placement!;
    this.cluster.unseat(entry);
    if (executor.mode !== "active") this.finishDraining(executor.id);
  }

  private followHost(name: string, before: Host | undefined, host: Host | undefined): void {
    const { hosts, shapes } = this.cluster;
    if (host === undefined) {
      const message = `Its host, ${name}, is gone`;
      for (const entry of hosts.remove(name)) this.inbox.move(entry, "LOST", message, (task) => task.host === name);
    } else hosts.put(host);
    shapes.hostAltered(name);
    this.cluster.version++;
    if (before?.capacity !== host?.capacity) this.resized = true;
    if (host?.mode !== "DRAINING") return;
    for (const entry of hosts.tasksOn(name)) this.drain(entry, name);
    this.finishDraining(name);
  }

  private drain(entry: Entry, host: string): void {
    this.inbox.move(entry, "DRAINING", "Its host is draining for maintenance", (task) => task.host === host);
  }

  private finishDraining(name: string): void {
    const { hosts, pool } = this.cluster;
    const isDone = (): boolean => hosts.draining.has(name) && pool.get(name)!.placementCount === 0;
    if (!isDone()) return;
    this.inbox.chore((tx) => {
      if (isDone() && tx.host(name)?.mode === "DRAINING") tx.setHost({ name, mode: "DRAINED" });
    });
  }
}
