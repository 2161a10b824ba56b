// The engine runs a grading job for one time slice in each call, so that other calls can come between.

/** Repeats a call until its result is done, or returns undefined once the signal is aborted. */
export async function pollJob<T extends { done: boolean }>(call: () => Promise<T>, signal: AbortSignal, onProgress?: (result: T) => void): Promise<T | undefined> {
  while (!signal.aborted) {
    // oxlint-disable-next-line no-await-in-loop -- each slice continues the one before it
    const result = await call();
    if (signal.aborted) break;
    if (result.done) return result;
    onProgress?.(result);
  }
  return undefined;
}
