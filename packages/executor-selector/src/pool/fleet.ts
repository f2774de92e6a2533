import { checkKeys, checkName, checkNumber, checkObject, show, unknownName } from "../checks.js";
import { getOrCreate } from "../maps.js";
import { DEDICATED, readAttributes, valuesOf } from "../model/attributes.js";
import type { Demand } from "../model/demand.js";
import { type Group, Groups } from "../model/group.js";
import { Member } from "../model/member.js";
import { Reservation } from "../model/reservation.js";
import {
  addExactly,
  amountAt,
  atLeastZero,
  Dimensions,
  readResources,
  type Vector,
  widen,
  zeroVector,
} from "../model/resources.js";
import { Catalogue } from "../search/catalogue.js";
import { ExecutorIndex, type Order } from "../search/executor-index.js";
import { COLUMNS } from "../search/layout.js";
import type { Attributes, Executor, ExecutorChanges, ExecutorSpec, Mode, Resources, Stats } from "../types.js";

const MODES: readonly Mode[] = ["active", "draining", "drained"];
const CHANGE_KEYS = ["capacity", "attributes", "mode", "stats", "statsAtMs"];
const SPEC_KEYS = ["id", ...CHANGE_KEYS];

/** Every executor, least loaded first and the unavailable last, for finding the one that comes closest to a request. */
const LOAD_ORDER: Order = {
  score: (member) => (member.available ? member.utilisation : Infinity),
  vector: (member) => member.size,
};

function larger<Data>(dimension: number, a: Member<Data>, b: Member<Data>): Member<Data> {
  return amountAt(b.size, dimension) > amountAt(a.size, dimension) ? b : a;
}

function readStats(stats: Stats): Stats {
  checkObject("stats", stats);
  const copy = { ...stats };
  for (const name in copy) if (!Number.isFinite(copy[name])) checkNumber(`${show(name)} in stats`, copy[name]);
  return copy;
}

function readChanges(id: string, { capacity, attributes, mode, stats, statsAtMs }: ExecutorChanges): ExecutorChanges {
  if (mode !== undefined && !MODES.includes(mode)) throw unknownName("mode", mode, MODES);
  if (statsAtMs !== undefined) {
    checkNumber("statsAtMs", statsAtMs);
    if (!stats) throw new TypeError("statsAtMs must come with stats");
  }
  return {
    capacity: capacity === undefined ? undefined : readResources(`the capacity of ${id}`, capacity),
    attributes: attributes === undefined ? undefined : readAttributes(attributes),
    mode,
    stats: stats === undefined || stats === null ? stats : readStats(stats),
    statsAtMs,
  };
}

/** The executors and what is reserved on them. Keeps totals, groups and indexes in step; decides nothing. */
export class Fleet<Data = unknown> {
  readonly dimensions = new Dimensions();
  readonly members: Member<Data>[] = [];
  readonly byId = new Map<string, Member<Data>>();
  readonly catalogue: Catalogue;
  readonly totalSize: Vector = zeroVector();
  /** Counts active executors only. */
  readonly totalRoom: Vector = zeroVector();
  activeCount = 0;
  /** Grows when the set of executors, a capacity or an attribute changes. */
  version = 0;
  private readonly sizeCarries = zeroVector();
  private readonly roomCarries = zeroVector();
  private readonly groups = new Groups();
  /** By dimension, once asked for. */
  private readonly largestMembers = new Map<number, Member<Data>>();
  private sequence = 0;

  constructor(
    strategyOrder: Order,
    readonly now: () => number,
  ) {
    this.catalogue = new Catalogue(this.members, [strategyOrder, LOAD_ORDER], this.totalSize);
  }

  find(executor: string | Executor): Member<Data> | undefined {
    if (!(executor instanceof Member)) return this.byId.get(executor as string);
    return this.members[executor.slot] === executor ? executor : undefined;
  }

  require(id: string): Member<Data> {
    const member = this.byId.get(id);
    if (member === undefined) throw new RangeError(`The pool has no executor ${show(id)}`);
    return member;
  }

  /** The group whose counts matter to the demand, if any do. */
  limitedGroup(demand: Demand): Group | undefined {
    return demand.limits.length === 0 ? undefined : this.groups.named(demand.request.group!);
  }

  /** An executor with the most of one resource. The fleet must not be empty. */
  largest(dimension: number): Member<Data> {
    return getOrCreate(this.largestMembers, dimension, () => this.members.reduce((a, b) => larger(dimension, a, b)));
  }

  add(spec: ExecutorSpec): Member<Data> {
    checkKeys("an executor", spec, SPEC_KEYS);
    checkName("An executor's id", spec.id);
    if (this.byId.has(spec.id))
      throw new RangeError(`The pool already has an executor ${show(spec.id)}; ids must be unique`);
    checkObject("capacity", spec.capacity);
    const changes = readChanges(spec.id, spec);
    const member = new Member<Data>(spec.id, this.dimensions);
    this.apply(member, changes, changes.capacity && this.dimensions.capacityVector(changes.capacity));
    member.slot = this.members.push(member) - 1;
    this.byId.set(member.id, member);
    this.count(member, 1);
    this.catalogue.enrol(member);
    this.version++;
    return member;
  }

  update(member: Member<Data>, given: ExecutorChanges): void {
    checkKeys("an executor's changes", given, CHANGE_KEYS);
    const changes = readChanges(member.id, given);
    const size = changes.capacity && this.dimensions.capacityVector(changes.capacity);
    const resized = size !== undefined && size !== member.size;
    // Attributes decide which indexes hold an executor, and so do resources beyond the usual.
    const moves = changes.attributes !== undefined || (resized && size.length + member.size.length > 2 * COLUMNS);
    if (moves) this.catalogue.withdraw(member);
    this.count(member, -1);
    this.apply(member, changes, size);
    this.count(member, 1);
    if (moves) this.catalogue.enrol(member);
    if (changes.attributes || resized) this.version++;
    ExecutorIndex.touch(member);
  }

