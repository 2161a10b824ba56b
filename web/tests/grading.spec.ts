import { readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { formatBlock, getButton, openLab, openPage, replaceCode, selectTab, test } from "./support/page.ts";

const RACY_COUNTER = 'r:set("n", (r:get("n") or 0) + 1)';
const WEAK_KEY = `# Counter\n${formatBlock("lua client c copies=2", RACY_COUNTER)}${formatBlock("lua check sum", 'assert(r:get("n") == "2", "an update was lost")')}${formatBlock("lua solution c", 'r:incr("n")')}`;
const KEY = `${WEAK_KEY}\n\`\`\`\`text variant secret\n${formatBlock("redis setup", "SET n 70")}${formatBlock("lua check sum", 'assert(r:get("n") == "72", "not 72")')}\`\`\`\`\n`;
/** Has Ana's two uploads, of which the later is correct, Ben's starter, 王芳's r:set("n", 2), and Dan's PDF. */
const CANVAS_ZIP = readFileSync(new URL("fixtures/canvas.zip", import.meta.url));

async function download(page: Page, buttonName: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), getButton(page, buttonName).click()]);
  return readFileSync(await file.path(), "utf8");
}

test("a dropped key and zip file give marks, and a link in the report replays", async ({ page }) => {
  await openPage(page);
  const dataTransfer = await page.evaluateHandle(([key, zip]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([key], "key.md"));
    transfer.items.add(new File([new Uint8Array(zip)], "submissions.zip"));
    return transfer;
  }, [KEY, [...CANVAS_ZIP]] as const);
  const requests: string[] = [];
  page.on("request", (request) => request.method() === "GET" || requests.push(request.url()));
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await expect(page.getByRole("dialog")).toContainText("4 students are graded. 1 needs your review");
  expect(await download(page, "Canvas gradebook")).toBe(
    "\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Counter\nPoints Possible,,,,,1\nana,1,,,,1\nben,2,,,,0\n王芳,3,,,,0\ndan,4,,,,\n",
  );
  expect(await download(page, "Feedback files")).toContain("ben_2_feedback.html");
  const link = /href="([^"]+)"/.exec(await download(page, "Teacher's report"))?.[1] ?? "";
  expect(requests).toEqual([]);
  const replayPage = await page.context().newPage();
  await replayPage.goto(link);
  await expect(replayPage.getByText("an update was lost").first()).toBeVisible();
});

test("a program that is fitted to copy earns no tick, and a fix that adds a script does", async ({ page }) => {
  await openPage(page, "flash-sale");
  await selectTab(page, "Build");
  const editor = page.getByRole("textbox", { name: /Client buyer/ });
  const hintPanel = page.locator(".hint-panel");
  await replaceCode(editor, 'if copy > 2 then return "sold out" end r:decr("stock") r:incr("orders") return "bought"');
  await getButton(hintPanel, /^Check/).click();
  await expect(hintPanel).toContainText("when the copies have other numbers");
  await expect(hintPanel.locator(".holds")).toHaveCount(0);

  const body = 'if redis.call("GET", "stock") == "0" then return "sold out" end redis.call("DECR", "stock") redis.call("INCR", "orders") return "bought"';
  await page.evaluate((script) => txlab.engine.call("addBlock", { kind: "script", language: "lua", name: "buy", body: script }), body);
  await replaceCode(editor, "return r:eval(scripts.buy, 0)");
  await getButton(hintPanel, /^Check/).click();
  await expect(hintPanel.locator(".callout.holds")).toBeVisible();
});

test("Build shows the trivial program that passes, and no link has a variant", async ({ page }) => {
  await openLab(page, WEAK_KEY);
  await selectTab(page, "Build");
  await expect(page.locator(".key-warning")).toContainText('r:mset("n", "2")');
  await page.evaluate((text) => txlab.engine.call("setSource", { text }), KEY);
  await expect(page.locator(".key-warning")).toHaveCount(0);
  expect(await download(page, "Save")).toContain("SET n 70");
  const link = await page.evaluate(() => txlab.workspace.createShareLink({ solutions: true }));
  const sharedPage = await page.context().newPage();
  await sharedPage.goto(link);
  await expect.poll(() => sharedPage.evaluate(() => txlab.engine.lab.value?.source.trim())).toBe(WEAK_KEY.trim());
});
