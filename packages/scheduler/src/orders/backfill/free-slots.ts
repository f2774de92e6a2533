import type { Cluster } from "../../cluster/cluster.js";
import type { Demand, PoolHost } from "../../cluster/model.js";

/** The count is dropped once this many more hosts have changed than it covers, since counting afresh is then quicker. */
const LEAST_UNREAD_CHANGES = 64;

/**
 * How many tasks of a waiting gang would fit now. A wide gang waits beside thousands of idle hosts, so only the hosts
 * that have changed are counted again.
 */
export class FreeSlots {
  private demand: Demand | undefined = undefined;
  private readonly byHost = new Map<PoolHost, number>();
  private changed = new Set<PoolHost>();
  private total = 0;

  constructor(private readonly cluster: Cluster) {
    cluster.observe({
      placed: (_, { executor }) => this.noteChange(executor),
      released: (_, { executor }) => this.noteChange(executor),
      holdReleased: () => this.forget(),
      hostChanged: () => this.forget(),
    });
  }

  count(demand: Demand, slotsOn: (host: PoolHost) => number): number {
    if (demand !== this.demand) {
      this.demand = demand;
      this.byHost.clear();
      this.changed = new Set(this.cluster.pool.accepting(demand.request));
      this.total = 0;
    }
    for (const host of this.changed) {
      const slots = slotsOn(host);
      this.total += slots - (this.byHost.get(host) ?? 0);
      this.byHost.set(host, slots);
    }
    this.changed.clear();
    return this.total;
  }

  private noteChange(host: PoolHost): void {
    if (this.demand === undefined) return;
    if (this.changed.add(host).size > this.byHost.size + LEAST_UNREAD_CHANGES) this.forget();
  }

  private forget(): void {
    this.demand = undefined;
  }
}
