import { type Signal, signal } from "@preact/signals";
import { parseJSON } from "./format.ts";
import { localStore } from "./store.ts";

/** A preference, such as the theme. If storage is blocked, it lasts until a reload. */
export function createPersistentSignal<T>(name: string, initial: T): Signal<T> {
  const key = `preference:${name}`;
  const stored = parseJSON(localStore.get(key));
  const hasExpectedType = stored !== null && typeof stored === typeof initial && Array.isArray(stored) === Array.isArray(initial);
  const value = signal(hasExpectedType ? (stored as T) : initial);
  let storedValue = value.peek();
  value.subscribe((latest) => {
    if (latest !== storedValue) localStore.set(key, JSON.stringify((storedValue = latest)));
  });
  return value;
}
