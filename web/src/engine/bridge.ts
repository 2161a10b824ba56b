import "go-runtime";
import type { PythonHost } from "../python/host.ts";
import { WorkerError } from "./rpc.ts";

/** The exports of wasm/main.go. callMethod and runSlice return a pointer to the address and length of their output. */
interface Exports {
  mem: WebAssembly.Memory;
  allocateInput(length: number): number;
  callMethod(): number;
  runSlice(): number;
  getSliceDelay(): number;
}

const PAGE_BYTES = 1 << 16;
/** A browser that grants this much is assumed to have no cap that the engine's default limits would reach. */
const PREFERRED_MEMORY_BYTES = 768 << 20;
const MEMORY_STEP_BYTES = 32 << 20;

/**
 * Reserves address space, which costs nothing until it is used: Go would grow it in many slow steps.
 * Returns the browser's cap on wasm memory, as on phones, or 0 if none was reached.
 */
function reserveMemory(memory: WebAssembly.Memory): number {
  for (let size = PREFERRED_MEMORY_BYTES; size > memory.buffer.byteLength; size -= MEMORY_STEP_BYTES) {
    try {
      memory.grow((size - memory.buffer.byteLength) / PAGE_BYTES);
      break;
    } catch {
      // A RangeError: the size is over the cap.
    }
  }
  return memory.buffer.byteLength < PREFERRED_MEMORY_BYTES ? memory.buffer.byteLength : 0;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** The wasm engine in the current thread. Requests and responses pass through its linear memory as UTF-8. */
export class Bridge {
  readonly #exports: Exports;

  private constructor(exports: Exports) {
    this.#exports = exports;
  }

  static async start(module: WebAssembly.Module, python: PythonHost): Promise<Bridge> {
    const go = new Go();
    const instance = await WebAssembly.instantiate(module, { ...go.importObject, python: python.createImports(() => exports.mem) });
    const exports: Exports = instance.exports as unknown as Exports;
    go.env = { TXLAB_MEMORY_CAP: String(reserveMemory(exports.mem)) };
    // After a fatal error, Go would otherwise return from the export as if it had succeeded.
    go.exit = () => {
      throw new WorkerError("engine.fatalError");
    };
    void go.run(instance);
    return new Bridge(exports);
  }

  /** Calls a protocol method and returns its EngineResponse as JSON. */
  call(method: string, request: string): string {
    const input = encoder.encode(`${method} ${request}`);
    const address = this.#exports.allocateInput(input.length) >>> 0;
    new Uint8Array(this.#exports.mem.buffer).set(input, address);
    return this.#readOutput(this.#exports.callMethod());
  }

  /** Runs one time slice of background work. Returns an EngineResponse as JSON, or "" if the views are recent enough. */
  runSlice(): string {
    return this.#readOutput(this.#exports.runSlice());
  }

  /** Milliseconds until the next slice is due, or a negative number if none is. */
  getSliceDelay(): number {
    return this.#exports.getSliceDelay();
  }

  #readOutput(headerAddress: number): string {
    const { buffer } = this.#exports.mem;
    const [address, length] = new Uint32Array(buffer, headerAddress >>> 0, 2);
    return decoder.decode(new Uint8Array(buffer, address, length));
  }
}
