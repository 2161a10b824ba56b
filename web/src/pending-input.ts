// Editors and text fields hold input back until typing pauses. Saving, sharing and leaving must not miss it.

const flushCallbacks = new Set<() => unknown>();

/** Registers a callback that commits held input, and returns the function that unregisters it. */
export function registerInputFlush(flush: () => unknown): () => void {
  flushCallbacks.add(flush);
  return () => void flushCallbacks.delete(flush);
}

export function flushInputs(): void {
  for (const flush of flushCallbacks) flush();
}
