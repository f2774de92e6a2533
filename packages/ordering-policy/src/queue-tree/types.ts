import type { Entity, Resources } from "../entity.js";

/** Describes an application to `QueueTree.add`. Only `id` is required. */
export interface ApplicationOptions<T = unknown> {
  readonly id: string;
  /** A leaf's path, such as `"prod.etl"` or `"root.prod.etl"`, or its name if that is unique. Default `"default"`. */
  readonly queue?: string | undefined;
  /** Default `""`. */
  readonly user?: string | undefined;
  /** One of the config's `nodeLabels`, on whose hosts it runs; `""` for none. Default: the queue's `defaultLabel`. */
  readonly label?: string | undefined;
  /** Higher goes first. Default: the queue's `defaultPriority`. */
  readonly priority?: number | undefined;
  /** Default 1. */
  readonly weight?: number | undefined;
  readonly startMs?: number | undefined;
  readonly deadlineMs?: number | undefined;
  /** Counts against `masterShare` while the application is active. It is not allocated for you. */
  readonly master?: Resources | undefined;
  /** For an application accepted before a restart: no limit refuses it, and it is activated before new ones. */
  readonly recovering?: boolean | undefined;
  /** Its place in the order of arrival, for restoring that after a restart. Default: after all that have been added. */
  readonly sequence?: number | undefined;
  /** Yours. */
  readonly data?: T;
}

/** A live, read-only view of an application, and the handle that the tree's methods take. */
export interface Application<T = unknown> extends Entity {
  /** The leaf's path, without `root.`. */
  readonly queue: string;
  readonly user: string;
  /** The label of the hosts on which its allocations are; `""` for none. */
  readonly label: string;
  /** Whether it stands for an application without a label on the idle hosts of a shared one. */
  readonly borrowing: boolean;
  readonly priority: number;
  readonly weight: number;
  readonly used: Resources;
  /** The sum of all that it still asks for. */
  readonly pending: Resources;
  /** How many allocations it still asks for. */
  readonly pendingCount: number;
  /** How many allocations it holds. */
  readonly allocations: number;
  /** Its largest share of any measured resource of the cluster. */
  readonly share: number;
  /** False while it waits under `maxRunning`, `maxRunningPerUser` or `masterShare`. */
  readonly active: boolean;
  readonly data: T;
}

/** Why a queue does not accept an application, or holds back its request. */
export type QueueRefusalReason =
  | "unknown-queue"
  | "inaccessible-label"
  | "stopped"
  | "paused"
  | "max-applications"
  | "max-applications-per-user"
  | "max-running"
  | "max-running-per-user"
  | "master-limit"
  | "user-master-limit"
  | "queue-maximum"
  | "user-limit"
  | "parked"
  | "nothing-pending";

/** Why the tree says no. */
export interface QueueRefusal {
  readonly reason: QueueRefusalReason;
  /** The queue whose setting says so. */
  readonly queue: string;
  /** True for "never": no release can help, only a larger cluster or another config. False for "not now". */
  readonly never: boolean;
  /** A sentence for people. */
  readonly message: string;
}

/** A queue's guarantee, maximum and present use. */
export interface QueueStatus {
  readonly path: string;
  /** Set if the figures are for the hosts of a label. */
  readonly label?: string;
  /** Set if they are for what the queue's applications without a label have borrowed of those hosts. */
  readonly borrowing?: true;
  readonly leaf: boolean;
  /** Whether it or an ancestor is paused. */
  readonly paused: boolean;
  readonly guarantee: Resources;
  /** Only the resources that are limited. */
  readonly maximum: Resources;
  readonly used: Resources;
  /** Its share of the cluster over its guarantee's share: above 1, it is borrowing. */
  readonly utilisation: number;
  readonly applications: number;
  readonly activeApplications: number;
  /** How many allocations its active applications still ask for. */
  readonly pendingCount: number;
}
