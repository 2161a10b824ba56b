import { expect } from "@playwright/test";
import { getButton, getCommandInput, getLastReply, getRegion, test, typeCommands, openPage } from "./support/page.ts";

const ENGINE = "**/engine-*";

test.use({ serviceWorkers: "block" });

test("the page takes typing before the engine has arrived", async ({ page }) => {
  let releaseRequest = () => {};
  const requestGate = new Promise<void>((resolve) => (releaseRequest = resolve));
  await page.route(ENGINE, (route) => requestGate.then(() => route.continue()));
  await page.goto("./", { waitUntil: "commit" });
  await expect(page.getByRole("progressbar", { name: /Loading the engine/ })).toBeVisible();
  await typeCommands(page, "A", "SET early bird", "GET early");
  await page.keyboard.type("PIN");
  await expect(getRegion(page, "Console A")).toContainText("GET early (waiting for the engine)");
  releaseRequest();
  await expect(getLastReply(page, "A")).toHaveText('"bird"');
  await page.keyboard.type("G\n");
  await expect(getLastReply(page, "A")).toHaveText("PONG");
});

test("a failed load says so, keeps what was typed, and can be tried again", async ({ page }) => {
  await page.route(ENGINE, (route) => route.fulfill({ status: 404 }));
  await page.goto("./");
  await expect(page.getByRole("alert").first()).toContainText("The engine could not be loaded");
  await typeCommands(page, "A", "PING");
  await expect(getCommandInput(page, "A")).toHaveValue("PING");
  await page.unroute(ENGINE);
  await getButton(page, "Try again").click();
  await getCommandInput(page, "A").press("Enter");
  await expect(getLastReply(page, "A")).toHaveText("PONG");
});

test("with storage blocked the page says so, and works", async ({ page }) => {
  await page.addInitScript(() =>
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("denied", "SecurityError");
      },
    }),
  );
  await openPage(page);
  await expect(page.getByRole("alert").first()).toContainText("does not let the page save");
  await typeCommands(page, "A", "PING");
  await expect(getLastReply(page, "A")).toHaveText("PONG");
});
