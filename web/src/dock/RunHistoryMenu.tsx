import { computed } from "@preact/signals";
import { Button } from "../controls/Button.tsx";
import { Menu } from "../controls/Menu.tsx";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { restoreRun } from "../state.ts";
import type { PastRun } from "../storage/sidecar.ts";

const MAX_LISTED_FAULTS = 4;
const MAX_ACTION_LENGTH = 60;

/** A string, so that the menu is not rebuilt at each step: a past run may have a million actions. */
const faultPattern = computed(() => `^(${engine.race.value?.faultKinds.join("|")}):`);

function summarizeRun({ actions, ending }: PastRun, pattern: RegExp): string {
  const faults = actions.values().filter((action) => pattern.test(action)).take(MAX_LISTED_FAULTS).toArray();
  return [faults.length > 0 && formatMessage("dock.runFaults", { faults: faults.join(", "), count: faults.length }), ending && formatMessage("dock.runEnding", { ending })].filter(Boolean).join(" ");
}

/** Two runs with the same summary also show the first action in which they differ. */
const menuItems = computed(() => {
  const runs = workspace.runHistory.runs.value;
  const summaries = runs.map((run) => summarizeRun(run, new RegExp(faultPattern.value)));
  return runs.map((run, index) => {
    const similarRuns = runs.filter((other, otherIndex) => other !== run && other.steps === run.steps && summaries[otherIndex] === summaries[index]);
    const divergence = Math.max(-1, ...similarRuns.map((other) => run.actions.findIndex((action, position) => action !== other.actions[position])));
    const action = run.actions[divergence]?.slice(0, MAX_ACTION_LENGTH);
    const description = action ? `${formatMessage("dock.runDivergence", { number: divergence + 1, action })} ${summaries[index]}` : summaries[index];
    return { title: formatMessage("dock.restoreRun", { count: run.steps }), description, run: () => restoreRun(run) };
  });
});

/** It is disabled when empty and never hidden, so that the controls beside it do not move. */
export function RunHistoryMenu() {
  const props = { variant: "quiet", icon: "history", label: formatMessage("dock.runHistoryLabel"), children: formatMessage("dock.runHistory") } as const;
  return menuItems.value.length > 0 ? <Menu {...props} items={menuItems.value} /> : <Button {...props} disabled onClick={() => {}} />;
}
