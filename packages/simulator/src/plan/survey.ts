import { plural } from "@schedkit/internal/figures";
import type { Job, Resources, Workload } from "@schedkit/synth-workload";
import { BYTES, type Heap, HeapGuard } from "../heap.js";
import { checkLimit } from "../limits.js";
import { type History, partitionOf, type RecordedJob, type Shape } from "../site/history.js";
import { spansNodes } from "./features.js";
import { defaultNeeds, idealMsOf, isRigid, totalRunMs, widthOf, withDefaults } from "./tasks.js";

const LEAST_RECORDED_SHARE = 0.9;
const SAMPLED_JOBS = 2000;

/** What the tasks ask of one resource. */
interface Demand {
  largest: number;
  largestPerCpu: number;
  /** By the amount that each needs, the most tasks that start together. */
  readonly gangs: Map<number, number>;
  /** Amount times ms. */
  work: number;
}

/** A queue or a user. */
export interface Owner {
  readonly name: string;
  readonly index: number;
  cpuMs: number;
}

/** What one pass over the workload tells, before any run. */
export class Survey {
  readonly jobNames: string[] = [];
  readonly queues = new Map<string, Owner>();
  readonly users = new Map<string, Owner>();
  readonly demands = new Map<string, Demand>();
  firstSubmitMs = 0;
  /** That of the first job of the second half. */
  middleSubmitMs = 0;
  lastSubmitMs = 0;
  /** When all would be done if nothing waited. */
  idealEndMs = 0;
  oneProcessorTasks = true;
  hasGangs = false;
  usesDefaultNeeds = false;
  hasDeadlines = false;
  hasMasters = false;
  jobsWithoutRequestedTime = 0;
  jobsWithoutMemory = 0;
  jobsWithoutPartition = 0;
  /** Those whose features speak of their nodes together. */
  jobsWithSpanningFeatures = 0;
  /** The queue stands in for a job's partition where it has none. */
  readonly partitions = new Set<string>();
  readonly partitionsByUser = new Map<string, Set<string>>();
  /** Those that became eligible only after their submission. */
  heldJobs = 0;
  /** By the name that a dependency gives, the index of the first job that has it. */
  readonly firstDependants = new Map<string, number>();
  readonly usersByAccount = new Map<string, Set<string>>();
  /** Jobs at even steps through the workload. */
  readonly sample: Job[] = [];
  /** The most that any job must be spread over. */
  mostNodes = 1;
  mostTasksTogether = 1;
  sharesGpus = false;
  hasRecordedWaits = false;
  totalIdealMs = 0;
  /** Whether the history has the shape of each of its jobs. */
  hasShapes: boolean;
  readonly #recorded: RecordedJob[] = [];
  readonly #shapes = new WeakMap<Resources, Shape>();
  readonly #sizeIsUnknown: boolean;

  private constructor(
    readonly workload: Workload,
    private readonly queueBy: "queue" | "user",
    private readonly keepsHistory: boolean,
  ) {
    const { nodes, nodeCount, processors } = workload.cluster ?? {};
    this.#sizeIsUnknown = (nodes ?? nodeCount ?? processors) === undefined;
    this.hasShapes = this.#sizeIsUnknown;
  }

  /** The history is needed only to estimate the nodes, and to infer or check site rules. */
  static async of(workload: Workload, queueBy: "queue" | "user", keepsHistory = true, heap?: Heap): Promise<Survey> {
    checkLimit("The number of jobs", workload.jobCount, "jobsInAllRuns");
    const survey = new Survey(workload, queueBy, keepsHistory);
    const guard = new HeapGuard(heap, () => `a workload of ${plural(workload.jobCount, "job")}`);
    for await (const batch of workload.batches()) {
      // A list that grows is copied, to half as much again.
      guard.check(batch.length * BYTES.surveyedJob + survey.jobNames.length * BYTES.listedJob);
      for (const job of batch) survey.#add(job);
    }
    if (survey.jobNames.length === 0) throw new RangeError("The workload has no jobs to simulate");
    return survey;
  }

  queueOf(job: Job): Owner {
    return ownerIn(this.queues, job[this.queueBy]);
  }

  /** Each job that a later one depends on, with the name by which it does. Only earlier jobs count, so there is no cycle. */
  *prerequisites(): Generator<[index: number, name: string]> {
    if (this.firstDependants.size === 0) return;
    for (const [index, own] of this.jobNames.entries()) {
      // The number of a Slurm array stands for all of its tasks.
      for (const name of new Set([own, own.replace(/_\d+$/, "")]))
        if (index < (this.firstDependants.get(name) ?? 0)) yield [index, name];
    }
  }

  get hasMultiNodeJobs(): boolean {
    return this.mostNodes > 1;
  }

  /** What ran when on the real cluster, if the trace tells that of nearly all jobs. */
  get history(): History | undefined {
    return this.#recorded.length >= LEAST_RECORDED_SHARE * this.jobNames.length ? this.#recorded : undefined;
  }

