// Export and import of all documents and progress as one file.
import { FORMAT } from "../engine/protocol.ts";
import { documents, generateId, readRecord, RECORD_NAMES, type Records, refreshDocuments, updateMetadata, writeDocument } from "./documents.ts";
import { downloadFile } from "./files.ts";
import { checkFormat, createCorruptionError, parseJSON } from "./format.ts";
import { markSolved, solvedHashes } from "./progress.ts";

/** The records are copied as text, so a document that this release cannot read is preserved too. */
interface Backup {
  format: number;
  documents: Record<string, Records>;
  solved: Record<string, string>;
}

export function exportBackup(): void {
  const ids = documents.peek().map(({ id }) => id);
  const readRecords = (id: string) => Object.fromEntries(RECORD_NAMES.map((name) => [name, readRecord(id, name)]));
  const backup: Backup = { format: FORMAT, documents: Object.fromEntries(ids.map((id) => [id, readRecords(id)])), solved: Object.fromEntries(solvedHashes.peek()) };
  downloadFile(`txlab-work-${new Date().toISOString().slice(0, 10)}.json`, "application/json", JSON.stringify(backup));
  for (const id of ids) updateMetadata(id, { exportedAt: Date.now() });
  refreshDocuments();
}

function isStringRecord(value: unknown): value is Record<string, string> {
  return typeof value === "object" && value !== null && Object.values(value).every((field) => typeof field === "string");
}

/** Adds the documents that are not already present, and returns their number. It overwrites nothing. */
export function importBackup(json: string): number {
  const backup = parseJSON(json) as Partial<Backup> | null;
  checkFormat(backup?.format, "backup");
  const entries = Object.entries(backup?.documents ?? {});
  if (!isStringRecord(backup?.solved) || !entries.every(([, records]) => isStringRecord(records) && records.work)) throw createCorruptionError("backup");
  const identify = (read: (name: keyof Records) => string | undefined) => [read("work"), read("edits"), read("desk")].join("\n");
  const existingContents = new Set(documents.peek().map(({ id }) => identify((name) => readRecord(id, name))));
  const newEntries = entries.filter(([, records]) => !existingContents.has(identify((name) => records[name])));
  for (const [id, records] of newEntries) {
    const card = JSON.stringify({ originId: id, ...(parseJSON(records.card) as object), holder: "", exportedAt: Date.now() });
    writeDocument(generateId(), { ...Object.fromEntries(RECORD_NAMES.map((name) => [name, records[name]])), card });
  }
  for (const [lesson, exerciseHash] of Object.entries(backup.solved)) if (!solvedHashes.peek().has(lesson)) markSolved(lesson, exerciseHash);
  return newEntries.length;
}
