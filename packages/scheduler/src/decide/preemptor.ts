import type { Hold } from "@schedkit/executor-selector";
import { fitsIn } from "@schedkit/ordering-policy";
import { jobPath } from "@schedkit/task-store";
import type { Timer } from "../clock/clock.js";
import type { Inbox } from "../loop/inbox.js";
import type { Settings } from "../settings.js";
import type { Cluster } from "../state/cluster.js";
import { type Entry, type Group, isPlain, type Shape } from "../state/model.js";
import { EvictionRules } from "./eviction.js";
import type { Pass } from "./pass.js";

/** A search looks at this many of the tree's first jobs, and as many of the others in turn. */
const GROUPS_PER_SEARCH = 32;
const MAX_CLAIMS_PER_SEARCH = 1000;
/** The cheapest of this many hosts that would do is chosen. */
const HOSTS_COMPARED = 8;

/** Room that is held for one task, or for a whole gang, while victims stop. */
interface Claim {
  readonly group: Group;
  readonly parts: readonly { readonly claimant: Entry; readonly hold: Hold<Entry>; readonly victims: Entry[] }[];
  readonly untilMs: number;
}

/** Whether room for one of the shape would also do for the other. */
function needsAllOf(shape: Shape, other: Shape): boolean {
  return isPlain(other) && isPlain(shape) && fitsIn(other.extent, shape.extent);
}

