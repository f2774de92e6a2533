import type { QueueTree } from "@schedkit/ordering-policy";
import type { Dormant } from "./dormant.js";
import type { Group, Job, Shape } from "./model.js";

const NO_GROUPS: readonly Group[] = [];

/** The shapes that have ready groups, by state. The dormant ones are in `Dormant`'s lists instead. */
export class ShapeLists {
  readonly open: Shape[] = [];
  readonly notNow: Shape[] = [];
  readonly never: Shape[] = [];

  constructor(
    private readonly tree: QueueTree<Job>,
    private readonly dormant: Dormant,
  ) {}

  get count(): number {
    return this.open.length + this.notNow.length + this.never.length + this.dormant.count;
  }

  add(shape: Shape, state: Shape["state"], dormant = false): void {
    shape.state = state;
    shape.dormant = dormant;
    shape.index = this.listOf(shape).push(shape) - 1;
  }

  remove(shape: Shape): void {
    const list = this.listOf(shape);
    const last = list.pop()!;
    if (last === shape) return;
    list[shape.index] = last;
    last.index = shape.index;
  }

  /** Its groups are indexed for as long as it is dormant, and its jobs leave their shelves when it no longer is. */
  move(shape: Shape, state: Shape["state"], dormant = false): void {
    const groups = shape.dormant || dormant ? shape.groups.all() : NO_GROUPS;
    for (const group of groups) this.dormant.unindex(group);
    this.remove(shape);
    this.add(shape, state, dormant);
    for (const group of groups) {
      if (dormant) this.dormant.index(group);
      else this.tree.unpark(group.job.app!);
    }
  }

  private listOf({ state, dormant }: Shape): Shape[] {
    if (state === "never") return this.never;
    const { open, notNow } = dormant ? this.dormant : this;
    return state === "open" ? open : notNow;
  }
}
