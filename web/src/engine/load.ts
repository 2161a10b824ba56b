import { type FromWorker, WorkerError } from "./rpc.ts";
import { type Bytes, createDecompressor } from "./decompress.ts";

const PROGRESS_STEPS = 20;
const WASM_MIME_TYPE = "application/wasm";
/** Caching the file for offline use must not delay the first replies. */
const CACHE_DELAY_MS = 500;

/**
 * Fetches and compiles the engine. A static host sends it compressed under a neutral name, so its handling of .wasm is
 * irrelevant. txlab serve has the browser decompress it, which is faster.
 */
export async function loadEngine(url: string, postMessage: (message: FromWorker) => void): Promise<WebAssembly.Module> {
  if (typeof WebAssembly !== "object") throw new WorkerError("engine.wasmDisabled");
  postMessage({ kind: "loading", fraction: 0 });
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new WorkerError("engine.httpError", { status: String(response.status), file: ENGINE_FILE.name });

  const isDecompressed = response.headers.get("Content-Type") === WASM_MIME_TYPE;
  // txlab serve lets the browser cache the file, so only another host's is buffered for the service worker.
  const chunks: BlobPart[] | undefined = isDecompressed ? undefined : [];
  const body = response.body.pipeThrough(createProgressStream(chunks, isDecompressed ? ENGINE_FILE.wasmBytes : ENGINE_FILE.bytes, postMessage));
  const wasm = new Response(isDecompressed ? body : body.pipeThrough(createDecompressor()), { headers: { "Content-Type": WASM_MIME_TYPE } });
  const module = await WebAssembly.compileStreaming(wasm).catch(() => {
    throw new WorkerError("engine.fileDamaged", { file: ENGINE_FILE.name });
  });
  postMessage({ kind: "compiled", module });
  if (!url.startsWith("data:")) setTimeout(() => postMessage({ kind: "fetched", file: chunks && new Blob(chunks) }), CACHE_DELAY_MS);
  return module;
}

function createProgressStream(chunks: BlobPart[] | undefined, totalBytes: number, postMessage: (message: FromWorker) => void): TransformStream<Bytes, Bytes> {
  let [receivedBytes, reportedBytes] = [0, 0];
  return new TransformStream({
    transform(chunk, controller) {
      chunks?.push(chunk);
      receivedBytes += chunk.length;
      if (receivedBytes - reportedBytes >= totalBytes / PROGRESS_STEPS) postMessage({ kind: "loading", fraction: Math.min((reportedBytes = receivedBytes) / totalBytes, 1) });
      controller.enqueue(chunk);
    },
  });
}
