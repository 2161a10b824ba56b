import { useRef, useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Select } from "../controls/fields.tsx";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { reportErrors, callEngine, showTimeline, startSample, startSearch, stepsPerSecond, togglePlayback } from "../state.ts";
import { RunHistoryMenu } from "./RunHistoryMenu.tsx";

const SPEEDS: [number, string][] = [[1, formatMessage("dock.slow")], [4, formatMessage("dock.normal")], [30, formatMessage("dock.fast")], [0, formatMessage("dock.maximum")]];

function navigateTimeline(method: "reset" | "back" | "step"): void {
  showTimeline();
  void callEngine(method);
}

function setSpeed(speed: number): void {
  stepsPerSecond.value = speed;
  if (engine.race.peek()?.playing) void callEngine("play", { stepsPerSecond: speed });
}

async function convertConsolesToLab(): Promise<void> {
  const lab = await reportErrors(engine.call("convertConsoles"));
  if (lab) await reportErrors(workspace.openSource(lab.text));
}

/** The buttons stay enabled while the lab has an error, because the edit that fixes it may be pending. */
export function Transport({ hasPrograms }: { hasPrograms: boolean }) {
  const { position = 0, length = 0, canStep = false, playing = false } = engine.race.value ?? {};
  return (
    <div class="transport row">
      <Button icon="reset" title={formatMessage("dock.resetTitle")} disabled={length === 0} onClick={() => navigateTimeline("reset")}>{formatMessage("dock.reset")}</Button>
      <Button icon="back" title={formatMessage("dock.backTitle")} disabled={position === 0} onClick={() => navigateTimeline("back")}>{hasPrograms ? formatMessage("dock.back") : formatMessage("dock.undo")}</Button>
      <Button icon="step" title={formatMessage("dock.stepTitle")} disabled={!canStep} onClick={() => navigateTimeline("step")}>{hasPrograms ? formatMessage("dock.step") : formatMessage("dock.redo")}</Button>
      {hasPrograms && (
        <>
          <Button icon={playing ? "pause" : "play"} title={formatMessage("dock.playTitle")} onClick={togglePlayback}>{playing ? formatMessage("dock.pause") : formatMessage("dock.play")}</Button>
          <Select hideLabel label={formatMessage("dock.speed")} value={stepsPerSecond.value} options={SPEEDS} onChange={setSpeed} />
        </>
      )}
      <Scrubber position={position} length={length} />
      <RunHistoryMenu />
      {hasPrograms ? (
        <>
          <Button icon="bars" title={formatMessage("dock.sampleTitle")} onClick={startSample}>{formatMessage("dock.sample")}</Button>
          <Button icon="search" title={formatMessage("dock.searchTitle")} onClick={startSearch}>{formatMessage("dock.search")}</Button>
        </>
      ) : (
        <Button title={formatMessage("dock.convertTitle")} disabled={position === 0} onClick={convertConsolesToLab}>{formatMessage("dock.convert")}</Button>
      )}
    </div>
  );
}

function Scrubber({ position, length }: { position: number; length: number }) {
  const [dragPosition, setDragPosition] = useState<number | undefined>(undefined);
  const targetStep = useRef<number | undefined>(undefined);

  /** At most one seek is in flight, so a fast drag builds no backlog. */
  async function seekToStep(step: number) {
    const isIdle = targetStep.current === undefined;
    setDragPosition((targetStep.current = step));
    if (!isIdle) return;
    for (let sentStep = -1; targetStep.current !== sentStep; ) await callEngine("seek", { step: (sentStep = targetStep.current) });
    setDragPosition((targetStep.current = undefined));
  }

  const text = formatMessage("dock.positionText", { position, length });
  return (
    <div class="scrubber">
      <input type="range" aria-label={formatMessage("dock.position")} aria-valuetext={text} max={length} value={dragPosition ?? position} disabled={length === 0} onInput={(event) => seekToStep(event.currentTarget.valueAsNumber)} />
      <span class="small muted">{engine.race.value?.replaying ? formatMessage("dock.replaying") : text}</span>
    </div>
  );
}
