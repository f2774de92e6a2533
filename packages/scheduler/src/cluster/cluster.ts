import type { ExecutorPool, Hold, Placement } from "@schedkit/executor-selector";
import { invalid } from "@schedkit/internal/checks";
import { type Application, QueueTree, type QueueTreeConfig } from "@schedkit/ordering-policy";
import { BySequence, type Host, type Resources, type Task, type TaskRef } from "@schedkit/task-store";
import { stopReasonOf } from "../drivers/driver.js";
import { addHooks } from "../hooks.js";
import { type Settings, treeConfigOf } from "../settings.js";
import { Admission } from "./admission.js";
import { Demands } from "./demands.js";
import { Hosts } from "./hosts.js";
import { Jobs } from "./jobs.js";
import { Labels } from "./labels.js";
import type { ActiveTask, Demand, Group, Job, Room } from "./model.js";
import { type ClusterObserver, noObservers } from "./observer.js";

/** Records a task's placement. False if that is refused, and the room is to be given back. */
export interface Assigner {
  assign(task: ActiveTask, host: string, agentId: string | undefined): boolean;
}

/**
 * What a leading scheduler knows, all of which can be rebuilt from the store. Each method leaves the pool, the queue
 * tree and the observers in agreement, at once or at the end of the `batch` that it is called in.
 */
export class Cluster {
  /** Others may ask these two, park applications and reserve room, but record nothing in them. */
  readonly pool: ExecutorPool<ActiveTask>;
  readonly tree: QueueTree<Job>;
  readonly labels: Labels | undefined;
  private readonly active = new BySequence<ActiveTask>();
  private readonly observers = noObservers();
  private readonly hosts: Hosts;
  private readonly demands: Demands;
  private readonly admission: Admission;
  private readonly jobs: Jobs;
  private sharesTime: boolean;
  private batches = 0;
  private resized = false;
  private changes = 0;
  private placed = 0;

  constructor(readonly settings: Settings) {
    const config = treeConfigOf(settings, settings.queues);
    this.sharesTime = config.shares === "time";
    this.hosts = new Hosts(settings);
    this.pool = this.hosts.pool;
    this.tree = new QueueTree(config);
    this.labels = Labels.of(config);
    this.demands = new Demands(this.hosts, settings);
    this.admission = new Admission(this.tree, settings);
    this.jobs = new Jobs(settings, this.tree, this.admission, this.observers, this.labels);
  }

  /** Rises with every change that may call for a decision. */
  get version(): number {
    return this.changes;
  }

  get taskCount(): number {
    return this.active.size;
  }

  get placedCount(): number {
    return this.placed;
  }

  /** Those that any task has asked for, in the order of a demand's `size`. */
  get resourceNames(): readonly string[] {
    return this.demands.resourceNames;
  }

  observe(observer: ClusterObserver): void {
    addHooks(this.observers, observer);
  }

  tasks(): ActiveTask[] {
    return this.active.values();
  }

  withSequence(sequence: number): ActiveTask | undefined {
    return this.active.get(sequence);
  }

  find(which: TaskRef): ActiveTask | undefined {
    if (typeof which !== "string") {
      if (typeof which?.sequence !== "number") invalid("A task", "an id or a task's record", which);
      const task = this.active.get(which.sequence);
      return task?.record === which || task?.record.id === which.id ? task : this.find(which.id);
    }
    const record = this.settings.store.task(which);
    return record && this.active.get(record.sequence);
  }

  isDraining(host: string): boolean {
    return this.hosts.isDraining(host);
  }

  /** What a task asks of the hosts of one label. */
  demandOn(record: Task, label: string): Demand {
    return this.demands.of(record, this.labels?.confine(record.spec, label));
  }

  /** Whether its queue and the site's limits let a ready group start now. */
  allows(group: Group, app: Application<Job>): boolean {
    return !group.candidate?.isHeld && this.queueAllows(group, app);
  }

  queueAllows(group: Group, app: Application<Job>): boolean {
    return app.active && this.jobs.refusalOf(group, app) === undefined;
  }

