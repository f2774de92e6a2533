import { show } from "@schedkit/internal/show";
import { ROOT } from "../../site/associations.js";
import { valueFor } from "../../site/maps.js";
import { itemsOf, type Setting, Settings } from "../settings.js";

/** Lists that a listing and a command spell differently. */
const SPELLINGS = [
  ["qos", "qoslevel"],
  ["maxtres", "maxtresperjob"],
  ["mintres", "mintresperjob"],
  ["maxtrespu", "maxtresperuser"],
  ["maxtrespa", "maxtresperaccount"],
  ["maxtrespn", "maxtrespernode"],
];

export interface UserRecord {
  readonly name: string;
  readonly account: string;
  readonly partition: string | undefined;
  readonly settings: Settings;
}

/** What sacctmgr's files have said so far. As in Slurm, the names of accounts and QOS are in lower case. */
export class Database {
  readonly accounts = new Map<string, Settings>();
  readonly qos = new Map<string, Settings>();
  /** By the user's name. */
  readonly users = new Map<string, UserRecord[]>();
  /** The cluster that the files are about. There are several while every command has named all of them. */
  private clusterNames: readonly string[] | undefined;

  /** A cluster's settings are those of its root account. */
  cluster(name: string, place: string): Settings {
    this.checkCluster([name], place);
    return this.account(ROOT);
  }

  /** Refuses a line that is only for other clusters than the earlier lines were. */
  checkCluster(names: readonly string[], place: string): void {
    const given = names.map((name) => name.toLowerCase());
    const earlier = this.clusterNames ?? given;
    this.clusterNames = earlier.filter((name) => given.includes(name));
    if (this.clusterNames.length === 0) {
      throw new RangeError(
        `${place}: ${show(names.join())} is a second cluster, after ${show(earlier.join())}. Give the accounts of one cluster only`,
      );
    }
  }

  account(name: string): Settings {
    return valueFor(this.accounts, name.toLowerCase(), () => new Settings(`Account=${name}`));
  }

  qosNamed(name: string): Settings {
    return valueFor(this.qos, name.toLowerCase(), () => new Settings(`QOS=${name}`));
  }

  user(name: string, accountName: string, partition: string | undefined, place: string): Settings {
    const account = this.knownAccount(accountName, place);
    const records = valueFor(this.users, name, () => []);
    const found = records.find((one) => one.account === account && one.partition === partition);
    if (found) return found.settings;
    const settings = new Settings(`User=${name} Account=${account}`);
    records.push({ name, account, partition, settings });
    return settings;
  }

  knownAccount(name: string, place: string): string {
    const account = name.toLowerCase();
    if (account === ROOT || this.accounts.has(account)) return account;
    throw new RangeError(`${place}: the account ${show(name)} has not been defined`);
  }
}

/** A list of resources adds to the earlier one, and so does a list whose items start with + or -. */
export function update(target: Settings, settings: readonly Setting[]): void {
  for (const setting of settings) {
    const { name, value } = setting;
    const adds = /tres/i.test(name) ? value.includes("=") : /^(qos|qoslevel|flags)$/i.test(name) && /^[+-]/.test(value);
    const earlier = adds ? target.peek(...spellingsOf(name)) : undefined;
    target.set(earlier && earlier !== "-1" ? { ...setting, value: `${earlier},${value}` } : setting);
  }
}

function spellingsOf(name: string): readonly string[] {
  return SPELLINGS.find((names) => names.includes(name.toLowerCase())) ?? [name];
}

/** Applies a list such as `+high,-low` to what is inherited. One that starts with a plain name replaces it. */
export function applyList(list: string, inherited: readonly string[]): string[] {
  const names = new Set(/^[+-]/.test(list) ? inherited : []);
  for (const item of itemsOf(list.toLowerCase())) {
    if (item.startsWith("-")) names.delete(item.slice(1));
    else names.add(item.replace(/^\+/, ""));
  }
  return [...names];
}
