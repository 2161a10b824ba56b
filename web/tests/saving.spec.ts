import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { getButton, formatBlock, openLab, selectTab, getPositionSlider, getRegion, replaceCode, test, openPage } from "./support/page.ts";

const LAB = `# Mine\n\n${formatBlock("lua client a copies=2", "r:ping()")}\n${formatBlock("lua check c", "assert(#results.a == 2)")}`;

function getClientEditor(page: Page) {
  return page.getByRole("textbox", { name: /^Code of Client/ }).first();
}

async function writeCode(page: Page, code: string): Promise<void> {
  await selectTab(page, "Build");
  await replaceCode(getClientEditor(page), code);
}

async function expectCode(page: Page, code: string): Promise<void> {
  await waitUntilReady(page);
  await selectTab(page, "Build");
  await expect(getClientEditor(page)).toHaveText(code);
}

async function openFromLibrary(page: Page, name: RegExp): Promise<void> {
  const openCount = await page.evaluate(() => txlab.workspace.openCount.value);
  await getButton(page, /^Lessons/).click();
  await getButton(page.getByRole("dialog"), name).click();
  await page.waitForFunction((count) => txlab.workspace.openCount.value > count, openCount);
}

/** Dispatches the click without moving the focus, as Safari does, so that no blur commits the input first. */
async function downloadFile(page: Page, buttonName: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, buttonName).dispatchEvent("click")]);
  return readFileSync(await download.path(), "utf8");
}

