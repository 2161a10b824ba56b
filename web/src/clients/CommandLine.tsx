import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAsyncResult } from "../controls/hooks.ts";
import { Icon } from "../controls/Icon.tsx";
import { type Assistance, MAX_TYPED_BYTES, type TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { reportErrors, callEngine, consoleToFocus } from "../state.ts";
import { getInputState } from "./input-state.ts";
import { sendCommands } from "./send.ts";

const COMPLETION_PAGE_SIZE = 12;
const MAX_HINT_LENGTH = 56;
/** A longer text gets no hint, and scrolls in its field. */
const MAX_ASSISTED_LENGTH = 2000;
/** Safari ends a composition before it reports the Enter that ended it, and gives that key this code. */
const IME_KEY_CODE = 229;

/** Tab cycles through the completions of the text at the first press. */
interface CompletionCycle {
  prefix: string;
  suffix: string;
  assistance: Assistance;
  index: number;
}

function getLastLine(text: string): string {
  return text.slice(text.lastIndexOf("\n") + 1);
}

/** As in redis-cli, a hint shows what comes next and not every option: HELP has them all. */
function truncateHint(hint: string): string {
  return hint.length > MAX_HINT_LENGTH ? `${hint.slice(0, hint.lastIndexOf(" ", MAX_HINT_LENGTH)).trim()} …` : hint.trim();
}

export function CommandLine({ tab, isBlocked }: { tab: TabView; isBlocked: boolean }) {
  const { label } = tab;
  const { draft, commandError, queuedLines, history } = getInputState(label);
  const textarea = useRef<HTMLTextAreaElement>(null);
  const historyCursor = useRef({ offset: 0, unsent: "" });
  const [cycle, setCycle] = useState<CompletionCycle | undefined>(undefined);
  const [dismissed, setDismissed] = useState(false);
  const prompt = tab.detail?.prompt || "txlab>";
  const text = draft.value;
  const assistResult = useAsyncResult(() => (text.trim() && text.length <= MAX_ASSISTED_LENGTH ? engine.call("assistInput", { text: getLastLine(text) }).then((assistance) => ({ text, help: assistance })) : undefined), [text]);
  const assistance = text.trim() && !dismissed ? assistResult?.help : undefined;

  const shouldFocus = consoleToFocus.value === label;
  useLayoutEffect(() => {
    if (!shouldFocus) return;
    textarea.current?.focus();
    consoleToFocus.value = "";
  }, [shouldFocus]);

  function setInput(value: string, cursor?: number) {
    draft.value = value;
    commandError.value = "";
    setCycle(undefined);
    setDismissed(false);
    if (!textarea.current || cursor === undefined) return;
    textarea.current.value = value;
    textarea.current.setSelectionRange(cursor, cursor);
  }

  function submitLines(lines: string, remainder = "") {
    historyCursor.current.offset = 0;
    setInput(remainder, remainder.length);
    if (lines.trim()) void sendCommands(label, lines, remainder);
  }

  function navigateHistory(delta: number) {
    // After a reload, the history is rebuilt from the transcript.
    if (history.length === 0) history.push(...(tab.detail?.entries ?? []).filter(({ kind, nextOffset: more }) => kind === "command" && !more).map((entry) => entry.text));
    const historyOffset = historyCursor.current.offset + delta;
    if (historyOffset < 0 || historyOffset > history.length) return;
    if (historyCursor.current.offset === 0) historyCursor.current.unsent = draft.value;
    historyCursor.current.offset = historyOffset;
    const line = history[history.length - historyOffset] ?? historyCursor.current.unsent;
    setInput(line, line.length);
  }

  async function completeWord({ value, selectionStart }: HTMLTextAreaElement) {
    let nextCycle = cycle && { ...cycle, index: (cycle.index + 1) % cycle.assistance.completions.length };
    if (!nextCycle) {
      const textBeforeCursor = value.slice(0, selectionStart);
      const completionResult = await reportErrors(engine.call("assistInput", { text: getLastLine(textBeforeCursor) }));
      if (!completionResult || draft.value !== value) return;
      // With no completion, the next Tab moves the focus.
      if (completionResult.completions.length === 0) return setDismissed(true);
      nextCycle = { prefix: textBeforeCursor.slice(0, textBeforeCursor.length - completionResult.word.length), suffix: value.slice(selectionStart), assistance: completionResult, index: 0 };
    }
    const isUnique = nextCycle.assistance.completions.length === 1;
    const completedText = `${nextCycle.prefix}${nextCycle.assistance.completions[nextCycle.index]?.text}${isUnique && !nextCycle.suffix ? " " : ""}`;
    setInput(completedText + nextCycle.suffix, completedText.length);
    if (!isUnique) setCycle(nextCycle);
  }

  /** Returns whether the key was handled. */
  function handleKey({ key, shiftKey, ctrlKey }: KeyboardEvent, input: HTMLTextAreaElement): boolean {
    const { value, selectionStart, selectionEnd } = input;
    if (key === "Enter" && !shiftKey) submitLines(value);
    else if (key === "Tab" && !shiftKey && value.trim() && !dismissed) void completeWord(input);
    else if (key === "ArrowUp" && !value.slice(0, selectionStart).includes("\n")) navigateHistory(1);
    else if (key === "ArrowDown" && !value.slice(selectionEnd).includes("\n")) navigateHistory(-1);
    else if (key === "Escape") setDismissed(true);
    else if (key === "l" && ctrlKey) void callEngine("sendCommands", { label, text: "CLEAR" });
    else if (key === "c" && ctrlKey && selectionStart === selectionEnd) {
      if (isBlocked || tab.state === "running-script") void callEngine("reconnect", { label });
      else submitLines("");
    } else return false;
    return true;
  }

  /** As in a terminal, a paste's terminated lines are sent and its last line stays in the input. */
  function handlePaste(event: ClipboardEvent, { value, selectionStart, selectionEnd }: HTMLTextAreaElement) {
    const pastedText = event.clipboardData?.getData("text").replaceAll("\r\n", "\n") ?? "";
    // Rejected text returns to the input, which cannot render this much. It is still on the clipboard.
    const isTooLong = pastedText.length > MAX_TYPED_BYTES;
    if (isTooLong || pastedText.includes("\n")) event.preventDefault();
    if (isTooLong) commandError.value = formatMessage("clients.pasteTooLarge", { megabytes: MAX_TYPED_BYTES >> 20 });
    if (isTooLong || !pastedText.includes("\n")) return;
    const combinedText = value.slice(0, selectionStart) + pastedText;
    submitLines(combinedText.slice(0, combinedText.lastIndexOf("\n")), getLastLine(combinedText) + value.slice(selectionEnd));
  }

  return (
    <>
      {queuedLines.value.map((line, index) => (
        <pre key={index} class="line-command">
          <span class="prompt">{prompt} </span>
          {line} <span class="line-note">{formatMessage("clients.waitingForEngine")}</span>
        </pre>
      ))}
      <div class="command-line">
        <span class="prompt">{prompt}</span>
        <div class="command-field">
          <pre aria-hidden="true">
            {text.slice(0, MAX_ASSISTED_LENGTH)}
            <span>{assistResult?.text === text && assistance?.hint ? `${text.endsWith(" ") ? "" : " "}${truncateHint(assistance.hint)}` : " "}</span>
          </pre>
          <textarea
            ref={textarea}
            rows={1}
            aria-label={formatMessage("clients.commandLabel", { label })}
            spellcheck={false}
            autocapitalize="off"
            autocomplete="off"
            enterkeyhint="send"
            value={text}
            onInput={(event) => setInput(event.currentTarget.value)}
            onPaste={(event) => handlePaste(event, event.currentTarget)}
            onKeyDown={(event) => event.isComposing || event.keyCode === IME_KEY_CODE || (handleKey(event, event.currentTarget) && event.preventDefault())}
          />
        </div>
      </div>
      <div role="alert">
        {commandError.value && <p class="callout broken"><Icon name="warning" />{commandError.value}</p>}
      </div>
      {assistance && !commandError.value && <Suggestions assistance={cycle?.assistance ?? assistance} selectedIndex={cycle?.index} />}
    </>
  );
}

function Suggestions({ assistance, selectedIndex }: { assistance: Assistance; selectedIndex?: number }) {
  const pageOffset = (selectedIndex ?? 0) - ((selectedIndex ?? 0) % COMPLETION_PAGE_SIZE);
  const visibleCompletions = assistance.word || selectedIndex !== undefined ? assistance.completions.slice(pageOffset, pageOffset + COMPLETION_PAGE_SIZE) : [];
  return (
    <div class="suggestions small muted">
      {visibleCompletions.length > 0 && (
        <p class="row">
          {formatMessage("clients.completionKey")}
          {visibleCompletions.map(({ text }, index) => <code key={text} class="chip" aria-current={pageOffset + index === selectedIndex}>{text}</code>)}
          {assistance.completions.length > pageOffset + visibleCompletions.length && "…"}
        </p>
      )}
      <p>{(selectedIndex !== undefined && assistance.completions[selectedIndex]?.summary) || assistance.summary}</p>
    </div>
  );
}
