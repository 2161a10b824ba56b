import { Button } from "../controls/Button.tsx";
import type { SampleView } from "../engine/protocol.ts";
import { formatMessage, formatNumber, renderMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, showInterleaving, startSample } from "../state.ts";
import { Outcome } from "./Outcome.tsx";

export function summarizeSample({ broken, runs }: SampleView): string {
  return broken === 0 ? formatMessage("verdicts.sampleHolds", { count: runs }) : formatMessage("verdicts.sampleBroken", { broken, count: runs });
}

export function Histogram() {
  const sample = engine.sample.value;
  if (!sample || sample.state === "idle") {
    return <p class="guidance spacious">{renderMessage("verdicts.samplePlaceholder", { button: <b>{formatMessage("dock.sample")}</b> })}</p>;
  }
  const { state, stale, buckets, runs } = sample;
  const maxRunCount = Math.max(1, ...buckets.map((bucket) => bucket.runs));
  return (
    <div class="report histogram scrolls" tabIndex={0}>
      <div class={`callout result-summary row ${stale ? "" : sample.broken > 0 ? "broken" : "pending"}`}>
        {stale && <b>{formatMessage("verdicts.sampleStale")}</b>}
        <b>{summarizeSample(sample)}</b>
        <span class="small muted">{sample.broken === 0 ? formatMessage("verdicts.sampleNoProof") : formatMessage("verdicts.selectBar")}</span>
        <span class="row push">
          {state === "running" && <progress aria-label={formatMessage("verdicts.sampleProgress")} value={runs} max={sample.requestedRuns} />}
          {state === "running" && <Button onClick={() => callEngine("cancelSample")}>{formatMessage("verdicts.cancel")}</Button>}
          {state !== "running" && stale && <Button onClick={startSample}>{formatMessage("verdicts.sampleAgain")}</Button>}
        </span>
      </div>
      <ul aria-label={formatMessage("verdicts.histogramLabel")}>
        {buckets.map(({ outcome, runs: count }) => (
          <li key={outcome.index}>
            <Outcome outcome={outcome} disabled={stale} onOpen={() => showInterleaving(engine.call("openBucket", { index: outcome.index }))}>
              <span class="bar-track">
                <span class={outcome.broken.length > 0 ? "bar broken" : "bar"} style={{ width: `${(80 * count) / maxRunCount}%` }} />
                <b>{formatNumber(count)}</b>
              </span>
            </Outcome>
          </li>
        ))}
      </ul>
      {sample.otherRuns > 0 && <p class="small muted">{formatMessage("verdicts.rareOutcomes", { count: sample.otherRuns })}</p>}
    </div>
  );
}
