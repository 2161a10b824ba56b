import { readdirSync, readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { openSource } from "./support/engine.ts";
import { getButton, formatBlock, getKeyRow, getLastReply, openLab, selectMenuItem, selectTab, getPositionSlider, runAtMaximumSpeed, getRegion, stepClients, test, typeCommands, getVerdictIcon, openPage } from "./support/page.ts";

const SAMPLES = new URL("../../engine/explore/testdata/", import.meta.url);
const SOLD_ONCE = "every item is sold once";

function readSample(name: string): string {
  return readFileSync(new URL(name, SAMPLES), "utf8");
}

const samples = readdirSync(SAMPLES).filter((name) => name.endsWith(".md"));

test("each sample lab runs to its end, is found broken, and its breaking schedule plays", async ({ page }) => {
  await openPage(page);
  for (const name of samples) {
    await test.step(name, async () => {
      await openSource(page, readSample(name));
      await runAtMaximumSpeed(page);
      await expect(getVerdictIcon(getRegion(page, "Checks in this race"), "no errors")).toHaveAccessibleName(/holds|broken/);
      await getButton(page, "Check every schedule").click();
      await getButton(page, /^Show the \d+ steps?$/).first().click();
      await expect(getRegion(page, "Checks in this race").getByRole("img", { name: "broken" }).first()).toBeVisible();
    });
  }
});

test("the flash sale is stepped into overselling, taken back, and branched to a good ending", async ({ page }) => {
  await openLab(page, readSample("flash-sale.md"));
  const checks = getRegion(page, "Checks in this race");
  const first = getRegion(page, "Client buyer.1");
  const line = getRegion(page, "Program buyer").locator("[aria-current]").filter({ has: page.getByRole("img", { name: "buyer.1 is here" }) });
  await expect(line).toContainText('r:get("stock")');
  await stepClients(page, "buyer.1");
  await expect(line).toContainText("r:multi()");
  await expect(first).toContainText("left = 2");
  await stepClients(page, "buyer.2 buyer.3 buyer.1 buyer.1 buyer.1 buyer.2 buyer.2 buyer.2 buyer.3 buyer.3 buyer.3");
  await expect(first).toContainText('Result "bought"');
  await expect(getVerdictIcon(checks, SOLD_ONCE)).toHaveAccessibleName("broken");
  await expect(checks).toContainText("3 buyers paid for 2 items");

  await getButton(page, "Back").click();
  await expect(getVerdictIcon(checks, SOLD_ONCE)).toHaveAccessibleName("not yet known");
  await getPositionSlider(page).fill("1");
  await expect(getKeyRow(page, "stock")).toContainText('"2"');
  await stepClients(page, "buyer.1 buyer.1 buyer.1 buyer.2 buyer.2 buyer.2 buyer.2 buyer.3");
  await expect(getRegion(page, "Client buyer.3")).toContainText('Result "sold out"');
  await expect(getVerdictIcon(checks, SOLD_ONCE)).toHaveAccessibleName("holds");
  await expect(getPositionSlider(page)).toHaveAttribute("aria-valuetext", "step 9 of 9");
});

test("a race is stepped, opened and read as a list from the keyboard", async ({ page }) => {
  await openLab(page, readSample("flash-sale.md"));
  await page.keyboard.type("12111");
  await expect(getPositionSlider(page)).toHaveValue("5");
  await page.keyboard.type("b");
  await expect(getPositionSlider(page)).toHaveValue("4");
  await page.getByRole("group", { name: /^Timeline diagram/ }).focus();
  await page.keyboard.press("End");
  await expect(getPositionSlider(page)).toHaveValue("5");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("list", { name: "Commands inside" })).toContainText("SET stock 1");
  await page.getByRole("tab", { name: "Timeline" }).press("ArrowRight");
  await expect(page.getByRole("list", { name: "Steps" }).getByRole("listitem")).toHaveText([/buyer.1.*GET stock/, /buyer.2.*GET stock/, /MULTI/, /QUEUED/, /EXEC/]);
});

test("a stall and a tick let a lock be stolen", async ({ page }) => {
  await openLab(page, readSample("stolen-lock.md"));
  await stepClients(page, "first first");
  await selectMenuItem(page, "Fault for first", /stall/i);
  await expect(getButton(page, "Fault for first")).toHaveCount(0);
  await getButton(page, "Tick").click();
  await expect(getKeyRow(page, "lock")).toHaveCount(0);
  await getButton(page, "Tick").click();
  await stepClients(page, "second");
  await getButton(page, "Resume first").click();
  await expect(getPositionSlider(page)).toHaveValue("7");
  await stepClients(page, "first second");
  await expect(getRegion(page, "Client second")).toContainText('Result "stolen"');
});

test("a console joins a race, and a program's output shows in its tab", async ({ page }) => {
  await openLab(page, formatBlock("lua client reader", 'print("saw", r:get("k"))'));
  await getButton(page, "Add a console").click();
  await typeCommands(page, "A", "SET k typed");
  await expect(getLastReply(page, "A")).toHaveText("OK");
  await stepClients(page, "reader");
  await expect(getRegion(page, "Client reader")).toContainText(/Printed\s*saw\s+typed/);
});

