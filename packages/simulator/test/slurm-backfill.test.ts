import { readFileSync } from "node:fs";
import { parseSlurmConf } from "@schedkit/ordering-policy/slurm";
import { workloadOf } from "@schedkit/synth-workload";
import { expect, test } from "vitest";
import { simulate } from "../src/index.js";
import { job, S, scheduleOf, stage, times } from "./support.js";

const recorded = JSON.parse(readFileSync(new URL("vectors/slurm/backfill.json", import.meta.url), "utf8"));

/** Slurm takes a second or two over each start, and that adds up along a line of jobs. */
const TOLERANCE_SECONDS = 4;

/** Our starts where they are not Slurm's. docs/slurm.md lists each of these differences. */
const DIFFERENCES = {
  "a waiting job leaves cores spare": { long: 20 },
  "the idle node has the lowest number": { long: 30 },
  "the table of planned starts fills up": { short: 20 },
  "partitions that share no nodes share bf_max_job_test": { short: 20 },
  "jobs arrive after a quiet time": { short: 60 },
  "a job needs a node of a partition that waits": { short: 12 },
  "sched/builtin has a node outside the partition that waits": { short: 80 },
};

async function replay(conf: string[], jobs): Promise<number[]> {
  const site = parseSlurmConf([...recorded.conf, ...conf].join("\n"));
  const workload = workloadOf(
    jobs.map(({ name, partition, nodes, cpus, limit, submit, run }) => {
      const stages = [stage(times(nodes, run), { resources: { cpu: cpus }, gang: true })];
      return job(name, submit, stages, { partition, nodeCount: nodes, requestedMs: limit * S });
    }),
  );
  const schedule = scheduleOf((await simulate(workload, { slurm: [{ name: "slurm.conf", site }] })).runs[0]);
  return jobs.map(({ name }) => schedule[name][0]);
}

/** For each job, how many started clearly before it. */
const placesOf = (starts: number[]) =>
  starts.map((start) => starts.filter((other) => other < start - TOLERANCE_SECONDS).length);

test.each(recorded.cases.map((each) => [each.name, each]))("%s", async (title, { conf, jobs }) => {
  const expected = jobs.map(({ name, start }) => DIFFERENCES[title]?.[name] ?? start);
  const starts = await replay(conf, jobs);
  expect(placesOf(starts)).toEqual(placesOf(expected));
  for (const [at, { name }] of jobs.entries())
    expect(Math.abs(starts[at] - expected[at]), `${name} at ${starts[at]}`).toBeLessThanOrEqual(TOLERANCE_SECONDS);
});
