import { parseSacctmgr, parseSlurmConf } from "@schedkit/ordering-policy/slurm";
import { workloadOf } from "@schedkit/synth-workload";
import { describe, expect, test } from "vitest";
import { simulate } from "../src/index.js";
import { htmlReport, textReport } from "../src/report/index.js";
import { gang, HOSTILE, job, runOf, S, scheduleOf, stage, times } from "./support.js";

const sized = (name, at, resources, seconds, more = {}) =>
  job(name, at, [stage(times(more.nodeCount ?? 1, seconds), { resources, gang: true })], { nodeCount: 1, ...more });

const CONF = `SelectType=select/cons_tres
PriorityType=priority/multifactor
AccountingStorageEnforce=limits
NodeName=c[1-2] CPUs=4
NodeName=g1 CPUs=4 Gres=gpu:a100:2
PartitionName=batch Nodes=c[1-2] Default=YES MaxTime=60
PartitionName=gpu Nodes=g1
`;
const ACCOUNTS = `Cluster - 'x'
Parent - 'root'
Account - 'a':Fairshare=3
Account - 'b':Fairshare=1
Account - 'idle':Fairshare=96
Parent - 'a'
User - 'ada'
Parent - 'b'
User - 'bob'
`;
const site = (name, conf = CONF, accounts = "") => ({
  name,
  site: parseSlurmConf(conf, { accounting: parseSacctmgr(accounts + ACCOUNTS) }),
});
const replay = async (jobs, ...slurm) => (await simulate(workloadOf(jobs), { slurm })).runs;
const onFleet = async (jobs, nodes, options = {}) =>
  (await simulate(workloadOf(jobs), { policies: ["fifo"], fleets: [{ name: "fleet", nodes }], ...options })).runs[0];

