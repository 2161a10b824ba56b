import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const WEB_DIRECTORY = fileURLToPath(new URL("..", import.meta.url));
export const CACHE_DIRECTORY = join(WEB_DIRECTORY, ".cache");
export const GOROOT = execFileSync("go", ["env", "GOROOT"], { cwd: WEB_DIRECTORY, encoding: "utf8" }).trim();

/**
 * Bundles in memory, by default as a classic script: a module would not load from file://.
 * @param {import("esbuild").BuildOptions} options
 */
export function bundle(options) {
  return build({
    absWorkingDir: WEB_DIRECTORY,
    bundle: true,
    write: false,
    minify: true,
    format: "iife",
    target: "es2022",
    legalComments: "none",
    // It must come from the toolchain that compiled the engine.
    alias: { "go-runtime": join(GOROOT, "lib/wasm/wasm_exec.js") },
    ...options,
  });
}
