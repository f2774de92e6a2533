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
    group.indexed ??= this.indexOf(shape).add(group, shape.extent, expectedMs(spec));
  }

  /** Call before the group's shape changes, or changes its state. */
  unindex(group: Group): void {
    if (group.indexed !== undefined) this.indexOf(group.shape!).delete(group.indexed);
    group.indexed = undefined;
  }

  /** The earliest group that may have room and whose extent and run time pass the test. */
  firstToArrive(test: FitTest): Group | undefined {
    if (this.count === 0) return undefined;
    const open = this.openGroups.first(test);
    const refused = this.firstRefusedFor(this.openings.rooms, test);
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
    const { openings } = this;
    if (openings.count === 0) return;
    if (this.order === "backfill") {
      openings.keep((room) => this.firstRefusedFor([room]) !== undefined);
      if (openings.count <= MAX_LASTING_OPENINGS) return;
      const { rooms } = openings;
      for (let group = this.firstRefusedFor(rooms); group; group = this.firstRefusedFor(rooms)) markOpen(group.shape!);
    }
    openings.clear();
  }

  private firstRefusedFor(rooms: readonly Size[], test?: FitTest): Group | undefined {
    const extents = rooms.map((room) => [1, ...room]);
    return this.notNowGroups.first(
      (extent, runMs) => extents.some((room) => fitsIn(extent, room)) && (test?.(extent, runMs) ?? true),
    );
  }

  private indexOf({ state }: Shape): FirstFit<Group> {
    return state === "open" ? this.openGroups : this.notNowGroups;
  }
}
