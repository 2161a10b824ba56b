// Takes the actions and choices of the execution model by hand.
import { expect, type Page } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { advanceClock, formatBlock, getButton, getKeyRow, getPositionSlider, getRegion, getTranscript, getVerdictIcon, openLab, openPage, selectChoice, selectMenuItem, selectTab, stepClients, test } from "./support/page.ts";

async function expectLinkToRestore(page: Page, actions: string): Promise<void> {
  const readActions = (target: Page) => target.evaluate(() => `${txlab.engine.saved.value.actions.join(" ")} at ${txlab.engine.race.value?.position}`);
  const expected = `${actions} at ${actions.split(" ").length}`;
  await expect.poll(() => readActions(page)).toBe(expected);
  const other = await page.context().newPage();
  await other.goto(await page.evaluate(() => txlab.workspace.createShareLink()));
  await waitUntilReady(other);
  await expect.poll(() => readActions(other)).toBe(expected);
  await other.close();
  await page.reload();
  await waitUntilReady(page);
  await expect.poll(() => readActions(page)).toBe(expected);
}

test("a request is in flight from its timeout to its delivery, and nobody reads its reply", async ({ page }) => {
  await openPage(page, "late-request");
  await selectMenuItem(page, "Fault for warehouse", /^Time out/);
  await expect(getRegion(page, "Client warehouse")).toContainText("In flightRPUSH history packed");
  await stepClients(page, "warehouse warehouse warehouse");
  await expect(getButton(page, "Step warehouse")).toBeDisabled();
  await expect(page.locator(".diagram .in-flight")).toHaveCount(1);
  await getButton(page, "Deliver the late request: warehouse").click();
  await expect(getTranscript(page, "warehouse")).toContainText("nobody reads its reply");
  await getButton(page, "Details").click();
  await expect(getRegion(page, "Step details")).toContainText("Reply, which nobody reads (integer) 4");
  await expectLinkToRestore(page, "timeout:warehouse warehouse warehouse warehouse deliver:warehouse");
});

test("the clock advances by any allowed duration, and says what holds it", async ({ page }) => {
  await openPage(page, "expiry-race");
  await advanceClock(page, 60_000);
  await expect(page.getByRole("dialog")).toContainText("59,999 ms");
  await page.keyboard.press("Escape");
  await advanceClock(page, 1234);
  await getButton(page, "Advance").click();
  await getButton(page, "Advance to 59.999 s").click();
  await stepClients(page, "view");
  await expect(getButton(page, "Advance")).toHaveAttribute("title", /use tick/);
  await expectLinkToRestore(page, "advance:1234 advance:58765 view");
});

test("a restart after the end runs the checks again, on the prefix of the log that is selected", async ({ page }) => {
  await openPage(page, "durability");
  await stepClients(page, "cinema cinema");
  const verdict = getVerdictIcon(getRegion(page, "Checks in this race"), "a confirmed booking exists");
  await expect(verdict).toHaveAccessibleName("holds");
  await selectMenuItem(page, "Server", "Restart server 1");
  await expect(verdict).toHaveAccessibleName("broken");
  await selectChoice(page, "the writes up to step 1");
  await expect(verdict).toHaveAccessibleName("holds");
  await expectLinkToRestore(page, "cinema cinema restart:1@1");
});

test("a client's first random numbers, a random member and an oversleep can be selected", async ({ page }) => {
  const program = `r:set("k", math.random(1000))\nr:set("member", r:spop("s"))\nsleep(5)\nreturn "up"`;
  await openLab(page, formatBlock("redis setup", "SADD s 1 2 3") + formatBlock("lua client a", program));
  await getButton(page, "Choose its random numbers: a").click();
  await page.getByLabel("Or any value from 1 to 1,000").fill("417");
  await page.keyboard.press("Enter");
  await expect(getRegion(page, "Client a")).toContainText("SET k 417");
  await stepClients(page, "a a");
  await selectChoice(page, "value 3 of 3");
  await stepClients(page, "a");
  await expect(getKeyRow(page, "member")).toContainText("3");
  await getButton(page, "Tick").click();
  await selectChoice(page, "it oversleeps");
  await expect(getRegion(page, "Client a")).toContainText("oversleeping");
  await getButton(page, "Wake a").click();
  await expect(getPositionSlider(page)).toHaveValue("6");
  await expectLinkToRestore(page, "choose:a@416 a a@2 a tick@1 wake:a");
});

test("Build sets and clears start_window and max_stall, and the verdict names them", async ({ page }) => {
  await openPage(page, "fencing");
  await selectTab(page, "Build");
  for (const [label, value] of [["Start window, ms", "0"], ["Longest stall, ms", "999"]] as const) {
    await page.getByLabel(label).fill(value);
    await page.keyboard.press("Enter");
  }
  await getButton(page, "Check every schedule").first().click();
  await expect(page.getByText("where clients arrive within 0 ms and a stall lasts at most 999 ms")).toBeVisible();
  await page.getByLabel("Longest stall, ms").fill("");
  await page.keyboard.press("Enter");
  await expect.poll(() => page.evaluate(() => txlab.engine.lab.value?.source)).toContain("max_stall = math.huge");
});
