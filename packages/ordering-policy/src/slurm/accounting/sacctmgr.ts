import { checkString } from "@schedkit/internal/checks";
import { show } from "@schedkit/internal/show";
import { ROOT } from "../../site/associations.js";
import { Site } from "../../site/site.js";
import type { AssociationSettings, QosConfig } from "../../site/types.js";
import { type Line, linesOf } from "../lines.js";
import { harmless, type Settings } from "../settings.js";
import type { SlurmAccounting } from "../types.js";
import { pruned } from "../values.js";
import { applyList, Database } from "./database.js";
import { DUMP_LINE, readDump } from "./dump.js";
import { perAccountOf, perJobOf, perUserOf, totalOf } from "./limits.js";
import { readQosListing } from "./qos-listing.js";
import { COMMAND, readScript } from "./script.js";

const HARMLESS = harmless(`
  name id descr description organization comment adminlevel coordinator classification wckeys? defaultwckey partition
  gracetime preemptmode=cluster`);
const QOS_FLAGS = /^[+-]?(DenyOnLimit|OverPartQOS|Partition(TimeLimit|MaxNodes|MinNodes))$/i;
/** How a dump writes Fairshare=parent. */
const PARENT_SHARES = /^(parent|2147483647)$/i;

/**
 * Reads accounts, users and QOS. Each text is the output of `sacctmgr dump`, the output of `sacctmgr --parsable2 show
 * qos`, or commands for sacctmgr. Later texts change what earlier ones said.
 */
export function parseSacctmgr(...texts: string[]): SlurmAccounting {
  const database = new Database();
  for (const [index, text] of texts.entries()) {
    const file = texts.length === 1 ? "The sacctmgr file" : `Sacctmgr file ${index + 1}`;
    const lines = linesOf(checkString(text, file), file).filter((line) => !line.text.startsWith("#"));
    readerFor(lines, file)(lines, database);
  }
  const config = configOf(database);
  // Refuses what only the whole shows, such as accounts that are each other's parent.
  new Site(config);
  const users = [...database.users.values()].flat().map((user) => user.settings);
  const all = [...database.qos.values(), ...database.accounts.values(), ...users];
  return {
    config,
    unsupported: all.flatMap((settings) => settings.unsupported(HARMLESS)),
    resourceSettings: all.flatMap((settings) => settings.resourceSettings()),
  };
}

function readerFor([first, second]: readonly Line[], file: string): typeof readDump {
  if (!first) throw new RangeError(`${file} is empty`);
  if (DUMP_LINE.test(first.text)) return readDump;
  if (COMMAND.test(first.text)) return readScript;
  if (first.text.includes("|")) return readQosListing;
  if (second?.text.startsWith("---")) {
    throw new RangeError(
      `${file} has columns of fixed width, which cut values short. Use sacctmgr --parsable2 show qos`,
    );
  }
  throw new RangeError(
    `${first.place}: expected a dump, a listing of QOS with | between columns, or a command, not ${show(first.text)}`,
  );
}

function configOf(database: Database): SlurmAccounting["config"] {
  const parentOf = (name: string): string | undefined =>
    name === ROOT ? undefined : (database.accounts.get(name)?.text("Parent")?.toLowerCase() ?? ROOT);
  /** The QOS that an account's jobs may use. */
  const allowedIn = (account: string | undefined): string[] => {
    const lineage = new Set<string>();
    for (let name = account; name !== undefined && !lineage.has(name); name = parentOf(name)) lineage.add(name);
    return [...lineage]
      .flatMap((name) => database.accounts.get(name)?.text("QOS", "QOSLevel") ?? [])
      .reduceRight((inherited, list) => applyList(list, inherited), ["normal"]);
  };
  return {
    accounts: [...database.accounts].map(([name, settings]) =>
      pruned({ name, parent: parentOf(name), ...associationOf(settings, () => allowedIn(parentOf(name))) }),
    ),
    users: [...database.users.values()].flatMap((records) => {
      const defaults = records.map(({ settings }) => settings.text("DefaultAccount")?.toLowerCase());
      const defaultAccount = defaults.findLast((account) => account !== undefined);
      return records.map(({ settings, ...user }) =>
        pruned({
          ...user,
          isDefault: user.account === defaultAccount || undefined,
          ...associationOf(settings, () => allowedIn(user.account)),
        }),
      );
    }),
    qos: [...database.qos].map(([name, settings]) => qosOf(name, settings)),
  };
}

function associationOf(settings: Settings, inheritedQos: () => string[]): AssociationSettings {
  const shareNames = ["Fairshare", "Share", "Shares"];
  const qos = settings.text("QOS", "QOSLevel");
  return {
    shares: PARENT_SHARES.test(settings.text(...shareNames) ?? "") ? "parent" : settings.number(...shareNames),
    priority: settings.number("Priority"),
    qos: qos === undefined ? undefined : applyList(qos, inheritedQos()),
    defaultQos: settings.text("DefaultQOS", "DefQOS")?.toLowerCase(),
    total: totalOf(settings),
    perUser: perUserOf(settings),
    perJob: perJobOf(settings),
  };
}

function qosOf(name: string, settings: Settings): QosConfig {
  const flags = applyList(settings.flags("Flags", QOS_FLAGS).join(), []);
  const has = (flag: string): true | undefined => flags.includes(flag) || undefined;
  return pruned({
    name,
    priority: settings.number("Priority"),
    usageFactor: settings.number("UsageFactor"),
    total: totalOf(settings),
    perAccount: perAccountOf(settings),
    perUser: perUserOf(settings),
    perJob: perJobOf(settings),
    overridesPartitionQos: has("overpartqos"),
    overridesPartitionTime: has("partitiontimelimit"),
    overridesPartitionMaxNodes: has("partitionmaxnodes"),
    overridesPartitionMinNodes: has("partitionminnodes"),
  });
}
