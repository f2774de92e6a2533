import { formatCount, formatDuration, plural } from "@schedkit/internal/figures";
import { clipped, formatGoal, formatNames, NAME_LENGTH, REASON_LENGTH } from "../format.js";
import { apartByPartition } from "../plan/cluster.js";
import { countOf } from "../plan/nodes.js";
import type { Choice } from "../plan/scenarios.js";
import type { Figures, Goal, Run, SizeTried, Sizing } from "../results.js";
import type { Runs } from "../runs.js";
import { countRules } from "../site/rules.js";
import { groupsIn, layoutOf, oneType, partOfCluster, type Range, wholeCluster } from "./ranges.js";

/** The search gives up after this many doublings in a row that hardly help. */
const IDLE_DOUBLINGS = 3;
const LEAST_GAIN = 0.02;
/** Three steps of a bisection. Each further step would take twice the threads. */
export const MOST_SIZES_AT_ONCE = 7;

interface Attempt {
  readonly size: SizeTried;
  readonly run: Run;
}

function judge(nodes: number, run: Run, goal: Goal): SizeTried {
  const figure = `${goal.wait}WaitMs` as const;
  const highOf = (subject: Figures): number => subject.intervals?.[figure]?.high || subject[figure];
  const worst = goal.eachQueue ? run.queues.reduce((a, b) => (highOf(b) > (highOf(a) || 0) ? b : a)) : undefined;
  const unfinishedJobs = Math.max(0, run.neverFitJobs - run.unsuitedJobs) + run.failedJobs;
  const [waitMs, highMs] = [(worst ?? run)[figure], highOf(worst ?? run)];
  const met = unfinishedJobs === 0 && highMs <= goal.underMs;
  return { nodes, waitMs, highMs, ...(worst && { worstQueue: worst.name }), unfinishedJobs, met };
}

function helps(larger: SizeTried, smaller: SizeTried): boolean {
  return larger.unfinishedJobs < smaller.unfinishedJobs || larger.highMs < (1 - LEAST_GAIN) * smaller.highMs;
}

/** What a bisection tries next, and then what it may try in the steps after that. */
function middlesBetween(low: number, high: number): number[] {
  const spans: [number, number][] = [[low, high]];
  const middles: number[] = [];
  for (const [from, to] of spans) {
    if (to - from <= 1 || middles.length === MOST_SIZES_AT_ONCE) continue;
    const middle = (from + to) >> 1;
    middles.push(middle);
    spans.push([middle, to], [from, middle]);
  }
  return middles;
}

/** Doubles the nodes until they meet the goal, and then bisects. The answer meets it, and one node fewer does not. */
class Search {
  readonly #attempts = new Map<number, Attempt>();
  readonly #started = new Map<number, Promise<Run>>();

  constructor(
    private readonly choice: Choice,
    readonly range: Range,
    private readonly goal: Goal,
    private readonly runs: Runs,
  ) {}

  /** The smallest first. */
  get tried(): SizeTried[] {
    return [...this.#attempts.values()].map(({ size }) => size).sort((a, b) => a.nodes - b.nodes);
  }

  /** Spare threads begin on the `guesses`, which count as tried only if the search comes to ask for them. */
  async attempt(count: number, guesses: readonly number[] = []): Promise<Attempt> {
    if (!this.#attempts.has(count)) {
      const started = this.#start(count);
      for (const guess of guesses) if (this.runs.hasSpareThreadsFor(this.choice)) this.#start(guess).catch(() => {});
      const run = await started;
      this.#attempts.set(count, { size: judge(count, run, this.goal), run });
    }
    return this.#attempts.get(count)!;
  }

  #start(count: number): Promise<Run> {
    if (!this.#started.has(count)) {
      const layout = this.range.layout(count);
      const label = [this.choice.label, plural(layout.nodes, "node")].filter(Boolean).join(", ");
      this.#started.set(count, this.runs.allSeeds({ ...this.choice, ...layout, label }));
    }
    return this.#started.get(count)!;
  }

  /** The first doubling that meets the goal, or the one at which more nodes stopped helping. */
  async grow(): Promise<Attempt> {
    const { start, least, most } = this.range;
    const twice = (count: number): number => Math.min(most, 2 * count);
    const roomForWidest = this.runs.survey.mostTasksTogether * this.choice.pattern.length;
    let best = await this.attempt(start, [twice(start), ...middlesBetween(least - 1, start)]);
    // Each is compared with the last that helped, since with failures the wait wanders.
    let helped = best;
    for (let idle = 0; !best.size.met && idle < IDLE_DOUBLINGS && best.size.nodes < most; ) {
      const count = twice(best.size.nodes);
      const larger = await this.attempt(count, [...middlesBetween(best.size.nodes, count), twice(count)]);
      // A wide job may need many doublings before it fits at all.
      const mayYetFit = larger.size.unfinishedJobs > 0 && larger.size.nodes < roomForWidest;
      if (mayYetFit || helps(larger.size, helped.size)) helped = larger;
      idle = helped === larger ? 0 : idle + 1;
      best = larger;
    }
    return best;
  }

