import { messageOf } from "@schedkit/internal/show";
import { type LimitReached, MultifactorQueue, type ResolvedJob, type SiteJob } from "@schedkit/ordering-policy";
import { dateOf } from "../clock/calendar.js";
import type { Cluster } from "../cluster/cluster.js";
import type { PendingReason } from "../pending-reason.js";
import type { Candidate, Standing } from "../waiting/request-class.js";
import { describeJob, SiteJobs } from "./site-jobs.js";
import type { SitePolicy } from "./site-policy.js";

/** How often the order is looked at again where priorities change all the time. */
const LEAST_REVIEW_MS = 1000;

function reasonFor(
  { reason, message }: Pick<LimitReached, "message"> & { reason: string },
  never: boolean,
): PendingReason {
  return { kind: "site", never, message: `${message} (${reason})`, summary: reason };
}

/** Of a candidate that the site will never start. */
class Refused implements Standing {
  readonly never = true;
  readonly isHeld = true;

  constructor(readonly reason: PendingReason) {}
}

/** Of a candidate in the site's queue. */
class Queued implements Standing {
  readonly never = false;
  readonly job: ResolvedJob & { readonly standing: Queued };

  constructor(
    readonly candidate: Candidate,
    readonly described: SiteJob,
    private readonly policy: SitePolicy,
    private readonly onEased: () => void,
    /** Set if it replaces members of a gang. While that runs, the limits have allowed for them already. */
    private readonly isGangRunning: (() => boolean) | undefined,
  ) {
    this.job = Object.assign(policy.site.resolve(described), { standing: this });
  }

  get isHeld(): boolean {
    if (this.blocker === undefined) return false;
    this.policy.onNextEnd.add(this.onEased);
    return true;
  }

  get reason(): PendingReason | undefined {
    const limit = this.blocker;
    return limit && reasonFor(limit, false);
  }

  supposeStarted(): () => void {
    const { site, limits } = this.policy;
    const job = site.resolve(this.described);
    limits.start(job);
    return () => limits.end(job);
  }

  private get blocker(): LimitReached | undefined {
    return this.isGangRunning?.() ? undefined : this.policy.limits.blocker(this.job);
  }
}

/** The candidates in the order of a site's priorities, which takes the place of the queue tree's. */
export class SiteOrder {
  private readonly queue: MultifactorQueue<Queued["job"]>;
  private readonly jobs: SiteJobs;

  /** `onEased` is called when a limit that has held a candidate may allow it. */
  constructor(
    private readonly cluster: Cluster,
    private readonly policy: SitePolicy,
    private readonly onEased: () => void,
  ) {
    this.queue = new MultifactorQueue(policy.site, policy.fairShare);
    this.jobs = new SiteJobs(cluster, policy);
  }

  add(candidate: Candidate): void {
    candidate.standing = this.standingOf(candidate);
    if (candidate.standing instanceof Queued) this.queue.add(candidate.standing.job);
  }

  remove({ standing }: Candidate): void {
    if (standing instanceof Queued) this.queue.remove(standing.job);
  }

  /** Call before the candidate's next task or its gang is placed. */
  starting({ standing, group, requestClass }: Candidate): void {
    if (!(standing instanceof Queued) || group.first === undefined) return;
    const { count } = requestClass.request;
    // The site knows jobs by identity, so each task of a group needs its own.
    const job = count === group.size ? standing.job : this.policy.site.resolve(standing.described);
    this.jobs.start(group.first, job, count);
  }

  /**
   * Visits those that no limit holds, best first, until `visit` returns false. If it returns `"skip-alike"`, it hears
   * of no more with the same request from the same user, and with `"skip-partition"` of no more in that partition.
   */
  walk(visit: (candidate: Candidate) => boolean | "skip-alike" | "skip-partition"): void {
    const walk = this.queue.walk(dateOf(this.cluster.settings.clock));
    for (let job = walk.next(); job !== undefined; job = walk.next()) {
      const { standing } = job;
      const { candidate } = standing;
      if (standing.isHeld) walk.skipAlike();
      else if (this.cluster.queueAllows(candidate.group, candidate.app)) {
        const outcome = visit(candidate);
        if (outcome === false) return;
        if (outcome === "skip-alike") walk.skipAlike();
        else if (outcome === "skip-partition") walk.skipPartition();
      }
    }
  }

  /** When time alone may put another job first. With nothing running, that would let no job start. */
  nextReviewMs(nowMs: number): number {
    if (this.queue.size < 2 || this.cluster.placedCount === 0) return Infinity;
    const dateMs = dateOf(this.cluster.settings.clock);
    return nowMs + (this.queue.nextRecalculationMs(dateMs) - dateMs || LEAST_REVIEW_MS);
  }

  stop(): void {
    this.policy.onNextEnd.delete(this.onEased);
    this.jobs.endAll();
  }

  private standingOf(candidate: Candidate): Standing {
    const { group, requestClass } = candidate;
    try {
      const tasks = group.nextTasks();
      const rejoins = group.spec.gang && tasks.every(({ record }) => record.ancestorId !== undefined);
      // It is like no other job, since a limit that holds those need not hold it.
      const kind = rejoins ? `replacement ${candidate.sequence}` : requestClass.request.key;
      const isGangRunning = rejoins ? (): boolean => this.jobs.isRunning(group.stage) : undefined;
      const described = describeJob(this.cluster.settings, tasks, kind);
      const queued = new Queued(candidate, described, this.policy, this.onEased, isGangRunning);
      const refusal = this.policy.limits.refusal(queued.job);
      return refusal === undefined ? queued : new Refused(reasonFor(refusal, true));
    } catch (error) {
      this.cluster.settings.onError(error);
      return new Refused(
        reasonFor({ reason: "BadJobDetails", message: `siteJobOf failed: ${messageOf(error)}` }, true),
      );
    }
  }
}
