import { readdirSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { launchOptions } from "../scripts/browser.js";
import { callEngine, getNotice, openSource, sendCommand } from "./support/engine.ts";
import { resolveRepositoryPath } from "./support/host.ts";
import { formatBlock, test, openPage } from "./support/page.ts";

const CAP_IN_PAGES = (256 << 20) >> 16;

test.use({ launchOptions: { ...launchOptions, args: [...launchOptions.args, `--js-flags=--wasm-max-mem-pages=${CAP_IN_PAGES}`] } });

async function runSearch(page: Page) {
  await callEngine(page, "startSearch");
  await page.waitForFunction(() => txlab.engine.search.value?.state !== "running", null, { timeout: 0 });
  return page.evaluate(() => txlab.engine.search.value);
}

test("every lesson runs, and every exercise is broken and then solved, in 256 MB of wasm memory", async ({ page }) => {
  test.slow();
  await openPage(page);
  await expect(page.evaluate((initial) => void new WebAssembly.Memory({ initial }), CAP_IN_PAGES + 1)).rejects.toThrow("RangeError");
  for (const fileName of readdirSync(resolveRepositoryPath("web/lessons")).filter((name) => name.endsWith(".md"))) {
    await page.evaluate((name) => txlab.workspace.openLesson(name), fileName.replace(/^\w+-|\.md$/g, ""));
    if (await page.evaluate(() => txlab.engine.lab.value?.hasSolution)) {
      expect((await runSearch(page))?.verdict, fileName).toBe("broken");
      await callEngine(page, "useSolution", { on: true });
      expect((await runSearch(page))?.verdict, fileName).toBe("holds");
    }
    if (await page.evaluate(() => txlab.engine.race.value?.hasPrograms)) {
      await callEngine(page, "play", { stepsPerSecond: 0 });
      await page.waitForFunction(() => !txlab.engine.race.value?.playing);
    }
    expect(await getNotice(page), fileName).toBe("");
  }
});

test("under the cap, too much data and too large a search reach their limits without a crash", async ({ page }) => {
  await openPage(page);
  const reply = await sendCommand(page, "A", `EVAL "for i = 1, 300 do redis.call('SETRANGE', i, 1e6, 'x') end" 0`);
  expect(reply).toMatch(/OOM txlab holds at most 32/);
  await openSource(page, formatBlock("lua client c copies=8", 'for i = 1, 20 do r:append("log", string.rep(me, 300)) end'));
  expect(await runSearch(page)).toMatchObject({ state: "done", verdict: "unknown", limitMessage: expect.stringMatching(/memory|MB/) });
  expect(await getNotice(page)).toBe("");
});
