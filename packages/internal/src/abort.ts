const callbacksBySignal = new WeakMap<AbortSignal, Set<() => void>>();

function callAll({ target }: Event): void {
  for (const callback of callbacksBySignal.get(target as AbortSignal) ?? []) callback();
}

/** Calls back when the signal aborts, until the function that this gives is called. Node warns of a signal with over ten listeners, so all share one. */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  const callbacks = callbacksBySignal.get(signal) ?? new Set();
  callbacksBySignal.set(signal, callbacks.add(callback));
  signal.addEventListener("abort", callAll);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener("abort", callAll);
  };
}
