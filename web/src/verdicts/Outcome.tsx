import type { ComponentChildren } from "preact";
import type { OutcomeView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { VerdictIcon } from "./Verdict.tsx";

interface OutcomeProps {
  outcome: OutcomeView;
  disabled: boolean;
  onOpen(): unknown;
  children?: ComponentChildren;
}

/** One outcome, as a button that loads an interleaving which reaches it. */
export function Outcome({ outcome: { summary, broken }, disabled, onOpen, children }: OutcomeProps) {
  return (
    <button type="button" class="outcome" title={formatMessage("verdicts.outcomeTitle")} disabled={disabled} onClick={onOpen}>
      {children}
      <VerdictIcon verdict={broken.length > 0 ? "broken" : "holds"} />
      <span>
        <code>{summary}</code>{" "}
        {broken.length > 0 && <span class="small bad">{formatMessage("verdicts.outcomeBreaks", { checks: broken.map((name) => formatMessage("verdicts.quotedName", { name })).join(", ") })}</span>}
      </span>
    </button>
  );
}
