import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import { BlockingScripts } from "../dock/BlockingScripts.tsx";
import { formatMessage } from "../messages.ts";
import { pythonProgress } from "../python/download.ts";
import { engine, startSession, workspace } from "../session.ts";
import { storageProblem, storageWarningDismissed } from "../storage/store.ts";

export function Notices() {
  return (
    <div class="notices">
      <Loading />
      <PythonLoading />
      <div role="alert">
        <Failure />
        <Dismissible text={engine.notice.value} onDismiss={() => (engine.notice.value = "")} />
        <Dismissible text={workspace.notice.value} onDismiss={() => (workspace.notice.value = "")} />
        {storageProblem.value && !storageWarningDismissed.value && <Dismissible text={formatMessage(storageProblem.value)} onDismiss={() => (storageWarningDismissed.value = true)} />}
      </div>
      <BlockingScripts />
    </div>
  );
}

function Loading() {
  const status = engine.status.value;
  if (status.phase === "ready" || status.phase === "failed") return null;
  return (
    <label class="callout notice loading">
      {status.phase === "loading" ? formatMessage("shell.loading") : formatMessage("shell.restarting")}
      {status.phase === "loading" ? <progress value={status.fraction} /> : <progress />}
    </label>
  );
}

function PythonLoading() {
  const fraction = pythonProgress.value;
  return fraction !== undefined && (
    <label class="callout notice loading">
      {formatMessage("engine.loadingPython", { megabytes: Math.round(PYTHON_FILE.bytes / 1e6) })}
      {fraction < 1 ? <progress value={fraction} /> : <progress />}
    </label>
  );
}

function Failure() {
  const status = engine.status.value;
  if (status.phase !== "failed") return null;
  return (
    <div class="callout notice broken">
      <Icon name="warning" />
      <p>{status.message} {formatMessage("shell.nothingLost")}</p>
      <Button onClick={startSession}>{formatMessage("shell.retry")}</Button>
    </div>
  );
}

function Dismissible({ text, onDismiss }: { text: string; onDismiss(): void }) {
  return text !== "" && (
    <div class="callout notice">
      <Icon name="warning" />
      <p>{text}</p>
      <Button variant="quiet" icon="cross" label={formatMessage("shell.dismiss")} onClick={onDismiss} />
    </div>
  );
}
