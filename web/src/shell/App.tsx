import { effect } from "@preact/signals";
import { Builder } from "../builder/Builder.tsx";
import { TextView } from "../builder/TextView.tsx";
import { Clients } from "../clients/Clients.tsx";
import { Dock } from "../dock/Dock.tsx";
import { Grading } from "../grading/Grading.tsx";
import { Sidebar } from "../handout/Sidebar.tsx";
import { Keys } from "../keys/Keys.tsx";
import { translateTitle } from "../language.ts";
import { engine, workspace } from "../session.ts";
import { dialog, handoutVisible, mainView, nodeCount, textScale, theme } from "../state.ts";
import { site } from "../storage/site.ts";
import { Announcer } from "../verdicts/Announcer.tsx";
import { Checks } from "../verdicts/Checks.tsx";
import { DropZone } from "./DropZone.tsx";
import { restoreFocusOnRemoval } from "./focus.ts";
import { Header } from "./Header.tsx";
import { Library } from "./Library.tsx";
import { Notices } from "./Notices.tsx";
import { Settings } from "./Settings.tsx";
import { Share } from "./Share.tsx";
import "./shell.css";
import { onShortcut } from "./shortcuts.ts";

const MAIN_VIEWS = { race: Clients, build: Builder, text: TextView };
const DIALOGS = { library: Library, share: Share, settings: Settings, grading: Grading };

effect(() => {
  const { style } = document.documentElement;
  style.colorScheme = theme.value === "auto" ? "" : theme.value;
  style.fontSize = `${textScale.value}%`;
});
effect(() => {
  document.title = [translateTitle(engine.lab.value?.title ?? ""), (!site.course && site.title) || "txlab"].filter(Boolean).join(" · ");
});
addEventListener("keydown", onShortcut);
restoreFocusOnRemoval();

export function App() {
  const View = MAIN_VIEWS[mainView.value];
  const OpenDialog = dialog.value && DIALOGS[dialog.value];
  // Each lab remounts the panels, except the first, which keeps what was typed while it loaded.
  const labKey = Math.max(1, workspace.openCount.value);
  return (
    <div class="app">
      <Header />
      <main key={labKey} class={handoutVisible.value ? "with-handout" : ""}>
        <Sidebar />
        <div class="main-column">
          <Notices />
          <div class={nodeCount.value > 1 ? "main-row with-topology" : "main-row"} style={{ "--node-count": nodeCount.value }}>
            <div class="stage" id="stage" role="tabpanel" aria-labelledby={`stage-${mainView.value}`}>
              <View />
            </div>
            <div class="rail">
              <Keys />
              <Checks />
            </div>
          </div>
          <Dock />
        </div>
        <Announcer />
      </main>
      {OpenDialog && <OpenDialog onClose={() => (dialog.value = undefined)} />}
      {!workspace.embedded && <DropZone />}
    </div>
  );
}
