import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { LabProblems } from "../builder/LabProblems.tsx";
import { moveFocusByArrowKey } from "../controls/arrow-keys.ts";
import { Button } from "../controls/Button.tsx";
import { getLaneClass } from "../controls/ClientName.tsx";
import { useWidth } from "../controls/hooks.ts";
import { Icon, type IconName } from "../controls/Icon.tsx";
import { Menu } from "../controls/Menu.tsx";
import { isShortViewport } from "../dock/viewport.ts";
import type { ClientState, TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { addConsole, getNodeName, nodeCount, recentTabs, showTab } from "../state.ts";
import { createPersistentSignal } from "../storage/preferences.ts";
import { layOutPanes, formatGridColumns, isListingBesideClients } from "./layout.ts";
import "./clients.css";
import { Console } from "./Console.tsx";
import { Program } from "./Program.tsx";

/** With more tabs, the side-by-side button shows only its icon. */
const MAX_TABS_WITH_BUTTON_TEXT = 4;

/** The consoles that accept input while the engine loads. */
const INITIAL_TABS = ["A", "B"].map((label, lane): TabView => ({ label, lane, console: true, state: "ready", status: "", dirty: false, actions: [], inFlight: [], cutFrom: [] }));

const STATE_ICONS: Partial<Record<ClientState, IconName>> = {
  sleeping: "clock",
  blocked: "clock",
  "running-script": "server",
  stalled: "pause",
  returned: "tick",
  crashed: "bolt",
  raised: "warning",
};

const sideBySide = createPersistentSignal<boolean>("side-by-side", true);

export function Clients() {
  const paneArea = useRef<HTMLDivElement>(null);
  const availableWidth = useWidth(paneArea);
  const tabs = engine.tabs.value?.tabs ?? INITIAL_TABS;
  const groups = layOutPanes(tabs, engine.lab.value, recentTabs.value, sideBySide.value ? availableWidth : 0);
  const labels = groups.flatMap((group) => group.tabs.map(({ label }) => label));
  useLayoutEffect(() => engine.setViewport({ tabs: labels }), [JSON.stringify(labels)]);
  return (
    <>
      <div class="tab-bar">
        <TabStrip tabs={tabs} visibleLabels={labels} />
        <AddConsoleButton />
        {tabs.length > 1 && (
          <span class="push side-by-side">
            <Button variant="quiet" icon="split" label={formatMessage("clients.sideBySide")} pressed={sideBySide.value} onClick={() => (sideBySide.value = !sideBySide.value)}>{tabs.length <= MAX_TABS_WITH_BUTTON_TEXT && formatMessage("clients.sideBySide")}</Button>
          </span>
        )}
      </div>
      <LabProblems />
      <div class={isListingBesideClients(groups, availableWidth) ? "panes beside" : "panes"} ref={paneArea} style={{ gridTemplateColumns: formatGridColumns(groups) }}>
        {groups.map(({ tabs: [firstTab, ...otherTabs], blocks: [block, ...scripts] }) =>
          block ? <Program key={firstTab.block} block={block} scripts={scripts} copies={[firstTab, ...otherTabs]} /> : <Console key={firstTab.label} tab={firstTab} />,
        )}
        {tabs.length === 0 && <p class="guidance">{engine.lab.value?.problems.length ? formatMessage("clients.fixErrors") : formatMessage("clients.noClients")}</p>}
      </div>
    </>
  );
}

function TabStrip({ tabs, visibleLabels }: { tabs: TabView[]; visibleLabels: string[] }) {
  const [focusedLabel, setFocusedLabel] = useState("");
  const tabStopLabel = tabs.some(({ label }) => label === focusedLabel) ? focusedLabel : visibleLabels[0];
  return (
    <div class="tab-strip" role="toolbar" aria-label={formatMessage("clients.tabsLabel")} onKeyDown={moveFocusByArrowKey}>
      {tabs.map((tab) => {
        const icon = tab.dirty ? "warning" : STATE_ICONS[tab.state];
        const state = tab.dirty ? formatMessage("clients.watchConflict") : tab.status;
        return (
          <button
            key={tab.label}
            type="button"
            class={`client-tab ${getLaneClass(tab.lane)}`}
            aria-pressed={visibleLabels.includes(tab.label)}
            tabIndex={tab.label === tabStopLabel ? 0 : -1}
            title={state}
            onFocus={() => setFocusedLabel(tab.label)}
            onClick={() => showTab(tab.label)}
          >
            {tab.console && <Icon name="console" />}
            {tab.label}
            {icon && <Icon name={icon} />}
            {isShortViewport.value && tab.state === "ready" && tab.next && !visibleLabels.includes(tab.label) && <code aria-hidden="true">{tab.next}</code>}
          </button>
        );
      })}
    </div>
  );
}

function AddConsoleButton() {
  const servers = nodeCount.value;
  if (servers <= 1) return <Button variant="quiet" icon="plus" label={formatMessage("clients.addConsole")} onClick={() => addConsole()}><span class="if-room">{formatMessage("clients.console")}</span></Button>;
  const items = Array.from({ length: servers }, (_, index) => ({ title: formatMessage("clients.onServer", { node: getNodeName(index + 1) }), run: () => addConsole(index + 1) }));
  return <Menu variant="quiet" icon="plus" label={formatMessage("clients.addConsole")} items={items}><span class="if-room">{formatMessage("clients.console")}</span></Menu>;
}
