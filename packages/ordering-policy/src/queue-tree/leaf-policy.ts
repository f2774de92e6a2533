import { badType } from "../checks.js";
import { type FairOptions, fair, fairKey, fairOptionsOf } from "../policies/fair.js";
import { fifo } from "../policies/fifo.js";
import type { Policy } from "../policies/policy.js";
import { ageing, earliestDeadline } from "../policies/time.js";
import { at, SCALE } from "./amounts.js";
import type { App } from "./app.js";
import type { Cluster } from "./cluster.js";
import type { LeafPolicy, PolicyName } from "./config.js";

/** `fair` and `drf` follow the cluster, which changes; their standalone forms are fixed to one resource or total. */
const BY_NAME: Record<PolicyName, (cluster: Cluster) => Policy<App>> = {
  "priority-drf": () => ({ key: (app) => [0 - app.priority, app.load, app.startMs ?? 0] }),
  drf: () => ({ key: (app) => [app.load, app.startMs ?? 0] }),
  fair: (cluster) => fairIn(cluster, {}),
  "fair-sbw": (cluster) => fairIn(cluster, { sizeBasedWeight: true }),
  fifo,
  deadline: earliestDeadline,
};

function fairIn(cluster: Cluster, options: FairOptions): Policy<App> {
  const { resource, sizeBasedWeight = false } = fairOptionsOf(fair(options))!;
  return {
    key(app) {
      const index = cluster.fairResource(resource);
      const pending = (at(app.size, index) * app.pendingCount) / SCALE;
      return fairKey(app, at(app.holding, index) / SCALE, pending, sizeBasedWeight);
    },
  };
}

export function resolvePolicy(owner: string, policy: LeafPolicy, cluster: Cluster): Policy<App> {
  if (typeof policy === "string" && Object.hasOwn(BY_NAME, policy)) return BY_NAME[policy](cluster);
  if (typeof policy === "object" && policy !== null) {
    if ("key" in policy) {
      const options = fairOptionsOf(policy);
      if (options !== undefined) return fairIn(cluster, options);
      if (typeof policy.key === "function") return policy;
    } else if (policy.name === "ageing") {
      const { name: _, ...options } = policy;
      return ageing(options);
    } else if (policy.name === "fair") {
      const { name: _, ...options } = policy;
      return fairIn(cluster, options);
    }
  }
  const rule = `one of ${Object.keys(BY_NAME).join(", ")}; { name: "fair" or "ageing", ...options }; or a policy`;
  throw badType(`${owner}: policy`, rule, policy);
}
