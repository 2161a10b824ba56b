import { render } from "preact";
import "./theme.css";
import "./controls/controls.css";
import { languagePack, requestedLanguage } from "./language.ts";
import { formatMessage } from "./messages.ts";
import { startSession, workspace } from "./session.ts";
import { App } from "./shell/App.tsx";
import { dialog } from "./state.ts";
import { site } from "./storage/site.ts";

void startSession().then((isFirstVisit) => {
  if (isFirstVisit && site.labs.length > 1 && !workspace.embedded) dialog.value ??= "library";
  if (languagePack.language !== requestedLanguage) workspace.notice.value ||= formatMessage("shell.languageUnavailable");
  return undefined;
});
render(<App />, document.getElementById("app") ?? document.body);
