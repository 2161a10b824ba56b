import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";

const EXECUTABLE_NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome.exe"];
const MAC_APPS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** The browser that TXLAB_BROWSER names, or else Chromium or Chrome on PATH, or else Playwright's, installed if need be. */
function findBrowser() {
  const configuredBrowser = process.env.TXLAB_BROWSER;
  const directories = (process.env.PATH ?? "").split(delimiter);
  /** @param {string} name */
  const listPathCandidates = (name) => directories.map((directory) => join(directory, name));
  const candidates = configuredBrowser ? [...listPathCandidates(configuredBrowser), configuredBrowser] : [...EXECUTABLE_NAMES.flatMap(listPathCandidates), ...MAC_APPS, chromium.executablePath()];
  const executablePath = candidates.find((path) => existsSync(path));
  if (executablePath) return executablePath;
  if (configuredBrowser) throw new Error(`TXLAB_BROWSER is ${configuredBrowser}, and there is no such program`);
  try {
    const playwright = createRequire(import.meta.url).resolve("@playwright/test/cli");
    execFileSync(process.execPath, [playwright, "install", "--no-shell", "chromium"], { stdio: "inherit" });
  } catch (cause) {
    throw new Error("There is no browser, and none could be installed. Install Chromium, or set TXLAB_BROWSER.", { cause });
  }
  return chromium.executablePath();
}

export const launchOptions = { executablePath: findBrowser(), args: ["--disable-quic", "--disable-gpu"] };
