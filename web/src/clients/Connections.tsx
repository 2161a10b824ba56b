import { Icon } from "../controls/Icon.tsx";
import type { ConnectionView, TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { getNodeName, nodeCount } from "../state.ts";

/** A client's transaction state on each server: its watched keys and its queue. */
export function Connections({ tab }: { tab: TabView }) {
  const hasMultipleServers = nodeCount.value > 1;
  const activeConnections = (tab.detail?.connections ?? []).filter(({ watchCount, inMulti, subscriptions }) => watchCount > 0 || inMulti || subscriptions > 0);
  // A program's pane has no space for a placeholder.
  if (activeConnections.length === 0 && !tab.console) return null;
  return (
    <div class="connections small scrolls" role="group" aria-label={formatMessage("clients.connectionsLabel")} tabIndex={activeConnections.length > 0 ? 0 : undefined}>
      {activeConnections.length === 0 && <p class="muted">{formatMessage("clients.noTransaction")}</p>}
      {activeConnections.map((connection) => (
        <div key={connection.server}>
          {hasMultipleServers && <p class="caption">{getNodeName(connection.server)}</p>}
          {connection.watchCount > 0 && <Watches {...connection} />}
          {connection.inMulti && <Queue {...connection} />}
          {connection.subscriptions > 0 && <p>{formatMessage("clients.subscriptionCount", { count: connection.subscriptions })}</p>}
        </div>
      ))}
    </div>
  );
}

function Watches({ watches, watchCount }: ConnectionView) {
  const dirty = watches.find((watch) => watch.dirty);
  return (
    <p class="tokens">
      <span class="caption">WATCH </span>
      {watches.map(({ key, dirty, cause }, index) => (
        <code key={index} class={dirty ? "chip bad" : "chip"} title={cause}>
          <Icon name={dirty ? "warning" : "eye"} /> {key}
        </code>
      ))}
      {watchCount > watches.length && <span>{formatMessage("clients.omittedCount", { count: watchCount - watches.length })}</span>}
      {dirty ? <span class="bad">{formatMessage("clients.execWillAbort", { cause: dirty.cause })}</span> : <span class="muted">{formatMessage("clients.watchUnchanged")}</span>}
    </p>
  );
}

function Queue({ queue, queueLength, queueFailed }: ConnectionView) {
  return (
    <p class="tokens">
      <span class="caption">MULTI </span>
      <span class="muted">{formatMessage("clients.queuedCount", { count: queueLength })}</span>
      {queue.map((command, index) => <code key={index} class="chip">{command}</code>)}
      {queueLength > queue.length && <span>{formatMessage("clients.omittedCount", { count: queueLength - queue.length })}</span>}
      {queueFailed && <span class="bad">{formatMessage("clients.queueFailed")}</span>}
    </p>
  );
}
