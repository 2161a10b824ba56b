import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, dialog, shortcutsEnabled, showTab, startSearch, applyAction, togglePlayback } from "../state.ts";

interface Shortcut {
  keys: string;
  label: string;
  description: string;
  run(key: string): unknown;
}

function stepClient(key: string): void {
  const tab = engine.tabs.peek()?.tabs[Number(key) - 1];
  if (!tab) return;
  showTab(tab.label);
  const step = tab.actions.find(({ kind }) => kind === "send");
  if (step) applyAction(step);
}

export const SHORTCUTS: Shortcut[] = [
  { keys: "123456789", label: "1 … 9", description: formatMessage("shell.shortcutClient"), run: stepClient },
  { keys: "s", label: "S", description: formatMessage("shell.shortcutStep"), run: () => engine.race.peek()?.canStep && callEngine("step") },
  { keys: "b", label: "B", description: formatMessage("shell.shortcutBack"), run: () => engine.race.peek()?.position && callEngine("back") },
  { keys: "r", label: "R", description: formatMessage("shell.shortcutPlay"), run: () => engine.race.peek()?.hasPrograms && togglePlayback() },
  { keys: "c", label: "C", description: formatMessage("shell.shortcutSearch"), run: () => engine.race.peek()?.hasPrograms && startSearch() },
  { keys: "?", label: "?", description: formatMessage("shell.shortcutHelp"), run: () => (dialog.value = "settings") },
];

export function onShortcut(event: KeyboardEvent): void {
  if (!shortcutsEnabled.peek() || event.ctrlKey || event.metaKey || event.altKey || event.key.length > 1) return;
  const inputSelector = 'input:not([type="range"]), textarea, select, .editor, dialog, .menu';
  if (event.target instanceof Element && event.target.closest(inputSelector)) return;
  const key = event.key.toLowerCase();
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run(key);
}
