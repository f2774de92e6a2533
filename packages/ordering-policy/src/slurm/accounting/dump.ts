// The output of `sacctmgr dump`: lines such as `Account - 'physics':Fairshare=30:GrpTRES=cpu=64`.
import { show } from "@schedkit/internal/show";
import { ROOT } from "../../site/associations.js";
import { type Line, unquote } from "../lines.js";
import type { Setting } from "../settings.js";
import { type Database, update } from "./database.js";

export const DUMP_LINE = /^(cluster|parent|account|project|user|qos)\s+-\s+(.*)$/i;
/**
 * A colon ends a field, unless it is in quotes, in a time or in the name of a typed resource. A dump does not escape an
 * apostrophe, so only one at the end of a field closes the quotes.
 */
const FIELD = /(?:(?<=^|=)(['"]).{0,4096}?\1(?=\s*(?::\s*\w+\s*=|:?$))|gres\/\w+:|\d:(?=\d)|[^:])+/gi;
/** A comment at the end of a line, or a value in quotes, in which a # is only text. */
const QUOTED_OR_COMMENT = /(?<=^|=)(['"]).{0,4096}?\1(?=\s*(?::\s*\w+\s*=|:?$)|:?\s+#)|\s#.*/g;

export function readDump(lines: readonly Line[], database: Database): void {
  let parent = ROOT;
  for (const { text, place } of lines) {
    const [, kind = "", rest = ""] = DUMP_LINE.exec(text) ?? [];
    const content = rest.replace(QUOTED_OR_COMMENT, (match, quote) => (quote ? match : "")).trimEnd();
    const [quotedName, ...fields] = content.match(FIELD) ?? [];
    if (quotedName === undefined) {
      throw new RangeError(`${place}: expected a line such as Account - 'name':Fairshare=1, not ${show(text)}`);
    }
    const name = unquote(quotedName.trim());
    const settings = fields.map((field) => settingOf(field, place));
    switch (kind.toLowerCase()) {
      case "cluster":
        update(database.cluster(name, place), settings);
        break;
      case "qos":
        update(database.qosNamed(name), settings);
        break;
      case "parent":
        parent = database.knownAccount(name, place);
        break;
      case "user": {
        const partition = settings.find((setting) => /^partition$/i.test(setting.name))?.value || undefined;
        update(database.user(name, parent, partition, place), settings);
        break;
      }
      default:
        update(database.account(name), [{ name: "Parent", value: parent, place }, ...settings]);
    }
  }
}

function settingOf(field: string, place: string): Setting {
  const [, name, value = ""] = /^\s*(\w+)\s*=(.*)$/.exec(field) ?? [];
  if (name === undefined) throw new RangeError(`${place}: expected Name=value, not ${show(field)}`);
  return { name, value: unquote(value.trim()), place };
}
