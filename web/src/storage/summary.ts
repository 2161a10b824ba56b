// What tells saved copies of one lab apart.
import type { Saved } from "../engine/protocol.ts";

const PREVIEW_LINE_COUNT = 2;
const MAX_PREVIEW_LENGTH = 160;
/** A fenced client or script block. Hints and solutions must never appear in a preview. */
const PROGRAM_BLOCK = /^(`{3,}|~{3,}) *\w+ +(?:client|script)\b.*\n([^]*?)^\1/gim;
const NON_STEP_ACTION = /^(open|rename|reconnect|close|wait|slice):/;

/** For documents of the first release, whose metadata has no step count. */
export function countSteps({ actions }: Saved): number {
  return actions.filter((action) => !NON_STEP_ACTION.test(action)).length;
}

export function listTypedCommands({ actions }: Saved): string[] {
  return actions.filter((action) => String(action).startsWith("type:"));
}

/** The first lines of code that referenceSource lacks, or else the last typed commands, or else the first lines of code. */
export function createPreview(saved: Saved, referenceSource: string): string {
  const splitLines = (text = "") => text.split("\n").map((line) => line.trim()).filter(Boolean);
  const codeLines = [...saved.source.matchAll(PROGRAM_BLOCK)].flatMap(([, , body]) => splitLines(body));
  const referenceLines = new Set([...referenceSource.matchAll(PROGRAM_BLOCK)].flatMap(([, , body]) => splitLines(body)));
  const commands = listTypedCommands(saved).slice(-PREVIEW_LINE_COUNT).map((action) => action.replace(/^\S+ /, ""));
  const lines = [codeLines.filter((line) => !referenceLines.has(line)), commands].find(({ length }) => length > 0) ?? codeLines;
  return lines.slice(0, PREVIEW_LINE_COUNT).join(" ⏎ ").slice(0, MAX_PREVIEW_LENGTH);
}
