import { computed, effect, signal } from "@preact/signals";
import type { CheckView } from "../engine/protocol.ts";
import { engine } from "../session.ts";
import { handoutVisible, showInterleaving } from "../state.ts";

/** The check whose counterexample is in the timeline. Its explanation is valid only until those steps change. */
export const counterexample = signal<{ check: CheckView; runKey: string } | undefined>(undefined);

/** The first step that the explanation names. The timeline shows it until the position changes. 0 is none. */
export const stepToReveal = signal(0);

computed(() => engine.race.value?.position).subscribe(() => (stepToReveal.value = 0));

function serializeRun(): string {
  const { source, solution, actions } = engine.saved.value;
  return JSON.stringify([source, solution, actions]);
}

effect(() => {
  if (counterexample.value && counterexample.value.runKey !== serializeRun()) [counterexample.value, stepToReveal.value] = [undefined, 0];
});

export async function openCounterexample(check: CheckView, index: number): Promise<void> {
  const firstStep = await showInterleaving(engine.call("openCounterexample", { index }));
  if (!firstStep) return;
  handoutVisible.value = true;
  counterexample.value = { check, runKey: serializeRun() };
  stepToReveal.value = firstStep.step;
}
