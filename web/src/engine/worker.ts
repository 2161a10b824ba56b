// The worker: it handles calls, and between them runs the engine's background work in time slices.
import { type PythonDownload, PythonHost } from "../python/host.ts";
import { Bridge } from "./bridge.ts";
import { loadEngine } from "./load.ts";
import { type FromWorker, type ToWorker, WorkerError } from "./rpc.ts";

const python = new PythonHost();
/** Resolves when the engine has started, and all that was asked of it so far has run. */
let bridge: Promise<Bridge>;
let resolveDownload: (download: PythonDownload) => void;
let timer: ReturnType<typeof setTimeout> | undefined;
let sliceQueued = false;

// A message avoids the 4 ms clamp on zero-delay timers, and still lets queued calls run first.
const sliceChannel = new MessageChannel();
sliceChannel.port1.onmessage = () => {
  sliceQueued = false;
  runSlice();
};

function postToPage(message: FromWorker): void {
  postMessage(message);
}

function reportCrash(error: unknown): void {
  const { reason, args } = error instanceof WorkerError ? error : new WorkerError("engine.browserError", { detail: error instanceof Error ? error.message : String(error) });
  postToPage({ kind: "crashed", reason, args });
  close();
}

function runInEngine(operation: (engine: Bridge) => FromWorker): void {
  bridge = bridge.then(async (engine) => {
    postToPage({ kind: "busy" });
    let result = operation(engine);
    if (python.isNeeded) {
      postToPage({ kind: "needsPython" });
      const download = await new Promise<PythonDownload>((resolve) => (resolveDownload = resolve));
      postToPage({ kind: "busy" });
      result = await python.repeatWithInterpreter(download, () => operation(engine));
    }
    postToPage(result);
    scheduleSlice(engine.getSliceDelay());
    return engine;
  });
  bridge.catch(reportCrash);
}

function runSlice(): void {
  runInEngine((engine) => ({ kind: "sliceResult", json: engine.runSlice() }));
}

function scheduleSlice(delayMs: number): void {
  clearTimeout(timer);
  if (delayMs > 0) {
    timer = setTimeout(runSlice, delayMs);
  } else if (delayMs === 0 && !sliceQueued) {
    sliceQueued = true;
    sliceChannel.port2.postMessage(null);
  }
}

async function startEngine(moduleOrUrl: WebAssembly.Module | string): Promise<Bridge> {
  return Bridge.start(typeof moduleOrUrl === "string" ? await loadEngine(moduleOrUrl, postToPage) : moduleOrUrl, python);
}

onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "start") (bridge = startEngine(data.moduleOrUrl)).catch(reportCrash);
  else if (data.kind === "python") resolveDownload(data.download);
  else if (data.kind === "ping") postToPage({ kind: "pong" });
  else runInEngine((engine) => ({ kind: "response", json: engine.call(data.method, data.request) }));
};
onmessageerror = () => reportCrash(new WorkerError("engine.moduleTransferFailed"));