  /** Makes several changes as one, so that a job with many tasks is brought up to date once. */
  batch(change: () => void): void {
    if (this.batches++ === 0 && this.sharesTime) this.tree.setTime(this.settings.clock.now());
    try {
      change();
    } finally {
      this.batches--;
      this.settle();
    }
  }

  /** It does not compete for room until `enqueue`. Add those that were stored before this term oldest first. */
  add(record: Task, inherited: boolean): ActiveTask {
    const job = this.jobs.jobOf(record);
    // A delayed job arrives when it is due.
    if (inherited && record.status !== "THROTTLED" && record.spec.notBeforeMs === undefined)
      job.sequence ??= record.sequence;
    const task = this.jobs.enter(record, job, this.demandOn(record, job.label));
    this.active.set(task);
    this.settle();
    return task;
  }

  /** Gives an active task its latest record, whose status it has had since `sinceMs`. */
  update(task: ActiveTask, record: Task, sinceMs: number): void {
    if (stopReasonOf(record.status) !== undefined) this.refundWait(task);
    task.record = record;
    task.sinceMs = sinceMs;
    task.statusAlarm?.cancel();
    if (!record.spec.gang) return;
    const reason = stopReasonOf(record.status);
    this.jobs.setRegrouping(task, record.status === "THROTTLED" || (reason !== undefined && reason !== "killed"));
    this.settle();
  }

  /** Time spent STARTING, as in waiting for a worker, is not the tenant's. Call when that is over. */
  refundWait(task: ActiveTask): void {
    const { record, account, demand, placement } = task;
    if (!this.sharesTime || record.status !== "STARTING" || account === undefined || placement === undefined) return;
    const nowMs = this.settings.clock.now();
    this.tree.setTime(nowMs);
    this.tree.refundTime(account, demand.resources, Math.max(0, nowMs - task.sinceMs));
    task.sinceMs = nowMs;
  }

  /** `record` is its last, unless it was deleted. It keeps what it has until `remove`. */
  end(task: ActiveTask, record: Task | undefined): void {
    task.record = record ?? task.record;
    task.ended = true;
    task.statusAlarm?.cancel();
  }

  remove(task: ActiveTask): void {
    this.active.delete(task.sequence);
    this.vacate(task);
    this.jobs.leave(task);
    this.changed();
  }

  /** Lets a task compete for room, and takes back any that it has. */
  enqueue(task: ActiveTask, atFront: boolean): void {
    this.vacate(task);
    this.jobs.enqueue(task, atFront);
    this.changed();
  }

  /** Makes one of a job's ready groups its request in the queue tree. */
  offer(group: Group, app: Application<Job>): void {
    this.jobs.offer(group, app);
  }

  /** Gives reserved room to a group's first task, or to its whole gang. */
  start(group: Group, room: Room, nowMs: number, assigner: Assigner): void {
    const { job, demand } = group;
    if (!this.chargesEach(group)) this.jobs.charge(job, demand, "placements" in room ? room.placements.length : 1);
    if ("placements" in room) for (const each of room.placements) this.startFirst(group, each, nowMs, assigner);
    else this.startFirst(group, room, nowMs, assigner);
    this.settle();
  }

  /** Accounts for a task that this scheduler did not place, on the host that its record names. */
  restore(task: ActiveTask, startMs: number): void {
    const { host, ports, devices } = task.record;
    this.vacate(task);
    if (host === undefined || !this.pool.has(host)) for (const hook of this.observers.stranded) hook(task, host);
    else {
      this.jobs.chargeOn(host, task);
      this.jobs.regroup(task.job);
      if (Object.keys(ports).length > 0) task.ports = this.hosts.ports.take(host, ports);
      // Another `overhead` can change how many it needs.
      const kept = devices?.length === Math.ceil(task.demand.resources.gpu ?? 0) ? devices : undefined;
      this.seat(task, this.pool.restore(host, task.demand.request, task, kept), startMs);
    }
    this.settle();
  }

