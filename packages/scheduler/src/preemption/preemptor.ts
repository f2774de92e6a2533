import type { Placement } from "@schedkit/executor-selector";
import { type Application, fitsIn, type QueueRefusal } from "@schedkit/ordering-policy";
import { jobPath } from "@schedkit/task-store";
import type { Timer } from "../clock/clock.js";
import type { ActiveTask, Group, Job } from "../cluster/model.js";
import type { Context, Controller } from "../controllers/controller.js";
import type { Pass } from "../orders/pass.js";
import { type PendingReason, plainReason } from "../pending-reason.js";
import type { Settings } from "../settings.js";
import { Candidate, type RequestClass } from "../waiting/request-class.js";
import { type Claimant, Claimants } from "./claimants.js";
import { followProspects, type Prospects } from "./rules.js";
import { type Plan, Search } from "./search.js";

/** A search looks at this many of the tree's first jobs, and as many kinds of the others in turn. */
const JOBS_PER_SEARCH = 32;
const MAX_CLAIMS_PER_SEARCH = 1000;
const VICTIMS = plainReason("preemption", "Waiting for preempted tasks to stop");

/** Room that is held for one task, or for a whole gang, while victims stop. */
interface Claim extends Plan {
  readonly claimant: Claimant;
  readonly untilMs: number;
  /** Holds the same in its queue, so that nobody else takes what the victims leave under a limit. */
  readonly standIn: Application<Job>;
}

/** Evicts tasks for those that outrank them, and keeps the room for the latter. */
export class Preemptor implements Controller {
  private readonly claimants: Claimants;
  private readonly prospects: () => Prospects;
  private readonly reclaimed = new WeakSet<Placement<ActiveTask>>();
  private claims: Claim[] = [];
  private timer: Timer | undefined = undefined;
  private due = false;
  private assignments = 0;
  /** The `version` when a round of searches last saw all there was to see, and when this round began. */
  private searchedVersion = -1;
  private roundVersion = -1;

  constructor(
    private readonly context: Pick<Context, "cluster" | "waiting" | "writes" | "wake">,
    private readonly settings: NonNullable<Settings["preemption"]>,
    private readonly hostsFor: (group: Group) => string[] | undefined,
  ) {
    this.claimants = new Claimants(context.cluster.settings.clock);
    this.prospects = followProspects(context.cluster);
    context.waiting.observe(this.claimants);
  }

  get hasClaims(): boolean {
    return this.claims.length > 0;
  }

  whyWaits(group: Group): PendingReason | undefined {
    return this.claimants.of(Candidate.of(group))?.claimed ? VICTIMS : undefined;
  }

  /** A task can be evicted from when its assignment is committed. */
  taskChanged({ record }: ActiveTask): void {
    if (record.status === "ASSIGNED") this.assignments++;
  }

  /** Starts the tasks whose room has come free, before anybody else is placed. */
  redeem(pass: Pass): void {
    const anyStopping = this.claims.some(awaitsVictims);
    this.claims = this.claims.filter((claim) => {
      if (!isCurrent(claim)) return this.drop(claim);
      if (awaitsVictims(claim)) return true;
      // A site's limit may have filled, or a window or a promise come in the way, while the victims stopped.
      if (claim.candidate.isHeld || !this.isUnreserved(claim)) return this.drop(claim);
      // Under a limit or on its host, it may count on the victims of an earlier claim.
      const refusal = this.refusalOf(claim);
      if (refusal !== undefined && anyStopping) return true;
      // A user's limit falls as the victims ask again, so going by it now would evict them for nothing, and for ever.
      if (refusal !== undefined && refusal.reason !== "user-limit") return this.drop(claim);
      const placements = claim.holds.flatMap((hold) => hold.claim() ?? []);
      if (placements.length === 0) return true;
      if (placements.length < claim.holds.length) for (const placement of placements) placement.release();
      else pass.start(claim.candidate, { placements });
      if (claim.reclaims) for (const placement of placements) this.reclaimed.add(placement);
      return this.drop(claim);
    });
  }

  /** Searches if that is due, and plans the next search if anything could come of it. */
  tend(): void {
    const { cluster, waiting, wake } = this.context;
    const { clock, queues } = cluster.settings;
    if (this.due) {
      this.due = false;
      const nowMs = clock.now();
      this.claims = this.claims.filter((claim) => (nowMs < claim.untilMs && isCurrent(claim)) || this.drop(claim));
      for (const [claimant, plan] of this.searchWithinSiteLimits(nowMs)) this.claim(claimant, plan, nowMs);
      wake();
    }
    if (this.timer !== undefined || (this.version === this.searchedVersion && !this.hasClaims)) return;
    if (!(this.hasClaims || waiting.anyParked || (queues !== undefined && !this.claimants.isEmpty))) return;
    this.timer = clock.at(clock.now() + this.settings.intervalMs, () => {
      this.timer = undefined;
      this.due = true;
      wake();
    });
  }

  stop(): void {
    this.timer?.cancel();
  }

  private get version(): number {
    return this.context.cluster.version + this.assignments;
  }

