import { Button } from "../controls/Button.tsx";
import { FileButton } from "../controls/FileButton.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Tabs } from "../controls/Tabs.tsx";
import { getLabTitle } from "../format.ts";
import { currentLesson } from "../handout/progress.ts";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { dialog, handoutVisible, mainView } from "../state.ts";
import { documents } from "../storage/documents.ts";
import { menuTitle } from "../storage/site.ts";
import { openOrImportFile } from "./open-file.ts";

export function Header() {
  const title = getLabTitle(engine.lab.value);
  const lessonNumber = currentLesson.value?.number;
  return (
    <header class="header">
      <h1 class="brand">
        <svg viewBox="0 0 20 20" aria-hidden="true">
          <path class="lane-0" d="M2 6h4c4 0 4 8 8 8h4" />
          <path class="lane-1" d="M2 14h4c4 0 4-8 8-8h4" />
        </svg>
        txlab
      </h1>
      <Button variant="quiet" icon="sidebar" label={formatMessage("shell.toggleHandout")} pressed={handoutVisible.value} onClick={() => (handoutVisible.value = !handoutVisible.value)} />
      {!workspace.embedded && (
        <button type="button" class="button picker" aria-haspopup="dialog" onClick={() => (dialog.value = "library")}>
          <span class="muted">{menuTitle}</span>
          <b>{lessonNumber ? `${lessonNumber}. ${title}` : title}</b>
          <Icon name="down" />
        </button>
      )}
      <Tabs label={formatMessage("shell.views")} panel="stage" selected={mainView} titles={[["race", formatMessage("shell.runView")], ["build", formatMessage("shell.buildView")], ["text", formatMessage("shell.textView")]]} />
      <div class="row push files">
        {!workspace.embedded && <SaveStatus />}
        {!workspace.embedded && <FileButton variant="quiet" accept=".md,.markdown,.txt,.json" title={formatMessage("shell.openTitle")} onSelect={openOrImportFile}>{formatMessage("shell.open")}</FileButton>}
        <Button variant="quiet" title={formatMessage("shell.saveTitle")} onClick={saveFile}>{formatMessage("shell.save")}</Button>
        <Button variant="quiet" title={formatMessage("shell.shareTitle")} onClick={() => (dialog.value = "share")}>{formatMessage("shell.share")}</Button>
        {!workspace.embedded && <Button variant="quiet" icon="sliders" label={formatMessage("shell.settings")} onClick={() => (dialog.value = "settings")} />}
      </div>
    </header>
  );
}

async function saveFile(): Promise<void> {
  if (!(await workspace.saveFile())) engine.notice.value = formatMessage("shell.nothingToSave");
}

function SaveStatus() {
  const hasUnsaved = documents.value.some(({ isUnsaved }) => isUnsaved);
  const current = documents.value.find(({ id }) => id === workspace.autosave.documentId.value);
  const isOnlyInBrowser = current !== undefined && current.savedAt > (current.exportedAt ?? 0);
  return (hasUnsaved || isOnlyInBrowser) && (
    <button type="button" class={`link small save-status ${hasUnsaved ? "bad" : "muted"}`} onClick={() => (dialog.value = "library")}>
      {formatMessage(hasUnsaved ? "shell.notSaved" : "shell.onlyInBrowser")}
    </button>
  );
}
