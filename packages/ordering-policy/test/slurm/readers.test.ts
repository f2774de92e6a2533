import { describe, expect, it } from "vitest";
import { expandHostList, featureTest, parseSacctmgr, parseSlurmConf } from "../../src/slurm/index.js";

const NODES = "NodeName=n[1-2] CPUs=4\n";
const CONF = `ClusterName=Lab # ours
SlurmctldHost=head
SchedulerParameters=bf_max_job_test=50,bf_window=60,bf_continue,\\
  bf_max_job_user=5
SelectTypeParameters=CR_Core
DefMemPerCPU=1000
PriorityWeightTRES=CPU=10,Mem=512G,GRES/gpu=30
PriorityDecayHalfLife=14-0 PriorityCalcPeriod=00:00:30
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=1000
NodeName=DEFAULT ThreadsPerCore=2
NodeName=n[08-11] Features=ib,milan
NodeName=g1 CPUs=8 Gres=gpu:A100:2(S:0),gpu:t4,nic:1K \\
  Weight=5
NodeName=later State=FUTURE
DownNodes=n11 Reason="bad fan"
NodeSet=fast Feature=ib
PartitionName=DEFAULT MaxTime=1-12 DefMemPerNode=50
PartitionName=batch Nodes=fast Default=YES AllowQos=ALL DefMemPerCPU=10
PartitionName=mixed Nodes=n08,g1 Priority=3 OverSubscribe=EXCLUSIVE MaxTime=INFINITE
`;