describe("a Slurm site", () => {
  test("gives backlogged accounts their targets only with a fair-share weight", async () => {
    const jobs = ["bob", "ada"].flatMap((user) => times(200, 0).map(() => sized(user, 0, { cpu: 4 }, 600, { user })));
    const runs = await replay(jobs, site("fifo"), site("fair", `${CONF}PriorityWeightFairshare=1000`));
    const earlyShare = ({ accounts }) => {
      const { shares } = accounts.find(({ name }) => name === "a");
      const early = shares.slice(0, shares.length / 2 - 1);
      return early.reduce((sum, share) => sum + share) / early.length;
    };
    expect(runs.map(({ label, policy }) => [label, policy])).toEqual([
      ["fifo", "slurm"],
      ["fair", "slurm"],
    ]);
    expect(earlyShare(runs[0])).toBe(0);
    expect(earlyShare(runs[1])).toBeCloseTo(0.75, 1);
    expect(runs[1].accounts).toMatchObject([
      { name: "b", share: 0.5, target: expect.closeTo(0.25) },
      { name: "a", share: 0.5, target: expect.closeTo(0.75) },
    ]);
  });

  test("gives a job no more GPUs of a model than a node with several models has", async () => {
    const conf = CONF.replace("CPUs=4 Gres=gpu:a100:2", "CPUs=8 Gres=gpu:A100:2,gpu:v100:3");
    const asking = (name, gpu, model) =>
      sized(name, 0, { cpu: 1, gpu }, 10, { partition: "gpu", requestedMs: 10 * S, gpuModels: model && [model] });
    const jobs = [asking("a", 2, "a100"), asking("v", 2, "v100"), asking("any", 1), asking("next", 1, "a100")];
    const [run] = await replay([...jobs, asking("too-many", 3, "a100")], site("mixed", conf));
    expect([run.finishedJobs, run.meanWaitMs, run.makespanMs]).toEqual([4, 2.5 * S, 20 * S]);
    const [alone] = await replay([asking("a", 2, "a100"), asking("next", 1, "a100")], site("mixed", conf));
    expect(alone).toMatchObject({ makespanMs: 20 * S, fragmentedGpus: 0, gpuTypes: [{ name: "a100+v100", gpus: 5 }] });
    expect(alone.capacity).toEqual({ cpu: 16, gpu: 5 });
    const [unnamed] = await replay([asking("a", 3, "a100")], site("partly", CONF.replace("a100:2", "a100:2,gpu:2")));
    expect(unnamed.neverFitJobs).toBe(1);
  });

  test.each(["a100", "A100"])("limits and bills GPUs of the model %s", async (model) => {
    const conf = CONF.replace("Nodes=g1", 'Nodes=g1 TRESBillingWeights="GRES/gpu:A100=3,CPU=1"');
    const asking = sized("a", 0, { cpu: 1, gpu: 1 }, 10, { partition: "gpu", gpuModels: [model], user: "ada" });
    const jobs = [asking, asking, sized("b", 0, { cpu: 2 }, 10, { user: "bob" })];
    const [run] = await replay(jobs, site("one", conf, "QOS - 'normal':MaxTRESPerUser=gres/gpu:A100=1\n"));
    expect(run).toMatchObject({ makespanMs: 20 * S, accounts: [{ name: "a", share: 0.8 }, { name: "b" }] });
  });

  test("holds a QOS limit across partitions that share no nodes", async () => {
    const jobs = [sized("c", 0, { cpu: 2 }, 10), sized("g", 1, { cpu: 1, gpu: 1 }, 10, { partition: "gpu" })];
    const [free, limited] = await replay(jobs, site("free"), site("one", CONF, "QOS - 'normal':MaxJobsPerUser=1\n"));
    expect([scheduleOf(free).g, scheduleOf(limited).g]).toEqual([
      [1, 11],
      [10, 20],
    ]);
    expect(limited.longestWaits[0].reason).toContain("QOSMaxJobsPerUserLimit");
    expect(limited.partitions).toMatchObject([
      { name: "batch", nodes: 2, resource: "cpu", utilisation: 20 / 160 },
      { name: "gpu", nodes: 1, resource: "gpu", utilisation: 10 / 40 },
    ]);
  });

  test("runs no job of a partition whose nodes are all down, and says for which site that holds", async () => {
    const jobs = [sized("g", 0, { cpu: 1 }, 10, { partition: "gpu" }), sized("any", 0, { cpu: 1, gpu: 1 }, 10)];
    const slurm = [site("up"), site("drained", CONF.replace("gpu:a100:2", "gpu:a100:2 State=DRAIN"))];
    const { runs, assumptions } = await simulate(workloadOf(jobs), { slurm });
    expect(runs.map(({ finishedJobs }) => finishedJobs)).toEqual([1, 0]);
    expect(runs[1].dropped[0].reason).toBe("No node is up in the partition gpu");
    expect(assumptions).toContain("drained: No node is in the partition gpu, so those jobs never run.");
  });

  test("counts a node that jobs share once against a limit on nodes", async () => {
    const jobs = times(6, 0).map((_, index) => sized(`j${index}`, 0, { cpu: 1 }, 10));
    const [run] = await replay(jobs, site("two", CONF, "QOS - 'normal':MaxTRESPerUser=node=2\n"));
    // The fifth takes a second node. From then on, each job is taken to need a further one.
    expect(Object.values(scheduleOf(run)).map(([start]) => start)).toEqual([0, 0, 0, 0, 0, 10]);
  });

  test("matches accounts and QOS in any letter case, and names those that the accounts lack", async () => {
    const charged = (user, account) => sized(account, 0, { cpu: 1 }, 10, { user, account, qos: "Normal" });
    const jobs = [charged("ada", "A"), charged("ada", "b"), charged("bob", "New")];
    const slurm = [site("one", CONF.replace("=limits", "=limits,qos"))];
    const { runs, assumptions } = await simulate(workloadOf(jobs), { slurm });
    expect([runs[0].finishedJobs, runs[0].accounts.map(({ name }) => name)]).toEqual([3, ["a", "b", "new"]]);
    expect(assumptions).toContain("The accounts do not include new, so each is put under root with one share.");
    expect(assumptions).toContain("The accounts do not list ada in b, so each has one share.");
  });

  test("divides a job unevenly if it could not run in equal parts", async () => {
    const conf = CONF.replace("c[1-2] CPUs=4", "c1 CPUs=8\nNodeName=c2 CPUs=4");
    const jobs = [6, 6, 7].map((cpu, index) => sized(`j${index}`, 0, { cpu }, 10, { nodeCount: 2 }));
    const [run] = await replay(jobs, site("mixed", conf));
    expect(run).toMatchObject({ finishedJobs: 2, neverFitJobs: 1, makespanMs: 20 * S });
    expect(run.work.completedCpuMs).toBe(2 * 12 * 10 * S);
  });

  test("names the dependencies that it ignores", async () => {
    const after = (name, other) => sized(name, 0, { cpu: 1 }, 10, { dependencies: [{ job: other }] });
    const { assumptions } = await simulate(workloadOf([after("a", "b"), after("b", "a"), after("c", "gone")]));
    expect(assumptions.join()).toContain("Dependencies on b, gone are ignored");
  });

  test("ends though masters leave no room and priorities go on changing", async () => {
    const jobs = ["a", "b", "c"].map((name) => sized(name, 0, { cpu: 4 }, 10, { applicationMaster: { cpu: 1 } }));
    const [run] = await replay(jobs, site("one", CONF, "QOS - 'normal':MaxJobsPerUser=1\n"));
    expect(run.neverFitJobs).toBe(3);
    await expect(simulate(workloadOf(jobs), { slurm: [site("one")], master: { cpu: 1 } })).rejects.toThrow("not both");
  });

  test("refuses a promise that a job in another partition would break", async () => {
    const jobs = [
      sized("long", 0, { cpu: 1 }, 900, { partition: "gpu", requestedMs: 900 * S }),
      sized("urgent", 60, { cpu: 1 }, 100, { requestedMs: 100 * S, deadlineMs: 500 * S }),
    ];
    const slurm = [site("one", CONF, "QOS - 'normal':MaxJobsPerUser=1\n")];
    const [run] = (await simulate(workloadOf(jobs), { slurm, reservations: true })).runs;
    expect([run.reservationsPromised, run.reservationsRefused]).toEqual([0, 1]);
  });

  test("does not blame a short hold for a long wait", async () => {
    const jobs = [sized("long", 0, { cpu: 1 }, 900), sized("held", 0, { cpu: 1 }, 10, { heldMs: 30 * S })];
    const [run] = await replay(jobs, site("one", CONF, "QOS - 'normal':MaxJobsPerUser=1\n"));
    expect(run.longestWaits[0].reason).toContain("QOSMaxJobsPerUserLimit");
  });

  test("names nodes as slurm.conf does, in reasons for waiting", async () => {
    const jobs = ["a", "b", "c"].map((name) => sized(name, 0, { cpu: 3 }, 10));
    const [run] = await replay(jobs, site("one"));
    expect(run.longestWaits[0].reason).toBe("Insufficient cpu (needs 3; c1 has 1 free)");
  });

  test("backfills by time limits, in its rounds and its window, unless it has the built-in scheduler", async () => {
    const jobs = [
      sized("first", 0, { cpu: 4 }, 100, { requestedMs: 100 * S }),
      sized("wide", 1, { cpu: 4 }, 10, { nodeCount: 2, requestedMs: 10 * S }),
      sized("unstated", 2, { cpu: 4 }, 10),
      sized("short", 3, { cpu: 4 }, 10, { requestedMs: 60 * S }),
    ];
    const runs = await replay(
      jobs,
      site("backfill"),
      site("often", `${CONF}SchedulerParameters=bf_interval=2`),
      site("near", `${CONF}SchedulerParameters=bf_window=1`),
      site("builtin", `${CONF}SchedulerType=sched/builtin`),
    );
    expect(runs.map((run) => Object.values(scheduleOf(run)).map(([start]) => start))).toEqual([
      [0, 100, 110, 30],
      [0, 100, 110, 4],
      [0, 100, 30, 110],
      [0, 100, 110, 110],
    ]);
  });

  test("starts the first job of a partition with free nodes without waiting for a round of backfill", async () => {
    const jobs = [
      sized("first", 0, { cpu: 4 }, 100, { nodeCount: 2 }),
      sized("blocked", 1, { cpu: 4 }, 10),
      sized("elsewhere", 2, { cpu: 4 }, 10, { partition: "gpu" }),
    ];
    const [run] = await replay(jobs, site("joined", `${CONF}PartitionName=all Nodes=c[1-2],g1`));
    expect(scheduleOf(run)).toEqual({ first: [0, 100], blocked: [100, 110], elsewhere: [2, 12] });
  });

  test("gives whole nodes in an exclusive partition, and fills light nodes first", async () => {
    const three = times(3, 0).map((_, index) => sized(`j${index}`, 0, { cpu: 1 }, 10));
    const [whole] = await replay(three, site("whole", CONF.replace("Default=YES", "$& OverSubscribe=EXCLUSIVE")));
    expect([scheduleOf(whole).j2, whole.work.completedCpuMs]).toEqual([[10, 20], whole.work.submittedCpuMs]);
    const conf =
      "NodeName=a CPUs=8 Weight=9\nNodeName=b CPUs=2\nPartitionName=p Nodes=a,b Default=YES\nSelectType=select/cons_tres";
    const [weighted] = await replay([three[0], sized("large", 1, { cpu: 8 }, 10)], site("weights", conf));
    expect(weighted.maxWaitMs).toBe(0);
  });

  test("drops the jobs that it would refuse, and names the settings that have no effect", async () => {
    const jobs = [
      sized("long", 0, { cpu: 1 }, 1, { requestedMs: 7200 * S }),
      sized("lost", 0, { cpu: 1 }, 1, { partition: "gone" }),
      sized("fine", 0, { cpu: 1 }, 1),
    ];
    const slurm = [
      site(
        "s.conf",
        `${CONF}PreemptType=preempt/qos\nSchedulerParameters=bf_window=10080,bf_resolution=600,sched_interval=60`,
      ),
    ];
    const { runs, assumptions } = await simulate(workloadOf(jobs), { slurm });
    expect(runs[0]).toMatchObject({ finishedJobs: 1, neverFitJobs: 2, unsuitedJobs: 2 });
    expect(runs[0].partitions.find(({ name }) => name === "gone").nodes).toBe(0);
    expect(assumptions).toContain("With s.conf, these Slurm settings have no effect here: PreemptType, bf_resolution.");
  });

  test("says which nodes, limits and QOS are left out", async () => {
    const conf = `${CONF.replace("AccountingStorageEnforce=limits", "")}NodeName=g[2-3] CPUs=4\nPriorityWeightFairshare=1`;
    const workload = workloadOf([sized("j", 0, { cpu: 1 }, 1, { qos: "normal" })]);
    const notes = async (slurm) => (await simulate(workload, { slurm: [slurm] })).assumptions.join("\n");
    const leftOut = await notes(site("s.conf", conf, "QOS - 'normal':MaxJobsPerUser=1\n"));
    expect(leftOut).toMatch(/no partition has g2.*g3/);
    expect(leftOut).toContain('AccountingStorageEnforce lacks "limits"');
    expect(leftOut).toContain("starts with no usage");
    expect(leftOut).not.toContain("define no QOS");
    const plain = await notes(site("s.conf"));
    expect(plain).toContain("define no QOS");
    expect(plain).not.toMatch(/no partition has|lacks|no usage/);
  });

  test("runs a job that lists several partitions, or wants a node's second GPU model", async () => {
    const jobs = [
      sized("listed", 0, { cpu: 1 }, 1, { partition: "gone,batch,gpu" }),
      sized("second", 0, { cpu: 1, gpu: 1 }, 1, { partition: "gpu", gpuModels: ["v100"] }),
    ];
    const [run] = await replay(jobs, site("mixed", CONF.replace("a100:2", "a100:2,gpu:v100:2")));
    expect(scheduleOf(run)).toEqual({ listed: [0, 1], second: [0, 1] });
    expect(run.partitions.map(({ name }) => name).sort()).toEqual(["batch", "gpu"]);
    expect(run.gpuTypes).toMatchObject([{ name: "a100+v100", gpus: 4 }]);
  });

  test.each([
    ["g", 5],
    ["a100", 3],
  ])("is sized by the type %s without losing its other GPUs", async (nodeType, nodes) => {
    const conf = `NodeName=g1 CPUs=1 Gres=gpu:a100:1\nNodeName=g2 CPUs=1 Gres=gpu:v100:1
      PartitionName=p Nodes=ALL Default=YES`;
    const jobs = ["a100", "a100", "a100", "v100"].map((model, index) =>
      sized(`j${index}`, 0, { cpu: 1, gpu: 1 }, 10, { gpuModels: [model] }),
    );
    const goal = { wait: "max", underMs: 0, nodeType };
    const { sizing, runs } = await simulate(workloadOf(jobs), { slurm: [site("s", conf)], goal });
    expect([sizing[0].nodes, runs[0].finishedJobs]).toEqual([nodes, 4]);
  });

  test("is replayed without the maintenance window that is being tried", async () => {
    const jobs = [sized("j", 0, { cpu: 1 }, 10, { recordedWaitMs: 0 })];
    const maintenance = [{ start: 0, lengthMs: 100 * S }];
    const result = await simulate(workloadOf(jobs), { slurm: [site("s")], maintenance });
    expect([result.replay.meanWaitMs, result.runs[0].meanWaitMs]).toEqual([0, 100 * S]);
  });

  test.each([
    [{ policies: ["slurm"] }, /needs a slurm.conf/],
    [{ slurm: [{ name: "a", site: CONF }] }, /what parseSlurmConf returns/],
    [{ slurm: [site("a")], nodeSize: { cpu: 1 } }, /slurm or nodeSize/],
    [{ fleets: [{ name: "f", nodes: [{ name: "n", count: 0.5 }] }] }, /count of n in f/],
  ])("is asked for wrongly: %#", (options, message) =>
    expect(simulate(workloadOf([gang("a", 0, 1, 1)]), options)).rejects.toThrow(message),
  );
});

