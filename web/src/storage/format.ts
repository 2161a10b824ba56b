import { FORMAT, type Saved } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";

/** Where a saved state came from, which selects the wording of its errors. */
type Origin = "link" | "document" | "backup";

const DAMAGED_MESSAGES = { link: "storage.linkDamaged", document: "storage.documentDamaged", backup: "storage.backupDamaged" } as const;
const NEWER_MESSAGES = { link: "storage.linkNewer", document: "storage.documentNewer", backup: "storage.backupNewer" } as const;

/** A link, a file or a document cannot be opened or created. The message is for the user. */
export class StorageError extends Error {}

export function checkFormat(format: unknown, origin: Origin): void {
  if (typeof format === "number" && format > FORMAT) throw new StorageError(formatMessage(NEWER_MESSAGES[origin], { format, supported: FORMAT }));
  if (format !== FORMAT) throw createCorruptionError(origin);
}

export function createCorruptionError(origin: Origin): StorageError {
  return new StorageError(formatMessage(DAMAGED_MESSAGES[origin]));
}

/** Returns null for missing or invalid JSON. */
export function parseJSON(json: string | undefined): unknown {
  try {
    return JSON.parse(json ?? "null");
  } catch {
    return null;
  }
}

/** Checks only the shape. The engine validates the contents. */
export function parseSaved(json: string, origin: Origin): Saved {
  const saved = parseJSON(json) as Partial<Saved> | null;
  checkFormat(saved?.format, origin);
  if (typeof saved?.source !== "string" || !Array.isArray(saved.actions)) throw createCorruptionError(origin);
  return saved as Saved;
}
