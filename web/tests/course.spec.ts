import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { getButton, formatBlock, getKeyRow, getLastReply, openLab, selectMenuItem, selectTab, getPositionSlider, getRegion, replaceCode, stepClients, runAtMaximumSpeed, test, getVerdictIcon, openPage } from "./support/page.ts";

const FIXED_BUYER = `while true do
  r:watch("stock")
  local left = tonumber(r:get("stock"))
  if left == 0 then return "sold out" end
  r:multi() r:decr("stock") r:incr("orders")
  if r:exec() then return "bought" end
end`;

test("a lesson is solved from start to finish, and reopens from its link in a fresh profile", async ({ page, browser }) => {
  await openPage(page);
  await getButton(page, /^Lessons/).click();
  await getButton(page, /MULTI is not a lock/).click();
  const search = page.getByRole("tabpanel", { name: "Every schedule" });
  await getButton(page, "Check every schedule").click();
  await expect(getVerdictIcon(search, "every ticket is sold once")).toHaveAccessibleName("broken");
  await expect(getVerdictIcon(search, "the stock is never negative")).toHaveAccessibleName("holds");
  await getButton(page, /^Show the \d+ steps$/).click();
  await expect(getRegion(page, "Handout")).toContainText(/Counterexample.*buyer\.\d.* stock at step \d+/);

  await getButton(getRegion(page, "Handout"), "step 1").click();
  await expect(getRegion(page, "Step details")).toContainText("GET stock");

  await getButton(page, "Hint").click();
  await expect(getRegion(page, "Handout")).toContainText("Hint 1 of 3");
  await getButton(page, "Edit the code").click();
  await replaceCode(page.getByRole("textbox", { name: "Code of Client buyer" }), FIXED_BUYER);
  await selectTab(page, "Every schedule");
  await expect(search).toContainText("Out of date");
  await getButton(page, "Check again").click();
  await expect(search).toContainText("Holds: no schedule breaks it");
  await expect(getRegion(page, "Handout")).toContainText("Solved");

  await selectTab(page, "Run");
  await stepClients(page, "buyer.2 buyer.2 buyer.1");
  await getButton(page, "Back").click();
  await getButton(page, "Share").click();
  await expect(page.getByLabel("Link")).toHaveValue(/#lab=/);
  const freshPage = await (await browser.newContext({ viewport: page.viewportSize() })).newPage();
  await freshPage.goto(await page.getByLabel("Link").inputValue());
  await waitUntilReady(freshPage);
  await expect(getPositionSlider(freshPage)).toHaveAttribute("aria-valuetext", "step 2 of 3");
  await expect(getRegion(freshPage, "Program buyer")).toContainText('r:decr("stock")');
  await expect(getRegion(freshPage, "Client buyer.2")).toContainText("left = 2");
  await expect(getButton(freshPage, "Solution")).toHaveCount(0);
  await freshPage.context().close();

  await page.reload();
  await getButton(page, /^Lessons/).click();
  await expect(getButton(page, /MULTI is not a lock done$/)).toBeVisible();
});

test("the solution runs without replacing the student's code or counting as solved", async ({ page }) => {
  await openPage(page, "flash-sale");
  await getButton(page, "Solution").click();
  await expect(getRegion(page, "Program buyer")).toContainText("r:watch");
  await getButton(page, "Check every schedule").click();
  await expect(page.getByRole("tabpanel", { name: "Every schedule" })).toContainText("no schedule breaks the solution");
  await getButton(page, "Back to my code").click();
  await expect(getRegion(page, "Program buyer")).not.toContainText("r:watch");
  await getButton(page, /^Lessons/).click();
  await expect(page.getByRole("dialog")).toContainText(/^Lessons0 of \d+ done/);
});

test("a lesson that was made easier is not ticked, and the student's code moves to the lesson as it was set", async ({ page }) => {
  await openPage(page, "flash-sale");
  await selectTab(page, "Build");
  await replaceCode(page.getByRole("textbox", { name: "Code of Client buyer" }), 'return "sold out"');
  await replaceCode(page.getByRole("textbox", { name: "Code of Check every ticket is sold once" }), "assert(true)");
  await getButton(page, "Check it").click();
  await expect(getRegion(page, "Handout")).toContainText("It holds, but you have changed the check “every ticket is sold once”.");
  await getButton(page, "Use my code there").click();
  await expect(page.getByRole("list", { name: "Verdicts" })).toContainText("0 buyers paid for 2 tickets");
  await getButton(page, /^Lessons/).click();
  await expect(page.getByRole("dialog")).toContainText(/^Lessons0 of \d+ done/);
});

test("the text view keeps a lesson's hints and solution in the file, and out of sight until asked", async ({ page }) => {
  await openPage(page, "lost-update");
  await selectTab(page, "Text");
  const file = page.getByRole("textbox", { name: "The lab file" });
  await file.press("ControlOrMeta+End");
  await page.keyboard.type("A note.");
  await expect(file).toContainText("```python solution customerhidden```A note.");
  await expect(file).not.toContainText("The trouble is the gap");
  await page.getByLabel("Show hints and solution").check();
  await expect(file).toContainText(/The trouble is the gap.*One command leaves no gap.*A note/);
});

test("the handout plays its schedule, and sends its examples to a console", async ({ page }) => {
  await openPage(page, "flash-sale");
  await page.getByLabel("Speed").selectOption("Fast");
  await getButton(page, /^Play “/).click();
  await expect(getRegion(page, "Checks in this race")).toContainText("3 buyers paid for 2 tickets");

  await openLab(page, `# Try\n\n${formatBlock("redis", "SET a 1\nINCR a")}`);
  await selectMenuItem(page, "Send from a console", "Send from B");
  await expect(getLastReply(page, "B")).toHaveText("(integer) 2");
});

test("a long search shows progress, and cancelling it never says holds", async ({ page }) => {
  await openLab(page, formatBlock("lua client writer copies=8", 'for i = 1, 9 do r:rpush("log", me) end'));
  await getButton(page, "Check every schedule").click();
  const search = page.getByRole("tabpanel", { name: "Every schedule" });
  await expect(search).toContainText(/\d,\d{3} states/);
  await getButton(page, "Cancel").click();
  await expect(search).toContainText("Unknown: the search was cancelled");
  await expect(getVerdictIcon(search, "finishes")).toHaveAccessibleName("unknown");
});

test("a dropped file opens, saves as it came, and the earlier work is still there", async ({ page }) => {
  await openPage(page, "flash-sale");
  await stepClients(page, "buyer.1");
  const source = `# Dropped\n\n${formatBlock("redis setup", "SET from file")}`;
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.md"));
    return transfer;
  }, source);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(getKeyRow(page, "from")).toContainText('"file"');
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe(source);

  await getButton(page, /^Lessons/).click();
  await getButton(page, /^5a .*MULTI is not a lock/).click();
  await expect(getPositionSlider(page)).toHaveValue("1");
});