test("a job runs only on nodes with its features", async () => {
  const nodes = [
    { name: "plain", count: 3, resources: { cpu: 1 } },
    { name: "fast", resources: { cpu: 1 }, features: ["ib", "milan"] },
  ];
  const jobs = ["ib", "ib&(milan|rome)", "rome"].map((features) => sized(features, 0, { cpu: 1 }, 10, { features }));
  const run = await onFleet(jobs, nodes);
  expect(scheduleOf(run)).toMatchObject({ ib: [0, 10], "ib&(milan|rome)": [10, 20] });
  expect(run.dropped).toMatchObject([{ name: "rome", reason: expect.stringContaining("features") }]);
});

test("features in square brackets or with a count do not stop a simulation", async () => {
  const nodes = [
    { name: "plain", resources: { cpu: 1 } },
    { name: "fast", resources: { cpu: 1 }, features: ["ib"] },
  ];
  const jobs = ["[ib|opa]", "[opa|ib]", "ib*1"].map((features) => sized(features, 0, { cpu: 1 }, 10, { features }));
  expect(scheduleOf(await onFleet(jobs, nodes))).toEqual({
    "[ib|opa]": [0, 10],
    "[opa|ib]": [10, 20],
    "ib*1": [0, 10],
  });
});

test("a job waits for those that it depends on, as they run here and not as they were recorded", async () => {
  const after = (name, dependency, more = {}) => gang(name, 1, 1, 5, { dependencies: [dependency], ...more });
  const jobs = [
    gang("7_1", 0, 1, 10),
    gang("7_2", 0, 1, 20),
    gang("huge", 0, 99, 10),
    after("array", { job: "7" }, { heldMs: 500 * S }),
    after("chain", { job: "array" }),
    after("start", { job: "array", after: "start", delayMs: 2 * S }),
    after("absent", { job: "gone" }, { heldMs: 3 * S }),
    after("dropped", { job: "huge" }),
    after("itself", { job: "itself" }),
  ];
  const starts = Object.entries(scheduleOf(await runOf(jobs, "fifo", 9))).map(([name, [start]]) => [name, start]);
  expect(Object.fromEntries(starts)).toMatchObject({
    array: 20,
    chain: 25,
    start: 22,
    absent: 4,
    dropped: 1,
    itself: 1,
  });
});

