import type { Timer } from "../clock/clock.js";
import type { Cluster } from "../cluster/cluster.js";
import type { Place } from "../orders/order.js";
import { Pass } from "../orders/pass.js";
import type { Plan } from "../orders/plan/plan.js";
import type { Preemptor } from "../preemption/preemptor.js";
import type { Waiting } from "../waiting/waiting.js";
import { Lender } from "./lender.js";
import type { Writer } from "./writer.js";

const UNDECIDED = -1;
const mayLend = (lender: Lender): boolean => lender.mayLend;

/** Makes a pass whenever the cluster has changed, and takes its decisions back if they are not committed. */
export class Decider {
  private decidedVersion = UNDECIDED;
  /** For a decision that may change with time alone. */
  private review: { readonly atMs: number; readonly background: boolean; readonly timer: Timer } | undefined =
    undefined;
  private readonly lenders: readonly Lender[];

  constructor(
    private readonly cluster: Cluster,
    private readonly waiting: Waiting,
    plan: Plan,
    private readonly order: { readonly place: Place; readonly plansAhead: boolean },
    private readonly preemptor: Preemptor | undefined,
    private readonly writer: Writer,
    private readonly wake: () => void,
  ) {
    this.lenders = cluster.labels?.shared.map((label) => new Lender(label, cluster, waiting, plan)) ?? [];
  }

  get undecided(): boolean {
    return this.decidedVersion !== this.cluster.version;
  }

  decide(): void {
    const { waiting, preemptor } = this;
    if (this.undecided) {
      this.decidedVersion = this.cluster.version;
      waiting.beginRound();
      const mayPlace = waiting.anyOpen || (this.order.plansAhead && waiting.anyParked) || this.lenders.some(mayLend);
      if (mayPlace || preemptor?.hasClaims) this.writePass();
      else this.reviewAt(Infinity);
    }
    preemptor?.tend();
  }

  stop(): void {
    this.preemptor?.stop();
    this.reviewAt(Infinity);
  }

  private writePass(): void {
    let pass: Pass | undefined;
    this.writer.write(
      (tx) => {
        pass = new Pass(this.cluster, this.waiting, tx);
        this.run(pass);
      },
      () => {
        if (pass !== undefined) this.revert(pass);
        this.decidedVersion = UNDECIDED;
        return false;
      },
    );
  }

  private run(pass: Pass): void {
    const { waiting, preemptor } = this;
    if (preemptor?.hasClaims) {
      preemptor.redeem(pass);
      waiting.beginRound();
    }
    this.order.place(pass);
    if (!pass.full) waiting.endRound();
    for (const lender of this.lenders) lender.lend(pass);
    if (pass.full || pass.againAtMs <= pass.nowMs) this.decidedVersion = UNDECIDED;
    // Priorities go on changing for ever, which must not keep a clock going that has nothing else to do.
    else this.reviewAt(Math.min(pass.againAtMs, waiting.nextReviewMs(pass.nowMs)), pass.againAtMs === Infinity);
  }

  private revert({ taken }: Pass): void {
    const { cluster } = this;
    cluster.batch(() => {
      for (const task of taken.reverse()) {
        if (!task.ended && task.record.status === "PENDING" && task.group === undefined) cluster.enqueue(task, true);
      }
    });
  }

  private reviewAt(atMs: number, background = false): void {
    const { review } = this;
    if (atMs < Infinity && review !== undefined && review.atMs <= atMs && (background || !review.background)) return;
    review?.timer.cancel();
    const timer = atMs < Infinity && this.cluster.settings.clock.at(atMs, this.onReview, { background });
    this.review = timer ? { atMs, background, timer } : undefined;
  }

  private readonly onReview = (): void => {
    this.review = undefined;
    this.decidedVersion = UNDECIDED;
    this.wake();
  };
}
