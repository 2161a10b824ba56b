import { expect, type Page } from "@playwright/test";
import { auditAccessibility } from "./support/accessibility.ts";
import { getButton, getKeyRow, getLastReply, selectTab, getRegion, test, typeCommands, openPage } from "./support/page.ts";

const SCREENS = [
  { name: "a laptop", viewport: { width: 1366, height: 768 }, colorScheme: "light" },
  { name: "a laptop in the dark", viewport: { width: 1366, height: 768 }, colorScheme: "dark" },
  { name: "a phone", viewport: { width: 390, height: 844 }, colorScheme: "light" },
] as const;

for (const { name, viewport, colorScheme } of SCREENS) {
  test.describe(`on ${name}`, () => {
    test.use({ viewport, colorScheme, contextOptions: { reducedMotion: "reduce" } });

    test("axe finds nothing in the consoles and dialogs", async ({ page }) => {
      await openPage(page);
      await typeCommands(page, "A", "HSET h f v", "WATCH h", "HSET h f w", "MULTI", "GET h", "EXEC", "WATCH h", "MULTI", "NOPE");
      await expect(getLastReply(page, "A")).toContainText("unknown command");
      await getButton(getRegion(page, "Console A"), "Script").click();
      await auditAccessibility(page, "consoles");
      for (const opener of [getKeyRow(page, "h"), getButton(page, /^Lessons/), getButton(page, "Share"), getButton(page, "Settings and keys")]) {
        await opener.click();
        await auditAccessibility(page, await page.getByRole("dialog").getByRole("heading").first().innerText());
        await page.keyboard.press("Escape");
        await expect(opener).toBeFocused();
      }
    });

    test("axe finds nothing in the picture of the servers", async ({ page }) => {
      await openPage(page, "wait");
      for (const text of ["cashier", "failover:2"]) await page.evaluate((action) => txlab.engine.call("applyAction", action), { text });
      await getButton(getRegion(page, "Servers and keys"), "Demote server 1").waitFor();
      await auditAccessibility(page, "a split brain");
    });

    test("axe finds nothing in a lesson", async ({ page }) => {
      await openPage(page, "wrong-release");
      await getButton(page, "Hint").click();
      await getButton(page, "Check every schedule").click();
      const showState = getButton(page, /^Show the \d+ steps$/).first();
      await showState.waitFor();
      await auditAccessibility(page, "a search");
      await showState.click();
      await getButton(page, "Details").click();
      await auditAccessibility(page, "a breaking schedule");
      await getButton(page, "Race x1000").click();
      await page.getByRole("list", { name: /^Outcomes by/ }).getByRole("button").first().waitFor();
      await selectTab(page, "Build");
      await auditAccessibility(page, "the builder and the histogram");
      await selectTab(page, "Text");
      await selectTab(page, "List");
      await auditAccessibility(page, "the text and the list");
    });
  });
}

/** Presses Tab until the control of this name has the focus, and then Enter. */
async function focusByTab(page: Page, name: string): Promise<void> {
  const target = getButton(page, name);
  await target.waitFor();
  for (let tabCount = 0; !(await target.evaluate((control) => control === document.activeElement)); tabCount++) {
    expect(tabCount, `Tab reaches ${name}`).toBeLessThan(80);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

test("a lesson is solved by keyboard alone, the focus is never dropped, and steps and verdicts are announced", async ({ page }) => {
  const getAnnouncement = (text: string) => expect(page.locator('[role="status"], [aria-live="polite"]').filter({ hasText: text })).toHaveCount(1);
  await openPage(page, "dead-holder");
  await focusByTab(page, "Step worker");
  await getAnnouncement("Step 1. worker: SETNX lock worker → 1");
  await focusByTab(page, "Fault for worker");
  await page.keyboard.press("Enter");
  await expect(getRegion(page, "Client worker")).toBeFocused();
  await page.keyboard.press("c");
  await getAnnouncement("Search result. Broken");
  await focusByTab(page, "Show the 2 steps");
  await getAnnouncement("Check broken: finishes");
  await expect(page.getByRole("tabpanel", { name: "Timeline" })).toBeFocused();

  await focusByTab(page, "Edit the code");
  await page.keyboard.press("Shift+End");
  await page.keyboard.type('while not r:set("lock", me, "NX", "PX", 1000) do');
  await page.keyboard.press("ControlOrMeta+Enter");
  await getAnnouncement("Solved");
  await focusByTab(page, "Next lesson");
  await expect(getRegion(page, "Handout")).toContainText("Releasing somebody else's lock");
  await expect(getRegion(page, "Handout")).toBeFocused();
});
