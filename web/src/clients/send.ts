import { engine, workspace } from "../session.ts";
import { getErrorMessage, showTab } from "../state.ts";
import { waitUntil } from "../wait-until.ts";
import { getInputState } from "./input-state.ts";

let startupQueue = Promise.resolve();

/** The lab that opens may not have the console that received input during loading. */
async function ensureConsole(label: string): Promise<void> {
  await waitUntil(() => workspace.openCount.value > 0 || engine.status.value.phase === "failed");
  if (engine.tabs.peek()?.tabs.some((tab) => tab.label === label)) return;
  await engine.call("addConsole", { label });
  showTab(label);
}

/** Sends lines from a console. rest is the unterminated last line of a paste, which is already in the input. Rejected lines go back there too. */
export async function sendCommands(label: string, text: string, rest = ""): Promise<void> {
  const inputState = getInputState(label);
  const { draft, commandError, queuedLines, history } = inputState;
  commandError.value = engine.notice.value = "";
  try {
    if (workspace.openCount.peek() === 0 || queuedLines.peek().length > 0) {
      queuedLines.value = [...queuedLines.peek(), text];
      const consoleReady = startupQueue.then(() => ensureConsole(label));
      startupQueue = consoleReady.catch(() => {});
      await consoleReady.finally(() => (queuedLines.value = queuedLines.peek().slice(1)));
    }
    const { sent, unsent } = await engine.call("sendCommands", { label, text, rest });
    if (draft.value.startsWith(rest)) draft.value = unsent + draft.value.slice(rest.length);
    // The last command of a paste joins the history entry of the others.
    const entry = sent && sent === inputState.pasteRemainder ? `${history.pop()}\n${sent}` : sent;
    if (entry && entry !== history.at(-1)) history.push(entry);
    inputState.pasteRemainder = sent && unsent;
  } catch (error) {
    draft.value = draft.value ? `${text}\n${draft.value}` : text;
    commandError.value = getErrorMessage(error);
  }
}
