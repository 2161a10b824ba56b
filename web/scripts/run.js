// Runs a TypeScript program, which Node 20 cannot do by itself: node scripts/run.js bench/peers.ts
import { writeFileSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { bundle, CACHE_DIRECTORY } from "./bundle.js";

const [entry = ""] = process.argv.splice(2, 1);
const { outputFiles } = await bundle({
  entryPoints: [resolve(entry)],
  format: "esm",
  platform: "node",
  packages: "external",
  minify: false,
});
const program = join(CACHE_DIRECTORY, `${parse(entry).name}.mjs`);
writeFileSync(program, outputFiles?.[0]?.contents ?? "");
await import(pathToFileURL(program).href);
