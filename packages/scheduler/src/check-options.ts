import { ExecutorPool, spread } from "@schedkit/executor-selector";
import {
  checkAmount,
  checkBound,
  checkFunction,
  checkKeys,
  checkName,
  checkOneOf,
  checkPositiveCount,
  invalid,
} from "@schedkit/internal/checks";
import { DEFAULT_CRASH_LIMIT } from "@schedkit/internal/retries";
import { checkTracing } from "@schedkit/internal/telemetry/tracing";
import { QueueTree } from "@schedkit/ordering-policy";
import { toTaskSpec } from "@schedkit/task-store";
import { systemClock } from "./clock/clock.js";
import type { Driver } from "./drivers/driver.js";
import { neverThrowing } from "./never-throwing.js";
import type { SchedulerOptions } from "./options.js";
import type { OrderPolicy } from "./orders/order.js";
import { ORDER_NAMES, ORDERS } from "./orders/orders.js";
import type { RunnerHooks, Settings } from "./settings.js";
import { SitePolicy } from "./site/site-policy.js";

export const SCHEDULING_KEYS = [
  "queues",
  "order",
  "depth",
  "backfillIntervalMs",
  "backfillWindowMs",
  "site",
  "siteJobOf",
  "strategy",
  "preemption",
  "timeouts",
  "backoff",
  "crashLimit",
  "overhead",
  "ports",
  "history",
  "tracing",
  "clock",
  "random",
  "onError",
];

const DEPTH = 500;
const TIMEOUTS = { startMs: 300_000, killMs: 30_000, partitionMs: 0, isolationMs: 30_000 };
const BACKOFF = { flapMs: 60_000, freeFlaps: 0, initialMs: 100, maxMs: 30_000 };
const PREEMPTION = { afterMs: 1000, intervalMs: 1000, holdMs: 60_000, guarantees: true };
const HISTORY = { maxAgeMs: 86_400_000, minAgeMs: 0, maxPerJob: Infinity, maxTotal: 10_000, keep: () => false };

/** Each given field must be of its default's type, and numbers must not be negative. */
function fill<Defaults extends object>(label: string, defaults: Defaults, given: object = {}): Defaults {
  checkKeys(given, Object.keys(defaults), label);
  const filled = { ...defaults } as Record<string, unknown>;
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    if (typeof value !== typeof filled[key]) invalid(`${label}.${key}`, `a ${typeof filled[key]}`, value);
    filled[key] = typeof value === "number" ? checkBound(value, `${label}.${key}`) : value;
  }
  return filled as Defaults;
}

function toPorts(ports: readonly [number, number] = [31_000, 32_000]): readonly [number, number] {
  const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= 65_535;
  const valid = Array.isArray(ports) && ports.length === 2 && ports.every(isPort) && ports[0] <= ports[1];
  return valid ? [ports[0], ports[1]] : invalid("ports", "[first, last], rising, from 1 to 65535", String(ports));
}

function toPreemption(preemption: SchedulerOptions["preemption"] = false): Settings["preemption"] {
  if (preemption === false) return undefined;
  const filled = fill("preemption", PREEMPTION, preemption === true ? {} : preemption);
  const { intervalMs } = filled;
  return intervalMs > 0 && intervalMs < Infinity ? filled : invalid("preemption.intervalMs", "above 0", intervalMs);
}

function toRounds(options: SchedulerOptions): Pick<Settings, "backfillIntervalMs" | "backfillWindowMs"> {
  const { order, depth, backfillIntervalMs, backfillWindowMs } = options;
  if ((backfillIntervalMs ?? backfillWindowMs) !== undefined && (order !== "conservative" || depth === Infinity)) {
    throw new TypeError('backfillIntervalMs and backfillWindowMs need the order "conservative" and a finite depth');
  }
  return {
    backfillIntervalMs: checkAmount(backfillIntervalMs ?? 0, "backfillIntervalMs"),
    backfillWindowMs: checkBound(backfillWindowMs ?? Infinity, "backfillWindowMs"),
  };
}

export function toOrder({ order }: SchedulerOptions): OrderPolicy {
  return ORDERS[checkOneOf(order ?? "backfill", ORDER_NAMES, "order")];
}

export function checkDriver(driver: Driver): Driver {
  if (typeof driver !== "object" || driver === null) {
    invalid("driver", "an object with launch and kill, such as the result of inProcessDriver(run)", driver);
  }
  checkFunction(driver.launch, "driver.launch");
  checkFunction(driver.kill, "driver.kill");
  return driver;
}

export function toSettings(options: SchedulerOptions, runner?: RunnerHooks): Settings {
  checkKeys(
    options,
    ["store", "driver", "hosts", "onNeverFits", "isMaster", ...SCHEDULING_KEYS],
    "The scheduler's options",
  );
  const { store, driver, hosts = [], queues, strategy = spread(), history, overhead, onNeverFits, isMaster } = options;
  const { clock = systemClock, random = Math.random, crashLimit = DEFAULT_CRASH_LIMIT, depth = DEPTH } = options;
  const { onError = (error) => console.error("The scheduler met an error and goes on:", error) } = options;
  if (typeof store?.subscribe !== "function") invalid("store", "an open TaskStore", store);
  checkDriver(driver);
  for (const method of ["now", "at", "defer"] as const) checkFunction(clock?.[method], `clock.${method}`);
  checkFunction(random, "random");
  checkFunction(onError, "onError");
  if (onNeverFits !== undefined) checkFunction(onNeverFits, "onNeverFits");
  const { site, siteJobOf = () => ({}) } = options;
  if (site !== undefined && !(site instanceof SitePolicy)) invalid("site", "a SitePolicy", site);
  if (site === undefined && options.siteJobOf !== undefined) throw new TypeError("siteJobOf needs a site");
  checkFunction(siteJobOf, "siteJobOf");
  if (isMaster !== undefined) checkFunction(isMaster, "isMaster");
  if (!Array.isArray(hosts)) invalid("hosts", "an array", hosts);
  // A follower builds its own only when it comes to lead, which is too late to hear of a mistake.
  new QueueTree(queues);
  const pool = new ExecutorPool({ strategy });
  for (const { name, capacity, attributes } of hosts) {
    pool.add({ id: checkName(name, "A host's name"), capacity, attributes });
  }
  return {
    store,
    driver,
    hosts,
    queues,
    depth: depth === Infinity ? depth : checkPositiveCount(depth, "depth"),
    ...toRounds(options),
    site,
    siteJobOf,
    strategy,
    preemption: toPreemption(options.preemption),
    timeouts: fill("timeouts", TIMEOUTS, options.timeouts),
    backoff: fill("backoff", BACKOFF, options.backoff),
    crashLimit: crashLimit === Infinity ? crashLimit : checkPositiveCount(crashLimit, "crashLimit"),
    overhead: overhead && toTaskSpec({ resources: overhead }).resources,
    ports: toPorts(options.ports),
    history:
      typeof history === "string"
        ? checkOneOf<"none" | "all">(history, ["none", "all"], "history")
        : fill("history", HISTORY, history),
    tracing: checkTracing(options.tracing),
    clock,
    random,
    onError: neverThrowing(onError),
    onNeverFits,
    isMaster,
    runner,
  };
}
