import { expect, type Page } from "@playwright/test";
import { getButton, formatBlock, getKeyRow, openLab, selectMenuItem, selectTab, runAtMaximumSpeed, getRegion, replaceCode, test, openPage } from "./support/page.ts";

function getFileEditor(page: Page) {
  return page.getByRole("textbox", { name: "The lab file" });
}

async function fillNumber(page: Page, label: string, value: string): Promise<void> {
  await page.getByLabel(label).fill(value);
  await page.getByLabel(label).press("Enter");
}

test("a lab is built with controls, and the text view agrees both ways", async ({ page }) => {
  await openPage(page);
  await selectTab(page, "Build");
  await selectMenuItem(page, "Add a client", "A program in Lua");
  const client = page.getByRole("textbox", { name: /^Code of Client/ });
  await expect(client).toBeFocused();
  await replaceCode(client, 'r:incr("n")');
  await fillNumber(page, "Copies", "3");
  await selectMenuItem(page, "Add setup", "As commands");
  await replaceCode(page.getByRole("textbox", { name: "Code of Setup" }), "SET n 10");
  await selectMenuItem(page, "Add a check", "At the end");
  await replaceCode(page.getByRole("textbox", { name: /^Code of Check/ }), 'assert(r:get("n") == "13")');
  await fillNumber(page, "Stalls", "1");

  await selectTab(page, "Text");
  for (const text of ["copies=3", 'r:incr("n")', "SET n 10", '== "13"', "stalls = 1"]) await expect(getFileEditor(page)).toContainText(text);
  await runAtMaximumSpeed(page);
  await expect(getKeyRow(page, "n")).toContainText('"13"');

  await selectTab(page, "Text");
  await replaceCode(getFileEditor(page), formatBlock("lua world", "crashes = 2") + formatBlock("redis client pinger copies=5", "PING"));
  await selectTab(page, "Build");
  await expect(page.getByLabel("Copies")).toHaveValue("5");
  await expect(page.getByLabel("Crashes")).toHaveValue("2");
  await expect(client).toHaveText("PING");
});

test("an error shows at its line in every view, and typing goes on through it", async ({ page }) => {
  await openLab(page, `# Errors\n\n${formatBlock("lua client a", 'r:get("k")')}`);
  await getButton(page, "Edit the code of a").click();
  const editor = page.getByRole("textbox", { name: "Code of Client a" });
  await page.keyboard.press("End");
  await page.keyboard.type("\nlocal = 1");
  await expect(page.getByRole("region", { name: /^Client a/ })).toContainText(/Line 5: .*expected/);
  await expect(editor.locator(".cm-lintRange-error").first()).toContainText("local");
  await expect(editor).toBeFocused();

  await selectTab(page, "Text");
  await expect(getFileEditor(page).locator(".cm-lintRange-error").first()).toContainText("local");
  await selectTab(page, "Run");
  await getButton(page, "Line 5").click();
  await expect(editor).toBeFocused();
  await page.keyboard.type("-- ");
  await selectTab(page, "Run");
  await expect(getRegion(page, "Program a")).toContainText("-- local = 1");
});

test("a refused setting goes back, and a removed block can be put back", async ({ page }) => {
  await openLab(page, formatBlock("lua client a copies=2", 'r:get("k")') + formatBlock("lua script s", "return 1"));
  await selectTab(page, "Build");
  await getButton(page, "Remove Server script s").click();
  await expect(page.getByRole("textbox", { name: /^Code of/ })).toHaveCount(1);
  await getButton(page, "Put it back").click();
  await expect(page.getByRole("textbox", { name: "Code of Server script s" })).toHaveText("return 1");
  await fillNumber(page, "Copies", "0");
  await expect(page.getByLabel("Copies")).toHaveValue("2");
});

test("a block that is added beyond those shown is brought into sight", async ({ page }) => {
  await openLab(page, Array.from({ length: 45 }, (_, n) => formatBlock(`lua check c${n}`, "assert(true)")).join(""));
  await selectTab(page, "Build");
  await expect(getButton(page, "Show more: 40 of 45 blocks are shown")).toBeVisible();
  await selectMenuItem(page, "Add a check", "At the end");
  await expect(page.getByRole("textbox", { name: "Code of Check check", exact: true })).toBeFocused();
});

test("a check that cannot fail is warned of at its block and beside its verdict", async ({ page }) => {
  await openLab(page, formatBlock("lua client a", 'r:get("k")') + formatBlock("lua check vacuous", "local unused = 1"));
  await selectTab(page, "Build");
  await getButton(page, "Check every schedule").click();
  for (const container of [page.getByRole("region", { name: /^Check vacuous/ }), getRegion(page, "The race")]) await expect(container).toContainText(/Line 4: .*neither calls assert or error/);
});
