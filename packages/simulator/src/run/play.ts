import { plural } from "@schedkit/internal/figures";
import { Scheduler, VirtualClock } from "@schedkit/scheduler";
import type { Job } from "@schedkit/synth-workload";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";
import { BYTES, type Heap, HeapGuard } from "../heap.js";
import { checkLimit } from "../limits.js";
import type { JobLog } from "../measure/job-log.js";
import { Recorder } from "../measure/recorder.js";
import type { Pool } from "../plan/pool.js";
import { atRate, type Scenario } from "../plan/scenarios.js";
import { siteJobOf } from "../plan/slurm-rules.js";
import type { Run } from "../results.js";
import { ActiveJob } from "./active-job.js";
import { Admission } from "./admission.js";
import { failNodes } from "./failures.js";
import { Jobs } from "./jobs.js";
import { LATE, openStore, schedulerSettings, type World } from "./world.js";

/** Between stretches of this many steps, promises settle and progress is reported. */
const STRETCH = 10_000;

/** The run goes on when what this returns has settled. */
export type OnProgress = (jobsDone: number, activeTasks: number) => unknown;

export interface Played {
  readonly run: Run;
  readonly log: JobLog;
}

function startScheduler(scenario: Scenario, pool: Pool, jobs: Jobs, world: World): Promise<Scheduler<number>> {
  return Scheduler.start({
    ...scenario.scheduling,
    ...schedulerSettings(world),
    store: jobs.store,
    driver: jobs,
    hosts: scenario.pooled ? [pool.asOneHost(scenario.windows)] : pool.hosts(scenario.windows),
    siteJobOf: scenario.scheduling.site && ((task) => siteJobOf(jobs.activeOf(task)!)),
    isMaster: scenario.master || scenario.survey.hasMasters ? (task) => jobs.isMaster(task) : undefined,
    onNeverFits(tasks, { kind, message }) {
      const active = jobs.activeOf(tasks[0]!);
      if (active === undefined) return;
      active.unsuited = kind === "site";
      if (kind === "reservation") jobs.askWithoutPromise(active);
      else if (kind === "placement" && scenario.cluster.labels.length > 0) {
        // A queue config may give a job its label.
        const label = active.job.nodeLabel ?? (scenario.setup.queueConfig === undefined ? "" : undefined);
        active.unsuited = !pool.hasTypeFor(tasks[0]!.spec.resources, active.constraints, label);
        jobs.drop(active, "never-fits", `Among the nodes that its label allows: ${message}`);
      } else jobs.drop(active, "never-fits", message);
    },
  });
}

function activeTasksIn(byPool: readonly Jobs[]): number {
  return byPool.reduce((sum, { storedTasks }) => sum + storedTasks, 0);
}

function guardOf(heap: Heap | undefined, { setup }: Scenario, recorder: Recorder, byPool: readonly Jobs[]): HeapGuard {
  const describe = (): string => {
    const jobs = recorder.jobsSubmitted - recorder.jobsEnded;
    const active = ` with ${plural(jobs, "job")} and ${plural(activeTasksIn(byPool), "task")} waiting or running at once`;
    return `a run on ${plural(setup.nodes, "node")}${jobs > 0 ? active : ""}`;
  };
  const reserved = (): number => byPool.reduce((sum, { mostStarting }) => sum + mostStarting * BYTES.startedTask, 0);
  return new HeapGuard(heap, describe, reserved);
}

/** What held a job back is the reason for its wait only until it has waited as long again for something else. */
function explainAgainLater(
  active: ActiveJob,
  clock: VirtualClock,
  why: (active: ActiveJob) => string | undefined,
): void {
  if (active.reason === undefined) return;
  const explain = (): void => {
    if (!active.started && !active.ended) active.reason = why(active) ?? active.reason;
  };
  clock.at(2 * clock.now() - active.submitMs, explain, { ...LATE, background: true });
}

