import { formatMessage } from "../messages.ts";
import { downloadPython, pythonProgress } from "../python/download.ts";
import { cacheForOffline } from "../storage/offline.ts";
import type { EngineWorker, FromWorker, ToWorker } from "./rpc.ts";

/** Seconds that one call or slice may take before the worker counts as hung. */
const BUSY_TIMEOUT_SECONDS = 20;
/** Seconds that an idle worker may leave a ping unanswered before it counts as dead. */
const PING_TIMEOUT_SECONDS = 4;

export interface WorkerEvents {
  onProgress(fraction: number): void;
  onCompiled(module: WebAssembly.Module): void;
  onResponse(json: string): void;
  onSliceResult(json: string): void;
  /** wasBusy is true if a call or slice was running, and so may have caused the crash. */
  onCrash(reason: string, wasBusy: boolean): void;
}

/** A worker with a watchdog timer. */
export class MonitoredWorker {
  readonly #worker: EngineWorker;
  readonly #events: WorkerEvents;
  #watchdog: ReturnType<typeof setInterval> | undefined;
  #secondsSinceMessage = 0;
  #busy = true;

  /** Without a module the worker loads one, and the watchdog starts only after that, since the network may be slow. */
  constructor(module: WebAssembly.Module | undefined, events: WorkerEvents) {
    this.#events = events;
    this.#worker = startTxlabWorker(module);
    queueMicrotask(() => this.#worker.setListener((message) => this.#handleMessage(message)));
    if (module) this.#startWatchdog();
  }

  postMessage(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  #handleMessage(message: FromWorker): void {
    this.#secondsSinceMessage = 0;
    switch (message.kind) {
      case "loading":
        return this.#events.onProgress(message.fraction);
      case "compiled":
        this.#startWatchdog();
        return this.#events.onCompiled(message.module);
      case "fetched":
        return void cacheForOffline(message.file);
      case "needsPython":
        this.#busy = false; // the network may be slow
        return void downloadPython().then((download) => this.postMessage({ kind: "python", download }));
      case "crashed":
        return this.#terminateWorker(formatMessage(message.reason, message.args));
      case "pong":
        return;
    }
    this.#busy = message.kind === "busy";
    if (!this.#busy) pythonProgress.value = undefined;
    if (message.kind === "response") this.#events.onResponse(message.json);
    else if (message.kind === "sliceResult" && message.json) this.#events.onSliceResult(message.json);
  }

  #startWatchdog(): void {
    // Ticks are counted and no clock is read, so that a laptop's sleep does not look like a hang.
    this.#watchdog = setInterval(() => this.#checkLiveness(), 1000);
  }

  #checkLiveness(): void {
    if (++this.#secondsSinceMessage > (this.#busy ? BUSY_TIMEOUT_SECONDS : PING_TIMEOUT_SECONDS)) {
      this.#terminateWorker(formatMessage(this.#busy ? "engine.busyTimeout" : "engine.pingTimeout", { seconds: BUSY_TIMEOUT_SECONDS }));
    } else if (!this.#busy) {
      this.postMessage({ kind: "ping" });
    }
  }

  #terminateWorker(reason: string): void {
    clearInterval(this.#watchdog);
    pythonProgress.value = undefined;
    this.#worker.terminate();
    this.#events.onCrash(reason, this.#busy);
  }
}
