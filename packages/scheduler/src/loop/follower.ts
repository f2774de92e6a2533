import { messageOf } from "@schedkit/internal/show";
import { type Change, isActive, type Task } from "@schedkit/task-store";
import { lastEventMs } from "../clock/calendar.js";
import type { Cluster } from "../cluster/cluster.js";
import type { ActiveTask } from "../cluster/model.js";
import type { Controllers } from "../controllers/controllers.js";
import { stopReasonOf } from "../drivers/driver.js";
import type { Dispatcher } from "./dispatcher.js";

/** Makes the cluster agree with each committed record, whoever wrote it, and tells the controllers and the dispatcher. */
export class Follower {
  private loading = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly dispatcher: Dispatcher,
    private readonly controllers: Controllers,
  ) {}

  load(): void {
    const { store } = this.cluster.settings;
    this.loading = true;
    this.follow([
      ...store.hosts().map((after): Change => ({ kind: "host", key: after.name, before: undefined, after })),
      ...store.tasks().map((after): Change => ({ kind: "task", key: after.id, before: undefined, after })),
    ]);
    this.loading = false;
  }

  follow(changes: readonly Change[]): void {
    const { cluster } = this;
    const { clock, onError } = cluster.settings;
    const nowMs = clock.now();
    cluster.batch(() => {
      for (const change of changes) {
        try {
          if (change.kind === "task") this.followTask(change.before, change.after, nowMs);
          else if (change.kind === "host") cluster.setHost(change.key, change.before, change.after);
        } catch (cause) {
          onError(new Error(`Cannot schedule with ${change.kind} ${change.key}: ${messageOf(cause)}`, { cause }));
        }
      }
    });
  }

  remove(task: ActiveTask): void {
    this.cluster.remove(task);
    if (task.run === "launched") this.dispatcher.review(task);
  }

  private followTask(before: Task | undefined, record: Task | undefined, nowMs: number): void {
    const { cluster, controllers } = this;
    const { hooks } = controllers;
    for (const hook of hooks.recordChanged) hook(before, record);
    let task = before !== undefined && isActive(before.status) ? cluster.withSequence(before.sequence) : undefined;
    const active = record !== undefined && isActive(record.status);
    // A store that catches up with its journal can show an id that has been deleted and used again as one change.
    if (task !== undefined && (!active || record.sequence !== task.sequence)) {
      this.end(task, record?.sequence === task.sequence ? record : undefined);
      task = undefined;
    }
    if (!active) return;
    if (task === undefined) {
      task = cluster.add(record, this.loading);
      for (const hook of hooks.taskAdded) hook(task);
    }
    cluster.update(task, record, this.loading ? lastEventMs(cluster.settings.clock, record) : nowMs);
    if (record.status === "PENDING") controllers.offer(task);
    else if (record.status !== "THROTTLED") this.followPlaced(task, before);
    for (const hook of hooks.taskChanged) hook(task);
  }

  private followPlaced(task: ActiveTask, before: Task | undefined): void {
    const { cluster } = this;
    const { record, placement } = task;
    const assigned = before?.status === "PENDING" && record.status === "ASSIGNED";
    // The driver is taken to have a task that this scheduler did not launch.
    if (before === undefined || (before.status === "PENDING" && !assigned)) {
      task.run = "launched";
      task.unconfirmed = this.loading;
    }
    if (placement === undefined || placement.executor.id !== record.host)
      cluster.restore(task, lastEventMs(cluster.settings.clock, record, "ASSIGNED"));
    if (assigned || stopReasonOf(record.status) !== undefined) this.dispatcher.review(task);
  }

  private end(task: ActiveTask, record: Task | undefined): void {
    const { hooks } = this.controllers;
    this.cluster.end(task, record);
    for (const hook of hooks.taskEnded) hook(task);
    if (hooks.keepsRoom.some((hook) => hook(task))) this.dispatcher.review(task);
    else this.remove(task);
  }
}
