import { StreamLanguage, type StreamParser } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { python } from "@codemirror/legacy-modes/mode/python";
import type { Language } from "../engine/protocol.ts";

const redis: StreamParser<unknown> = {
  token(stream) {
    const isFirstToken = stream.string.slice(0, stream.pos).trim() === "";
    if (stream.eatSpace()) return null;
    if (isFirstToken && stream.match(/^#.*/)) return "comment";
    if (stream.match(/^"(\\.|[^"\\])*"?|^'(\\.|[^'\\])*'?/)) return "string";
    stream.match(/^\S+/);
    return isFirstToken ? "keyword" : null;
  },
};

const text: StreamParser<unknown> = { token: (stream) => (stream.skipToEnd(), null) };

const BLOCK_PARSERS: Record<string, StreamParser<unknown>> = { lua, python, redis };

interface LabState {
  /** The fence of the block that the line is in, or "". */
  fence: string;
  parser: StreamParser<unknown>;
  innerState: unknown;
}

/** A whole lab file: Markdown, with each block in its own language. */
const lab: StreamParser<LabState> = {
  startState: () => ({ fence: "", parser: text, innerState: undefined }),
  copyState: (state) => ({ ...state, innerState: Object.fromEntries(Object.entries(state.innerState ?? {}).map(([name, value]) => [name, Array.isArray(value) ? [...value] : value])) }),
  token(stream, state) {
    const [, fence = "", language = ""] = (stream.sol() && /^ {0,3}(`{3,}|~{3,})\s*(\w*)/.exec(stream.string)) || [];
    if (fence && (!state.fence || (fence.startsWith(state.fence) && !language))) {
      state.fence = state.fence ? "" : fence;
      state.parser = BLOCK_PARSERS[language.toLowerCase()] ?? text;
      state.innerState = state.parser.startState?.(2);
      stream.skipToEnd();
      return "meta";
    }
    if (state.fence) return state.parser.token(stream, state.innerState);
    stream.skipToEnd();
    return stream.string.startsWith("#") ? "heading" : null;
  },
};

export type Syntax = Language | "lab";

export const LANGUAGES: Record<Syntax, StreamLanguage<unknown>> = {
  lua: StreamLanguage.define(lua),
  python: StreamLanguage.define(python),
  redis: StreamLanguage.define(redis),
  text: StreamLanguage.define(text),
  lab: StreamLanguage.define(lab),
};
