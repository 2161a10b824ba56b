import { readdirSync, statSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, type Locator, type Page } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { resolveRepositoryPath, runTxlab, test as hostedTest } from "./support/host.ts";
import { formatBlock, getButton, getKeyRow, getRegion, getVerdictIcon, openLab, openPage, replaceCode, selectMenuItem, selectTab, stepClients, test } from "./support/page.ts";

const PRELUDE = "import redis\n\nr = redis.Redis(host='localhost', port=6379)\n";
const MULTI_SALE = `${PRELUDE}
def buy():
    stock = int(r.get("stock"))
    if stock > 0:
        with r.pipeline() as pipe:
            pipe.decr("stock")
            pipe.execute()
        print(me, "bought one of", stock)

buy()`;
const WATCH_SALE = `${PRELUDE}
with r.pipeline() as pipe:
    while True:
        try:
            pipe.watch("stock")
            if int(pipe.get("stock")) > 0:
                pipe.multi()
                pipe.decr("stock")
                pipe.execute()
            break
        except redis.WatchError:
            continue`;
const SHOP = formatBlock("redis setup", "SET stock 1") + formatBlock("lua always stocked", 'assert(tonumber(r:get("stock")) >= 0, "oversold")');
const SALE_LAB = `# Sale\n${SHOP}${formatBlock("python client buyer copies=2", MULTI_SALE)}`;

function getEditor(page: Page, clientName: string): Locator {
  return page.getByRole("textbox", { name: new RegExp(`Client ${clientName}`) });
}

async function expectSearchVerdict(page: Page, check: string, verdict: string): Promise<void> {
  await page.evaluate(() => txlab.engine.call("assistInput", { text: "" }));
  await getButton(page, "Check every schedule").first().click();
  await expect(getVerdictIcon(page.getByRole("list", { name: "Verdicts" }), check)).toHaveAccessibleName(verdict);
}

async function switchLanguage(page: Page, title: string): Promise<void> {
  const button = getButton(page.getByRole("group", { name: "Clients in" }), title);
  await button.click();
  await expect(button).toHaveAttribute("aria-pressed", "true");
}

test("a pasted redis-py sale is stepped into overselling, and holds with WATCH", async ({ page }, info) => {
  await openLab(page, SHOP);
  await selectTab(page, "Build");
  await selectMenuItem(page, "Add a client", /^Python client/);
  await expect(getEditor(page, "client")).toContainText("import redis");
  await expect(getEditor(page, "client").locator(".tok-keyword").first()).toHaveText("import");
  await replaceCode(getEditor(page, "client"), MULTI_SALE);
  await page.getByLabel("Copies").fill("2");
  await page.getByLabel("Copies").blur();
  await selectTab(page, "Run");
  await stepClients(page, "client.1 client.2 client.1");
  await expect(getRegion(page, "Client client.1")).toContainText("stock = 1");
  await expect(getRegion(page, "Program client").locator("[aria-current=step]")).toContainText("pipe.execute()");
  await stepClients(page, "client.1 client.1 client.2 client.2 client.2");
  await expect(getKeyRow(page, "stock")).toContainText("-1");
  await expect(getVerdictIcon(getRegion(page, "Checks in this race"), "stocked")).toHaveAccessibleName("broken");
  await expect(getRegion(page, "Client client.2")).toContainText("client.2 bought one of 1");
  await page.screenshot({ path: info.outputPath("oversold.png") });

  await page.reload();
  await expect(getKeyRow(page, "stock")).toContainText("-1");
  await page.evaluate(() => txlab.engine.call("seek", { step: 1 }));
  await stepClients(page, "client.1 client.1 client.1 client.2");
  await expect(getRegion(page, "Client client.2").locator(".returned")).toBeVisible();
  await expect(getKeyRow(page, "stock")).toContainText("0");

  await selectTab(page, "Build");
  await replaceCode(getEditor(page, "client"), `${PRELUDE}if True`);
  await expect(page.getByText("SyntaxError: expected ':'").first()).toBeVisible();
  await replaceCode(getEditor(page, "client"), WATCH_SALE);
  await getEditor(page, "client").blur();
  await expectSearchVerdict(page, "stocked", "holds");
  await page.screenshot({ path: info.outputPath("fixed.png") });
});

