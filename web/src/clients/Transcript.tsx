import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../controls/Icon.tsx";
import { memo } from "../controls/memo.ts";
import { type Entry, MAX_WINDOW, type TabView, type TextPage } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { reportErrors, openStep } from "../state.ts";

/** The initial number of rendered entries. A program's pane is small, and is redrawn at every step. */
const [CONSOLE_ENTRY_COUNT, PROGRAM_ENTRY_COUNT] = [60, 24];

let fetchedEntryCount = CONSOLE_ENTRY_COUNT;

interface TranscriptProps {
  tab: TabView;
  /** Shown while the transcript is empty. */
  placeholder: ComponentChildren;
  onClick?(event: MouseEvent): void;
  children?: ComponentChildren;
}

/** A client's commands and replies. Like a terminal, it follows the latest unless it has been scrolled back. */
export function Transcript({ tab, placeholder, onClick, children }: TranscriptProps) {
  const { entries = [], earlierCount = 0 } = tab.detail ?? {};
  const [entryLimit, setEntryLimit] = useState(tab.console ? CONSOLE_ENTRY_COUNT : PROGRAM_ENTRY_COUNT);
  const visibleEntries = entries.slice(-entryLimit);
  const hiddenCount = earlierCount + entries.length - visibleEntries.length;

  function showEarlierEntries() {
    const newLimit = Math.min(MAX_WINDOW, entryLimit * 4);
    setEntryLimit(newLimit);
    if (newLimit > fetchedEntryCount) engine.setViewport({ entries: (fetchedEntryCount = newLimit) });
  }

  return (
    <div
      class={`transcript scrolls ${tab.console ? "interactive" : "compact"}`}
      tabIndex={tab.console ? undefined : 0}
      onClick={onClick}
      onKeyDown={({ target, currentTarget }) => target instanceof HTMLTextAreaElement && currentTarget.scrollTo({ top: 0 })}
    >
      <div>
        {entries.length === 0 && <p class="small muted">{placeholder}</p>}
        {hiddenCount > 0 && entryLimit < MAX_WINDOW && <button type="button" class="link small muted" onClick={showEarlierEntries}>{formatMessage("clients.showEarlier")}</button>}
        {hiddenCount > 0 && entryLimit === MAX_WINDOW && <p class="small muted">{formatMessage("clients.transcriptTruncated", { count: MAX_WINDOW })}</p>}
        <div role="log" aria-label={formatMessage("clients.transcriptLabel", { label: tab.label })} aria-live={tab.console ? "polite" : "off"}>
          {visibleEntries.map((entry) => <TranscriptEntry key={`${entry.id} ${entry.step}`} label={tab.label} {...entry} />)}
        </div>
        {children}
      </div>
    </div>
  );
}

const TranscriptEntry = memo(({ label, ...entry }: { label: string } & Entry) => {
  const [continuation, setContinuation] = useState<TextPage | undefined>(undefined);
  const { causeStep } = entry;
  if (entry.kind === "abort") {
    return (
      <p class="callout broken">
        <Icon name="warning" />
        {entry.text}{" "}
        {!!causeStep && <button type="button" class="link" onClick={() => openStep(causeStep)}>{formatMessage("clients.showCause")}</button>}
      </p>
    );
  }
  const offset = (continuation ?? entry).nextOffset;
  async function readNextPage(pageOffset: number) {
    const page = await reportErrors(engine.call("readEntry", { label, entry: entry.id, offset: pageOffset }));
    if (page) setContinuation({ text: (continuation?.text ?? "") + page.text, nextOffset: page.nextOffset });
  }
  return (
    <>
      <pre class={`line-${entry.kind}`}>
        {entry.kind === "command" && <span class="prompt">{entry.prompt || ">"} </span>}
        {entry.text}
        {continuation?.text}
        {!!offset && <> <button type="button" class="link" onClick={() => readNextPage(offset)}>{formatMessage("clients.showMore")}</button></>}
      </pre>
      {entry.hint && <p class="callout">{entry.hint}</p>}
    </>
  );
});
