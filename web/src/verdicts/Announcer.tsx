import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { summarizeSample } from "./Histogram.tsx";
import { summarizeSearch } from "./Search.tsx";
import { listChecksBySeverity } from "./Verdict.tsx";

/** Announces steps and verdicts to a screen reader, whichever panel is open. Consoles announce their own replies. */
export function Announcer() {
  const [race, search, sample] = [engine.race.value, engine.search.value, engine.sample.value];
  const brokenChecks = listChecksBySeverity(race?.checks ?? []).filter(({ verdict }) => verdict === "broken");
  return (
    <div class="visually-hidden">
      <p role="status">{race?.hasPrograms && !race.playing && race.stepSummary && formatMessage("verdicts.announceStep", { step: race.position, summary: race.stepSummary })}</p>
      <p role="status">
        {brokenChecks.map(({ name, message }) => formatMessage("verdicts.announceBroken", { name, message })).join(" ")}
        {race?.hasPrograms && race.ended && brokenChecks.length === 0 && formatMessage("verdicts.announceHolds")}
      </p>
      <p role="status">{search && search.state !== "idle" && !search.stale && formatMessage("verdicts.announceSearch", { result: summarizeSearch(search) })}</p>
      <p role="status">{sample?.state === "done" && !sample.stale && formatMessage("verdicts.announceSample", { result: summarizeSample(sample) })}</p>
    </div>
  );
}
