// The main flows in WebKitGTK, over classic WebDriver. It needs WebKitWebDriver on the path, and a display.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { retryUntilTimeout, runMainFlows } from "./support/main-flows.ts";

const ENTER_KEY = "\uE007";

async function findFreePort(): Promise<number> {
  await using listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  return (listener.address() as AddressInfo).port;
}

const port = await findFreePort();

async function sendRequest<T>(method: string, path: string, body?: object): Promise<T> {
  const response = await fetch(`http://127.0.0.1:${port}/session${path}`, { method, body: JSON.stringify(body) });
  const { value } = (await response.json()) as { value: T };
  if (!response.ok) throw new Error(`${method} ${path}: ${JSON.stringify(value)}`);
  return value;
}

const webDriver = spawn("WebKitWebDriver", [`--port=${port}`], { stdio: "ignore" });
try {
  const { sessionId, capabilities } = await retryUntilTimeout(() => sendRequest<{ sessionId: string; capabilities: { browserVersion: string } }>("POST", "", { capabilities: {} }));
  const post = <T>(path: string, body: object = {}) => sendRequest<T>("POST", `/${sessionId}${path}`, body);
  const findElement = async (xpath: string) => `/element/${Object.values(await post<Record<string, string>>("/element", { using: "xpath", value: xpath }))[0]}`;
  const sendKeys = async (xpath: string, text: string) => post<void>(`${await findElement(xpath)}/value`, { text: text.replaceAll("\n", ENTER_KEY) });
  try {
    console.log(`WebKitGTK ${capabilities.browserVersion}`);
    await post("/window/rect", { width: 1366, height: 850 });
    await runMainFlows({
      goto: (url) => post("/url", { url }),
      evaluate: (expression) => post("/execute/sync", { script: `return ${expression}`, args: [] }),
      click: async (xpath) => post(`${await findElement(xpath)}/click`),
      type: sendKeys,
      selectFile: sendKeys,
      saveScreenshot: async () => writeFileSync(".cache/webkit.png", await sendRequest<string>("GET", `/${sessionId}/screenshot`), "base64"),
    });
  } finally {
    await sendRequest("DELETE", `/${sessionId}`);
  }
} finally {
  webDriver.kill();
}
