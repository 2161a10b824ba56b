// Reports unused ids in the page's catalog, and calls that omit an argument. tsc reports unknown ids.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { WEB_DIRECTORY } from "./bundle.js";

const source = globSync(join(WEB_DIRECTORY, "src/**/*.{ts,tsx}")).map((path) => readFileSync(path, "utf8")).join("\n");

/** The source from startIndex to the parenthesis that closes the enclosing call. @param {number} startIndex */
function readCallArguments(startIndex) {
  let endIndex = startIndex;
  for (let depth = 1; depth > 0 && endIndex < source.length; endIndex++) depth += Number(source[endIndex] === "(") - Number(source[endIndex] === ")");
  return source.slice(startIndex, endIndex);
}

/** @param {string} error */
function reportError(error) {
  console.error(error);
  process.exitCode = 1;
}

for (const path of globSync(join(WEB_DIRECTORY, "../engine/message/catalog/en/page/*.json"))) {
  for (const [name, entry] of Object.entries(JSON.parse(readFileSync(path, "utf8")))) {
    const id = `${basename(path, ".json")}.${name}`;
    const parameters = new Set(JSON.stringify(entry).match(/(?<=\{)\w+(?=\})/g));
    if (typeof entry !== "string") {
      parameters.add("count");
      if (!entry.one || !entry.other) reportError(`${id} needs the plural forms "one" and "other"`);
    }
    if (!source.includes(`"${id}"`)) reportError(`${id} is unused`);
    for (const call of source.matchAll(new RegExp(`Message\\([^(){}]*"${id}"`, "g"))) {
      const callArguments = readCallArguments(call.index + call[0].length);
      for (const parameter of parameters) {
        if (!new RegExp(`[{,]\\s*(${parameter}\\s*[:,}]|\\.\\.\\.)`).test(callArguments)) reportError(`a call with ${id} omits the argument ${parameter}`);
      }
    }
  }
}
