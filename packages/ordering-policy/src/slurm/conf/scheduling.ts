import { harmless, itemsOf, Settings } from "../settings.js";
import type { SlurmScheduling, Unsupported } from "../types.js";
import { pruned } from "../values.js";

/** These bound how long the controller works at a stretch, or are about steps and commands. */
const HARMLESS = harmless(`
  bf_continue bf_max_time bf_yield_\\w+ batch_sched_delay build_queue_timeout max_rpc_cnt max_sched_time
  sched_min_interval max_script_size max_submit_line_size enable_user_top s\\w+_wait_nodes step_retry_\\w+
  nohold_on_prolog_fail no_backup_scheduling \\w+_hetjob_steps disable_job_shrink ignore_\\w+_validation`);
const SELECTION = /^cr_((cpu|core)(_memory)?|memory|core_default_dist_block|one_task_per_core|pack_nodes)$/i;

export interface ReadScheduling {
  readonly scheduling: SlurmScheduling;
  readonly wholeNodes: boolean;
  readonly unsupported: readonly Unsupported[];
}

/** Slurm takes its default in place of a value that is below 1 or too large. Such a value is reported. */
function upTo(most: number, parameters: Settings, name: string): number | undefined {
  const setting = parameters.find(name);
  if (setting === undefined) return undefined;
  const value = /^-\d+$/.test(setting.value) ? undefined : parameters.number(name);
  if (value !== undefined && value >= 1 && value <= most) return value;
  parameters.report(setting);
  return undefined;
}

export function readScheduling(settings: Settings): ReadScheduling {
  const { value = "", place = "" } = settings.find("SchedulerParameters") ?? {};
  const parameters = new Settings(
    "SchedulerParameters",
    // Slurm looks for each parameter anywhere in the text, so it forgives a doubled equals sign.
    itemsOf(value.replace(/^=+/, "")).map((item) => {
      const [name = "", given = "yes"] = item.split("=");
      return { name, value: given, place };
    }),
  );
  const wholeNodes =
    settings.choice("SelectType", ["select/linear", "select/cons_res", "select/cons_tres"]) === "select/linear";
  const selection = settings.flags("SelectTypeParameters", SELECTION);
  const builtin = settings.choice("SchedulerType", ["sched/backfill", "sched/builtin"]) === "sched/builtin";
  const isOff = parameters.text("bf_interval") === "-1";
  const scheduling = pruned({
    backfill: !builtin && !isOff,
    queueDepth: parameters.number("default_queue_depth") ?? 100,
    intervalMs: (parameters.number("sched_interval") ?? 60) * 1000,
    backfillIntervalMs: ((isOff ? undefined : upTo(10_800, parameters, "bf_interval")) ?? 30) * 1000,
    backfillWindowMs: (upTo(43_200, parameters, "bf_window") ?? 1440) * 60_000,
    backfillResolutionMs: (upTo(3600, parameters, "bf_resolution") ?? 60) * 1000,
    backfillDepth: upTo(1_000_000, parameters, "bf_max_job_test") ?? 500,
    backfillDepthPerUser: parameters.number("bf_max_job_user") || undefined,
    backfillDepthPerPartition: parameters.number("bf_max_job_part") || undefined,
    backfillMaxStarts: parameters.number("bf_max_job_start") || undefined,
    tracksMemory: selection.length === 0 ? !wholeNodes : selection.some((flag) => flag.endsWith("_memory")),
  });
  return { scheduling, wholeNodes, unsupported: parameters.unsupported(HARMLESS) };
}
