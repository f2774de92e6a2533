import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readWorkload } from "../src/index.js";
import { openWorkload } from "../src/node/index.js";
import { jobsOf, publicData, read, shapeOf } from "./helpers.js";

const T0 = "2024-01-01T00:00:00";
/** One job of an hour, with these further columns. */
const oneJob = (headings: string, cells: string) => read(`JobID|Submit|Elapsed|${headings}\n1|${T0}|01:00:00|${cells}`);

describe("a job's shape", () => {
  test.each([
    ["AllocTRES", "cpu=8,gres/gpu=3,mem=8G,node=1", 1, [[1, { cpu: 8, memory: 8192, gpu: 3 }]]],
    ["AllocTRES", "cpu=64,gres/gpu=16,mem=64G,node=2", 2, [[2, { cpu: 32, memory: 32_768, gpu: 8 }]]],
    ["NNodes|NCPUS|ReqMem", "2|8|1000Mc", 2, [[2, { cpu: 4, memory: 4000 }]]],
    ["NNodes|NCPUS|ReqMem", "2|8|1000Mn", 2, [[2, { cpu: 4, memory: 1000 }]]],
    ["NNodes|NCPUS|ReqGRES", "2|8|gpu:2", 2, [[2, { cpu: 4, gpu: 2 }]]],
    ["NodeList|NCPUS", "a[01-03,7],b[1-2]x[1-2],c|18", 9, [[9, { cpu: 2 }]]],
    ["NNodes", "3", 3, [[3, { cpu: 1 }]]],
    ["NCPUS", "3", undefined, [[3, { cpu: 1 }]]],
    [
      "AllocTRES",
      "cpu=14,gres/gpu=5,node=4",
      4,
      [
        [1, { cpu: 4, gpu: 2 }],
        [1, { cpu: 4, gpu: 1 }],
        [2, { cpu: 3, gpu: 1 }],
      ],
    ],
  ])("%s of %s", async (headings, cells, nodeCount, shape) => {
    const [job] = (await oneJob(headings, cells)).jobs;
    expect([job.nodeCount, shapeOf(job)]).toEqual([nodeCount, shape]);
    expect(job.stages.every(({ name, gang }) => name === "task" && gang)).toBe(true);
  });

  test("any job keeps its totals, in whole cores and GPUs on each node", async () => {
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 40 }), fc.nat(500), fc.nat(90), async (nodes, more, gpus) => {
        const [job] = (await oneJob("AllocTRES", `cpu=${nodes + more},gres/gpu=${gpus},node=${nodes}`)).jobs;
        const tasks = shapeOf(job).flatMap(([count, resources]) => Array(count).fill(resources));
        const total = (name) => tasks.reduce((sum, task) => sum + Math.floor(task[name] ?? 0), 0);
        expect([tasks.length, total("cpu"), total("gpu")]).toEqual([nodes, nodes + more, gpus]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

describe("columns that change the meaning", () => {
  test("are kept", async () => {
    const workload = await oneJob(
      "Partition|QOS|Account|Group|Constraints|AllocTRES|SubmitLine",
      "gpu|high|physics|staff|ib&(a|b)|cpu=2,gres/gpu=1,gres/gpu:a100=1,node=1|sbatch -d afterok:7:8_2,after:9+10 x.sh",
    );
    expect(workload).toMatchObject({ notes: [], partitions: ["gpu"] });
    expect(workload.jobs).toMatchObject([
      {
        ...{ queue: "gpu", partition: "gpu", qos: "high", account: "physics", group: "staff" },
        ...{ features: "ib&(a|b)", gpuModels: ["a100"] },
        dependencies: [{ job: "7" }, { job: "8_2" }, { job: "9", after: "start", delayMs: 600_000 }],
      },
    ]);
  });

  test.each([
    ["--depend=afterany:11 y.sh", ["11"]],
    ["--dep afterok:11 y.sh", ["11"]],
    ["--dependenc=11,12 y.sh", ["11", "12"]],
    ["-Hd afterok:11 y.sh", ["11"]],
    ["-p gpu --mem 4G -d 11", ["11"]],
    ["-d afterok:10 --dependency=afterok:11 y.sh", ["11"]],
    ["-J my job -dafterok:11 y.sh", ["11"]],
    ["--de=afterok:11 y.sh", undefined],
    ["--depth=11 y.sh", undefined],
    ["--mem=4G y.sh -d 11 --dep 12 x", undefined],
  ])("sbatch %s waits for %j", async (options, names) => {
    const { jobs } = await oneJob("NCPUS|SubmitLine", `1|sbatch ${options}`);
    expect(jobs[0].dependencies?.map(({ job }) => job)).toEqual(names);
  });

  test("GPUs of several models become a choice, with a note", async () => {
    const { jobs, notes } = await oneJob("AllocTRES", "cpu=2,gres/gpu=3,gres/gpu:a100=1,gres/gpu:v100=2,node=1");
    expect(jobs).toMatchObject([{ gpuModels: ["a100", "v100"], stages: [{ resources: { gpu: 3 } }] }]);
    expect(notes).toEqual([expect.stringContaining("any of those will do")]);
  });

  test("a job is held until it is eligible, and its wait still counts from its submission", async () => {
    const { jobs } = await oneJob("Eligible|Start|NCPUS", "2024-01-01T10:00:00|2024-01-01T11:00:00|1");
    expect(jobs).toMatchObject([{ submitMs: 0, heldMs: 36_000_000, recordedWaitMs: 39_600_000 }]);
  });

  test("time suspended is not run time", async () => {
    const { jobs } = await read(`JobID|Submit|Start|End|Suspended|NCPUS\n1|${T0}|${T0}|2024-01-01T03:00:00|01:00:00|1`);
    expect(jobs).toMatchObject([{ durationMs: 7_200_000, suspendedMs: 3_600_000 }]);
  });

  test.each([
    ["AllocTRES", "cpu=1,node=1,license/matlab=2", /"license\/matlab" is ignored/],
    ["NNodes|NCPUS|Reservation", "1|1|course", /ran in a reservation/],
    ["NNodes|NCPUS|Priority|MaxRSS|GpuShare", "1|1|5|1K|0.5", /ignored: "Priority", "GpuShare"$/],
    ["NNodes|NCPUS|SubmitLine", "1|1|sbatch --dependency=singleton x.sh", /singleton/],
    ["NNodes|NCPUS|Cluster", `1|1|a\n2|${T0}|01:00:00|1|1|b`, /several clusters/],
    ["NNodes|NCPUS", `1|1\n2+1|${T0}|01:00:00|1|1`, /heterogeneous/],
  ])("%s is named", async (headings, cells, note) => {
    expect((await oneJob(headings, cells)).notes).toEqual([expect.stringMatching(note)]);
  });
});

describe("users' text", () => {
  const used = { JobID: (n) => n, User: () => "ada", Submit: () => T0, Elapsed: () => "00:10:00", NCPUS: (n) => n };
  const text = fc
    .string({ unit: fc.constantFrom("ls", " ", "|", "|", "\n", '"', "-c", "-n7") })
    .map((tail) => `x${tail}`);

  test("may hold bars and line breaks, wherever its columns are", async () => {
    const layouts = [
      "JobID|User|Submit|Elapsed|NCPUS|SubmitLine",
      "JobID|SubmitLine|Submit|User|Elapsed|NCPUS",
      "JobName|JobID|User|Submit|Comment|SubmitLine|Elapsed|NCPUS|WorkDir",
    ];
    const rows = fc.array(fc.array(text, { minLength: 9, maxLength: 9 }), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...layouts), fc.constantFrom("", "|"), rows, async (header, end, texts) => {
        const lines = texts.map((row, n) => header.split("|").map((name, at) => used[name]?.(n + 1) ?? row[at]));
        const { jobs } = await read([header, ...lines.map((line) => line.join("|")), ""].join(`${end}\n`));
        expect(jobs.map((job) => [job.name, job.user, job.stages[0].taskMs.length])).toEqual(
          texts.map((_, n) => [String(n + 1), "ada", n + 1]),
        );
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("bars between neighbouring text columns go to Constraints", async () => {
    const { jobs } = await oneJob("Comment|Constraints|Container|NCPUS", "|a|b||4");
    expect(jobs).toMatchObject([{ features: "a|b" }]);
  });

  test.each([
    ["JobID|SubmitLine|Submit|Elapsed|NCPUS", "2|sbatch b.", `3|c|${T0}|01:00:00|1`],
    ["JobID|Submit|Elapsed|NCPUS|SubmitLine", `2|${T0}|01:0`, `3|${T0}|01:00:00|1|c`],
  ])("does not hide a row that is cut short under %s", async (header, cut, whole) => {
    for (const rows of [`${cut}\n${whole}`, `${whole}\n${cut}`]) {
      await expect(readWorkload(`${header}\n${rows}`)).rejects.toThrow(/is it cut short\? .*--skip-unreadable/);
      expect(await read(`${header}\n${rows}`, { skipUnreadable: true })).toMatchObject({
        jobs: [{ name: "3" }],
        skipped: [{ reason: "unreadable", count: 1 }],
      });
    }
  });

  test.runIf(publicData)("a dump of every column is read", async () => {
    const jobs = await jobsOf(await openWorkload(`${publicData}/traces/all-columns.sacct`));
    expect(jobs).toMatchObject(Array(5).fill({ name: "7957382", durationMs: 56_000, requestedMs: 86_400_000 }));
    expect(jobs.map((job) => job.features)).toEqual([
      undefined,
      "cpu-a|cpu-b",
      "cpu-a|cpu-b",
      "cpu-a|cpu-b|gpu",
      "cpu-a|cpu-b|gpu",
    ]);
    expect(shapeOf(jobs[0])).toEqual([[1, { cpu: 2, memory: 4000 }]]);
  });
});

describe("a file that another program has saved", () => {
  const names = async (header: string, rows: string[]) =>
    (await read([`${header}|Submit|Elapsed|NCPUS`, ...rows.map((row) => `${row}|${T0}|10:00|1`)].join("\n"))).jobs.map(
      (job) => job.name,
    );

  test("may have ids such as 1.0, which are told from steps", async () => {
    expect(await names("JobID|User", ["1.0|a", "2.0|b", "2.0|", "2.1|", "3.0|c"])).toEqual(["1", "2", "3"]);
    expect(await names("JobID", ["1.0", "1.0", "1.1", "2.0", "2.batch"])).toEqual(["1", "2"]);
    expect(await names("JobID", ["1", "2", "1.0", "2_1", "2_1.0", "1.23457E+06"])).toEqual([
      "1",
      "2",
      "2_1",
      "1.23457E+06",
    ]);
  });

  test.each([
    ["01:00:00", "02:00:00"],
    ["0.041666667", "0.083333333"],
  ])("may have day numbers, beside an Elapsed of %s", async (elapsed, limit) => {
    const workload = await read(`JobID|Submit|Start|Elapsed|Timelimit|NCPUS
1|45292|45292|${elapsed}|${limit}|1
2|45292.0000231481|45292.0416666667|${elapsed}|${limit}|1`);
    expect(workload.startEpochMs).toBe(Date.UTC(2024, 0, 1));
    expect(workload.jobs[1]).toMatchObject({
      submitMs: 2000,
      recordedWaitMs: 3_598_000,
      durationMs: 3_600_000,
      requestedMs: 7_200_000,
    });
  });
});
