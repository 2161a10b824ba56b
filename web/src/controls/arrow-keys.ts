const ARROW_OFFSETS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Moves the focus among the buttons of a group by the arrow keys, Home and End, and returns the focused button. */
export function moveFocusByArrowKey(event: KeyboardEvent): HTMLButtonElement | undefined {
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const index = buttons.indexOf(event.target as HTMLButtonElement);
  const offset = { ...ARROW_OFFSETS, Home: -index, End: -index - 1 }[event.key];
  if (offset === undefined) return undefined;
  event.preventDefault();
  const targetButton = buttons.at((index + offset) % buttons.length);
  targetButton?.focus();
  return targetButton;
}
