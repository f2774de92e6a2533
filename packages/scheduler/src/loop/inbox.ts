import { isTerminal, type Task, type TaskStatus, type Transaction } from "@schedkit/task-store";
import { messageOf } from "../checks.js";
import { appended } from "../lists.js";
import type { Settings } from "../settings.js";
import type { Entry } from "../state/model.js";

/** A transition that waits to be written. */
export interface Move {
  readonly entry: Entry;
  status: TaskStatus;
  message: string | undefined;
  result: unknown;
  /** Whether the driver reported it, so that the task ended by itself. */
  readonly reported: boolean;
  /** It stands in for a report that could not be stored. */
  readonly refused?: true;
  /** Whether the task's record, as the transaction sees it, still calls for the move. */
  readonly onlyIf: ((task: Task) => boolean) | undefined;
}

/** Must be safe to run again after a failed commit. */
export type Chore = (tx: Transaction) => void;

export type Item = Move | Chore;

function unstorable(move: Move, error: unknown): Move {
  return {
    ...move,
    status: "FAILED",
    message: `Its outcome cannot be stored: ${messageOf(error)}`,
    result: undefined,
    refused: true,
  };
}

/** What the scheduler has to write besides its decisions, in order. */
export class Inbox {
  private items: Item[] = [];
  /** So many of the first items are written one at a time, to find those that the store refuses. */
  private suspects = 0;
  /** How often the ancestors of each staged replacement flapped, until it is committed. */
  private readonly flapsById = new Map<string, number>();

  constructor(private readonly settings: Settings) {}

  get isEmpty(): boolean {
    return this.items.length === 0;
  }

  move(entry: Entry, status: TaskStatus, message?: string, onlyIf?: Move["onlyIf"]): void {
    this.items.push({ entry, status, message, result: undefined, reported: false, onlyIf });
  }

  report(entry: Entry, status: TaskStatus, message: string | undefined, result: unknown): void {
    const start = entry.unwrittenStart;
    entry.reported = true;
    entry.unwrittenStart = undefined;
    // A task that has ended before its start is written costs one transition.
    if (start !== undefined && isTerminal(status)) {
      start.status = status;
      start.message = message;
      start.result = result;
      return;
    }
    const move: Move = { entry, status, message, result, reported: true, onlyIf: undefined };
    if (status === "RUNNING") entry.unwrittenStart = move;
    this.items = appended(this.items, move);
  }

  chore(chore: Chore): void {
    this.items.push(chore);
  }

  take(): Item[] {
    const { items } = this;
    if (this.suspects > 0) {
      this.suspects--;
      return items.splice(0, 1);
    }
    this.items = [];
    return items;
  }

  /**
   * The store has refused what these items wrote, as a journal does a result that is too large, and would again.
   * Gives what to write in their place, or undefined if nothing would do better.
   */
  afterRefusal(items: Item[], error: unknown): Item[] | undefined {
    if (items.length > 1) {
      this.suspects += items.length;
      return items;
    }
    const item = items[0]!;
    if (typeof item === "function" || !item.reported || item.refused) return undefined;
    return [unstorable(item, error)];
  }

  /** After a failed commit. The batches must come back in the order in which they were taken. */
  putBack(batches: readonly Item[][]): void {
    this.items = [...batches.flat(), ...this.items];
    this.flapsById.clear();
  }

  takeFlaps(id: string): number | undefined {
    const flaps = this.flapsById.get(id);
    this.flapsById.delete(id);
    return flaps;
  }

  stage(tx: Transaction, items: readonly Item[]): void {
    let ended: Task[] = [];
    for (const item of items) {
      try {
        if (typeof item === "function") item(tx);
        else {
          const task = this.stageMove(tx, item);
          if (task !== undefined && isTerminal(task.status)) ended = appended(ended, task);
        }
      } catch (error) {
        this.settings.onError(error);
      }
    }
    if (this.settings.history === "none" && ended.length > 0) tx.deleteTasks(ended);
  }

  /** Gives the task's new record, if it has one. */
  private stageMove(tx: Transaction, move: Move): Task | undefined {
    const { entry, status, message, result, onlyIf } = move;
    if (entry.unwrittenStart === move) entry.unwrittenStart = undefined;
    if (onlyIf !== undefined) {
      const task = tx.task(entry.task.id);
      if (task === undefined || !onlyIf(task)) return undefined;
    }
    const flaps = this.flapped(move, tx) ? entry.flaps + 1 : 0;
    const throttle = flaps > this.settings.backoff.freeFlaps;
    const plain = message === undefined && result === undefined && !throttle;
    let outcome: ReturnType<Transaction["transition"]>;
    try {
      outcome = tx.transition(entry.task, status, plain ? undefined : { message, result, throttle });
    } catch (error) {
      if (result === undefined) throw error;
      return this.stageMove(tx, unstorable(move, error));
    }
    if (!outcome.ok) return undefined;
    const { task, replacement } = outcome;
    if (replacement !== undefined) this.flapsById.set(replacement.id, flaps);
    else if (status === "FAILED" && entry.task.status !== "KILLING") this.cancelLaterStages(tx, entry);
    return task;
  }

  private flapped({ entry: { task }, status, reported }: Move, tx: Transaction): boolean {
    if (!isTerminal(status) || (status === "FINISHED" && !task.spec.service)) return false;
    if (!reported && status !== "FAILED") return false;
    if (task.status !== "RUNNING" && task.status !== "ASSIGNED" && task.status !== "STARTING") return false;
    return tx.nowMs - (task.events.at(-1)?.timestampMs ?? 0) < this.settings.backoff.flapMs;
  }

  /** They would otherwise run on the output of a task that has failed for good. */
  private cancelLaterStages(tx: Transaction, { job, stage }: Entry): void {
    if (job.stages.at(-1) === stage) return;
    for (const { id, spec } of tx.tasks({ jobs: [job.key], statuses: ["PENDING", "THROTTLED"] })) {
      if (spec.stage > stage.number) tx.transition(id, "KILLING");
    }
  }
}
