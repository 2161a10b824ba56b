// The main flows for the browsers that Playwright cannot drive, over the few operations that each driver has.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

/** Elements are found by XPath, and exist by the time that they are used. */
export interface Driver {
  goto(url: string): Promise<unknown>;
  evaluate(expression: string): Promise<unknown>;
  click(xpath: string): Promise<void>;
  /** A newline presses Enter. */
  type(xpath: string, text: string): Promise<void>;
  selectFile(xpath: string, path: string): Promise<void>;
  saveScreenshot(): Promise<unknown>;
}

const TIMEOUT_MS = 60_000;
const FIXED_CUSTOMER = 'return r:incr("ticket")';
const COUNTER_KEY = '# Counter\n~~~lua client c copies=2\nr:set("n", (r:get("n") or 0) + 1)\n~~~\n~~~lua check sum\nassert(r:get("n") == "2")\n~~~\n~~~lua solution c\nr:incr("n")\n~~~\n';

/** Repeats an operation until it does not throw. */
export async function retryUntilTimeout<T>(operation: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + TIMEOUT_MS; ; await sleep(200)) {
    try {
      return await operation();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

function createActions(driver: Driver) {
  const locate = (xpath: string) => `document.evaluate(${JSON.stringify(xpath)}, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue`;
  const waitForElement = (xpath: string) => retryUntilTimeout(async () => assert.ok(await driver.evaluate(`!!${locate(xpath)}`), xpath));
  const whenPresent = (xpath: string, operation: () => Promise<void>) => waitForElement(xpath).then(operation);
  return {
    waitForElement,
    waitForText: (text: string) => waitForElement(`//*[@id="app"][contains(., '${text}')]`),
    async open(url: string) {
      await driver.goto("about:blank");
      await driver.goto(url);
      await retryUntilTimeout(async () => assert.ok(await driver.evaluate('txlab.workspace.openCount.value > 0 && txlab.engine.status.value.phase === "ready"'), url));
    },
    clickButton(text: string) {
      const xpath = `//button[starts-with(normalize-space(), "${text}") or @aria-label="${text}" or span="${text}"]`;
      return whenPresent(xpath, () => retryUntilTimeout(() => driver.click(xpath)));
    },
    type: (xpath: string, text: string) => whenPresent(xpath, () => driver.type(xpath, text)),
    selectFile: (xpath: string, path: string) => whenPresent(xpath, () => driver.selectFile(xpath, path)),
  };
}

async function runFlows(driver: Driver, url: string, directory: string): Promise<void> {
  const { open, clickButton, type, selectFile, waitForElement, waitForText } = createActions(driver);
  const flows: Record<string, () => Promise<void>> = {
    async "a conflicting write aborts an EXEC"() {
      await open(url);
      for (const [label, line] of [["A", "WATCH stock"], ["A", "MULTI"], ["A", "INCR stock"], ["B", "SET stock 5"], ["A", "EXEC"]]) {
        await type(`//*[@aria-label="Command for ${label}"]`, `${line}\n`);
        await waitForElement(`//*[@role="log"][contains(., "${line}")]`);
      }
      await waitForText("B changed stock at step 4");
    },
    async "a search finds a counterexample, and a fix solves the lesson"() {
      await clickButton("Lessons");
      await clickButton("The lost update");
      await waitForText("customer.1");
      await clickButton("Check every schedule");
      await clickButton("Show the counterexample");
      await waitForText("people hold number 41");
      await clickButton("Edit the code");
      await waitForElement('//*[@role="textbox"][contains(@aria-label, "customer")]');
      await driver.evaluate(`(document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "a", ctrlKey: true, bubbles: true })), true)`);
      await type('//*[@role="textbox"][contains(@aria-label, "customer")]', FIXED_CUSTOMER);
      await clickButton("Check every schedule");
      await waitForText("Solved");
    },
    async "the work and the progress survive a reload"() {
      await open(`${url}#lesson=lost-update`);
      await waitForText(FIXED_CUSTOMER);
      await waitForText("1 of 8 done");
    },
    async "a link opens in Chinese at its step"() {
      await clickButton("Step customer.1");
      await waitForText("step 1 of 1");
      await clickButton("Share");
      const link = await retryUntilTimeout(async () => new URL(String(await driver.evaluate('document.querySelector("dialog input").value'))));
      await open(`${url}?lang=zh-Hans${link.hash}`);
      await waitForText("丢失更新");
      await waitForText("第 1 步，共 1 步");
      await clickButton("运行 1000 次");
      await waitForText("次随机运行都没有违反检查项");
      await driver.saveScreenshot();
    },
    async "a class is graded"() {
      writeFileSync(join(directory, "key.md"), COUNTER_KEY);
      await open(url);
      await clickButton("Lessons");
      await clickButton("Grade a class");
      await selectFile('(//dialog//input[@type="file"])[1]', join(directory, "key.md"));
      await selectFile('(//dialog//input[@type="file"])[2]', resolve("tests/fixtures/canvas.zip"));
      await waitForText("4 students are graded");
    },
    async "the single file runs from a disk"() {
      await open(`${pathToFileURL("../dist/txlab.html").href}#lesson=flash-sale`);
      await clickButton("Check every schedule");
      await waitForText("3 buyers paid for 2 tickets");
    },
  };
  for (const [name, runFlow] of Object.entries(flows)) {
    await runFlow();
    console.log(`ok: ${name}`);
  }
}

export async function runMainFlows(driver: Driver): Promise<void> {
  using directory = mkdtempDisposableSync(join(tmpdir(), "txlab-"));
  const server = spawn("../bin/txlab", ["serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const url = /http:\S+/.exec(String(await once(server.stdout, "data")))?.[0];
    assert.ok(url, "txlab serve did not print its address");
    await runFlows(driver, url, directory.path);
  } catch (error) {
    await driver.saveScreenshot();
    throw error;
  } finally {
    server.kill();
  }
}
