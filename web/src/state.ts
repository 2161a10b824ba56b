// The page's UI state, as opposed to the engine's.
import { computed, effect, signal } from "@preact/signals";
import type { Method, RequestOf } from "./engine/rpc.ts";
import type { ActionView } from "./engine/protocol.ts";
import { engine, workspace } from "./session.ts";
import type { PastRun } from "./storage/sidecar.ts";
import { createPersistentSignal } from "./storage/preferences.ts";

export type MainView = "race" | "build" | "text";
export type DockTab = "timeline" | "list" | "search" | "histogram" | "costs";
export type DialogName = "library" | "share" | "settings" | "grading";

export const theme = createPersistentSignal<string>("theme", "auto");
export const textScale = createPersistentSignal<number>("text-scale", 100);
export const shortcutsEnabled = createPersistentSignal<boolean>("shortcuts", true);
export const stepsPerSecond = createPersistentSignal<number>("speed", 4);

export const mainView = signal<MainView>("race");
export const dockTab = signal<DockTab>("timeline");
export const dialog = signal<DialogName | undefined>(undefined);
export const handoutVisible = signal(true);
/** The step at the position is opened beside the timeline. */
export const inspectorOpen = signal(false);
/** Labels of the selected tabs, most recent first. */
export const recentTabs = signal<string[]>([]);
/** The console that should get the focus once it is mounted. */
export const consoleToFocus = signal(location.hash || window.top !== window ? "" : "A");
/** The line of the file that an editor should go to once it is mounted. */
export const lineToEdit = signal(0);

/** Counts the servers and the replicas. */
export const nodeCount = computed(() => engine.lab.value?.nodeNames.length ?? 1);

export function getNodeName(server: number): string {
  return engine.lab.value?.nodeNames[server - 1] ?? "";
}

effect(() => {
  if (workspace.openCount.value <= 1) return;
  mainView.value = "race";
  dockTab.value = "timeline";
  inspectorOpen.value = false;
  handoutVisible.value = true;
  recentTabs.value = [];
});

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

let lastCallError = "";

// These errors end without any user action: a script returns, or a replay completes.
const blockingActivity = computed(() => `${engine.race.value?.scripts[0]?.killCommand} ${engine.race.value?.replaying}`);
blockingActivity.subscribe(() => {
  if (engine.notice.peek() === lastCallError) engine.notice.value = "";
});

/** Awaits a user action and shows its error, if any. The notice about the previous action is cleared. */
export async function reportErrors<T>(promise: Promise<T>): Promise<T | undefined> {
  engine.notice.value = "";
  try {
    return await promise;
  } catch (error) {
    engine.notice.value = lastCallError = getErrorMessage(error);
    return undefined;
  }
}

/** Makes a call whose result is not needed, and returns whether it succeeded. */
export async function callEngine<M extends Method>(
  method: M,
  ...request: RequestOf<M> extends void ? [] : [RequestOf<M>]
): Promise<boolean> {
  return (await reportErrors(engine.call(method, ...request).then(() => true))) ?? false;
}

export function showTab(label: string): void {
  mainView.value = "race";
  recentTabs.value = [label, ...recentTabs.peek().filter((other) => other !== label)];
}

export function editLine(line: number, view: MainView = "build"): void {
  mainView.value = view;
  lineToEdit.value = line;
}

export function showTimeline(): void {
  mainView.value = "race";
  if (dockTab.peek() !== "list") dockTab.value = "timeline";
}

export function openStep(step: number): void {
  showTimeline();
  inspectorOpen.value = true;
  void callEngine("seek", { step });
}

/** Loads a schedule that the engine has found, and shows it. */
export async function showInterleaving<T>(loadCall: Promise<T>): Promise<T | undefined> {
  const result = await reportErrors(loadCall);
  if (result === undefined) return undefined;
  showTimeline();
  const lane = engine.timeline.peek()?.steps.at(-1)?.lane;
  const lastActiveTab = engine.tabs.peek()?.tabs.find((tab) => tab.lane === lane);
  if (lastActiveTab) showTab(lastActiveTab.label);
  return result;
}

export function applyAction({ action }: ActionView): void {
  void callEngine("applyAction", { text: action });
}

export function restoreRun(run: PastRun): void {
  showTimeline();
  void reportErrors(workspace.runHistory.restoreRun(run));
}

export function togglePlayback(): void {
  showTimeline();
  void (engine.race.peek()?.playing ? callEngine("pause") : callEngine("play", { stepsPerSecond: stepsPerSecond.peek() }));
}

export function startSearch(): void {
  dockTab.value = "search";
  void callEngine("startSearch");
}

export function startSample(): void {
  dockTab.value = "histogram";
  void callEngine("startSample", { runs: 1000 });
}

export async function addConsole(server?: number): Promise<string | undefined> {
  const tab = await reportErrors(engine.call("addConsole", { label: "", server }));
  if (!tab) return undefined;
  showTab(tab.label);
  consoleToFocus.value = tab.label;
  return tab.label;
}
