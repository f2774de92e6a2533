import type { ExecutorPool } from "@schedkit/executor-selector";
import { TOLERANCE } from "@schedkit/internal/tolerance";
import { fitsIn, type Size } from "@schedkit/ordering-policy";
import type { Resources } from "@schedkit/task-store";
import type { ActiveTask, PoolHost } from "../cluster/model.js";
import { appended } from "../lists.js";
import { fitsInAny, sizeBy } from "../sizes.js";
import { FEW_HOSTS } from "./changed-hosts.js";
import type { RequestClass } from "./request-class.js";
import { blankResources, type Zone, type Zones } from "./zones.js";

/** Errs upwards by more than the pool or the tree rounds. */
function generous(amount: number): number {
  return amount * (1 + 10 * TOLERANCE) + 1e-6;
}

function mayHold(room: Size, size: Size): boolean {
  for (let index = 0; index < size.length; index++) if (size[index]! > generous(room[index] ?? 0)) return false;
  return true;
}

/** These rooms and one more, without any that fits in another. */
function largestOf(rooms: Size[], room: Size): Size[] {
  if (fitsInAny(room, rooms)) return rooms;
  return [...rooms.filter((other) => !fitsIn(other, room)), room];
}

/** The hosts that have gained room since indexed classes last had their chance. No other host can take one. */
export class Openings {
  private hosts: PoolHost[] = [];
  /** What `roomsIn` has worked out: for requests without constraints, which most are, and for other zones. */
  private largestAnywhere: readonly Size[] | undefined = undefined;
  private readonly largest = new Map<Zone, readonly Size[]>();

  constructor(
    private readonly pool: ExecutorPool<ActiveTask>,
    private readonly resourceNames: readonly string[],
    private readonly zones: Zones,
  ) {}

  get count(): number {
    return this.hosts.length;
  }

  /** What the zone's hosts have free, or had a few placements ago. None of these fits in another. */
  roomsIn(zone: Zone): readonly Size[] {
    if (zone === this.zones.anywhere) {
      this.largestAnywhere ??= this.measure(zone);
      return this.largestAnywhere;
    }
    const largest = this.largest.get(zone) ?? this.measure(zone);
    this.largest.set(zone, largest);
    return largest;
  }

  /** The rooms of all zones, by name. */
  named(): Resources[] {
    let rooms: Resources[] = [];
    for (const zone of this.zones.all()) {
      for (const room of this.roomsIn(zone)) {
        const byName = blankResources();
        for (let at = 0; at < room.length; at++) byName[this.resourceNames[at]!] = room[at]!;
        byName[zone.marker] = 1;
        rooms = appended(rooms, byName);
      }
    }
    return rooms;
  }

  /** True wherever the tree, given `named()`, finds that it fits. */
  mayTake({ request, zone = this.zones.anywhere }: RequestClass): boolean {
    for (const room of this.roomsIn(zone)) if (mayHold(room, request.demand.size)) return true;
    return false;
  }

  add(host: string | PoolHost): void {
    const executor = typeof host === "string" ? this.pool.get(host) : host;
    if (executor !== undefined) this.hosts = appended(this.hosts, executor);
    this.forgetRooms();
  }

  /** Many hosts are measured again only once the pool has refused something. */
  placed(): void {
    if (this.hosts.length <= FEW_HOSTS) this.forgetRooms();
  }

  refused(): void {
    this.forgetRooms();
  }

  /** Forgets the hosts, except those whose room is still wanted in one of these zones. */
  keep(zones: readonly Zone[], isWanted: (room: Size, zone: Zone) => boolean): void {
    this.hosts = (this.hosts.length > 1 ? [...new Set(this.hosts)] : this.hosts).filter((host) =>
      zones.some((zone) => {
        const room = this.roomOn(host, zone);
        return room !== undefined && isWanted(room, zone);
      }),
    );
    this.forgetRooms();
  }

  clear(): void {
    this.hosts = [];
    this.forgetRooms();
  }

  /** As `roomsIn`, but afresh, and with each host's room cut down by `trim`. */
  measure(zone: Zone, trim?: (host: PoolHost, free: Size) => Size): readonly Size[] {
    let largest: Size[] = [];
    for (const host of this.hosts) {
      const free = this.roomOn(host, zone);
      if (free === undefined) continue;
      const room = trim?.(host, free) ?? free;
      largest = largest.length === 0 ? [room] : largestOf(largest, room);
    }
    return largest;
  }

  private forgetRooms(): void {
    this.largestAnywhere = undefined;
    if (this.largest.size > 0) this.largest.clear();
  }

  private roomOn(host: PoolHost, zone: Zone): Size | undefined {
    if (!this.pool.accepts(host, zone.conditions)) return undefined;
    return sizeBy(this.resourceNames, (name) => generous(host.freeOf(name)));
  }
}
