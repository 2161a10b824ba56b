// How the page's times grow with the size of the job, from the call to the layout that shows its result.
import type { Page } from "@playwright/test";
import type { Method } from "../src/engine/rpc.ts";
import { createInitialState } from "../src/engine/saved.ts";
import { callEngine, sendCommand } from "../tests/support/engine.ts";
import { formatFigure, computeMedian, openLab, printTable, timeWork, withBrowser } from "./support.ts";

const SCALES = [1, 10, 100];
const REPEATS = 9;

const rows = new Map<string, number[]>();

function recordTiming(name: string, elapsedMs: number): void {
  rows.set(name, [...(rows.get(name) ?? []), elapsedMs]);
}

function timeCall(page: Page, method: Method, request: unknown): Promise<number> {
  return page.evaluate(
    async ([name, body]) => {
      const start = performance.now();
      await txlab.engine.call(name as "setViewport", body as never);
      await new Promise((resolve) => txlab.engine.race.subscribe((race) => !race?.replaying && setTimeout(resolve)));
      document.body.getBoundingClientRect();
      return performance.now() - start;
    },
    [method, request],
  );
}

async function repeatCall(count: number, measure: (iteration: number) => Promise<number>): Promise<number> {
  const samplesMs: number[] = [];
  while (samplesMs.length < count) samplesMs.push(await measure(samplesMs.length));
  return computeMedian(samplesMs);
}

/** For each family: what fills a value from Lua's i, and commands that must not slow down as it grows, with their replies. */
const FAMILIES: Record<string, [fill: string, ...commands: [string, RegExp][]]> = {
  keys: ["'SET','key:'..i,i,'EX',9999", ["EXPIRE key:7 9999", /1/], ["SCAN 0 COUNT 10", /key:/], ["DBSIZE", /integer/]],
  strings: ["'APPEND','text','0123456789'", ["SETRANGE text 5 x", /integer/], ["GETBIT text 2", /1/]],
  hashes: ["'HSET','hash',i,i", ["HINCRBY hash 7 1", /integer/], ["HRANDFIELD hash", /"\d+"/]],
  lists: ["'RPUSH','list',i", ["LMOVE list list LEFT RIGHT", /"\d+"/], ["LRANGE list 0 9", /10\)/]],
  sets: ["'SADD','set','m'..i", ["SPOP set", /"m/], ["SCARD set", /integer/]],
  "sorted sets": ["'ZADD','zset',i,i", ["ZINCRBY zset 3 7", /"\d+"/], ["ZRANK zset 500", /integer/]],
  streams: ["'XADD','stream','*','f',i", ["XADD stream * f v", /-\d/], ["XREVRANGE stream + - COUNT 5", /5\)/]],
  "transactions and scripts": ["'SET','other:'..i,i", ["WATCH other:7", /OK/], [`EVAL "return redis.call('INCR','other:7')" 0`, /integer/]],
};

async function measureCommands(page: Page, scale: number): Promise<void> {
  for (const [family, [populateArguments, ...lines]] of Object.entries(FAMILIES)) {
    await callEngine(page, "open", createInitialState(""));
    await sendCommand(page, "A", `EVAL "for i=1,${1000 * scale} do redis.call(${populateArguments}) end" 0`);
    const samplesMs: number[] = [];
    for (const [text, expectedReply] of lines) {
      samplesMs.push(await repeatCall(REPEATS, () => timeCall(page, "sendCommands", { label: "A", text })));
      const actual = (await sendCommand(page, "A", text)) ?? "";
      if (!expectedReply.test(actual)) throw new Error(`${text} answered ${actual}`);
    }
    recordTiming(`The slowest typed command on ${family} (1,000 items)`, Math.max(...samplesMs));
  }
}

function createBlock(info: string, body: string): string {
  return `\`\`\`${info}\n${body}\n\`\`\`\n\n`;
}

async function measureLabs(page: Page, scale: number): Promise<void> {
  const prose = "Some *prose* about a `race`, with a list:\n\n- one\n- two\n\n".repeat(20 * scale);
  const program = "r:set('k', (tonumber(r:get('k')) or 0) + 1)\n".repeat(20 * scale);
  const longSource = `# Long\n\n${prose}${createBlock("lua client a copies=2", program)}`;
  recordTiming("Opening a lab (2 KB of prose and Lua)", await repeatCall(3, (iteration) => timeCall(page, "open", createInitialState(longSource + iteration))));

  const transfers = `for i = 1, ${30 * scale} do
  r:watch("a") local a = tonumber(r:get("a")) or 0
  r:multi() r:set("a", a + copy) r:hincrby("by", me, 1) r:exec()
end`;
  await callEngine(page, "open", createInitialState(createBlock("lua client payer copies=4", transfers)));
  recordTiming("A race of WATCH transactions (720 steps)", await timeWork(page, "play"));
  const steps = 720 * scale;
  recordTiming("Going to any step of it", await repeatCall(REPEATS, (iteration) => timeCall(page, "seek", { step: (iteration * 7919) % steps })));
  recordTiming("Reading any part of its timeline", await repeatCall(REPEATS, (iteration) => timeCall(page, "getTimeline", { offset: (iteration * 7919) % steps, count: 60 })));
  await callEngine(page, "seek", { step: steps });
  const saved = await callEngine(page, "export", { solutions: true });
  if (saved.actions.length !== steps) throw new Error(`the race took ${saved.actions.length} steps`);
  recordTiming("Opening it as saved work", await repeatCall(3, () => timeCall(page, "open", saved)));
  recordTiming("Making a link to it, and opening that", await page.evaluate(followLink));
}

async function followLink(): Promise<number> {
  const [start, previousOpenCount] = [performance.now(), txlab.workspace.openCount.peek()];
  location.href = await txlab.workspace.createShareLink();
  await new Promise((resolve) => txlab.workspace.openCount.subscribe((count) => count > previousOpenCount && resolve(0)));
  await new Promise((resolve) => txlab.engine.race.subscribe((race) => !race?.replaying && resolve(0)));
  return performance.now() - start;
}

await withBrowser(async (browser, url) => {
  for (const scale of SCALES) {
    const page = await openLab(browser, url, "");
    await measureCommands(page, scale);
    await measureLabs(page, scale);
    await page.close();
  }
  const table = Array.from(rows, ([name, times]) => [name, ...times.map(formatFigure)]);
  printTable(`Milliseconds in Chromium ${browser.version()}`, ["What (size at 1x)", ...SCALES.map((scale) => `${scale}x`)], table);
});
