// A made-up Slurm site of 1,000 nodes and 500 users, as the files that its operator would have.
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";

export const JOBS_A_YEAR = 1_000_000;
export const USERS = 500;
const ACCOUNTS = 25;
const DEPARTMENTS = 5;
const YEAR_S = 365 * 86_400;
const START_MS = Date.UTC(2025, 0, 1);
const LIMITS_IN_HOURS = [0.5, 1, 2, 4, 8, 12, 24, 48];

export const SLURM_CONF = `ClusterName=bench
SchedulerType=sched/backfill
SchedulerParameters=bf_window=2880
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
PriorityType=priority/multifactor
PriorityWeightAge=2000
PriorityWeightFairshare=10000
PriorityWeightJobSize=1000
PriorityWeightQOS=5000
NodeName=cpu[001-880] CPUs=64 RealMemory=256000
NodeName=big[01-40] CPUs=64 RealMemory=1024000
NodeName=a[01-48] CPUs=64 RealMemory=512000 Gres=gpu:a100:4
NodeName=h[01-32] CPUs=96 RealMemory=1024000 Gres=gpu:h100:8
PartitionName=batch Nodes=cpu[001-880],big[01-40] Default=YES MaxTime=2-00:00:00
PartitionName=bigmem Nodes=big[01-40] MaxTime=2-00:00:00 PriorityTier=2
PartitionName=gpu Nodes=a[01-48],h[01-32] MaxTime=2-00:00:00 TRESBillingWeights="CPU=1,GRES/gpu=16"
`;

const accountOf = (user: number): string => `project${user % ACCOUNTS}`;

export function sacctmgrDump(): string {
  const each = (count: number, line: (index: number) => string): string[] =>
    Array.from({ length: count }, (_, index) => line(index));
  return [
    "QOS - 'normal':MaxJobsPerUser=200:MaxTRESPerUser=cpu=12800",
    "QOS - 'high':Priority=100:MaxJobsPerUser=4",
    "Cluster - 'bench':QOS='normal,high'",
    "Parent - 'root'",
    ...each(DEPARTMENTS, (index) => `Account - 'department${index}':Fairshare=${10 + 5 * index}`),
    ...each(
      ACCOUNTS,
      (index) =>
        `Parent - 'department${index % DEPARTMENTS}'\nAccount - '${accountOf(index)}':Fairshare=${1 + (index % 3)}`,
    ),
    ...each(USERS, (index) => `Parent - '${accountOf(index)}'\nUser - 'user${index}':Fairshare=1`),
    "",
  ].join("\n");
}

interface Kind {
  /** Of all submissions. */
  readonly share: number;
  readonly partition: string;
  readonly nodes: readonly number[];
  /** On each node. */
  readonly cpus: readonly number[];
  readonly gbPerCpu: readonly number[];
  readonly gpuModels?: readonly string[];
  /** One submission is one of these numbers of like jobs. */
  readonly copies: readonly number[];
  readonly medianHours: number;
}

const KINDS: readonly Kind[] = [
  {
    share: 0.3,
    partition: "batch",
    nodes: [1],
    cpus: [1, 1, 2, 4, 8, 16, 32],
    gbPerCpu: [1, 2, 3],
    copies: [1, 1, 1, 1, 2, 4, 10, 40],
    medianHours: 1.2,
  },
  { share: 0.22, partition: "batch", nodes: [1], cpus: [64], gbPerCpu: [2, 3], copies: [1, 1, 1, 4], medianHours: 3 },
  {
    share: 0.25,
    partition: "batch",
    nodes: [2, 2, 2, 2, 4, 4, 4, 4, 4, 8, 8, 8, 16, 16, 32, 64],
    cpus: [64],
    gbPerCpu: [2, 3],
    copies: [1],
    medianHours: 4,
  },
  {
    share: 0.05,
    partition: "batch",
    nodes: [2, 4, 8],
    cpus: [8, 16, 32],
    gbPerCpu: [2, 3],
    copies: [1],
    medianHours: 2,
  },
  { share: 0.03, partition: "bigmem", nodes: [1], cpus: [16, 32, 64], gbPerCpu: [8, 15], copies: [1], medianHours: 3 },
  {
    share: 0.14,
    partition: "gpu",
    nodes: [1],
    cpus: [8, 8, 8, 16, 32],
    gbPerCpu: [4, 6],
    gpuModels: ["", "", "a100", "h100"],
    copies: [1, 1, 1, 8],
    medianHours: 4,
  },
  {
    share: 0.01,
    partition: "gpu",
    nodes: [2, 4],
    cpus: [64],
    gbPerCpu: [6],
    gpuModels: ["h100"],
    copies: [1],
    medianHours: 6,
  },
];

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const dateOf = (seconds: number): string => new Date(START_MS + 1000 * seconds).toISOString().slice(0, 19);

/** sacct's lines for so many jobs, at a million a year. Days are busier than nights, and few users submit most. */
export function* sacctLines(jobs: number): Generator<string> {
  const generator = mersenne(1);
  const random = (): number => uniformFloat64(generator);
  const oneOf = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)]!;
  const normal = (): number => Math.sqrt(-2 * Math.log1p(-random())) * Math.cos(2 * Math.PI * random());
  const meanGapS = (YEAR_S / JOBS_A_YEAR) * KINDS.reduce((sum, { share, copies }) => sum + share * mean(copies), 0);
  const kinds = KINDS.flatMap((kind) => new Array<Kind>(Math.round(100 * kind.share)).fill(kind));
  yield "JobID|User|Account|Partition|QOS|Submit|Start|ElapsedRaw|TimelimitRaw|State|AllocTRES\n";
  for (let id = 0, atS = 0; id < jobs; ) {
    atS -= (meanGapS / 1.5) * Math.log1p(-random());
    if (1.5 * random() > 1 + 0.5 * Math.sin((2 * Math.PI * atS) / 86_400)) continue;
    const kind = oneOf(kinds);
    const user = Math.floor(USERS * random() ** 2);
    const [nodes, copies] = [oneOf(kind.nodes), oneOf(kind.copies)];
    const cpu = nodes * oneOf(kind.cpus);
    const model = kind.gpuModels && oneOf(kind.gpuModels);
    const gpus = model === undefined ? "" : `,gres/gpu=${cpu / 8}${model && `,gres/gpu:${model}=${cpu / 8}`}`;
    const tres = `cpu=${cpu},mem=${cpu * oneOf(kind.gbPerCpu)}G,node=${nodes}${gpus}`;
    const hours = kind.medianHours * Math.exp(1.1 * normal());
    const wanted = hours * (1.2 + 3 * random());
    const limitS = 3600 * (LIMITS_IN_HOURS.find((limit) => limit >= wanted) ?? 48);
    const who = `user${user}|${accountOf(user)}|${kind.partition}|${copies === 1 && random() < 0.05 ? "high" : "normal"}`;
    for (let copy = 0; copy < copies && id < jobs; copy++) {
      const runS = Math.min(limitS, Math.ceil(3600 * hours * (0.8 + 0.4 * random())));
      // The recorded waits mean nothing, but a real trace has them, and comparing with them takes time.
      const startS = atS + 7200 * random() ** 4;
      yield `${++id}|${who}|${dateOf(atS)}|${dateOf(startS)}|${runS}|${limitS / 60}|COMPLETED|${tres}\n`;
    }
  }
}
