// Once there are too many classes to look at each after every release, the candidates of those that need nothing but
// room in a zone are found by size. How depends on who may go ahead of a job that has to wait.
import { type Application, FirstFit, type FitHandle, type FitTest, type Size } from "@schedkit/ordering-policy";
import type { Cluster } from "../cluster/cluster.js";
import type { Job, PoolHost } from "../cluster/model.js";
import { extentOf, fitsInAny } from "../sizes.js";
import { Openings } from "./openings.js";
import type { Candidate, RequestClass } from "./request-class.js";
import { marked, type Zone, Zones } from "./zones.js";

/** Backfill leaves room unused. Past this many hosts with such room, the classes that fit it count as open. */
const MAX_LASTING_OPENINGS = 64;

export interface ZoneTests {
  /**
   * A test by extent and run time, for requests that need nothing but room in this zone. With `openings`, it is for
   * single tasks that no other host can take.
   */
  mayStartIn(zone: Zone, openings: Openings | undefined): FitTest;
}

/** Where nobody may go ahead, only the first job is ever tried, so there is nothing to find. */
export class SizeIndex {
  readonly openings: Openings;
  readonly zones: Zones;

  constructor(protected readonly cluster: Cluster) {
    this.zones = new Zones(cluster.pool);
    this.openings = new Openings(cluster.pool, cluster.resourceNames, this.zones);
  }

  /** Does nothing unless the candidate's class is indexed. */
  add(_candidate: Candidate): void {}

  /** Call before the candidate's class changes its state. */
  delete(_candidate: Candidate): void {}

  roomFreed(_host: string | PoolHost): void {}

  /** A class has been parked, and is not in the index. */
  parkedUnindexed(_requestClass: RequestClass): void {}

  /** Whether it takes a job that waits only for these parked classes out of the tree's order. */
  shelve(_app: Application<Job>, _wanted: readonly RequestClass[]): boolean {
    return false;
  }

  /** Lets the first shelved job that has room compete again. */
  recall(): void {}

  /** Lets the first shelved jobs compete again, whether or not they have room. */
  recallFirst(_jobs: number): void {}

  /** The earliest candidate that may have room, and whose extent and run time pass the test. */
  firstToArrive(_visitor: ZoneTests): Candidate | undefined {
    return undefined;
  }

  /** After a pass that has started all that it could. */
  endRound(_indexAsOpen: (requestClass: RequestClass) => void): void {}
}

/** Finds them in the queue tree's order, on its shelves. */
export class QueueOrderIndex extends SizeIndex {
  override roomFreed(host: string | PoolHost): void {
    this.openings.add(host);
  }

  override parkedUnindexed({ request }: RequestClass): void {
    this.cluster.tree.sleep(request.key);
  }

  override shelve(app: Application<Job>, wanted: readonly RequestClass[]): boolean {
    // It would be recalled at once, though the pool has refused it.
    if (wanted.some((each) => this.openings.mayTake(each))) return false;
    this.cluster.tree.shelve(
      app,
      wanted.map(({ request, zone }) => marked(request.demand.resources, zone)),
    );
    return true;
  }

  override recall(): void {
    if (this.openings.count > 0) this.cluster.tree.recall(this.openings.named());
  }

  override recallFirst(jobs: number): void {
    const { tree, pool } = this.cluster;
    const everything = [this.zones.all().reduce(marked, pool.capacity)];
    for (let left = jobs; left > 0 && tree.recall(everything) !== undefined; left--);
  }

  override endRound(): void {
    if (this.openings.count > 0) this.openings.clear();
  }
}

function arrivedFirst(a: Candidate, b: Candidate): boolean {
  return a.sequence < b.sequence;
}

function earlier(a: Candidate | undefined, b: Candidate | undefined): Candidate | undefined {
  return a === undefined || (b !== undefined && arrivedFirst(b, a)) ? b : a;
}

/** The indexed candidates of each zone that has any. */
class ByZone extends Map<Zone, FirstFit<Candidate>> {
  addTo(zone: Zone, candidate: Candidate): void {
    const candidates = this.get(zone) ?? new FirstFit(arrivedFirst);
    this.set(zone, candidates);
    candidate.indexed = candidates.add(candidate, candidate.requestClass.extent, candidate.expectedMs);
  }

  deleteFrom(zone: Zone, handle: FitHandle<Candidate>): void {
    const candidates = this.get(zone);
    candidates?.delete(handle);
    if (candidates?.least === undefined) this.delete(zone);
  }
}

/** Finds them in the order of becoming ready. */
export class ArrivalOrderIndex extends SizeIndex {
  private readonly open = new ByZone();
  private readonly parked = new ByZone();

  override add(candidate: Candidate): void {
    const { requestClass, withdrawn, indexed } = candidate;
    const { indexing, zone } = requestClass;
    if (indexing === "indexed" && zone && !withdrawn && !indexed) this.sideOf(requestClass).addTo(zone, candidate);
  }

  override delete(candidate: Candidate): void {
    const { requestClass, indexed } = candidate;
    if (indexed && requestClass.zone) this.sideOf(requestClass).deleteFrom(requestClass.zone, indexed);
    candidate.indexed = undefined;
  }

  override roomFreed(host: string | PoolHost): void {
    this.openings.add(host);
  }

  override firstToArrive(visitor: ZoneTests): Candidate | undefined {
    let first: Candidate | undefined;
    const { openings } = this;
    for (const [zone, candidates] of this.open)
      first = earlier(first, candidates.first(visitor.mayStartIn(zone, undefined)));
    for (const zone of this.parked.keys()) {
      first = earlier(first, this.firstParkedFor(zone, openings.roomsIn(zone), visitor.mayStartIn(zone, openings)));
    }
    return first;
  }

  override endRound(indexAsOpen: (requestClass: RequestClass) => void): void {
    const { openings } = this;
    if (openings.count === 0) return;
    const zones = [...this.parked.keys()];
    openings.keep(zones, (room, zone) => this.firstParkedFor(zone, [room]) !== undefined);
    if (openings.count <= MAX_LASTING_OPENINGS) return;
    for (const zone of zones) {
      const next = (): Candidate | undefined => this.firstParkedFor(zone, openings.roomsIn(zone));
      for (let each = next(); each; each = next()) indexAsOpen(each.requestClass);
    }
    openings.clear();
  }

  private firstParkedFor(zone: Zone, rooms: readonly Size[], test?: FitTest): Candidate | undefined {
    if (rooms.length === 0) return undefined;
    const extents = rooms.map((room) => extentOf(1, room));
    return this.parked
      .get(zone)
      ?.first((extent, runMs) => fitsInAny(extent, extents) && (test?.(extent, runMs) ?? true));
  }

  private sideOf({ state }: RequestClass): ByZone {
    return state === "open" ? this.open : this.parked;
  }
}
