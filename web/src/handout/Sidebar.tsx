import { useEffect, useRef } from "preact/hooks";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { handoutVisible, mainView } from "../state.ts";
import { site } from "../storage/site.ts";
import { HintPanel } from "./HintPanel.tsx";
import { Guide } from "./Guide.tsx";
import "./handout.css";
import { LanguageSwitch } from "./LanguageSwitch.tsx";
import { Handout } from "./Handout.tsx";
import { currentLesson } from "./progress.ts";
import { TrackProgress } from "./TrackProgress.tsx";

/** The handout scrolls to such a heading when Build opens. */
const TASK_HEADINGS = new Set(["Fix it", formatMessage("handout.taskHeading")]);

export function Sidebar() {
  const handoutElement = useRef<HTMLDivElement>(null);
  const isBuildView = mainView.value === "build";
  useEffect(() => {
    const taskHeading = isBuildView && [...(handoutElement.current?.querySelectorAll("h3") ?? [])].find(({ textContent }) => TASK_HEADINGS.has(textContent));
    if (taskHeading) handoutElement.current?.scrollTo({ top: taskHeading.offsetTop - taskHeading.offsetHeight / 2 });
  }, [isBuildView]);
  const lab = engine.lab.value;
  return (
    <section class="card sidebar" aria-label={formatMessage("handout.label")} hidden={!handoutVisible.value}>
      {(currentLesson.value || (site.course && !lab?.source && (lab || !location.hash))) && <TrackProgress />}
      {lab && <LanguageSwitch lab={lab} />}
      <div ref={handoutElement} class="prose scrolls" tabIndex={0}>
        {lab?.source ? <Handout lab={lab} /> : !lab && (location.hash || !site.course) ? <p class="muted">{formatMessage("handout.loading")}</p> : <Guide />}
      </div>
      {lab?.source && <HintPanel lab={lab} />}
    </section>
  );
}
