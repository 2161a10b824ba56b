import { sendCommands } from "../clients/send.ts";
import { Button } from "../controls/Button.tsx";
import { ClientName, getLaneClass } from "../controls/ClientName.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { Icon } from "../controls/Icon.tsx";
import { MAX_WINDOW, type StepView } from "../engine/protocol.ts";
import { formatMessage, type MessageId, renderMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { callEngine, reportErrors, showTab } from "../state.ts";
import { site } from "../storage/site.ts";

const GUIDE_STEPS: { lane: number; command: string; expectedReply?: string; explanation: MessageId }[] = [
  { lane: 0, command: "SET tickets 1", expectedReply: "OK", explanation: "handout.guideSet" },
  { lane: 0, command: "WATCH tickets", expectedReply: "OK", explanation: "handout.guideWatch" },
  { lane: 0, command: "GET tickets", expectedReply: '"1"', explanation: "handout.guideGet" },
  { lane: 0, command: "MULTI", expectedReply: "OK", explanation: "handout.guideMulti" },
  { lane: 0, command: "DECR tickets", expectedReply: "QUEUED", explanation: "handout.guideQueue" },
  { lane: 1, command: "DECR tickets", expectedReply: "0", explanation: "handout.guideConflict" },
  { lane: 0, command: "EXEC", explanation: "handout.guideExec" },
];

interface GuideProgress {
  completedCount: number;
  /** The EXEC, or an earlier step of the guide that got an unexpected reply. */
  finalStep?: StepView;
  /** The current value of the key, once there is a finalStep. */
  tickets?: string;
}

/** It is derived from the timeline, so that a typed command counts and Undo reverts it. */
async function readProgress(position: number): Promise<GuideProgress> {
  const { steps } = await engine.call("getTimeline", { offset: 0, count: Math.min(position, MAX_WINDOW) });
  let completedCount = 0;
  for (const step of steps) {
    const expected = GUIDE_STEPS[completedCount];
    // Command names are case-insensitive, and keys are not.
    if (step.lane !== expected?.lane || step.text.replace(/^\S+/, (name) => name.toUpperCase()) !== expected.command) continue;
    if (step.reply !== expected.expectedReply) {
      const { items } = await engine.call("readKey", { server: 1, db: 0, key: "tickets", offset: 0 });
      return { completedCount: expected.expectedReply ? completedCount : GUIDE_STEPS.length, finalStep: step, tickets: items[0]?.value ?? "(nil)" };
    }
    completedCount++;
  }
  return { completedCount };
}

function getLaneLabel(lane: number): string | undefined {
  const tabs = engine.tabs.value?.tabs;
  return tabs ? tabs.find((tab) => tab.lane === lane)?.label : "AB"[lane];
}

function describeResult({ text, reply, status }: StepView, tickets: string) {
  if (status !== "aborted") return renderMessage("handout.guideUnexpectedReply", { command: <code>{text}</code>, reply: <code>{reply}</code> });
  const conclusion = tickets === '"0"' ? formatMessage("handout.guideSoldOnce") : renderMessage("handout.guideOtherWrites", { value: <code>{tickets}</code> });
  return <><b>{formatMessage("handout.guideAbortedTitle")}</b> {renderMessage("handout.guideAborted", { reply: <code>(nil)</code> })} {conclusion}</>;
}

/** The first race: two consoles, seven commands, one aborted EXEC. */
export function Guide() {
  const position = engine.race.value?.position ?? 0;
  const { completedCount = 0, finalStep, tickets = "" } = useAsyncResult(() => readProgress(position), [position, engine.timeline.value]) ?? {};
  const nextStep = finalStep ? undefined : GUIDE_STEPS[completedCount];
  const label = nextStep && getLaneLabel(nextStep.lane);
  const [firstLab] = site.labs;
  return (
    <>
      <h2>{formatMessage("handout.guideTitle")}</h2>
      <p>{formatMessage("handout.guideIntroduction")}</p>
      <ol class="guide-steps">
        {GUIDE_STEPS.map(({ lane, command }, index) => (
          <li key={index} class={getLaneClass(lane)} aria-current={index === completedCount ? "step" : undefined}>
            <ClientName label={getLaneLabel(lane) ?? "?"} lane={lane} />
            <code>{command}</code>
            {index < completedCount && <span class="good push"><Icon name="tick" /><span class="visually-hidden">{formatMessage("handout.guideStepDone")}</span></span>}
          </li>
        ))}
      </ol>
      <div class={`stack guide-prompt ${getLaneClass(nextStep?.lane ?? -1)}`}>
        <p aria-live="polite">{finalStep ? describeResult(finalStep, tickets) : nextStep && formatMessage(nextStep.explanation)}</p>
        {nextStep && label ? (
          <Button variant="client" icon="play" onClick={() => (showTab(label), sendCommands(label, nextStep.command))}>{formatMessage("handout.guideSend", { command: nextStep.command, label })}</Button>
        ) : finalStep?.status === "aborted" && firstLab && !workspace.embedded ? (
          <Button variant="primary" onClick={() => reportErrors(workspace.openLesson(firstLab.name))}>{formatMessage(site.course ? "handout.startCourse" : "handout.openFirstLab")}</Button>
        ) : (
          <Button icon="reset" onClick={() => (nextStep ? reportErrors(workspace.openSource("")) : callEngine("reset"))}>{formatMessage("handout.guideRestart")}</Button>
        )}
      </div>
    </>
  );
}
