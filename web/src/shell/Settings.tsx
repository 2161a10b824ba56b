import { Dialog } from "../controls/Dialog.tsx";
import { Checkbox, Select } from "../controls/fields.tsx";
import { type Language, LANGUAGE_NAMES, languagePack, switchLanguage } from "../language.ts";
import { formatMessage } from "../messages.ts";
import { shortcutsEnabled, textScale, theme } from "../state.ts";
import { downloadFile } from "../storage/files.ts";
import { SHORTCUTS } from "./shortcuts.ts";

const LICENCES_FILE = "THIRD-PARTY-NOTICES.txt";

const TYPING_KEYS = [
  ["Tab", formatMessage("shell.keyComplete")],
  ["↑ ↓", formatMessage("shell.keyHistory")],
  ["Shift+Enter", formatMessage("shell.keyNewline")],
  ["Ctrl+C", formatMessage("shell.keyInterrupt")],
  ["Ctrl+Enter", formatMessage("shell.keySubmit")],
];

export function Settings({ onClose }: { onClose(): void }) {
  return (
    <Dialog title={formatMessage("shell.settings")} onClose={onClose}>
      <div class="row spaced">
        <Select label={formatMessage("shell.language")} value={languagePack.language} onChange={switchLanguage} options={Object.entries(LANGUAGE_NAMES) as [Language, string][]} />
        <Select label={formatMessage("shell.theme")} value={theme.value} onChange={(name) => (theme.value = name)} options={[["auto", formatMessage("shell.themeAuto")], ["light", formatMessage("shell.themeLight")], ["dark", formatMessage("shell.themeDark")]]} />
        <Select label={formatMessage("shell.textSize")} value={textScale.value} onChange={(scale) => (textScale.value = scale)} options={[[100, formatMessage("shell.textNormal")], [120, formatMessage("shell.textLarge")], [140, formatMessage("shell.textProjector")]]} />
      </div>
      <h3 class="caption">{formatMessage("shell.globalKeys")}</h3>
      <KeyList keys={SHORTCUTS.map(({ label: shown, description }) => [shown, description])} />
      <Checkbox label={formatMessage("shell.enableShortcuts")} value={shortcutsEnabled.value} onChange={(on) => (shortcutsEnabled.value = on)} />
      <h3 class="caption">{formatMessage("shell.typingKeys")}</h3>
      <KeyList keys={TYPING_KEYS} />
      <p class="small muted">{formatMessage("shell.about")} {formatMessage("shell.translationNote")} <Licences /></p>
    </Dialog>
  );
}

/** A site has a separate licences file, and the single-file build embeds it. */
function Licences() {
  const text = document.querySelector<HTMLTemplateElement>("#txlab-notices")?.content.textContent;
  if (!text) return <a href={LICENCES_FILE} target="_blank">{formatMessage("shell.licences")}</a>;
  return <button type="button" class="link" onClick={() => downloadFile(LICENCES_FILE, "text/plain", text)}>{formatMessage("shell.licences")}</button>;
}

function KeyList({ keys }: { keys: string[][] }) {
  return (
    <dl class="key-list">
      {keys.map(([key, description]) => (
        <div key={key}>
          <dt><kbd class="chip">{key}</kbd></dt>
          <dd>{description}</dd>
        </div>
      ))}
    </dl>
  );
}
