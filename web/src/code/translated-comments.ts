// Displays the comments of a lesson's code in the page's language. The document keeps the English, which shows once it is edited.
import { Decoration, EditorView, MatchDecorator, ViewPlugin, WidgetType } from "@codemirror/view";
import { translateComment } from "../language.ts";

class CommentWidget extends WidgetType {
  readonly #text: string;

  constructor(text: string) {
    super();
    this.#text = text;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "tok-comment", textContent: this.#text });
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

const decorator = new MatchDecorator({
  regexp: /(?:--|#) .+$/g,
  decoration([comment]) {
    const text = translateComment(comment);
    return text === comment ? null : Decoration.replace({ widget: new CommentWidget(text) });
  },
});

const plugin = ViewPlugin.define(
  (view) => ({
    decorations: decorator.createDeco(view),
    update(update) {
      this.decorations = decorator.updateDeco(update, this.decorations);
    },
  }),
  { decorations: ({ decorations }) => decorations },
);

export const translatedComments = [plugin, EditorView.atomicRanges.of((view) => view.plugin(plugin)?.decorations ?? Decoration.none)];
