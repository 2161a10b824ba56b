import { Button } from "../controls/Button.tsx";
import { ClientName } from "../controls/ClientName.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Menu } from "../controls/Menu.tsx";
import { createActionItem } from "../dock/action-item.ts";
import type { ActionView, Lane, LinkView, NodeRole, NodeView } from "../engine/protocol.ts";
import { formatMessage, type MessageId, renderMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { addConsole, applyAction, getNodeName } from "../state.ts";
import "./topology.css";

const ROLE_NAMES: Partial<Record<NodeRole, MessageId>> = { primary: "topology.primary", "extra-primary": "topology.extraPrimary", replica: "topology.replica" };

/** A box for each server and replica, under the replication links between them. */
export function Topology({ nodes }: { nodes: NodeView[] }) {
  const actions = engine.race.value?.actions ?? [];
  const links = nodes.flatMap(({ link }, index) => (link ? [{ link, server: index + 1 }] : []));
  // A longer link arches over a shorter one.
  links.sort((a, b) => Math.abs(b.server - b.link.upstream) - Math.abs(a.server - a.link.upstream));
  return (
    <div class="topology" role="group" aria-label={formatMessage("topology.label")}>
      <div class="links node-columns" style={{ "--rows": Math.max(links.length, engine.lab.value?.settings.replicas ?? 0) }} aria-hidden="true">
        {links.map(({ link, server }, row) => <Link key={server} link={link} server={server} row={row} />)}
      </div>
      <div class="node-columns">
        {nodes.map((node, index) => <NodeBox key={index} node={node} server={index + 1} actions={actions.filter(({ server }) => server === index + 1)} />)}
      </div>
    </div>
  );
}

function formatLinkState({ isCut, needsSync, lag }: LinkView): string {
  const state = needsSync ? formatMessage("topology.needsSync") : lag > 0 ? formatMessage("topology.lag", { count: lag }) : formatMessage("topology.inSync");
  return isCut ? formatMessage("topology.cutLink", { state }) : state;
}

function Link({ link, server, row }: { link: LinkView; server: number; row: number }) {
  const columnCount = Math.abs(server - link.upstream) + 1;
  const state = link.isCut ? "cut" : link.needsSync || link.lag > 0 ? "lagging" : "";
  const style = { gridColumn: `${Math.min(server, link.upstream)} / span ${columnCount}`, gridRow: `${row + 1} / -1`, marginInline: `${50 / columnCount}%` };
  return <div class={`replication-link ${state} ${server < link.upstream ? "leftward" : ""}`} style={style}><span>{formatLinkState(link)}</span></div>;
}

function listClientNames(lanes: Lane[]) {
  return lanes.map((lane, index) => <span key={lane.lane}>{index > 0 && ", "}<ClientName {...lane} /></span>);
}

function NodeBox({ node: { role, isOutdated, link, clients, cutClients }, server, actions }: { node: NodeView; server: number; actions: ActionView[] }) {
  const name = getNodeName(server);
  const roleName = ROLE_NAMES[role];
  const nextAction = actions.find(({ fault }) => !fault);
  const items = [...actions.map(createActionItem), { title: formatMessage("topology.openConsole"), run: () => addConsole(server) }];
  return (
    <div class={`node small ${role}`} role="group" aria-label={name}>
      <div class="node-head">
        <p><b>{name}</b> {roleName && <span class="chip">{formatMessage(role === "extra-primary" && isOutdated ? "topology.oldPrimary" : roleName)}</span>}</p>
        <Menu variant="quiet" icon="more" label={formatMessage("topology.actionsLabel", { node: name })} items={items} />
      </div>
      {link && <p class="visually-hidden">{formatMessage("topology.linkSummary", { node: getNodeName(link.upstream), state: formatLinkState(link) })}</p>}
      {clients.length > 0 && <p class="muted" title={formatMessage("topology.clientsTitle")}><Icon name="client" /> {listClientNames(clients)}</p>}
      {cutClients.length > 0 && <p class="bad">{renderMessage("topology.cutClients", { clients: listClientNames(cutClients) })}</p>}
      {nextAction && <Button title={[nextAction.help, ...(link?.pending ?? [])].join("\n")} onClick={() => applyAction(nextAction)}>{nextAction.title}</Button>}
    </div>
  );
}
