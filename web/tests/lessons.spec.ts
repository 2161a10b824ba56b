// Follows the numbered "Break it" steps of every lesson, as its text gives them. A sentence that no rule matches fails.
import { readdirSync, readFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import { advanceClock, getButton, getKeyRow, selectChoice, selectMenuItem, getPositionSlider, getRegion, test, getVerdictIcon, openPage } from "./support/page.ts";

const LESSON_DIRECTORY = new URL("../lessons/", import.meta.url);

type Rule = [sentence: RegExp, follow: (page: Page, ...args: string[]) => Promise<unknown>];

/** The engine answers in order, so the views are current once one more call has returned. */
async function waitForRender(page: Page): Promise<void> {
  await page.evaluate(() => txlab.engine.call("assistInput", { text: "" }));
}

async function takeStep(page: Page, action: () => Promise<void>): Promise<void> {
  const previousPosition = await getPositionSlider(page).inputValue();
  await action();
  await waitForRender(page);
  await expect(getPositionSlider(page)).not.toHaveValue(previousPosition);
}

async function showClient(page: Page, label: string): Promise<void> {
  if (!(await getRegion(page, `Client ${label}`).isVisible())) await getButton(page.getByRole("toolbar", { name: "Clients" }), label).click();
}

async function stepClient(page: Page, label: string, stepCount: number, verb = "Step"): Promise<void> {
  await showClient(page, label);
  for (let i = 0; i < stepCount; i++) await takeStep(page, () => getButton(page, `${verb} ${label}`).click());
}

async function runClient(page: Page, label: string): Promise<void> {
  await showClient(page, label);
  while (await getButton(page, `Step ${label}`).isEnabled()) await stepClient(page, label, 1);
  await expect(getRegion(page, `Client ${label}`).locator(".returned, .raised, .crashed")).toBeVisible();
}

async function runAllClients(page: Page): Promise<void> {
  for (const label of await page.getByRole("toolbar", { name: "Clients" }).getByRole("button").allInnerTexts()) await runClient(page, label);
}

/** A menu item's name is its title and then its help sentence, and one title may be a prefix of another. */
async function injectFault(page: Page, fault: string, label: string): Promise<void> {
  await showClient(page, label);
  await takeStep(page, () => selectMenuItem(page, `Fault for ${label}`, new RegExp(`^${fault} [A-Z]`)));
}

async function openStep(page: Page, stepNumber: string): Promise<void> {
  await page.locator(`[data-step="${stepNumber}"] .box`).click();
  await expect(page.getByRole("list", { name: "Commands inside" })).toBeVisible();
}

async function expectVerdict(page: Page, check: string, verb: string): Promise<void> {
  const searchVerdicts = page.getByRole("list", { name: "Verdicts" });
  const panel = (await searchVerdicts.isVisible()) ? searchVerdicts : getRegion(page, "Checks in this race");
  await expect(getVerdictIcon(panel, check)).toHaveAccessibleName(verb === "breaks" ? "broken" : "holds");
}

const RULES: Rule[] = [
  [/^Step `(.+)` (once|twice|\d+ times)$/, (page, label, count) => stepClient(page, label, { once: 1, twice: 2 }[count] ?? parseInt(count))],
  [/^Step `(.+)` to its end$/, runClient],
  [/^Step every client to its end$/, runAllClients],
  [/^Resume `(.+)`$/, (page, label) => stepClient(page, label, 1, "Resume")],
  [/^Press \*\*(.+)\*\*$/, (page, name) => getButton(page, name).click().then(() => waitForRender(page))],
  [/^Choose \*\*(.+)\*\* in the \*\*Fault\*\* menu of `(.+)`$/, injectFault],
  [/^Choose \*\*(.+)\*\* in the \*\*Server\*\* menu$/, (page, item) => takeStep(page, () => selectMenuItem(page, "Server", item))],
  [/^Deliver the request of `(.+)`$/, (page, label) => stepClient(page, label, 1, "Deliver the late request:")],
  [/^Advance the clock by (\d+) ms$/, (page, duration) => takeStep(page, () => advanceClock(page, Number(duration)))],
  [/^Under \*\*Choices\*\*, select \*\*(.+)\*\*$/, selectChoice],
  [/^Open step (\d+) in the timeline$/, openStep],
  [/^The check “(.+)” (breaks|holds)$/, expectVerdict],
  [/^The key `(.+)` shows `(.+)`$/, (page, name, text) => expect(getKeyRow(page, name)).toContainText(text)],
  [/^`(.+)` shows `(.+)`$/, (page, label, text) => expect(getRegion(page, `Client ${label}`)).toContainText(text)],
];

function parseInstructions(source: string): string[] {
  const section = /^## Break it\n(.*?)^## /ms.exec(source)?.[1] ?? "";
  const listItems = section.match(/(?<=^\d+\. ).*(?:\n {3}.*)*/gm) ?? [];
  return listItems.flatMap((item) => item.replaceAll(/\s+/g, " ").split(/\.(?: |$)/)).filter(Boolean);
}

test("each lesson's Break it steps have the stated results", async ({ page }) => {
  test.slow();
  page.setDefaultTimeout(20_000);
  await openPage(page);
  for (const fileName of readdirSync(LESSON_DIRECTORY).filter((name) => name.endsWith(".md"))) {
    const source = readFileSync(new URL(fileName, LESSON_DIRECTORY), "utf8");
    if (source.includes("## Try it")) continue;
    const instructions = parseInstructions(source);
    expect(instructions.join("\n"), fileName).toMatch(/ breaks$/m);
    await page.evaluate((name) => txlab.workspace.openLesson(name), fileName.replace(/^\w+-|\.md$/g, ""));
    for (const instruction of instructions) {
      const [pattern, follow] = RULES.find(([sentence]) => sentence.test(instruction)) ?? [];
      if (!pattern || !follow) throw new Error(`${fileName}: no rule matches "${instruction}"`);
      await test.step(`${fileName}: ${instruction}`, () => follow(page, ...(pattern.exec(instruction)?.slice(1) ?? [])));
    }
  }
});
