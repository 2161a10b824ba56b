import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { callEngine, openSource, waitUntilReady } from "../support/engine.ts";
import { resolveRepositoryPath } from "../support/host.ts";

/** TXLAB_STRESS sets the number of seeds. Each is some three hundred actions. */
const SEEDS = Number(process.env.TXLAB_STRESS ?? 1);
const ROUNDS = 6;
const ACTIONS = 50;

const flashSale = readFileSync(resolveRepositoryPath("engine/playground/testdata/flash-sale.md"), "utf8");
const sources = ["", flashSale, `${flashSale}\n\`\`\`lua world\ncrashes = 1\ndrops = 1\n\`\`\`\n`, `${flashSale}\n\`\`\`lua check\nif\n\`\`\`\n`];

/** Runs in the page, which draws after each action. */
async function applyRandomActions([seed, count, labs]: readonly [number, number, string[]]): Promise<void> {
  let state = seed;
  const drawInteger = (n: number) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * n);
  const pickRandom = <T>(list: readonly T[]) => list[drawInteger(list.length)] as T;
  const lines = [
    ..."WATCH stock,MULTI,EXEC,DECR stock,SET t 1 PX 30,BLPOP q 0.05,RPUSH q 1,SUBSCRIBE c,PUBLISH c m,SELECT 1,NOPE".split(","),
    'SET "<img src=x>" "=1+1\\x1b[2J\\x00"',
    `EVAL "for i=1,2e5 do end return redis.call('INCR','n')" 0`,
    'GET "',
  ];
  const { engine, workspace } = txlab;
  const pickLabel = () => pickRandom(engine.tabs.value?.tabs ?? [])?.label ?? "";
  const sendRandomCommand = () => engine.call("sendCommands", { label: pickLabel(), text: pickRandom(lines) });
  const takeStep = () => engine.call("step");
  const actions = [
    ...Array<typeof sendRandomCommand>(6).fill(sendRandomCommand),
    ...Array<typeof takeStep>(3).fill(takeStep),
    () => engine.call("applyAction", { text: pickRandom(engine.tabs.value?.tabs.flatMap(({ actions: choices }) => choices) ?? [])?.action ?? "tick" }),
    () => engine.call("back"),
    () => engine.call("seek", { step: drawInteger((engine.race.value?.length ?? 0) + 1) }),
    () => engine.call("addConsole", { label: "" }),
    () => engine.call("addConsole", { label: "" }),
    () => engine.call("closeConsole", { label: pickLabel() }),
    () => engine.call("reconnect", { label: pickLabel() }),
    () => engine.call("play", { stepsPerSecond: 200 }),
    () => (drawInteger(2) ? engine.call("startSearch") : engine.call("cancelSearch")),
    () => (drawInteger(2) ? engine.call("startSample", { runs: 50 }) : engine.call("openOutcome", { index: 0 })),
    () => engine.call("setSource", { text: pickRandom(labs) }),
    async () => {
      const [pastRun] = workspace.sidecar.value.earlier;
      await (pastRun && drawInteger(3) ? workspace.runHistory.restoreRun(pastRun) : engine.call("reset"));
    },
  ];
  const formatSteps = (race: { actions: string[] }) => race.actions.filter((action) => !/^(wait|slice|open|close|rename):/.test(action)).join("\n");
  for (let i = 0; i < count; i++) {
    const previousSteps = formatSteps(engine.saved.value);
    await pickRandom(actions)().catch(() => {}); // many are refused, and that must do no harm either
    const storedRuns = [engine.saved.value, ...workspace.sidecar.value.earlier];
    if (!storedRuns.some((race) => formatSteps(race).startsWith(previousSteps))) throw new Error(`Action ${i} lost these steps: ${previousSteps}`);
    await new Promise(requestAnimationFrame);
  }
}

async function readIdleState(page: Page): Promise<unknown> {
  await callEngine(page, "pause");
  await callEngine(page, "runClock", { on: false });
  await page.waitForFunction(() => {
    const race = txlab.engine.race.value;
    return race?.scripts.length === 0 || (race && race.position < race.length);
  });
  const { steps } = await callEngine(page, "getTimeline", { offset: 0, count: 2000 });
  const views = await page.evaluate(() => {
    const { lab, race, keys } = txlab.engine;
    return [lab.value?.source, race.value?.position, race.value?.checks, keys.value?.total];
  });
  return [steps, views, await callEngine(page, "getCosts", { roundTripMs: 1 })];
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`random actions, reloads and dead workers lose nothing (seed ${seed})`, async ({ page }) => {
    test.slow();
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.goto("/");
    await openSource(page, "");
    await callEngine(page, "runClock", { on: false });
    for (let round = 0; round < ROUNDS; round++) {
      await page.evaluate(applyRandomActions, [seed * ROUNDS + round, ACTIONS, sources] as const);
      await callEngine(page, "advanceClock", { ms: 60 }).catch(() => {}); // refused while programs run
      await callEngine(page, "startSearch").catch(() => {});
      expect(await page.evaluate(() => txlab.engine.notice.value)).not.toContain("engine stopped");
      const liveState = await readIdleState(page);
      if (round % 3 === 1) {
        const [restarted] = [page.waitForEvent("worker"), await page.workers()[0]?.evaluate(() => setTimeout(close))];
        await restarted;
      } else {
        await page.reload();
      }
      await waitUntilReady(page);
      await page.evaluate(() => (txlab.engine.notice.value = ""));
      expect(await readIdleState(page)).toEqual(liveState);
    }
    expect(errors).toEqual([]);
  });
}
