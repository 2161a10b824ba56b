import { Button } from "../controls/Button.tsx";
import { Menu } from "../controls/Menu.tsx";
import { createActionItem } from "../dock/action-item.ts";
import type { ActionView, ProgramView, TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { applyAction, inspectorOpen, showTimeline } from "../state.ts";
import { Connections } from "./Connections.tsx";
import { Transcript } from "./Transcript.tsx";
import { Listing, type ListingProps } from "./Listing.tsx";
import { Pane } from "./Pane.tsx";

/** A longer next command would push a pane's status out of view. The tooltip has all of it. */
const MAX_COMMAND_LENGTH = 72;

/** One block's code, and under it the clients that run it. */
export function Program(props: ListingProps) {
  return (
    <>
      <Listing {...props} />
      <div class="copies">{props.copies.map((tab) => <ClientPane key={tab.label} tab={tab} />)}</div>
    </>
  );
}

function ClientPane({ tab }: { tab: TabView }) {
  const program = tab.detail?.program;
  const stepAction = tab.actions.find(({ primary }) => primary);
  const stepTitle = stepAction?.title ?? formatMessage("clients.step");
  const faults = tab.actions.filter(({ fault }) => fault);
  return (
    <Pane
      tab={tab}
      actions={
        <>
          {faults.length > 0 && <Menu icon="bolt" label={formatMessage("clients.faultLabel", { label: tab.label })} items={faults.map(createActionItem)}><span class="if-room">{formatMessage("clients.fault")}</span></Menu>}
          <Button variant="client" icon="step" label={formatMessage("clients.stepLabel", { action: stepTitle, label: tab.label })} disabled={!stepAction} onClick={() => stepAction && applyAction(stepAction)}>{stepTitle}</Button>
        </>
      }
    >
      {program && <ProgramStatus tab={tab} program={program} />}
      <Transcript tab={tab} placeholder={["returned", "crashed", "raised"].includes(tab.state) ? formatMessage("clients.noCommands") : formatMessage("clients.programPlaceholder")}>
        {!!program?.output.length && (
          <div class="output">
            <p class="caption">{formatMessage("clients.output")}</p>
            <pre>{program.output.join("\n")}</pre>
          </div>
        )}
      </Transcript>
      <Connections tab={tab} />
      <SecondaryActions tab={tab} />
    </Pane>
  );
}

/** The requests in flight, the cut links, and the actions that are neither faults nor the client's next step. */
function SecondaryActions({ tab: { label, actions, inFlight, cutFrom } }: { tab: TabView }) {
  const secondaryActions = actions.filter(({ fault, primary }) => !fault && !primary);
  if (secondaryActions.length + inFlight.length + cutFrom.length === 0) return null;

  function takeAction(action: ActionView) {
    applyAction(action);
    if (action.kind !== "choose") return;
    // Its only purpose is its choices, which are in the step's details.
    showTimeline();
    inspectorOpen.value = true;
  }

  return (
    <div class="secondary-actions row small">
      {inFlight.length > 0 && <span class="caption">{formatMessage("clients.inFlight")}</span>}
      {inFlight.map((command, index) => <code key={index} class="chip" title={command}>{command}</code>)}
      {cutFrom.length > 0 && <span class="bad">{formatMessage("clients.cutFrom", { nodes: cutFrom.join(", ") })}</span>}
      {secondaryActions.map((action) => (
        <Button key={action.kind} label={formatMessage("clients.actionLabel", { action: action.title, label })} title={action.help} onClick={() => takeAction(action)}>{action.title}</Button>
      ))}
    </div>
  );
}

function ProgramStatus({ tab, program }: { tab: TabView; program: ProgramView }) {
  const nextCommand = tab.state === "ready" && tab.next;
  const [caption, text] = nextCommand ? [formatMessage("clients.next"), nextCommand] : program.error ? [formatMessage("clients.error"), program.error] : tab.state === "returned" ? [formatMessage("clients.result"), program.result] : [formatMessage("clients.status"), tab.status];
  return (
    <div class={`program-status row scrolls ${tab.state}`} role="group" aria-label={formatMessage("clients.statusLabel", { label: tab.label })} tabIndex={0}>
      <p><span class="caption">{caption}</span> <code title={nextCommand || undefined}><b>{nextCommand && text.length > MAX_COMMAND_LENGTH ? `${text.slice(0, MAX_COMMAND_LENGTH)}…` : text}</b></code></p>
      {program.locals.map(({ name, value }, index) => <code key={index} class="chip" title={formatMessage("clients.localVariable")}>{name} = {value}</code>)}
    </div>
  );
}
