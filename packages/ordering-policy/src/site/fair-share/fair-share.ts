import { checkAmount, checkFinite } from "@schedkit/internal/checks";
import type { ResolvedJob } from "../resolved-job.js";
import type { Site } from "../site.js";
import type { FairShareConfig, SiteJob } from "../types.js";
import { usageRate } from "./billing.js";
import { rankFairTree } from "./fair-tree.js";
import { applyFormula, classic, depthOblivious } from "./formulas.js";
import { ShareNode } from "./share-node.js";
import { Decay, type Usage } from "./usage.js";

const WEEK_MS = 7 * 86_400_000;

/** An account, or a user in an account, as `sshare` shows it. */
export interface ShareRow {
  readonly account: string;
  readonly user: string | undefined;
  readonly partition: string | undefined;
  /** The account above. For a user, that is `account`. */
  readonly parent: string | undefined;
  /** 0 for root. */
  readonly depth: number;
  readonly shares: number | "parent";
  /** The part of the whole site that its shares entitle it to, from 0 to 1. */
  readonly targetShare: number;
  /** Decayed usage, in billed units times ms. */
  readonly usageMs: number;
  /** Its part of all usage, from 0 to 1. */
  readonly usageShare: number;
  /** From 0 to 1. Fair Tree gives none to accounts. */
  readonly factor: number | undefined;
}

/** Charges running jobs to a tree of accounts, lets the usage decay, and gives each user a factor from 0 to 1. */
export class FairShare {
  /** Counts calls of `addUsage`, which change factors between recalculations. */
  additions = 0;
  private readonly config: FairShareConfig;
  private readonly decay: Decay;
  /** By the association's index. */
  private readonly nodes: ShareNode[] = [];
  private readonly users: ShareNode[] = [];
  private nowMs = -Infinity;
  private recalculatedMs = -Infinity;
  private factorsAreStale = true;
  private targetsAreStale = true;

  constructor(readonly site: Site) {
    this.config = site.config.fairShare ?? {};
    this.decay = new Decay(this.config.halfLifeMs ?? WEEK_MS);
  }

  /** Charges the job from now until `end`. */
  start(job: SiteJob, nowMs: number): void {
    const resolved = this.site.resolve(job);
    this.liveUsage(resolved, nowMs).start(usageRate(resolved, this.config.billing));
  }

  /** Stops charging for a job that was given to `start`. */
  end(job: SiteJob, nowMs: number): void {
    const resolved = this.site.resolve(job);
    const usage = this.liveUsage(resolved, nowMs);
    if (usage.running === 0) throw new RangeError(`No job of the ${resolved.terms.association.describe()} is running`);
    usage.end(usageRate(resolved, this.config.billing));
  }

  /** Adds earlier usage, such as a user's row of a `report` from before a restart. */
  addUsage(who: Pick<SiteJob, "user" | "account" | "partition">, usageMs: number, nowMs: number): void {
    checkAmount(usageMs, "usageMs");
    const { user, account, partition } = who;
    const job = this.site.resolve({ user, account, partition, resources: {}, submitMs: 0 });
    this.liveUsage(job, nowMs).amount += usageMs;
    this.nodeOf(job).usage += usageMs;
    this.additions++;
    this.factorsAreStale = true;
  }

  /** The factor of the job's user and account, as of the last recalculation. Larger goes first. */
  factor(job: SiteJob, nowMs: number): number {
    const resolved = this.site.resolve(job);
    this.advance(nowMs);
    if (this.factorsAreStale) this.calculateFactors();
    return this.nodeOf(resolved).factor;
  }

  /** The whole tree, depth first, as of the last recalculation. */
  report(nowMs: number): ShareRow[] {
    this.advance(nowMs);
    if (this.factorsAreStale) this.calculateFactors();
    const ranksUsersOnly = (this.config.algorithm ?? "fair-tree") === "fair-tree";
    const rows: ShareRow[] = [];
    const root = this.nodes[0]!;
    const visit = ({ association, target, usage, factor, isUser }: ShareNode): void => {
      const { account, user, partition, parent, depth, shares, children } = association;
      rows.push({
        account,
        user,
        partition,
        parent: parent?.account,
        depth,
        shares,
        targetShare: target,
        usageMs: usage,
        usageShare: root.usage === 0 ? 0 : usage / root.usage,
        factor: isUser || !ranksUsersOnly ? factor : undefined,
      });
      for (const child of children) visit(this.nodes[child.index]!);
    };
    visit(root);
    return rows;
  }

  private nodeOf(job: ResolvedJob): ShareNode {
    return this.nodes[job.terms.association.index]!;
  }

  private liveUsage(job: ResolvedJob, nowMs: number): Usage {
    this.advance(nowMs);
    const { live } = this.nodeOf(job);
    live.advance(this.nowMs, this.decay);
    return live;
  }

  /** A clock that steps back is taken to stand still. */
  private advance(nowMs: number): void {
    if (this.nodes.length < this.site.associations.all.length) this.addNewAssociations();
    if (checkFinite(nowMs, "nowMs") <= this.nowMs) return;
    this.nowMs = nowMs;
    const dueMs = this.site.recalculationMs(nowMs);
    if (dueMs === this.recalculatedMs) return;
    this.recalculatedMs = dueMs;
    this.factorsAreStale = true;
    for (const user of this.users) {
      user.live.advance(dueMs, this.decay);
      user.usage = user.live.amount;
    }
  }

  private addNewAssociations(): void {
    const { nodes } = this;
    for (const association of this.site.associations.all.slice(nodes.length)) {
      const node = new ShareNode(association, association.parent && nodes[association.parent.index]);
      nodes.push(node);
      if (node.isUser) this.users.push(node);
    }
    this.factorsAreStale = true;
    this.targetsAreStale = true;
  }

  private calculateTargets(): void {
    for (const node of this.nodes) if (node.parent) node.target = node.parent.target * node.levelShare;
    this.targetsAreStale = false;
  }

  private calculateFactors(): void {
    const { nodes } = this;
    if (this.targetsAreStale) this.calculateTargets();
    for (const node of nodes) if (!node.isUser) node.usage = 0;
    for (let index = nodes.length - 1; index > 0; index--) {
      const { account, usage } = nodes[index]!;
      if (account) account.usage += usage;
    }
    const { algorithm = "fair-tree", dampening = 1 } = this.config;
    if (algorithm === "fair-tree") rankFairTree(nodes[0]!, this.users.length);
    else applyFormula(nodes, algorithm === "classic" ? classic : depthOblivious, dampening);
    this.factorsAreStale = false;
  }
}
