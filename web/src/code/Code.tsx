import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import { getLaneClass } from "../controls/ClientName.tsx";
import { memo } from "../controls/memo.ts";
import { translateComment } from "../language.ts";
import { formatMessage } from "../messages.ts";
import "./code.css";
import { LANGUAGES, type Syntax } from "./languages.ts";

/** Longer code is shown a page at a time: the page that holds the line of interest. */
const PAGE_LINES = 120;
/** A wrapped line continues at its own indent, up to this many spaces. */
const MAX_HANGING_INDENT = 8;
/** The rest of a longer line is left to the editor. */
const MAX_LINE_LENGTH = 400;

function highlightLines(page: string[], syntax: Syntax): ComponentChild[] {
  const text = page.map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line)).join("\n");
  const lines: ComponentChild[][] = [[]];
  const appendToken = (token: string, classes: string) => lines.at(-1)?.push(classes ? <span class={classes}>{classes === "tok-comment" ? translateComment(token) : token}</span> : token);
  highlightCode(text, LANGUAGES[syntax].parser.parse(text), classHighlighter, appendToken, () => lines.push([]));
  const getHangingIndent = (line = "") => `${Math.min(MAX_HANGING_INDENT, line.search(/[^ ]|$/)) + 2}ch`;
  return lines.map((tokens, index) => <code style={{ "--hang": getHangingIndent(page[index]) }}>{tokens}</code>);
}

/** A client's current line. */
export interface LineMarker {
  label: string;
  lane: number;
  /** Distinguishes markers without relying on colour. */
  symbol: string;
  line: number;
}

interface CodeProps {
  text: string;
  syntax: Syntax;
  /** The number of the first line. Without it, lines are not numbered. */
  firstLine?: number;
  markers?: LineMarker[];
  /** The line that must be among those shown. */
  focusLine?: number;
}

/** Read-only code, which is far cheaper to render than an editor. */
export const Code = memo(({ text, syntax, firstLine, markers = [], focusLine = 0 }: CodeProps) => {
  const lines = useMemo(() => text.replace(/\n$/, "").split("\n"), [text]);
  const focusIndex = focusLine - (firstLine ?? 0);
  const pageStart = focusIndex > 0 && focusIndex < lines.length ? focusIndex - (focusIndex % PAGE_LINES) : 0;
  const page = useMemo(() => highlightLines(lines.slice(pageStart, pageStart + PAGE_LINES), syntax), [lines, pageStart, syntax]);
  return (
    <div class="code" style={{ "--marks": markers.length }}>
      {page.map((code, index) => {
        const lineNumber = (firstLine ?? 0) + pageStart + index;
        const lineMarkers = markers.filter(({ line }) => line === lineNumber);
        return (
          <div key={index} class={`code-line ${getLaneClass(lineMarkers.length === 1 ? (lineMarkers[0]?.lane ?? -1) : -1)}`} data-line={lineNumber} aria-current={lineMarkers.length > 0 ? "step" : undefined}>
            {lineMarkers.map((marker) => (
              <span key={marker.label} class={`code-mark ${getLaneClass(marker.lane)}`} style={{ "--index": markers.indexOf(marker) }} role="img" aria-label={formatMessage("code.marker", { label: marker.label })}>
                {marker.symbol}
              </span>
            ))}
            {firstLine !== undefined && <span class="code-number">{lineNumber}</span>}
            {code}
          </div>
        );
      })}
      {page.length < lines.length && <p class="guidance">{formatMessage("code.moreLines", { count: lines.length - page.length })}</p>}
    </div>
  );
});
