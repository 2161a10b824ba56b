// Saved documents. Each is a few records in local storage, under the keys RECORD:ID.
import { signal } from "@preact/signals";
import type { Saved } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { parseJSON, parseSaved, StorageError } from "./format.ts";
import { localStore, reportStorageProblem, storageProblem } from "./store.ts";

/** The saved state, the metadata, the lab as it was published, the unacknowledged edits and the sidecar. */
export const RECORD_NAMES = ["work", "card", "base", "edits", "desk"] as const;
type RecordName = (typeof RECORD_NAMES)[number];
/** A record that is present but undefined is removed. */
export type Records = Partial<Record<RecordName, string>>;

/** More actions than this exceed every browser's quota, and serializing them at each change would block the page. */
const MAX_SAVED_ACTIONS = 400_000;

export interface DocumentMetadata {
  title: string;
  /** Given by the user, in place of the title. */
  name?: string;
  /** The name of the site's lab that the document derives from, or "". */
  lesson: string;
  /** The document that this one was copied from when two tabs wrote to it. */
  originId?: string;
  savedAt: number;
  /** When code or commands were last typed. Stepping does not count. */
  editedAt: number;
  /** When it was last written to a file. */
  exportedAt?: number;
  stepCount?: number;
  /** The PAGE_ID that holds the write lock, or "". */
  holder: string;
}

export interface DocumentInfo extends DocumentMetadata {
  id: string;
  isUnsaved: boolean;
}

const PAGE_ID = generateId();

/** Writes that storage rejected. They are readable until the page closes, and are retried at every save. */
const unsavedWrites = new Map<string, { records: Records; saved?: Saved }>();

/** Most recently saved first. */
export const documents = signal(listDocuments());
addEventListener("storage", refreshDocuments);

export function generateId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (word) => word.toString(36)).join("");
}

export function readRecord(id: string, name: RecordName): string | undefined {
  const { records = {}, saved } = unsavedWrites.get(id) ?? {};
  if (name === "work" && saved) return JSON.stringify(saved);
  return name in records ? records[name] : localStore.get(`${name}:${id}`);
}

export function readMetadata(id: string): DocumentMetadata {
  const metadata = parseJSON(readRecord(id, "card")) as DocumentMetadata | null;
  if (typeof metadata?.title === "string" && typeof metadata.savedAt === "number") return { ...metadata, editedAt: metadata.editedAt ?? metadata.savedAt };
  return { title: formatMessage("storage.unreadableDocument"), lesson: "", savedAt: 0, editedAt: 0, holder: "nobody" };
}

export function readDocument(id: string): Saved {
  const json = readRecord(id, "work");
  if (json === undefined) throw new StorageError(formatMessage("storage.documentDeleted"));
  return parseSaved(json, "document");
}

function listDocuments(): DocumentInfo[] {
  const ids = new Set([...localStore.listKeys("work:"), ...unsavedWrites.keys()]);
  return Array.from(ids, (id) => ({ ...readMetadata(id), id, isUnsaved: unsavedWrites.has(id) })).sort((a, b) => b.savedAt - a.savedAt);
}

export function refreshDocuments(): void {
  documents.value = listDocuments();
}

/** All copies of one lab, starting with the one that opens by default: a stale tab's step must not hide a newer edit. */
export function listCopies({ id, lesson, originId }: Partial<DocumentInfo>): DocumentInfo[] {
  const isCopy = (other: DocumentInfo) => (lesson ? other.lesson === lesson : !other.lesson && (other.originId ?? other.id) === (originId ?? id));
  return documents.peek().filter(isCopy).sort((a, b) => b.editedAt - a.editedAt);
}

/** saved, if given, replaces the "work" record. Returns whether everything reached storage. */
export function writeDocument(id: string, records: Records, saved?: Saved): boolean {
  const previous = unsavedWrites.get(id);
  unsavedWrites.set(id, { records: { ...previous?.records, ...records }, saved: saved ?? previous?.saved });
  flushUnsavedWrites();
  return !unsavedWrites.has(id);
}

function flushUnsavedWrites(): void {
  for (const [id, { records, saved }] of unsavedWrites) if (storeRecords(id, records, saved)) unsavedWrites.delete(id);
  if (unsavedWrites.size === 0 && storageProblem.peek() !== "storage.blocked") storageProblem.value = undefined;
  refreshDocuments();
}

function storeRecords(id: string, { desk: sidecar, ...records }: Records, saved: Saved | undefined): boolean {
  const writeAtomically = (state: Saved | undefined) => {
    const entries = Object.entries(state ? { ...records, work: JSON.stringify(state) } : records);
    return localStore.setAll(entries.map(([name, text]) => [`${name}:${id}`, text]));
  };
  const hasTooManyActions = saved !== undefined && saved.actions.length > MAX_SAVED_ACTIONS;
  // The sidecar is written separately, so that it cannot take the space that the document needs.
  if (!hasTooManyActions && writeAtomically(saved)) return sidecar === undefined || localStore.set(`desk:${id}`, sidecar);
  // An edit matters more than the actions. Without an edit, the actions that were saved earlier stay.
  const hasEdit = saved && !localStore.get(`work:${id}`)?.includes(`"source":${JSON.stringify(saved.source)}`);
  if (hasEdit ? writeAtomically({ ...saved, consoles: [], actions: [], position: 0 }) : hasTooManyActions) reportStorageProblem("storage.stepsNotSaved");
  return false;
}

export function removeDocument(id: string): void {
  unsavedWrites.delete(id);
  for (const name of RECORD_NAMES) localStore.set(`${name}:${id}`, undefined);
  flushUnsavedWrites();
}

export function updateMetadata(id: string, changes: Partial<DocumentMetadata>): void {
  const [json, records] = [JSON.stringify({ ...readMetadata(id), ...changes }), unsavedWrites.get(id)?.records];
  if (records?.card) records.card = json;
  else localStore.set(`card:${id}`, json);
}

/** The "card" record of a document that this page writes. */
export function serializeLockedMetadata(metadata: Omit<DocumentMetadata, "holder">): string {
  return JSON.stringify({ ...metadata, holder: PAGE_ID });
}

/** Takes the write lock, unless another page holds it or has written since savedAt. */
export function acquireLock(id: string, savedAt: number): void {
  const metadata = readMetadata(id);
  if (metadata.holder === "" && metadata.savedAt === savedAt) updateMetadata(id, { holder: PAGE_ID });
}

export function holdsLock(id: string): boolean {
  return readMetadata(id).holder === PAGE_ID;
}

/** A document with unsaved writes stays locked, or their retry could overwrite another tab's changes. */
export function releaseLock(id: string): void {
  if (holdsLock(id) && !unsavedWrites.has(id)) updateMetadata(id, { holder: "" });
}
