import { expect, type Locator, type Page } from "@playwright/test";
import { getButton, getKeyRow, getRegion, test, typeCommands, openPage } from "./support/page.ts";

const LONG_VALUE = "0123456789".repeat(1024);

test.beforeEach(({ page }) => openPage(page));

async function openKeyDialog(page: Page, name: string): Promise<Locator> {
  await page.keyboard.press("Escape");
  await getKeyRow(page, name).click();
  return page.getByRole("dialog");
}

test("a key of every type opens with its contents", async ({ page }) => {
  const collections: [command: string, cells: string[]][] = [
    ["SADD fruit apple banana cherry", ['"apple"', '"banana"', '"cherry"']],
    [`SADD sparse "" ${LONG_VALUE}`, ['""', `"${LONG_VALUE}"`]],
    ['RPUSH queue first ""', ["0", '"first"', "1", '""']],
    [`HSET user name Ada bio ${LONG_VALUE}`, ['"name"', '"Ada"', '"bio"', `"${LONG_VALUE}"`]],
    ["ZADD scores 2 b 1.5 a", ['"a"', "1.5", '"b"', "2"]],
    ['XADD events 1-1 kind "a b"', ["1-1", 'kind "a b"']],
  ];
  await typeCommands(page, "A", ...collections.map(([command]) => command), 'SET empty ""', `SET long ${LONG_VALUE}`, String.raw`SET binary "\x00库"`);
  for (const [command, cells] of collections) {
    const dialog = await openKeyDialog(page, command.split(" ")[1] ?? "");
    await expect(dialog.getByRole("cell")).toHaveText(cells);
  }
  for (const [name, value] of Object.entries({ empty: "", long: LONG_VALUE, binary: String.raw`\x00库` })) {
    const dialog = await openKeyDialog(page, name);
    await expect(dialog.getByRole("group", { name: "Value" })).toHaveText(`"${value}"`);
  }
});

test("a key that expires while it is open says so", async ({ page }) => {
  await getButton(page, "Pause the clock").click();
  await typeCommands(page, "A", "SET lease me EX 5");
  const dialog = await openKeyDialog(page, "lease");
  await expect(dialog).toContainText(/expires in 5 s.*"me"/);
  await page.evaluate(() => txlab.engine.call("advanceClock", { ms: 5000 }));
  await expect(dialog).toContainText("no longer exists");
  await expect(dialog).not.toContainText('"me"');
});

test("many keys are paged and filtered, and a key opens in full", async ({ page }) => {
  await typeCommands(page, "A", `EVAL "for i = 100, 299 do redis.call('SET', 'k' .. i, i) redis.call('ZADD', 'z', i, 'm' .. i) end" 0`);
  await getButton(page, "Later keys").click();
  await expect(getRegion(page, "Keys")).toContainText("51–100 of 201");
  await page.getByLabel("Filter keys").fill("z");
  await getKeyRow(page, "z").click();
  await getButton(page, "Later items").click();
  await expect(page.getByRole("dialog").getByRole("row").nth(1)).toHaveText(/m150.*150/);
});
