import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base } from "@playwright/test";

/** The path of a file, given from the top of the repository. */
export function resolveRepositoryPath(path: string): string {
  return fileURLToPath(new URL(`../../../${path}`, import.meta.url));
}

/** Returns its standard output. A broken check is no failure of the command. */
export function runTxlab(...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(resolveRepositoryPath("bin/txlab"), args, { encoding: "utf8" });
  if (status !== 0 && status !== 1) throw new Error(`txlab ${args.join(" ")}: ${stderr}`);
  return stdout;
}

const PATH = "/~teacher/course%201/";
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/** The plainest static host: a sub-path, no compression, no caching, and no MIME type for the engine's file. */
export interface Host {
  url: string;
  /** What it serves. */
  directory: string;
  /** Answers in place of files, by name. */
  extraFiles: Record<string, string>;
  /** When false it closes the connection on every request. */
  isOnline: boolean;
  /** The names that were asked for. */
  requests: string[];
}

export const test = base.extend<{ host: Host }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async host({}, use) {
    const host: Host = { url: "", directory: resolveRepositoryPath("dist/site"), extraFiles: {}, isOnline: true, requests: [] };
    const server = createServer(async ({ url = "" }, response) => {
      if (!host.isOnline) return response.destroy();
      const name = url.startsWith(PATH) ? url.slice(PATH.length).split("?")[0] || "index.html" : "missing";
      const body = host.extraFiles[name] ?? (await readFile(join(host.directory, name)).catch(() => undefined));
      host.requests.push(name);
      const headers = { "Content-Type": TYPES[extname(name)] ?? "text/plain", "Cache-Control": "no-store" };
      return response.writeHead(body === undefined ? 404 : 200, headers).end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    host.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`;
    await use(host);
    server.closeAllConnections();
    server.close();
  },
});
