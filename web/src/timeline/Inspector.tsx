import { Button } from "../controls/Button.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import type { StepDetail } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { getNodeName, inspectorOpen } from "../state.ts";
import { Choices } from "./Choices.tsx";

/** The details of one step: its command and reply, its nested commands, and its changes to keys. */
export function Inspector({ step }: { step: number }) {
  const detail = useAsyncResult(() => engine.call("inspectStep", { step }), [step, engine.timeline.value]);
  return (
    <section class="inspector scrolls" aria-label={formatMessage("timeline.detailsLabel")} tabIndex={0}>
      <Button variant="quiet" icon="cross" label={formatMessage("timeline.closeDetails")} onClick={() => (inspectorOpen.value = false)} />
      {detail && <StepDetails {...detail} />}
    </section>
  );
}

function StepDetails({ step, command, reply, inner, changes, changeCount, replyUnread, choices, missedWrites }: StepDetail) {
  return (
    <>
      <pre><span class="caption">{formatMessage("timeline.stepNumber", { step: step.step })}</span> <b>{command || step.text || step.name}</b></pre>
      {choices.length > 0 && <Choices step={step.step} choices={choices} />}
      {missedWrites.length > 0 && (
        <div class="missed-writes">
          <p class="caption">{formatMessage("timeline.missedWrites", { node: getNodeName(step.server) })}</p>
          <ul>{missedWrites.map((write, index) => <li key={index}><code class="bad">{write}</code></li>)}</ul>
        </div>
      )}
      {inner.length > 0 && (
        <ol class="inner" aria-label={formatMessage("timeline.nestedCommands")}>
          {inner.map((nestedCommand, index) => (
            <li key={index} style={{ paddingLeft: `${nestedCommand.depth - 1}rem` }}>
              <code>{nestedCommand.command} <span class={nestedCommand.failed ? "bad" : "muted"}>→ {nestedCommand.reply}</span></code>
            </li>
          ))}
          {step.innerCount > inner.length && <li class="muted">{formatMessage("timeline.omittedCommands", { count: step.innerCount - inner.length })}</li>}
        </ol>
      )}
      {changes.length === 0 && <p class="small muted">{formatMessage("timeline.noChanges")}</p>}
      <ul aria-label={formatMessage("timeline.changes")}>
        {changes.map(({ key, event, before, after }, index) => (
          <li key={index} class="change">
            <code>{key ? <><b>{key}</b> {before || formatMessage("timeline.noValue")} → {after || formatMessage("timeline.noValue")}</> : event}</code>
            {key && <span class="small muted"> {event}</span>}
          </li>
        ))}
        {changeCount > changes.length && <li class="muted">{formatMessage("timeline.omittedChanges", { count: changeCount - changes.length })}</li>}
      </ul>
      {reply && <pre><span class="caption">{formatMessage(replyUnread ? "timeline.unreadReply" : "timeline.reply")}</span>{reply.includes("\n") ? "\n" : " "}{reply}</pre>}
    </>
  );
}
