import { Button } from "../controls/Button.tsx";
import { Dialog } from "../controls/Dialog.tsx";
import { Icon } from "../controls/Icon.tsx";
import { translateTitle } from "../language.ts";
import { formatMessage } from "../messages.ts";
import { workspace } from "../session.ts";
import { dialog, mainView, reportErrors } from "../state.ts";
import { getProgress, isSolved } from "../storage/progress.ts";
import { menuTitle, site, type SiteLab } from "../storage/site.ts";
import { DocumentList } from "./DocumentList.tsx";
import newLab from "./new-lab.ts";

/** Everything that can be opened: the site's labs, a new document, and the saved documents. */
export function Library({ onClose }: { onClose(): void }) {
  const lesson = workspace.lesson.value;
  function closeAndOpen(openPromise: Promise<void>) {
    onClose();
    return reportErrors(openPromise);
  }
  return (
    <Dialog wide title={menuTitle} onClose={onClose}>
      <div class="row">
        <p class="muted">{formatMessage("shell.progress", { solved: site.labs.filter(isSolved).length, total: site.labs.length })}</p>
        <span class="push" />
        {lesson && <Button icon="reset" onClick={() => closeAndOpen(workspace.openLesson(lesson, { restart: true }))}>{formatMessage("shell.restartLab")}</Button>}
        <Button icon="console" onClick={() => closeAndOpen(workspace.openSource(""))}>{formatMessage("shell.newConsoles")}</Button>
        <Button icon="plus" onClick={() => closeAndOpen(workspace.openSource(newLab).then(() => void (mainView.value = "build")))}>{formatMessage("shell.newLab")}</Button>
        <Button icon="tick" onClick={() => (dialog.value = "grading")}>{formatMessage("grading.title")}</Button>
      </div>
      <div class={site.course ? "tracks" : ""}>
        {[...Map.groupBy(site.labs, ({ track }) => track)].map(([track, labs], index) => (
          <div key={track}>
            {track && (
              <h3 class="caption row">
                {formatMessage(track)} <span class="push">{formatMessage("handout.trackProgress", { solved: labs.filter(isSolved).length, total: labs.length })}</span>
              </h3>
            )}
            {track && index === 0 && <p class="small muted">{formatMessage("shell.coreDescription")}</p>}
            <ul class="lessons">
              {labs.map((lab) => (
                <li key={lab.name}>
                  <button type="button" class="entry" aria-current={lab.name === lesson} onClick={() => closeAndOpen(workspace.openLesson(lab.name))}>
                    {lab.number && <span class="entry-number">{lab.number}</span>}
                    <span>{translateTitle(lab.title) || lab.name}</span>
                    <ProgressBadge lab={lab} />
                  </button>
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
      <DocumentList onOpen={(id) => closeAndOpen(workspace.openDocument(id))} />
    </Dialog>
  );
}

function ProgressBadge({ lab }: { lab: SiteLab }) {
  const progress = getProgress(lab);
  if (progress === "outdated") return <span class="chip push">{formatMessage("shell.outdated")}</span>;
  return progress === "solved" && (
    <span class="good push">
      <Icon name="tick" />
      <span class="visually-hidden">{formatMessage("shell.solved")}</span>
    </span>
  );
}
