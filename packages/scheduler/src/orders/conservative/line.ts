import { Candidate } from "../../waiting/request-class.js";
import type { Pass } from "../pass.js";
import type { Planning } from "../plan/start.js";

/** Of a job's equal tasks that start one by one, so many have room booked. */
const MAX_BOOKED_TASKS = 20;

/** With `fronts`, a candidate that has to wait is the last of its partition to get a turn. */
export type Reach = "all" | "fronts";

/** How many starts of a candidate are planned. */
export function plannedStarts({ group }: Candidate): number {
  return group.spec.gang ? 1 : Math.min(group.size, MAX_BOOKED_TASKS);
}

/**
 * Gives the candidates turns in the queue tree's order. One that has `started` gets another turn when the order next
 * comes to it, and one that `waits` gets none.
 */
export function takeTurns(
  { cluster, waiting, plan }: Planning,
  pass: Pass,
  turn: (candidate: Candidate) => "started" | "waits" | "last",
  reach: Reach = "all",
): void {
  const waits = new Set<Candidate>();
  let again = true;
  const visit = ({ group: offered }: Candidate): boolean | "skip-partition" => {
    const { job } = offered;
    let isWaiting = false;
    for (const group of job.groups) {
      const candidate = Candidate.of(group);
      if (candidate === undefined || candidate.neverFits) continue;
      if (waits.has(candidate)) {
        isWaiting = true;
        continue;
      }
      // Those that were promised room start by that.
      if (group.spec.reserve) continue;
      if (group !== offered && !cluster.allows(group, candidate.app)) continue;
      if (plan.limits.wouldBreakPromise(group, pass.nowMs)) continue;
      const outcome = turn(candidate);
      if (outcome === "last" || pass.full) return false;
      if (outcome === "started") {
        again = job.offered !== undefined;
        return !again;
      }
      waits.add(candidate);
      isWaiting ||= !candidate.neverFits;
    }
    return reach === "fronts" && isWaiting ? "skip-partition" : true;
  };
  while (again) {
    again = false;
    waiting.walkInQueueOrder(visit);
  }
}

/** Has the pool say why a job waits, which preemption goes by, and whether it can ever start. */
export function askPool({ waiting }: Planning, { requestClass }: Candidate): void {
  if (waiting.mayFit(requestClass)) waiting.reserve(requestClass)?.release();
}
