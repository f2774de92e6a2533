import type { Refusal } from "@schedkit/executor-selector";
import type { Application, QueueTree } from "@schedkit/ordering-policy";
import type { Cluster } from "../cluster/cluster.js";
import { type Group, isEndless, type Job } from "../cluster/model.js";
import { addHooks, type Hooks } from "../hooks.js";
import { SiteOrder } from "../site/site-order.js";
import { type ArrivalVisitor, walkByArrival } from "./arrival-walk.js";
import { Candidate, Request, type RequestClass } from "./request-class.js";
import { FEW_CLASSES, RequestClasses, type ReservedRoom } from "./request-classes.js";
import { ArrivalOrderIndex, QueueOrderIndex, SizeIndex } from "./size-index.js";

const INDEXES = { never: SizeIndex, "in-queue-order": QueueOrderIndex, "by-arrival": ArrivalOrderIndex };

/** How later jobs go ahead of one that does not fit: never, by `nextCandidate` itself, or by `walkByArrival`. */
export type Overtaking = keyof typeof INDEXES;

/** Keeps an index of its own over the candidates. */
export interface CandidateObserver {
  added?(candidate: Candidate): void;
  removed?(candidate: Candidate): void;
}

/**
 * The groups that wait for nothing but room and their turn. It follows the cluster by itself, and offers only what
 * may fit, so that the cost of an event does not grow with the backlog.
 */
