import { LANGUAGE_TITLES } from "../builder/blocks.ts";
import { Button } from "../controls/Button.tsx";
import type { LabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { flushInputs } from "../pending-input.ts";
import { callEngine } from "../state.ts";

/** Switches the clients between Python and their other language. The lab keeps the code of both. */
export function LanguageSwitch({ lab: { language: current, alternativeLanguage } }: { lab: LabView }) {
  if (!current || !alternativeLanguage) return null;
  const languages = current === "python" ? [alternativeLanguage, current] : [current, alternativeLanguage];
  return (
    <div class="language-switch row small" role="group" aria-label={formatMessage("handout.languageLabel")} title={formatMessage("handout.languageHelp")}>
      <span class="caption">{formatMessage("handout.languageLabel")}</span>
      {languages.map((language) => (
        <Button key={language} variant="quiet" pressed={language === current} onClick={() => (flushInputs(), callEngine("switchLanguage", { language }))}>{LANGUAGE_TITLES[language]}</Button>
      ))}
    </div>
  );
}
