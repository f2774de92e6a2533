import type { ResolvedJob, SiteJob } from "@schedkit/ordering-policy";
import { dateOf } from "../clock/calendar.js";
import type { Cluster } from "../cluster/cluster.js";
import type { ActiveTask, Stage } from "../cluster/model.js";
import { appended } from "../lists.js";
import type { Settings } from "../settings.js";
import type { SitePolicy } from "./site-policy.js";

interface Run {
  readonly job: ResolvedJob;
  /** How many tasks `job` stands for. */
  readonly tasks: number;
  /** One for each of them that has a host. */
  hosts: string[];
}

/** What the site counts as one job: a gang, or else a single task. */
function unitOf(task: ActiveTask): Stage | ActiveTask {
  return task.record.spec.gang ? task.stage : task;
}

/** For one task, or a gang, each of whose tasks counts as a node. */
export function describeJob({ siteJobOf }: Settings, tasks: readonly ActiveTask[], kind?: string): SiteJob {
  const { record, job } = tasks[0]!;
  const { spec } = record;
  const details = siteJobOf(record);
  const { user = job.user, account, partition, qos, nice, submitMs = job.startMs, eligibleMs, gpuModel } = details;
  const { timeLimitMs = spec.timeoutMs ?? spec.requestedMs } = details;
  const resources: Record<string, number> = { node: tasks.length };
  for (const { demand } of tasks)
    for (const need of demand.needs) resources[need[0]] = (resources[need[0]] ?? 0) + need[1];
  if (gpuModel !== undefined && resources.gpu) resources[`gpu:${gpuModel}`] = resources.gpu;
  return {
    user,
    account,
    partition,
    qos,
    nice,
    resources,
    timeLimitMs: timeLimitMs === Infinity ? undefined : timeLimitMs,
    submitMs,
    eligibleMs: eligibleMs ?? Math.max(submitMs, spec.notBeforeMs ?? submitMs),
    kind,
  };
}

/** Charges the site for the tasks that have a host. */
export class SiteJobs {
  private readonly runs = new Map<Stage | ActiveTask, Run>();

  constructor(
    private readonly cluster: Cluster,
    private readonly policy: SitePolicy,
  ) {
    cluster.observe({
      placed: (task, { executor }) => this.placed(task, executor.id),
      released: (task, { executor }) => this.released(task, executor.id),
    });
  }

  /** Call before the tasks are placed, the first of which is `task`. */
  start(task: ActiveTask, job: ResolvedJob, tasks: number): void {
    if (!this.runs.has(unitOf(task))) this.begin(task, { job, tasks, hosts: [] });
  }

  isRunning(gang: Stage): boolean {
    return this.runs.has(gang);
  }

  /** The next term counts them again. */
  endAll(): void {
    for (const { job } of this.runs.values()) this.policy.end(job, this.dateMs);
    this.runs.clear();
  }

  private get dateMs(): number {
    return dateOf(this.cluster.settings.clock);
  }

  private begin(task: ActiveTask, run: Run): void {
    this.runs.set(unitOf(task), run);
    this.policy.start(run.job, this.dateMs);
  }

  private placed(task: ActiveTask, host: string): void {
    const run = this.runs.get(unitOf(task));
    if (run !== undefined && run.hosts.length < run.tasks) {
      run.hosts = appended(run.hosts, host);
      if (run.hosts.length === run.tasks) this.policy.limits.setHosts(run.job, run.hosts);
      return;
    }
    // It was placed before this term, or joins a gang that runs.
    const tasks = (run?.hosts.length ?? 0) + 1;
    const job = this.resolveSafely(task, tasks);
    if (job === undefined) return;
    if (run !== undefined) this.policy.end(run.job, this.dateMs);
    const hosts = appended(run?.hosts ?? [], host);
    this.begin(task, { job, tasks, hosts });
    this.policy.limits.setHosts(job, hosts);
  }

  /** The task runs whatever `siteJobOf` makes of it, so a fault there must not leave the cluster half changed. */
  private resolveSafely(task: ActiveTask, count: number): ResolvedJob | undefined {
    try {
      return this.policy.site.resolve(describeJob(this.cluster.settings, new Array(count).fill(task)));
    } catch (error) {
      this.cluster.settings.onError(error);
      return undefined;
    }
  }

  private released(task: ActiveTask, host: string): void {
    const unit = unitOf(task);
    const run = this.runs.get(unit);
    if (run === undefined) return;
    run.hosts.splice(run.hosts.lastIndexOf(host), 1);
    if (run.hosts.length > 0) return;
    this.runs.delete(unit);
    this.policy.end(run.job, this.dateMs);
  }
}
