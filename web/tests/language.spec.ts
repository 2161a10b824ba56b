import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, type Page } from "@playwright/test";
import { auditAccessibility } from "./support/accessibility.ts";
import { waitUntilReady } from "./support/engine.ts";
import { resolveRepositoryPath, runTxlab } from "./support/host.ts";
import { getButton, getRegion, openPage, selectTab, test } from "./support/page.ts";

/** Runs in the page. It lists the texts, outside code and Redis's replies, that have three English words in a row. */
function findEnglishText(): string[] {
  const texts = [...document.querySelectorAll("body *:not(script, style, noscript)")]
    .filter((element) => element.checkVisibility() && !element.closest("code, pre, svg, .editor, .code"))
    .flatMap((element) => [
      ...[...element.childNodes].filter((node) => node instanceof Text).map(({ data }) => data),
      ...["title", "aria-label", "placeholder"].map((name) => element.getAttribute(name) ?? ""),
    ]);
  return texts.filter((text) => /\b[A-Za-z][a-z]* [a-z]+ [a-z]+\b/.test(text) && !/\p{Script=Han}| → /u.test(text));
}

/** With TXLAB_SCREENSHOTS set to a directory, it also saves the screen there. */
async function auditScreen(page: Page, name: string): Promise<void> {
  const directory = process.env.TXLAB_SCREENSHOTS;
  if (directory) await page.screenshot({ path: `${directory}/${page.viewportSize()?.width}-${name}.png`, fullPage: true });
  await auditAccessibility(page, name);
  expect.soft(await page.evaluate(findEnglishText), name).toEqual([]);
}

async function typeCommands(page: Page, ...lines: string[]): Promise<void> {
  for (const line of lines) {
    await page.getByRole("textbox", { name: "A 的命令" }).fill(line);
    await page.keyboard.press("Enter");
  }
}

for (const screen of [{ viewport: { width: 1366, height: 768 }, colorScheme: "light" }, { viewport: { width: 390, height: 844 }, colorScheme: "dark" }] as const) {
  test.describe(`in Chinese, ${screen.colorScheme} and ${screen.viewport.width} wide`, () => {
    test.use({ ...screen, locale: "zh-CN", contextOptions: { reducedMotion: "reduce" } });

    test("the consoles and dialogs have no English, clipped text or axe finding", async ({ page }) => {
      await openPage(page);
      await typeCommands(page, "HSET h f v", "WATCH h", "HSET h f w", "MULTI", "EXEC", "inrc a");
      await expect(getRegion(page, "控制台 A")).toContainText(/提示：.*INCR/);
      await getButton(getRegion(page, "控制台 A"), "脚本").click();
      await auditScreen(page, "consoles");
      const openers = { key: getRegion(page, "键").getByRole("button").first(), share: getButton(page, "分享"), settings: getButton(page, "设置和快捷键"), library: page.locator(".picker") };
      for (const [name, opener] of Object.entries(openers)) {
        await page.keyboard.press("Escape");
        await opener.click();
        await auditScreen(page, name);
      }
      await getButton(page, "批改作业").click();
      const dataTransfer = await page.evaluateHandle(([key, zip]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([key], "key.md"));
        transfer.items.add(new File([new Uint8Array(zip)], "submissions.zip"));
        return transfer;
      }, [runTxlab("lessons", "lost-update", "--solutions"), [...readFileSync(new URL("fixtures/canvas.zip", import.meta.url))]] as const);
      await page.dispatchEvent("body", "drop", { dataTransfer });
      await expect(page.getByRole("dialog")).toContainText("已为 4 名学生评分");
      await auditScreen(page, "grading");
    });

    test("a lesson has no English, clipped text or axe finding", async ({ page }) => {
      await openPage(page, "wrong-release");
      await getButton(page, "提示").click();
      await getButton(page, "检查所有调度").click();
      const showButton = getButton(page, /^查看这 \d+ 步$/).first();
      await showButton.waitFor();
      await auditScreen(page, "search");
      await showButton.click();
      await getButton(getRegion(page, "讲义"), /^第 \d+ 步$/).first().click();
      await auditScreen(page, "counterexample");
      await getButton(page, "运行 1000 次").click();
      await expect(page.getByRole("tabpanel", { name: "直方图" })).toContainText("次随机运行");
      await selectTab(page, "编辑");
      await expect(page.getByRole("textbox", { name: "客户端 worker 的代码" })).toContainText("实际的工作在这里进行");
      await auditScreen(page, "builder");
      await selectTab(page, "源文件");
      await selectTab(page, "开销");
      await auditScreen(page, "text");
    });
  });
}

function recordLanguageRequests(page: Page): string[] {
  const languages: string[] = [];
  page.context().on("request", (request) => languages.push(...(/language-([\w-]+)\./.exec(request.url())?.slice(1) ?? [])));
  return languages;
}

test("an English visit downloads no translation, and switching keeps the work", async ({ page }) => {
  const languages = recordLanguageRequests(page);
  await openPage(page, "flash-sale");
  await getButton(page, "Step buyer.1").click();
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  expect(languages).toEqual([]);
  await getButton(page, "Settings and keys").click();
  await page.getByLabel("Language").selectOption("简体中文");
  await expect(getRegion(page, "讲义")).toContainText("秒杀：MULTI 不是锁");
  await expect(page.getByRole("slider", { name: "位置" })).toHaveValue("1");
  expect(new Set(languages)).toEqual(new Set(["zh-Hans"]));
});

test.describe("in Taiwan", () => {
  test.use({ locale: "zh-TW" });

  test("the page is in Traditional Chinese, offline too, and its link opens in English", async ({ page, browser }) => {
    const languages = recordLanguageRequests(page);
    await openPage(page, "flash-sale");
    await expect(getRegion(page, "講義")).toContainText(/秒殺.*程式設計師.*交易/);
    await expect(page.locator("html")).toHaveAttribute("lang", "zh-Hant");
    await getButton(page, /^播放/).click();
    await expect(page.getByText("3 位買家為 2 張票付了款").first()).toBeVisible();
    await getButton(page, "分享").click();
    await expect(page.getByLabel("連結")).toHaveValue(/#lab=/);
    const englishPage = await (await browser.newContext({ locale: "en-US" })).newPage();
    await englishPage.goto(await page.getByLabel("連結").inputValue());
    await expect(getRegion(englishPage, "Handout")).toContainText("Flash sale: MULTI is not a lock");
    await expect(englishPage.getByText("3 buyers paid for 2 tickets").first()).toBeVisible();
    await englishPage.context().close();

    await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
    await page.context().setOffline(true);
    await page.reload();
    await expect(getRegion(page, "講義")).toContainText("秒殺");
    expect(new Set(languages)).toEqual(new Set(["zh-Hant"]));
  });

  test("the single file has the translation", async ({ page }) => {
    await page.goto(`${pathToFileURL(resolveRepositoryPath("dist/txlab.html")).href}#lesson=flash-sale`);
    await waitUntilReady(page);
    await expect(getRegion(page, "講義")).toContainText("秒殺");
  });
});
