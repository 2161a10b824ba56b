import { useRef, useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Dialog } from "../controls/Dialog.tsx";
import { Checkbox } from "../controls/fields.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { getErrorMessage } from "../state.ts";

export function Share({ onClose }: { onClose(): void }) {
  const [solutions, setSolutions] = useState(false);
  const [embed, setEmbed] = useState(false);
  const [copyStatus, setCopyStatus] = useState("");
  const linkInput = useRef<HTMLInputElement>(null);
  const result = useAsyncResult(() => {
    setCopyStatus("");
    return workspace.createShareLink({ solutions, embed }).then(
      (link) => ({ link, problem: "" }),
      (error: unknown) => ({ link: "", problem: getErrorMessage(error) }),
    );
  }, [solutions, embed]);

  async function copyLink() {
    linkInput.current?.select();
    try {
      await navigator.clipboard.writeText(result?.link ?? "");
      setCopyStatus(formatMessage("shell.copied"));
    } catch {
      setCopyStatus(formatMessage("shell.copyFailed"));
    }
  }

  return (
    <Dialog title={formatMessage("shell.shareDialog")} onClose={onClose}>
      <p>{formatMessage("shell.shareDescription")}</p>
      <div class="row share">
        <input ref={linkInput} readOnly aria-label={formatMessage("shell.link")} value={result?.link ?? ""} onFocus={(event) => event.currentTarget.select()} />
        <Button variant="primary" disabled={!result?.link} onClick={copyLink}>{formatMessage("shell.copy")}</Button>
      </div>
      {engine.lab.value?.hasSolution && <Checkbox label={formatMessage("shell.includeSolution")} value={solutions} onChange={setSolutions} />}
      <Checkbox label={formatMessage("shell.embedOption")} value={embed} onChange={setEmbed} />
      <p role="status" class={result?.problem ? "bad" : "muted"}>{result?.problem || copyStatus}</p>
    </Dialog>
  );
}