  /** Meanwhile, whatever has room held for it counts against a site's limits. */
  private searchWithinSiteLimits(nowMs: number): [Claimant, Plan][] {
    const supposed = this.claims.map(({ candidate }) => candidate.standing?.supposeStarted?.());
    try {
      return this.search(nowMs, ({ standing }) => supposed.push(standing?.supposeStarted?.()));
    } finally {
      for (const undo of supposed) undo?.();
    }
  }

  private search(nowMs: number, onPlanned: (candidate: Candidate) => void): [Claimant, Plan][] {
    const { claimants } = this;
    const { cluster, waiting } = this.context;
    if (claimants.betweenRounds) this.roundVersion = this.version;
    const inTurn = claimants.take(JOBS_PER_SEARCH);
    const first = waiting.firstInQueueOrder(JOBS_PER_SEARCH).flatMap((each) => claimants.of(each) ?? []);
    const lists = [...first.map((each) => [each]), ...inTurn];
    // Whom a limit holds is asked before anything is supposed.
    const held = new Map(lists.map((peers) => [peers, this.isHeld(peers)]));
    const prospects = this.prospects();
    const plans: [Claimant, Plan][] = [];
    const fruitless = new Map<string, RequestClass[]>();
    cluster.tree.whatIf((suppose) => {
      const search = new Search(cluster, prospects, this.settings.guarantees, this.reclaimed, suppose, this.hostsFor);
      for (const claim of this.claims)
        for (const each of [...claim.victims, ...claim.evicted]) search.countAsGone(each);
      /** False once one of the claimant's tasks finds no victims. */
      const planAll = (claimant: Claimant, isHeld: boolean): boolean => {
        const { candidate } = claimant;
        const { requestClass, group, app } = candidate;
        if (!(isHeld || waiting.lacksRoom(requestClass))) return false;
        if (nowMs < claimant.readySinceMs + this.settings.afterMs) {
          this.roundVersion = -1;
          return false;
        }
        const rank = claimant.rank + app.active;
        const failed = fruitless.get(rank) ?? [];
        if (failed.some((other) => needsAllOf(requestClass, other))) return false;
        // No eviction makes room under a site's limits.
        while (claimant.claimed < group.size && !candidate.isHeld) {
          const plan = plans.length < MAX_CLAIMS_PER_SEARCH ? search.plan(candidate, isHeld) : undefined;
          if (plan === undefined) {
            fruitless.set(rank, [...failed, requestClass]);
            return false;
          }
          claimant.claimed += plan.holds.length;
          plans.push([claimant, plan]);
          onPlanned(candidate);
        }
        return true;
      };
      for (const [peers, isHeld] of held) for (const claimant of peers) if (!planAll(claimant, isHeld)) break;
    });
    if (claimants.betweenRounds) this.searchedVersion = this.roundVersion;
    return plans;
  }

  private isHeld(peers: Iterable<Claimant>): boolean {
    for (const { candidate, claimed } of peers) {
      const { group, app, neverFits } = candidate;
      if (claimed < group.size) return !neverFits && !this.context.cluster.queueAllows(group, app);
    }
    return false;
  }

  private isUnreserved({ candidate, holds }: Claim): boolean {
    const hosts = this.hostsFor(candidate.group);
    return hosts === undefined || holds.every(({ executor }) => hosts.includes(executor.id));
  }

  private claim(claimant: Claimant, plan: Plan, nowMs: number): void {
    const { cluster, writes } = this.context;
    const { job } = plan.candidate.group;
    const standIn = cluster.addStandIn(job, plan.resources);
    this.claims.push({ ...plan, claimant, standIn, untilMs: nowMs + this.settings.holdMs });
    for (const victim of plan.evicted) writes.move(victim, "PREEMPTING", `Preempted for ${jobPath(job.key)}`);
  }

  private refusalOf({ candidate, standIn, resources }: Claim): QueueRefusal | undefined {
    const { tree, settings } = this.context.cluster;
    if (settings.queues === undefined) return undefined;
    const { each, count } = candidate.group.ask;
    return tree.whatIf((suppose) => {
      suppose(standIn, resources, -1);
      return tree.check(standIn, each, count);
    });
  }

  private drop({ claimant, candidate, holds, standIn }: Claim): false {
    claimant.claimed -= holds.length;
    this.context.cluster.releaseHolds(candidate.group, holds, standIn);
    return false;
  }
}

/** Whether room for one of the class would also do for the other. */
function needsAllOf(one: RequestClass, other: RequestClass): boolean {
  return one === other || (other.request.isPlain && one.request.isPlain && fitsIn(other.extent, one.extent));
}

function awaitsVictims({ victims }: Claim): boolean {
  return victims.some((victim) => !victim.ended);
}

/** False once its tasks have been placed elsewhere or killed, or its host has gone. A gang that changes is withdrawn. */
function isCurrent({ claimant, candidate, holds }: Claim): boolean {
  return !candidate.withdrawn && claimant.claimed <= candidate.group.size && holds.every((hold) => hold.active);
}
