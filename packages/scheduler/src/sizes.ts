// V8 lays a list of numbers out in one of several ways, by how it was made and what it holds, and compiles code again
// for each that it meets. Sizes that are made here all have the same layout.
import { fitsIn, type Size } from "@schedkit/ordering-policy";

const FRACTIONS = [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5];

/** The amount of each of these resources. */
export function sizeBy(names: readonly string[], amountOf: (name: string) => number): Size {
  const size = FRACTIONS.slice(0, names.length);
  for (let index = 0; index < names.length; index++) size[index] = amountOf(names[index]!);
  return size;
}

/** A number of tasks, and then the size of each. */
export function extentOf(count: number, size: Size): Size {
  const extent = FRACTIONS.slice(0, size.length + 1);
  extent[0] = count;
  for (let index = 0; index < size.length; index++) extent[index + 1] = size[index]!;
  return extent;
}

export function fitsInAny(size: Size, rooms: readonly Size[]): boolean {
  for (const room of rooms) if (fitsIn(size, room)) return true;
  return false;
}
