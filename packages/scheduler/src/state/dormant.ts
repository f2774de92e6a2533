import type { Executor, ExecutorPool } from "@schedkit/executor-selector";
import { FirstFit, type FitTest, fitsIn, type QueueTree, type Size } from "@schedkit/ordering-policy";
import type { Order } from "../options.js";
import { type Entry, expectedMs, type Group, type Job, type Shape } from "./model.js";
import { Openings } from "./openings.js";

/** Backfill leaves room unused. Past this many hosts with such room, the shapes that fit it count as open. */
const MAX_LASTING_OPENINGS = 64;

function arrivedFirst(a: Group, b: Group): boolean {
  return a.sequence < b.sequence;
}

/**
 * Shapes that need nothing but room, once there are too many to look at each after every release. Their jobs are found
 * by size instead: on the tree's shelves where jobs may overtake, and by arrival for backfill.
 */
export class Dormant {
  /** Those that the pool has refused. */
  readonly notNow: Shape[] = [];
  /** Those that backfill has passed over. */
  readonly open: Shape[] = [];
  readonly openings: Openings;
  private readonly notNowGroups = new FirstFit(arrivedFirst);
  private readonly openGroups = new FirstFit(arrivedFirst);

  constructor(
    pool: ExecutorPool<Entry>,
    private readonly tree: QueueTree<Job>,
    private readonly order: Order,
    resourceNames: readonly string[],
  ) {
    this.openings = new Openings(pool, resourceNames);
  }

  get count(): number {
    return this.notNow.length + this.open.length;
  }

  roomFreed(host: string | Executor<Entry>): void {
    if (this.notNow.length > 0 && this.order !== "strict") this.openings.add(host);
  }

  /** Does nothing unless the group's shape is dormant. */
  index(group: Group): void {
    const { shape, spec } = group;
    if (!shape?.dormant || this.order !== "backfill") return;
    group.indexed ??= this.indexOf(shape).add(group, shape.demand.size, expectedMs(spec));
  }

  /** Call before the group's shape changes, or changes its state. */
  unindex(group: Group): void {
    if (group.indexed !== undefined) this.indexOf(group.shape!).delete(group.indexed);
    group.indexed = undefined;
  }

  /** The earliest group that may have room and passes the test. */
  firstToArrive(test: FitTest): Group | undefined {
    if (this.count === 0) return undefined;
    const { rooms } = this.openings;
    const open = this.openGroups.first(test);
    const refused = this.notNowGroups.first((size, ms) => fitsInAny(size, rooms) && test(size, ms));
    return open === undefined || (refused !== undefined && arrivedFirst(refused, open)) ? refused : open;
  }

  /** False if the job must not be shelved, because it would be recalled at once, though the pool has refused it. */
  shelve(job: Job, shapes: readonly Shape[]): boolean {
    if (this.order !== "overtake" || shapes.some(({ demand }) => this.openings.mayTake(demand.size))) return false;
    this.tree.shelve(job.app!, shapes.length === 1 ? undefined : shapes.map(({ demand }) => demand.resources));
    return true;
  }

  /** Lets the first shelved job that has room compete again. */
  recall(): void {
    if (this.order === "overtake" && this.openings.count > 0) this.tree.recall(this.openings.named());
  }

  /** After a pass that has started all that it could. */
  endRound(markOpen: (shape: Shape) => void): void {
    const { notNowGroups, openings } = this;
    if (openings.count === 0) return;
    if (this.order === "backfill") {
      openings.keep((room) => notNowGroups.first((size) => fitsIn(size, room)) !== undefined);
      if (openings.count <= MAX_LASTING_OPENINGS) return;
      const { rooms } = openings;
      const fits = (size: Size): boolean => fitsInAny(size, rooms);
      for (let group = notNowGroups.first(fits); group; group = notNowGroups.first(fits)) markOpen(group.shape!);
    }
    openings.clear();
  }

  private indexOf({ state }: Shape): FirstFit<Group> {
    return state === "open" ? this.openGroups : this.notNowGroups;
  }
}

function fitsInAny(size: Size, rooms: readonly Size[]): boolean {
  for (const room of rooms) if (fitsIn(size, room)) return true;
  return false;
}
