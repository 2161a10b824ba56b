import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, diagnosticCount, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";
import { getPixelsPerRem } from "../controls/hooks.ts";
import type { Problem } from "../engine/protocol.ts";
import { languagePack } from "../language.ts";
import { registerInputFlush } from "../pending-input.ts";
import { workspace } from "../session.ts";
import { lineToEdit } from "../state.ts";
import "./code.css";
import { hiddenRangesField, type LineRange, setHiddenRanges } from "./hidden-ranges.ts";
import { LANGUAGES, type Syntax } from "./languages.ts";
import { translatedComments } from "./translated-comments.ts";

/** How long typing must pause before onChange is called. Blur and flushInputs call it at once. */
const DEBOUNCE_MS = 200;

const externalChange = Annotation.define<boolean>();
const optionsCompartment = new Compartment();

interface EditorProps {
  label: string;
  text: string;
  syntax: Syntax;
  /** The number of the first line in the lab file, if the text is part of it. */
  firstLine?: number;
  problems: Problem[];
  readOnly?: boolean;
  placeholderText?: string;
  hiddenRanges?: LineRange[];
  onChange(text: string): unknown;
  /** Ctrl+Enter */
  onSubmit?(): void;
}

function getClampedLine(doc: Text, line: number) {
  return doc.line(Math.max(1, Math.min(doc.lines, line)));
}

export function Editor(props: EditorProps) {
  const { label, text, syntax, firstLine = 1, problems, readOnly = false, placeholderText = "", hiddenRanges = [] } = props;
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView | null>(null);
  const latestProps = useRef(props);
  latestProps.current = props;
  const hasTypedSinceFocus = useRef(false);

  useLayoutEffect(() => {
    const openCount = workspace.openCount.peek();
    let timer: ReturnType<typeof setTimeout> | undefined;
    function flushChanges() {
      if (timer === undefined) return;
      clearTimeout(timer);
      timer = undefined;
      // An edit must never be applied to a lab that was opened after it was typed.
      if (workspace.openCount.peek() <= Math.max(1, openCount)) latestProps.current.onChange(view.state.doc.toString());
    }
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: text,
      extensions: [
        optionsCompartment.of([]),
        history(),
        hiddenRangesField,
        bracketMatching(),
        indentOnInput(),
        highlightSpecialChars(),
        syntaxHighlighting(classHighlighter),
        EditorView.lineWrapping,
        keymap.of([{ key: "Mod-Enter", run: () => (flushChanges(), latestProps.current.onSubmit?.(), true) }, ...defaultKeymap, ...historyKeymap]),
        EditorView.domEventObservers({ blur: flushChanges, focus: () => void (hasTypedSinceFocus.current = false) }),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged || update.transactions.some((change) => change.annotation(externalChange))) return;
          hasTypedSinceFocus.current = true;
          clearTimeout(timer);
          timer = setTimeout(flushChanges, DEBOUNCE_MS);
        }),
      ],
    });
    editor.current = view;
    const unregisterFlush = registerInputFlush(flushChanges);
    return () => (flushChanges(), unregisterFlush(), view.destroy());
  }, []);

  useLayoutEffect(() => {
    const effects = optionsCompartment.reconfigure([
      LANGUAGES[syntax],
      syntax === "lab" || languagePack.language === "en" ? [] : translatedComments,
      indentUnit.of(syntax === "python" ? "    " : "  "),
      lineNumbers({ formatNumber: (line) => String(line + firstLine - 1) }),
      placeholder(placeholderText),
      EditorState.readOnly.of(readOnly),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    ]);
    editor.current?.dispatch({ effects });
  }, [label, syntax, firstLine, readOnly, placeholderText]);

  // While the user types, the text prop lags behind the editor's document.
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || (view.hasFocus && hasTypedSinceFocus.current) || view.state.toText(text).eq(view.state.doc)) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, annotations: externalChange.of(true) });
  }, [text]);

  // The ranges refer to the text prop. If the document is newer, its decorations have been mapped through the changes.
  useLayoutEffect(() => {
    const view = editor.current;
    if (props.hiddenRanges && view?.state.toText(text).eq(view.state.doc)) view.dispatch({ effects: setHiddenRanges.of(hiddenRanges) });
  }, [hiddenRanges.join(), text]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || problems.length + diagnosticCount(view.state) === 0) return;
    const diagnostics = problems.map(({ line, message }): Diagnostic => {
      const { from, to } = getClampedLine(view.state.doc, line - firstLine + 1);
      return { from, to, message, severity: "error" };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [JSON.stringify(problems), firstLine, text]);

  const targetLine = props.firstLine === undefined ? 0 : lineToEdit.value;
  useLayoutEffect(() => {
    const view = editor.current;
    const line = targetLine - firstLine + 1;
    if (!view || targetLine === 0 || line < 0 || line > view.state.doc.lines) return;
    lineToEdit.value = 0;
    view.focus();
    const anchor = getClampedLine(view.state.doc, line).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start", yMargin: 6 * getPixelsPerRem() }) });
  }, [targetLine]);

  return <div class="editor" ref={parent} />;
}
