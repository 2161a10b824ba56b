// The search beside SPIN on the same races, and the time to other labs' verdicts. Needs spin, gcc and GNU time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { globSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Browser } from "@playwright/test";
import { formatFigure, resolveRepositoryPath, computeMedian, openLab, printTable, timeSearch, withBrowser } from "./support.ts";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const LABS = resolveRepositoryPath("web/bench/labs");
/** SPIN's search is stopped after this long, and its time is then a lower bound. */
const SPIN_TIMEOUT_MS = 30_000;
const SAMPLES = resolveRepositoryPath("engine/explore/testdata");

interface SearchResult {
  ms: number;
  states: number;
  verdict: string;
  megabytes?: number;
}

function runTimedCommand(command: string, args: string[], cwd?: string): { ms: number; stdout: string; stderr: string } {
  const start = performance.now();
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, encoding: "utf8", maxBuffer: Infinity });
  // A broken check makes txlab exit with 1.
  assert.ok(status === 0 || (status === 1 && args.includes("check")), `${command}: ${error?.message ?? stdout + stderr}`);
  return { ms: performance.now() - start, stdout, stderr };
}

interface SpinModel {
  file: string;
  defines: string[];
  /** The base-2 logarithm of the slots in its hash table. */
  tableBits: number;
}

function searchWithSpin({ file, defines, tableBits }: SpinModel): { total: number; search: number; isComplete: boolean } {
  using directory = mkdtempDisposableSync(join(tmpdir(), "txlab-spin-"));
  const generate = runTimedCommand("spin", [...defines, "-a", join(LABS, file)], directory.path);
  const compile = runTimedCommand("gcc", ["-O2", "-DSAFETY", "-DMEMLIM=8192", "-w", "-o", "pan", "pan.c"], directory.path);
  const start = performance.now();
  const { stdout, signal } = spawnSync("./pan", ["-m1000", `-w${tableBits}`], { cwd: directory.path, encoding: "utf8", timeout: SPIN_TIMEOUT_MS });
  const search = performance.now() - start;
  assert.ok(signal !== null || stdout.includes("errors: 0"), stdout);
  assert.doesNotMatch(stdout, /depth too small|Search not completed/);
  return { total: generate.ms + compile.ms + search, search, isComplete: signal === null };
}

function describeFlashSale(buyerCount: number): SpinModel {
  return { file: "flash-sale.pml", defines: [`-DN=${buyerCount}`, `-DS=${buyerCount - 1}`], tableBits: 22 };
}

function searchNatively(path: string): SearchResult {
  const { ms, stdout, stderr } = runTimedCommand("/usr/bin/time", ["-f", "%M", resolveRepositoryPath("bin/txlab"), "check", path, "--json"]);
  const report = JSON.parse(stdout) as { states: number; verdict: string };
  return { ms, states: report.states, verdict: report.verdict, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}

/** Each search is the first in a new page, so it includes the wasm's warming up. */
async function searchInChromium(browser: Browser, url: string, path: string): Promise<SearchResult> {
  const page = await openLab(browser, url, readFileSync(path, "utf8"));
  return timeSearch(page).finally(() => page.close());
}

async function repeatMeasurement<T>(measure: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < ROUNDS) results.push(await measure());
  return results;
}

const COMPARISONS = [
  [join(LABS, "symmetric-8.md"), "Chromium", describeFlashSale(8)],
  [join(LABS, "named-6.md"), "Chromium", describeFlashSale(6)],
  [join(LABS, "named-7.md"), "native", describeFlashSale(7)],
  [join(SAMPLES, "scale/transfer-ring.md"), "native", { file: "transfer-ring.pml", defines: [], tableBits: 25 }],
  [join(SAMPLES, "scale/redlock-five.md"), "native", { file: "redlock-five.pml", defines: [], tableBits: 27 }],
] satisfies [string, string, SpinModel][];

function listLabs(directory: string): string[] {
  return globSync(join(directory, "*.md")).toSorted();
}

await withBrowser(async (browser, url) => {
  const rows: string[][] = [];
  for (const [path, environment, model] of COMPARISONS) {
    const results = await repeatMeasurement(async () => {
      const spinResults = searchWithSpin(model);
      const txlabResults = environment === "native" ? searchNatively(path) : await searchInChromium(browser, url, path);
      assert.equal(txlabResults.verdict, "holds");
      return { ...spinResults, ...txlabResults };
    });
    const bound = results.every((result) => result.isComplete) ? "" : "over ";
    const formatMedian = (getField: (result: (typeof results)[number]) => number): string => formatFigure(computeMedian(results.map(getField)));
    rows.push([
      basename(path, ".md"), environment === "native" ? `native, ${formatMedian((result) => result.megabytes ?? NaN)} MB` : environment, String(results[0]?.states),
      formatMedian((result) => result.ms), bound + formatMedian((result) => result.search),
      `${bound}${formatMedian((result) => result.search / result.ms)}x`, `${bound}${formatMedian((result) => result.total / result.ms)}x`,
    ]);
  }
  printTable("The search beside SPIN", ["Lab", "Where", "States", "txlab, ms", "SPIN's search, ms", "Against its search", "With its compilation"], rows);

  const timings: string[][] = [];
  const scaleLabs = listLabs(join(SAMPLES, "scale")).filter((path) => COMPARISONS.every(([compared]) => compared !== path));
  for (const path of [join(SAMPLES, "flash-sale.md"), ...scaleLabs, ...listLabs(join(LABS, "varied"))]) {
    const [native, page] = [searchNatively(path), await searchInChromium(browser, url, path)];
    assert.notEqual(native.verdict, "unknown");
    assert.deepEqual([page.verdict, page.states], [native.verdict, native.states]);
    timings.push([basename(path, ".md"), String(native.states), formatFigure(native.ms), formatFigure(page.ms)]);
  }
  printTable("Time to a verdict", ["Lab", "States", "Command line, ms", "Page, ms"], timings);
});
