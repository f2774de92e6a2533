import {
  ACTIVE_STATUSES,
  BySequence,
  type Change,
  isTerminal,
  StoreError,
  type Task,
  type TaskStore,
  type Transaction,
} from "@schedkit/task-store";
import type { Clock } from "../clock/clock.js";
import { RUNNER_ENVIRONMENT } from "./batches.js";
import { JobError, type Owner, Submission } from "./submission.js";

/** Follows jobs through their attempts, delivers their results, and only then deletes them from the store. */
export class Submissions implements Owner {
  /** By each job's first attempt, and by its latest. */
  private readonly byAttempt = new BySequence<{ readonly sequence: number; readonly submission: Submission }>();
  /** By id, those that the journal has yet to commit. */
  private readonly unstored = new Map<string, Submission>();
  private spent: string[] = [];
  private unsettled = 0;
  private idleWaiters: (() => void)[] = [];
  private readonly unsubscribe: () => void;

  constructor(
    private readonly store: TaskStore,
    private readonly clock: Clock,
    private readonly onError: (error: unknown) => void,
  ) {
    this.follow(store.tasks().map((after) => ({ kind: "task", key: after.id, before: undefined, after })));
    this.unsubscribe = store.subscribe((changes) => this.follow(changes));
  }

  /** By the job's id, or by that of its latest attempt. */
  get(id: string): Submission | undefined {
    return this.unstored.get(id) ?? this.stored(id);
  }

  all(): Submission[] {
    return [...new Set([...this.byAttempt.values().map(({ submission }) => submission), ...this.unstored.values()])];
  }

  /** Stores a new job, whose first attempt `insert` makes. */
  submit(id: string, input: unknown, named: boolean, insert: (tx: Transaction) => Task): Submission {
    const submission = new Submission(this, id, input, false, named);
    this.unsettled++;
    const stopping = named ? this.stored(id) : undefined;
    const written = stopping ? this.writeAfter(stopping, submission, insert) : this.write(submission, insert);
    if (submission.task !== undefined) return submission;
    this.unstored.set(id, submission);
    submission.written = written;
    written.catch((error) => {
      if (this.unstored.get(id) === submission) this.unstored.delete(id);
      if (this.isKnown(submission)) this.byAttempt.delete(submission.firstSequence);
      this.reject(submission, error, true);
    });
    return submission;
  }

  /** `news` says that it would be a mistake for nobody to hear of it. */
  reject(submission: Submission, error: unknown, news: boolean): void {
    if (submission.state !== "pending") return;
    this.settle(submission, "rejected", error);
    if (!news || submission.unclaimed) return;
    this.clock.defer(() => {
      if (!submission.awaited) this.onError(error);
    });
  }

  idle(): Promise<void> {
    return this.unsettled === 0 ? Promise.resolve() : new Promise((resolve) => this.idleWaiters.push(resolve));
  }

  async cancel(submission: Submission): Promise<boolean> {
    if (!this.isKnown(submission) && this.unstored.get(submission.id) !== submission) return false;
    if (submission.held) {
      this.unstored.delete(submission.id);
      this.cancelled(submission);
      return true;
    }
    return this.store.write((tx) => {
      const latest = tx.task(submission.task?.id ?? submission.id);
      if (latest === undefined) return false;
      // A retry may be staged, and not committed yet.
      const query = { jobs: [latest.job], instances: [latest.instance], statuses: ACTIVE_STATUSES };
      const active = isTerminal(latest.status) ? tx.tasks(query)[0] : latest;
      return active !== undefined && tx.transition(active.id, "KILLING").ok;
    });
  }

  claimed(submission: Submission): void {
    submission.unclaimed = false;
    if (submission.task !== undefined && isTerminal(submission.task.status)) this.forget(submission);
  }

  /** Jobs that are left get no result from this runner. */
  async close(): Promise<void> {
    this.unsubscribe();
    const error = new JobError("closed", "The runner was closed before the job ended");
    for (const submission of this.all()) {
      this.reject(submission, error, false);
      submission.release();
    }
    await this.deleteSpent();
  }

  private ofAttempt(sequence: number): Submission | undefined {
    return this.byAttempt.get(sequence)?.submission;
  }

  private stored(id: string): Submission | undefined {
    const task = this.store.task(id);
    return task && this.ofAttempt(task.sequence);
  }

  private write(submission: Submission, insert: (tx: Transaction) => Task): Promise<void> {
    if (submission.named && this.store.task(submission.id) !== undefined) void this.deleteSpent();
    return this.store.write((tx) => this.register(submission, insert(tx)));
  }

