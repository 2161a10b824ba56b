import { expect } from "@playwright/test";
import { getButton, getLastReply, getRegion, test, typeCommands, openPage } from "./support/page.ts";

const FIRST_COMMANDS = ["SET tickets 1", "WATCH tickets", "GET tickets", "MULTI", "DECR tickets"];

test.beforeEach(({ page }) => openPage(page));

test("the guided race ends in an aborted EXEC, and leads to the course", async ({ page }) => {
  await typeCommands(page, "A", "set tickets 1");
  for (const guideStep of ["WATCH tickets from A", "GET tickets from A", "MULTI from A", "DECR tickets from A", "DECR tickets from B", "EXEC from A"]) {
    await getButton(page, `Send ${guideStep}`).click();
  }
  await expect(getLastReply(page, "A")).toHaveText("(nil)");
  await expect(getRegion(page, "Handout")).toContainText("sold only once");
  await getButton(page, "Start the course").click();
  await expect(page).toHaveTitle(/lost update/i);
});

test("the guide compares keys case-sensitively", async ({ page }) => {
  await typeCommands(page, "A", "set tickets 1", "WATCH Tickets", "PING");
  await expect(getLastReply(page, "A")).toHaveText("PONG");
  await expect(getButton(page, "Send WATCH tickets from A")).toBeVisible();
});

test("the guide reports an oversold ticket and a rejected EXEC", async ({ page }) => {
  await typeCommands(page, "A", ...FIRST_COMMANDS);
  await typeCommands(page, "B", "DECR tickets", "DECR tickets");
  await typeCommands(page, "A", "EXEC");
  await expect(getRegion(page, "Handout")).toContainText('it is now "-1"');
  await expect(getRegion(page, "Handout")).not.toContainText("only once");

  await getButton(page, "Undo").click();
  await typeCommands(page, "A", "NOSUCH", "EXEC");
  await expect(getRegion(page, "Handout")).toContainText(/EXEC replied .*EXECABORT/);
});
