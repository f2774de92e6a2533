import { show } from "@schedkit/internal/show";
import type { ResolvedJob, Terms } from "../resolved-job.js";
import type { Site } from "../site.js";
import type { SiteJob } from "../types.js";
import { type Counter, Counters, type Hosts } from "./counters.js";
import { type JobRule, rulesFor } from "./job-rules.js";
import type { LimitReached } from "./reasons.js";

/** All that limits the jobs of one association, partition and QOS. */
interface Applicable {
  readonly rules: readonly JobRule[];
  readonly down: LimitReached | undefined;
  readonly running: readonly Counter[];
  readonly submitted: readonly Counter[];
  readonly toStart: readonly Counter[];
  readonly toSubmit: readonly Counter[];
}

/** What a running job takes of one limit. */
export interface LimitUse extends LimitReached {
  /** The same object for all jobs that share the limit. */
  readonly counter: object;
  /** Undefined if it is a limit on the number of jobs. */
  readonly resource: string | undefined;
  readonly amount: number;
  /** Infinity if the job only counts against others, because another limit replaces this one for it. */
  readonly limit: number;
}

/** Slurm's limits for a partition, QOS, account and user. Jobs are known by identity. */
export class JobLimits {
  private readonly counters = new Counters();
  private readonly applicable = new Map<Terms, Applicable>();
  private readonly submitted = new Set<SiteJob>();
  private readonly running = new Map<SiteJob, Hosts>();

  constructor(private readonly site: Site) {}

  /** Why the job could never start, even on an empty cluster. */
  refusal(job: SiteJob): LimitReached | undefined {
    const resolved = this.site.resolve(job);
    const { rules, toStart } = this.applicableTo(resolved);
    for (const rule of rules) if (rule.isBrokenBy(resolved)) return rule.reached;
    return toStart.find((counter) => counter.isTooSmallFor(resolved))?.reached;
  }

  /** Counts the job as submitted until `end`, or says why it is refused. Only limits on submitted jobs need this. */
  submit(job: SiteJob): LimitReached | undefined {
    if (this.submitted.has(job)) throw new RangeError("The job has been submitted already");
    const resolved = this.site.resolve(job);
    const { submitted, toSubmit } = this.applicableTo(resolved);
    const reached = this.refusal(resolved) ?? firstFull(toSubmit, resolved);
    if (reached) return reached;
    this.submitted.add(job);
    count(submitted, resolved, 1);
    return undefined;
  }

  /**
   * Why the job may not start now, given those that run. It does not repeat the checks of `refusal`. Without `hosts`,
   * the nodes that it would get, a limit on nodes takes each of them to be a further one.
   */
  blocker(job: SiteJob, hosts?: readonly string[]): LimitReached | undefined {
    const resolved = this.site.resolve(job);
    const { down, toStart } = this.applicableTo(resolved);
    return down ?? firstFull(toStart, resolved, hosts);
  }

  /** Counts the job as running, whether or not a limit blocks it. With `hosts`, a node that jobs share counts once. */
  start(job: SiteJob, hosts?: readonly string[]): void {
    if (this.running.has(job)) throw new RangeError("The job is running already");
    const resolved = this.site.resolve(job);
    this.running.set(job, hosts && [...hosts]);
    count(this.applicableTo(resolved).running, resolved, 1, hosts);
  }

  /** Gives the nodes of a running job, where those were not known at its `start`. */
  setHosts(job: SiteJob, hosts: readonly string[]): void {
    if (!this.running.has(job)) throw new RangeError("The job is not running");
    const resolved = this.site.resolve(job);
    const { running } = this.applicableTo(resolved);
    if (!running.some(({ resource }) => resource === "node")) return;
    count(running, resolved, -1, this.running.get(job));
    this.running.set(job, [...hosts]);
    count(running, resolved, 1, hosts);
  }

  /** Stops counting a job that has ended or was cancelled. A job that is not counted is ignored. */
  end(job: SiteJob): void {
    const resolved = this.site.resolve(job);
    const { running, submitted } = this.applicableTo(resolved);
    const hosts = this.running.get(job);
    if (this.running.delete(job)) count(running, resolved, -1, hosts);
    if (this.submitted.delete(job)) count(submitted, resolved, -1);
  }

  /** The counters that the job adds to while it runs. Its end can free only jobs that one of these blocked. */
  countersOf(job: SiteJob): readonly object[] {
    return this.applicableTo(this.site.resolve(job)).running;
  }

  /** What the job takes of each of those counters, for a scheduler that plans ahead. */
  usesOf(job: SiteJob): LimitUse[] {
    const resolved = this.site.resolve(job);
    const { running, toStart } = this.applicableTo(resolved);
    return running.map((counter) => ({
      ...counter.reached,
      counter,
      resource: counter.resource,
      amount: counter.needOf(resolved),
      limit: toStart.includes(counter) ? counter.limit : Infinity,
    }));
  }

  private applicableTo({ terms }: ResolvedJob): Applicable {
    return this.applicable.get(terms) ?? this.workOut(terms);
  }

  private workOut(terms: Terms): Applicable {
    const { config } = this.site;
    const { partition } = terms;
    const { running, submitted, binding } =
      config.enforce?.limits === false ? { running: [], submitted: [], binding: [] } : this.counters.tallyFor(terms);
    const applicable: Applicable = {
      rules: rulesFor(terms, config),
      down: partition?.down
        ? { reason: "PartitionDown", message: `Partition ${show(partition.name)} is down` }
        : undefined,
      running,
      submitted,
      toStart: binding.filter((counter) => counter.measure !== "submittedJobs"),
      toSubmit: binding.filter((counter) => counter.measure === "submittedJobs"),
    };
    this.applicable.set(terms, applicable);
    return applicable;
  }
}

function firstFull(counters: readonly Counter[], job: ResolvedJob, hosts?: Hosts): LimitReached | undefined {
  for (const counter of counters) if (counter.isFullFor(job, hosts)) return counter.reached;
  return undefined;
}

function count(counters: readonly Counter[], job: ResolvedJob, sign: 1 | -1, hosts?: Hosts): void {
  for (const counter of counters) counter.count(job, hosts, sign);
}
