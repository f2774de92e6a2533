import type { FairShareConfig, PriorityConfig } from "../../site/types.js";
import type { Settings } from "../settings.js";
import { pruned } from "../values.js";

const FLAGS =
  /^(calculate_running|depth_oblivious|(no_)?fair_tree|max_tres|no_normal_(all|assoc|part|qos|tres)|small_relative_to_time)$/i;
const UNNORMALIZED = { assoc: "association", part: "partition", qos: "qos", tres: "resources" } as const;

function weightsOf(settings: Settings): PriorityConfig["weights"] {
  return pruned({
    age: settings.number("PriorityWeightAge"),
    association: settings.number("PriorityWeightAssoc"),
    fairShare: settings.number("PriorityWeightFairshare"),
    jobSize: settings.number("PriorityWeightJobSize"),
    partition: settings.number("PriorityWeightPartition"),
    qos: settings.number("PriorityWeightQOS"),
    resources: settings.weights("PriorityWeightTRES"),
  });
}

/**
 * The Priority settings. Under priority/basic there are no weights, which leaves jobs in order of arrival. They are then
 * not read, and so are reported.
 */
export function readPriority(settings: Settings): { priority: PriorityConfig; fairShare: FairShareConfig } {
  const basic = settings.choice("PriorityType", ["priority/basic", "priority/multifactor"]) === "priority/basic";
  const flags = settings.flags("PriorityFlags", FLAGS);
  const unnormalized = Object.entries(UNNORMALIZED)
    .filter(([flag]) => flags.includes("no_normal_all") || flags.includes(`no_normal_${flag}`))
    .map(([, factor]) => factor);
  const formula = flags.includes("no_fair_tree") ? "classic" : undefined;
  return {
    priority: pruned({
      weights: basic ? undefined : weightsOf(settings),
      maxAgeMs: settings.minutes("PriorityMaxAge"),
      periodMs: settings.minutes("PriorityCalcPeriod"),
      favorSmall: settings.yes("PriorityFavorSmall"),
      sizeRelativeToTime: flags.includes("small_relative_to_time") || undefined,
      unnormalized: unnormalized.length > 0 ? unnormalized : undefined,
    }),
    fairShare: pruned<FairShareConfig>({
      algorithm: flags.includes("depth_oblivious") ? "depth-oblivious" : formula,
      halfLifeMs: settings.minutes("PriorityDecayHalfLife"),
      dampening: settings.number("FairShareDampeningFactor"),
      billing: flags.includes("max_tres") ? "max" : undefined,
    }),
  };
}
