import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Menu } from "../controls/Menu.tsx";
import type { ClockView } from "../engine/protocol.ts";
import { formatDuration } from "../format.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, applyAction } from "../state.ts";
import { createActionItem } from "./action-item.ts";
import { AdvanceButton } from "./AdvanceButton.tsx";

const ADVANCE_MENU_ITEMS = [100, 1000, 10_000, 60_000, 3_600_000].map((ms) => ({ title: formatMessage("dock.advanceBy", { duration: formatDuration(ms) }), run: () => callEngine("advanceClock", { ms }) }));

/** The controls that belong to no client: the clock, the servers and the fault budgets. */
export function SimulationControls() {
  const race = engine.race.value;
  if (!race) return null;
  const faults = race.faultsLeft.join(", ");
  const tickAction = race.actions.find(({ kind }) => kind === "tick");
  const serverItems = race.actions.filter(({ server }) => server).map(createActionItem);
  const otherItems = race.actions.filter((action) => !action.server && action !== tickAction && action.kind !== "advance").map(createActionItem);
  return (
    <div class="row push simulation-controls">
      {faults && <span class="small muted"><Icon name="bolt" /> {formatMessage("dock.faultsLeft", { budgets: faults })}</span>}
      {serverItems.length > 0 && <Menu variant="quiet" icon="server" label={formatMessage("dock.serverActions")} items={serverItems}>{formatMessage("dock.serverActions")}</Menu>}
      {otherItems.length > 0 && <Menu variant="quiet" icon="more" label={formatMessage("dock.otherActions")} items={otherItems} />}
      <span class="small muted clock" title={formatMessage("dock.clockTitle")}>
        <Icon name="clock" /> {formatMessage("common.seconds", { value: (race.clock.nowMs / 1000).toFixed(race.clock.running ? 1 : 3) })}
        {race.clock.realTime && !race.clock.running && !race.clock.paused && <span class="if-wide"> ({formatMessage("dock.clockArmed")})</span>}
      </span>
      {race.clock.realTime ? (
        <ClockControls {...race.clock} />
      ) : (
        <>
          <AdvanceButton race={race} />
          <Button variant="quiet" icon="step" title={tickAction?.title ?? race.tickDisabledReason} disabled={!tickAction} onClick={() => tickAction && applyAction(tickAction)}>{formatMessage("dock.tick")}</Button>
        </>
      )}
    </div>
  );
}

function ClockControls({ paused }: ClockView) {
  return (
    <>
      <Button variant="quiet" icon={paused ? "play" : "pause"} onClick={() => callEngine("runClock", { on: paused })}>{paused ? formatMessage("dock.runClock") : formatMessage("dock.pauseClock")}</Button>
      <Menu variant="quiet" icon="step" label={formatMessage("dock.advanceLabel")} items={ADVANCE_MENU_ITEMS}>{formatMessage("dock.advance")}</Menu>
    </>
  );
}