function fillStorage(page: Page): Promise<void> {
  return page.evaluate(() => {
    for (let size = 1 << 22, index = 0; size > 0; index++) {
      try {
        localStorage.setItem(`filler${index}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
}

test("with storage full, an edit survives opening another lab, and the warning returns", async ({ page }) => {
  await openPage(page, "flash-sale");
  await fillStorage(page);
  await writeCode(page, "return 'first'");
  const warning = page.getByText("storage is full");
  await expect(warning).toBeVisible();
  await getButton(page, "Dismiss").click();
  await writeCode(page, "return 'second'");
  await expect(warning).toBeVisible();

  await openFromLibrary(page, /^1a /);
  await getButton(page, "Not saved").click();
  await expect(page.getByRole("dialog")).toContainText("lasts only until this page is closed");
  expect(await downloadFile(page, "Export all work")).toContain("second");
  await getButton(page, "Close").click();
  await openFromLibrary(page, /^5a /);
  await expectCode(page, "return 'second'");

  const [prompt] = await Promise.all([page.waitForEvent("dialog"), page.evaluate(() => void setTimeout(() => location.reload()))]);
  expect(prompt.type()).toBe("beforeunload");
  await prompt.dismiss();

  await openFromLibrary(page, /^1a /);
  await page.evaluate(() => localStorage.removeItem("filler0"));
  await getButton(page, "Step machine").click();
  await expect(warning).toBeHidden();
  await page.reload();
  await waitUntilReady(page);
  await openFromLibrary(page, /^5a /);
  await expectCode(page, "return 'second'");
});

test("input survives an immediate reload and reaches an immediate Save", async ({ page }) => {
  await openLab(page, LAB);
  // The debounce timers never fire, however slowly the test runs.
  const freezeTimers = () => page.evaluate(() => void (window.setTimeout = (() => 0) as never));
  await freezeTimers();
  await writeCode(page, "return 'reloaded'");
  await page.reload();
  await expectCode(page, "return 'reloaded'");

  await freezeTimers();
  await writeCode(page, "return 'saved'");
  expect(await downloadFile(page, "Save")).toContain("return 'saved'");
  await page.getByLabel("Title").fill("Half typed");
  await page.reload();
  await expect(getButton(page, /^Lessons/)).toContainText("Half typed");

  await openFromLibrary(page, /^New consoles/);
  await getButton(getRegion(page, "Console A"), "Script").click();
  await freezeTimers();
  await replaceCode(page.getByRole("textbox", { name: "Script for A" }), "return 'script'");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Script for A" })).toHaveText("return 'script'");
});

test("a rename, Locked, the title and the seed all reach the file, and the check follows the rename", async ({ page }) => {
  await openLab(page, LAB);
  await selectTab(page, "Build");
  await getButton(page, "Options of Client a").click();
  await page.getByLabel("Name", { exact: true }).fill("buyer");
  // Both changes are sent before the engine has responded to the first.
  await page.getByLabel(/^Locked/).evaluate((checkbox: HTMLInputElement) => (checkbox.focus(), checkbox.click()));
  await expect(page.getByRole("textbox", { name: "Code of Check c" })).toHaveText("assert(#results.buyer == 2)");
  await page.getByLabel("Title").fill("Tickets");
  await page.getByLabel("Random seed").fill("7");
  const source = await downloadFile(page, "Save");
  for (const text of ["# Tickets\n", "client buyer copies=2 locked", "seed = 7"]) expect(source).toContain(text);
  await openLab(page, source);
  await selectTab(page, "Build");
  await expect(page.getByLabel("Random seed")).toHaveValue("7");
});

test("a step in a stale tab does not hide the answer, and the copies can be told apart and renamed", async ({ page, context }) => {
  const staleTab = await context.newPage();
  await openPage(staleTab, "flash-sale");
  await openPage(page, "flash-sale");
  await writeCode(page, "return 'my answer'");
  await expect(getButton(page, "Only in this browser")).toBeVisible();
  await getButton(staleTab, "Step buyer.1").click();
  await expect(staleTab.getByRole("alert").first()).toContainText("edited more recently");
  await Promise.all([page.close(), staleTab.close()]);

  const nextTab = await context.newPage();
  for (const lesson of ["", "flash-sale"]) {
    await nextTab.goto("about:blank"); // after a mere change of the fragment, the page would be ready before the lesson opens
    await openPage(nextTab, lesson);
    await expectCode(nextTab, "return 'my answer'");
  }
  await getButton(nextTab, /^Lessons/).click();
  const copies = nextTab.getByRole("dialog").locator(".documents li");
  await expect(copies).toHaveText([/1 step ·/, /0 steps ·.*my answer/]);
  await getButton(copies.last(), /^Rename/).click();
  await nextTab.getByLabel("Name", { exact: true }).fill("Homework");
  await nextTab.keyboard.press("Enter");
  await getButton(nextTab, "Close").click();
  await writeCode(nextTab, "return 'revised'");
  await nextTab.reload();
  await getButton(nextTab, /^Lessons/).click();
  await expect(copies).toHaveText([/Homework.*revised/, /1 step ·/]);
});

test("all work is exported as one file and imported elsewhere, and persistent storage is requested", async ({ page, browser }) => {
  await page.addInitScript(() => (navigator.storage.persist = async () => ((document.body.dataset.persisted = "yes"), true)));
  await openPage(page, "lost-update");
  await writeCode(page, 'return r:incr("ticket")');
  await getButton(page, "Check it").click();
  await expect(getRegion(page, "Handout")).toContainText("Solved");
  await expect(page.locator("body")).toHaveAttribute("data-persisted");
  await getButton(page, "Only in this browser").click();
  const backup = await downloadFile(page, "Export all work");
  await expect(getButton(page, "Only in this browser")).toBeHidden();

  const otherProfile = await browser.newPage();
  await openPage(otherProfile);
  await getButton(otherProfile, /^Lessons/).click();
  const library = otherProfile.getByRole("dialog");
  await expect(library).toContainText("Safari does after seven days");
  for (const [text, status] of [[backup.slice(0, -9), "damaged"], [backup, "Imported 1 saved copy"], [backup, "Imported 0 saved copies"]] as const) {
    await library.locator("input[type=file]").setInputFiles({ name: "work.json", mimeType: "application/json", buffer: Buffer.from(text) });
    await expect(library.getByRole("status")).toContainText(status);
  }
  await getButton(library, /^1a .* done$/).click();
  await expect(getButton(otherProfile, "Step machine")).toBeVisible();
  await expectCode(otherProfile, 'return r:incr("ticket")');
  await otherProfile.close();
});

test("a saved lesson shows its hints and solution only on request", async ({ page }) => {
  await openPage(page, "flash-sale");
  await openLab(page, await downloadFile(page, "Save"));
  await selectTab(page, "Text");
  await expect(page.getByLabel("Show hints and solution")).not.toBeChecked();
  await selectTab(page, "Build");
  const spoilers = page.getByRole("textbox", { name: /^Code of (Hint|Solution)/ });
  await expect(getClientEditor(page)).toBeVisible();
  await expect(spoilers).toHaveCount(0);
  await page.getByLabel("Show hints and solution").check();
  await expect(spoilers.last()).toContainText("pipe.watch");
});

test("Back and Forward move between labs, with the work on each", async ({ page }) => {
  await openPage(page, "lost-update");
  await getButton(page, "Step machine").click();
  await openFromLibrary(page, /^5a /);
  await page.goto("./#lesson=payroll");
  const menu = getButton(page, /^Lessons/);
  await expect(menu).toContainText("4.");
  await writeCode(page, "return 'kept'");
  await page.goBack();
  await expect(menu).toContainText("5a.");
  await page.goBack();
  await expect(menu).toContainText("1a.");
  await expect(getPositionSlider(page)).toHaveValue("1");
  await page.goForward();
  await page.goForward();
  await expect(menu).toContainText("4.");
  await expectCode(page, "return 'kept'");
});
