import { expect, type Page } from "@playwright/test";
import { getButton, getCommandInput, getKeyRow, getLastReply, selectMenuItem, getRegion, replaceCode, getTranscript, test, typeCommands, openPage } from "./support/page.ts";

test.beforeEach(({ page }) => openPage(page));

async function pasteText(page: Page, label: string, text: string): Promise<void> {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((clipboardText) => navigator.clipboard.writeText(clipboardText), text);
  await getCommandInput(page, label).press("ControlOrMeta+v");
}

test("a change under a watch aborts EXEC, and the page says who made it", async ({ page }) => {
  await typeCommands(page, "A", "SET stock 5", "WATCH stock", "GET stock", "MULTI", "SET stock 4");
  const connection = getRegion(page, "Console A").getByRole("group", { name: "Watches and queue" });
  await expect(connection).toContainText(/stock\s*unchanged.*1 queued\s*SET stock 4/);
  await expect(getRegion(page, "Console A").locator(".command-line")).toContainText("(TX)>");
  await expect(getKeyRow(page, "stock")).toContainText("watched by A");

  await typeCommands(page, "B", "SET stock 0");
  await expect(connection).toContainText("B changed stock at step 6, so EXEC will abort");
  await typeCommands(page, "A", "EXEC");
  await expect(getLastReply(page, "A")).toHaveText("(nil)");
  await expect(getTranscript(page, "A")).toContainText("B changed stock at step 6");
  await expect(getKeyRow(page, "stock")).toContainText('"0"');
  await expect(page.locator(".diagram .arrow")).toHaveCount(1);

  await getButton(page, "Show that step").click();
  await expect(getRegion(page, "Step details")).toContainText(/SET stock 0.*"5" → "0"/s);
});

test("the script editor marks a syntax error at its line, and runs a transfer", async ({ page }) => {
  await typeCommands(page, "A", "MSET alice 100 bob 5");
  await getButton(getRegion(page, "Console A"), "Script").click();
  await getButton(page, "EVAL").click();
  await expect(getLastReply(page, "A")).toHaveText("(integer) 35");
  await expect(getKeyRow(page, "alice")).toContainText('"70"');
  await page.locator('[data-step="2"]').click();
  await expect(page.getByRole("list", { name: "Commands inside" }).getByRole("listitem")).toHaveText([/GET alice/, /DECRBY alice 30/, /INCRBY bob 30/]);

  const editor = page.getByRole("textbox", { name: "Script for A" });
  await replaceCode(editor, "local a = 1\nreturn a +* 2");
  await expect(getRegion(page, "Console A")).toContainText(/Line 2: .*unexpected symbol/);
  await expect(editor.locator(".cm-lintRange-error").first()).toContainText("return");
  await replaceCode(editor, "return ARGV[1]");
  await editor.press("ControlOrMeta+Enter");
  await expect(getLastReply(page, "A")).toHaveText('"30"');
});

test("an endless script makes others BUSY until it is killed or undone", async ({ page }) => {
  await typeCommands(page, "A", "CONFIG SET busy-reply-threshold 100", 'EVAL "while true do end" 0');
  await expect(page.getByText("A’s script is blocking the server.")).toBeVisible();
  await typeCommands(page, "B", "GET k");
  await expect(getLastReply(page, "B")).toContainText("BUSY");
  await typeCommands(page, "B", "SCRIPT KILL");
  await expect(getLastReply(page, "A")).toContainText("Script killed by user");

  await typeCommands(page, "A", `EVAL "redis.call('SET','k','half') while true do end" 0`);
  await typeCommands(page, "B", "SCRIPT KILL");
  await expect(getLastReply(page, "B")).toContainText("UNKILLABLE");
  await expect(page.locator(".notices")).toContainText("It cannot be killed");
  await expect(getButton(page, "Stop waiting")).toHaveCount(0);
  await getButton(page, "Undo the script").click();
  await typeCommands(page, "B", "GET k");
  await expect(getLastReply(page, "B")).toHaveText("(nil)");
});

