import { FORMAT, type Saved } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { checkFormat, createCorruptionError, parseSaved, StorageError } from "./format.ts";

/** The decompressed size: the largest lab, and as much again for its actions. */
const MAX_LINK_BYTES = 2 << 20;
/** Chromium opens no URL over 2 MB. */
const MAX_URL_LENGTH = 1 << 20;

/** The value of the fragment's lab parameter: the format number, a dot, and the gzipped JSON in base64url. */
export async function encodeLink(saved: Saved): Promise<string> {
  const json = new Blob([JSON.stringify(saved)]);
  const compressed = await new Response(json.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(compressed), (byte) => String.fromCharCode(byte)).join(""));
  if (json.size > MAX_LINK_BYTES || base64.length > MAX_URL_LENGTH) {
    throw new StorageError(formatMessage("storage.stateTooLargeForLink"));
  }
  return `${FORMAT}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export async function decodeLink(text: string): Promise<Saved> {
  const [format, base64 = ""] = text.split(".");
  checkFormat(Number(format), "link");
  let json: string;
  try {
    const compressed = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
    const decompressed = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"));
    json = await readBounded(decompressed);
  } catch (error) {
    throw error instanceof StorageError ? error : createCorruptionError("link");
  }
  return parseSaved(json, "link");
}

async function readBounded(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let byteCount = 0;
  await stream.pipeTo(
    new WritableStream({
      write(chunk) {
        if ((byteCount += chunk.length) > MAX_LINK_BYTES) {
          throw new StorageError(formatMessage("storage.linkTooLarge", { megabytes: MAX_LINK_BYTES >> 20 }));
        }
        chunks.push(chunk);
      },
    }),
  );
  return new Blob(chunks).text();
}