export class Waiting {
  private readonly tree: QueueTree<Job>;
  private readonly index: SizeIndex;
  private readonly classes: RequestClasses;
  private readonly observers: Hooks<CandidateObserver> = { added: [], removed: [] };
  /** If there is one, it says who is next, and the tree only who is allowed. */
  private readonly siteOrder: SiteOrder | undefined;
  private added = 0;
  /** Whether the classes that plainly do not fit have been parked since room was last taken or freed. */
  private swept = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly overtaking: Overtaking,
    wake: () => void,
  ) {
    const { site } = cluster.settings;
    const onEased = (): void => {
      cluster.reconsider();
      wake();
    };
    this.tree = cluster.tree;
    this.siteOrder = site && new SiteOrder(cluster, site, onEased);
    this.index = new INDEXES[site && overtaking === "in-queue-order" ? "never" : overtaking](cluster);
    this.classes = new RequestClasses(cluster, this.index);
    cluster.observe({
      groupReady: (group, app) => this.add(group, app),
      groupWithdrawn: (group) => this.remove(group),
      released: ({ demand, record }, { executor }) =>
        this.classes.roomFreed(executor, demand.limited, demand.conditions !== undefined || isEndless(record.spec)),
      holdReleased: (host, limited) => this.classes.roomFreed(host, limited, true),
      hostChanged: (name) => this.classes.hostChanged(name),
    });
  }

  observe(observer: CandidateObserver): void {
    addHooks(this.observers, observer);
  }

  /** Whether the pool has refused any request for now. */
  get anyParked(): boolean {
    const { parked, indexedParked } = this.classes.lists;
    return parked.length + indexedParked.length > 0;
  }

  /** Whether a pass could start anything. */
  get anyOpen(): boolean {
    const { open, indexedCount } = this.classes.lists;
    return open.length + indexedCount > 0;
  }

  /** In the order of becoming ready. */
  candidates(): Candidate[] {
    return [...this.classes.all()].flatMap((each) => each.candidates.all()).sort((a, b) => a.sequence - b.sequence);
  }

  /** Takes in what has come free since the last round. */
  beginRound(): void {
    this.swept = false;
    this.classes.beginRound();
  }

  /** After a pass that has started all that it could. */
  endRound(): void {
    this.index.endRound(this.classes.indexAsOpen);
  }

  /** As `anyOpen`, but it parks what plainly does not fit, which in a full cluster spares the tree all work. */
  anyMayFit(): boolean {
    const { open } = this.classes.lists;
    for (let last = open.at(-1); last; last = open.at(-1)) if (!this.classes.parkIfTooLarge(last)) return true;
    return this.anyOpen;
  }

  /** The first in the tree's order that may fit, or that others have to wait for. Undefined if nothing can fit. */
  nextCandidate(): Candidate | undefined {
    if (this.siteOrder !== undefined) return this.anyMayFit() ? this.firstAtSite(this.siteOrder) : undefined;
    while (this.anyMayFit()) {
      this.index.recall();
      const app = this.tree.next();
      if (app === undefined) break;
      const candidate = this.firstWorthTrying(app.data);
      if (candidate === undefined) this.park(app);
      else if (candidate.group === app.data.offered) return candidate;
      // The tree's limits have yet to see this request.
      else this.cluster.offer(candidate.group, app);
    }
    return undefined;
  }

  /** Whether it is still the one that `nextCandidate` would give, if that gave any. */
  isFirst(candidate: Candidate): boolean {
    return this.siteOrder ? this.firstAtSite(this.siteOrder) === candidate : this.tree.next() === candidate.app;
  }

  /** Call before the candidate's next task or its gang is placed. */
  starting(candidate: Candidate): void {
    this.siteOrder?.starting(candidate);
  }

  /** When time alone may change the order. */
  nextReviewMs(nowMs: number): number {
    return this.siteOrder?.nextReviewMs(nowMs) ?? Infinity;
  }

  stop(): void {
    this.siteOrder?.stop();
  }

  /** False if the pool has refused the class, and nothing that could help has happened since. */
  mayFit(requestClass: RequestClass): boolean {
    return this.classes.mayFit(requestClass);
  }

  /** As `mayFit`, and by what is free in all. */
  mayFitNow(requestClass: RequestClass): boolean {
    const { state, request, candidates } = requestClass;
    if (candidates.size === 0 || !this.mayFit(requestClass)) return false;
    return state === "open" ? this.classes.fitsInTotal(request) : this.index.openings.mayTake(requestClass);
  }

  /** Reserves room in the pool for one of the class, or else parks the class. */
  reserve(requestClass: RequestClass): ReservedRoom | undefined {
    const room = this.classes.reserve(requestClass);
    if (room !== undefined) this.swept = false;
    return room;
  }

  /** Why the pool does not take the class. Undefined if it is open. */
  refusalOf(requestClass: RequestClass): Refusal | undefined {
    return this.classes.refusalOf(requestClass);
  }

  /** Whether the pool would refuse the class for now. One that is behind a job that waits may not have been tried. */
  lacksRoom(requestClass: RequestClass): boolean {
    const { state, indexing, request } = requestClass;
    if (state === "open") return !this.classes.fitsInTotal(request);
    return state === "parked" && (indexing !== "indexed" || this.refusalOf(requestClass) !== undefined);
  }

  /** Nobody waits for a parked class until a service ends or a host changes. */
  setOutOfReach(requestClass: RequestClass): void {
    requestClass.outOfReach = true;
    this.classes.keepOutOfIndex(requestClass);
  }

  /**
   * Visits the request of each job that is not parked, in the tree's order, until `visit` returns false. Without a site,
   * all jobs are in one partition.
   */
  walkInQueueOrder(visit: (candidate: Candidate) => boolean | "skip-partition"): void {
    if (this.siteOrder !== undefined) {
      this.siteOrder.walk((candidate) => (candidate.neverFits ? "skip-alike" : visit(candidate)));
      return;
    }
    this.tree.walk(({ data: { offered } }) => {
      const candidate = offered && Candidate.of(offered);
      return candidate === undefined || visit(candidate) === true;
    });
  }

  /** Visits the candidates that the visitor may start, in the order of becoming ready. */
  walkByArrival(visitor: ArrivalVisitor): void {
    const { lists, indexAsOpen } = this.classes;
    walkByArrival(lists, this.index, visitor);
    if (lists.open.length <= FEW_CLASSES) return;
    for (const each of lists.open.filter(({ indexing }) => indexing === "indexable")) indexAsOpen(each);
  }

  /** The candidates of the tree's first jobs, parked ones included. */
  firstInQueueOrder(jobs: number): Candidate[] {
    const { tree } = this;
    const found: Candidate[] = [];
    if (this.siteOrder !== undefined) {
      this.walkInQueueOrder((candidate) => found.push(candidate) < jobs);
      return found;
    }
    let seen = 0;
    for (const { request } of this.classes.lists.allParked()) tree.wake(request.key);
    this.index.recallFirst(jobs);
    tree.walk(({ data: job }) => {
      for (const candidate of job.groups.map(Candidate.of)) if (candidate !== undefined) found.push(candidate);
      return ++seen < jobs;
    });
    return found;
  }

  private add(group: Group, app: Application<Job>): void {
    const candidate = new Candidate(group, app, this.classes.classOf(new Request(group)), this.added++);
    group.candidate = candidate;
    candidate.requestClass.candidates.add(candidate);
    this.index.add(candidate);
    this.siteOrder?.add(candidate);
    for (const hook of this.observers.added) hook(candidate);
  }

  private remove(group: Group): void {
    const candidate = Candidate.of(group);
    if (candidate === undefined) return;
    const { requestClass } = candidate;
    group.candidate = undefined;
    this.index.delete(candidate);
    this.siteOrder?.remove(candidate);
    requestClass.candidates.remove(candidate);
    if (requestClass.candidates.size === 0) this.classes.delete(requestClass);
    for (const hook of this.observers.removed) hook(candidate);
  }

  private firstWorthTrying({ groups }: Job): Candidate | undefined {
    for (const group of groups) {
      const candidate = Candidate.of(group);
      if (candidate !== undefined && this.isWorthTrying(candidate.requestClass)) return candidate;
    }
    return undefined;
  }

  private firstAtSite(order: SiteOrder): Candidate | undefined {
    let first: Candidate | undefined;
    order.walk((candidate) => {
      if (!this.isWorthTrying(candidate.requestClass)) return "skip-alike";
      first = candidate;
      return false;
    });
    return first;
  }

  /** Whether it may fit, or others have to wait for it. */
  private isWorthTrying(requestClass: RequestClass): boolean {
    if (this.mayFit(requestClass)) return true;
    return requestClass.state === "parked" && this.overtaking !== "in-queue-order" && !requestClass.outOfReach;
  }

  /** Sets a job aside until it may have room. All of its classes have just been refused, or cannot be waited for. */
  private park(app: Application<Job>): void {
    const { classes } = this;
    const wanted = app.data.groups
      .map((group) => Candidate.of(group)?.requestClass)
      .filter((each) => each !== undefined);
    if (!this.shelve(app, wanted)) this.addToWaitList(app, wanted);
    if (this.swept) return;
    // Taking all that plainly does not fit out of the tree's order at once is cheaper than meeting them one by one.
    this.swept = true;
    for (const each of classes.lists.open.toReversed()) classes.parkIfTooLarge(each);
  }

  private shelve(app: Application<Job>, wanted: readonly RequestClass[]): boolean {
    const { classes } = this;
    if (classes.lists.indexedCount === 0) return false;
    if (!wanted.every((each) => each.state === "parked" && each.waitsForOneHost)) return false;
    if (!this.index.shelve(app, wanted)) return false;
    for (const each of wanted) {
      if (each.indexing === "indexed") continue;
      // Nothing would wake its wait lists again.
      classes.reopen(each);
      classes.park(each);
    }
    return true;
  }

  /** Jobs that wait for the same classes share a list. */
  private addToWaitList(app: Application<Job>, wanted: readonly RequestClass[]): void {
    const name = wanted.map(({ request }) => request.key).join("|");
    for (const each of wanted) {
      if (each.indexing === "indexed") this.classes.keepOutOfIndex(each);
      if (wanted.length > 1) each.sharedLists = (each.sharedLists ?? new Set<string>()).add(name);
    }
    this.tree.park(app, name);
  }
}
