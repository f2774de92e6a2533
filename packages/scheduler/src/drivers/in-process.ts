import type { Task } from "@schedkit/task-store";
import { checkFunction, messageOf } from "../checks.js";
import type { Driver, InferLast, KillReason, Report } from "./driver.js";

export interface RunContext<Config = unknown> {
  readonly task: Task<Config>;
  /** Aborted, with a `TaskKilledError`, when the task is cancelled, preempted, drained or timed out. */
  readonly signal: AbortSignal;
}

/** Does a task's work. What it returns must be plain data, and becomes the task's `result`. */
export type RunFunction<Config = unknown, Result = unknown> = (
  config: Config,
  context: RunContext<Config>,
) => Result | PromiseLike<Result>;

/** The `reason` of an aborted task's signal. */
export class TaskKilledError extends Error {
  override readonly name = "AbortError";

  constructor(readonly reason: KillReason) {
    super(`The task was told to stop (${reason})`);
  }
}

class Run<Config> implements RunContext<Config> {
  killed: KillReason | undefined = undefined;
  /** Made on first use: it costs more than scheduling the task does. */
  #controller: AbortController | undefined;

  constructor(readonly task: Task<Config>) {}

  get signal(): AbortSignal {
    if (this.#controller === undefined) {
      this.#controller = new AbortController();
      if (this.killed !== undefined) this.kill(this.killed);
    }
    return this.#controller.signal;
  }

  kill(reason: KillReason): void {
    this.killed ??= reason;
    this.#controller?.abort(new TaskKilledError(this.killed));
  }
}

export function inProcessDriver<Config>(...none: [never, never, never]): InferLast<Config>;
/**
 * Runs each task as a call of `run` in this process. A killed task keeps its room until the call settles, or until
 * `timeouts.killMs` has passed. `onThrow` hears what a call throws; the store keeps only the message.
 */
export function inProcessDriver<Config = unknown>(
  run: RunFunction<Config>,
  onThrow?: (error: unknown, task: Task<Config>) => void,
): Driver<Config>;
export function inProcessDriver<Config>(
  run: RunFunction<Config>,
  onThrow?: (error: unknown, task: Task<Config>) => void,
): Driver<Config> | InferLast<Config> {
  checkFunction("run", run);
  const runs = new Map<string, Run<Config>>();
  /** False for a call that has been given up on, whose id may be another task's by now. */
  const end = (context: Run<Config>): boolean => runs.get(context.task.id) === context && runs.delete(context.task.id);
  const fail = (context: Run<Config>, report: Report, error: unknown): void => {
    const { task, killed } = context;
    if (!end(context)) return;
    report(task, killed === undefined ? "FAILED" : "KILLED", { message: messageOf(error) });
    if (killed === undefined) onThrow?.(error, task);
  };
  return {
    launch(task, report) {
      const context = new Run(task);
      runs.set(task.id, context);
      report(task, "RUNNING");
      try {
        Promise.resolve(run(task.config, context)).then(
          (result) => {
            if (!end(context)) return;
            // What an aborted call returns may be cut short, so it is no result.
            if (context.killed !== undefined) report(task, "KILLED");
            else report(task, "FINISHED", result === undefined ? undefined : { result });
          },
          (error) => fail(context, report, error),
        );
      } catch (error) {
        fail(context, report, error);
      }
    },
    kill(taskId, report, reason) {
      const context = runs.get(taskId);
      if (context === undefined) report(taskId, "KILLED");
      // A call that never settles must not be remembered for ever.
      if (reason === "ended" || reason === "timed-out") runs.delete(taskId);
      context?.kill(reason);
    },
  };
}