  #add(job: Job): void {
    if (this.jobNames.push(job.name) === 1) this.firstSubmitMs = this.lastSubmitMs = job.submitMs;
    if (!(job.submitMs >= this.lastSubmitMs)) {
      throw new RangeError(`Jobs must come in order of arrival, but ${job.name} is earlier than the one before it`);
    }
    this.lastSubmitMs = job.submitMs;
    if (this.jobNames.length - 1 <= this.workload.jobCount / 2) this.middleSubmitMs = job.submitMs;
    const idealMs = idealMsOf(job);
    this.idealEndMs = Math.max(this.idealEndMs, job.submitMs + idealMs);
    if (job.requestedMs === undefined) this.jobsWithoutRequestedTime++;
    if (job.deadlineMs !== undefined) this.hasDeadlines = true;
    if (job.applicationMaster !== undefined) this.hasMasters = true;
    let hasMemory = false;
    let cpuMs = 0;
    for (const stage of job.stages) {
      const needs = withDefaults(stage.resources, defaultNeeds(this.workload));
      const runMs = totalRunMs(job, stage);
      const cpu = needs.cpu!;
      cpuMs += cpu * runMs;
      if (needs !== stage.resources) this.usesDefaultNeeds = true;
      if (needs.memory! > 0) hasMemory = true;
      if (needs.gpu !== undefined && !Number.isInteger(needs.gpu)) this.sharesGpus = true;
      if (stage.gang) this.mostTasksTogether = Math.max(this.mostTasksTogether, job.nodeCount ?? stage.taskMs.length);
      if (cpu !== 1) this.oneProcessorTasks = false;
      if (stage.gang && (stage.taskMs.length > 1 || job.nodeCount !== undefined)) this.hasGangs = true;
      for (const name in needs) if (needs[name]! > 0) this.#demand(name, needs[name]!, cpu, runMs);
    }
    if (!hasMemory) this.jobsWithoutMemory++;
    if (this.#sizeIsUnknown) this.#addGangs(job);
    this.queueOf(job).cpuMs += cpuMs;
    ownerIn(this.users, job.user).cpuMs += cpuMs;
    this.partitions.add(partitionOf(job));
    addTo(this.partitionsByUser, job.user, partitionOf(job));
    if (job.partition === undefined) this.jobsWithoutPartition++;
    if (job.features !== undefined && spansNodes(job.features)) this.jobsWithSpanningFeatures++;
    if (job.heldMs) this.heldJobs++;
    if ((this.jobNames.length - 1) % Math.ceil(this.workload.jobCount / SAMPLED_JOBS) === 0) this.sample.push(job);
    if (job.account !== undefined) addTo(this.usersByAccount, job.account, job.user);
    for (const { job: name } of job.dependencies ?? []) {
      if (!this.firstDependants.has(name)) this.firstDependants.set(name, this.jobNames.length - 1);
    }
    this.mostNodes = Math.max(this.mostNodes, job.nodeCount ?? 1);
    this.totalIdealMs += idealMs;
    if (job.recordedWaitMs === undefined) return;
    this.hasRecordedWaits = true;
    if (this.keepsHistory) this.#record(job, job.submitMs + job.recordedWaitMs, idealMs);
  }

  #record(job: Job, startMs: number, idealMs: number): void {
    this.hasShapes &&= isRigid(job);
    this.#recorded.push({
      user: job.user,
      partition: partitionOf(job),
      eligibleMs: Math.min(startMs, job.submitMs + (job.heldMs ?? 0)),
      startMs,
      endMs: startMs + Math.max(1, idealMs),
      limitMs: job.requestedMs ?? idealMs,
      cpu: widthOf(job, "cpu"),
      gpu: widthOf(job, "gpu"),
      shape: this.hasShapes ? this.#shapeOf(job) : undefined,
    });
  }

  /** Readers share equal sizes among jobs, so most jobs can share a shape too. */
  #shapeOf({ stages, nodeCount = 1 }: Job): Shape {
    const [first] = stages;
    const onDistinctNodes = nodeCount > 1;
    const known = stages.length === 1 ? this.#shapes.get(first!.resources) : undefined;
    if (known?.onDistinctNodes === onDistinctNodes && known.tasks[0]!.count === first!.taskMs.length) return known;
    const tasks = stages.map(({ resources, taskMs }) => ({
      resources: withDefaults(resources, defaultNeeds(this.workload)),
      count: taskMs.length,
    }));
    const shape = { tasks, onDistinctNodes };
    if (stages.length === 1) this.#shapes.set(first!.resources, shape);
    return shape;
  }

  /** Gang stages that may wait together count as one gang of their largest task. */
  #addGangs({ kind, stages }: Job): void {
    const mayOverlap = kind === "stream" || stages.some(({ delayMs }) => delayMs !== undefined);
    const largest = new Map<string, number>();
    let width = 0;
    for (const [index, stage] of stages.entries()) {
      if (!mayOverlap && stage.name !== stages[index - 1]?.name) {
        largest.clear();
        width = 0;
      }
      if (!stage.gang) continue;
      width += stage.taskMs.length;
      for (const [name, amount] of Object.entries(withDefaults(stage.resources, defaultNeeds(this.workload)))) {
        if (amount > (largest.get(name) ?? 0)) largest.set(name, amount);
      }
      for (const [name, amount] of largest) {
        const { gangs } = this.demands.get(name)!;
        gangs.set(amount, Math.max(width, gangs.get(amount) ?? 0));
      }
    }
  }

  #demand(name: string, amount: number, cpu: number, runMs: number): void {
    let demand = this.demands.get(name);
    if (demand === undefined) {
      demand = { largest: 0, largestPerCpu: 0, gangs: new Map(), work: 0 };
      this.demands.set(name, demand);
    }
    demand.largest = Math.max(demand.largest, amount);
    if (cpu > 0) demand.largestPerCpu = Math.max(demand.largestPerCpu, amount / cpu);
    demand.work += amount * runMs;
  }
}

function addTo(sets: Map<string, Set<string>>, key: string, item: string): void {
  if (!sets.get(key)?.add(item)) sets.set(key, new Set([item]));
}

function ownerIn(owners: Map<string, Owner>, name: string): Owner {
  let owner = owners.get(name);
  if (owner === undefined) {
    owner = { name, index: owners.size, cpuMs: 0 };
    owners.set(name, owner);
  }
  return owner;
}
