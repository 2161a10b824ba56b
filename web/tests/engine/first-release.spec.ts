// The fixture holds links and local storage written by commit 5e7a108, with the step and keys that it displayed.
// It is never regenerated.
import { expect, type Page } from "@playwright/test";
import { waitUntilReady } from "../support/engine.ts";
import { getButton, getCommandInput, test } from "../support/page.ts";
import fixture from "./fixtures/first-release.json" with { type: "json" };

async function readState(page: Page) {
  await waitUntilReady(page);
  return page.evaluate(() => ({
    position: txlab.engine.race.value?.position,
    length: txlab.engine.race.value?.length,
    keys: txlab.engine.keys.value?.keys.map(({ server, db, name, value }) => `${server} ${db} ${name} ${value}`),
    notice: txlab.engine.notice.value,
  }));
}

async function visitWithSavedWork(page: Page): Promise<void> {
  await page.addInitScript((entries) => localStorage.length === 0 && Object.assign(localStorage, entries), fixture.localStorage);
  await page.goto("./");
  await waitUntilReady(page);
}

test("each link opens at the same step with the same keys", async ({ page }) => {
  for (const [index, { name, link, position, length, keys }] of fixture.cases.entries()) {
    await page.goto(`./${link}`);
    await page.waitForFunction((count) => typeof txlab !== "undefined" && txlab.workspace.openCount.value > count, index);
    expect(await readState(page), name).toEqual({ position, length, keys, notice: "" });
  }
});

test("each saved document opens at the same step with the same keys, earlier runs and drafts", async ({ page }) => {
  await visitWithSavedWork(page);
  for (const { name, id, position, length, keys, pastRunCount } of fixture.cases) {
    // If its lesson has changed, the first open is a merge, and the second is the copy that the merge kept.
    for (let count = 0; count < 2; count++) await page.evaluate((documentId) => txlab.workspace.openDocument(documentId), id);
    expect(await readState(page), name).toEqual({ position, length, keys, notice: "" });
    expect(await page.evaluate(() => txlab.workspace.runHistory.runs.value.length), name).toBe(pastRunCount);
    if (name === "consoles") await expect(getCommandInput(page, "A")).toHaveValue("GET unsent");
  }
});

test("work on a built-in lesson merges into the current lesson, which stays solved", async ({ page }) => {
  await visitWithSavedWork(page);
  const openAndReadSources = (lesson: string) => page.evaluate(async (name) => {
    await txlab.workspace.openLesson(name);
    const { labs } = JSON.parse(document.getElementById("txlab-site")?.textContent ?? "") as { labs: { name: string; source: string }[] };
    return { opened: txlab.engine.lab.value?.source, published: labs.find((lab) => lab.name === name)?.source };
  }, lesson);
  for (const lesson of ["lost-update", "payroll", "dead-holder", "wrong-release", "lost-reply", "redlock-restart"]) {
    const { opened, published } = await openAndReadSources(lesson);
    expect(opened, lesson).toBe(published);
  }
  const { opened, published } = await openAndReadSources("flash-sale");
  const clientBody = /(?<=^```lua client.*\n)[^]*?(?=^```)/m;
  expect(opened?.match(clientBody)?.[0]).toContain("-- my answer");
  expect(opened?.replace(clientBody, "")).toBe(published?.replace(clientBody, ""));
  await getButton(page, /^Lessons/).click();
  await expect(getButton(page.getByRole("dialog"), /^5a .* done$/)).toBeVisible();
});

test("a seed that was saved outside the lab goes into its file", async ({ page }) => {
  await visitWithSavedWork(page);
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save").click()]);
  expect((await (await download.createReadStream()).toArray()).join("")).toContain("seed = 42");
});