  /** A cancelled job holds its id until it has stopped. */
  private async writeAfter(
    stopping: Submission,
    submission: Submission,
    insert: (tx: Transaction) => Task,
  ): Promise<void> {
    submission.held = true;
    if (isTerminal(stopping.task!.status)) this.forget(stopping);
    else {
      stopping.unclaimed = false;
      await stopping.released();
    }
    submission.held = false;
    if (submission.state !== "pending") await submission.result;
    await this.write(submission, insert);
  }

  private follow(changes: readonly Change[]): void {
    let ended: Submission[] | undefined;
    for (const change of changes) {
      if (change.kind !== "task") continue;
      const { before, after } = change;
      if (after === undefined) {
        this.followDeletion(before!);
        continue;
      }
      if (after.job.environment !== RUNNER_ENVIRONMENT) continue;
      const submission = this.ofAttempt(after.sequence) ?? this.adopt(after);
      if (before === undefined && this.unstored.size > 0) this.unstored.delete(after.id);
      submission.task = after;
      if (after.status === "KILLING") this.cancelled(submission);
      else if (isTerminal(after.status)) {
        ended ??= [];
        ended.push(submission);
      }
    }
    // Only now is it known which of them have a replacement.
    if (ended !== undefined) for (const submission of ended) this.conclude(submission);
  }

  private followDeletion(task: Task): void {
    const submission = this.ofAttempt(task.sequence);
    if (submission?.task?.sequence !== task.sequence) return;
    if (isTerminal(task.status)) this.conclude(submission);
    else this.cancelled(submission);
    this.forget(submission);
  }

  /** A task that is new here is another attempt of a known job, or a job of an earlier process. */
  private adopt(task: Task): Submission {
    const known = task.ancestorId === undefined ? undefined : (this.stored(task.ancestorId) ?? this.firstOf(task));
    if (known === undefined) {
      const submission = new Submission(this, task.id, task.config, true, false);
      this.unsettled++;
      this.register(submission, task);
      return submission;
    }
    // The first attempt stays, since it holds the job's id.
    if (known.task!.sequence !== known.firstSequence) this.spend(known.task!.sequence, known.task!.id);
    known.thrown = undefined;
    this.byAttempt.set({ sequence: task.sequence, submission: known });
    return known;
  }

  private register(submission: Submission, { sequence }: Task): void {
    submission.firstSequence = sequence;
    this.byAttempt.set({ sequence, submission });
  }

  private isKnown(submission: Submission): boolean {
    return this.ofAttempt(submission.firstSequence) === submission;
  }

  private firstOf({ job, instance }: Task): Submission | undefined {
    const [first] = this.store.tasks({ jobs: [job], instances: [instance], limit: 1 });
    return first && this.ofAttempt(first.sequence);
  }

  private conclude(submission: Submission): void {
    const { status, result, events } = submission.task!;
    if (!isTerminal(status)) return;
    if (submission.state === "pending") {
      if (events.at(-2)?.status === "KILLING") this.cancelled(submission);
      else if (status === "FINISHED") this.settle(submission, "fulfilled", result);
      else {
        const message = `Job ${submission.id} failed: ${events.at(-1)?.message ?? status}`;
        this.reject(submission, new JobError("failed", message, submission.thrown), true);
      }
    }
    if (!submission.kept) this.forget(submission);
  }

  private cancelled(submission: Submission): void {
    const { refusal, id } = submission;
    submission.cancelled = true;
    this.reject(submission, refusal ?? new JobError("cancelled", `Job ${id} was cancelled`), refusal !== undefined);
  }

  private settle(submission: Submission, state: "fulfilled" | "rejected", outcome: unknown): void {
    submission.settle(state, outcome);
    if (--this.unsettled === 0) for (const resolve of this.idleWaiters.splice(0)) resolve();
  }

  private forget(submission: Submission): void {
    const { id, firstSequence, task } = submission;
    submission.release();
    this.spend(firstSequence, id);
    this.spend(task!.sequence, task!.id);
  }

  private spend(sequence: number, id: string): void {
    if (!this.byAttempt.delete(sequence)) return;
    if (this.spent.push(id) === 1) this.clock.defer(() => void this.deleteSpent());
  }

  /** Also called before a caller's id is used again. */
  private async deleteSpent(): Promise<void> {
    const { spent } = this;
    if (spent.length === 0) return;
    this.spent = [];
    try {
      await this.store.write((tx) => {
        const tasks = spent.map((id) => tx.task(id));
        tx.deleteTasks(tasks.filter((task): task is Task => task !== undefined && isTerminal(task.status)));
      });
    } catch (error) {
      // They stay in the store, and the next runner lists them as recovered.
      if (!(error instanceof StoreError && (error.code === "NOT_LEADER" || error.code === "CLOSED")))
        this.onError(error);
    }
  }
}
