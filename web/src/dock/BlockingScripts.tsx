import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import { formatDuration } from "../format.ts";
import { formatMessage, renderMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, getNodeName, nodeCount } from "../state.ts";

export function BlockingScripts() {
  return engine.race.value?.scripts.map(({ server, label, command, elapsedMs, killCommand }) => (
    <div key={server} class="callout notice server-side">
      <Icon name="server" />
      <p>
        <b role="alert">{nodeCount.value > 1 ? formatMessage("dock.scriptBlocksServerNumber", { label, node: getNodeName(server) }) : formatMessage("dock.scriptBlocksServer", { label })}</b>{" "}
        {renderMessage("dock.scriptElapsed", { command: <code>{command}</code>, duration: formatDuration(elapsedMs) })}{" "}
        {killCommand ? renderMessage("dock.scriptKillable", { command: <code>{killCommand}</code> }) : formatMessage("dock.scriptUnkillable")}
      </p>
      <Button icon="back" onClick={() => callEngine("back")}>{formatMessage("dock.undoScript")}</Button>
    </div>
  ));
}