  remove(member: Member<Data>): void {
    while (member.newest !== undefined) this.release(member.newest);
    this.count(member, -1);
    this.catalogue.withdraw(member);
    const last = this.members.pop()!;
    if (last !== member) {
      this.members[member.slot] = last;
      last.slot = member.slot;
    }
    this.byId.delete(member.id);
    for (const [dimension, holder] of this.largestMembers) if (holder === member) this.largestMembers.delete(dimension);
    this.version++;
  }

  /** Takes the room without asking whether it is there. */
  reserve(member: Member<Data>, demand: Demand, data: Data, held = false): Reservation<Data> {
    const reservation = new Reservation(this, member, demand, data);
    reservation.held = held;
    reservation.sequence = ++this.sequence;
    reservation.older = member.newest;
    if (member.newest !== undefined) member.newest.newer = reservation;
    member.newest = reservation;
    if (!held) member.lastPlacementSequence = reservation.sequence;
    if (demand.request.group !== undefined) this.groups.named(demand.request.group).join(reservation);
    this.book(reservation, 1);
    return reservation;
  }

  /** Like `reserve`, for a demand that may name resources that the executor does not have. */
  impose(member: Member<Data>, demand: Demand, data: Data, held: boolean): Reservation<Data> {
    if (demand.unknownResource) {
      this.dimensions.register(Object.keys(demand.request.resources));
      demand.resolve();
    }
    this.widen(member, demand.vector.length);
    return this.reserve(member, demand, data, held);
  }

  release(reservation: Reservation<Data>): void {
    const { executor: member, older, newer } = reservation;
    if (older !== undefined) older.newer = newer;
    if (newer !== undefined) newer.older = older;
    else member.newest = older;
    reservation.older = reservation.newer = undefined;
    reservation.released = true;
    const group = reservation.countedIn;
    group?.leave(reservation);
    if (group?.watched) this.catalogue.reopen(group, member);
    this.book(reservation, -1);
  }

  private book({ executor: member, demand, held, sequence }: Reservation<Data>, step: 1 | -1): void {
    const { room } = member;
    const { vector } = demand;
    const active = member.mode === "active";
    for (let dimension = 0; dimension < vector.length; dimension++) {
      if (vector[dimension] === 0) continue;
      const before = room[dimension]!;
      const change = -step * vector[dimension]!;
      const exact = member.changeRoom(dimension, change);
      if (!active) continue;
      const after = room[dimension]!;
      if (exact && before >= 0 && after >= 0) addExactly(this.totalRoom, this.roomCarries, dimension, change);
      else this.replaceInTotalRoom(dimension, before, after);
    }
    if (!held) {
      member.placementCount += step;
      if (demand.weightless) member.weightlessCount += step;
      if (sequence > member.statsSequence) member.unreportedCount += step;
    }
    ExecutorIndex.touch(member);
  }

  private replaceInTotalRoom(dimension: number, before: number, after: number): void {
    addExactly(this.totalRoom, this.roomCarries, dimension, -atLeastZero(before));
    addExactly(this.totalRoom, this.roomCarries, dimension, atLeastZero(after));
  }

  private widen(member: Member<Data>, length: number): void {
    for (const vector of [member.room, this.totalRoom, this.roomCarries, this.totalSize, this.sizeCarries])
      widen(vector, length);
  }

  private apply(member: Member<Data>, changes: ExecutorChanges, size: Vector | undefined): void {
    const { capacity, attributes, mode, stats } = changes;
    if (capacity && size) this.resize(member, capacity, size);
    if (attributes) this.relabel(member, attributes);
    if (mode) member.mode = mode;
    if (stats !== undefined) {
      member.stats = stats ?? undefined;
      member.statsAtMs = stats ? (changes.statsAtMs ?? this.now()) : undefined;
      member.statsSequence = this.sequence;
      member.unreportedCount = 0;
    }
  }

  private resize(member: Member<Data>, capacity: Resources, size: Vector): void {
    member.capacity = capacity;
    const before = member.size;
    member.size = size;
    this.widen(member, size.length);
    for (let dimension = 0; dimension < member.room.length; dimension++) {
      member.changeRoom(dimension, -amountAt(before, dimension));
      member.changeRoom(dimension, amountAt(size, dimension));
    }
    for (const [dimension, holder] of this.largestMembers) {
      if (holder !== member) this.largestMembers.set(dimension, larger(dimension, holder, member));
      else if (amountAt(size, dimension) < amountAt(before, dimension)) this.largestMembers.delete(dimension);
    }
  }

  private relabel(member: Member<Data>, attributes: Attributes): void {
    const reservations = member.reservations();
    for (const each of reservations) each.countedIn?.leave(each);
    member.attributes = attributes;
    member.dedicated = valuesOf(attributes, DEDICATED).length > 0;
    for (const each of reservations) {
      if (each.countedIn === undefined) continue;
      each.countedIn.join(each);
      each.countedIn.reopenings++;
    }
  }

  private count({ size, room, mode }: Member<Data>, step: 1 | -1): void {
    if (mode === "active") this.activeCount += step;
    for (let dimension = 0; dimension < size.length; dimension++) {
      addExactly(this.totalSize, this.sizeCarries, dimension, step * size[dimension]!);
      if (mode === "active")
        addExactly(this.totalRoom, this.roomCarries, dimension, step * atLeastZero(room[dimension]!));
    }
  }
}
