import type { Cluster } from "../../cluster/cluster.js";
import type { Demand } from "../../cluster/model.js";
import { amountOf } from "../../resources.js";
import { DEVICE_RESOURCE } from "../devices.js";
import { neededUnits } from "../units.js";
import type { Need, Timeline } from "./timeline.js";

const MAX_HOST_SETS = 1024;

/** The hosts that meet some constraints, such as a partition. */
export class HostSet {
  readonly indexes: Int32Array;
  /** Set if there is just one, as where a cluster's processors are one pool. That needs no search among hosts. */
  readonly soleHost: Timeline | undefined;
  private readonly members: ReadonlySet<Timeline>;
  private readonly overlapping = new WeakMap<HostSet, boolean>();
  private readonly within = new WeakMap<HostSet, boolean>();

  constructor(readonly timelines: readonly Timeline[]) {
    this.indexes = Int32Array.from(timelines, ({ index }) => index);
    this.soleHost = timelines.length === 1 ? timelines[0] : undefined;
    this.members = new Set(timelines);
  }

  has(timeline: Timeline): boolean {
    return this.members.has(timeline);
  }

  overlaps(other: HostSet): boolean {
    if (other === this) return true;
    let overlaps = this.overlapping.get(other);
    if (overlaps === undefined) {
      overlaps = other.timelines.some((each) => this.members.has(each));
      this.overlapping.set(other, overlaps);
    }
    return overlaps;
  }

  isWithin(other: HostSet): boolean {
    let isWithin = this.within.get(other);
    if (isWithin === undefined) {
      isWithin = this.timelines.every((each) => other.members.has(each));
      this.within.set(other, isWithin);
    }
    return isWithin;
  }
}

/** A demand as a plan sees it. */
export class Shape implements Need {
  readonly amounts: Float64Array;
  readonly onDevices: number;
  readonly mostPerHost: number;
  readonly limitGroup: string | undefined;

  constructor(
    demand: Demand,
    readonly hosts: HostSet,
    readonly madeBy: Shapes,
  ) {
    this.amounts = new Float64Array(demand.size.map(neededUnits));
    this.onDevices = neededUnits(amountOf(demand.resources, DEVICE_RESOURCE));
    this.mostPerHost = Math.min(demand.mostPerHost, Number.MAX_SAFE_INTEGER);
    this.limitGroup = demand.request.request.group;
  }
}

/** Works out each demand's shape once. It lasts until the hosts change. */
export class Shapes {
  private readonly hostSets = new Map<string, HostSet>();

  constructor(
    private readonly cluster: Cluster,
    private readonly timelines: readonly Timeline[],
  ) {}

  of(demand: Demand): Shape {
    if (demand.shape instanceof Shape && demand.shape.madeBy === this) return demand.shape;
    const shape = new Shape(demand, this.hostsFor(demand), this);
    demand.shape = shape;
    return shape;
  }

  private hostsFor({ conditions, needs }: Demand): HostSet {
    const names = needs.map(([name]) => name);
    const key = JSON.stringify([names, conditions?.request.constraints, conditions?.request.resources]);
    let hosts = this.hostSets.get(key);
    if (hosts === undefined) {
      const { pool } = this.cluster;
      const request = conditions ?? pool.prepare({ resources: {} });
      const suits = ({ host }: Timeline): boolean =>
        names.every((name) => amountOf(host.capacity, name) > 0) && pool.couldEverFit(request, host.id);
      hosts = new HostSet(this.timelines.filter(suits));
      if (this.hostSets.size >= MAX_HOST_SETS) this.hostSets.clear();
      this.hostSets.set(key, hosts);
    }
    return hosts;
  }
}
