import { useState } from "preact/hooks";
import { LabProblems } from "../builder/LabProblems.tsx";
import { Button } from "../controls/Button.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { Pager } from "../controls/Pager.tsx";
import type { SearchView } from "../engine/protocol.ts";
import { formatDuration } from "../format.ts";
import { formatMessage, renderMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, showInterleaving, startSearch } from "../state.ts";
import { openCounterexample } from "./counterexample.ts";
import { Outcome } from "./Outcome.tsx";
import { Explanation, CheckName, describeCheck, isBuiltIn, formatVerdict, OmittedChecks, VerdictIcon, listChecksBySeverity } from "./Verdict.tsx";

const PAGE_SIZE = 20;

export function summarizeSearch({ state, verdict, solution }: SearchView): string {
    if (verdict === "broken") return formatMessage(solution ? "verdicts.solutionBroken" : "verdicts.searchBroken");
  if (state === "running") return formatMessage("verdicts.searching");
  if (verdict === "holds") return formatMessage(solution ? "verdicts.solutionHolds" : "verdicts.searchHolds");
  return state === "cancelled" ? formatMessage("verdicts.searchCancelled") : formatMessage("verdicts.searchIncomplete");
}

export function Search() {
  const search = engine.search.value;
  if (!search || search.state === "idle") {
    return <p class="guidance spacious">{renderMessage("verdicts.searchPlaceholder", { button: <b>{formatMessage("dock.search")}</b> })}</p>;
  }
  const { state, stale, verdict } = search;
  return (
    <div class="report scrolls" tabIndex={0}>
      <div class={`callout result-summary row ${stale ? "" : verdict}`}>
        {stale && <b>{formatMessage("verdicts.searchStale")}</b>}
        {!stale && <VerdictIcon verdict={verdict} />}
        {stale ? <span>{formatMessage("verdicts.staleVerdict", { verdict: formatVerdict(verdict) })}</span> : <b>{summarizeSearch(search)}</b>}
        <span class="small muted" title={formatMessage("verdicts.statesTitle")}>
          {formatMessage("verdicts.statesVisited", { count: search.states, duration: formatDuration(search.elapsedMs) })}
        </span>
        <span class="row push">
          {state === "running" && <progress aria-label={formatMessage("verdicts.searchProgress")} />}
          {state === "running" && <Button onClick={() => callEngine("cancelSearch")}>{formatMessage("verdicts.cancel")}</Button>}
          {state !== "running" && stale && <Button onClick={startSearch}>{formatMessage("verdicts.searchAgain")}</Button>}
        </span>
      </div>
      <div class="stack">
        {!stale && <LabProblems problems={[]} warnings={engine.lab.value?.warnings} />}
        {search.limitMessage && <p>{search.limitMessage}</p>}
        <ul aria-label={formatMessage("verdicts.verdictsLabel")}>
          {listChecksBySeverity(search.checks).map((check) => (
            <li key={check.name} class="check">
              <VerdictIcon verdict={check.verdict} />
              <div>
                <CheckName {...check} />
                {(check.message || isBuiltIn(check)) && <span class={check.verdict === "broken" ? "bad" : check.verdict === "holds" && check.message ? "vacuous" : "muted"}>: {check.message || describeCheck(check)}</span>}
                <Explanation sentences={check.explanation} />
              </div>
              {check.verdict === "broken" && (
                <Button icon="play" title={formatMessage("verdicts.counterexampleTitle")} disabled={stale} onClick={() => openCounterexample(check, search.checks.indexOf(check))}>
                  {formatMessage("verdicts.showCounterexample", { count: check.steps })}
                </Button>
              )}
            </li>
          ))}
          <OmittedChecks checks={search.checks} />
        </ul>
        {search.scope && <p class="small muted">{formatMessage("verdicts.searchScope", { bounds: search.scope })}</p>}
      </div>
      <Outcomes search={search} />
    </div>
  );
}

function Outcomes({ search: { outcomeCount, state, stale, states } }: { search: SearchView }) {
  const [requestedOffset, setOffset] = useState(0);
  const offset = requestedOffset < outcomeCount ? requestedOffset : 0;
  const outcomes = useAsyncResult(() => engine.call("listOutcomes", { offset, count: PAGE_SIZE }), [offset, outcomeCount, state, stale, state === "running" || states])?.outcomes ?? [];
  return (
    <div>
      <h3 class="caption">{state === "running" ? formatMessage("verdicts.outcomeCountSoFar", { count: outcomeCount }) : formatMessage("verdicts.outcomeCount", { count: outcomeCount })}</h3>
      <ul aria-label={formatMessage("verdicts.outcomesLabel")}>
        {outcomes.map((outcome) => (
          <li key={outcome.index}>
            <Outcome outcome={outcome} disabled={stale} onOpen={() => showInterleaving(engine.call("openOutcome", { index: outcome.index }))} />
          </li>
        ))}
      </ul>
      <Pager itemKind="outcomes" offset={offset} size={PAGE_SIZE} total={outcomeCount} onOffsetChange={setOffset} />
    </div>
  );
}
