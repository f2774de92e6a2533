import type { Scenario } from "../plan/scenarios.js";
import { cpuMsOf, idealMsOf } from "../plan/tasks.js";
import { type ExplainedJob, OUTCOMES, type Outcome, RESERVATION_ANSWERS, type Run, type Timeline } from "../results.js";
import type { ActiveJob, Attempt, Part } from "../run/active-job.js";
import { figuresOf, groupRows, jainIndex } from "./figures.js";
import { Gauge } from "./gauge.js";
import { GpuUse } from "./gpus.js";
import { JobLog, rowsOf } from "./job-log.js";
import { LongestWaits } from "./longest-waits.js";
import { quantilesOf } from "./quantiles.js";
import { Level } from "./series.js";
import { Use } from "./use.js";

const QUEUES_CHARTED = 12;
const DROPPED_KEPT = 10;
/** Stands for the partition or the account of a job that has none. */
const NONE = "(none)";

function busiestFirst<Owner extends { cpuMs: number }>(owners: Iterable<Owner>): Owner[] {
  return [...owners].sort((a, b) => b.cpuMs - a.cpuMs);
}

/** Hears of all that happens in a run, and sums it up. */
export class Recorder {
  readonly longestWaits = new LongestWaits(({ queue }) => this.#queues[queue.index]!.usedShare);
  jobsSubmitted = 0;
  jobsEnded = 0;
  nodeFailures = 0;
  readonly log: JobLog;
  readonly #originMs: number;
  readonly #cluster: Gauge;
  readonly #queues: Gauge[];
  readonly #partitions: Use | undefined;
  readonly #accounts: Use | undefined;
  readonly #gpus: GpuUse | undefined;
  readonly #waitingJobs = new Level();
  readonly #waitingTasks = new Level();
  /** Amount times ms, for each limiting resource of each queue or user in turn. */
  readonly #heldByQueue: Float64Array;
  readonly #heldByUser: Float64Array;
  /** By job. */
  readonly #doneCpuMs: Float64Array;
  readonly #dropped: ExplainedJob[] = [];
  readonly #work = { submittedCpuMs: 0, completedCpuMs: 0, droppedCpuMs: 0 };
  #unsuitedJobs = 0;
  /** When a job last ended, counted from the start of the run. */
  #lastMs = 0;
  /** The same, of those that finished or ran at all. */
  #spanMs = 0;

  constructor(
    private readonly scenario: Scenario,
    private readonly now: () => number,
  ) {
    const { survey, cluster, queuePlan, slurm } = scenario;
    const { queues, measures } = queuePlan;
    const { limiting, capacity } = cluster;
    const unitShares = (measured: readonly string[]): number[] =>
      limiting.map((name) => (measured.includes(name) && capacity[name]! > 0 ? 1 / capacity[name]! : 0));
    const queueShares = unitShares(measures);
    const charted = new Set(busiestFirst(queues).slice(0, QUEUES_CHARTED));
    const queueNames = queues.map(({ name }) => name);
    this.#originMs = now();
    this.log = new JobLog(survey.jobNames, queueNames, [...survey.users.keys()]);
    this.#cluster = new Gauge(unitShares(limiting), 1, true);
    this.#queues = queues.map((queue) => new Gauge(queueShares, queue.guarantee, charted.has(queue)));
    this.#heldByQueue = new Float64Array(queues.length * limiting.length);
    this.#doneCpuMs = new Float64Array(survey.jobNames.length);
    this.#heldByUser = new Float64Array(survey.users.size * limiting.length);
    if (slurm || survey.jobsWithoutPartition < this.log.length) this.#partitions = new Use(cluster, this.log);
    if (slurm || survey.usersByAccount.size > 0) this.#accounts = new Use(cluster, this.log);
    if (limiting.includes("gpu")) this.#gpus = new GpuUse(cluster);
  }

  submitted(active: ActiveJob): void {
    const { index, job } = active;
    const log = this.log;
    this.jobsSubmitted++;
    log.queue[index] = active.queue.index;
    log.user[index] = active.user;
    log.submitMs[index] = active.submitMs;
    log.deadlineMs[index] = active.deadlineMs;
    log.idealMs[index] = idealMsOf(job);
    log.recordedSubmitMs[index] = job.submitMs;
    log.recordedWaitMs[index] = job.recordedWaitMs ?? Number.NaN;
    log.recordedDurationMs[index] = job.durationMs;
    for (const stage of job.stages) {
      log.tasks[index]! += stage.taskMs.length;
      this.#work.submittedCpuMs += cpuMsOf(job, stage);
    }
    this.#partitions?.submitted(active, job.partition ?? NONE);
    this.#accounts?.submitted(active, job.account ?? NONE);
    active.backlog = this.#waitingJobs.value;
    this.#waitingJobs.change(this.#elapsedMs(), 1);
    this.longestWaits.arrived(active);
  }

  asked(part: Part): void {
    this.#move(part, 0, part.count);
  }

  withdrawn(part: Part): void {
    this.#move(part, 0, -part.count);
  }

  taskStarted(attempt: Attempt, node: string): void {
    this.#move(attempt.part, 1, 0);
    this.#gpus?.started(this.#elapsedMs(), attempt, node);
  }

  jobStarted(active: ActiveJob): void {
    this.log.startMs[active.index] = this.now();
    this.#waitingJobs.change(this.#elapsedMs(), -1);
    this.longestWaits.started(active, this.now() - active.submitMs);
  }

  taskFinished(attempt: Attempt): void {
    const { part, startMs } = attempt;
    this.#gpus?.stopped(this.#elapsedMs(), attempt);
    this.#move(part, -1, -1);
    this.#doneCpuMs[part.jobIndex]! += this.#charge(part, startMs);
  }

  /** A master's time counts as use of the cluster, and not as its job's work. */
  masterFinished(attempt: Attempt): void {
    const { part, startMs } = attempt;
    this.#gpus?.stopped(this.#elapsedMs(), attempt);
    this.#move(part, -1, -1);
    this.#charge(part, startMs);
  }

  /** It waits again. */
  taskLost(attempt: Attempt): void {
    const { part, startMs } = attempt;
    this.#gpus?.stopped(this.#elapsedMs(), attempt);
    this.#move(part, -1, 0);
    this.log.lostCpuMs[part.jobIndex]! += this.#charge(part, startMs);
  }

  preempted({ jobIndex, bundle }: Part): void {
    this.log.preemptions[jobIndex]! += bundle;
  }

  ended(active: ActiveJob, outcome: Outcome): void {
    const { index, job } = active;
    const log = this.log;
    this.jobsEnded++;
    this.#lastMs = this.#elapsedMs();
    if (active.started || outcome === "finished") this.#spanMs = this.#lastMs;
    log.outcome[index] = OUTCOMES.indexOf(outcome);
    if (active.refused) log.reservation[index] = RESERVATION_ANSWERS.indexOf("refused");
    else if (active.reserves && active.started) log.reservation[index] = RESERVATION_ANSWERS.indexOf("promised");
    if (!active.started) this.#waitingJobs.change(this.#lastMs, -1);
    if (outcome === "finished") {
      log.endMs[index] = this.now();
      if (!active.started) log.startMs[index] = this.now();
      this.#work.completedCpuMs += this.#doneCpuMs[index]!;
      return;
    }
    if (active.unsuited) this.#unsuitedJobs++;
    log.lostCpuMs[index]! += this.#doneCpuMs[index]!;
    for (const part of active.partsAndMaster) if (part.state === "asked") this.#move(part, 0, -part.unfinished);
    for (const stage of job.stages) this.#work.droppedCpuMs += cpuMsOf(job, stage);
    if (this.#dropped.length < DROPPED_KEPT) this.#dropped.push({ ...log.row(index), reason: active.reason! });
  }

  result(): Run {
    const { setup, survey, cluster, queuePlan, slurm } = this.scenario;
    const { limiting, capacity } = cluster;
    const log = this.log;
    const shareOf = (held: number, resource: number): number =>
      held / capacity[limiting[resource]!]! / this.#spanMs || 0;
    const [overall, waits] = figuresOf(
      log,
      new Uint32Array(log.length).map((_, row) => row),
      0,
    );
    const held = limiting.map(() => 0);
    for (const [at, amount] of this.#heldByQueue.entries()) held[at % limiting.length]! += amount;
    const utilisations = held.map(shareOf);
    const busiest = utilisations.indexOf(Math.max(...utilisations));
    const figuresBy = (column: Uint32Array, heldBy: Float64Array) => {
      const rows = groupRows(column, heldBy.length / limiting.length);
      return ({ name, index }: { name: string; index: number }) => ({
        name,
        ...(rows[index]!.length === log.length ? overall : figuresOf(log, rows[index]!, 0)[0]),
        utilisation: Math.max(...limiting.map((_, at) => shareOf(heldBy[index * limiting.length + at]!, at))),
      });
    };
    const ofQueue = figuresBy(log.queue, this.#heldByQueue);
    const queues = busiestFirst(queuePlan.queues).map((queue) => ({
      ...ofQueue(queue),
      guarantee: queue.guarantee,
      guaranteeMet: this.#queues[queue.index]!.guaranteeMet,
    }));
    const [spanMs, endMs] = [this.#spanMs, this.#lastMs];
    const gpuTypes = this.#gpus?.result(spanMs, endMs) ?? [];
    return {
      ...setup,
      ...overall,
      utilisation: utilisations[busiest]!,
      fairness: jainIndex(queues.map(({ guaranteeMet }) => guaranteeMet)),
      nodeFailures: this.nodeFailures,
      unsuitedJobs: this.#unsuitedJobs,
      fragmentedGpus: gpuTypes.reduce((sum, { gpus, fragmentation }) => sum + gpus * fragmentation, 0),
      capacity,
      resource: limiting[busiest]!,
      utilisationByResource: Object.fromEntries(limiting.map((name, index) => [name, utilisations[index]!])),
      work: this.#work,
      queues,
      users: busiestFirst(survey.users.values()).map(figuresBy(log.user, this.#heldByUser)),
      partitions: this.#partitions?.asPartitions(spanMs, endMs) ?? [],
      accounts: this.#accounts?.asAccounts(spanMs, endMs, slurm?.targetsOf(this.#accounts.names)) ?? [],
      gpuTypes,
      longestWaits: this.longestWaits.waits.map(({ index, ...why }) => ({ ...log.row(index), ...why })),
      dropped: this.#dropped,
      waitQuantilesMs: quantilesOf(waits),
      timeline: this.#timeline(),
      jobResults: rowsOf(log),
    };
  }

  #timeline(): Timeline {
    const endMs = this.#lastMs;
    const { used } = this.#cluster.series!;
    used.reach(endMs);
    return {
      startMs: this.#originMs,
      stepMs: used.stepMs,
      used: used.means(endMs),
      waitingJobs: this.#waitingJobs.series.means(endMs),
      waitingTasks: this.#waitingTasks.series.means(endMs),
      queues: busiestFirst(this.scenario.queuePlan.queues).flatMap(({ name, index }) => {
        const { series } = this.#queues[index]!;
        return series ? { name, used: series.used.means(endMs), wanted: series.wanted.means(endMs) } : [];
      }),
    };
  }

  #elapsedMs(): number {
    return this.now() - this.#originMs;
  }

  /** Changes how many of the part's tasks run, and how many wait or run. */
  #move(part: Part, running: number, active: number): void {
    const { queueIndex, bundle } = part;
    const { amounts } = part.size;
    const atMs = this.#elapsedMs();
    this.#queues[queueIndex]!.change(atMs, amounts, running, active);
    this.#cluster.change(atMs, amounts, running, active);
    if (running !== 0) {
      this.#partitions?.change(atMs, part, running);
      this.#accounts?.change(atMs, part, running);
    }
    if (active === running) return;
    this.#waitingTasks.change(atMs, (active - running) * bundle);
    this.#gpus?.waits(atMs, part, active - running);
  }

  /** Books an attempt that ends now, and returns its processor time. */
  #charge({ queueIndex, user, size: { amounts } }: Part, startMs: number): number {
    const runMs = this.now() - startMs;
    const { length } = amounts;
    for (let resource = 0; resource < length; resource++) {
      this.#heldByQueue[queueIndex * length + resource]! += amounts[resource]! * runMs;
      this.#heldByUser[user * length + resource]! += amounts[resource]! * runMs;
    }
    return amounts[0]! * runMs;
  }
}
