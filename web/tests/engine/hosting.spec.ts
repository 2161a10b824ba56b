import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, type Page } from "@playwright/test";
import { callEngine, getKeys, openSource, type PageOrFrame, sendCommand, waitUntilReady } from "../support/engine.ts";
import { resolveRepositoryPath, runTxlab, test } from "../support/host.ts";

const TRANSFER = `EVAL "redis.call('DECRBY','a',3) return redis.call('INCRBY','b',3)" 0`;

async function expectToWork(target: PageOrFrame): Promise<void> {
  await openSource(target, "");
  expect(await sendCommand(target, "A", TRANSFER)).toBe("(integer) 3");
}

async function waitForServiceWorker(page: Page): Promise<void> {
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
}

test("a plain host serves it from a sub-path, and one visit is enough to work offline", async ({ page, host }) => {
  await page.goto(host.url);
  await expectToWork(page);
  await waitForServiceWorker(page);
  expect(host.requests.filter((name) => name.startsWith("engine-"))).toHaveLength(1);

  host.isOnline = false;
  await page.goto(`${host.url}index.html?from=bookmark`);
  await waitUntilReady(page);
  expect(await getKeys(page)).toEqual({ a: '"-3"', b: '"3"' });
});

test("a first visit transfers at most 3 MB, with the larger translation", async ({ page }) => {
  const sizes: Promise<{ responseBodySize: number }>[] = [];
  page.on("requestfinished", (request) => request.url().startsWith("http") && sizes.push(request.sizes()));
  await page.goto("/?lang=zh-Hant");
  await waitUntilReady(page);
  const total = (await Promise.all(sizes)).reduce((sum, { responseBodySize }) => sum + responseBodySize, 0);
  expect(total, "built with QUICK=1, it is larger").toBeLessThan(3e6);
  expect(total).toBeGreaterThan(1e6);
});

test("the next visit gets a new release, and a half-published one does not corrupt the cached one", async ({ page, host }, info) => {
  const readFirstTitle = () => page.evaluate(() => JSON.parse(document.getElementById("txlab-site")?.textContent ?? "").labs[0].title);
  const listCaches = () => page.evaluate(() => caches.keys());
  await page.goto(host.url);
  await waitForServiceWorker(page);
  const [oldTitle, oldCaches] = [await readFirstTitle(), await listCaches()];

  writeFileSync(info.outputPath("next.md"), "# The next release\n\n```redis client a\nPING\n```\n");
  runTxlab("site", "--out", info.outputPath("site"), info.outputPath("next.md"));
  host.extraFiles["sw.js"] = readFileSync(info.outputPath("site/sw.js"), "utf8");
  await page.evaluate(async () => {
    const { installing } = await (await navigator.serviceWorker.ready).update().then(() => navigator.serviceWorker.ready);
    while (installing && installing.state !== "redundant") await new Promise((resolve) => (installing.onstatechange = resolve));
  });
  host.isOnline = false;
  await page.reload();
  await waitUntilReady(page);
  expect(await readFirstTitle()).toBe(oldTitle);

  Object.assign(host, { isOnline: true, extraFiles: {}, directory: info.outputPath("site") });
  await page.reload();
  expect(await readFirstTitle()).toBe("The next release");
  await expect.poll(listCaches).not.toContain(oldCaches[0]);
  host.isOnline = false;
  await page.reload();
  expect(await readFirstTitle()).toBe("The next release");
  await expectToWork(page);
});

test("the single file works from a disk, asks for nothing, and keeps work over a reload", async ({ page }) => {
  const url = pathToFileURL(resolveRepositoryPath("dist/txlab.html")).href;
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url().slice(0, 200)));
  await page.goto(url);
  await expectToWork(page);
  await page.reload();
  await waitUntilReady(page);
  expect(await getKeys(page)).toEqual({ a: '"-3"', b: '"3"' });
  expect(requests.filter((requestUrl) => requestUrl !== url && !/^(blob|data):/.test(requestUrl))).toEqual([]);
});

test("the single file shows one lesson in a sandboxed frame", async ({ page, host }) => {
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  host.extraFiles["course.html"] = `<iframe sandbox="allow-scripts" width=1200 height=700 src="txlab.html#embed&lesson=flash-sale"></iframe>`;
  await page.goto(`${host.url}course.html`);
  const frame = page.frames()[1] ?? page;
  await waitUntilReady(frame);
  expect(await frame.evaluate(() => [origin, txlab.workspace.embedded, txlab.workspace.lesson.value])).toEqual(["null", true, "flash-sale"]);
  await callEngine(frame, "startSearch");
  await frame.waitForFunction(() => txlab.engine.search.value?.verdict === "broken");
  expect(errors).toEqual([]);
});

for (const file of ["index.html", "txlab.html"]) {
  test(`the policy of ${file} stops inline script and images from a host`, async ({ page, host }) => {
    await page.goto(host.url + file);
    const blockedDirectives = await page.evaluate((imageUrl) => {
      const directives = new Set<string>();
      document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
      document.body.append(Object.assign(new Image(), { src: imageUrl }));
      return new Promise((resolve) => {
        addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
          if (directives.add(effectiveDirective).size === 2) resolve([...directives].sort());
        });
      });
    }, `${host.url}picture.png`);
    expect(blockedDirectives).toEqual(["img-src", "script-src-elem"]);
  });
}

test("a damaged engine gives a clear failure, and a second try loads it", async ({ page, host }) => {
  const engineFile = readdirSync(host.directory).find((name) => name.startsWith("engine-")) ?? "";
  host.extraFiles[engineFile] = "<h1>Sign in to use this network</h1>";
  await page.goto(host.url);
  await expect(page.getByRole("alert").first()).toContainText("could not be loaded");
  await expect(callEngine(page, "sendCommands", { label: "A", text: "PING" })).rejects.toThrow(/could not be loaded.*incomplete or damaged/);
  host.extraFiles = {};
  await page.getByRole("button", { name: /try again|retry/i }).click();
  await expectToWork(page);
});
