import { type SortKey, widthOf } from "../heap/key-table.js";
import { FirstFit, type FitHandle, type FitTest, fitsIn, type Size } from "../ordering/first-fit.js";
import type { App } from "./app.js";
import type { Queue } from "./queue.js";

interface Ranked {
  readonly key: SortKey;
  readonly sequence: number;
}

function precedes(a: Ranked, b: Ranked): boolean {
  for (let column = 0; column < widthOf(a.key); column++) {
    const ours = typeof a.key === "number" ? a.key : a.key[column]!;
    const theirs = typeof b.key === "number" ? b.key : b.key[column]!;
    if (ours !== theirs) return ours < theirs;
  }
  return a.sequence < b.sequence;
}

/** A leaf's shelved applications, or the shelves of a parent's children. */
export class Shelf implements Ranked {
  readonly items = new FirstFit<App | Shelf>(precedes);
  readonly sequence: number;
  key: SortKey = 0;
  /** Its place in the parent's shelf, and the size under which it is there. */
  handle: FitHandle<App | Shelf> | undefined = undefined;
  listedSize: Size = [];

  constructor(queue: Queue) {
    this.sequence = queue.sequence;
  }
}

export function shelve(app: App, sizes: readonly Size[]): void {
  app.leaf.shelf ??= new Shelf(app.leaf);
  const { items } = app.leaf.shelf;
  app.shelved = sizes.map((size) => items.add(app, size));
  relist(app.leaf);
}

export function unshelve(app: App): void {
  if (app.shelved === undefined) return;
  for (const handle of app.shelved) app.leaf.shelf!.items.delete(handle);
  app.shelved = undefined;
  relist(app.leaf);
}

/** After a change to its key. */
export function rerankShelved({ shelved, leaf }: App): void {
  if (shelved !== undefined) for (const handle of shelved) leaf.shelf!.items.update(handle);
}

/** After a change to a queue's key. */
export function rerankShelf(queue: Queue): void {
  const { shelf, parent } = queue;
  if (shelf?.handle === undefined) return;
  shelf.key = queue.key().slice();
  parent!.shelf!.items.update(shelf.handle);
}

/** The first shelved application, in the tree's order, whose request passes the test. */
export function firstShelved(shelf: Shelf, fits: FitTest): App | undefined {
  let found: App | undefined;
  // An item is offered only if it goes before all that have been accepted.
  shelf.items.first(fits, (item) => {
    const app = item instanceof Shelf ? firstShelved(item, fits) : item;
    found = app ?? found;
    return app !== undefined;
  });
  return found;
}

/** A shelf stands in its parent's under the least of each amount that it holds. */
function relist(leaf: Queue): void {
  for (let queue = leaf; queue.parent !== undefined; queue = queue.parent) {
    const { parent } = queue;
    const shelf = queue.shelf!;
    const { least } = shelf.items;
    const { handle, listedSize } = shelf;
    if (handle !== undefined && least !== undefined && fitsIn(least, listedSize) && fitsIn(listedSize, least)) return;
    parent.shelf ??= new Shelf(parent);
    if (handle !== undefined) parent.shelf.items.delete(handle);
    shelf.handle = undefined;
    if (least === undefined) continue;
    shelf.key = queue.key().slice();
    shelf.listedSize = least;
    shelf.handle = parent.shelf.items.add(shelf, least);
  }
}
