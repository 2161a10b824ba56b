import { batch, signal } from "@preact/signals";
import { languagePack } from "../language.ts";
import { formatMessage } from "../messages.ts";
import { DEFAULT_VIEWPORT, type Method, parseResponse, type RequestOf, type ResultOf } from "./rpc.ts";
import type {
  KeysView,
  LabView,
  RaceView,
  SampleView,
  Saved,
  SearchView,
  TabsView,
  TimelineView,
  Update,
  Viewport,
} from "./protocol.ts";
import { applyJournal, createInitialState } from "./saved.ts";
import { MonitoredWorker } from "./monitored-worker.ts";

export type EngineStatus =
  | { phase: "loading"; fraction: number }
  | { phase: "ready" }
  | { phase: "restarting" }
  | { phase: "failed"; message: string };

/** The engine rejected a call, or could not run it. The message is for the user, and nothing has changed. */
export class EngineError extends Error {}

interface PendingCall {
  method: Method;
  request: unknown;
  initializesWorker?: boolean;
  resolve(result: unknown): void;
  reject(error: EngineError): void;
}

export type PendingEdit = Pick<PendingCall, "method" | "request">;

const EDIT_METHODS: Method[] = ["setSource", "setTitle", "addBlock", "removeBlock", "setBody", "setBlock", "setSetting", "setSeed", "switchLanguage"];

/** The limit on consecutive restarts with no completed replay between them. */
const MAX_RESTARTS = 3;

/** The page's RPC client. The view signals are up to date when a call resolves. */
export class Engine {
  readonly status = signal<EngineStatus>({ phase: "loading", fraction: 0 });
  readonly lab = signal<LabView | undefined>(undefined);
  readonly race = signal<RaceView | undefined>(undefined);
  readonly tabs = signal<TabsView | undefined>(undefined);
  readonly keys = signal<KeysView | undefined>(undefined);
  readonly timeline = signal<TimelineView | undefined>(undefined);
  readonly sample = signal<SampleView | undefined>(undefined);
  readonly search = signal<SearchView | undefined>(undefined);
  /** A message that is not the result of a call, such as a restart. The page clears it. */
  readonly notice = signal("");
  /** A copy of the engine's saved form, which outlives the worker. */
  readonly saved = signal<Saved>(createInitialState(""));

  #module: WebAssembly.Module | undefined;
  #worker: MonitoredWorker | undefined;
  #pendingCalls: PendingCall[] = [];
  #safeActionCount = 0;
  #restartCount = 0;
  #viewportUpdatePending = false;
  #viewport = DEFAULT_VIEWPORT;

  /** Also retries after a failure. */
  load(): void {
    this.status.value = { phase: "loading", fraction: 0 };
    this.#restartCount = 0;
    try {
      this.#startWorker();
    } catch (error) {
      this.#setLoadFailed(error instanceof Error ? error.message : String(error));
    }
  }

