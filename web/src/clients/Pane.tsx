import type { ComponentChildren } from "preact";
import { ClientName, getLaneClass } from "../controls/ClientName.tsx";
import type { TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";

interface PaneProps {
  tab: TabView;
  actions: ComponentChildren;
  children: ComponentChildren;
}

/** The frame of one client, in its colour. */
export function Pane({ tab, actions, children }: PaneProps) {
  return (
    <section class={`card pane ${getLaneClass(tab.lane)}`} aria-label={tab.console ? formatMessage("clients.consoleLabel", { label: tab.label }) : formatMessage("clients.clientLabel", { label: tab.label })}>
      <div class="card-head">
        <h2><ClientName {...tab} /></h2>
        {tab.console && tab.state !== "ready" && <span class="chip">{tab.status}</span>}
        <span class="row push">{actions}</span>
      </div>
      {children}
    </section>
  );
}
