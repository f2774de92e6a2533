import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { SlurmAccounting } from "@schedkit/ordering-policy/slurm";
import type { NamedFleet, NamedSlurmSite } from "@schedkit/simulator";
import { parseNodeFile } from "@schedkit/synth-workload";
import { UsageError } from "../../shared/failure.js";
import { tell } from "../../shared/progress.js";
import { readSettings, shortNames } from "./settings-files.js";

export async function readFleets(
  paths: readonly string[],
  decimal: "point" | "comma" | undefined,
): Promise<NamedFleet[]> {
  const names = shortNames(paths);
  const fleets: NamedFleet[] = [];
  for (const [index, path] of paths.entries()) {
    const onWarning = (warning: string): void => tell(`note: ${path}: ${warning}`);
    const { nodes = [], nonExclusiveLabels } = await readSettings(path, async (text) =>
      parseNodeFile(text, { onWarning, decimal }),
    );
    fleets.push({ name: names[index]!, nodes, nonExclusiveLabels });
  }
  return fleets;
}

/** The files of one item of `--accounts`, such as `dump.cfg+qos.txt`. */
export function accountFiles(item: string): string[] {
  return existsSync(item) ? [item] : item.split("+");
}

async function readAccounts(item: string): Promise<SlurmAccounting> {
  const { parseSacctmgr } = await import("@schedkit/ordering-policy/slurm");
  const texts: string[] = [];
  let accounting = parseSacctmgr();
  // Each is read together with those before it, so that a fault is blamed on the file that brings it.
  for (const path of accountFiles(item)) {
    accounting = await readSettings(path, async (text) => {
      texts.push(text);
      return parseSacctmgr(...texts);
    });
  }
  return accounting;
}

/**
 * A site's files are often copied into one folder, away from where their Include lines say that they are. A copy goes
 * before the original, because on the cluster itself both exist, and the copy is the one that has been changed.
 */
function includedPath(named: string, conf: string): string {
  const folder = dirname(conf);
  const parts = named.split("/");
  const copies = parts.map((_, from) => resolve(join(folder, ...parts.slice(from))));
  const original = resolve(folder, named);
  const file = [...copies.filter((copy) => copy !== resolve(conf)), original].find((path) => existsSync(path));
  if (file === undefined) throw new UsageError(`there is no such file; put a copy of it beside ${conf}`);
  if (file !== original && existsSync(original)) tell(`note: ${conf} gets ${file} in place of ${named}`);
  return file;
}

/** A site for each slurm.conf with each set of accounts. `onInclude` hears of the other files that are read. */
export async function readSlurmSites(
  confs: readonly string[],
  accounts: readonly string[] = [],
  onInclude: (path: string) => void,
): Promise<NamedSlurmSite[]> {
  const { parseSlurmConf } = await import("@schedkit/ordering-policy/slurm");
  const accountings = accounts.length === 0 ? [undefined] : await Promise.all(accounts.map(readAccounts));
  const [confNames, accountNames] = [shortNames(confs), shortNames(accounts)];
  const sites: NamedSlurmSite[] = [];
  for (const [index, path] of confs.entries()) {
    const include = (named: string): string => {
      const file = includedPath(named, path);
      onInclude(file);
      return readFileSync(file, "utf8");
    };
    for (const [at, accounting] of accountings.entries()) {
      const site = await readSettings(path, async (text) => parseSlurmConf(text, { include, accounting }));
      const parts = [
        (confs.length > 1 || accounts.length < 2) && confNames[index],
        accounts.length > 1 && accountNames[at],
      ];
      sites.push({ name: parts.filter(Boolean).join(", "), site });
    }
  }
  return sites;
}
