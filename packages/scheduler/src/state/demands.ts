import type { ExecutorPool, PreparedRequest } from "@schedkit/executor-selector";
import { type JobKey, jobPath, type Resources, type Task, type TaskSpec } from "@schedkit/task-store";
import { amountOf, plus } from "../resources.js";
import type { Demand, Entry } from "./model.js";

const MAX_CACHED = 4096;
const MAX_SPECS = 256;
/** The most that the pool can count. Asking for more is the same as asking for this. */
const LARGEST_AMOUNT = Number.MAX_SAFE_INTEGER;

/** Turns specs into the pool's requests, once for each distinct one. */
export class Demands {
  readonly resourceNames: string[] = [];
  private readonly byKey = new Map<string, Demand>();
  private bySpec = new Map<TaskSpec, Demand>();
  private recent: { spec: TaskSpec; job: JobKey; demand: Demand } | undefined = undefined;

  constructor(
    private readonly pool: ExecutorPool<Entry>,
    private readonly overhead: Resources | undefined,
    private readonly onPortsNeeded: () => void,
  ) {}

  of({ spec, job }: Task): Demand {
    const { recent } = this;
    if (recent?.spec === spec && (recent.job === job || !recent.demand.limited)) return recent.demand;
    let demand = this.bySpec.get(spec);
    if (demand === undefined) {
      demand = this.lookUp(spec, job);
      if (this.bySpec.size >= MAX_SPECS) this.bySpec = new Map();
      if (!demand.limited) this.bySpec.set(spec, demand);
    }
    this.recent = { spec, job, demand };
    return demand;
  }

  private lookUp(spec: TaskSpec, job: JobKey): Demand {
    const { constraints } = spec;
    const group = constraints.some((constraint) => "limit" in constraint) ? jobPath(job) : undefined;
    const portCount = spec.portNames === undefined ? 0 : new Set(spec.portNames).size;
    let key = JSON.stringify(spec.resources);
    if (constraints.length > 0 || portCount > 0) key += JSON.stringify([constraints, group, portCount]);
    return this.byKey.get(key) ?? this.create(key, spec, group, portCount);
  }

  private create(key: string, spec: TaskSpec, group: string | undefined, portCount: number): Demand {
    const asked = Object.entries(plus(this.overhead, spec.resources));
    const needs = asked
      .filter(([, amount]) => amount > 0)
      .map(([name, amount]) => [name, Math.min(amount, LARGEST_AMOUNT)] as const);
    const resources = Object.fromEntries(needs);
    for (const [name] of needs) if (!this.resourceNames.includes(name)) this.resourceNames.push(name);
    if (portCount > 0) this.onPortsNeeded();
    const prepare = (amounts: Resources): PreparedRequest =>
      this.pool.prepare({
        resources: portCount > 0 ? { ...amounts, ports: portCount } : amounts,
        constraints: spec.constraints.length > 0 ? spec.constraints : undefined,
        group,
      });
    const constrained = spec.constraints.length > 0 || portCount > 0;
    const demand = {
      key,
      resources,
      needs,
      size: this.resourceNames.map((name) => amountOf(resources, name)),
      request: prepare(resources),
      constrained,
      conditions: constrained ? prepare({}) : undefined,
      limited: group !== undefined,
      feasibleAt: -1,
    };
    if (this.byKey.size >= MAX_CACHED) this.byKey.clear();
    this.byKey.set(key, demand);
    return demand;
  }
}
