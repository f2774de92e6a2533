import type { Executor, Placement } from "@schedkit/executor-selector";
import type { Resources, TaskStatus } from "@schedkit/task-store";
import { plus } from "../resources.js";
import type { Cluster } from "../state/cluster.js";
import { askOf } from "../state/jobs.js";
import type { Entry, Group } from "../state/model.js";

const EVICTABLE: readonly TaskStatus[] = ["RUNNING", "ASSIGNED", "STARTING"];

/** What the placed tasks offer in all, so that most searches that would find nobody need not look at every host. */
interface Prospects {
  readonly anyPreemptible: boolean;
  readonly lowestPriority: number;
  /** The paths of the queues that hold more than their guarantee. */
  readonly borrowers: ReadonlySet<string>;
}

function prospectsOf({ placedSpecs, tree }: Cluster): Prospects {
  const specs = [...placedSpecs.keys()];
  return {
    anyPreemptible: specs.some(({ preemptible }) => preemptible),
    lowestPriority: specs.reduce((lowest, { priority }) => Math.min(lowest, priority), Infinity),
    borrowers: new Set(tree.overGuarantee().map(({ path }) => path)),
  };
}

/** Who may evict whom, and at what cost. It counts what each queue is already about to gain and lose. */
export class EvictionRules {
  constructor(
    private readonly cluster: Cluster,
    private readonly prospects = prospectsOf(cluster),
    private readonly gaining = new Map<string, Resources>(),
    private readonly losing = new Map<string, Resources>(),
  ) {}

  copy(): EvictionRules {
    return new EvictionRules(this.cluster, this.prospects, new Map(this.gaining), new Map(this.losing));
  }

  note(claimant: Entry, victims: readonly Entry[]): void {
    addTo(this.gaining, claimant);
    for (const victim of victims) addTo(this.losing, victim);
  }

  /** Whether the group's queue lets it have more, on top of what the queue is about to gain. */
  allows(group: Group): boolean {
    const { app } = group.job;
    return app!.active && this.cluster.tree.check(app!, this.wantedWith(group)) === undefined;
  }

  reclaims(group: Group): boolean {
    const { tree, settings } = this.cluster;
    return settings.preemption!.guarantees && tree.withinGuarantee(group.job.app!, this.wantedWith(group));
  }

  /** False only if the group may evict nobody. */
  mayEvict({ spec }: Group, reclaims: boolean): boolean {
    const { anyPreemptible, lowestPriority, borrowers } = this.prospects;
    return (
      spec.priority > lowestPriority || (anyPreemptible && (!spec.preemptible || (reclaims && borrowers.size > 0)))
    );
  }

  /** The pool's `cost` for one search. Preemptible tasks are cheapest, and then those of low priority. */
  costFor(group: Group, reclaims: boolean): (placement: Placement<Entry>) => number | undefined {
    const { job, spec } = group;
    let host: Executor<Entry> | undefined;
    const offeredHere = new Map<string, Resources>();
    const canSpare = (victim: Entry): boolean => {
      const { app, queue } = victim.job;
      if (app === undefined || queue === job.queue || !this.prospects.borrowers.has(app.queue)) return false;
      if (victim.placement!.executor !== host) offeredHere.clear();
      host = victim.placement!.executor;
      const tasks = victim.task.spec.gang ? victim.stage.active : 1;
      const loss = plus(offeredHere.get(queue) ?? this.losing.get(queue), victim.demand.resources, tasks);
      if (!this.cluster.tree.canSpare(app, loss, job.app)) return false;
      // The rest of a gang goes with its first member, and costs its queue nothing more.
      if (tasks === 1) offeredHere.set(queue, loss);
      return true;
    };
    return ({ data: victim }) => {
      const { status, spec: other } = victim.task;
      if (!EVICTABLE.includes(status) || (victim.stage === group.first!.stage && other.gang)) return undefined;
      const outranked =
        spec.preemptible === other.preemptible
          ? spec.priority > other.priority && victim.job.key.role === job.key.role && victim.job.queue === job.queue
          : other.preemptible;
      if (!outranked && !(reclaims && other.preemptible && canSpare(victim))) return undefined;
      const cost = (other.preemptible ? 2 : 1000) + other.priority / (1 + Math.abs(other.priority));
      return other.gang ? cost * victim.stage.active : cost;
    };
  }

  private wantedWith(group: Group): Resources {
    const { each, count } = askOf(group);
    return plus(this.gaining.get(group.job.queue), each, count);
  }
}

function addTo(byQueue: Map<string, Resources>, { job, demand }: Entry): void {
  byQueue.set(job.queue, plus(byQueue.get(job.queue), demand.resources));
}
