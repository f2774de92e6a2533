import { expandHostList, MAX_HOSTS } from "@schedkit/internal/host-list";
import { messageOf, show } from "@schedkit/internal/show";
import type { Resources } from "../../entity.js";
import { valueFor } from "../../site/maps.js";
import { harmless, itemsOf, refuse, type Setting, Settings } from "../settings.js";
import type { SlurmNodeType, Unsupported } from "../types.js";
import { scaledOf } from "../values.js";
import { type Statement, withDefaults } from "./statements.js";

const HARMLESS = harmless("nodehostname nodeaddr bcastaddr port reason comment cpubind tmpdisk state");
const DOWN = /^(down|drain|drained|fail|failing|future)$/i;

type Hardware = Pick<SlurmNodeType, "resources" | "gpuModels" | "features" | "weight" | "threadsPerCore">;

export interface Node {
  readonly name: string;
  readonly hardware: Hardware;
  readonly partitions: string[];
  /** It has not been bought yet, so it counts in no total. */
  readonly future: boolean;
  down: boolean;
}

/** The NodeName, NodeSet and DownNodes lines. */
export class Nodes {
  readonly unsupported: Unsupported[] = [];
  private readonly byName = new Map<string, Node>();
  private readonly sets = new Map<string, readonly Node[]>();

  constructor(statements: readonly Statement[]) {
    for (const statement of withDefaults(statements, "nodename")) this.addNodes(statement);
    for (const [head, ...rest] of withDefaults(statements, "nodeset")) {
      const settings = new Settings("", rest);
      const feature = settings.text("Feature");
      const featured = this.all().filter((node) => feature !== undefined && node.hardware.features.includes(feature));
      this.sets.set(head.value, [...featured, ...this.named(settings.find("Nodes"))]);
    }
    for (const [head, ...rest] of withDefaults(statements, "downnodes")) {
      if (DOWN.test(new Settings("", rest).text("State") ?? "DOWN"))
        for (const node of this.named(head)) node.down = true;
    }
  }

  all(): Node[] {
    return [...this.byName.values()];
  }

  /** The nodes in a host list, which may name node sets or be ALL. */
  named(setting: Setting | undefined): Node[] {
    if (!setting) return [];
    if (setting.value.toUpperCase() === "ALL") return this.all();
    const nodes = hostsIn(setting).flatMap((name) => {
      const found = this.sets.get(name) ?? this.byName.get(name);
      if (!found) throw new RangeError(`${setting.place}: no NodeName line defines ${show(name)}`);
      return found;
    });
    return [...new Set(nodes)];
  }

  /** Call it once the partitions have been read. */
  types(): SlurmNodeType[] {
    const descriptions = new Map<Hardware, string>();
    const alike = new Map<string, { first: Node; names: string[] }>();
    for (const node of this.byName.values()) {
      const hardware = valueFor(descriptions, node.hardware, () => JSON.stringify(node.hardware));
      const key = `${node.down} ${node.partitions} ${hardware}`;
      valueFor(alike, key, () => ({ first: node, names: [] })).names.push(node.name);
    }
    return [...alike.values()].map(({ first: { name, hardware, partitions, down }, names }) => ({
      name,
      names,
      count: names.length,
      ...hardware,
      partitions,
      down,
    }));
  }

  private addNodes([head, ...rest]: Statement): void {
    const settings = new Settings(`NodeName=${head.value}`, rest);
    const hardware = hardwareOf(settings);
    const state = settings.text("State") ?? "";
    for (const name of hostsIn(head)) {
      if (this.byName.has(name)) throw new RangeError(`${head.place}: the node ${show(name)} is defined twice`);
      if (this.byName.size >= MAX_HOSTS) throw new RangeError(`${head.place}: there are over ${MAX_HOSTS} nodes`);
      this.byName.set(name, {
        name,
        hardware,
        partitions: [],
        future: /^future$/i.test(state),
        down: DOWN.test(state),
      });
    }
    this.unsupported.push(...settings.unsupported(HARMLESS));
  }
}

/** The sum of the nodes' resources, and their number. */
export function totalOf(nodes: readonly Node[]): Resources {
  const counts = new Map<Hardware, number>();
  for (const { hardware, future } of nodes) if (!future) counts.set(hardware, (counts.get(hardware) ?? 0) + 1);
  const total = new Map(Object.entries({ cpu: 0, node: 0 }));
  for (const [{ resources }, count] of counts) {
    for (const [name, amount] of Object.entries({ ...resources, node: 1 })) addTo(total, name, amount * count);
  }
  return Object.fromEntries(total);
}

function addTo(amounts: Map<string, number>, name: string, amount: number): void {
  amounts.set(name, (amounts.get(name) ?? 0) + amount);
}

function hostsIn({ value, place }: Setting): string[] {
  try {
    return expandHostList(value);
  } catch (cause) {
    throw new RangeError(`${place}: ${messageOf(cause)}`, { cause });
  }
}

function hardwareOf(settings: Settings): Hardware {
  const threadsPerCore = settings.number("ThreadsPerCore") ?? 1;
  const [boards = 1, perBoard, sockets, cores = 1] = ["Boards", "SocketsPerBoard", "Sockets", "CoresPerSocket"].map(
    (name) => settings.number(name),
  );
  const allSockets = perBoard === undefined ? (sockets ?? boards) : boards * perBoard;
  const cpu = settings.number("CPUs", "Procs") ?? allSockets * cores * threadsPerCore;
  const memory = Math.max(0, (settings.number("RealMemory") ?? 1) - (settings.number("MemSpecLimit") ?? 0));
  const generic = genericResourcesOf(settings);
  return {
    resources: { cpu, memory, ...Object.fromEntries(generic) },
    gpuModels: [...generic].flatMap(([name, count]) => (count > 0 && /^gpu:(.+)/.exec(name)?.[1]) || []),
    features: settings.list("Feature", "Features") ?? [],
    weight: settings.number("Weight") ?? 1,
    threadsPerCore,
  };
}

/** From a list of `name[:type][:no_consume][:count]`. */
function genericResourcesOf(settings: Settings): Map<string, number> {
  const amounts = new Map<string, number>();
  const setting = settings.find("Gres");
  if (!setting) return amounts;
  for (const item of itemsOf(setting.value.replace(/\([^()]*\)/g, ""))) {
    const [name = "", ...parts] = item.toLowerCase().split(":");
    const count = scaledOf(parts.at(-1) ?? "", false);
    const [type, ...extra] = count ? parts.slice(0, -1) : parts;
    const amount = count ? count.number * count.unit : 1;
    if (parts.includes("no_consume") || name === "mps" || name === "shard")
      settings.report({ ...setting, value: item });
    else if (extra.length > 0 || amount < 0 || /^(|cpu|memory|node)$/.test(name)) {
      refuse(setting, "a list such as gpu:a100:4,nic:2");
    } else for (const key of type ? [name, `${name}:${type}`] : [name]) addTo(amounts, key, amount);
  }
  return amounts;
}
