// Fetches the Python interpreter for the worker, on the page's thread, which has the document and the offline cache.
import { signal } from "@preact/signals";
import { formatMessage } from "../messages.ts";
import { cacheFile } from "../storage/offline.ts";
import type { PythonDownload } from "./host.ts";

/** How much of the file has arrived, from 0 to 1, until the interpreter has started. */
export const pythonProgress = signal<number | undefined>(undefined);

let file: Blob | undefined;

async function fetchFile(embedded: string): Promise<Blob> {
  const response = await fetch(embedded ? `data:;base64,${embedded}` : PYTHON_FILE.name);
  if (!response.ok || !response.body) throw new Error(formatMessage("engine.httpError", { status: String(response.status), file: PYTHON_FILE.name }));
  let receivedBytes = 0;
  const progress = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      pythonProgress.value = (receivedBytes += chunk.length) / PYTHON_FILE.bytes;
      controller.enqueue(chunk);
    },
  });
  const blob = await new Response(response.body.pipeThrough(progress)).blob();
  if (blob.size !== PYTHON_FILE.bytes) throw new Error(formatMessage("engine.fileDamaged", { file: PYTHON_FILE.name }));
  if (!embedded) await cacheFile(PYTHON_FILE.name, blob);
  return blob;
}

export async function downloadPython(): Promise<PythonDownload> {
  // web/site.go writes it where the site has the interpreter. In the single file it holds that.
  const element = document.getElementById("txlab-python");
  if (!element) return {};
  pythonProgress.value = file ? 1 : 0;
  try {
    return { file: (file ??= await fetchFile(element.textContent)) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}