describe("GPUs count as fragmented", () => {
  const nodes = [{ name: "n", count: 2, resources: { cpu: 8, gpu: 2 }, gpuModel: "A100" }];
  const fragmented = async (needs, strategy) => {
    const jobs = needs.map((resources, index) => sized(`j${index}`, 0, { cpu: 1, ...resources }, 100));
    return (await onFleet(jobs, nodes, { strategies: [strategy] })).fragmentedGpus;
  };

  test.each([
    ["when they are spread over nodes", [{ gpu: 1 }, { gpu: 1 }, { gpu: 2 }], "spread", 1],
    ["not when they are packed", [{ gpu: 1 }, { gpu: 1 }, { gpu: 2 }], "least-fragmentation", 0],
    ["not when there are too few", [{ gpu: 2 }, { gpu: 1 }, { gpu: 2 }], "spread", 0],
    ["when their node has no processors left", [{ cpu: 8 }, { gpu: 2 }, { gpu: 1 }], "spread", 1],
    ["when they are partly shared", [...times(4, 0).map(() => ({ gpu: 0.75 })), { gpu: 0.5 }], "spread", 0.5],
  ])("%s", async (_, needs, strategy, mean) => expect(await fragmented(needs, strategy)).toBeCloseTo(mean));
});

test("fleets are compared, with each GPU type's use, in both reports", async () => {
  const type = (gpuModel, count) => ({ name: gpuModel, count, resources: { cpu: 4, gpu: 1 }, gpuModel });
  const jobs = ["a", "b"].map((name) =>
    sized(name, 0, { cpu: 1, gpu: 1 }, 10, { gpuModels: ["H100"], account: name + HOSTILE, partition: name + HOSTILE }),
  );
  const fleets = [1, 2].map((count) => ({ name: `${count}.csv`, nodes: [type("h100", count), type(HOSTILE, 1)] }));
  const simulation = await simulate(workloadOf(jobs), { fleets });
  expect(simulation.runs).toMatchObject([
    { label: "1.csv", nodes: 2, maxWaitMs: 10 * S, gpuTypes: [{ name: "h100", utilisation: 1 }, { utilisation: 0 }] },
    { label: "2.csv", nodes: 3, maxWaitMs: 0, gpuTypes: [{ name: "h100", gpus: 2 }, { gpus: 1 }] },
  ]);
  expect(textReport(simulation)).toMatch(/^h100 +1.csv +1 +1 +100.0% +0.0%$/m);
  const html = htmlReport(simulation);
  for (const heading of ["By partition", "By GPU type", "By account"]) expect(html).toContain(heading);
  expect(html).not.toMatch(/<img|NaN/);
});

