import { defineConfig } from "@playwright/test";
import { launchOptions } from "./scripts/browser.js";

export default defineConfig({
  testDir: "tests",
  outputDir: ".cache/test-results",
  fullyParallel: true,
  forbidOnly: true,
  // A test that passes only the second time is listed as flaky.
  retries: 1,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: { baseURL: process.env.TXLAB_URL, viewport: { width: 1366, height: 768 }, launchOptions },
  // The name of the group becomes the variable that baseURL reads.
  webServer: { command: "../bin/txlab serve --port 0", wait: { stdout: /(?<txlab_url>http:\S+)/ } },
});