/** One run: the real scheduler and store on a virtual clock, fed with the workload's jobs. */
export async function play(scenario: Scenario, heap: Heap | undefined, onProgress: OnProgress): Promise<Played> {
  const { survey, cluster, setup, queuePlan, jitterMs } = scenario;
  const errors: unknown[] = [];
  const clock = new VirtualClock(survey.firstSubmitMs);
  const recorder = new Recorder(scenario, clock.now);
  const byPool: Jobs[] = [];
  const world: World = {
    clock,
    heap: guardOf(heap, scenario, recorder, byPool),
    onError: (error) => void errors.push(error),
  };
  if (!scenario.pooled) {
    checkLimit("The number of nodes", cluster.nodeCount, "nodes");
    world.heap.claim(cluster.nodeCount * BYTES.node);
  }
  const admission = await Admission.open(scenario, world);
  const schedulers: Scheduler<number>[] = [];
  for (const pool of cluster.pools) {
    const jobs = new Jobs(scenario, pool, await openStore(scenario, world), recorder, admission, world);
    byPool.push(jobs);
    schedulers.push(await startScheduler(scenario, pool, jobs, world));
  }
  failNodes(scenario, byPool, recorder, world);

  const whyWaiting = (active: ActiveJob): string | undefined =>
    admission?.whyHeld(active) ?? schedulers[cluster.poolOf(active.job)]!.pendingReason(active.firstTask!)?.message;
  if (admission) admission.onLetThrough = (active): void => explainAgainLater(active, clock, whyWaiting);
  let steps = 0;
  /** Steps until `isDone`, or until nothing is left to happen. False if it stopped for a pause instead. */
  const stepUntil = (isDone: () => boolean): boolean => {
    while (!isDone()) {
      const { nextMs } = clock;
      if (nextMs === undefined) break;
      if (nextMs > clock.now()) recorder.longestWaits.explainUpTo(nextMs, whyWaiting);
      clock.step();
      if (++steps % STRETCH === 0) return false;
    }
    return true;
  };
  const pause = async (): Promise<void> => {
    await undefined;
    if (errors.length > 0) throw errors[0];
    world.heap.check();
    await onProgress(recorder.jobsEnded, activeTasksIn(byPool));
  };
  const submit = (given: Job, index: number): void => {
    const queue = queuePlan.destinations[survey.queueOf(given).index];
    const job = scenario.slurm?.withDefaults(given) ?? given;
    const user = survey.users.get(job.user);
    if (index >= survey.jobNames.length || !queue || !user) {
      throw new Error("The workload changed while it was being simulated");
    }
    checkLimit("The number of jobs that wait or run at once", index + 1 - recorder.jobsEnded, "activeJobs");
    world.heap.claim(BYTES.activeJob);
    byPool[cluster.poolOf(job)]!.submit(new ActiveJob(index, job, clock.now(), queue, user.index));
  };

  const generator = mersenne(scenario.seed);
  let [due, read] = [false, 0];
  const arrive = (): void => {
    due = true;
  };
  const isDue = (): boolean => due;
  for await (const batch of survey.workload.batches()) {
    for (const job of batch) {
      const submitMs = atRate(job.submitMs, survey, setup.rate);
      if (submitMs > clock.now()) {
        // The clock stops after the instant's finishes and before its decisions.
        due = false;
        clock.at(submitMs, arrive, LATE);
        while (!stepUntil(isDue)) await pause();
      }
      const index = read++;
      if (jitterMs === 0) submit(job, index);
      else clock.at(submitMs + Math.round(jitterMs * uniformFloat64(generator)), () => submit(job, index), LATE);
    }
    await pause();
  }
  const allEnded = (): boolean => recorder.jobsEnded === read;
  do {
    while (!stepUntil(allEnded)) await pause();
    await pause();
    // Limits that only together keep a job from ever running show up here. Dropping it may let others through.
  } while (dropStuckJobs(byPool, schedulers) > 0);
  if (!allEnded()) throw new Error("The simulation stopped with jobs that were never let through to the scheduler");
  return { run: recorder.result(), log: recorder.log };
}

function dropStuckJobs(byPool: readonly Jobs[], schedulers: readonly Scheduler<number>[]): number {
  let dropped = 0;
  for (const [index, jobs] of byPool.entries()) {
    // Masters can leave no room for any task, which in YARN lasts until somebody kills one.
    const newest = jobs.active.findLast(({ master }) => master?.started);
    if (newest !== undefined) {
      jobs.drop(newest, "never-fits", "Application masters left no room for its tasks");
      dropped++;
      continue;
    }
    for (const active of jobs.active) {
      const [waiting] = jobs.store.tasks({ jobs: [active.key], limit: 1 });
      const reason = waiting && schedulers[index]!.pendingReason(waiting)?.message;
      jobs.drop(active, "never-fits", reason ?? "It was never placed");
      dropped++;
    }
  }
  return dropped;
}