describe("a job that fits no node", () => {
  const jobs = [gang("a", 0, 1, 100), gang("b", 0, 1, 100), sized("huge", 0, { cpu: 9 }, 1)];
  const options = { policies: ["fifo"], nodeSize: { cpu: 1 } };

  test("does not stop the runs from being ranked", async () => {
    const text = textReport(await simulate(workloadOf(jobs), { ...options, nodeCounts: [1, 2], seeds: [1, 2, 3] }));
    expect(text).toContain("The mean wait is shortest with 2 nodes");
    expect(text).not.toContain("not ranked");
  });

  test("does not stop a search for a size", async () => {
    const { sizing } = await simulate(workloadOf(jobs), { ...options, goal: { wait: "max", underMs: 0 } });
    expect(sizing).toMatchObject([{ nodes: 2, summary: expect.stringContaining("leaves out 1 job") }]);
  });
});

test("sets of site rules are compared", async () => {
  const siteRules = [1, 2].map((jobs) => ({ name: `${jobs}.json`, rules: { users: [{ name: "u", jobs }] } }));
  const workload = workloadOf([gang("a", 0, 1, 10), gang("b", 0, 1, 10)]);
  const { runs } = await simulate(workload, { siteRules, nodeCounts: [2], nodeSize: { cpu: 1 } });
  expect(runs).toMatchObject([
    { label: "1.json", maxWaitMs: 10 * S },
    { label: "2.json", maxWaitMs: 0 },
  ]);
});

