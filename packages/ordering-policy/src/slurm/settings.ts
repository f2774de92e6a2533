import { show } from "@schedkit/internal/show";
import type { Resources } from "../entity.js";
import type { ResourceSetting, Unsupported } from "./types.js";
import { durationOf, isUnlimited, resourceOf, scaledOf } from "./values.js";

export interface Setting {
  /** As the file spells it. */
  readonly name: string;
  readonly value: string;
  readonly place: string;
}

/** Values that leave a feature off, which is how it is modelled. */
const OFF = /^(|0|0+(:0+)+|no|none|off|false|unlimited|infinite|-1|\w+\/none)$/i;
const MINUTE_MS = 60_000;

/** The settings of one thing. Names match in any letter case, and those that nobody reads are reported. */
export class Settings {
  private readonly byKey = new Map<string, Setting>();
  private readonly read = new Set<string>();
  private readonly notes: Setting[] = [];
  private readonly onResources: ResourceSetting[] = [];

  /** `owner` goes before each name in a report. A later setting replaces an earlier one. */
  constructor(
    private readonly owner: string,
    settings: Iterable<Setting> = [],
  ) {
    for (const setting of settings) this.set(setting);
  }

  set(setting: Setting): void {
    const key = setting.name.toLowerCase();
    this.byKey.delete(key);
    this.byKey.set(key, setting);
  }

  /** A value, without counting it as read. */
  peek(...names: string[]): string | undefined {
    return this.last(names)?.value;
  }

  /** The last that was set of several spellings. An empty value counts as none. */
  find(...names: string[]): Setting | undefined {
    const found = this.last(names);
    if (found) for (const name of names) this.read.add(name.toLowerCase());
    return found?.value === "" ? undefined : found;
  }

  text(...names: string[]): string | undefined {
    return this.find(...names)?.value;
  }

  list(...names: string[]): string[] | undefined {
    const setting = this.find(...names);
    return setting && itemsOf(setting.value);
  }

  /** Undefined also for no limit. */
  number(...names: string[]): number | undefined {
    const setting = this.find(...names);
    if (!setting || isUnlimited(setting.value)) return undefined;
    return /^(\d{1,15}(\.\d*)?|\.\d+)$/.test(setting.value)
      ? Number(setting.value)
      : refuse(setting, "a number, 0 or more");
  }

  /** In ms, rounded up to whole minutes as Slurm does. Undefined also for no limit. */
  minutes(...names: string[]): number | undefined {
    const setting = this.find(...names);
    if (!setting || isUnlimited(setting.value) || /^none$/i.test(setting.value)) return undefined;
    const ms = durationOf(setting.value) ?? refuse(setting, "a time such as 30, 12:00:00 or 7-0");
    return Math.ceil(ms / MINUTE_MS) * MINUTE_MS;
  }

  yes(name: string): boolean | undefined {
    const setting = this.find(name);
    if (!setting) return undefined;
    if (/^(yes|true|up|1)$/i.test(setting.value)) return true;
    return /^(no|false|down|0)$/i.test(setting.value) ? false : refuse(setting, "YES or NO");
  }

  /** The value in lower case if it is one of `modelled`. Any other is reported. */
  choice(name: string, modelled: readonly string[]): string | undefined {
    const setting = this.find(name);
    if (!setting) return undefined;
    if (modelled.includes(setting.value.toLowerCase())) return setting.value.toLowerCase();
    this.report(setting);
    return undefined;
  }

  /** A list of words, in lower case. Those that `known` does not match are reported. */
  flags(name: string, known: RegExp): string[] {
    const setting = this.find(name);
    if (!setting) return [];
    const flags = itemsOf(setting.value);
    for (const value of flags) if (!known.test(value)) this.report({ ...setting, value });
    return flags.map((flag) => flag.toLowerCase());
  }

  /** A list such as `cpu=8,mem=64G,gres/gpu=2`. -1 takes a limit away. */
  amounts(...names: string[]): Resources | undefined {
    return this.tres(names, (number, unit) => (number < 0 ? undefined : number * unit));
  }

  /** A list such as `CPU=1,Mem=0.25G`, where a suffix says what the weight is for each of. */
  weights(name: string): Resources | undefined {
    return this.tres([name], (number, unit) => number / unit);
  }

  report(setting: Setting): void {
    this.notes.push(setting);
  }

  /** What was reported, and what was not read, is not off and does not match `harmless` as `name=value`. */
  unsupported(harmless: RegExp): Unsupported[] {
    const unread = [...this.byKey]
      .filter(([key, { value }]) => !this.read.has(key) && !OFF.test(value) && !harmless.test(`${key}=${value}`))
      .map(([, setting]) => setting);
    return [...this.notes, ...unread].map(({ name, value }) => ({ name: this.fullName(name), value }));
  }

  /** The limits and weights on generic resources that have been read. */
  resourceSettings(): readonly ResourceSetting[] {
    return this.onResources;
  }

  private fullName(name: string): string {
    return `${this.owner} ${name}`.trim();
  }

  private last(names: readonly string[]): Setting | undefined {
    const keys = names.map((name) => name.toLowerCase()).filter((key) => this.byKey.has(key));
    const key = keys.length < 2 ? keys[0] : [...this.byKey.keys()].findLast((one) => keys.includes(one));
    return key === undefined ? undefined : this.byKey.get(key);
  }

  private tres(names: string[], convert: (number: number, unit: number) => number | undefined): Resources | undefined {
    const setting = this.find(...names);
    if (!setting || isUnlimited(setting.value)) return undefined;
    const amounts = new Map<string, number>();
    const generic = new Map<string, ResourceSetting>();
    for (const item of itemsOf(setting.value)) {
      const [tres = "", text = ""] = item.split("=");
      const resource = resourceOf(tres);
      const scaled =
        scaledOf(text, resource === "memory") ?? refuse(setting, "a list such as cpu=8,mem=64G,gres/gpu=2");
      const amount = convert(scaled.number, scaled.unit);
      if (amount === undefined) amounts.delete(resource ?? "");
      else if (resource === undefined) this.report({ ...setting, value: item });
      else {
        amounts.set(resource, amount);
        const name = this.fullName(`${setting.name} ${tres}`);
        if (tres.includes("/")) generic.set(resource, { name, value: text, resource });
      }
    }
    // A minimum of what no node has does have an effect: it refuses every job.
    if (!/^min/i.test(setting.name))
      this.onResources.push(...[...generic.values()].filter(({ resource }) => amounts.has(resource)));
    return amounts.size === 0 ? undefined : Object.fromEntries(amounts);
  }
}

export function itemsOf(list: string): string[] {
  return list
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function refuse({ name, value, place }: Setting, rule: string): never {
  throw new RangeError(`${place}: ${name} must be ${rule}, not ${show(value)}`);
}

/** A pattern for `Settings.unsupported`, from patterns for whole names or for `name=value`, with spaces between. */
export function harmless(patterns: string): RegExp {
  const each = patterns
    .trim()
    .split(/\s+/)
    .map((pattern) => (pattern.includes("=") ? `${pattern}$` : `(?:${pattern})=`));
  return new RegExp(`^(?:${each.join("|")})`, "i");
}
