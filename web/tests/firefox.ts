// The main flows in stock Firefox, over WebDriver BiDi. Playwright needs BiDi commands that the ESR lacks, so Puppeteer drives it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { type ElementHandle, launch } from "puppeteer-core";
import { runMainFlows } from "./support/main-flows.ts";

const executablePath = process.env.TXLAB_FIREFOX ?? execFileSync("which", ["firefox-esr"], { encoding: "utf8" }).trim();
const browser = await launch({ browser: "firefox", executablePath, defaultViewport: { width: 1366, height: 768 } });
try {
  const page = await browser.newPage();
  const errors: unknown[] = [];
  page.on("pageerror", (error) => errors.push(error));
  console.log(await browser.version());
  await runMainFlows({
    goto: (url) => page.goto(url),
    evaluate: (expression) => page.evaluate(expression),
    click: (xpath) => page.click(`xpath/${xpath}`),
    type: (xpath, text) => page.type(`xpath/${xpath}`, text),
    selectFile: async (xpath, path) => ((await page.$(`xpath/${xpath}`)) as ElementHandle<HTMLInputElement>).uploadFile(path),
    saveScreenshot: () => page.screenshot({ path: ".cache/firefox.png" }),
  });
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}
