import type { Application, QueueTree } from "@schedkit/ordering-policy";
import type { Task } from "@schedkit/task-store";
import { queuePathOf } from "../queue-changes.js";
import type { Settings } from "../settings.js";
import type { Job } from "./model.js";

/** Enters jobs in the queue tree. Those past a queue's `maxApplications` wait outside, in order of arrival. */
export class Admission {
  /** By queue and user: if the first is refused, so are the rest. */
  private readonly outside = new Map<string, { jobs: Job[]; next: number }>();
  private admitted = 0;
  private someoneLeft = false;

  constructor(
    private readonly tree: QueueTree<Job>,
    private readonly settings: Settings,
  ) {}

  /** A task that names no queue goes in its role's, or else in `default`. */
  queueOf({ spec, job }: Task, isRunners: boolean): string {
    if (spec.queue !== undefined) return isRunners ? queuePathOf(spec.queue) : spec.queue;
    const queue = queuePathOf(job.role);
    return this.settings.queues && this.tree.refusal(queue)?.reason === "unknown-queue" ? "default" : queue;
  }

  /** Gives the job its `app` or its `refusal`. A job that already runs is past all limits. */
  admit(job: Job, running: boolean): Application<Job> | undefined {
    const waited = job.refusal !== undefined;
    if (this.enter(job, running) || waited || job.refusal?.never) return job.app;
    const key = JSON.stringify([job.queue, job.user]);
    const line = this.outside.get(key);
    if (line === undefined) this.outside.set(key, { jobs: [job], next: 0 });
    else line.jobs.push(job);
    return undefined;
  }

  add(job: Job, running: boolean): Application<Job> {
    const { queue, user, label, master, startMs, sequence, spec } = job;
    return this.tree.add({
      id: String(this.admitted++),
      queue,
      user,
      label,
      master: master?.spec.resources,
      priority: spec.priority === 0 ? undefined : spec.priority,
      weight: spec.weight,
      startMs,
      deadlineMs: spec.deadlineMs,
      recovering: running,
      sequence,
      data: job,
    });
  }

  remove(app: Application<Job>): void {
    this.tree.remove(app);
    this.someoneLeft = this.outside.size > 0;
  }

  forgetRefusals(): void {
    this.outside.clear();
  }

  /** Lets in those for whom there is a place now. */
  refill(onAdmitted: (job: Job) => void): void {
    if (!this.someoneLeft) return;
    this.someoneLeft = false;
    for (const [key, line] of this.outside) {
      for (let job = line.jobs[line.next]; job !== undefined; job = line.jobs[++line.next]) {
        if (job.state === "retired" || job.app !== undefined) continue;
        if (!this.enter(job, false)) break;
        onAdmitted(job);
      }
      if (line.next === line.jobs.length) this.outside.delete(key);
      else if (line.next * 2 > line.jobs.length) this.outside.set(key, { jobs: line.jobs.slice(line.next), next: 0 });
    }
  }

  private enter(job: Job, running: boolean): boolean {
    job.refusal = this.settings.queues && this.tree.refusal(job.queue, job.user, job.label);
    if (job.refusal !== undefined && (!running || job.refusal.reason === "unknown-queue")) return false;
    job.refusal = undefined;
    job.app = this.add(job, running);
    return true;
  }
}
