// Hidden lines of an editor. Unlike a fold, a hidden range does not open when the cursor or a click reaches it.
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { formatMessage } from "../messages.ts";

/** The first line and the last. */
export type LineRange = [number, number];

class PlaceholderWidget extends WidgetType {
  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "chip muted", textContent: formatMessage("code.hidden") });
  }
}

const HIDDEN_DECORATION = Decoration.replace({ widget: new PlaceholderWidget() });

export const setHiddenRanges = StateEffect.define<LineRange[]>();

function createDecorations(doc: Text, ranges: LineRange[]): DecorationSet {
  const spans = ranges.filter(([, lastLine]) => lastLine <= doc.lines).map(([firstLine, lastLine]) => [doc.line(firstLine).from, doc.line(lastLine).to] as const);
  return Decoration.set(spans.filter(([from, to]) => from < to).map(([from, to]) => HIDDEN_DECORATION.range(from, to)));
}

export const hiddenRangesField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(decorations, { changes, effects, newDoc }) {
    const ranges = effects.find((effect) => effect.is(setHiddenRanges))?.value;
    return ranges ? createDecorations(newDoc, ranges) : decorations.map(changes);
  },
  provide: (field) => [EditorView.decorations.from(field), EditorView.atomicRanges.of(({ state }) => state.field(field))],
});
