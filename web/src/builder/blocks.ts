import { signal } from "@preact/signals";
import type { BlockKind, BlockView, LabView, Language } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";

export const BLOCK_KINDS: Record<BlockKind, { title: string; description: string }> = {
  client: { title: formatMessage("builder.clientTitle"), description: formatMessage("builder.clientDescription") },
  script: { title: formatMessage("builder.scriptTitle"), description: formatMessage("builder.scriptDescription") },
  setup: { title: formatMessage("builder.setupTitle"), description: formatMessage("builder.setupDescription") },
  check: { title: formatMessage("builder.checkTitle"), description: formatMessage("builder.checkDescription") },
  always: { title: formatMessage("builder.alwaysTitle"), description: formatMessage("builder.alwaysDescription") },
  world: { title: formatMessage("builder.worldTitle"), description: formatMessage("builder.worldDescription") },
  solution: { title: formatMessage("builder.solutionTitle"), description: formatMessage("builder.solutionDescription") },
  alternative: { title: formatMessage("builder.alternativeTitle"), description: formatMessage("builder.alternativeDescription") },
  hint: { title: formatMessage("builder.hintTitle"), description: formatMessage("builder.hintDescription") },
  rule: { title: formatMessage("grading.ruleTitle"), description: formatMessage("grading.ruleDescription") },
  variant: { title: formatMessage("grading.variantTitle"), description: formatMessage("grading.variantDescription") },
  schedule: { title: formatMessage("builder.scheduleTitle"), description: formatMessage("builder.scheduleDescription") },
};

export const LANGUAGE_TITLES: Partial<Record<Language, string>> = { lua: formatMessage("builder.lua"), python: formatMessage("builder.python"), redis: formatMessage("builder.commands") };

/** The block whose body runs for this one: its solution, while that is in use. */
export function getActiveBlock(lab: LabView, block: BlockView): BlockView {
  return (lab.solution && block.solvedBy !== undefined && lab.blocks[block.solvedBy]) || block;
}

export function isSpoiler({ kind }: BlockView): boolean {
  return kind === "hint" || kind === "solution" || kind === "variant";
}

/** A lab that is opened with hints or a solution shows them only on request: a file does not say who its author is. */
export const spoilersVisible = signal(false);
workspace.openCount.subscribe(() => (spoilersVisible.value = !workspace.lesson.peek() && !engine.lab.peek()?.blocks.some(isSpoiler)));

export function getLastLine({ line, body }: BlockView): number {
  return line + body.split("\n").length - 1;
}

/** Code that is for a student to write. */
export function isStudentCode({ kind, info }: BlockView): boolean {
  return (kind === "client" || kind === "script") && !info.locked;
}
