import { type Executor, ExecutorPool, type Placement } from "@schedkit/executor-selector";
import type { Cluster } from "../plan/cluster.js";
import { MODEL_PREFIX } from "../plan/gpu-models.js";
import type { GpuFigures } from "../results.js";
import type { Attempt, Part } from "../run/active-job.js";
import { Level, Series } from "./series.js";

/** A look costs as much as many events, so after the first few they are this part of the run so far apart. */
const LOOKS = 1024;
/** A look tries only so many different requests, those that have waited longest. */
const REQUESTS_TRIED = 32;
const NO_MODEL = "gpu";

class GpuType {
  nodes = 0;
  gpus = 0;
  readonly used = new Level();
  readonly fragmented = new Series();
  fragmentedMs = 0;

  constructor(readonly name: string) {}
}

/**
 * The use of each type of GPU, and how many stand idle through fragmentation: a waiting job fits nowhere although the
 * nodes that it may use have enough idle GPUs between them. Those on the nodes that cannot take its task then count.
 */
export class GpuUse {
  readonly #types = new Map<string, GpuType>();
  /** A copy of the nodes that have GPUs, in which to try the waiting requests. */
  readonly #nodes = new ExecutorPool();
  readonly #typeByNode = new Map<string, GpuType>();
  readonly #placements = new Map<Attempt, Placement>();
  /** How many tasks wait, of each part that asks for GPUs. */
  readonly #waiting = new Map<Part, number>();
  #lookedAtMs = 0;

  constructor(private readonly cluster: Cluster) {
    const hosts = new Map(
      cluster.pools.flatMap((pool, index) =>
        pool.hosts().map((host) => [host.name, { ...host, pool: [String(index)] }] as const),
      ),
    );
    for (let node = 0; node < cluster.nodeCount; node++) {
      const { resources, gpuModels } = cluster.typeOf(node);
      if (!resources.gpu) continue;
      const gpuModel = gpuModels?.join("+") || NO_MODEL;
      const { name, capacity = {}, attributes, pool } = hosts.get(cluster.nameOf(node))!;
      const type = this.#types.get(gpuModel.toLowerCase()) ?? new GpuType(gpuModel);
      type.nodes++;
      type.gpus += resources.gpu;
      this.#types.set(gpuModel.toLowerCase(), type);
      this.#typeByNode.set(name, type);
      this.#nodes.add({ id: name, capacity, attributes: { ...attributes, pool } });
    }
  }

  /** So many more of the part's tasks wait. */
  waits(atMs: number, part: Part, more: number): void {
    if (!part.size.needs.gpu) return;
    this.#catchUp(atMs);
    const count = (this.#waiting.get(part) ?? 0) + more;
    if (count > 0) this.#waiting.set(part, count);
    else this.#waiting.delete(part);
  }

  started(atMs: number, attempt: Attempt, node: string): void {
    const type = this.#typeByNode.get(node);
    if (type === undefined) return;
    this.#catchUp(atMs);
    const { needs } = attempt.part.size;
    this.#placements.set(attempt, this.#nodes.restore(node, { resources: needs }));
    type.used.change(atMs, needs.gpu ?? 0);
  }

  stopped(atMs: number, attempt: Attempt): void {
    const placement = this.#placements.get(attempt);
    if (placement === undefined) return;
    this.#catchUp(atMs);
    this.#placements.delete(attempt);
    placement.release();
    this.#typeByNode.get(placement.executor.id)!.used.change(atMs, -(placement.resources.gpu ?? 0));
  }

  /** The most numerous first. */
  result(spanMs: number, endMs: number): GpuFigures[] {
    return [...this.#types.values()]
      .sort((a, b) => b.gpus - a.gpus)
      .map(({ name, nodes, gpus, used, fragmented, fragmentedMs }) => ({
        ...{ name, nodes, gpus },
        utilisation: used.area / gpus / spanMs || 0,
        fragmentation: fragmentedMs / gpus / spanMs || 0,
        used: used.series.means(endMs, gpus),
        fragmented: fragmented.means(endMs, gpus),
      }));
  }

  /** Call before a change. What is found stands for all the time since the last look. */
  #catchUp(atMs: number): void {
    const sinceMs = this.#lookedAtMs;
    if (atMs - sinceMs <= atMs / LOOKS) return;
    this.#lookedAtMs = atMs;
    for (const [node, idle] of this.#fragmentedByNode()) {
      const type = this.#typeByNode.get(node.id)!;
      type.fragmented.add(sinceMs, atMs, idle);
      type.fragmentedMs += idle * (atMs - sinceMs);
    }
  }

  #fragmentedByNode(): Map<Executor, number> {
    const nodes = this.#nodes;
    const fragmented = new Map<Executor, number>();
    const withIdle = this.#waiting.size === 0 ? [] : [...nodes].filter((node) => node.freeOf("gpu") > 0);
    const tried = new Set<string>();
    for (const [{ size, stage, active }, waiting] of withIdle.length === 0 ? [] : this.#waiting) {
      const count = stage.gang ? waiting : 1;
      const { constraints } = active;
      const pool = this.cluster.poolOf(active.job);
      const key = JSON.stringify([size.needs, count, constraints, pool]);
      if (tried.has(key)) continue;
      if (tried.add(key).size > REQUESTS_TRIED) break;
      const request = nodes.prepare({
        resources: size.needs,
        constraints: [...constraints, { attribute: "pool", values: [String(pool)] }],
        group: "job",
      });
      const usable = withIdle.filter(({ id }) => nodes.couldEverFit(request, id));
      const counted = Object.keys(size.needs).find((name) => name.startsWith(MODEL_PREFIX)) ?? "gpu";
      const idleOn = (node: Executor): number => Math.min(node.freeOf("gpu"), node.freeOf(counted));
      if (usable.reduce((sum, node) => sum + idleOn(node), 0) < count * size.needs.gpu!) continue;
      const gang = nodes.placeGang(request, count);
      if (gang.ok) gang.release();
      for (const node of gang.ok ? [] : usable)
        if (!nodes.accepts(node, request)) fragmented.set(node, Math.max(idleOn(node), fragmented.get(node) ?? 0));
    }
    return fragmented;
  }
}
