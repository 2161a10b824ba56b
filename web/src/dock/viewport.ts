import { computed, signal } from "@preact/signals";
import { textScale } from "../state.ts";

const windowSize = signal({ width: innerWidth, height: innerHeight });
addEventListener("resize", () => (windowSize.value = { width: innerWidth, height: innerHeight }));

/** The multi-column layout with under 38 rem of height, as with projector text on a laptop. */
export const isShortViewport = computed(() => {
  const pixelsPerRem = (16 * textScale.value) / 100;
  return windowSize.value.width >= 58 * pixelsPerRem && windowSize.value.height < 38 * pixelsPerRem;
});
