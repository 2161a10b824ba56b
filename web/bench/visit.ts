// A first visit in Chromium, from txlab serve and from a host that leaves the engine for the page to unpack.
import { once } from "node:events";
import { createServer, get, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "@playwright/test";
import { COMMAND_LINE, Report, SETTLE_MS, withBrowser } from "./support.ts";

const VISIT_COUNT = 5;
const TEN_MEGABITS = 10e6 / 8;
const PACKET_BYTES = 16 << 10;

/** Stands between the browser and txlab serve. It counts and paces all requests together, the workers' too. */
async function startThrottlingProxy(url: string, encodings: string, bytesPerSecond: number) {
  const counter = { bytes: 0 };
  let linkIdleTime = 0;
  const server = createServer(async (request, response) => {
    const [upstreamResponse] = (await once(get(new URL(request.url ?? "", url), { headers: { "Accept-Encoding": encodings } }), "response")) as [IncomingMessage];
    const body = Buffer.concat(await upstreamResponse.toArray());
    response.writeHead(upstreamResponse.statusCode ?? 500, upstreamResponse.headers);
    for (let offset = 0; offset < body.length; offset += PACKET_BYTES) {
      const packet = body.subarray(offset, offset + PACKET_BYTES);
      counter.bytes += packet.length;
      // A timer that is a little late has not left the line idle.
      linkIdleTime = (performance.now() - linkIdleTime > 10 ? performance.now() : linkIdleTime) + (1000 * packet.length) / bytesPerSecond;
      if (bytesPerSecond < Infinity) await sleep(Math.max(linkIdleTime - performance.now(), 0));
      response.write(packet);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, counted: counter };
}

/** A command is sent as soon as the page takes typing. Times count from the start of the navigation. */
async function measureVisit(browser: Browser, url: string): Promise<{ renderedMs: number; repliedMs: number }> {
  const page = await browser.newPage();
  await page.addInitScript((selector) => {
    let renderedMs = 0;
    new MutationObserver((_, observer) => {
      if (!renderedMs && document.querySelector(selector)) {
        renderedMs = performance.now();
        txlab.workspace.openCount.subscribe((count) => count === 1 && void txlab.engine.call("sendCommands", { label: "A", text: "PING" }));
      }
      if (document.querySelector("[role=log]")?.textContent.includes("PONG")) {
        console.log(JSON.stringify({ renderedMs, repliedMs: performance.now() }));
        observer.disconnect();
      }
    }).observe(document, { childList: true, subtree: true });
  }, COMMAND_LINE);
  await sleep(SETTLE_MS);
  const [timingMessage] = await Promise.all([page.waitForEvent("console", (message) => message.type() === "log"), page.goto(url, { waitUntil: "commit" })]);
  await sleep(SETTLE_MS); // the service worker's share of the visit
  await page.close();
  return JSON.parse(timingMessage.text()) as { renderedMs: number; repliedMs: number };
}

await withBrowser(async (browser, serverUrl) => {
  const report = new Report();
  for (const [host, encodings] of [["txlab serve", "gzip, br"], ["a static host", "gzip"]] as const) {
    for (const [network, bytesPerSecond, limit] of [["on loopback", Infinity, 400], ["at 10 Mbit/s", TEN_MEGABITS, 3000]] as const) {
      const { address: url, counted: counter } = await startThrottlingProxy(serverUrl, encodings, bytesPerSecond);
      const bypassesProxy = host === "txlab serve" && bytesPerSecond === Infinity;
      const visits: Awaited<ReturnType<typeof measureVisit>>[] = [];
      while (visits.length < VISIT_COUNT) visits.push(await measureVisit(browser, bypassesProxy ? serverUrl : url));
      report.add(`From ${host} ${network}, the page takes typing`, visits.map(({ renderedMs }) => renderedMs), "ms");
      report.add(`From ${host} ${network}, the first reply`, visits.map(({ repliedMs }) => repliedMs), "ms", limit);
      if (bytesPerSecond < Infinity) report.add(`From ${host}, the visit transfers`, [counter.bytes / VISIT_COUNT / 1e6], "MB", 3);
    }
  }
  report.print(`A first visit in Chromium ${browser.version()}, medians`);
});
