import { useMemo, useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { TextField } from "../controls/fields.tsx";
import { FileButton } from "../controls/FileButton.tsx";
import { Pager } from "../controls/Pager.tsx";
import { formatMessage } from "../messages.ts";
import { workspace } from "../session.ts";
import { getErrorMessage } from "../state.ts";
import { isStoragePersistent } from "../storage/autosave.ts";
import { exportBackup, importBackup } from "../storage/backup.ts";
import { type DocumentInfo, documents, listCopies, readDocument, refreshDocuments, updateMetadata } from "../storage/documents.ts";
import { findSiteLab } from "../storage/site.ts";
import { countSteps, createPreview } from "../storage/summary.ts";

const PAGE_SIZE = 50;
const DATE_FORMAT = { dateStyle: "medium", timeStyle: "short" } as const;

export function DocumentList({ onOpen }: { onOpen(id: string): void }) {
  const [requestedOffset, setOffset] = useState(0);
  const [importStatus, setImportStatus] = useState("");
  const total = documents.value.length;
  const offset = requestedOffset < total ? requestedOffset : 0;
  const hasUnsaved = documents.value.some(({ isUnsaved }) => isUnsaved);
  const importFile = (file: File) => file.text().then((json) => formatMessage("shell.imported", { count: importBackup(json) })).catch(getErrorMessage).then(setImportStatus);
  return (
    <>
      <div class="row">
        <h3 class="caption">{formatMessage("shell.savedWork")}</h3>
        <span class="push" role="status">{importStatus}</span>
        <Button icon="save" onClick={() => (workspace.autosave.save(), exportBackup())}>{formatMessage("shell.exportAll")}</Button>
        <FileButton accept=".json" onSelect={importFile}>{formatMessage("shell.import")}</FileButton>
      </div>
      <p class={hasUnsaved ? "callout" : "muted"}>
        {formatMessage(hasUnsaved ? "shell.storageUnsaved" : isStoragePersistent.value ? "shell.storagePersistent" : "shell.storageEvictable")}
      </p>
      <ul class="documents">
        {documents.value.slice(offset, offset + PAGE_SIZE).map((info) => <DocumentRow key={info.id} info={info} onOpen={() => onOpen(info.id)} />)}
      </ul>
      <Pager offset={offset} size={PAGE_SIZE} total={total} onOffsetChange={setOffset} itemKind="documents" />
    </>
  );
}

function summarizeDocument(info: DocumentInfo): { stepCount: number; preview: string } | undefined {
  try {
    const saved = readDocument(info.id);
    const otherCopy = listCopies(info).find(({ id }) => id !== info.id);
    const referenceSource = findSiteLab(info.lesson)?.source ?? (otherCopy ? readDocument(otherCopy.id).source : "");
    return { stepCount: info.stepCount ?? countSteps(saved), preview: createPreview(saved, referenceSource) };
  } catch {
    return undefined; // opening the document reports the error
  }
}

function DocumentRow({ info, onOpen }: { info: DocumentInfo; onOpen(): void }) {
  const [mode, setMode] = useState<"view" | "rename" | "delete">("view");
  const summary = useMemo(() => summarizeDocument(info), [info.savedAt]);
  const name = info.name || info.title;
  function renameDocument(newName: string) {
    updateMetadata(info.id, { name: newName.trim() });
    refreshDocuments();
    setMode("view");
  }
  return (
    <li>
      {mode === "rename" ? (
        <TextField autoFocus label={formatMessage("shell.documentName")} value={name} onChange={renameDocument} />
      ) : (
        <button type="button" class="entry" aria-current={info.id === workspace.autosave.documentId.value} onClick={onOpen}>
          <span>{name} {info.isUnsaved && <span class="chip bad">{formatMessage("shell.notSaved")}</span>}</span>
          <span class="small muted">{formatMessage("shell.documentSummary", { count: summary?.stepCount ?? 0, date: new Date(info.savedAt).toLocaleString(undefined, DATE_FORMAT) })}</span>
          <code class="muted">{summary?.preview}</code>
        </button>
      )}
      {mode === "view" && <Button variant="quiet" icon="pencil" label={formatMessage("shell.renameDocument", { name })} onClick={() => setMode("rename")} />}
      <Button variant="quiet" icon={mode === "view" ? "trash" : undefined} label={mode === "view" ? formatMessage("shell.deleteDocument", { name }) : undefined} onClick={() => setMode(mode === "view" ? "delete" : "view")}>
        {mode !== "view" && formatMessage(mode === "delete" ? "shell.cancel" : "shell.finishRename")}
      </Button>
      {mode === "delete" && <Button onClick={() => workspace.deleteDocument(info.id)}>{formatMessage("shell.confirmDelete")}</Button>}
    </li>
  );
}
