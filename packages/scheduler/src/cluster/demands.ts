import type { PreparedRequest } from "@schedkit/executor-selector";
import { type JobKey, jobPath, type Resources, type Task, type TaskSpec } from "@schedkit/task-store";
import { tenantOf } from "../drivers/attempt.js";
import { amountOf, plus } from "../resources.js";
import type { Settings } from "../settings.js";
import { sizeBy } from "../sizes.js";
import type { Hosts } from "./hosts.js";
import type { Demand } from "./model.js";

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
    private readonly hosts: Hosts,
    private readonly settings: Settings,
  ) {}

  /** `spec` is the task's own, or that with further constraints. */
  of(record: Task, spec: TaskSpec = record.spec): Demand {
    const { job } = record;
    const { recent } = this;
    if (recent?.spec === spec && (recent.job === job || !recent.demand.limited)) return recent.demand;
    let demand = this.bySpec.get(spec);
    if (demand === undefined) {
      demand = this.lookUp(record, spec);
      if (this.bySpec.size >= MAX_SPECS) this.bySpec = new Map();
      if (!demand.limited) this.bySpec.set(spec, demand);
    }
    this.recent = { spec, job, demand };
    return demand;
  }

  /** The tasks that a limit constraint counts together. A runner's jobs have one task each, so there it is the tenant's. */
  private limitGroupOf(record: Task): string {
    return this.settings.runner?.firstAttemptOf(record) === undefined
      ? jobPath(record.job)
      : `tenant ${tenantOf(record)}`;
  }

  private lookUp(record: Task, spec: TaskSpec): Demand {
    const { constraints } = spec;
    const group = constraints.some((constraint) => "limit" in constraint) ? this.limitGroupOf(record) : undefined;
    const portCount = spec.portNames === undefined ? 0 : new Set(spec.portNames).size;
    let key = JSON.stringify(spec.resources);
    if (constraints.length > 0 || portCount > 0) key += JSON.stringify([constraints, group, portCount]);
    return this.byKey.get(key) ?? this.create(key, spec, group, portCount);
  }

  private create(key: string, spec: TaskSpec, group: string | undefined, portCount: number): Demand {
    const asked = Object.entries(plus(this.settings.overhead, spec.resources));
    const needs = asked
      .filter(([, amount]) => amount > 0)
      .map(([name, amount]) => [name, Math.min(amount, LARGEST_AMOUNT)] as const);
    const resources = Object.fromEntries(needs);
    for (const [name] of needs) if (!this.resourceNames.includes(name)) this.resourceNames.push(name);
    if (portCount > 0) this.hosts.countPorts();
    const prepare = (amounts: Resources): PreparedRequest =>
      this.hosts.pool.prepare({
        resources: portCount > 0 ? { ...amounts, ports: portCount } : amounts,
        constraints: spec.constraints.length > 0 ? spec.constraints : undefined,
        group,
      });
    const constrained = spec.constraints.length > 0 || portCount > 0;
    const demand = {
      key,
      resources,
      needs,
      size: sizeBy(this.resourceNames, (name) => amountOf(resources, name)),
      roughSize: needs
        .map(([name, amount]) => `${name} ${Math.round(Math.log2(amount))}`)
        .sort()
        .join(),
      request: prepare(resources),
      conditions: constrained ? prepare({}) : undefined,
      limited: group !== undefined,
      mostPerHost: Math.min(
        ...spec.constraints.map((constraint) => ("limit" in constraint ? constraint.limit : Infinity)),
      ),
      feasibleAt: -1,
      shape: undefined,
    };
    if (this.byKey.size >= MAX_CACHED) this.byKey.clear();
    this.byKey.set(key, demand);
    return demand;
  }
}