test("the switch keeps both answers, and a Python answer solves a lesson", async ({ page }, info) => {
  await openPage(page, "lost-update");
  await selectTab(page, "Build");
  await replaceCode(getEditor(page, "customer"), "return 'my Lua'");
  await switchLanguage(page, "Python");
  await expect(getEditor(page, "customer")).toContainText('r.get("ticket")');
  await replaceCode(getEditor(page, "customer"), `${PRELUDE}return r.incr("ticket")`);
  await switchLanguage(page, "Lua");
  await expect(getEditor(page, "customer")).toHaveText("return 'my Lua'");
  await switchLanguage(page, "Python");
  await page.reload();
  await waitUntilReady(page);
  await expectSearchVerdict(page, "no errors", "holds");
  await expect(page.locator(".hint-panel .callout.holds")).toBeVisible();
  await page.screenshot({ path: info.outputPath("solved.png") });
});

test("a program that escapes or runs away is stopped, and the work is kept", async ({ page }) => {
  const attempts = {
    javascript: ["import js", "ModuleNotFoundError"],
    file: ["open('/etc/hostname')", "PermissionError"],
    network: ["import socket; socket.socket()", "PermissionError"],
    loop: ["while True: pass", "endless loop"],
    memory: ["x = bytes(2_000_000_000)", "too much memory"],
  };
  const source = Object.entries(attempts).map(([name, [body = ""]]) => formatBlock(`python client ${name}`, body)).join("");
  await openLab(page, source);
  for (const [name, [, error = ""]] of Object.entries(attempts)) {
    await getButton(page.getByRole("toolbar", { name: "Clients" }), name).click();
    await expect(getRegion(page, `Client ${name}`)).toContainText(error);
  }
  expect(await page.evaluate(() => [txlab.engine.notice.value, txlab.engine.saved.value.source])).toEqual(["", source]);
});

test("a class's Python files are graded in a page that has not loaded Python", async ({ page }) => {
  await openPage(page);
  const files = { "key.md": runTxlab("lessons", "lost-update", "--solutions"), "ana.py": `${PRELUDE}return r.incr("ticket")`, "ben.py": "return 1" };
  await page.evaluate(async (contents) => {
    for (const [name, text] of Object.entries(contents)) {
      const bytes = new TextEncoder().encode(text);
      await txlab.engine.call("uploadFile", { name, isKey: name === "key.md", modifiedMs: 0, size: bytes.length, offset: 0, base64: btoa(String.fromCharCode(...bytes)) });
    }
  }, files);
  const statuses = await page.evaluate(async () => {
    for (;;) {
      const { done, rows } = await txlab.engine.call("gradeClass");
      if (done) return rows.map(({ status }) => status);
    }
  });
  expect(statuses).toEqual(["passed", "failed"]);
});

hostedTest("Python is fetched only when it is needed, survives a failed download, and then works offline", async ({ page, host }) => {
  const countDownloads = () => host.requests.filter((name) => name.startsWith("python")).length;
  await page.goto(`${host.url}#lesson=flash-sale`);
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
  expect(countDownloads()).toBe(0);

  host.isOnline = false;
  await getButton(page, "Python").click();
  await expect(page.getByRole("alert")).toContainText("Python could not be loaded");
  host.isOnline = true;
  await getButton(page, "Python").click();
  await expect(page.getByRole("progressbar", { name: /Loading Python/ })).toBeVisible();
  await expect(getButton(page, "Python")).toHaveAttribute("aria-pressed", "true");
  await stepClients(page, "buyer.1");

  host.isOnline = false;
  await page.reload();
  await expect(getRegion(page, "Client buyer.1")).toContainText("left = 2");
  expect(countDownloads()).toBe(1);
});

test("a site has Python only where its labs need it, in its single file too", async ({ page }, info) => {
  const hasPython = (name: string, source: string) => {
    writeFileSync(info.outputPath("sale.md"), source);
    runTxlab("site", "--out", info.outputPath(name), info.outputPath("sale.md"));
    return readdirSync(info.outputPath(name)).some((file) => file.startsWith("python"));
  };
  expect([hasPython("lua", SHOP + formatBlock("lua client buyer", "")), hasPython("python", SALE_LAB)]).toEqual([false, true]);
  await page.goto(`${pathToFileURL(info.outputPath("python/txlab.html")).href}#lesson=sale`);
  await stepClients(page, "buyer.1");
  await expect(getRegion(page, "Client buyer.1")).toContainText("stock = 1");

  expect(statSync(resolveRepositoryPath("dist/txlab.html")).size).toBeLessThan(10e6);
  await page.goto(`${pathToFileURL(resolveRepositoryPath("dist/txlab.html")).href}#lesson=flash-sale`);
  await getButton(page, "Python").click();
  await expect(page.getByRole("alert")).toContainText("no Python interpreter");
  await expect(getButton(page, "Lua")).toHaveAttribute("aria-pressed", "true");
});