  async fewest(): Promise<Attempt> {
    let best = await this.grow();
    let tooFew = this.tried.findLast(({ nodes }) => nodes < best.size.nodes)?.nodes ?? this.range.least - 1;
    while (best.size.met && best.size.nodes - tooFew > 1) {
      const [count, ...later] = middlesBetween(tooFew, best.size.nodes);
      const middle = await this.attempt(count!, later);
      if (middle.size.met) best = middle;
      else tooFew = middle.size.nodes;
    }
    return best;
  }
}

/**
 * Growing a whole cluster for the sake of one crowded partition would buy idle nodes for all the others. So each
 * partition in turn goes back to today's size, and stays there if the goal is still met.
 */
async function crowdedPartitions(choice: Choice, enough: number, goal: Goal, runs: Runs): Promise<Range | undefined> {
  const today = groupsIn(choice);
  const pools = apartByPartition(today.map(({ type }) => type));
  if (pools.length === 1) return undefined;
  let groups = groupsIn({ pattern: choice.pattern, nodes: enough });
  for (const types of pools) {
    const fewer = groups.map((group, index) => (types.includes(group.type) ? today[index]! : group));
    const layout = layoutOf(fewer);
    if (judge(layout.nodes, await runs.allSeeds({ ...choice, ...layout }), goal).met) groups = fewer;
  }
  const others = today.filter((group) => groups.includes(group));
  const sought = today.filter((group) => !groups.includes(group));
  if (others.length === 0 || sought.length === 0) return undefined;
  const names = [...new Set(sought.flatMap(({ type }) => type.partitions ?? []))];
  const place =
    names.length > 0 ? `in the partition${names.length > 1 ? "s" : ""} ${formatNames(names)}` : "in no partition";
  const kind = `${place} (today ${formatCount(countOf(sought))}), beside today's ${formatCount(countOf(others))} in the others`;
  return partOfCluster(sought, others, kind);
}

/** Nobody should buy nodes to get round a limit that could be raised, so a search says when the rules decide. */
async function withoutRules(choice: Choice, range: Range, found: SizeTried, goal: Goal, runs: Runs): Promise<string> {
  if (countRules(choice.rules) === 0 || found.unfinishedJobs > 0 || (found.met && found.nodes <= range.start))
    return "";
  const search = new Search({ ...choice, rules: undefined }, range, goal, runs);
  if (found.met && !(await search.attempt(Math.max(range.start, found.nodes >> 1))).size.met) return "";
  const { size } = await search.fewest();
  if (!size.met) return "";
  return ` The site rules decide this more than the nodes do: without them, ${plural(size.nodes, "node")} would be enough.`;
}

export async function findSize(choice: Choice, goal: Goal, runs: Runs): Promise<[Sizing, Run]> {
  const { groups = [] } = choice.site.nodes;
  const { nodeType } = goal;
  let search = new Search(
    choice,
    nodeType === undefined ? wholeCluster(choice) : oneType(groups, nodeType),
    goal,
    runs,
  );
  const { met, nodes: enough } = (await search.grow()).size;
  const crowded =
    nodeType === undefined && met && enough > choice.nodes && (await crowdedPartitions(choice, enough, goal, runs));
  if (crowded) search = new Search(choice, crowded, goal, runs);
  const { size, run } = await search.fewest();
  const { range, tried } = search;
  const answer = summaryOf(goal, range.kind, size, run, tried[tried.indexOf(size) - 1]);
  const leftOut =
    run.unsuitedJobs > 0
      ? ` This leaves out ${plural(Math.ceil(run.unsuitedJobs), "job")} that no size would run.`
      : "";
  const summary = answer + leftOut + (await withoutRules(choice, range, size, goal, runs));
  return [{ label: choice.label, summary, goal, nodes: size.met ? size.nodes : undefined, tried }, run];
}

function outcomeOf({ waitMs, highMs, worstQueue, unfinishedJobs }: SizeTried): string {
  if (unfinishedJobs > 0) return `${plural(Math.ceil(unfinishedJobs), "job")} cannot finish`;
  if (Number.isNaN(waitMs)) return "no job can run";
  const noise = highMs > waitMs ? ` (up to ${formatDuration(highMs)} with noise)` : "";
  return `it is ${formatDuration(waitMs)}${noise}${worstQueue === undefined ? "" : ` in ${clipped(worstQueue, NAME_LENGTH)}`}`;
}

function summaryOf(goal: Goal, kind: string, size: SizeTried, run: Run, fewer: SizeTried | undefined): string {
  const cluster = `${plural(size.nodes, "node")} ${kind}`;
  if (size.met) {
    const count = fewer && (fewer.unfinishedJobs > 0 ? `${plural(fewer.nodes, "node")},` : formatCount(fewer.nodes));
    const below = fewer ? `, and with ${count} ${outcomeOf(fewer)}` : "";
    return `For a ${formatGoal(goal)}, it takes ${cluster}: there ${outcomeOf(size)}${below}.`;
  }
  const isAboutDrops = size.unfinishedJobs > 0 || run.finishedJobs === 0;
  const reason = (isAboutDrops ? run.dropped : run.longestWaits)[0]?.reason;
  const example = isAboutDrops ? "One of them" : "The longest wait";
  return `No size gives a ${formatGoal(goal)}: even with ${cluster} ${outcomeOf(size)}.${reason ? ` ${example} has the reason "${clipped(reason, REASON_LENGTH)}".` : ""}`;
}