describe("slurm.conf", () => {
  const site = parseSlurmConf(CONF);

  it("groups nodes by hardware, partitions and state", () => {
    expect(site.nodeTypes.map(({ names, partitions, down }) => [names, partitions, down])).toEqual([
      [["n08"], ["batch", "mixed"], false],
      [["n09", "n10"], ["batch"], false],
      [["n11"], ["batch"], true],
      [["g1"], ["mixed"], false],
      [["later"], [], true],
    ]);
    expect(site.nodeTypes[1]).toMatchObject({
      count: 2,
      resources: { cpu: 16, memory: 1000 },
      features: ["ib", "milan"],
    });
    expect(site.nodeTypes[3]).toMatchObject({
      resources: { cpu: 8, gpu: 3, "gpu:a100": 2, "gpu:t4": 1, nic: 1024 },
      gpuModels: ["a100", "t4"],
      weight: 5,
    });
    expect(site.config.total).toMatchObject({ cpu: 72, node: 5, gpu: 3 });
  });

  it("reads partitions, priorities and the scheduler's parameters", () => {
    expect(site.config.partitions).toEqual([
      { name: "batch", isDefault: true, maxTimeMs: 36 * 3_600_000, total: { cpu: 64, memory: 4000, node: 4 } },
      { name: "mixed", tier: 3, priority: 3, total: expect.objectContaining({ cpu: 24, node: 2 }) },
    ]);
    expect(site.partitions).toEqual([
      { name: "batch", nodes: ["n08", "n09", "n10", "n11"], exclusive: false, defaultMemoryPerCpu: 10 },
      { name: "mixed", nodes: ["n08", "g1"], exclusive: true, defaultMemoryPerNode: 50 },
    ]);
    expect(site.config.priority).toEqual({
      periodMs: 60_000,
      weights: { resources: { cpu: 10, memory: 0.5, gpu: 30 } },
    });
    expect(site.config.fairShare).toEqual({ halfLifeMs: 14 * 86_400_000 });
    expect(site.scheduling).toMatchObject({
      backfill: true,
      backfillDepth: 50,
      backfillWindowMs: 3_600_000,
      backfillDepthPerUser: 5,
      tracksMemory: false,
    });
    expect(site.unsupported).toEqual([]);
    expect(JSON.parse(JSON.stringify(site))).toEqual(site);
  });

  it("reads the same with a byte order mark, CRLF, spaces and other letter case", () => {
    const saved = `\ufeff${CONF.replaceAll("\n", " \r\n").replaceAll("NodeName=", "\tnodename = ")}\r\n`;
    expect(parseSlurmConf(saved)).toEqual(site);
  });

  it("follows includes", () => {
    const files = { "lab.conf": "include 'nodes.conf'", "nodes.conf": NODES };
    expect(
      parseSlurmConf("ClusterName=Lab\nInclude %c.conf", { include: (path) => files[path] }).config.total?.cpu,
    ).toBe(8);
    expect(() => parseSlurmConf("Include a")).toThrow('line 1 includes "a", so the option include is needed');
    expect(() => parseSlurmConf("Include a", { include: () => "Include a" })).toThrow("include each other");
    expect(() => parseSlurmConf("Include a", { include: () => "\nNodeName=n CPUs=x" })).toThrow(
      "a, line 2: CPUs must be",
    );
  });

  it("names each setting that is not modelled, unless it is off", () => {
    const { unsupported } = parseSlurmConf(`NodeName=n Gres=mps:100 CoreSpecCount=1
      PreemptType=preempt/qos PreemptMode=OFF PriorityWeigthAge=5 TopologyPlugin=topology/none SlurmdPort=1
      PriorityFlags=MAX_TRES,INCR_ONLY SchedulerParameters=defer,bf_yield_sleep=5 PriorityWeightTRES=License/x=1
      PartitionName=p Nodes=n OverSubscribe=FORCE:4 AllowGroups=staff Hidden=YES`);
    expect(unsupported.map(({ name, value }) => `${name}=${value}`)).toEqual([
      "PriorityFlags=INCR_ONLY",
      "PriorityWeightTRES=License/x=1",
      "PreemptType=preempt/qos",
      "PriorityWeigthAge=5",
      "SchedulerParameters defer=yes",
      "NodeName=n Gres=mps:100",
      "NodeName=n CoreSpecCount=1",
      "PartitionName=p OverSubscribe=FORCE:4",
      "PartitionName=p AllowGroups=staff",
    ]);
  });

  it.each([
    "bf_interval=0",
    "bf_interval=-5",
    "bf_interval=10801",
    "bf_window=-1",
    "bf_window=43201",
    "bf_max_job_test=0",
  ])("takes the default in place of %s, as Slurm does, and names it", (parameter) => {
    const { scheduling, unsupported } = parseSlurmConf(`${NODES}SchedulerParameters=${parameter}`);
    expect(scheduling).toEqual(parseSlurmConf(NODES).scheduling);
    expect(unsupported.map(({ name, value }) => `${name}=${value}`)).toEqual([`SchedulerParameters ${parameter}`]);
  });

  const reported = (conf: string, ...accounts: string[]) =>
    parseSlurmConf(conf, { accounting: parseSacctmgr(...accounts) }).unsupported.map(
      ({ name, value }) => `${name}=${value}`,
    );

  it("names a partition's QOS that no file defines", () => {
    const conf = `${NODES}PartitionName=gpu Nodes=ALL QOS=GpuQ`;
    expect(parseSlurmConf(conf).unsupported).toEqual([{ name: "PartitionName=gpu QOS", value: "GpuQ" }]);
    expect(reported(conf, "add qos other")).toEqual(["PartitionName=gpu QOS=GpuQ"]);
    expect(reported(conf, "add qos gpuq")).toEqual([]);
  });

  it("names the weights that priority/basic leaves unused", () => {
    const weights = `${NODES}PriorityWeightFairshare=100000 PriorityWeightAge=0 PriorityWeightTRES=CPU=5`;
    expect(reported(weights)).toEqual([]);
    expect(reported(`${weights} PriorityType=priority/basic`)).toEqual([
      "PriorityWeightFairshare=100000",
      "PriorityWeightTRES=CPU=5",
    ]);
  });

  it("names each limit and weight on a resource that no node has", () => {
    const conf = `NodeName=g Gres=gpu:a100:4\nPriorityWeightTRES=GRES/gpu=1,GRES/nic=2
      PartitionName=p Nodes=g TRESBillingWeights=CPU=1,GRES/gpu:t4=3`;
    const script = `modify qos normal set MaxTRESPerUser=cpu=2,gres/gpus=1,gres/gpu:A100=1 GrpTRES=gres/old=1
      modify qos normal set GrpTRES=gres/old=-1
      add account a GrpTRES=gres/gpu:h100=4`;
    expect(reported(conf, script)).toEqual([
      "PriorityWeightTRES GRES/nic=2",
      "PartitionName=p TRESBillingWeights GRES/gpu:t4=3",
      "QOS=normal MaxTRESPerUser gres/gpus=1",
      "Account=a GrpTRES gres/gpu:h100=4",
    ]);
  });

  it("drops the weights under priority/basic, and takes whole nodes under select/linear", () => {
    const old = parseSlurmConf(`${NODES}PriorityType=priority/basic PriorityWeightAge=9 SelectType=select/linear
      SchedulerType=sched/builtin\nPartitionName=p Nodes=ALL`);
    expect(old.config.priority).toBeUndefined();
    expect(old.partitions[0]?.exclusive).toBe(true);
    expect(old.scheduling.backfill).toBe(false);
  });

  it.each([
    ["", "no NodeName line"],
    [`${NODES}hello there`, 'line 2: expected Name=value, not "hello there"'],
    [`${NODES}NodeName=n2`, 'line 2: the node "n2" is defined twice'],
    [`${NODES}PartitionName=p Nodes=n3`, 'no NodeName line defines "n3"'],
    [`${NODES}PartitionName=p\nPartitionName=p`, 'partition "p" is listed twice'],
    [`${NODES}PriorityMaxAge=1week`, "PriorityMaxAge must be a time"],
    ['NodeName="n1 CPUs=4"', "misplaced quotation mark"],
    ["NodeName=n[1-99999999]", "over 1000000 hosts"],
    ["N\0o\0", "UTF-16"],
  ])("refuses %j", (text, message) => {
    expect(() => parseSlurmConf(text)).toThrow(message);
  });
});