/** Evicts tasks for those that outrank them, and keeps the room for the latter. */
export class Preemptor {
  private claims: Claim[] = [];
  private timer: Timer | undefined = undefined;
  private due = false;
  /** The cluster's version when a search last saw all there was to see. */
  private searchedVersion = -1;
  /** The groups that the current turn has yet to reach, and the version at which it began. */
  private turn: Group[] = [];
  private turnVersion = -1;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: NonNullable<Settings["preemption"]>,
    private readonly inbox: Inbox,
    private readonly wake: () => void,
  ) {}

  get hasClaims(): boolean {
    return this.claims.length > 0;
  }

  /** Starts the tasks whose room has come free, before anybody else is placed. */
  redeem(pass: Pass): void {
    this.claims = this.claims.filter((claim) => {
      if (!this.isCurrent(claim)) return this.drop(claim);
      const { group, parts } = claim;
      if (parts.some(({ victims }) => victims.some((victim) => !victim.ended))) return true;
      if (!this.cluster.jobs.allows(group)) return this.drop(claim);
      const placements = parts.flatMap(({ hold }) => hold.claim() ?? []);
      // It may count on the victims of an earlier claim.
      if (placements.length === 0) return true;
      if (placements.length === parts.length) pass.start(group, { placements });
      else for (const placement of placements) placement.release();
      return this.drop(claim);
    });
  }

  /** Searches if that is due, and plans the next search if anything could come of it. */
  tend(): void {
    const { cluster } = this;
    const { clock } = cluster.settings;
    if (this.due) {
      this.due = false;
      const nowMs = clock.now();
      this.claims = this.claims.filter((claim) => (nowMs < claim.untilMs && this.isCurrent(claim)) || this.drop(claim));
      this.search(nowMs);
      this.wake();
    }
    const worthwhile = cluster.version !== this.searchedVersion && cluster.shapes.anyRefused;
    if (this.timer !== undefined || !(worthwhile || this.hasClaims)) return;
    this.timer = clock.at(clock.now() + this.settings.intervalMs, () => {
      this.timer = undefined;
      this.due = true;
      this.wake();
    });
  }

  stop(): void {
    this.timer?.cancel();
  }

  private search(nowMs: number): void {
    const { cluster } = this;
    const rules = new EvictionRules(cluster);
    for (const { parts } of this.claims) for (const { claimant, victims } of parts) rules.note(claimant, victims);
    const fruitless = new Map<string, Shape[]>();
    const most = this.claims.length + MAX_CLAIMS_PER_SEARCH;
    for (const group of this.candidates()) {
      const { shape, spec, job } = group;
      // A dormant shape is not opened when it gets room.
      if (shape?.state !== "not-now" || (shape.dormant && cluster.shapes.refusalOf(shape) === undefined)) continue;
      if (nowMs < group.readySinceMs + this.settings.afterMs) {
        this.turnVersion = -1;
        continue;
      }
      const rank = JSON.stringify([job.queue, job.key.role, spec.priority, spec.preemptible]);
      const failed = fruitless.get(rank) ?? [];
      if (failed.some((other) => other === shape || needsAllOf(shape, other))) continue;
      while (group.claims < group.size && this.claims.length < most && rules.allows(group)) {
        if (this.claim(group, rules, nowMs)) continue;
        fruitless.set(rank, [...failed, shape]);
        break;
      }
    }
    if (this.turn.length === 0) this.searchedVersion = this.turnVersion;
  }

  private candidates(): Set<Group> {
    const { tree, shapes, pool, version } = this.cluster;
    const refused = shapes.refused();
    const groups = new Set<Group>();
    let jobsSeen = 0;
    for (const shape of refused) tree.wake(shape.key);
    for (let left = GROUPS_PER_SEARCH; left > 0 && tree.recall([pool.capacity]) !== undefined; left--);
    tree.walk(({ data: job }) => {
      for (const group of job.stages[0]!.groups) groups.add(group);
      return ++jobsSeen < GROUPS_PER_SEARCH;
    });
    if (this.turn.length === 0) {
      this.turn = refused.flatMap((shape) => shape.groups.all()).reverse();
      this.turnVersion = version;
    }
    for (const group of this.turn.splice(-GROUPS_PER_SEARCH).reverse()) groups.add(group);
    return groups;
  }

  /** Holds room for the group's next task or its gang, and has the victims stopped. False if there is none to be had. */
  private claim(group: Group, rules: EvictionRules, nowMs: number): boolean {
    const { pool } = this.cluster;
    const reclaims = rules.reclaims(group);
    if (!rules.mayEvict(group, reclaims)) return false;
    const parts: Claim["parts"][number][] = [];
    const claim = { group, parts, untilMs: nowMs + this.settings.holdMs };
    const trial = rules.copy();
    for (const claimant of group.spec.gang ? group.entries() : [group.first!]) {
      const { request } = claimant.demand;
      const plan = pool.findPreemption(request, {
        cost: trial.costFor(group, reclaims),
        maxCandidates: HOSTS_COMPARED,
      });
      if (plan === undefined) {
        for (const { hold } of parts) hold.release();
        return false;
      }
      const victims = plan.victims.map(({ data }) => data);
      parts.push({ claimant, hold: pool.hold(plan, request, claimant), victims });
      trial.note(claimant, victims);
    }
    for (const { claimant, victims } of parts) rules.note(claimant, victims);
    group.claims += parts.length;
    this.claims.push(claim);
    const message = `Preempted for ${jobPath(group.job.key)}`;
    for (const victim of this.withTheirGangs(parts.flatMap(({ victims }) => victims))) {
      this.inbox.move(victim, "PREEMPTING", message);
    }
    return true;
  }

  /** A gang that has lost a member is of no use, so it goes whole. */
  private withTheirGangs(victims: readonly Entry[]): Set<Entry> {
    const { entries, settings } = this.cluster;
    const all = new Set<Entry>();
    for (const victim of victims) {
      if (victim.task.spec.gang && !all.has(victim)) {
        for (const { sequence, spec } of settings.store.tasks({ jobs: [victim.job.key] })) {
          const member = entries.get(sequence);
          if (spec.gang && member?.stage === victim.stage && member.placement !== undefined) all.add(member);
        }
      }
      all.add(victim);
    }
    return all;
  }

  /** False once its tasks have been placed elsewhere or killed, or its host has gone. */
  private isCurrent({ group, parts }: Claim): boolean {
    if (group.shape === undefined || group.claims > group.size) return false;
    return (
      parts.every(({ hold, claimant }) => hold.active && (!group.spec.gang || claimant.group === group)) &&
      (!group.spec.gang || parts.length === group.size)
    );
  }

  private drop({ group, parts }: Claim): false {
    group.claims -= parts.length;
    this.cluster.shapes.obstacleRemoved();
    for (const { hold } of parts) {
      hold.release();
      this.cluster.roomFreed(hold.executor, group.demand.limited);
    }
    return false;
  }
}
