import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { CheckName, isBuiltIn, OmittedChecks, VerdictIcon, listChecksBySeverity } from "./Verdict.tsx";

/** The verdicts of the run in the timeline. */
export function Checks() {
  const checks = engine.race.value?.hasPrograms ? engine.race.value.checks : [];
  if (checks.length === 0) return null;
  return (
    <section class="card checks" aria-label={formatMessage("verdicts.checksTitle")}>
      <div class="card-head">
        <h2 class="caption">{formatMessage("verdicts.checksTitle")}</h2>
      </div>
      <ul class="scrolls" tabIndex={0}>
        {listChecksBySeverity(checks).map((check) => (
          <li key={check.name} class={isBuiltIn(check) && !check.message ? "check compact" : "check"}>
            <VerdictIcon verdict={check.verdict} />
            <div>
              <CheckName {...check} />
              {check.message && <p class={check.verdict === "broken" ? "small bad" : "small muted"}>{check.message}</p>}
            </div>
          </li>
        ))}
        <OmittedChecks checks={checks} />
      </ul>
    </section>
  );
}
