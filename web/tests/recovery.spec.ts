import { expect } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { getButton, getCommandInput, getKeyRow, getLastReply, selectMenuItem, getPositionSlider, getRegion, replaceCode, stepClients, test, typeCommands, openPage } from "./support/page.ts";

test("steps that Reset took away come back, also after a reload", async ({ page }) => {
  await openPage(page);
  await typeCommands(page, "A", "SET n 1", "INCR n");
  await getButton(page, "Reset").click();
  await expect(getKeyRow(page, "n")).toHaveCount(0);
  await page.reload();
  await getButton(page, "Restore the last 2 steps").click();
  await expect(getLastReply(page, "A")).toHaveText("(integer) 2");
  await expect(getButton(page, "Earlier races")).toBeDisabled();
});

test("both sides of a branch are kept, and steps outlast an edit", async ({ page }) => {
  await openPage(page, "lost-update");
  await stepClients(page, "customer.1 customer.1 customer.2");
  await getPositionSlider(page).fill("1");
  await stepClients(page, "machine");
  await selectMenuItem(page, "Earlier races", /3 steps.*customer.2: GET/);
  await expect(getRegion(page, "Client customer.2")).toContainText("last = 41");
  await selectMenuItem(page, "Earlier races", /2 steps.*machine: INCR/);
  await expect(getRegion(page, "Client machine")).toContainText("Result 41");

  await getButton(page, "Edit the code of customer").click();
  await replaceCode(page.getByRole("textbox", { name: "Code of Client customer" }), 'return r:incr("ticket")');
  await expect(getPositionSlider(page)).toHaveValue("0");
  await selectMenuItem(page, "Earlier races", /2 steps/);
  await expect(getRegion(page, "Client machine")).toContainText("Result 42");

  await selectMenuItem(page, "Earlier races", /3 steps/);
  await expect(page.getByRole("alert").first()).toContainText("only 1 of its 3 actions could be replayed");
  await getButton(page, "Reset").click();
  await expect(getButton(page, "Restore the last 3 steps")).toBeVisible();
});

test("a console's unsent line and script survive a rename, a reload and a visit to a lesson", async ({ page }) => {
  await openPage(page);
  await getCommandInput(page, "A").fill("SET half");
  await getButton(getRegion(page, "Console A"), "Script").click();
  await page.getByLabel("ARGV").fill("7");
  await replaceCode(page.getByRole("textbox", { name: "Script for A" }), "return 'mine'");
  await selectMenuItem(page, "More for A", "Rename");
  await page.getByLabel("Name", { exact: true }).fill("__proto__");
  await getButton(page, "Rename").click();
  await expect(getCommandInput(page, "__proto__")).toHaveValue("SET half");
  await getCommandInput(page, "B").fill("GET last");
  await page.reload();
  await waitUntilReady(page);
  await expect(getCommandInput(page, "B")).toHaveValue("GET last");

  for (const documentName of [/^10a /, /^Consoles/]) {
    await getButton(page, /^Lessons/).click();
    await getButton(page.getByRole("dialog"), documentName).click();
    await expect(getCommandInput(page, "B")).toHaveValue(documentName.test("Consoles") ? "GET last" : "");
  }
  await expect(getCommandInput(page, "__proto__")).toHaveValue("SET half");
  await expect(page.getByRole("textbox", { name: "Script for __proto__" })).toHaveText("return 'mine'");
  await expect(page.getByLabel("ARGV")).toHaveValue("7");
});
