import type { MessageId } from "../messages.ts";
import type { PythonDownload } from "../python/host.ts";
import type { Calls, Update, Viewport } from "./protocol.ts";

export type Method = keyof Calls;
export type RequestOf<M extends Method> = Parameters<Calls[M]>[0];
export type ResultOf<M extends Method> = ReturnType<Calls[M]>;

export const DEFAULT_VIEWPORT: Viewport = {
  tabs: [], entries: 60, server: 0, filter: "", keys: { offset: 0, count: 50 }, timeline: { offset: 0, count: 60 }, follow: true,
};

export type ToWorker =
  | { kind: "start"; moduleOrUrl: WebAssembly.Module | string }
  | { kind: "call"; method: Method; request: string }
  | { kind: "python"; download: PythonDownload }
  | { kind: "ping" };

/** Responses come in call order, so they need no ids. A response stays JSON, which is cheaper to post than objects. */
export type FromWorker =
  | { kind: "loading"; fraction: number }
  | { kind: "compiled"; module: WebAssembly.Module }
  | { kind: "fetched"; file: Blob | undefined }
  | { kind: "needsPython" }
  | { kind: "busy" }
  | { kind: "response"; json: string }
  | { kind: "sliceResult"; json: string }
  | { kind: "pong" }
  | { kind: "crashed"; reason: MessageId; args: Record<string, string> };

/** The worker does not bundle the catalog, so it sends the page a message id. */
export class WorkerError extends Error {
  readonly reason: MessageId;
  readonly args: Record<string, string>;

  constructor(reason: MessageId, args: Record<string, string> = {}) {
    super(reason);
    [this.reason, this.args] = [reason, args];
  }
}

export interface EngineWorker {
  postMessage(message: ToWorker): void;
  /** The listener first receives the messages that were buffered. */
  setListener(listener: (message: FromWorker) => void): void;
  terminate(): void;
}

declare global {
  /** From boot.ts. Without a module the worker loads one. */
  var startTxlabWorker: (module?: WebAssembly.Module) => EngineWorker;
  /** From boot.ts. Resolves once the first worker runs, or after a timeout. */
  var txlabWorkerStarted: Promise<unknown>;
}

export interface EngineResponse {
  result?: unknown;
  error?: string;
  update?: Update;
}

export function parseResponse(json: string): EngineResponse {
  return replaceNullsWithArrays(JSON.parse(json)) as EngineResponse;
}

/** Go omits optional fields, so null can only be a nil slice. A reviver would be ten times slower. */
function replaceNullsWithArrays(value: unknown): unknown {
  if (value === null) return [];
  if (Array.isArray(value)) return value.map(replaceNullsWithArrays);
  if (typeof value === "object") {
    const fields = value as Record<string, unknown>;
    for (const name in fields) fields[name] = replaceNullsWithArrays(fields[name]);
  }
  return value;
}
