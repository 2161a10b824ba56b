import type { Page } from "@playwright/test";
import type { Engine } from "../../src/engine/client.ts";
import type { Method, RequestOf, ResultOf } from "../../src/engine/rpc.ts";
import type { Workspace } from "../../src/storage/workspace.ts";

declare global {
  /** Set by src/session.ts. */
  const txlab: { engine: Engine; workspace: Workspace };
}

/** A page or a frame. */
export type PageOrFrame = Pick<Page, "evaluate" | "waitForFunction">;

/** Waits until the first lab is open and any replay is over. */
export async function waitUntilReady(target: PageOrFrame): Promise<void> {
  await target.waitForFunction(() => {
    if (typeof txlab === "undefined") return false;
    const { engine, workspace } = txlab;
    return workspace.openCount.value > 0 && engine.status.value.phase === "ready" && engine.race.value?.replaying === false;
  });
}

export function callEngine<M extends Method>(
  target: PageOrFrame,
  method: M,
  ...[request]: RequestOf<M> extends void ? [] : [RequestOf<M>]
): Promise<ResultOf<M>> {
  const untypedArguments: [string, unknown] = [method, request];
  return target.evaluate(([name, body]) => txlab.engine.call(name as "setViewport", body as never), untypedArguments) as Promise<ResultOf<M>>;
}

/** Opens a lab's text as new work; an empty one gives the consoles A and B. */
export async function openSource(target: PageOrFrame, source: string): Promise<void> {
  await waitUntilReady(target);
  await target.evaluate((text) => txlab.workspace.openSource(text), source);
}

/** The text of a tab's last entry. */
export function getLastEntry(target: PageOrFrame, label: string): Promise<string | undefined> {
  return target.evaluate(async (name) => {
    const viewport = { entries: 60, server: 0, filter: "", keys: { offset: 0, count: 50 }, follow: true };
    const findTab = () => txlab.engine.tabs.value?.tabs.find((candidate) => candidate.label === name);
    if (!findTab()?.detail) await txlab.engine.call("setViewport", { ...viewport, tabs: [name], timeline: { offset: 0, count: 60 } });
    return findTab()?.detail?.entries.at(-1)?.text;
  }, label);
}

/** Types into a console, waits for the reply, and gives it. */
export async function sendCommand(target: PageOrFrame, label: string, text: string): Promise<string | undefined> {
  await callEngine(target, "sendCommands", { label, text });
  await target.waitForFunction((name) => txlab.engine.tabs.value?.tabs.find((findTab) => findTab.label === name)?.state !== "blocked", label);
  return getLastEntry(target, label);
}

/** The keys on screen, with their values. */
export function getKeys(target: PageOrFrame): Promise<Record<string, string>> {
  return target.evaluate(() => Object.fromEntries(txlab.engine.keys.value?.keys.map(({ name, value }) => [name, value]) ?? []));
}

export function getNotice(target: PageOrFrame): Promise<string> {
  return target.evaluate(() => txlab.engine.notice.value);
}
