export { expandHostList } from "@schedkit/internal/host-list";
export { parseSacctmgr } from "./accounting/sacctmgr.js";
export { parseSlurmConf } from "./conf/slurm-conf.js";
export { featureTest } from "./features.js";
export type * from "./types.js";
