import { expect, test } from "@playwright/test";
import { sendCommand, waitUntilReady } from "../support/engine.ts";

test("txlab serve has the browser unpack the engine, and that copy works offline too", async ({ page, context }) => {
  const [engine] = await Promise.all([page.waitForResponse(/engine-.*\.bin/), page.goto("/")]);
  expect(await engine.headerValue("Content-Encoding")).toBe("br");
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");

  await (await context.newCDPSession(page)).send("Network.clearBrowserCache");
  await context.setOffline(true);
  await page.reload();
  await waitUntilReady(page);
  expect(await sendCommand(page, "A", "PING")).toBe("PONG");
});
