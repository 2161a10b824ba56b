// State that is saved with a document, but is not part of its link or lab file.
import type { Saved } from "../engine/protocol.ts";
import { parseJSON } from "./format.ts";

/** Larger drafts or histories would use up the quota that the documents need. */
const [MAX_DRAFT_CHARS, MAX_HISTORY_CHARS] = [250_000, 50_000];

/** A console's unsent input. A field that has its initial value is omitted. */
export interface Draft {
  label: string;
  line?: string;
  script?: string;
  scriptKeys?: string;
  scriptArgs?: string;
  scriptOpen?: boolean;
}

/** The field names here and in Sidecar are part of the saved format. */
export interface PastRun extends Pick<Saved, "consoles" | "actions"> {
  steps: number;
  /** The description of its last step, if that was displayed. */
  ending: string;
}

export interface Sidecar {
  drafts: Draft[];
  earlier: PastRun[];
}

export const EMPTY_SIDECAR: Sidecar = { drafts: [], earlier: [] };

/** Applies changes to the drafts with the same labels. A field that is undefined is removed. */
export function mergeDrafts(sidecar: Sidecar, changes: Draft[]): Sidecar {
  return changes.reduce(({ drafts, earlier }, change) => {
    const fields = Object.entries({ ...drafts.find(({ label }) => label === change.label), ...change }).filter(([, value]) => value !== undefined);
    const otherDrafts = drafts.filter(({ label }) => label !== change.label);
    return { earlier, drafts: fields.length > 1 ? [...otherDrafts, { ...Object.fromEntries(fields), label: change.label }] : otherDrafts };
  }, sidecar);
}

export function parseSidecar(json: string | undefined): Sidecar {
  const { drafts, earlier } = (parseJSON(json) ?? {}) as Partial<Sidecar>;
  if (!Array.isArray(drafts) || !Array.isArray(earlier)) return EMPTY_SIDECAR;
  return { drafts: drafts.filter((draft) => draft?.label), earlier: earlier.filter((run) => Array.isArray(run?.actions)) };
}

/** Keeps, in order, each item whose size fits in what remains of the limit. */
function takeWithinLimit<T>(items: T[], remaining: number, getSize: (item: T) => number): T[] {
  return items.filter((item) => getSize(item) <= remaining && (remaining -= getSize(item)) >= 0);
}

export function serializeSidecar(sidecar: Sidecar): { json: string; hasAllDrafts: boolean } {
  const drafts = takeWithinLimit(sidecar.drafts, MAX_DRAFT_CHARS, (draft) => Object.values(draft).join("").length);
  const earlier = takeWithinLimit(sidecar.earlier, MAX_HISTORY_CHARS, ({ actions }) => (actions.length > MAX_HISTORY_CHARS ? Infinity : actions.join("").length));
  return { json: JSON.stringify({ drafts, earlier }), hasAllDrafts: drafts.length === sidecar.drafts.length };
}
