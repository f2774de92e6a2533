import type { Resources } from "@schedkit/synth-workload";

/** What stands for a figure that does not exist, such as the mean wait of no jobs. */
export const NO_FIGURE = "-";

export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Three significant digits, or all the whole ones. */
export function formatNumber(value: number): string {
  if (Number.isNaN(value)) return NO_FIGURE;
  return value >= 100 ? formatCount(value) : String(Number(value.toPrecision(3)));
}

export function formatPercent(share: number): string {
  return Number.isNaN(share) ? NO_FIGURE : `${(100 * share).toFixed(1)}%`;
}

export type TimeUnit = readonly [name: string, ms: number];

const TIME_UNITS: readonly TimeUnit[] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

/** The largest unit of which `ms` is at least `least`. */
export function timeUnitFor(ms: number, least = 1): TimeUnit {
  return TIME_UNITS.find(([, size]) => ms >= least * size) ?? ["ms", 1];
}

export function formatDuration(ms: number): string {
  if (!(ms > 0)) return formatNumber(ms);
  const [unit, size] = timeUnitFor(ms);
  return `${formatNumber(ms / size)} ${unit}`;
}

function formatAmount(name: string, amount: number): string {
  if (name !== "memory" && name !== "disk") return `${formatNumber(amount)} ${name}`;
  return `${amount % 1024 === 0 ? `${formatNumber(amount / 1024)} GB` : `${formatNumber(amount)} MB`} of ${name}`;
}

export function formatResources(resources: Resources): string {
  return Object.entries(resources)
    .map(([name, amount]) => formatAmount(name, amount))
    .join(" and ");
}

/** Names from a trace can be of any length, and reasons quote them. */
export const NAME_LENGTH = 48;
export const REASON_LENGTH = 300;

export function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** The first few of a list of names. */
export function formatNames(names: readonly string[], shown = 5): string {
  const rest = names.length > shown ? ` and ${formatCount(names.length - shown)} more` : "";
  return (
    names
      .slice(0, shown)
      .map((name) => clipped(name, NAME_LENGTH))
      .join(", ") + rest
  );
}
