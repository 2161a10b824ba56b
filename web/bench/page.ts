// The page in Chromium: the time from a key or a click to the screen, and long work.
import { readFileSync } from "node:fs";
import type { Browser, Page } from "@playwright/test";
import { callEngine, sendCommand } from "../tests/support/engine.ts";
import { CLICK_MS, COMMAND_LINE, KEYSTROKE_COUNT, measureLatencies, resolveRepositoryPath, openLab, Report, timeSearch, timeWork, withBrowser } from "./support.ts";

const RACE_COUNT = 5;

const report = new Report();

function assertEqual(actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`got ${String(actual)} in place of ${String(expected)}`);
}

function readLesson(file: string): string {
  return readFileSync(resolveRepositoryPath(`web/lessons/${file}.md`), "utf8");
}

async function measureStepping(page: Page, state: string): Promise<void> {
  const createClickAction = (name: RegExp) => () => page.getByRole("button", { name }).first().click({ delay: CLICK_MS });
  report.add(`A step back, ${state}`, await measureLatencies(page, "click", createClickAction(/^(Back|Undo)$/)), "ms", 16);
  report.add(`A step, ${state}`, await measureLatencies(page, "click", createClickAction(/^(Step|Redo)$/)), "ms", 16);
}

async function measureTyping(page: Page, state: string): Promise<void> {
  const line = page.locator(COMMAND_LINE).first();
  const enterLatencies = await measureLatencies(page, "keydown", () => line.press("Enter"), () => line.fill("INCR typed"));
  report.add(`From Enter to the reply, ${state}`, enterLatencies, "ms", 16);
  assertEqual(await sendCommand(page, "A", "GET typed"), `"${KEYSTROKE_COUNT}"`);
}

/** Gives a way to ask for the longest task since. The browser reports only those over 50 ms. */
async function observeLongTasks(page: Page): Promise<() => Promise<number>> {
  const tasks = await page.evaluateHandle(() => {
    const durations = [50];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
    return durations;
  });
  return () => tasks.evaluate((durations) => Math.max(...durations));
}

async function measureDuration(operation: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await operation();
  return performance.now() - start;
}

async function measureConsoles(browser: Browser, url: string): Promise<void> {
  for (const [keys, stepCount] of [[10, 100], [100_000, 100_000]] as const) {
    const page = await openLab(browser, url, "");
    await sendCommand(page, "A", `EVAL "for i=1,${keys} do redis.call('SET','key:'..i,i) end" 0`);
    await callEngine(page, "sendCommands", { label: "B", text: `${stepCount} INCR n` });
    await page.waitForFunction((length) => (txlab.engine.race.value?.length ?? 0) > length, stepCount, { timeout: 0 });
    const state = `${keys.toLocaleString("en")} keys and ${stepCount.toLocaleString("en")} steps`;
    await measureStepping(page, state);
    await measureTyping(page, state);
    const saved = await callEngine(page, "export", { solutions: true });
    const reopen = () => callEngine(page, "open", saved).then(() => page.waitForFunction(() => !txlab.engine.race.value?.replaying));
    report.add(`Opening saved work of ${state}`, [await measureDuration(reopen)], "ms");
    await page.close();
  }
}

async function measureBackgroundWork(browser: Browser, url: string): Promise<void> {
  const [races, unsharedRaces, samples, searches, longestTasks]: [number[], number[], number[], number[], number[]] = [[], [], [], [], []];
  while (races.length < RACE_COUNT) {
    let page = await openLab(browser, url, readLesson("01b-eighty-thousand"));
    let getLongestTask = await observeLongTasks(page);
    races.push(await timeWork(page, "play"));
    assertEqual(await page.evaluate(() => txlab.engine.keys.value?.keys[0]?.value), '"80000"');
    longestTasks.push(await getLongestTask());
    if (races.length === RACE_COUNT) await measureStepping(page, "in the 80,000-INCR race");
    await page.close();

    page = await openLab(browser, url, readLesson("01b-eighty-thousand").replace('r:incr("views")', 'last = r:incr("views")'));
    unsharedRaces.push(await timeWork(page, "play"));
    assertEqual(await page.evaluate(() => txlab.engine.keys.value?.keys[0]?.value), '"80000"');
    await page.close();

    page = await openLab(browser, url, readLesson("05a-flash-sale"));
    getLongestTask = await observeLongTasks(page);
    const search = await timeSearch(page);
    assertEqual(search.verdict, "broken");
    searches.push(search.ms);
    samples.push(await timeWork(page, "startSample"));
    assertEqual(await page.evaluate(() => txlab.engine.sample.value?.runs), 1000);
    longestTasks.push(await getLongestTask());
    await page.close();
  }
  report.add("The 80,000-INCR race", races, "ms", 1000);
  report.add("The same with each reply kept, so that no two clients share their Lua", unsharedRaces, "ms");
  report.add("Race x1000 on the flash sale", samples, "ms", 1000);
  report.add("The flash sale's verdict, as the page's first search", searches, "ms", 100);
  report.add("The longest main-thread task in those (50 if none is longer)", [Math.max(...longestTasks)], "ms", 100);
}

await withBrowser(async (browser, url) => {
  const selectedBenchmarks = [measureConsoles, measureBackgroundWork].filter(({ name }) => name.includes(process.argv[2] ?? ""));
  for (const measure of selectedBenchmarks) await measure(browser, url);
  report.print(`The page in Chromium ${browser.version()}, medians`);
});
