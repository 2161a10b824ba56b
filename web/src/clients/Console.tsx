import { useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Dialog } from "../controls/Dialog.tsx";
import { Menu } from "../controls/Menu.tsx";
import type { TabView } from "../engine/protocol.ts";
import { formatMessage, renderMessage } from "../messages.ts";
import { callEngine, consoleToFocus, getErrorMessage, showTab } from "../state.ts";
import { CommandLine } from "./CommandLine.tsx";
import { Connections } from "./Connections.tsx";
import { Transcript } from "./Transcript.tsx";
import { getInputState, renameConsole } from "./input-state.ts";
import { Pane } from "./Pane.tsx";
import { ScriptEditor } from "./ScriptEditor.tsx";

export function Console({ tab }: { tab: TabView }) {
  const { label } = tab;
  const { scriptOpen } = getInputState(label);
  const [isRenaming, setIsRenaming] = useState(false);
  const isBlocked = tab.state === "blocked" || tab.state === "subscribed";
  const items = [
    { title: formatMessage("clients.rename"), run: () => setIsRenaming(true) },
    ...(tab.state === "running-script" ? [] : [{ title: formatMessage("clients.reconnect"), description: formatMessage("clients.reconnectDescription"), run: () => callEngine("reconnect", { label }) }]),
    { title: formatMessage("clients.close"), run: () => callEngine("closeConsole", { label }) },
  ];
  function focusInput({ target }: MouseEvent) {
    if (getSelection()?.isCollapsed && !(target as Element).closest("button, textarea")) consoleToFocus.value = label;
  }
  return (
    <Pane
      tab={tab}
      actions={
        <>
          {isBlocked && <Button title={formatMessage("clients.stopWaitingTitle")} onClick={() => callEngine("reconnect", { label })}>{formatMessage("clients.stopWaiting")}</Button>}
          <Button variant="quiet" icon="server" title={formatMessage("clients.scriptTitle")} pressed={scriptOpen.value} onClick={() => (showTab(label), (scriptOpen.value = !scriptOpen.value))}>{formatMessage("clients.script")}</Button>
          <Menu variant="quiet" icon="more" label={formatMessage("clients.moreActions", { label })} items={items} />
        </>
      }
    >
      <Transcript tab={tab} placeholder={renderMessage("clients.consolePlaceholder", { example: <code>SET name Ada</code>, help: <code>HELP</code> })} onClick={focusInput}>
        <CommandLine tab={tab} isBlocked={isBlocked} />
      </Transcript>
      {scriptOpen.value && <ScriptEditor label={label} />}
      <Connections tab={tab} />
      {isRenaming && <RenameDialog label={label} onClose={() => setIsRenaming(false)} />}
    </Pane>
  );
}

function RenameDialog({ label, onClose }: { label: string; onClose(): void }) {
  const [name, setName] = useState(label);
  const [errorMessage, setErrorMessage] = useState("");
  async function submitName() {
    const newLabel = name.trim();
    try {
      if (newLabel !== label) await renameConsole(label, newLabel);
      onClose();
      showTab(newLabel);
      consoleToFocus.value = newLabel;
    } catch (error) {
      setErrorMessage(getErrorMessage(error));
    }
  }
  return (
    <Dialog title={formatMessage("clients.renameTitle", { label })} onClose={onClose}>
      <div class="row">
        <label class="field">
          {formatMessage("clients.name")}
          <input
            autofocus
            value={name}
            onFocus={(event) => event.currentTarget.select()}
            onInput={(event) => (setName(event.currentTarget.value), setErrorMessage(""))}
            onKeyDown={(event) => event.key === "Enter" && !event.isComposing && submitName()}
          />
        </label>
        <Button variant="primary" onClick={submitName}>{formatMessage("clients.rename")}</Button>
      </div>
      <p role="alert" class="bad">{errorMessage}</p>
    </Dialog>
  );
}