  /** Without a record, the host has been deleted. */
  setHost(name: string, before: Host | undefined, host: Host | undefined): void {
    if (host !== undefined) this.hosts.put(host);
    else for (const task of this.hosts.remove(name)) for (const hook of this.observers.stranded) hook(task, name);
    this.labels?.setHost(name, host);
    if (before?.capacity !== host?.capacity || this.labels !== undefined) this.resized = true;
    for (const hook of this.observers.hostChanged) hook(name);
    this.changed();
  }

  /** Throws, with nothing changed, if the tree refuses the config. */
  setQueues(queues: QueueTreeConfig): void {
    const config = treeConfigOf(this.settings, queues);
    this.jobs.settle();
    this.tree.setTime(this.settings.clock.now());
    this.tree.reconfigure(config);
    this.sharesTime = config.shares === "time";
    this.settings.queues = queues;
    this.jobs.queuesChanged(new Set(this.tasks().map(({ job }) => job)));
    this.changed();
  }

  /** Takes resources in a job's queue on its behalf, past all limits, until `releaseHolds`. */
  addStandIn(job: Job, resources: Resources): Application<Job> {
    const standIn = this.admission.add(job, true);
    this.tree.allocate(standIn, resources);
    return standIn;
  }

  /** Gives up what was held for a group, on hosts and in its queue. */
  releaseHolds({ demand }: Group, holds: readonly Hold<ActiveTask>[], standIn: Application<Job>): void {
    this.admission.remove(standIn);
    for (const hold of holds) {
      hold.release();
      for (const hook of this.observers.holdReleased) hook(hold.executor, demand.limited);
    }
    this.changed();
  }

  /** Something outside, such as a site's limit, has changed and may call for a decision. */
  reconsider(): void {
    this.changes++;
  }

  /** Tells the observers, when the pool has found that no host could take one of the job's groups. */
  neverFits(job: Job): void {
    for (const hook of this.observers.mayNeverFit) hook(job);
  }

  /** Whether what a task is charged may differ from its neighbour's, by its size or by its host. */
  private chargesEach(group: Group): boolean {
    return group.mixed || this.labels !== undefined;
  }

  private startFirst(group: Group, placement: Placement<ActiveTask>, nowMs: number, assigner: Assigner): void {
    const task = group.first;
    if (task === undefined) throw new RangeError("More room was reserved for a group than it has tasks");
    const { executor } = placement;
    const { portNames } = task.record.spec;
    if (this.chargesEach(group)) this.jobs.chargeOn(executor.id, task);
    this.jobs.dequeue(task, group, true);
    if (portNames?.length) task.ports = this.hosts.ports.pick(executor.id, portNames);
    this.seat(task, placement, nowMs);
    if (!assigner.assign(task, executor.id, this.hosts.agentIdOf(executor))) this.vacate(task);
  }

  private seat(task: ActiveTask, placement: Placement<ActiveTask>, startMs: number): void {
    placement.data = task;
    task.placement = placement;
    task.startMs = startMs;
    this.placed++;
    for (const hook of this.observers.placed) hook(task, placement);
  }

  /** Takes a task out of its group, or takes back its room and ports and refunds its queue. */
  private vacate(task: ActiveTask): void {
    const { group, placement, ports } = task;
    if (group !== undefined) this.jobs.dequeue(task, group, false);
    if (placement === undefined) return;
    if (ports !== undefined) this.hosts.ports.release(placement.executor.id, ports);
    task.placement = task.ports = undefined;
    this.placed--;
    this.changes++;
    placement.release();
    this.jobs.refund(task);
    for (const hook of this.observers.released) hook(task, placement);
  }

  private changed(): void {
    this.changes++;
    this.settle();
  }

  private settle(): void {
    if (this.batches > 0) return;
    if (this.resized) {
      this.resized = false;
      for (const [label, total] of this.labels?.totals ?? [[undefined, this.hosts.total]])
        this.tree.setTotal(total, label);
      this.jobs.clusterResized();
    }
    this.jobs.settle();
  }
}
