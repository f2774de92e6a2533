import type { ClassLists } from "./class-lists.js";
import type { Candidate, RequestClass } from "./request-class.js";
import type { SizeIndex, ZoneTests } from "./size-index.js";

/** What an order looks for among the candidates. Its answers may become stricter as it starts them. */
export interface ArrivalVisitor extends ZoneTests {
  readonly done: boolean;
  /** The longest that a candidate of this class may be expected to run. Undefined if none is worth trying. */
  longestMs(requestClass: RequestClass): number | undefined;
  /** Says whether it has started the candidate's next task or gang. */
  visit(candidate: Candidate): boolean;
}

/** Each class's list, or the index, finds its first candidate that is short enough, however long the backlog is. */
export function walkByArrival(lists: ClassLists, index: SizeIndex, visitor: ArrivalVisitor): void {
  const firstOf = (requestClass: RequestClass, fromSlot: number): Candidate | undefined => {
    const longestMs = visitor.longestMs(requestClass);
    return longestMs === undefined ? undefined : requestClass.candidates.firstWithin(longestMs, fromSlot);
  };
  const latestFirst = lists.open.map((each) => firstOf(each, 0)).filter((each) => each !== undefined);
  latestFirst.sort((a, b) => b.sequence - a.sequence);
  let passedOver: Set<Candidate> | undefined;
  const hidden: Candidate[] = [];
  while (!visitor.done) {
    const indexed = lists.indexedCount === 0 ? undefined : index.firstToArrive(visitor);
    if (indexed !== undefined && indexed.sequence < (latestFirst.at(-1)?.sequence ?? Infinity)) {
      // The visitor's test mostly rules out one that has failed, so it leaves the index only if it comes up again.
      if (passedOver?.has(indexed)) {
        index.delete(indexed);
        hidden.push(indexed);
      } else if (!visitor.visit(indexed)) passedOver = (passedOver ?? new Set<Candidate>()).add(indexed);
      continue;
    }
    const listed = latestFirst.pop();
    if (listed === undefined) break;
    if (listed.withdrawn) continue;
    const { requestClass, slot } = listed;
    const next = firstOf(requestClass, visitor.visit(listed) ? slot : slot + 1);
    if (next) latestFirst.splice(latestFirst.findLastIndex(({ sequence }) => sequence > next.sequence) + 1, 0, next);
  }
  for (const candidate of hidden) index.add(candidate);
}
