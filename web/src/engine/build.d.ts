// What scripts/build.js supplies.

/** The bundled text of worker.ts. A Blob worker is the only kind that starts from file:// and in a sandboxed frame. */
declare const WORKER_SOURCE: string;

/** The compressed engine file. */
declare const ENGINE_FILE: { name: string; bytes: number; wasmBytes: number; decoderBytes: number };

/** The file name of each language's pack. English has none. */
declare const LANGUAGE_FILES: Record<string, string | undefined>;

/** The compressed Python interpreter. */
declare const PYTHON_FILE: { name: string; bytes: number };

/** Go's own wasm_exec.js, which defines the class Go. */
declare module "go-runtime";

declare class Go {
  importObject: WebAssembly.Imports;
  env: Record<string, string>;
  exit: (code: number) => void;
  run(instance: WebAssembly.Instance): Promise<void>;
}

declare module "*.css";