test("a line has hints, completion and history", async ({ page }) => {
  const line = getCommandInput(page, "A");
  await line.pressSequentially("HINCRBYF");
  await line.press("Tab");
  await expect(line).toHaveValue("HINCRBYFLOAT ");
  await expect(getRegion(page, "Console A").locator(".command-field pre")).toContainText(/key field/);
  await line.press("Escape");
  await line.press("Tab");
  await expect(line).not.toBeFocused();

  await typeCommands(page, "A", "SET a 1", "HELP GET");
  await expect(getTranscript(page, "A").locator(".line-note")).toContainText("GET key");
  await line.fill("unsent");
  for (const [arrowKey, expectedValue] of [["Up", "HELP GET"], ["Up", "SET a 1"], ["Down", "HELP GET"], ["Down", "unsent"]] as const) {
    await line.press(`Arrow${arrowKey}`);
    await expect(line).toHaveValue(expectedValue);
  }
});

test("a paste runs its whole lines, and a bad quote loses nothing", async ({ page }) => {
  await pasteText(page, "A", "SET n 1\r\nINCR n\r\nINCR");
  await expect(getLastReply(page, "A")).toHaveText("(integer) 2");
  await expect(getCommandInput(page, "A")).toHaveValue("INCR");

  await pasteText(page, "B", 'INCR n\nSET s "open\nGET n');
  await expect(getRegion(page, "Console B").getByRole("alert")).toContainText(/quote/i);
  await expect(getCommandInput(page, "B")).toHaveValue('INCR n\nSET s "open\nGET n');
  await expect(getKeyRow(page, "n")).toContainText('"2"');
});

test("the Enter that ends an input method's composition does not send the line", async ({ page }) => {
  const line = getCommandInput(page, "A");
  await line.pressSequentially("SET 库存 ");
  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "shi", selectionStart: 3, selectionEnd: 3 });
  await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await browser.send("Input.insertText", { text: "十" });
  await expect(line).toHaveValue("SET 库存 十");
  await line.press("Enter");
  await typeCommands(page, "A", "GET 库存");
  await expect(getLastReply(page, "A")).toHaveText('"十"');
});

test("tabs are added, renamed, shown alone and closed", async ({ page }) => {
  await getButton(page, "Add a console").click();
  await expect(getCommandInput(page, "C")).toBeFocused();
  await page.keyboard.type("half typed");
  await selectMenuItem(page, "More for C", "Rename");
  await page.keyboard.type("shop");
  await page.keyboard.press("Enter");
  await expect(getCommandInput(page, "shop")).toHaveValue("half typed");

  await getButton(page, "Side by side").click();
  await expect(page.locator(".pane h2")).toHaveText(["shop"]);
  await getButton(page, "B").click();
  await selectMenuItem(page, "More for B", "Close");
  await expect(page.getByRole("toolbar", { name: "Clients" }).getByRole("button")).toHaveText(["A", "shop"]);
  await expect(getCommandInput(page, "shop")).toHaveValue("half typed");
});

test("undo, redo and reset move the keys with them", async ({ page }) => {
  await typeCommands(page, "A", "SET n 1", "INCR n");
  await expect(getKeyRow(page, "n")).toContainText('"2"');
  await getButton(page, "Undo").click();
  await expect(getKeyRow(page, "n")).toContainText('"1"');
  await getButton(page, "Redo").click();
  await expect(getKeyRow(page, "n")).toContainText('"2"');
  await getButton(page, "Reset").click();
  await expect(getRegion(page, "Keys")).toContainText("There are no keys");
  await expect(getTranscript(page, "A")).toBeEmpty();
});

test("a paused clock is advanced past an expiry, and a blocked console is served", async ({ page }) => {
  await getButton(page, "Pause the clock").click();
  await typeCommands(page, "A", "SET lease me EX 5", "BLPOP jobs 0");
  await expect(getKeyRow(page, "lease")).toContainText("expires in 5 s");
  await expect(getButton(page, "Stop waiting")).toBeVisible();
  await selectMenuItem(page, "Advance the clock", "+ 10 s");
  await expect(getKeyRow(page, "lease")).toHaveCount(0);
  await typeCommands(page, "B", "RPUSH jobs mail");
  await expect(getLastReply(page, "A")).toHaveText('1) "jobs"\n2) "mail"');
});

test("what was typed becomes a lab that can be raced", async ({ page }) => {
  await typeCommands(page, "A", "SET n 1", "INCR n");
  await typeCommands(page, "B", "SET n 10");
  await getButton(page, "Turn into a lab").click();
  await expect(getRegion(page, "Program A")).toContainText("INCR n");
  await getButton(page, "Check every schedule").click();
  await expect(page.getByRole("list", { name: "Outcomes" }).getByRole("button")).toHaveCount(3);
});

