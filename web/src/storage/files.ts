import { MAX_SOURCE_BYTES } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { StorageError } from "./format.ts";

export async function readLabFile(file: File): Promise<string> {
  if (file.size > MAX_SOURCE_BYTES) {
    throw new StorageError(formatMessage("storage.fileTooLarge", { name: file.name, megabytes: MAX_SOURCE_BYTES >> 20 }));
  }
  const text = await file.text();
  if (text.includes("\0")) throw new StorageError(formatMessage("storage.fileNotLab", { name: file.name }));
  return text;
}

export function makeFileName(title: string, extension: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["lab"];
  return `${words.slice(0, 8).join("-")}.${extension}`;
}

export function downloadFile(name: string, type: string, content: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
