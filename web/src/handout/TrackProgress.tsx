import { Button } from "../controls/Button.tsx";
import { formatMessage } from "../messages.ts";
import { workspace } from "../session.ts";
import { reportErrors } from "../state.ts";
import { getProgress, isSolved } from "../storage/progress.ts";
import { formatTrackTitle, listTrackLabs, site } from "../storage/site.ts";
import { currentLesson } from "./progress.ts";

/** The open lesson's track, with a segment for each lesson. Beside plain consoles, it is the track to continue with. */
export function TrackProgress() {
  const lesson = currentLesson.value;
  const firstUnsolved = site.labs.find((lab) => !isSolved(lab));
  const shownLesson = lesson ?? firstUnsolved;
  const labs = shownLesson ? listTrackLabs(shownLesson) : [];
  if (!shownLesson || labs.length < 2 || workspace.embedded) return null;
  return (
    <div class="track-progress small">
      <b>{formatTrackTitle(shownLesson)}</b>
      <span class="muted push">{formatMessage("handout.trackProgress", { solved: labs.filter(isSolved).length, total: labs.length })}</span>
      {!lesson && (
        <Button variant="quiet" onClick={() => reportErrors(workspace.openLesson(shownLesson.name))}>
          {formatMessage(site.labs.some(isSolved) ? "handout.continueTrack" : "handout.beginTrack")}
        </Button>
      )}
      <div class="segments" aria-hidden="true">
        {labs.map((lab) => <span key={lab.name} class={`${getProgress(lab)} ${lab === lesson ? "current" : ""}`} />)}
      </div>
    </div>
  );
}
