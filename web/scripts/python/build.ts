// Builds the one file that is the Python interpreter: Pyodide's CPython, instrumented, and its memory after importing redis-py.
import { createHash } from "node:crypto";
import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import { HEADER_FIELDS } from "../../src/python/layout.ts";
import { CACHE_DIRECTORY, WEB_DIRECTORY } from "../bundle.js";
import { instrument } from "./instrument.ts";

const WASM_PATH = "node_modules/pyodide/pyodide.asm.wasm";
const MODULE_PATTERNS = ["../engine/python/runtime/*.py", "../cmd/txlab/process/preload/txlab_{inputs,timers}.py"];
/** make downloads it, as requirements-wheel.txt pins it. */
const WHEEL_PATTERN = ".cache/wheel/*.whl";
const FREE_CHUNK_BYTES = [1 << 16, 1 << 10];

interface EmscriptenModule extends Record<"__PyRuntime" | "__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET", number> {
  HEAPU8: Uint8Array;
  HEAP32: Int32Array;
  _sbrk(increment: number): number;
  _calloc(count: number, size: number): number;
  _free(address: number): void;
  stringToNewUTF8(text: string): number;
}

function findFiles(...patterns: string[]): string[] {
  return globSync(patterns, { cwd: WEB_DIRECTORY }).sort().map((path) => join(WEB_DIRECTORY, path));
}

/** What has been freed would take a megabyte of the download. */
function clearFreeMemory(module: EmscriptenModule): void {
  const heapEnd = module._sbrk(0);
  const chunks: number[] = [];
  for (const size of FREE_CHUNK_BYTES) {
    do chunks.push(module._calloc(1, size));
    while (chunks.at(-1)! < heapEnd);
  }
  for (const chunk of chunks) module._free(chunk);
}

async function buildFile(): Promise<Buffer> {
  process.env.TZ = "UTC";
  // Emscripten would put this script's path into the environment.
  const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0", _: "python" }, _sysExecutable: "python" });
  const paths = findFiles(WHEEL_PATTERN, ...MODULE_PATTERNS);
  for (const path of paths) pyodide.FS.writeFile(basename(path), readFileSync(path));
  pyodide.runPython(`import txlab_image; txlab_image.prepare("${basename(findFiles(WHEEL_PATTERN)[0]!)}")`);
  const module = (pyodide as unknown as { _module: EmscriptenModule })._module;
  const wasm = instrument(readFileSync(join(WEB_DIRECTORY, WASM_PATH)));
  const header = {
    moduleBytes: wasm.length,
    mainAddress: module.stringToNewUTF8("import txlab_main; txlab_main.main()"),
    abortAddress: module.stringToNewUTF8("import txlab_main; txlab_main.report_abort()"),
  };
  clearFreeMemory(module);
  // This points at a function that Pyodide's JavaScript has added. Without it, CPython uses its imported trampoline.
  module.HEAP32[(module.__PyRuntime + module.HEAP32[module.__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET / 4]!) / 4] = 0;
  const fields = Int32Array.from(HEADER_FIELDS, (name) => header[name]);
  return gzipSync(Buffer.concat([new Uint8Array(fields.buffer), wasm, module.HEAPU8.subarray(0, module._sbrk(0))]), { level: 9 });
}

/** Building takes some twenty seconds, and is done once for each version of its inputs. */
export async function buildPython(): Promise<{ name: string; contents: Buffer }> {
  const inputHash = createHash("sha256");
  for (const path of findFiles(WASM_PATH, WHEEL_PATTERN, ...MODULE_PATTERNS, "scripts/python/*", "src/python/layout.ts")) inputHash.update(readFileSync(path));
  const name = `python.${inputHash.digest("hex").slice(0, 12)}.bin`;
  const cachedPath = join(CACHE_DIRECTORY, name);
  if (!existsSync(cachedPath)) writeFileSync(cachedPath, await buildFile());
  return { name, contents: readFileSync(cachedPath) };
}