test("embed mode shows one lab, with Save and Share and no other menu", async ({ page }) => {
  await page.goto("./#embed&lesson=flash-sale");
  await stepClients(page, "buyer.1");
  await expect(page.getByRole("banner").getByRole("button")).toHaveCount(3);
  await expect(page.getByRole("banner").getByRole("button", { name: /^(Show the handout|Save|Share)$/ })).toHaveCount(3);
});

test("removing the solution while it runs goes back to the student's code, and the lesson stays an exercise", async ({ page }) => {
  await openPage(page, "flash-sale");
  await getButton(page, "Solution").click();
  await expect(getRegion(page, "Handout")).toContainText("This is the solution");
  await page.evaluate(() => txlab.engine.call("removeBlock", { block: txlab.engine.lab.value?.blocks.findIndex(({ kind }) => kind === "solution") ?? -1 }));
  await expect(getRegion(page, "Handout")).toContainText("in an order that breaks a check");
  await expect(getRegion(page, "Program buyer")).not.toContainText("the solution");
});

test("progress shows above the handout, and the next lesson stays on the track", async ({ page }) => {
  const handout = getRegion(page, "Handout");
  await openPage(page, "optimistic");
  await expect(handout).toContainText("Core path0 of 8 done");
  await runAtMaximumSpeed(page);
  await expect(handout).toContainText("Core path1 of 8 done");
  await openPage(page, "script");
  await expect(handout).toContainText("send the decision to the data");
  await runAtMaximumSpeed(page);
  await getButton(handout, "Choose a track").click();
  await expect(page.getByRole("dialog")).toContainText(/Core path 2 of 8 done.*Distributed locks 0 of 6 done/);
  await getButton(page, "New consoles").click();
  await getButton(handout, "Continue").click();
  await expect(handout).toContainText("The lost update");
});
