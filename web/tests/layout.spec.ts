import { readdirSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { findClippedText } from "./support/clipping.ts";
import { getButton, test, openPage } from "./support/page.ts";

const LESSONS = readdirSync(new URL("../lessons", import.meta.url)).flatMap((file) => /^\w+?-(.+)\.md$/.exec(file)?.[1] ?? []);

/** A projector at 1920x1080 with the largest text has the same room as the laptop. */
const VIEWPORTS = { laptop: { width: 1366, height: 768 }, phone: { width: 360, height: 740 } };

/** Presses the button of this name, if there is one, and waits until all that it started has been drawn. */
function clickButton(page: Page, name: string): Promise<void> {
  return page.evaluate(async (buttonText) => {
    [...document.querySelectorAll("button")].find(({ textContent }) => textContent === buttonText)?.click();
    do await txlab.engine.call("assistInput", { text: "" });
    while (txlab.engine.search.value?.state === "running");
    await new Promise(requestAnimationFrame);
  }, name);
}

for (const [screen, viewport] of Object.entries(VIEWPORTS)) {
  test(`no lesson has clipped text on a ${screen}`, async ({ page }) => {
    await page.setViewportSize(viewport);
    await openPage(page);
    for (const lesson of LESSONS) {
      await page.evaluate((name) => txlab.workspace.openLesson(name), lesson);
      const isExercise = await page.evaluate(() => txlab.engine.lab.value?.hasSolution);
      for (const name of isExercise ? ["Check every schedule", "Show the counterexample", "Edit the code"] : ["Step"]) {
        await clickButton(page, name);
        expect.soft(await page.evaluate(findClippedText), `${lesson}, after ${name}`).toEqual([]);
      }
    }
  });
}

test("projector text on a laptop shows each client's next command", async ({ page }) => {
  await openPage(page);
  await getButton(page, /^Settings/).click();
  await page.getByRole("dialog").getByLabel("Text").selectOption("Projector");
  await page.keyboard.press("Escape");
  for (const lesson of LESSONS) {
    await page.evaluate((name) => txlab.workspace.openLesson(name), lesson);
    for (let stepCount = 0; stepCount < 3; stepCount++) {
      await clickButton(page, stepCount > 0 ? "Step" : "Reset");
      for (const status of await page.locator(".program-status > p").all()) await expect.soft(status, lesson).toBeInViewport({ ratio: 0.99, timeout: 1000 });
      await expect(page.locator(".client-tab[aria-pressed=false]:not(:has(code, .icon))"), `${lesson}: a hidden client's tab has its command`).toHaveCount(0);
    }
  }
});

test("the search for clipped text finds it", async ({ page }) => {
  await openPage(page, "flash-sale");
  await page.addStyleTag({ content: ".prose h2 { white-space: nowrap; font-size: 3rem }" });
  expect(await page.evaluate(findClippedText)).toEqual(["Flash sale: MULTI is not a lock"]);
});
