// Prints the licences of everything that is built into the binaries and the page.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GOROOT, WEB_DIRECTORY } from "./bundle.js";

/** @type {Map<string, string>} The directory of each dependency, by its name and version. */
const dependencies = new Map([["Go", GOROOT]]);

const template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}";
for (const target of ["linux/amd64", "darwin/arm64", "windows/amd64", "js/wasm"]) {
  const [GOOS, GOARCH] = target.split("/");
  const program = GOOS === "js" ? "../wasm" : "../cmd/txlab";
  const env = { ...process.env, GOOS, GOARCH };
  const modules = execFileSync("go", ["list", "-deps", "-f", template, program], { cwd: WEB_DIRECTORY, env, encoding: "utf8" });
  for (const [name, directory] of modules.split("\n").map((line) => line.split("\t"))) {
    if (name && directory) dependencies.set(name, directory);
  }
}

/** @type {{packages: Record<string, {version: string, dev?: boolean}>}} */
const lock = JSON.parse(readFileSync(join(WEB_DIRECTORY, "package-lock.json"), "utf8"));
for (const [path, { version, dev }] of Object.entries(lock.packages)) {
  if (path && !dev) dependencies.set(`${path.split("node_modules/").at(-1)} ${version}`, join(WEB_DIRECTORY, path));
}

/** @type {Map<string, string[]>} The dependencies under each licence text, since many share one. */
const dependenciesByLicence = new Map();
for (const [name, directory] of dependencies) {
  // Debian and Homebrew keep Go's licence apart from its root, but the sources that it vendors have the same one.
  const searchDirectories = name === "Go" ? [directory, join(directory, "src/vendor/golang.org/x/text")] : [directory];
  const [files] = searchDirectories
    .map((searchDirectory) => readdirSync(searchDirectory).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file)).map((file) => join(searchDirectory, file)))
    .filter((paths) => paths.length > 0);
  if (!files) throw new Error(`${name} has no licence file in ${directory}`);
  if (name.startsWith("brotli-dec-wasm ")) files.push(join(WEB_DIRECTORY, "scripts/notices-brotli.txt"));
  for (const file of files) {
    const text = readFileSync(file, "utf8").trim();
    dependenciesByLicence.set(text, [...(dependenciesByLicence.get(text) ?? []), name]);
  }
}

dependenciesByLicence.set(readFileSync(join(WEB_DIRECTORY, "scripts/notices-python.txt"), "utf8").trim(), ["The Python interpreter"]);

const separator = "=".repeat(80);
console.log("txlab is built with the software below, each part under its own licence.");
for (const [text, names] of dependenciesByLicence) console.log(`\n${separator}\n${names.join("\n")}\n${separator}\n\n${text}`);
