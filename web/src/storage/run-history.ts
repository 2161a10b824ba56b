// Runs that left the timeline through Reset, a branch, a loaded schedule or an edit, and can be restored.
import { computed, effect, type Signal } from "@preact/signals";
import type { Engine } from "../engine/client.ts";
import type { Saved } from "../engine/protocol.ts";
import { waitUntil } from "../wait-until.ts";
import type { Sidecar, PastRun } from "./sidecar.ts";

const MAX_PAST_RUNS = 20;
/** The total over all past runs but the latest. */
const MAX_PAST_ACTIONS = 1_000_000;

/** The engine merges and splits these as time passes, so a difference in them loses no user input. */
const CLOCK_ACTION = /^(wait|slice):/;

/** Whether actionList starts with prefix, ignoring clock actions at the end of prefix. */
function isPrefixOf(prefix: string[], actionList: string[]): boolean {
  const divergenceIndex = prefix === actionList ? -1 : prefix.findIndex((action, index) => action !== actionList[index]);
  return divergenceIndex < 0 || prefix.findLastIndex((action) => !CLOCK_ACTION.test(action)) < divergenceIndex;
}

/** The latest first. */
function addRun(runs: PastRun[], dropped: PastRun): PastRun[] {
  // A restored run may have been replayed only in part.
  const latest = runs.find(({ actions, steps }) => steps > dropped.steps && actions.length === dropped.actions.length && isPrefixOf(actions, dropped.actions)) ?? dropped;
  let actionCount = 0;
  const otherRuns = runs.filter(({ actions }) => !isPrefixOf(actions, latest.actions) && (actionCount += actions.length) <= MAX_PAST_ACTIONS);
  return [latest, ...otherRuns].slice(0, MAX_PAST_RUNS);
}

/** The current lab and consoles, with a past run's actions. */
function buildReplayState(current: Saved, { consoles, actions }: PastRun): Saved {
  const addedConsoles = current.consoles.filter((tab) => !consoles.some(({ label }) => label === tab.label));
  return { ...current, consoles: [...consoles, ...addedConsoles.map((tab) => ({ ...tab, number: 0 }))], actions, position: actions.length };
}

export class RunHistory {
  readonly runs = computed(() => this.#sidecar.value.earlier);

  readonly #engine: Engine;
  readonly #sidecar: Signal<Sidecar>;
  #currentRun: PastRun | undefined;

  constructor(engine: Engine, sidecar: Signal<Sidecar>) {
    this.#engine = engine;
    this.#sidecar = sidecar;
    effect(() => this.#trackCurrentRun());
  }

  /** Replays a past run on the current lab. The current run replaces it in the list. */
  async restoreRun(run: PastRun): Promise<void> {
    await this.#engine.call("pause");
    await this.#engine.call("open", buildReplayState(this.#engine.saved.peek(), run));
    await waitUntil(() => !this.#engine.race.value?.replaying);
    // A run that the lab no longer allows stays in the list, in case a later edit allows it.
    if (this.#engine.race.peek()?.length === run.steps) this.#updateRuns((runs) => runs.filter((other) => other !== run));
  }

  #trackCurrentRun(): void {
    const { consoles, actions } = this.#engine.saved.value;
    const { length: steps = 0, position, stepSummary: narration = "" } = this.#engine.race.value ?? {};
    const previous = this.#currentRun;
    this.#currentRun = { consoles, actions, steps, ending: position === steps ? narration : previous?.actions === actions ? previous.ending : "" };
    if (previous?.steps && !isPrefixOf(previous.actions, actions)) this.#updateRuns((runs) => addRun(runs, previous));
  }

  #updateRuns(update: (runs: PastRun[]) => PastRun[]): void {
    const sidecar = this.#sidecar.peek();
    this.#sidecar.value = { ...sidecar, earlier: update(sidecar.earlier) };
  }
}
