import { expect, type Page, test } from "@playwright/test";
import { callEngine, getKeys, getLastEntry, getNotice, openSource, sendCommand, waitUntilReady } from "../support/engine.ts";

async function openConsoles(page: Page): Promise<void> {
  await page.goto("/");
  await openSource(page, "");
  await sendCommand(page, "A", "CONFIG SET busy-reply-threshold 50\nSET kept 1");
}

function runScript(page: Page, script: string): Promise<void> {
  return callEngine(page, "evalScript", { label: "A", script, keys: "", args: "" });
}

/** The same worker still answers, and the data is as it was. */
async function expectEngineToRespond(page: Page): Promise<void> {
  expect([await sendCommand(page, "B", "GET kept"), await getNotice(page)]).toEqual(['"1"', ""]);
}

const MEMORY = /memory|too large|too long/;
const DEPTH = /stack overflow|too many|too complex|nest/;

const TERMINATING_SCRIPTS: [name: string, script: string, reply: RegExp][] = [
  ["a string that doubles", "local s='x' while true do s=s..s end", MEMORY],
  ["a huge string.rep", "return #string.rep('x',2^31-2)", MEMORY],
  ["endless new tables", "local t={} for i=1,1e9 do t[i]={name=i} end", MEMORY],
  ["a memory bomb inside pcall", "return {pcall(function() local s='x' while true do s=s..s end end)}", MEMORY],
  ["a date as an index", "local t={} t[20240101]=7 return t[20240101]", /^\(integer\) 7$/],
  ["match('.*') on a long string", "return #string.rep('a',1e6):match('.*')", /^\(integer\) 1000000$/],
  ["endless recursion", "local function f() return 1+f() end return f()", DEPTH],
  ["recursion through pcall", "local function f() local ok,e=pcall(f) error(e,0) end f()", DEPTH],
  ["recursion through a metamethod", "local t=setmetatable({},{__index=function(t,k) return t[k]+1 end}) return t.x", DEPTH],
  ["recursion through gsub", "local function f() return (('a'):gsub('a',f)) end return f()", DEPTH],
  ["nested coroutines", "local function f() return coroutine.wrap(f)() end return f()", DEPTH],
  ["a deep expression", `return ${"(".repeat(50_000)}1${")".repeat(50_000)}`, DEPTH],
  ["a long chain of operators", `local a=1 return a${"+a".repeat(50_000)}`, /^\(integer\) 50001$|too many|too complex/],
  ["a deep pattern", "return #string.rep('a',1e5):match(string.rep('a?',1e5))", /^\(integer\) 100000$|too complex/],
  ["deep JSON", "return cjson.decode(string.rep('[',1e5))", DEPTH],
  ["a table that holds itself as a reply", "local t={} t[1]=t return t", /1\) /],
  ["a wide unpack", "return select('#',unpack({},1,1e7))", /too many results/],
  ["sub up to math.huge", "return '<'..('hello'):sub(2,math.huge)..'>'", /^"<(ello)?>"$/],
];

const ENDLESS_SCRIPTS: [name: string, script: string][] = [
  ["an endless loop", "while true do end"],
  ["an endless loop inside pcall", "while true do pcall(function() while true do end end) end"],
  ["an endless loop inside a coroutine", "coroutine.wrap(function() while true do end end)()"],
  ["a runaway pattern", "return string.rep('a',200):find(string.rep('a-',30)..'b')"],
];

test("scripts that would exhaust memory or the stack end with a clear reply", async ({ page }) => {
  test.slow();
  await openConsoles(page);
  for (const [name, script, reply] of TERMINATING_SCRIPTS) {
    await test.step(name, async () => {
      await runScript(page, script);
      await page.waitForFunction(() => txlab.engine.race.value?.scripts.length === 0);
      expect.soft(await getLastEntry(page, "A")).toMatch(reply);
      await expectEngineToRespond(page);
    });
  }
});

test("scripts that never end give BUSY, and can be killed or undone", async ({ page }) => {
  await openConsoles(page);
  for (const [name, script] of ENDLESS_SCRIPTS) {
    await test.step(name, async () => {
      await runScript(page, script);
      expect(await sendCommand(page, "B", "GET kept")).toContain("BUSY");
      expect(await sendCommand(page, "B", "SCRIPT KILL")).toBe("OK");
      await expect.poll(() => getLastEntry(page, "A")).toContain("Script killed");
      await runScript(page, `redis.call('DEL','kept') ${script}`);
      expect(await sendCommand(page, "B", "SCRIPT KILL")).toContain("UNKILLABLE");
      await callEngine(page, "back");
      await expectEngineToRespond(page);
    });
  }
});

test("a program that loops without a command is stopped at its line", async ({ page }) => {
  await page.goto("/");
  await openSource(page, "```lua client spinner\nr:ping()\nwhile true do end\n```\n");
  await callEngine(page, "step");
  const program = await page.evaluate(() => txlab.engine.tabs.value?.tabs[0]?.detail?.program);
  expect(program).toMatchObject({ line: 3, error: expect.stringContaining("instructions") });
});

test("what varies in stock Lua is the same after a replay", async ({ page }) => {
  await openConsoles(page);
  await runScript(page, "local s='' for k in pairs{a=1,b=2,c=3,[{}]=4} do s=s..tostring(k) end return s..math.random(1e9)");
  const liveEntry = await getLastEntry(page, "A");
  await page.reload();
  await waitUntilReady(page);
  expect(await getLastEntry(page, "A")).toBe(liveEntry);
});

test("a worker that has died is started again with all the work", async ({ page }) => {
  await openConsoles(page);
  await page.workers()[0]?.evaluate(() => setTimeout(close));
  await expect.poll(() => getNotice(page)).toContain("It was restarted");
  expect(await sendCommand(page, "A", "INCR kept")).toBe("(integer) 2");
});

test("a worker that crashes in a script comes back at the step before it", async ({ page }) => {
  await openConsoles(page);
  await runScript(page, "redis.call('DEL','kept') while true do end");
  await page.workers()[0]?.evaluate(() => {
    TextDecoder.prototype.decode = () => {
      throw new RangeError("out of memory");
    };
  });
  await expect.poll(() => getNotice(page)).toContain("out of memory");
  await waitUntilReady(page);
  expect(await getKeys(page)).toEqual({ kept: '"1"' });
});

test("a call that hangs the worker is refused, and those behind it still run", async ({ page }) => {
  await page.clock.install();
  await openConsoles(page);
  await callEngine(page, "runClock", { on: false });
  await page.workers()[0]?.evaluate(() => {
    const { encode } = TextEncoder.prototype;
    TextEncoder.prototype.encode = function (text) {
      while (text?.includes("hang"));
      return encode.call(this, text);
    };
  });
  const rejection = callEngine(page, "sendCommands", { label: "A", text: `SET kept ${"hang".repeat(20)}` }).catch((error: Error) => error.message);
  const queuedReply = sendCommand(page, "B", "INCR kept");
  await expect.poll(() => page.clock.runFor(1000).then(() => getNotice(page)), { intervals: [100] }).toContain("without responding");
  expect(await rejection).toContain("That step was not taken");
  expect(await queuedReply).toBe("(integer) 2");
});
