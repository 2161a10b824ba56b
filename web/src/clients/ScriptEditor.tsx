import { useLayoutEffect } from "preact/hooks";
import { Editor } from "../code/Editor.tsx";
import { Problems } from "../code/Problems.tsx";
import { Button } from "../controls/Button.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { getErrorMessage } from "../state.ts";
import { getInputState } from "./input-state.ts";

export function ScriptEditor({ label }: { label: string }) {
  const { script, scriptKeys, scriptArgs, scriptError } = getInputState(label);
  const problems = useAsyncResult(() => engine.call("checkLua", { text: script.value }), [script.value])?.problems ?? [];
  useLayoutEffect(() => void (scriptError.value = ""), [script.value, scriptKeys.value, scriptArgs.value]);
  async function sendScript(loadOnly: boolean) {
    scriptError.value = "";
    await engine.call("evalScript", { label, script: script.value, keys: scriptKeys.value, args: scriptArgs.value, load: loadOnly }).catch((error) => (scriptError.value = getErrorMessage(error)));
  }
  return (
    <div class="script-editor server-side">
      <Editor label={formatMessage("clients.scriptLabel", { label })} syntax="lua" text={script.value} problems={problems} onChange={(text) => (script.value = text)} onSubmit={() => sendScript(false)} />
      <Problems problems={problems} />
      <div role="alert">{scriptError.value && <p class="callout broken small">{scriptError.value}</p>}</div>
      <div class="row">
        <ArgumentsField label="KEYS" draftField={scriptKeys} onSubmit={() => sendScript(false)} />
        <ArgumentsField label="ARGV" draftField={scriptArgs} onSubmit={() => sendScript(false)} />
        <Button variant="primary" title={formatMessage("clients.evalTitle")} onClick={() => sendScript(false)}>EVAL</Button>
        <Button title={formatMessage("clients.loadTitle")} onClick={() => sendScript(true)}>{formatMessage("clients.load")}</Button>
      </div>
    </div>
  );
}

function ArgumentsField({ label, draftField, onSubmit }: { label: string; draftField: { value: string }; onSubmit(): unknown }) {
  return (
    <label class="field">
      <span class="caption">{label}</span>
      <input spellcheck={false} autocapitalize="off" value={draftField.value} onInput={(event) => (draftField.value = event.currentTarget.value)} onKeyDown={(event) => event.key === "Enter" && !event.isComposing && onSubmit()} />
    </label>
  );
}
