// Bundles the page around the engine that make has compiled, into built/, which package web embeds.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { bundle, WEB_DIRECTORY } from "./bundle.js";
import { compressEngine } from "./engine.js";
import { buildLanguagePacks } from "./languages.js";
import { buildPython } from "./python/build.ts";

const outputDirectory = join(WEB_DIRECTORY, "built");

mkdirSync(outputDirectory, { recursive: true });
const engine = compressEngine();
const languagePacks = buildLanguagePacks();
const python = await buildPython();
const define = {
  LANGUAGE_FILES: JSON.stringify(Object.fromEntries(languagePacks.map(({ language, name }) => [language, name]))),
  PYTHON_FILE: JSON.stringify({ name: python.name, bytes: python.contents.length }),
  ENGINE_FILE: JSON.stringify({ ...engine, contents: undefined, bytes: engine.contents.length }),
  "import.meta.url": '""', // the Brotli decoder would look for its file there, had it not been given it
  "Intl.Segmenter": "undefined", // CodeMirror spends 40 ms making one, for a way of moving that no key here has
};

/** @param {string} entry */
async function bundleText(entry) {
  return (await bundle({ entryPoints: [entry], define })).outputFiles?.[0]?.text ?? "";
}

const app = await bundle({
  entryPoints: { boot: "src/engine/boot.ts", app: "src/main.ts" },
  entryNames: "[name]-[hash]",
  outdir: outputDirectory,
  loader: { ".svg": "dataurl" },
  define: { ...define, WORKER_SOURCE: JSON.stringify(await bundleText("src/engine/worker.ts")) },
});

const files = [
  engine,
  ...languagePacks,
  python,
  { name: "node.cjs", contents: (await bundle({ entryPoints: ["src/python/node.ts"], platform: "node" })).outputFiles?.[0]?.text ?? "" },
  { name: "index.html", contents: readFileSync(join(WEB_DIRECTORY, "src/index.html")) },
  { name: "sw.js", contents: await bundleText("src/service-worker.ts") },
  ...(app.outputFiles ?? []).map(({ path, contents }) => ({ name: basename(path), contents })),
];
for (const name of readdirSync(outputDirectory)) if (name !== ".gitkeep") rmSync(join(outputDirectory, name));
for (const { name, contents } of files) writeFileSync(join(outputDirectory, name), contents);
