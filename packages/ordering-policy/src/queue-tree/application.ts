import { checkCount, unknownKey } from "@schedkit/internal/checks";
import { show } from "@schedkit/internal/show";
import { isAbove } from "@schedkit/internal/tolerance";
import { checkEntity, checkNumberField, checkStringField, fieldOf } from "../entity.js";
import { NONE } from "../heap/tournament.js";
import { type Amounts, at, NOTHING } from "./amounts.js";
import { checkAmounts } from "./dimensions.js";
import { type ActivationLimit, type Applicant, limitAgainst, NEW } from "./limits/activation.js";
import { type RequestClass, refusal } from "./limits/limit.js";
import type { Requester } from "./limits/queue-limits.js";
import type { Holder, Queue } from "./queue.js";
import { AppShare } from "./shares/app-share.js";
import type { ApplicationOptions, QueueRefusal } from "./types.js";
import type { BranchHeap } from "./waiting/branch.js";
import { NOT_PARKED, type Waiter } from "./waiting/waiting.js";

const OPTIONS = [
  "id",
  "queue",
  "user",
  "label",
  "priority",
  "weight",
  "startMs",
  "deadlineMs",
  "master",
  "recovering",
  "sequence",
  "data",
];
const NO_LIMITS: readonly ActivationLimit[] = [];
const NO_BORROWERS: readonly never[] = [];

export function checkApplication(options: ApplicationOptions): void {
  checkEntity(options);
  for (const key in options) if (!OPTIONS.includes(key)) unknownKey(key, OPTIONS, `Application ${show(options.id)}`);
  checkStringField(options, "queue", options.queue);
  checkStringField(options, "user", options.user);
  checkStringField(options, "label", options.label);
  checkNumberField(options, "deadlineMs", options.deadlineMs);
  if (options.sequence !== undefined) checkCount(options.sequence, fieldOf(options, "sequence"));
  if (options.master !== undefined) checkAmounts(options.master, fieldOf(options, "master"));
}

/** An application with all that the tree keeps about it. Each interface says which part of the tree owns which fields. */
export class App<T = unknown> extends AppShare<T> implements Applicant, Requester, Waiter, Holder {
  readonly master: Amounts;
  activationLimits = NO_LIMITS;
  status = NEW;
  requestClass: RequestClass | undefined = undefined;
  parking = NOT_PARKED;
  heap: BranchHeap | undefined = undefined;
  slot = NONE;
  holderIndex = NONE;
  /** Passed by the walk that is under way. */
  visited = false;
  /** One for each shared label, if it has no label itself. */
  borrowers: readonly App<T>[] = NO_BORROWERS;

  constructor(
    options: ApplicationOptions<T>,
    public leaf: Queue,
    sequence: number,
    private readonly borrowsFor?: App<T>,
  ) {
    super(options, leaf.share, sequence);
    this.master = options.master === undefined ? NOTHING : leaf.context.calculator.dimensions.amountsOf(options.master);
  }

  get label(): string {
    return this.leaf.context.label;
  }

  get borrowing(): boolean {
    return this.borrowsFor !== undefined;
  }

  /** The application as it was added: itself, unless it is a borrower. */
  get original(): App<T> {
    return this.borrowsFor ?? this;
  }

  get active(): boolean {
    return this.status.kind === "active";
  }

  /** Whether it is active and asks for something. */
  get asking(): boolean {
    return this.pendingCount > 0 && this.active;
  }

  /** Forgets its place in the tree of an earlier config. */
  moveTo(leaf: Queue): void {
    this.leaf = leaf;
    this.leafShare = leaf.share;
    this.status = NEW;
    this.parking = NOT_PARKED;
    this.requestClass = this.heap = undefined;
    this.captureKey();
  }

  /** Whether `count` allocations of this size can be part of what it holds. */
  holds(size: Amounts, count: number): boolean {
    if (count > this.allocations) return false;
    for (let index = 0; index < size.length; index++) {
      const held = at(this.holding, index);
      const given = size[index]! * count;
      if (isAbove(given, held) || (count === this.allocations && isAbove(held, given))) return false;
    }
    return true;
  }

  whyHeld(): QueueRefusal | undefined {
    const { leaf, parking, id } = this;
    const limit = this.pendingCount > 0 ? leaf.limits.refuseRequest(this) : undefined;
    if (limit?.never || limit?.reason === "paused") return limit;
    // One that its limits would allow by now waits for the next activation.
    if (!this.active) return (limitAgainst(this) ?? this.activationLimits.at(-1))?.refusal(this);
    if (this.pendingCount === 0)
      return refusal("nothing-pending", leaf.share, false, `has no request from ${show(id)}`);
    if (limit !== undefined || parking.kind === "none" || (parking.kind === "listed" && parking.list.awake))
      return limit;
    const where = parking.kind === "listed" ? ` in the wait list ${show(parking.list.name)}` : "";
    return refusal("parked", leaf.share, false, `has ${show(id)} parked${where}`);
  }
}
