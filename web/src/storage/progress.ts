// Which labs are solved. Each has its own key, so two tabs cannot overwrite each other's progress.
import { signal } from "@preact/signals";
import { findSiteLab, type SiteLab } from "./site.ts";
import { localStore } from "./store.ts";

/** The first release stored this instead of an exercise hash. It counts until the work is merged into a changed lab. */
const UNKNOWN_HASH = "1";

/** The exercise hash at which each lab was solved, by name. */
export const solvedHashes = signal(readSolvedHashes());
addEventListener("storage", () => (solvedHashes.value = new Map([...solvedHashes.peek(), ...readSolvedHashes()])));

function readSolvedHashes(): Map<string, string> {
  return new Map(localStore.listKeys("solved:").map((lesson) => [lesson, localStore.get(`solved:${lesson}`) ?? ""]));
}

export function getProgress({ name, exerciseHash }: SiteLab): "solved" | "outdated" | "unsolved" {
  const solvedHash = solvedHashes.value.get(name);
  if (solvedHash === undefined) return "unsolved";
  return solvedHash === exerciseHash || solvedHash === UNKNOWN_HASH ? "solved" : "outdated";
}

export function isSolved(lab: SiteLab): boolean {
  return getProgress(lab) === "solved";
}

export function markSolved(lesson: string, exerciseHash = findSiteLab(lesson)?.exerciseHash ?? UNKNOWN_HASH): void {
  localStore.set(`solved:${lesson}`, exerciseHash);
  solvedHashes.value = new Map(solvedHashes.peek()).set(lesson, exerciseHash);
}

export function markOutdated(lesson: string): void {
  if (solvedHashes.peek().has(lesson)) markSolved(lesson, "outdated");
}
