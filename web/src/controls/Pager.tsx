import { formatMessage } from "../messages.ts";
import { Button } from "./Button.tsx";

const BUTTON_LABELS = {
  outcomes: ["controls.previousOutcomes", "controls.nextOutcomes"],
  documents: ["controls.previousDocuments", "controls.nextDocuments"],
  steps: ["controls.previousSteps", "controls.nextSteps"],
  keys: ["controls.previousKeys", "controls.nextKeys"],
  items: ["controls.previousItems", "controls.nextItems"],
  bytes: ["controls.previousBytes", "controls.nextBytes"],
} as const;

interface PagerProps {
  itemKind: keyof typeof BUTTON_LABELS;
  offset: number;
  size: number;
  total: number;
  onOffsetChange(offset: number): void;
}

export function Pager({ itemKind, offset, size, total, onOffsetChange }: PagerProps) {
  if (total <= size && offset === 0) return null;
  const end = Math.min(total, offset + size);
  const [previousLabel, nextLabel] = BUTTON_LABELS[itemKind];
  return (
    <div class="pager small muted">
      <Button variant="quiet" icon="left" label={formatMessage(previousLabel)} disabled={offset === 0} onClick={() => onOffsetChange(Math.max(0, offset - size))} />
      {formatMessage("controls.pageRange", { first: offset + 1, last: end, total })}
      <Button variant="quiet" icon="right" label={formatMessage(nextLabel)} disabled={end === total} onClick={() => onOffsetChange(end)} />
    </div>
  );
}
