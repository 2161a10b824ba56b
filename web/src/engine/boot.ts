// A separate script that runs first, so that the worker fetches and starts the engine while the page renders.
import type { EngineWorker, FromWorker, ToWorker } from "./rpc.ts";

const WORKER_START_TIMEOUT_MS = 100;

let resolveWorkerStarted = () => {};
window.txlabWorkerStarted = new Promise<void>((resolve) => setTimeout((resolveWorkerStarted = resolve), WORKER_START_TIMEOUT_MS));

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

function getEngineUrl(): string {
  const embedded = document.getElementById("txlab-engine")?.textContent;
  return embedded ? `data:;base64,${embedded}` : new URL(ENGINE_FILE.name, location.href).href;
}

function spawnWorker(module?: WebAssembly.Module): EngineWorker {
  const worker = new Worker(workerUrl, { name: "engine" });
  const pendingMessages: FromWorker[] = [];
  let handleMessage = (message: FromWorker): void => {
    pendingMessages.push(message);
    resolveWorkerStarted();
  };
  worker.onmessage = ({ data }: MessageEvent<FromWorker>) => handleMessage(data);
  worker.onerror = (event) => {
    event.preventDefault();
    handleMessage({ kind: "crashed", reason: event.message ? "engine.browserError" : "engine.workerStartFailed", args: { detail: event.message } });
  };
  const postToWorker = (message: ToWorker) => worker.postMessage(message);
  postToWorker({ kind: "start", moduleOrUrl: module ?? getEngineUrl() });
  return {
    postMessage: postToWorker,
    setListener(listener) {
      handleMessage = listener;
      for (const message of pendingMessages.splice(0)) handleMessage(message);
    },
    terminate() {
      handleMessage = () => {};
      worker.terminate();
    },
  };
}

let initialWorker: EngineWorker | undefined;
window.startTxlabWorker = (module) => {
  const worker = initialWorker ?? spawnWorker(module);
  initialWorker = undefined;
  return worker;
};
initialWorker = spawnWorker(); // last, so that if it throws, the page can retry and report the error
