import type { Resources } from "../entity.js";
import type { PartitionConfig, SiteConfig } from "../site/types.js";

/** A setting that would change scheduling, and that nothing here acts on. */
export interface Unsupported {
  /** Such as `PreemptType` or `PartitionName=debug OverSubscribe`. */
  readonly name: string;
  readonly value: string;
}

/** A limit or a weight on a generic resource. It has no effect at a site whose nodes lack the resource. */
export interface ResourceSetting extends Unsupported {
  /** Such as `gpu` or `gpu:a100`. */
  readonly resource: string;
}

/** Nodes that differ only in name. */
export interface SlurmNodeType {
  /** The name of the first. */
  readonly name: string;
  readonly names: readonly string[];
  readonly count: number;
  /** One node's `cpu`, `memory` in MB, and each generic resource. GPUs of a model count both as `gpu` and as `gpu:model`. */
  readonly resources: Resources;
  readonly gpuModels: readonly string[];
  readonly features: readonly string[];
  /** Slurm fills nodes of a lower weight first. */
  readonly weight: number;
  readonly threadsPerCore: number;
  readonly partitions: readonly string[];
  /** Their State is DOWN, DRAIN, FAIL or FUTURE, so they take no jobs. */
  readonly down: boolean;
}

/** How the jobs of a partition take nodes. */
export interface SlurmPartition {
  readonly name: string;
  readonly nodes: readonly string[];
  /** Each job takes its nodes whole. */
  readonly exclusive: boolean;
  /** In MB, for a job that asks for no memory. At most one of the two is set. */
  readonly defaultMemoryPerCpu?: number | undefined;
  readonly defaultMemoryPerNode?: number | undefined;
}

/** SchedulerType, SchedulerParameters and SelectTypeParameters, with Slurm's defaults. Absent means no limit. */
export interface SlurmScheduling {
  /** False under sched/builtin. */
  readonly backfill: boolean;
  /** default_queue_depth: how many jobs are tried when a job arrives or ends. */
  readonly queueDepth: number;
  /** sched_interval: how often every job is tried in priority order. */
  readonly intervalMs: number;
  /** bf_interval */
  readonly backfillIntervalMs: number;
  /** bf_window: how far ahead backfill plans. */
  readonly backfillWindowMs: number;
  /** bf_resolution */
  readonly backfillResolutionMs: number;
  /** bf_max_job_test: how many jobs one round of backfill tries. */
  readonly backfillDepth: number;
  /** bf_max_job_user */
  readonly backfillDepthPerUser?: number | undefined;
  /** bf_max_job_part */
  readonly backfillDepthPerPartition?: number | undefined;
  /** bf_max_job_start */
  readonly backfillMaxStarts?: number | undefined;
  /** Whether jobs on one node must fit in its memory together. */
  readonly tracksMemory: boolean;
}

/** The accounts, users and QOS in sacctmgr's files. */
export interface SlurmAccounting {
  readonly config: Required<Pick<SiteConfig, "accounts" | "users" | "qos">>;
  readonly unsupported: readonly Unsupported[];
  /** For `parseSlurmConf` to check against the nodes. */
  readonly resourceSettings?: readonly ResourceSetting[] | undefined;
}

/** What was read from a slurm.conf: the site's rules, its nodes, and the settings that are not modelled. */
export interface SlurmSite {
  /** ClusterName */
  readonly name: string | undefined;
  /** For `new Site(config)`. Plain JSON. */
  readonly config: SiteConfig & { readonly partitions: readonly PartitionConfig[] };
  readonly nodeTypes: readonly SlurmNodeType[];
  readonly partitions: readonly SlurmPartition[];
  readonly scheduling: SlurmScheduling;
  /** Those of slurm.conf, then those of the accounting files. */
  readonly unsupported: readonly Unsupported[];
}

/** Gives `parseSlurmConf` the files that go with a slurm.conf. */
export interface SlurmConfOptions {
  /** Gives the text of the file that an Include line names. Without it, such a line is an error. */
  readonly include?: ((path: string) => string) | undefined;
  /** From `parseSacctmgr`. */
  readonly accounting?: SlurmAccounting | undefined;
}
