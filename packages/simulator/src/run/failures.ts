import type { MaintenanceMode } from "@schedkit/task-store";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";
import { checkLimit } from "../limits.js";
import type { Recorder } from "../measure/recorder.js";
import type { Scenario } from "../plan/scenarios.js";
import type { Jobs } from "./jobs.js";
import type { World } from "./world.js";

/**
 * Fails nodes as a Poisson process. The draws do not depend on the schedule, so every policy meets the same failures.
 * A failed node is DRAINED, not deleted, so that the scheduler does not take a wide job for one that never fits.
 */
export function failNodes(
  { failures, cluster, survey, setup }: Scenario,
  byPool: readonly Jobs[],
  recorder: Recorder,
  { clock, onError }: World,
): void {
  if (failures === undefined) return;
  const meanGapMs = failures.everyMs / cluster.nodeCount;
  const spanMs = (survey.idealEndMs - survey.firstSubmitMs) / Math.min(1, setup.rate);
  checkLimit("The expected number of node failures", spanMs / meanGapMs, "nodeFailures");
  const generator = mersenne(failures.seed);
  let nextMs = clock.now();
  const planNext = (): void => {
    nextMs -= meanGapMs * Math.log1p(-uniformFloat64(generator));
    clock.at(Math.ceil(nextMs), fail, { background: true, late: true });
  };
  const fail = (): void => {
    const node = Math.floor(uniformFloat64(generator) * cluster.nodeCount);
    const name = cluster.nameOf(node);
    const jobs = byPool[cluster.pools.findIndex((pool) => pool.has(node))]!;
    const { store } = jobs;
    const setMode = (mode: MaintenanceMode): void => {
      store.write((tx) => tx.setHost({ name, mode })).catch(onError);
    };
    const allSubmitted = recorder.jobsSubmitted === survey.jobNames.length;
    planNext();
    // The last jobs may need more nodes than are ever up at once, so an idle cluster is left to recover.
    if (store.host(name)!.mode === "DRAINED" || (allSubmitted && jobs.running === 0)) return;
    recorder.nodeFailures++;
    setMode("DRAINED");
    jobs.lose(store.tasks({ hosts: [name] }));
    clock.at(clock.now() + failures.repairMs, () => setMode("NONE"));
  };
  planNext();
}
