import { Problems } from "../code/Problems.tsx";
import type { Problem } from "../engine/protocol.ts";
import { engine } from "../session.ts";
import { editLine, mainView } from "../state.ts";

export function goToProblem({ line, block }: Problem): void {
  const kind = engine.lab.peek()?.blocks[block ?? -1]?.kind;
  editLine(line, mainView.peek() !== "text" && (kind === "client" || kind === "script") ? "build" : "text");
}

/** The lab's errors, or those given, each leading to its line in the file. */
export function LabProblems({ problems = engine.lab.value?.problems ?? [], warnings }: { problems?: Problem[]; warnings?: Problem[] }) {
  return <Problems problems={problems} warnings={warnings} onSelect={goToProblem} />;
}