test("a partition whose processors and GPUs are equally busy is measured by its GPUs", async () => {
  const nodes = [{ name: "g", resources: { cpu: 32, gpu: 4 }, partitions: ["gpu"] }];
  const { partitions } = await onFleet([sized("a", 0, { cpu: 8, gpu: 1 }, 10, { partition: "gpu" })], nodes);
  expect(partitions).toMatchObject([{ resource: "gpu", utilisation: 0.25 }]);
});

describe("fleets that are compared", () => {
  const compare = async (jobs, ...fleets) => (await simulate(workloadOf(jobs), { policies: ["fifo"], fleets })).runs;

  test("have no GPUs unless they state them, if another does", async () => {
    const fleetOf = (name, resources) => ({ name, nodes: [{ name: "n", resources }] });
    const jobs = [sized("g", 0, { cpu: 1, gpu: 1 }, 10), sized("c", 0, { cpu: 1 }, 10)];
    const runs = await compare(jobs, fleetOf("with", { cpu: 4, gpu: 1 }), fleetOf("without", { cpu: 4 }));
    expect(runs.map(({ finishedJobs }) => finishedJobs)).toEqual([2, 1]);
    expect(runs[1].utilisation).toBe(0.25);
  });

  test("leave out of a goal a job that only a label's nodes could take", async () => {
    const nodes = [
      { name: "plain", resources: { cpu: 1 } },
      { name: "big", resources: { cpu: 4 }, labels: ["big"] },
    ];
    const jobs = [sized("small", 0, { cpu: 1 }, 10), sized("large", 0, { cpu: 4 }, 10)];
    const goal = { wait: "max", underMs: S };
    const { sizing, runs } = await simulate(workloadOf(jobs), { fleets: [{ name: "f", nodes }], goal });
    expect(sizing[0].summary).toContain("This leaves out 1 job that no size would run.");
    expect(runs[0].dropped[0].reason).toMatch(/^Among the nodes that its label allows: Insufficient cpu/);
  });

  test("each say which of their labels are shared", async () => {
    const nodes = [[], ["ssd"]].map((labels, index) => ({ name: `n${index}`, resources: { cpu: 1 }, labels }));
    const jobs = ["a", "b"].map((name) => sized(name, 0, { cpu: 1 }, 10));
    const runs = await compare(jobs, { name: "own", nodes }, { name: "shared", nodes, nonExclusiveLabels: ["ssd"] });
    expect(runs.map(({ makespanMs }) => makespanMs)).toEqual([20 * S, 10 * S]);
  });
});