test("a lab made from the consoles keeps an interrupted wait and the result of EXEC", async ({ page }) => {
  await typeCommands(page, "A", "BLPOP jobs 0");
  await getButton(page, "Stop waiting").click();
  await typeCommands(page, "A", "WATCH n", "MULTI", "SET n 1");
  await typeCommands(page, "B", "SET n 1");
  await typeCommands(page, "A", "EXEC");
  await getButton(page, "Turn into a lab").click();
  await expect(getRegion(page, "Program A")).toContainText("BLPOP");
  await getButton(page, "Check every schedule").click();
  await expect(page.getByRole("list", { name: "Outcomes" }).getByRole("button")).toHaveText([/A: "(aborted|committed)"/, /A: "(aborted|committed)"/]);
  await expect(page.getByRole("list", { name: "Verdicts" }).getByRole("img", { name: "holds" })).toHaveCount(2);
});

test("Reconnect discards the watches and the queue of a console that is not blocked", async ({ page }) => {
  await typeCommands(page, "A", "WATCH k", "MULTI", "SET k 1");
  await selectMenuItem(page, "More for A", "Reconnect");
  await expect(getRegion(page, "Console A")).toContainText("Nothing watched, nothing queued");
  await typeCommands(page, "A", "EXEC");
  await expect(getLastReply(page, "A")).toContainText("EXEC without MULTI");
});

test("after Undo the clock's button offers to run it", async ({ page }) => {
  await typeCommands(page, "A", "SET lease me PX 600000", "PING");
  await getButton(page, "Undo").click();
  await getButton(page, "Run the clock").click();
  const stoppedTime = await page.locator(".clock").innerText();
  await expect(page.locator(".clock")).not.toHaveText(stoppedTime);
  await expect(getButton(page, "Pause the clock")).toBeVisible();
});

test("history keeps a paste whole, without its prompts and replies", async ({ page }) => {
  const input = getCommandInput(page, "A");
  await pasteText(page, "A", 'redis> SET n 1\nOK\nredis> GET n\n"1"');
  await expect(getLastReply(page, "A")).toHaveText('"1"');
  await expect(input).toHaveValue("");
  await input.press("ArrowUp");
  await expect(input).toHaveValue("SET n 1\nGET n");

  const commands = 'INCR n\nEVAL "local a = 7\nreturn a" 0';
  await pasteText(page, "B", commands);
  await expect(getCommandInput(page, "B")).toHaveValue(/^EVAL/);
  await getCommandInput(page, "B").press("Enter");
  await expect(getLastReply(page, "B")).toHaveText("(integer) 7");
  await getCommandInput(page, "B").press("ArrowUp");
  await expect(getCommandInput(page, "B")).toHaveValue(commands);
});

test("Enter runs a script from KEYS and ARGV, and an error ends with its cause", async ({ page }) => {
  const pane = getRegion(page, "Console A");
  await typeCommands(page, "A", "MSET alice 100 bob 0");
  await getButton(pane, "Script").click();
  await pane.getByLabel("ARGV").fill('"30');
  await pane.getByLabel("ARGV").press("Enter");
  await expect(pane).toContainText(/quote/i);
  await pane.getByLabel("ARGV").fill("30");
  await expect(page.getByText(/quote/i)).toHaveCount(0);
  await pane.getByLabel("KEYS").press("Enter");
  await expect(getLastReply(page, "A")).toHaveText("(integer) 30");

  await typeCommands(page, "A", "BLPOP jobs 0", "PING");
  await expect(pane).toContainText("still waiting");
  await typeCommands(page, "B", "RPUSH jobs mail");
  await expect(pane).not.toContainText("still waiting");
});

test("a notice does not follow the user to another lab", async ({ page }) => {
  await page.evaluate(() => (txlab.engine.notice.value = "About the consoles."));
  await expect(page.getByText("About the consoles.")).toBeVisible();
  await page.goto("./#lesson=flash-sale");
  await expect(page).toHaveTitle(/Flash sale/);
  await expect(page.getByText("About the consoles.")).toHaveCount(0);
});
