// A teacher's site: what it publishes, and what a returning student gets when it is published again.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { type Host, runTxlab, test } from "./support/host.ts";
import { getButton, formatBlock, openLab, selectMenuItem, selectTab, getPositionSlider, getRegion, replaceCode } from "./support/page.ts";

const STARTER = 'r:set("n", (r:get("n") or 0) + 1)';
const ANSWER = 'r:incr("n")';

function createLab({ prose = "First text.", expected = 2, starter = STARTER } = {}): string {
  return `# Counter\n\n${prose}\n\n${formatBlock("lua client c copies=2", starter)}\n${formatBlock("lua check counted", `assert(r:get("n") == "${expected}")`)}`;
}

function publishSite(host: Host, ...sources: string[]): void {
  const labDirectory = test.info().outputPath("labs");
  mkdirSync(labDirectory, { recursive: true });
  for (const [index, source] of sources.entries()) writeFileSync(join(labDirectory, `lab${index + 1}.md`), source);
  runTxlab("site", "--out", (host.directory = test.info().outputPath("site")), labDirectory);
}

async function visitSite(page: Page, host: Host): Promise<void> {
  await page.goto(host.url);
  await waitUntilReady(page);
}

async function writeAnswer(page: Page): Promise<void> {
  await selectTab(page, "Build");
  await replaceCode(page.getByRole("textbox", { name: "Code of Client c" }), ANSWER);
  await selectTab(page, "Run");
}

async function expectProgress(page: Page, solvedCount: number): Promise<void> {
  await getButton(page, /^txlab/).click();
  await expect(page.getByRole("dialog")).toContainText(`${solvedCount} of 1 done`);
  await getButton(page, "Close").click();
}

test("a corrected check reaches a returning student, whose answer and run are kept and checked again", async ({ page, host }) => {
  publishSite(host, createLab({ expected: 3 }));
  await visitSite(page, host);
  await writeAnswer(page);
  await getButton(page, "Step c.1").click();
  await expect(getPositionSlider(page)).toHaveValue("1");

  publishSite(host, createLab({ prose: "Second text." }));
  await page.reload();
  await expect(page.getByRole("alert").first()).toContainText("This lab has been updated");
  await expect(getRegion(page, "Handout")).toContainText("Second text.");
  await expect(getRegion(page, "Handout")).toContainText("Solved");
  await expect(getPositionSlider(page)).toHaveValue("1");
  await expectProgress(page, 1);

  await page.reload();
  await waitUntilReady(page);
  await expect(page.getByRole("alert").first()).toBeEmpty();

  publishSite(host, createLab({ expected: 4 }));
  await page.reload();
  await page.waitForFunction(() => typeof txlab !== "undefined" && txlab.engine.search.value?.verdict === "broken");
  await expectProgress(page, 0);
  await getButton(page, /^txlab/).click();
  await getButton(page, /^Counter \(before the update\)/).first().click();
  await expect(getRegion(page, "Handout")).toContainText("Second text.");
  await expect(getPositionSlider(page)).toHaveValue("1");
});

test("corrected starter code replaces untouched code, and the old run moves to the run history", async ({ page, host }) => {
  publishSite(host, createLab());
  await visitSite(page, host);
  await getButton(page, "Step c.1").click();
  await expect(getPositionSlider(page)).toHaveValue("1");
  publishSite(host, createLab({ starter: `${STARTER} -- corrected` }));
  await page.reload();
  await expect(page.getByRole("tabpanel", { name: "Run" })).toContainText("-- corrected");
  await expect(getPositionSlider(page)).toHaveValue("0");
  await selectMenuItem(page, "Earlier races", /1 step/);
  await expect(getPositionSlider(page)).toHaveValue("1");
});

test("a teacher's site opens on the teacher's labs", async ({ page, host }) => {
  publishSite(host, createLab(), "# Second lab\n");
  await visitSite(page, host);
  await expect(getButton(page.getByRole("dialog"), "Second lab")).toBeVisible();
  await getButton(page, "Close").click();
  await expect(getRegion(page, "Handout")).toContainText("First text.");
});

test("no site or link contains a solution or a comment", async ({ page, host }) => {
  const source = `${createLab()}\n${formatBlock("lua solution c", "SECRET_PLAIN()")}\n<!--\n${formatBlock("lua solution c", "SECRET_COMMENTED()")}-->\n<!-- SECRET_NOTE -->\n\nText <!-- SECRET_INLINE --> here.\n`;
  publishSite(host, source);
  const leakingFiles = readdirSync(host.directory).filter((name) => readFileSync(join(host.directory, name), "latin1").includes("SECRET_"));
  expect(leakingFiles).toEqual([]);
  expect(readFileSync(join(host.directory, "index.html"), "utf8")).toContain("First text.");

  for (const mistypedInfo of ["lua soluton c", "solution c", "lua Solutions c"]) {
    await openLab(page, `${source}\n${formatBlock(mistypedInfo, "SECRET_MISTYPED()")}`);
    await getButton(page, "Share").click();
    await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#lab=/);
    const payload = (await page.getByLabel("Link", { exact: true }).inputValue()).split("#lab=1.")[1] ?? "";
    const json = gunzipSync(Buffer.from(payload, "base64url")).toString();
    expect(json).toContain("First text.");
    expect(json, mistypedInfo).not.toContain("SECRET_");
  }
});

test("the documented embed has Save and Share", async ({ page, host }) => {
  host.extraFiles["course.html"] = `<iframe sandbox="allow-scripts allow-downloads" width=1200 height=700 src="txlab.html#embed&lesson=flash-sale"></iframe>`;
  await page.goto(`${host.url}course.html`);
  await waitUntilReady(page.frames()[1] ?? page);
  const frame = page.frameLocator("iframe").locator("body");
  await expect(frame).toContainText("Use Save or Share");
  const [download] = await Promise.all([page.waitForEvent("download"), getButton(frame, "Save").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("lua client buyer");
  await getButton(frame, "Share").click();
  await expect(frame.getByLabel("Link", { exact: true })).toHaveValue(/txlab\.html#lab=1\./);
});
