import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createInitialState } from "../../src/engine/saved.ts";
import { callEngine, waitUntilReady } from "../support/engine.ts";
import { resolveRepositoryPath, runTxlab } from "../support/host.ts";

interface Run {
  schedule: string[];
  trace: string[];
  checks: { name: string; verdict: string }[];
  clients: { roundTrips: number; bytes: number; aborts: number }[];
}

const samples = resolveRepositoryPath("engine/explore/testdata");
const labs = [
  resolveRepositoryPath("web/tests/engine/fixtures/unspecified.md"),
  ...readdirSync(samples).flatMap((name) => (name.endsWith(".md") ? `${samples}/${name}` : [])),
];

test("the same lab and seed give the same trace natively and in Chromium", async ({ page }) => {
  test.slow();
  await page.goto("/");
  await waitUntilReady(page);
  expect(labs.length).toBeGreaterThan(5);
  for (const path of labs) {
    for (const seed of [1, 4_000_000_000]) {
      const native = JSON.parse(runTxlab("run", path, "--json", "--seed", String(seed))) as Run;
      await callEngine(page, "open", { ...createInitialState(readFileSync(path, "utf8")), seed });
      await callEngine(page, "play", { stepsPerSecond: 0 });
      await page.waitForFunction(() => !txlab.engine.race.value?.playing);

      const { actions } = await callEngine(page, "export", { solutions: true });
      expect(actions, path).toEqual(native.schedule);
      const { steps } = await callEngine(page, "getTimeline", { offset: 0, count: 2000 });
      for (const [i, { reply, status }] of steps.entries()) {
        // The terminal cuts a reply sooner.
        if (status !== "fault") expect(native.trace[i], path).toContain(reply.slice(0, 40));
      }
      const checks = await page.evaluate(() => txlab.engine.race.value?.checks);
      expect(checks, path).toMatchObject(native.checks.map(({ name, verdict }) => ({ name, verdict })));
      const { clients } = await callEngine(page, "getCosts", { roundTripMs: 0 });
      expect(clients, path).toMatchObject(native.clients.map(({ roundTrips, bytes, aborts }) => ({ roundTrips, bytesSent: bytes, aborts })));
    }
  }
});
