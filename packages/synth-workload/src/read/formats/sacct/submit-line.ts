/**
 * getopt takes any start of a long option that no other shares, and --deadline and --delay-boot share "--de". It also
 * takes -d after flags that have no value, as in -Hd.
 */
const DEPENDENCY_OPTION =
  /\s(?:--dep(?:e|en|end|ende|enden|endenc|endency)?(?:=|\s+)|-[HOQWsv]*d\s*)["']?((?:after|singleton)[^\s"']*|\d[\d_,]*(?![^\s"']))/g;

/** Whether the start of a command has reached a word that is neither an option nor the value of one. */
function reachesScript(start: string): boolean {
  const words = start.trim().split(/\s+/);
  return words.some((word, at) => at > 0 && !word.startsWith("-") && !/^(?:-[a-z]|--[\w-]+)$/i.test(words[at - 1]!));
}

/** The value of the last --dependency option of an sbatch, salloc or srun command. */
export function dependencyOption(command: string): string | undefined {
  let found: string | undefined;
  DEPENDENCY_OPTION.lastIndex = 0;
  for (let match = DEPENDENCY_OPTION.exec(command); match; match = DEPENDENCY_OPTION.exec(command)) {
    // Slurm records the command without its quotes, so a value with a space in it looks like the script. Only a bare
    // number, as in `train.sh -d 5`, is therefore taken for an argument of the script's own.
    if (!(/^\d/.test(match[1]!) && reachesScript(command.slice(0, match.index)))) found = match[1];
  }
  return found;
}
