import { signal } from "@preact/signals";
import type { MessageId } from "../messages.ts";

/** Why some work is not being saved. */
export const storageProblem = signal<MessageId | undefined>(undefined);
export const storageWarningDismissed = signal(false);

/** A dismissed warning returns for a different problem, and for every write that full storage rejects. */
export function reportStorageProblem(problem: MessageId): void {
  if (problem !== storageProblem.peek() || problem === "storage.full") storageWarningDismissed.value = false;
  storageProblem.value = problem;
}

// Sites under different paths of one origin share its storage. A local file keeps its work when it is moved.
const PREFIX = `txlab:${location.protocol === "file:" ? "" : location.pathname.replace(/[^/]*$/, "")}:`;

/** Web storage that never throws. Accessing the property throws in a sandboxed frame, so it is read at each use. */
class Store {
  readonly #area: "localStorage" | "sessionStorage";

  constructor(area: "localStorage" | "sessionStorage") {
    this.#area = area;
  }

  get(key: string): string | undefined {
    return this.#tryStorage((storage) => storage.getItem(PREFIX + key)) ?? undefined;
  }

  /** Returns false if the write failed, in which case the old value is unchanged. Undefined removes the key. */
  set(key: string, text: string | undefined): boolean {
    return this.#tryStorage((storage) => (text === undefined ? storage.removeItem(PREFIX + key) : storage.setItem(PREFIX + key, text), true)) ?? false;
  }

  /** Writes all the entries or none. */
  setAll([entry, ...remainingEntries]: [string, string | undefined][]): boolean {
    if (!entry) return true;
    const previousText = this.get(entry[0]);
    if (previousText === entry[1]) return this.setAll(remainingEntries);
    if (!this.set(...entry)) return false;
    if (this.setAll(remainingEntries)) return true;
    this.set(entry[0], previousText);
    return false;
  }

  /** The keys that start with prefix, without it. */
  listKeys(prefix: string): string[] {
    const keys = this.#tryStorage((storage) => Object.keys(storage)) ?? [];
    return keys.filter((key) => key.startsWith(PREFIX + prefix)).map((key) => key.slice((PREFIX + prefix).length));
  }

  #tryStorage<T>(operation: (storage: Storage) => T): T | undefined {
    try {
      return operation(window[this.#area]);
    } catch (error) {
      reportStorageProblem(error instanceof DOMException && error.name === "QuotaExceededError" ? "storage.full" : "storage.blocked");
      return undefined;
    }
  }
}

export const localStore = new Store("localStorage");
export const sessionStore = new Store("sessionStorage");
