import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, type Page, test } from "@playwright/test";
import { callEngine, getKeys, getNotice, openSource, sendCommand, waitUntilReady } from "../support/engine.ts";
import { resolveRepositoryPath } from "../support/host.ts";

const flashSale = readFileSync(resolveRepositoryPath("engine/playground/testdata/flash-sale.md"), "utf8");
const savedInFormat1 = readFileSync(resolveRepositoryPath("engine/playground/testdata/format-1.json"), "utf8");
const keysInFormat1 = { stock: '"2"', 库存: '"a\\x00b"' };

function createLink(json: string, format = 1): string {
  return `/#lab=${format}.${gzipSync(json).toString("base64url")}`;
}

function readPosition(page: Page): Promise<(number | undefined)[]> {
  return page.evaluate(() => [txlab.engine.race.value?.position, txlab.engine.race.value?.length]);
}

/** Every saved document, as JSON. */
function readStoredDocuments(page: Page): Promise<string[]> {
  return page.evaluate(() => Object.keys(localStorage).flatMap((key) => (key.includes(":work:") ? (localStorage.getItem(key) ?? "") : [])));
}

async function typeAndSave(page: Page, line: string): Promise<void> {
  await sendCommand(page, "A", line);
  await expect.poll(async () => (await readStoredDocuments(page)).join()).toContain(line);
}

async function reloadPage(page: Page): Promise<void> {
  await page.reload();
  await waitUntilReady(page);
}

test("work survives an immediate reload, as the same document", async ({ page }) => {
  await page.goto("/");
  await openSource(page, flashSale);
  for (let iteration = 1; iteration <= 3; iteration++) {
    await callEngine(page, "step");
    await callEngine(page, "step");
    await callEngine(page, "back");
    await reloadPage(page);
    expect(await readPosition(page)).toEqual([iteration, iteration + 1]);
  }
  expect(await readStoredDocuments(page)).toHaveLength(1);
});

test("two browser tabs on the same work never overwrite each other", async ({ page, context }) => {
  await page.goto("/");
  await openSource(page, "");
  await typeAndSave(page, "SET shared 0");
  const otherTab = await context.newPage();
  await otherTab.goto("/");
  await waitUntilReady(otherTab);
  await typeAndSave(otherTab, "SET second 2");
  await typeAndSave(page, "SET first 1");
  await Promise.all([reloadPage(page), reloadPage(otherTab)]);
  expect(await getKeys(page)).toEqual({ shared: '"0"', first: '"1"' });
  expect(await getKeys(otherTab)).toEqual({ shared: '"0"', second: '"2"' });
});

test("a link opens at the same step in a new profile, without the solution unless asked", async ({ page, browser }) => {
  await page.goto("/");
  await openSource(page, flashSale);
  await callEngine(page, "loadSchedule", { schedule: "buyer.1 buyer.1 buyer.1 buyer.1 buyer.2" });
  await callEngine(page, "back");
  for (const solutions of [false, true]) {
    const newProfile = await browser.newPage();
    await newProfile.goto(await page.evaluate((includesSolutions) => txlab.workspace.createShareLink({ solutions: includesSolutions }), solutions));
    await waitUntilReady(newProfile);
    expect([await readPosition(newProfile), await getKeys(newProfile)]).toEqual([[4, 5], { stock: '"1"' }]);
    expect(await newProfile.evaluate(() => txlab.engine.lab.value?.source.includes("r:watch"))).toBe(solutions);
    await newProfile.close();
  }
});

test("opening a link or a lesson keeps the work that was open", async ({ page }) => {
  await page.goto("/#lesson=flash-sale");
  await waitUntilReady(page);
  await callEngine(page, "setSource", { text: "# My answer" });
  await page.goto(createLink(savedInFormat1));
  await expect.poll(() => getKeys(page)).toEqual(keysInFormat1);
  await callEngine(page, "step");
  await reloadPage(page);
  expect(await readPosition(page)).toEqual([14, 14]);
  await page.evaluate(() => txlab.workspace.openLesson("flash-sale"));
  expect(await page.evaluate(() => txlab.engine.lab.value?.title)).toBe("My answer");
  await page.evaluate(() => txlab.workspace.openLesson("flash-sale", { restart: true }));
  await callEngine(page, "step");
  await expect.poll(() => readStoredDocuments(page)).toHaveLength(3);
});

