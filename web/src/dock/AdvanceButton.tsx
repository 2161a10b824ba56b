import { useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Dialog } from "../controls/Dialog.tsx";
import type { RaceView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { applyAction, callEngine } from "../state.ts";

/** Moves a race's clock by any allowed duration, or to a boundary that the search tries. */
export function AdvanceButton({ race: { maxAdvanceMs, advanceDisabledReason, actions } }: { race: RaceView }) {
  const [isOpen, setIsOpen] = useState(false);

  function submitDuration(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    setIsOpen(false);
    void callEngine("applyAction", { text: `advance:${Number(new FormData(event.currentTarget).get("duration"))}` });
  }

  return (
    <>
      <Button variant="quiet" title={advanceDisabledReason || formatMessage("dock.advanceTitle")} disabled={maxAdvanceMs === 0} onClick={() => setIsOpen(true)}>{formatMessage("dock.advance")}</Button>
      {isOpen && (
        <Dialog title={formatMessage("dock.advanceLabel")} onClose={() => setIsOpen(false)}>
          <p>{formatMessage("dock.advanceDescription", { limit: maxAdvanceMs })}</p>
          <form class="row spaced" onSubmit={submitDuration}>
            <label class="field">
              {formatMessage("dock.advanceDuration")}
              <input class="wide" name="duration" type="number" required autofocus min={1} max={maxAdvanceMs} defaultValue={String(Math.min(maxAdvanceMs, 1000))} />
            </label>
            <button type="submit" class="button primary">{formatMessage("dock.advance")}</button>
          </form>
          <div class="row spaced">
            {actions.filter(({ kind }) => kind === "advance").map((action) => (
              <Button key={action.action} title={action.help} onClick={() => (setIsOpen(false), applyAction(action))}>{action.title}</Button>
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
