// Carries a document over to a lab that was republished since the document was saved.
import type { Engine } from "../engine/client.ts";
import type { MergeResponse, Saved } from "../engine/protocol.ts";
import { createInitialState } from "../engine/saved.ts";
import { formatList } from "../format.ts";
import { formatMessage } from "../messages.ts";
import { readMetadata, refreshDocuments, updateMetadata } from "./documents.ts";
import { markOutdated } from "./progress.ts";
import type { Sidecar } from "./sidecar.ts";
import { countSteps } from "./summary.ts";

/** If the saved actions would mean something else in the merged lab, they move to the run history. */
export function applyMerge(saved: Saved, sidecar: Sidecar, { source, canReplay }: MergeResponse): { saved: Saved; sidecar: Sidecar } {
  if (canReplay) return { saved: { ...saved, source }, sidecar };
  const { consoles, actions, seed } = saved;
  const steps = countSteps(saved);
  return {
    saved: { ...createInitialState(source), seed, consoles: consoles.map((tab) => ({ ...tab, server: 1, number: 0 })) },
    sidecar: steps === 0 ? sidecar : { ...sidecar, earlier: [{ consoles, actions, steps, ending: "" }, ...sidecar.earlier] },
  };
}

/** Detaches the pre-merge document from its lesson, so that it opens as it was, and returns its new name. */
export function archiveDocument(id: string): string {
  const metadata = readMetadata(id);
  const name = formatMessage("storage.archivedName", { title: metadata.name || metadata.title });
  updateMetadata(id, { lesson: "", name, originId: undefined });
  refreshDocuments();
  return name;
}

export function describeMerge({ conflicts }: MergeResponse, archivedName: string): string {
  if (conflicts.length === 0) return formatMessage("storage.labUpdated", { name: archivedName });
  return formatMessage("storage.labUpdatedWithConflicts", { name: archivedName, programs: formatList(conflicts) });
}

/** The search marks the lesson as solved again if the code still holds. */
export function recheckLesson(engine: Engine, lesson: string): void {
  markOutdated(lesson);
  engine.call("startSearch").catch(() => {}); // code with a syntax error cannot be checked, and Build shows the error
}
