// Drives the page as a user does: by the names of things on it.
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { waitUntilReady } from "./engine.ts";

/** Every test also fails on an uncaught error, and on anything that the content security policy had to stop. */
export const test = base.extend({
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
    await use(page);
    expect(errors).toEqual([]);
  },
});

export async function openPage(page: Page, lesson = ""): Promise<void> {
  await page.goto(lesson ? `./#lesson=${lesson}` : "./");
  await waitUntilReady(page);
}

export async function openLab(page: Page, source: string): Promise<void> {
  await openPage(page);
  await page.locator("input[type=file]").setInputFiles({ name: "lab.md", mimeType: "text/markdown", buffer: Buffer.from(source) });
  await page.waitForFunction(() => txlab.workspace.openCount.value === 2);
}

export function getButton(scope: Page | Locator, name: string | RegExp): Locator {
  return scope.getByRole("button", { name, exact: true });
}

export function getRegion(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export async function selectTab(page: Page, name: string): Promise<void> {
  await page.getByRole("tab", { name, exact: true }).click();
}

export async function selectMenuItem(page: Page, menu: string, item: string | RegExp): Promise<void> {
  await getButton(page, menu).click();
  await page.getByRole("menuitem", { name: item }).click();
}

export function getCommandInput(page: Page, label: string): Locator {
  return page.getByRole("textbox", { name: `Command for ${label}`, exact: true });
}

export function getTranscript(page: Page, label: string): Locator {
  return page.getByRole("log", { name: `Replies to ${label}`, exact: true });
}

export function getLastReply(page: Page, label: string): Locator {
  return getTranscript(page, label).locator(".line-reply, .line-error").last();
}

export async function typeCommands(page: Page, label: string, ...lines: string[]): Promise<void> {
  for (const line of lines) {
    await getCommandInput(page, label).fill(line);
    await getCommandInput(page, label).press("Enter");
  }
}

/** Steps the clients that are named, in order. */
export async function stepClients(page: Page, labels: string): Promise<void> {
  for (const label of labels.split(" ")) {
    const previousPosition = await getPositionSlider(page).inputValue();
    await getButton(page, `Step ${label}`).click();
    await expect(getPositionSlider(page)).not.toHaveValue(previousPosition);
  }
}

export function getPositionSlider(page: Page): Locator {
  return page.getByRole("slider", { name: "Position" });
}

export function getKeyRow(page: Page, name: string): Locator {
  return page.getByRole("region", { name: /^(Keys|Servers and keys)$/ }).getByRole("button").filter({ has: page.getByText(name, { exact: true }) });
}

/** The sign beside a check, in the list of this race or of the search. */
export function getVerdictIcon(scope: Locator, check: string): Locator {
  return scope.locator(".check").filter({ has: scope.page().getByText(check, { exact: true }) }).getByRole("img");
}

export async function runAtMaximumSpeed(page: Page): Promise<void> {
  await page.getByLabel("Speed").selectOption("Maximum");
  await getButton(page, "Race").click();
  await page.waitForFunction(() => txlab.engine.race.value?.ended);
}

export async function replaceCode(editor: Locator, code: string): Promise<void> {
  await editor.click();
  await editor.press("ControlOrMeta+a");
  await editor.page().keyboard.insertText(code);
}

export function formatBlock(info: string, body: string): string {
  return `~~~${info}\n${body}\n~~~\n`;
}

export async function advanceClock(page: Page, milliseconds: number): Promise<void> {
  await getButton(page, "Advance").click();
  await page.getByLabel("Milliseconds").fill(String(milliseconds));
  await page.keyboard.press("Enter");
}

/** Selects the first option of the current step's choices whose text contains this one. */
export async function selectChoice(page: Page, text: string): Promise<void> {
  if (!(await getRegion(page, "Step details").isVisible())) await getButton(page, "Choices").click();
  const option = page.getByRole("option", { name: text });
  const select = page.getByRole("group", { name: "Choices" }).getByRole("combobox").filter({ has: option }).first();
  const actions = await page.evaluate(() => txlab.engine.saved.value.actions.join(" "));
  await select.selectOption(await select.locator(option).first().getAttribute("value"));
  await page.waitForFunction((previous) => txlab.engine.saved.value.actions.join(" ") !== previous, actions);
}
