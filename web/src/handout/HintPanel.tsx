import { useEffect, useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import type { LabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { callEngine, openStep } from "../state.ts";
import { counterexample } from "../verdicts/counterexample.ts";
import { Explanation } from "../verdicts/Verdict.tsx";
import { suggestNextAction } from "./suggestions.ts";

export function HintPanel({ lab }: { lab: LabView }) {
  const [hintNumber, setHintNumber] = useState(0);
  const hints = lab.blocks.filter(({ kind, isHidden }) => kind === "hint" && !isHidden);
  const hint = hints[hintNumber - 1];
  const brokenCheck = counterexample.value?.check;
  // The explanation and the hints share one area.
  useEffect(() => brokenCheck && setHintNumber(0), [brokenCheck]);
  const { text, solved, action } = suggestNextAction(lab);
  return (
    <div class="hint-panel stack">
      <div role="status" class="scrolls" tabIndex={brokenCheck || hint ? 0 : undefined}>
        {brokenCheck && !hint && (
          <div class="callout broken">
            <b>{formatMessage("handout.counterexampleTitle")}</b>
            <Explanation sentences={brokenCheck.explanation.length > 0 ? brokenCheck.explanation : [brokenCheck.message]} onStep={openStep} />
          </div>
        )}
        {hint && !solved && <p class="callout"><b>{formatMessage("handout.hintTitle", { number: hintNumber, total: hints.length })}</b> {hint.translation ?? hint.body}</p>}
      </div>
      <p class={solved ? "callout holds" : ""} aria-live="polite">
        {solved ? <><Icon name="tick" /><b>{text}</b></> : text}
      </p>
      <div class="row">
        {action && <Button variant="primary" onClick={action.run}>{action.title}</Button>}
        {hints.length > 0 && !solved && (
          <Button onClick={() => setHintNumber(hintNumber < hints.length ? hintNumber + 1 : 0)}>
            {!hint ? formatMessage("handout.firstHint") : hintNumber < hints.length ? formatMessage("handout.nextHint") : formatMessage("handout.hideHint")}
          </Button>
        )}
        {lab.hasSolution && <Button onClick={() => callEngine("useSolution", { on: !lab.solution })}>{lab.solution ? formatMessage("handout.useOwnCode") : formatMessage("handout.useSolution")}</Button>}
      </div>
    </div>
  );
}
