import type { Job } from "@schedkit/synth-workload";

/** Begins the name of a resource that counts the GPUs of one model, which also count as `gpu`. */
export const MODEL_PREFIX = "gpu:";

export function resourceOfModel(model: string): string {
  return MODEL_PREFIX + model;
}

/** In lower case, as a site's files are read. Undefined unless the job needs one certain model. */
export function soleModelOf({ gpuModels }: Job): string | undefined {
  return gpuModels?.length === 1 ? gpuModels[0]!.toLowerCase() : undefined;
}

/** The resource that counts that model. */
export function modelResourceOf(job: Job): string | undefined {
  const model = soleModelOf(job);
  return model && resourceOfModel(model);
}
