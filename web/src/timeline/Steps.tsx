import { Button } from "../controls/Button.tsx";
import type { RaceView, TimelineView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { reportErrors, restoreRun, dockTab, inspectorOpen, mainView } from "../state.ts";
import { Inspector } from "./Inspector.tsx";
import { exportSvg } from "./export.tsx";
import { StepList } from "./StepList.tsx";
import "./timeline.css";
import { Timeline } from "./Timeline.tsx";

/** The run's steps, as a diagram or a list, with a summary of the current step. */
export function Steps() {
  const [view, race] = [engine.timeline.value, engine.race.value];
  if (!view || !race) return <p class="guidance spacious">{formatMessage("timeline.loadingPlaceholder")}</p>;
  if (mainView.value !== "race" && dockTab.value === "timeline") {
    return <p class="guidance spacious">{formatMessage("timeline.editingPlaceholder")}</p>;
  }
  const StepsView = dockTab.value === "list" ? StepList : Timeline;
  return (
    <div class="steps">
      <div class="steps-main">
        <StepsView view={view} position={race.position} />
        <div class="step-summary">
          <StepSummary race={race} />
          {dockTab.value === "timeline" && !inspectorOpen.value && <Legend view={view} />}
          {race.hasChoices && !inspectorOpen.value && <Button title={formatMessage("timeline.choicesTitle")} onClick={() => (inspectorOpen.value = true)}><span aria-hidden="true">◆</span> {formatMessage("timeline.choices")}</Button>}
          {race.position > 0 && <Button variant="quiet" pressed={inspectorOpen.value} onClick={() => (inspectorOpen.value = !inspectorOpen.value)}>{formatMessage("timeline.details")}</Button>}
          {view.length > 0 && <Button variant="quiet" icon="save" label={formatMessage("timeline.exportLabel")} onClick={() => reportErrors(exportSvg())}>SVG</Button>}
        </div>
      </div>
      {inspectorOpen.value && race.position > 0 && <Inspector step={race.position} />}
    </div>
  );
}

function StepSummary({ race: { position, length, stepSummary, hasPrograms, playing } }: { race: RaceView }) {
  const [lastRun] = workspace.runHistory.runs.value;
  if (length === 0 && lastRun) {
    return (
      <p class="muted">
        {formatMessage("timeline.atStart")} <button type="button" class="link" onClick={() => restoreRun(lastRun)}>{formatMessage("timeline.restoreLastRun", { count: lastRun.steps })}</button>
      </p>
    );
  }
  if (length === 0) return <p class="muted">{formatMessage(hasPrograms ? "timeline.noSteps" : "timeline.noCommands")}</p>;
  return (
    <p class="scrolls" tabIndex={0}>
      {stepSummary}
      {position < length && !playing && <span class="muted"> · {formatMessage("timeline.branchHint")}</span>}
    </p>
  );
}

function Legend({ view: { spans, arrows, replications } }: { view: TimelineView }) {
  const hasSpan = (kind: string) => spans.some((span) => span.kind === kind);
  return (
    <span class="legend small muted" aria-hidden="true">
      {hasSpan("watch") && <span class="watch">{formatMessage("timeline.legendWatch")}</span>}
      {hasSpan("multi") && <span class="multi">{formatMessage("timeline.legendMulti")}</span>}
      {hasSpan("in-flight") && <span class="in-flight">{formatMessage("timeline.legendInFlight")}</span>}
      {replications.length > 0 && <span class="replication">{formatMessage("timeline.legendReplication")}</span>}
      {arrows.length > 0 && <span class="conflict">{formatMessage("timeline.legendConflict")}</span>}
    </span>
  );
}