describe("sacctmgr's files", () => {
  it("reads quotes, typed GPUs, times and QOS lines in a dump", () => {
    const { config, unsupported } = parseSacctmgr(`# comment
      QOS - 'long':Description='a: b':MaxWallDurationPerJob=2-00:00:00:Flags='DenyOnLimit,NoReserve':Priority=5
      Cluster - 'lab':QOS='normal,long'
      Parent - 'root'
      Account - 'Phys':Description='Bob's lab':GrpTRES=gres/gpu:1g.5gb=2,mem=1T,billing=9:GrpTRESMins=cpu=5:QOS='-long'
      Parent - 'phys'
      User - 'ann':Partition='gpu':DefaultAccount='phys':Fairshare=2147483647:MaxCPUsPerJob=8`);
    expect(config).toEqual({
      qos: [{ name: "long", priority: 5, perJob: { maxTimeMs: 2 * 86_400_000 } }],
      accounts: [
        { name: "root", qos: ["normal", "long"] },
        { name: "phys", parent: "root", qos: ["normal"], total: { resources: { "gpu:1g.5gb": 2, memory: 2 ** 20 } } },
      ],
      users: [
        {
          name: "ann",
          account: "phys",
          partition: "gpu",
          isDefault: true,
          shares: "parent",
          perJob: { max: { cpu: 8 } },
        },
      ],
    });
    expect(unsupported).toEqual([
      { name: "QOS=long Flags", value: "NoReserve" },
      { name: "Account=Phys GrpTRES", value: "billing=9" },
      { name: "Account=Phys GrpTRESMins", value: "cpu=5" },
    ]);
  });

  it("lets commands change what an earlier file said", () => {
    const { config } = parseSacctmgr(
      "Name|Priority|MaxTRESPU|MaxJobsPU|\nhigh|9|cpu=4,gres/gpu=1|3|\n||||\nold|1|||",
      "sacctmgr -i modify qos set high MaxTRESPerUser=cpu=-1,mem=1G MaxJobsPerUser=-1\nremove qos where name=old\nlist qos",
    );
    expect(config.qos).toEqual([{ name: "high", priority: 9, perUser: { resources: { gpu: 1, memory: 1024 } } }]);
  });

  const DUMP = "Cluster - 'c'\nAccount - 'pa'\nParent - 'pa'\nUser - 'ann'\nUser - 'bob'";

  it.each([
    "modify user where name=ann,bob cluster=C set MaxJobs=1",
    "modify user where cluster=other,c set MaxJobs=1",
    "modify user ann bob set MaxJobs=1",
    "modify user set MaxJobs=1 # Ann's idea, where name=ann",
    "modify user set Comment='no #2' MaxJobs=1 #why",
    "Parent - 'pa' # ours\nUser - 'ann':Comment='Bob's #2':MaxJobs=1 # it's: new\nUser - bob:MaxJobs='1' # 'x'",
  ])("reads %j", (text) => {
    expect(parseSacctmgr(DUMP, text)).toEqual(parseSacctmgr(DUMP, "modify user set MaxJobs=1"));
  });

  it.each([
    ["modify user where name=ann cluster=other set MaxJobs=1", 'line 1: "other" is a second cluster, after "c"'],
    ["add user cy account=pa cluster=other", "second cluster"],
    ["remove user ann where clusters=other", "second cluster"],
    ["modify cluster other set MaxJobs=1", "second cluster"],
    ["modify account pa where partition=gpu set MaxJobs=1", "partition can be a condition for a user"],
    ["modify user ann,bbo set MaxJobs=1", 'no such user to modify: "bbo"'],
    ["modify user where name= set MaxJobs=1", "the name is empty"],
  ])("refuses %j after a dump", (text, message) => {
    expect(() => parseSacctmgr(DUMP, text)).toThrow(message);
  });

  it.each([
    ["# nothing", "is empty"],
    ["Name Priority\n---- --------\nnormal 0", "--parsable2"],
    ["Cluster|Account|User\nlab|root|", "use sacctmgr dump"],
    ["Name|Priority\nhigh", "line 2: expected a name and 2 columns"],
    ["Parent - 'nope'", 'the account "nope" has not been defined'],
    ["Cluster - 'a'\nCluster - 'b'", "second cluster"],
    ["add account a Fairshare=lots", "Fairshare must be a number"],
    ["add account a\nadd account b parent=a\nmodify account a set parent=b", "its own ancestor"],
    ["add user ann", "has no account"],
    ["add account a\nmodify account a Fairshare=2", "can be conditions"],
    ["add account a\nmodify account b set Fairshare=2", "line 2: there is no such account"],
  ])("refuses %j", (text, message) => {
    expect(() => parseSacctmgr(text)).toThrow(message);
  });
});

it("expands host lists", () => {
  expect(expandHostList("login,n[098-100,7],r[1-2]g[1,3]x").join(" ")).toBe(
    "login n098 n099 n100 n7 r1g1x r1g3x r2g1x r2g3x",
  );
  for (const bad of ["n[1", "n1]", "n[3-1]", "n[a]", "n[]", "n[1-2000][1-2000]"]) {
    expect(() => expandHostList(bad)).toThrow("The host list");
  }
});

it("tests features from left to right", () => {
  const meets = (constraint: string) => featureTest(constraint)(["ib", "milan"]);
  expect(["", "ib", "ib&(rome|milan)", "ib,milan", "ib|(rome&opa)"].map(meets)).not.toContain(false);
  expect(["opa", "ib&rome", "ib|rome&opa"].map(meets)).not.toContain(true);
  for (const bad of ["ib&", "(ib", "ib)", "ib*2", "[a|b]", "a b"])
    expect(() => featureTest(bad)).toThrow("The constraint");
});
