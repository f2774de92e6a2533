import { checkString } from "./checks.js";
import { show } from "./show.js";

export const MAX_HOSTS = 1_000_000;
const MAX_NAME_LENGTH = 255;

/** The names in a list such as `login,n[001-003,007],rack[1-2]gpu[1-4]`. */
export function expandHostList(list: string): string[] {
  const bad = (why: string): never => {
    throw new RangeError(`The host list ${show(list)} ${why}`);
  };
  if (/[[\]]/.test(checkString(list, "A host list").replace(/\[[^[\]]*\]/g, ""))) bad("has an unmatched bracket");
  if (list.includes("=")) bad("has a setting in it. Look for a misplaced quotation mark");
  const hosts: string[] = [];
  for (const [pattern] of list.matchAll(/(?:\[[^\]]*\]|[^\s,[])+/g)) {
    let names = [""];
    for (const [part, ranges] of pattern.matchAll(/\[([^\]]*)\]|[^[]+/g)) {
      const endings = ranges === undefined ? [part] : [];
      for (const range of ranges?.split(",") ?? []) {
        const [, first = "", last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(range.trim()) ?? [];
        const count = Number(last) - Number(first) + 1;
        if (first === "" || count < 1) bad(`has ${show(range)}, which is not a number or a rising range`);
        if (hosts.length + names.length * (endings.length + count) > MAX_HOSTS) bad(`has over ${MAX_HOSTS} hosts`);
        for (let n = Number(first); n <= Number(last); n++) endings.push(String(n).padStart(first.length, "0"));
      }
      if (`${names[0]}${endings[0]}`.length > MAX_NAME_LENGTH) bad(`has a name of over ${MAX_NAME_LENGTH} characters`);
      names = names.flatMap((name) => endings.map((ending) => name + ending));
    }
    for (const name of names) hosts.push(name);
  }
  return hosts;
}
