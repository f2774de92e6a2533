// Commands for sacctmgr, one on a line, such as `add account physics Fairshare=30` and `modify qos long set MaxWall=7-0`.
import { show } from "@schedkit/internal/show";
import { ROOT } from "../../site/associations.js";
import { type Line, unquote } from "../lines.js";
import { itemsOf, type Setting, Settings } from "../settings.js";
import { type Database, update } from "./database.js";

export const COMMAND =
  /^(?:sacctmgr\s+)?(?:-\S+\s+)*(add|create|modify|update|remove|delete|list|show|exit|quit)(?:\s+(\S+)(.*))?$/i;
const WORD = /(?:'[^']*'|"[^"]*"|\S)+/g;
const CONDITIONS = /^(name|account|partition|cluster)s?$/i;

interface Command {
  readonly entity: string;
  readonly names: readonly string[] | undefined;
  readonly accounts: readonly string[] | undefined;
  readonly partitions: readonly string[] | undefined;
  readonly clusters: readonly string[] | undefined;
  readonly changes: readonly Setting[];
  readonly place: string;
}

export function readScript(lines: readonly Line[], database: Database): void {
  for (const { text, place } of lines) {
    const [, verb = "", entity = "", rest = ""] = COMMAND.exec(text) ?? [];
    if (/^(list|show|exit|quit)$/i.test(verb)) continue;
    const kind = /^(cluster|account|user|qos)s?$/i.exec(entity)?.[1]?.toLowerCase();
    if (kind === undefined) {
      throw new RangeError(
        `${place}: expected add, modify or remove, then cluster, account, user or qos, not ${show(text)}`,
      );
    }
    const adds = /^(add|create)$/i.test(verb);
    const command = commandOf(kind, rest, adds, place);
    if (command.clusters) database.checkCluster(command.clusters, place);
    if (adds) add(command, database);
    else if (/^(modify|update)$/i.test(verb)) modify(command, database);
    else remove(command, database);
  }
}

function commandOf(entity: string, text: string, adds: boolean, place: string): Command {
  /** A condition that is given again adds to its list. */
  const conditions = new Map<string, string[]>();
  const changes: Setting[] = [];
  let setting = false;
  for (const word of text.match(WORD) ?? []) {
    if (word.startsWith("#")) break;
    if (/^(set|where)$/i.test(word)) setting = word.toLowerCase() === "set";
    else if (!word.startsWith("-")) {
      const [, name = "Name", sign = "", quoted = word] = /^(\w+)([+-]?)=(.*)$/.exec(word) ?? [];
      const value = sign
        ? itemsOf(unquote(quoted))
            .map((item) => sign + item)
            .join()
        : unquote(quoted);
      const condition = quoted === word || !setting ? conditionOf(name, entity, place) : undefined;
      if (condition) conditions.set(condition, [...(conditions.get(condition) ?? []), ...itemsOf(value)]);
      else if (adds || setting) changes.push({ name, value, place });
      else throw new RangeError(`${place}: only Name, Account, Partition and Cluster can be conditions, not ${name}`);
    }
  }
  for (const [condition, list] of conditions) {
    if (list.length === 0 && condition !== "partition") throw new RangeError(`${place}: the ${condition} is empty`);
  }
  const partitions = conditions.get("partition");
  return {
    entity,
    names: conditions.get("name"),
    accounts: conditions.get("account")?.map((name) => name.toLowerCase()),
    partitions: partitions?.length ? partitions : undefined,
    clusters: conditions.get(entity === "cluster" ? "name" : "cluster"),
    changes,
    place,
  };
}

/** The condition that a name stands for, if any. One that would not narrow the command down is refused. */
function conditionOf(name: string, entity: string, place: string): string | undefined {
  const condition = CONDITIONS.exec(name)?.[1]?.toLowerCase();
  if (condition === entity) return "name";
  if (entity !== "user" && (condition === "account" || condition === "partition"))
    throw new RangeError(`${place}: ${name} can be a condition for a user, but not for this ${entity}`);
  return condition;
}

function add({ entity, names, accounts, partitions, changes, place }: Command, database: Database): void {
  if (!names) throw new RangeError(`${place}: the ${entity} has no name`);
  const given = new Settings("", changes);
  for (const name of names) {
    if (entity === "cluster") update(database.cluster(name, place), changes);
    else if (entity === "qos") update(database.qosNamed(name), changes);
    else if (entity === "account") {
      database.knownAccount(given.text("Parent") ?? ROOT, place);
      update(database.account(name), changes);
    } else {
      const own = accounts ?? given.list("DefaultAccount");
      if (!own) throw new RangeError(`${place}: the user ${show(name)} has no account`);
      for (const account of own) {
        for (const partition of partitions ?? [undefined])
          update(database.user(name, account, partition, place), changes);
      }
    }
  }
}

function matches({ entity, names, accounts, partitions }: Command, database: Database): Settings[] {
  if (entity === "cluster") return [database.account(ROOT)];
  if (entity === "user") {
    return (names ?? [...database.users.keys()])
      .flatMap((name) => database.users.get(name) ?? [])
      .filter((one) => (accounts?.includes(one.account) ?? true) && (partitions?.includes(one.partition ?? "") ?? true))
      .map((one) => one.settings);
  }
  const records = entity === "qos" ? database.qos : database.accounts;
  const lowerCase = names?.map((name) => name.toLowerCase());
  // These two exist before any command.
  if (entity === "qos" && lowerCase?.includes("normal")) database.qosNamed("normal");
  if (entity === "account" && lowerCase?.includes(ROOT)) database.account(ROOT);
  return (lowerCase ?? [...records.keys()]).flatMap((name) => records.get(name) ?? []);
}

function modify(command: Command, database: Database): void {
  for (const name of command.names ?? [undefined]) {
    const found = matches({ ...command, names: name === undefined ? undefined : [name] }, database);
    if (found.length === 0) {
      const named = name === undefined ? "" : `: ${show(name)}`;
      throw new RangeError(`${command.place}: there is no such ${command.entity} to modify${named}`);
    }
    for (const settings of found) update(settings, command.changes);
  }
}

function remove(command: Command, database: Database): void {
  const gone = new Set(matches(command, database));
  for (const records of [database.qos, database.accounts]) {
    for (const [name, settings] of records) if (gone.has(settings)) records.delete(name);
  }
  for (const [name, records] of database.users) {
    const kept = records.filter((one) => !gone.has(one.settings));
    database.users.set(
      name,
      kept.filter((one) => one.account === ROOT || database.accounts.has(one.account)),
    );
  }
}
