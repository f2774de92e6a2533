import { badType, unknownOption } from "../checks.js";
import { checkEntity, checkFinite, fieldOf, type Resources } from "../entity.js";
import type { SortKey } from "../heap/key-table.js";
import { NONE } from "../heap/tournament.js";
import type { FitHandle } from "../ordering/first-fit.js";
import type { Account } from "./account.js";
import type { Group } from "./admission.js";
import { type Amounts, NOTHING } from "./amounts.js";
import { checkAmounts } from "./cluster.js";
import type { Lane } from "./lane.js";
import type { Line, Seat } from "./lines.js";
import type { Queue } from "./queue.js";
import type { Shelf } from "./shelves.js";
import type { Application, ApplicationOptions } from "./types.js";

const OPTIONS = ["id", "queue", "user", "priority", "weight", "startMs", "deadlineMs", "master", "recovering", "data"];
const KNOWN_OPTIONS = new Set(OPTIONS);
const UNMEASURED_SHARE = 2 ** -140;
const NO_ACCOUNTS: readonly Account[] = [];

export function checkApplication(options: ApplicationOptions): void {
  checkEntity(options);
  for (const key in options) {
    if (!KNOWN_OPTIONS.has(key)) throw unknownOption(fieldOf(options, "add"), key, OPTIONS);
  }
  const { queue, user, master } = options;
  if (queue !== undefined && typeof queue !== "string") throw badType(fieldOf(options, "queue"), "a string", queue);
  if (user !== undefined && typeof user !== "string") throw badType(fieldOf(options, "user"), "a string", user);
  checkFinite(options, "deadlineMs", options.deadlineMs);
  if (master !== undefined) checkAmounts(fieldOf(options, "master"), master);
}

/** An application with all that the tree keeps about it. */
export class App<T = unknown> implements Application<T> {
  readonly id: string;
  readonly user: string;
  priority: number;
  readonly weight: number;
  readonly startMs: number | undefined;
  readonly deadlineMs: number | undefined;
  readonly recovering: boolean;
  readonly data: T;
  readonly master: Amounts;
  active = false;
  removed = false;

  /** Its own array only from its first allocation, which keeps a backlog small. */
  holding = NOTHING;
  allocations = 0;
  holderIndex = NONE;
  /** The size of each allocation that it asks for. Never changed in place. */
  size = NOTHING;
  pendingCount = 0;
  gang = false;

  /** Its user's accounts from the leaf upwards, and the leaf's own. */
  accounts = NO_ACCOUNTS;
  account: Account | undefined;
  key: SortKey = 0;
  /** Where it stands while it can be chosen; its slot is there or, before activation, in its group. */
  seat: Seat | undefined;
  group: Group | undefined;
  slot = NONE;
  lane: Lane | undefined;
  /** The line that it was last parked in. */
  line: Line | undefined;
  parkedAlone = false;
  /** Set while it is parked alone until its request fits. */
  shelved: readonly FitHandle<App | Shelf>[] | undefined;
  /** Passed by the walk that is under way. */
  visited = false;

  constructor(
    options: ApplicationOptions<T>,
    readonly leaf: Queue,
    readonly sequence: number,
  ) {
    const { cluster } = leaf.context;
    this.id = options.id;
    this.user = options.user ?? "";
    this.priority = options.priority ?? leaf.plan.defaultPriority;
    this.weight = options.weight ?? 1;
    this.startMs = options.startMs;
    this.deadlineMs = options.deadlineMs;
    this.recovering = options.recovering ?? false;
    this.data = options.data as T;
    this.master = options.master === undefined ? NOTHING : cluster.amountsOf(options.master);
  }

  get queue(): string {
    return this.leaf.path;
  }

  get used(): Resources {
    return this.leaf.context.cluster.resourcesOf(this.holding);
  }

  get pending(): Resources {
    return this.leaf.context.cluster.resourcesOf(this.size, this.pendingCount);
  }

  get share(): number {
    return this.allocations === 0 ? 0 : this.leaf.context.cluster.share(this.holding);
  }

  /** What the `drf` policies order by. Allocations that are no share of the total still count, as very little. */
  get load(): number {
    if (this.allocations === 0) return 0;
    return (this.leaf.context.cluster.rankOf(this.holding) || this.allocations * UNMEASURED_SHARE) / this.weight;
  }

  /** How many allocations its next request needs at once. */
  get together(): number {
    return this.gang ? this.pendingCount : 1;
  }
}
