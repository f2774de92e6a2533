import type { Refusal } from "@schedkit/executor-selector";
import type { Application, FitHandle, Size } from "@schedkit/ordering-policy";
import { type Demand, expectedMs, type Group, type Job, type PoolHost } from "../cluster/model.js";
import type { PendingReason } from "../pending-reason.js";
import { extentOf } from "../sizes.js";
import { ArrivalList } from "./arrival-list.js";
import type { Zone } from "./zones.js";

/** What is placed at once: one task, or a gang. */
export class Request {
  /** Equal requests have equal keys. */
  readonly key: string;
  /** That of its first task. */
  readonly demand: Demand;
  readonly count: number;
  /** The members of a gang whose members differ. */
  readonly members: readonly Demand[] | undefined;

  constructor(group: Group) {
    this.members = group.mixed ? group.tasks().map(({ demand }) => demand) : undefined;
    this.demand = this.members?.[0] ?? group.demand;
    this.count = group.spec.gang ? group.size : 1;
    const { key } = this.demand;
    this.key = this.members?.map((member) => member.key).join("+") ?? (this.count === 1 ? key : this.count + key);
  }

  /** Whether its size alone says where it fits. */
  get isPlain(): boolean {
    return this.demand.conditions === undefined && this.members === undefined;
  }
}

/** The candidates that make one request. If one of them does not fit, none does. Only `waiting/` changes it. */
export class RequestClass {
  /** The request's `count`, and then its demand's `size`. */
  readonly extent: Size;
  readonly candidates = new ArrivalList<Candidate>();
  /** It is `open` until the pool refuses it, and `parked` from then until a change that could help. */
  state: "open" | "parked" | "never" = "open";
  /** While it is `indexed`, releases do not open it. Its candidates are found in the size index instead. */
  indexing: "indexable" | "indexed" | "unindexable";
  /** Its place in the list of classes in its state. */
  slot = 0;
  /** The pool's latest word on it, if that is still current. */
  refusal: Refusal | undefined = undefined;
  /** It would not fit even once every task that can end had ended, so nobody waits for it. */
  outOfReach = false;
  /** The tree's wait lists of jobs that wait for this class or another. */
  sharedLists: Set<string> | undefined = undefined;
  /** How often room had come free when it was last refused. */
  refusedAt = -1;
  /** The round in which a few known hosts opened it. No other host can take it in that round. */
  openedInRound = -1;
  /** The version of the hosts at which it was last known to fit the empty cluster. */
  feasibleAt = -1;
  /** The order's: where room is being kept for the next to start. */
  reservedOn: PoolHost | undefined = undefined;

  constructor(
    readonly request: Request,
    /** Where its size alone says whether it fits. Without one it cannot be indexed. */
    readonly zone: Zone | undefined,
  ) {
    this.extent = extentOf(request.count, request.demand.size);
    this.indexing = zone === undefined ? "unindexable" : "indexable";
  }

  /** Just after it has been refused, at most this many of its request's tasks fit. */
  get mostThatFit(): number {
    const { count } = this.request;
    const gang = this.refusal?.reasons.find((reason) => reason.kind === "gang");
    return Math.min(count - 1, gang?.available ?? count);
  }

  /** Only such a class can stay indexed when refused, since what a single host has free tells whether it fits. */
  get waitsForOneHost(): boolean {
    return this.indexing !== "unindexable" && this.request.count === 1;
  }
}

/** What a site's rules say of a candidate. */
export interface Standing {
  /** It will never be allowed. */
  readonly never: boolean;
  /** It is not allowed now. */
  readonly isHeld: boolean;
  readonly reason: PendingReason | undefined;
  /** Counts its next task or its gang against the site's limits, until what this returns is called. */
  supposeStarted?(): () => void;
}

/** A group that is ready to be placed. If it is withdrawn and becomes ready again, it is another candidate. */
export class Candidate {
  readonly expectedMs: number;
  /** Its place in its class's list, and in the size index. */
  slot = 0;
  indexed: FitHandle<Candidate> | undefined = undefined;
  /** The order's: since when room has been kept for its next task. */
  reservedSinceMs: number | undefined = undefined;
  standing: Standing | undefined = undefined;

  static of({ candidate }: Group): Candidate | undefined {
    return candidate instanceof Candidate ? candidate : undefined;
  }

  constructor(
    readonly group: Group,
    readonly app: Application<Job>,
    readonly requestClass: RequestClass,
    /** Rises in the order of becoming ready. */
    readonly sequence: number,
  ) {
    this.expectedMs = expectedMs(group.spec);
  }

  get withdrawn(): boolean {
    return this.group.candidate !== this;
  }

  get neverFits(): boolean {
    return this.requestClass.state === "never" || this.standing?.never === true;
  }

  get isHeld(): boolean {
    return this.standing?.isHeld === true;
  }
}