test("eight clients reach 80,000, and the timeline scrolls through it a screen at a time", async ({ page }) => {
  test.slow();
  await openPage(page, "eighty-thousand");
  await runAtMaximumSpeed(page);
  await expect(getRegion(page, "Keys")).toContainText('"80000"');
  await expect(page.locator('[data-step="80000"]')).toBeInViewport();
  const timeline = page.getByRole("group", { name: /^Timeline diagram/ });
  await timeline.evaluate((container) => (container.scrollLeft = (container.scrollWidth - container.clientWidth) / 2));
  await expect(page.locator('[data-step="40000"]')).toBeInViewport();
  expect(await page.locator("[data-step]").count()).toBeLessThan(200);
  await page.locator('[data-step="40000"]').click();
  await expect(getRegion(page, "Keys")).toContainText('"40000"');
});

test("the histogram counts a thousand races, and a bar opens one", async ({ page }) => {
  await openLab(page, readSample("flash-sale.md"));
  await getButton(page, "Race x1000").click();
  await expect(page.getByRole("tabpanel", { name: "Histogram" })).toContainText(/of 1,000 random races broke a check/);
  await page.getByRole("list", { name: /^Outcomes by/ }).getByRole("button", { name: /breaks/ }).first().click();
  await expect(getVerdictIcon(getRegion(page, "Checks in this race"), SOLD_ONCE)).toHaveAccessibleName("broken");
});

test("costs show that a pipeline saves round trips, at the chosen delay", async ({ page }) => {
  await openLab(page, formatBlock("lua client slow", 'for i = 1, 4 do r:incr("n") end') + formatBlock("lua client piped", 'r:pipeline(function(p) for i = 1, 4 do p:incr("n") end end)'));
  await runAtMaximumSpeed(page);
  await selectTab(page, "Costs");
  await page.getByLabel("Network delay").fill("50");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "slow" }).getByRole("cell")).toHaveText(["4", "84", "0", "200 ms"]);
  await expect(page.getByRole("row", { name: "piped" }).getByRole("cell")).toHaveText(["1", "84", "0", "50 ms"]);
  await expect(page.getByRole("row", { name: "Total" }).getByRole("cell")).toHaveText(["5", "168", "0", "250 ms"]);
});

test("the timeline saves as an SVG that needs no style sheet", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await openLab(page, readSample("flash-sale.md"));
  await stepClients(page, "buyer.1 buyer.2");
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save as SVG").click()]);
  expect(download.suggestedFilename()).toBe("flash-sale.svg");
  const svg = readFileSync(await download.path(), "utf8");
  expect(svg).toMatch(/^<svg xmlns="http:\/\/www.w3.org\/2000\/svg"/);
  expect(svg).toMatch(/class="background"[^>]*fill="rgb\(255, 255, 255\)"/);
  expect(svg.match(/>GET stock</g)).toHaveLength(2);
  expect(svg).not.toContain("var(");
});

test("a dropped request and a dropped reply read differently in List and in Earlier", async ({ page }) => {
  await openLab(page, formatBlock("lua world", "drops = 1") + formatBlock("lua client shop", 'r:pcall("SET", "k", 1) r:get("k") r:ping()'));
  await selectTab(page, "List");
  const getControlBounds = () => page.locator(".transport > :not(.menu)").evaluateAll((controls) => controls.map((control) => JSON.stringify(control.getBoundingClientRect())));
  const initialLayout = await getControlBounds();
  for (const [subject, description] of Object.entries({ request: "was lost on the way", reply: "ran, but its reply was lost" })) {
    await selectMenuItem(page, "Fault for shop", `Drop the ${subject}`);
    await expect(page.getByRole("list", { name: "Steps" })).toContainText(`SET k 1 ${description}`);
    await stepClients(page, "shop shop");
    await getButton(page, "Reset").click();
  }
  await expect(getPositionSlider(page)).toHaveValue("0");
  expect(await getControlBounds(), "the transport bar does not move").toEqual(initialLayout);
  await getButton(page, "Earlier races").click();
  await expect(page.getByRole("menuitem", { name: /3 steps/ })).toHaveText([/drop-reply:shop/, /drop-request:shop/]);
});

test("a long counterexample opens at the first step of its explanation", async ({ page }) => {
  const client = 'local n = r:get("n") for _ = 1, 25 do r:ping() end r:set("n", n + 1)';
  await openLab(page, formatBlock("redis setup", "SET n 0") + formatBlock("lua client adder copies=2", client) + formatBlock('lua check "both count"', 'assert(r:get("n") == "2")'));
  await getButton(page, "Check every schedule").click();
  await getButton(page, /^Show the \d+ steps$/).click();
  const stepLinks = getButton(getRegion(page, "Handout"), /^step \d+$/i);
  await expect(stepLinks.first()).toBeVisible();
  const firstStep = Math.min(...(await stepLinks.allInnerTexts()).map((text) => Number(text.split(" ")[1])));
  await expect(getPositionSlider(page)).toHaveValue("54");
  await expect(page.locator(`[data-step="${firstStep}"]`)).toBeInViewport();
  await selectTab(page, "List");
  await expect(page.getByRole("list", { name: "Steps" }).getByRole("listitem").nth(firstStep - 1)).toBeInViewport();
});
