/**
 * Turns a function that assigns fields to `this` into a constructor of plain objects. They differ from a literal's in
 * two ways in V8. Once a literal's objects have outlived a collection, as they do while a cluster fills, all later ones
 * go straight among the old objects, which halves the speed of writes. And a constructor's objects have no spare room.
 */
export function plainConstructor<Fields, Args extends unknown[]>(
  assign: (this: { -readonly [Field in keyof Fields]: Fields[Field] }, ...args: Args) => void,
): new (
  ...args: Args
) => Fields {
  assign.prototype = Object.prototype;
  return assign as unknown as new (
    ...args: Args
  ) => Fields;
}
