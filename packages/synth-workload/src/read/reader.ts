import { show } from "@schedkit/internal/show";
import { clusterOfNodes } from "../cluster.js";
import { increment } from "../collections.js";
import { placed, WholeFileError, WorkloadError } from "../errors.js";
import { longestTaskMs, unhinderedMs } from "../jobs.js";
import { checkTaskCount } from "../limits.js";
import type { Cluster, Job, Stage } from "../workload.js";
import type { ReadOptions } from "./options.js";
import type { Notation } from "./table/notation.js";

/** What a reader starts from. */
export interface TraceStart {
  /** The first few thousand characters. */
  readonly head: string;
  readonly options: ReadOptions;
  readonly notation: Notation;
}

/** Reads one pass over a trace. */
export interface Reader {
  /** The jobs that `text` completes. Its lines end in LF alone, and the first call has the head of the file. */
  read(text: string, last: boolean): Iterable<Job>;
  /** Where the reader is, for messages: "line 12". */
  place(): string;
}

const MAX_NOTES = 50;
const UNREADABLE = "unreadable";
const COMMENTED_OUT = "commented out with #";

/** What a reader learns besides the jobs. */
export class Findings {
  readonly skipped = new Map<string, number>();
  readonly notes = new Set<string>();
  readonly #hosts = new Set<string>();
  cluster: Cluster | undefined;
  startEpochMs: number | undefined;

  /** Where the reader is. */
  place = (): string => "the start";
  readonly #skipsUnreadable: boolean;

  constructor({ skipUnreadable = false }: ReadOptions) {
    this.#skipsUnreadable = skipUnreadable;
  }

  /** Takes what reading one row threw. It counts the row if the user has asked for that, and otherwise throws. */
  unreadable(error: unknown): undefined {
    if (!(error instanceof WorkloadError) || error instanceof WholeFileError) throw error;
    if (!this.#skipsUnreadable) {
      const remedy = "To leave out such rows and count them, give --skip-unreadable (skipUnreadable)";
      throw new WholeFileError(`${error.message.replace(/(?<!\?)$/, ".")} ${remedy}`);
    }
    if (!this.skipped.has(UNREADABLE)) this.note(`the first unreadable row is ${placed(error.message, this.place())}`);
    return this.skip(UNREADABLE);
  }

  /** Returns nothing, so that a reader can `return findings.skip(...)` in place of a job. */
  skip(reason: string): undefined {
    increment(this.skipped, reason);
  }

  /** Takes a line that starts with # and may be a row. */
  commentedOut(): void {
    if (!this.skipped.has(COMMENTED_OUT)) {
      this.note(
        `${this.place()} starts with #, so it is left out as a comment, like any other such row; ` +
          "to keep a name that starts with #, move its column from the front, or in a CSV file put it in quotes",
      );
    }
    this.skip(COMMENTED_OUT);
  }

  note(message: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(message);
  }

  ignoreKey(key: string): void {
    this.note(`the key ${show(key)} is ignored`);
  }

  ignoreColumns(headings: readonly string[]): void {
    if (headings.length > 0) this.note(`these columns are ignored: ${headings.map(show).join(", ")}`);
  }

  /** A host that a task ran on, as `/rack/node`. */
  host(path: string | undefined): void {
    if (path) this.#hosts.add(path);
  }

  /** The stated cluster, or else the one made of the hosts that tasks ran on. */
  knownCluster(): Cluster | undefined {
    if (this.cluster || this.#hosts.size === 0) return this.cluster;
    return clusterOfNodes(
      Array.from(this.#hosts, (path) => {
        const cut = path.lastIndexOf("/");
        return { name: path.slice(cut + 1), ...(cut > 0 && { rack: path.slice(0, cut).replace(/^\//, "") }) };
      }),
    );
  }
}

/** Stands in for `length` equal task times until the job is handed out, so that a wide job waits in little memory. */
export class Repeated implements ArrayLike<number> {
  readonly [index: number]: number;
  readonly length: number;
  readonly ms: number;

  constructor(ms: number, length: number) {
    checkTaskCount(length);
    this.length = length;
    this.ms = ms;
  }
}

/** `unhinderedMs` for stages that may still hold `Repeated` times. */
export function recordedMs(stages: readonly Stage[]): number {
  return unhinderedMs(stages, (stage) => (stage.taskMs instanceof Repeated ? stage.taskMs.ms : longestTaskMs(stage)));
}
