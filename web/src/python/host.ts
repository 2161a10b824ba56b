// The worker's Python interpreter, which wasm/python.go calls. It is loaded when a call first needs it.
import { Interpreter } from "./interpreter.ts";

/** The interpreter's file, or why the page could not fetch it. A site without one gives neither. */
export interface PythonDownload {
  file?: Blob;
  error?: string;
}

export class PythonHost {
  /** The last call needed the interpreter, and must be repeated by repeatWithInterpreter. */
  isNeeded = false;
  #interpreter: Interpreter | undefined;
  /** The response to every request while there is no interpreter. */
  #refusal = "loading";
  #response = new Uint8Array();

  createImports(getMemory: () => WebAssembly.Memory): WebAssembly.ModuleImports {
    const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
    return {
      sendRequest: (address: number, length: number) => {
        this.isNeeded = !this.#interpreter;
        const request = decoder.decode(new Uint8Array(getMemory().buffer, address >>> 0, length));
        return (this.#response = encoder.encode(this.#interpreter?.handleRequest(request) ?? this.#refusal)).length;
      },
      copyResponse: (address: number) => new Uint8Array(getMemory().buffer).set(this.#response, address >>> 0),
    };
  }

  /** If the interpreter does not start, only this call is told so, and the next one that needs it tries again. */
  async repeatWithInterpreter<T>({ file, error }: PythonDownload, call: () => T): Promise<T> {
    this.#refusal = error ? `failed ${error}` : "absent";
    try {
      this.#interpreter = file && (await Interpreter.start(file.stream()));
    } catch (startError) {
      this.#refusal = `failed ${String(startError)}`;
    }
    const result = call();
    [this.#refusal, this.isNeeded] = ["loading", false];
    return result;
  }
}