  /** Calls run in order, and wait while the engine loads. One that fails rejects with an EngineError. */
  call<M extends Method>(
    method: M,
    ...[request]: RequestOf<M> extends void ? [] : [RequestOf<M>]
  ): Promise<ResultOf<M>> {
    const status = this.status.peek();
    if (status.phase === "failed") return Promise.reject(new EngineError(status.message));
    return new Promise((resolve, reject) => this.#sendCall({ method, request, resolve, reject }));
  }

  /** The edits to the lab that were sent, but are not yet part of saved. */
  listPendingEdits(): PendingEdit[] {
    return this.#pendingCalls.filter(({ method }) => EDIT_METHODS.includes(method)).map(({ method, request }) => ({ method, request }));
  }

  /** Sends edits that an earlier page left pending. An edit that the engine rejects is skipped, as it would have been then. */
  async replayEdits(edits: PendingEdit[]): Promise<void> {
    const validEdits = edits.filter((edit) => EDIT_METHODS.includes(edit?.method));
    await Promise.allSettled(validEdits.map(({ method, request }) => this.call(method, request as never)));
  }

  /** May be called at any rate: only one viewport update is in flight at a time. */
  setViewport(change: Partial<Viewport>): void {
    const viewport = (this.#viewport = { ...this.#viewport, ...change });
    if (this.#viewportUpdatePending || !this.#worker) return;
    this.#viewportUpdatePending = true;
    const onSettled = () => {
      this.#viewportUpdatePending = false;
      if (this.#viewport !== viewport) this.setViewport({});
    };
    this.#sendCall({ method: "setViewport", request: viewport, resolve: onSettled, reject: onSettled });
  }

  #sendCall(call: PendingCall): void {
    this.#pendingCalls.push(call);
    this.#worker?.postMessage({ kind: "call", method: call.method, request: JSON.stringify(call.request ?? {}) });
  }

  #startWorker(): void {
    const worker: MonitoredWorker = new MonitoredWorker(this.#module, {
      onProgress: (fraction) => (this.status.value = { phase: "loading", fraction }),
      onCompiled: (module) => {
        this.#module = module;
        this.#connectWorker(worker);
      },
      onResponse: (json) => this.#handleResponse(json),
      onSliceResult: (json) => this.#applyUpdate(parseResponse(json).update),
      onCrash: (reason, wasBusy) => (this.#module ? this.#restartWorker(reason, wasBusy) : this.#setLoadFailed(reason)),
    });
    if (this.#module) this.#connectWorker(worker);
  }

  #connectWorker(worker: MonitoredWorker): void {
    this.#worker = worker;
    const queuedCalls = this.#pendingCalls.splice(0).filter(({ initializesWorker }) => !initializesWorker);
    const initCall = { initializesWorker: true, resolve() {}, reject() {} };
    const markReady = () => (this.status.value = { phase: "ready" });
    if (languagePack.json) this.#sendCall({ ...initCall, method: "setTranslation", request: { text: languagePack.json } });
    if (this.lab.peek()) this.#sendCall({ ...initCall, method: "open", request: this.saved.peek() });
    this.#sendCall({ ...initCall, method: "setViewport", request: this.#viewport, resolve: markReady });
    for (const call of queuedCalls) this.#sendCall(call);
  }

  #handleResponse(json: string): void {
    const { result, error, update } = parseResponse(json);
    const call = this.#pendingCalls.shift();
    batch(() => {
      if (error !== undefined) {
        call?.reject(new EngineError(error));
      } else {
        if (call?.method === "open" && !call.initializesWorker) {
          this.saved.value = structuredClone(call.request as Saved);
          this.notice.value = "";
        }
        call?.resolve(result);
      }
      this.#applyUpdate(update);
    });
  }

  #applyUpdate(update: Update | undefined): void {
    if (!update) return;
    this.#safeActionCount = update.safeActionCount;
    if (update.race && !update.race.replaying) this.#restartCount = 0;
    batch(() => {
      if (update.journal) this.saved.value = applyJournal(this.saved.peek(), update.journal);
      if (update.lab) this.lab.value = update.lab;
      if (update.race) this.race.value = update.race;
      if (update.tabs) this.tabs.value = update.tabs;
      if (update.keys) this.keys.value = update.keys;
      if (update.timeline) this.timeline.value = update.timeline;
      if (update.sample) this.sample.value = update.sample;
      if (update.search) this.search.value = update.search;
      if (update.notice) this.notice.value = update.notice;
    });
  }

  #restartWorker(reason: string, wasBusy: boolean): void {
    this.#worker = undefined;
    if (++this.#restartCount > MAX_RESTARTS) return this.#setFailed(formatMessage("engine.stopped", { reason }));
    if (wasBusy) this.#pendingCalls.shift()?.reject(new EngineError(formatMessage("engine.stoppedInCall", { reason })));
    // The first crash during a replay may be transient, so the replay is retried once with all its actions.
    if (wasBusy && (!this.race.peek()?.replaying || this.#restartCount > 1)) {
      const saved = this.saved.peek();
      const actions = saved.actions.slice(0, this.#safeActionCount);
      this.saved.value = { ...saved, actions, position: Math.min(saved.position, actions.length) };
    }
    this.status.value = { phase: "restarting" };
    this.notice.value = formatMessage("engine.restarted", { reason });
    this.#startWorker();
  }

  #setLoadFailed(reason: string): void {
    this.#setFailed(formatMessage("engine.loadFailed", { reason }));
  }

  #setFailed(message: string): void {
    this.status.value = { phase: "failed", message };
    for (const call of this.#pendingCalls.splice(0)) call.reject(new EngineError(message));
  }
}
