// What the benchmarks share. Each is run from a bundle in .cache, as in: node scripts/run.js bench/peers.ts
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, type Page } from "@playwright/test";
import { launchOptions } from "../scripts/browser.js";
import { callEngine, waitUntilReady } from "../tests/support/engine.ts";
import { createInitialState } from "../src/engine/saved.ts";

export const COMMAND_LINE = '[aria-label^="Command for"]';
/** A new window, and then a first visit's service worker, keep Chromium busy for a while. */
export const SETTLE_MS = 1500;
/** About how long a finger holds a button. Chromium holds a worker's message for a frame after a press and release in one. */
export const CLICK_MS = 70;
export const KEYSTROKE_COUNT = 41;

/** The path of a file, given from the top of the repository. */
export function resolveRepositoryPath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function computeMedian(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** Three significant digits. */
export function formatFigure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function printTable(title: string, header: string[], rows: string[][]): void {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

/** Medians beside their targets. */
export class Report {
  readonly #rows: string[][] = [];

  add(name: string, values: number[], unit: string, limit?: number): void {
    const value = computeMedian(values);
    this.#rows.push([name, `${formatFigure(value)} ${unit}`, limit ? `${formatFigure(limit)} ${unit}: ${value <= limit ? "met" : "MISSED"}` : ""]);
  }

  print(title: string): void {
    printTable(title, ["What", "Measured", "Target"], this.#rows);
  }
}

/** Serves the page from bin/txlab and starts Chromium, for as long as they are in use. */
export async function withBrowser(callback: (browser: Browser, url: string) => Promise<void>): Promise<void> {
  const server = spawn(resolveRepositoryPath("bin/txlab"), ["serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [firstOutput] = (await once(server.stdout, "data")) as [Buffer];
    const browser = await chromium.launch(launchOptions);
    await callback(browser, /http:\S+/.exec(firstOutput.toString())?.[0] ?? "").finally(() => browser.close());
  } finally {
    server.kill();
  }
}

/** A new profile with a lab open in it. */
export async function openLab(browser: Browser, url: string, source: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  await page.goto(url);
  await waitUntilReady(page);
  await callEngine(page, "open", createInitialState(source));
  await page.waitForTimeout(SETTLE_MS);
  return page;
}

/** From each input event to the end of the layout that shows the race at another step. Waiting for the display is left out. */
export async function measureLatencies(page: Page, event: "keydown" | "click", performAction: () => Promise<void>, prepareAction?: () => Promise<void>, sampleCount = KEYSTROKE_COUNT): Promise<number[]> {
  const samplesMs: number[] = [];
  while (samplesMs.length < sampleCount) {
    await prepareAction?.();
    const timing = await page.evaluateHandle((type) => {
      const getPosition = () => txlab.engine.race.peek()?.position;
      const startPosition = getPosition();
      let start = NaN;
      addEventListener(type, () => (start = performance.now()), { capture: true, once: true });
      const elapsedMs = new Promise<number>((resolve) => {
        new MutationObserver((_, observer) => {
          if (getPosition() === startPosition) return;
          observer.disconnect();
          document.body.getBoundingClientRect();
          resolve(performance.now() - start);
        }).observe(document.body, { childList: true, subtree: true, characterData: true, attributes: true });
      });
      return { ms: elapsedMs };
    }, event);
    await performAction();
    samplesMs.push(await timing.evaluate(({ ms: elapsedMs }) => elapsedMs));
  }
  return samplesMs;
}

/** Checks every schedule of the open lab, and gives the time from the request to the verdict's arrival. */
export function timeSearch(page: Page): Promise<{ ms: number; verdict: string; states: number }> {
  return page.evaluate(async () => {
    const start = performance.now();
    await txlab.engine.call("startSearch");
    return new Promise((resolve) => {
      txlab.engine.search.subscribe((search) => {
        if (search?.state === "done") resolve({ ms: performance.now() - start, verdict: search.verdict, states: search.states });
      });
    });
  });
}

/** Times a call until the long work that it starts is over, and finds the main thread's longest task meanwhile. */
export function timeWork(page: Page, method: "play" | "startSample"): Promise<number> {
  return page.evaluate(async (name) => {
    const { engine } = txlab;
    const start = performance.now();
    await (name === "play" ? engine.call(name, { stepsPerSecond: 0 }) : engine.call(name, { runs: 1000 }));
    return new Promise<number>((resolve) => {
      const resolveIfFinished = () => !engine.race.peek()?.playing && engine.sample.peek()?.state !== "running" && resolve(performance.now() - start);
      engine.race.subscribe(resolveIfFinished);
      engine.sample.subscribe(resolveIfFinished);
    });
  }, method);
}
