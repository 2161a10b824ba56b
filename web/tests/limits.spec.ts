// The page's limits, each at its value and one beyond.
import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { MAX_SOURCE_BYTES, MAX_TYPED_BYTES } from "../src/engine/protocol.ts";
import { callEngine, getNotice, waitUntilReady } from "./support/engine.ts";
import { getButton, getCommandInput, getKeyRow, getLastReply, selectMenuItem, getPositionSlider, getRegion, getTranscript, test, typeCommands, openPage } from "./support/page.ts";

/** Pastes a SET of this many bytes, with its line's end, into console A. */
function pasteSet(page: Page, bytes: number): Promise<void> {
  return getCommandInput(page, "A").evaluate((field, length) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", `${"SET k ".padEnd(length - 1, "x")}\n`);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, bytes);
}

test.beforeEach(({ page }) => openPage(page));

test("a console's name has 40 characters, and there are 64 consoles", async ({ page }) => {
  await selectMenuItem(page, "More for A", "Rename");
  for (const length of [41, 40]) {
    await page.getByLabel("Name", { exact: true }).fill("名".repeat(length));
    await getButton(page, "Rename").click();
    if (length > 40) await expect(page.getByRole("dialog")).toContainText("1 to 40 printable characters");
  }
  await expect(getCommandInput(page, "名".repeat(40))).toBeFocused();

  await page.evaluate(() => Promise.all(Array.from({ length: 61 }, () => txlab.engine.call("addConsole", { label: "" }))));
  await getButton(page, "Add a console").click();
  await getButton(page, "Add a console").click();
  await expect(page.getByRole("alert").first()).toContainText("At most 64 consoles");
  await expect(page.getByRole("toolbar", { name: "Clients" }).getByRole("button")).toHaveCount(64);
});

test("a paste has 16 MB", async ({ page }) => {
  await pasteSet(page, MAX_TYPED_BYTES + 1);
  await expect(getRegion(page, "Console A")).toContainText("At most 16 MB");
  await expect(getCommandInput(page, "A")).toBeEmpty();
  await pasteSet(page, MAX_TYPED_BYTES);
  await expect(getLastReply(page, "A")).toHaveText("OK");
});

test("a console shows 2,000 entries, and a picture 200 steps", async ({ page }) => {
  for (const [commandCount, length] of [[200, 200], [1, 201]]) {
    await typeCommands(page, "A", `${commandCount} INCR n`);
    await expect(getPositionSlider(page)).toHaveValue(String(length));
    const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save as SVG").click()]);
    expect(readFileSync(await download.path(), "utf8").match(/data-step/g)).toHaveLength(200);
    expect(await getNotice(page)).toBe(length === 200 ? "" : "An SVG holds at most 200 steps, so this one has steps 2 to 201.");
  }
  await typeCommands(page, "A", "799 INCR n");
  await expect(getPositionSlider(page)).toHaveValue("1000");
  for (const entries of [240, 960, 2000]) {
    await getButton(page, "Show earlier lines").click();
    await expect(getTranscript(page, "A").locator("pre")).toHaveCount(entries);
  }
  await expect(getRegion(page, "Console A")).not.toContainText("Only the last");
  await callEngine(page, "sendCommands", { label: "A", text: "PING" });
  await expect(getRegion(page, "Console A")).toContainText("Only the last 2,000 entries");
});

test("a key's dialog reaches the end of a long string", async ({ page }) => {
  await typeCommands(page, "A", "SETRANGE s 70000 Z");
  await getKeyRow(page, "s").click();
  await expect(page.getByRole("dialog")).toContainText("1–16,384 of 70,001");
  for (let pageIndex = 0; pageIndex < 4; pageIndex++) await getButton(page, "Later bytes").click();
  await expect(page.getByRole("group", { name: "Value" })).toHaveText(/Z"$/);
});

test("a lab file has 1 MB", async ({ page }) => {
  const openFileOfSize = (bytes: number) => page.locator("input[type=file]").setInputFiles({ name: "big.md", mimeType: "text/markdown", buffer: Buffer.from("# Big\n".padEnd(bytes, "\nword\n")) });
  await openFileOfSize(MAX_SOURCE_BYTES + 1);
  await expect(page.getByRole("alert").first()).toContainText("big.md is larger than a lab may be (1 MB)");
  await openFileOfSize(MAX_SOURCE_BYTES);
  await expect(getButton(getRegion(page, "Handout"), "Show more")).toBeVisible();
});

test("250,000 characters of unsent text are saved, with the console's name", async ({ page }) => {
  await getCommandInput(page, "A").fill("x".repeat(249_999));
  await page.reload();
  await expect(getCommandInput(page, "A")).toHaveValue("x".repeat(249_999));
  await getCommandInput(page, "A").fill("y".repeat(250_000));
  await expect(page.getByRole("alert").first()).toContainText("too long to be saved");
});

test("20 earlier races are kept, and 50,000 characters of them are saved", async ({ page }) => {
  const discardRun = async (text: string) => {
    await callEngine(page, "sendCommands", { label: "A", text });
    await callEngine(page, "reset");
  };
  const listHistoryItems = async () => {
    await getButton(page, "Earlier races").click();
    return page.getByRole("menuitem");
  };
  for (let runNumber = 1; runNumber <= 21; runNumber++) await discardRun(`ECHO ${runNumber}`);
  await expect(await listHistoryItems()).toHaveCount(20);

  const framingLength = ["open:1 A", "open:1 B", "type:1 ECHO "].join("").length;
  for (const [characterCount, expectedCount] of [[50_001, 19], [50_000, 1]] as const) {
    await callEngine(page, "runClock", { on: false });
    await callEngine(page, "reset"); // the time that has passed is an action too
    await discardRun(`ECHO ${"x".repeat(characterCount - framingLength)}`);
    await page.reload();
    await waitUntilReady(page);
    await expect(await listHistoryItems()).toHaveCount(expectedCount);
  }
});