test("a link and saved work in format 1 open", async ({ page }) => {
  await page.goto(`/${readFileSync(new URL("fixtures/format-1.link", import.meta.url), "utf8").trim()}`);
  await waitUntilReady(page);
  expect([await readPosition(page), await getKeys(page)]).toEqual([[13, 14], keysInFormat1]);
  await page.evaluate((json) => {
    localStorage.setItem("txlab:/:work:old", json);
    localStorage.setItem("txlab:/:card:old", '{"title":"Saved in format 1","lesson":"","savedAt":1,"holder":""}');
  }, savedInFormat1);
  await page.goto("/");
  await waitUntilReady(page);
  expect([await readPosition(page), await getKeys(page)]).toEqual([[13, 14], keysInFormat1]);
});

for (const [name, url, message] of [
  ["cut short", createLink(savedInFormat1).slice(0, -9), /damaged or incomplete/],
  ["not base64", "/#lab=1.%%%", /damaged or incomplete/],
  ["of the wrong shape", createLink('{"format":1,"source":"","actions":[7]}'), /damaged/],
  ["newer", createLink('{"format":2}', 2), /newer txlab/],
  ["too large once unpacked", createLink(" ".repeat(50 << 20)), /more than 2 MB/],
] as const) {
  test(`a link that is ${name} gets a clear message, and stays in the address`, async ({ page }) => {
    await page.goto(url);
    await waitUntilReady(page);
    expect(await getNotice(page)).toMatch(message);
    expect(page.url()).toContain(url);
  });
}

for (const [name, json, message] of [
  ["damaged", savedInFormat1.slice(0, 200), /damaged/],
  ["newer", '{"format":2,"lab":{}}', /newer txlab/],
] as const) {
  test(`saved work that is ${name} gets a clear message, and is left untouched`, async ({ page }) => {
    await page.addInitScript((text) => localStorage.setItem("txlab:/:work:old", text), json);
    await page.goto("/");
    await waitUntilReady(page);
    expect(await getNotice(page)).toMatch(message);
    await openSource(page, "");
    await typeAndSave(page, "SET k 1");
    expect(await readStoredDocuments(page)).toContain(json);
  });
}

test("with storage blocked the page says so and works", async ({ page }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("denied", "SecurityError");
    };
    Object.defineProperties(window, { localStorage: { get }, sessionStorage: { get } });
  });
  await page.goto("/");
  await openSource(page, "");
  expect(await sendCommand(page, "A", "PING")).toBe("PONG");
  await expect(page.getByText("does not let the page save anything")).toBeVisible();
});

test("with storage full the page says so, keeps what it had saved, and saves again when there is room", async ({ page }) => {
  await page.goto("/");
  await openSource(page, "");
  await typeAndSave(page, "SET early 1");
  await page.evaluate(() => {
    for (let size = 1 << 22, n = 0; size > 0; n++) {
      try {
        localStorage.setItem(`filler${n}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  expect(await sendCommand(page, "A", "SET late 2")).toBe("OK");
  await expect(page.getByText("storage is full")).toBeVisible();
  expect((await readStoredDocuments(page)).join()).toContain("SET early 1");
  await page.evaluate(() => localStorage.removeItem("filler0"));
  await typeAndSave(page, "SET later 3");
  await expect(page.getByText("storage is full")).toBeHidden();
});

test("a lab file is opened, and saved as it stands", async ({ page }) => {
  const openFile = (text: string) => page.evaluate((content) => txlab.workspace.openFile(new File([content], "sale.md")), text);
  await page.goto("/");
  await waitUntilReady(page);
  await openFile(`\uFEFF${flashSale.replaceAll("\n", "\r\n")}`);
  await expect(openFile("x".repeat((1 << 20) + 1))).rejects.toThrow("larger than a lab may be");
  await expect(openFile("PK\u0003\u0004\0\0")).rejects.toThrow(/not a lab|not UTF-8/);
  const [saved] = await Promise.all([page.waitForEvent("download"), page.evaluate(() => txlab.workspace.saveFile())]);
  expect([saved.suggestedFilename(), readFileSync(await saved.path(), "utf8")]).toEqual(["flash-sale.md", flashSale]);
});

test("nothing in a link runs as HTML or asks for anything", async ({ page, baseURL }) => {
  const markup = `<img src=${baseURL}picture onerror=document.title='ran'>`;
  const source = `# ${markup}\n\n![a](${baseURL}picture) <script>document.title='ran'</script> [b](javascript:document.title='ran')\n`;
  const consoles = [{ label: "<b>x</b>", server: 1, number: 1 }];
  const actions = ["open:1 <b>x</b>", `type:1 SET "${markup}" "${markup}"`];
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(createLink(JSON.stringify({ format: 1, source, seed: 1, solution: false, consoles, actions, position: 2 })));
  await expect(page.getByText(markup).first()).toBeVisible();
  await expect(page.locator("img[onerror], #app script, a[href^=javascript]")).toHaveCount(0);
  expect(requests.filter((url) => url.endsWith("/picture"))).toEqual([]);
});
