import type { OrderPolicy, Place } from "../order.js";
import type { Planning } from "../plan/start.js";
import { FreshPlan } from "./fresh-plan.js";
import { KeptPlan } from "./kept-plan.js";

function nextMultiple(fromMs: number, intervalMs: number): number {
  return intervalMs === 0 ? fromMs : Math.ceil(fromMs / intervalMs) * intervalMs;
}

/** As in Slurm: the front of each partition is tried at every change, and the jobs behind it only in a round. */
function inRounds(planning: Planning): Place {
  const { depth, backfillIntervalMs, site } = planning.cluster.settings;
  const hasFronts = site !== undefined && backfillIntervalMs > 0;
  /** The round that changes so far are waiting for. */
  let dueMs = Infinity;
  return (pass) => {
    const { nowMs } = pass;
    const roundMs = Math.min(dueMs, nextMultiple(nowMs, backfillIntervalMs));
    dueMs = Infinity;
    if (!planning.plan.hasReservations(nowMs) && pass.startInOrder() === undefined && !pass.full) return;
    const isRound = nowMs >= roundMs;
    const plan = new FreshPlan(planning, pass, depth, depth);
    if (!pass.full) plan.run(isRound ? "all" : "fronts");
    // The front of a partition may be further back than a round looks.
    if (isRound && plan.wasCutShort && hasFronts && !pass.full)
      new FreshPlan(planning, pass, depth, depth).run("fronts");
    if (isRound && !pass.full) return;
    dueMs = roundMs;
    pass.againAtMs = Math.min(pass.againAtMs, roundMs);
  };
}

/** Conservative backfill: a job goes ahead only if that delays no job before it. */
export const conservative: OrderPolicy = {
  // It finds later jobs by itself, in the queue tree's order.
  overtaking: "never",
  plansAhead: true,
  usesRunTimes: true,
  create(cluster, waiting, plan) {
    const planning = { cluster, waiting, plan };
    if (cluster.settings.depth < Infinity) return inRounds(planning);
    const kept = new KeptPlan(planning);
    return (pass) => kept.place(pass);
  },
};
