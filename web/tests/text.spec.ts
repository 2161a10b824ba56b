import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { getButton, formatBlock, getKeyRow, getLastReply, openLab, selectMenuItem, selectTab, runAtMaximumSpeed, getRegion, test, typeCommands } from "./support/page.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

test("HTML, control bytes and formulas in prose, names, keys and values stay text", async ({ page }) => {
  const source = [
    `# ${MARKUP}\n\n<script>alert(1)</script>\n\nA [link](javascript:alert(1)) and ![a picture](picture.png), ${MARKUP}\n\n`,
    formatBlock("lua client <b>", `print("${MARKUP}")\nr:set("${MARKUP}", "\\0\\27[31m")\nreturn "${MARKUP}"`),
    formatBlock(`lua check "${MARKUP}"`, `error("${MARKUP}")`),
    formatBlock("text hint", MARKUP),
  ].join("");
  // CodeMirror puts an empty img on each side of a widget, such as the cover of a hint.
  const injected = page.locator("#app :is(img:not(.cm-widgetBuffer), script, iframe, a)");
  await openLab(page, source);
  await runAtMaximumSpeed(page);
  await getButton(page, "Hint").click();
  await getButton(page, "Details").click();
  await expect(getRegion(page, "Handout")).toContainText(`Hint 1 of 1. ${MARKUP}`);
  await expect(getRegion(page, "Client <b>")).toContainText(`Result "${MARKUP}"`);
  await expect(getKeyRow(page, `"${MARKUP}"`)).toContainText(String.raw`"\x00\x1b[31m"`);
  await expect(getRegion(page, "Checks in this race")).toContainText(MARKUP);

  await getButton(page, "Add a console").click();
  await typeCommands(page, "A", `GET "${MARKUP}"`);
  await expect(getLastReply(page, "A")).toHaveText(String.raw`"\x00\x1b[31m"`);
  await getButton(page, "Check every schedule").click();
  await expect(page.getByRole("list", { name: "Verdicts" })).toContainText(MARKUP);
  await selectMenuItem(page, "More for A", "Rename");
  await page.getByLabel("Name", { exact: true }).fill(`=1+1${MARKUP}`);
  await getButton(page, "Rename").click();
  await typeCommands(page, `=1+1${MARKUP}`, `HSET =SUM(A1) "${MARKUP}" "\\xff\\r\\n\u202e"`);
  await getKeyRow(page, "=SUM(A1)").click();
  await expect(page.getByRole("dialog").getByRole("cell")).toHaveText([`"${MARKUP}"`, String.raw`"\xff\r\n\xe2\x80\xae"`]);
  await expect(injected).toHaveCount(0);
  await page.keyboard.press("Escape");
  await getButton(page, "Reset").click();
  await selectMenuItem(page, "Earlier races", MARKUP);
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(page, "Save as SVG").click()]);
  expect(readFileSync(await download.path(), "utf8")).not.toMatch(/<img|<b>/);
  for (const tab of ["List", "Costs", "Build", "Text"]) {
    await expect(injected).toHaveCount(0);
    await selectTab(page, tab);
  }
  await expect(injected).toHaveCount(0);
});
