// Suggests the user's next action.
import { isStudentCode } from "../builder/blocks.ts";
import { goToProblem } from "../builder/LabProblems.tsx";
import type { LabView, RaceView } from "../engine/protocol.ts";
import { formatList } from "../format.ts";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { reportErrors, callEngine, dialog, editLine, mainView, startSearch, applyAction, togglePlayback } from "../state.ts";
import { counterexample, openCounterexample } from "../verdicts/counterexample.ts";
import { comparison, currentLesson, isDemonstrationComplete, isDemonstration, nextLesson, studentSearch, isVerified, workGrade } from "./progress.ts";

export interface Suggestion {
  text: string;
  solved?: boolean;
  action?: { title: string; run(): unknown };
}

const SEARCH_ACTION = { title: formatMessage("handout.check"), run: startSearch };

function getNextLessonAction(): Suggestion["action"] {
  const next = nextLesson.value;
  if (workspace.embedded || !currentLesson.value) return undefined;
  return next ? { title: formatMessage("handout.nextLesson"), run: () => reportErrors(workspace.openLesson(next.name)) } : { title: formatMessage(currentLesson.value.track ? "handout.chooseTrack" : "handout.allLessons"), run: () => (dialog.value = "library") };
}

export function suggestNextAction(lab: LabView): Suggestion {
  const race = engine.race.value;
  const [problem] = lab.problems;
  if (problem) return { text: formatMessage("handout.fixError", { line: String(problem.line) }), action: { title: formatMessage("handout.goToError"), run: () => goToProblem(problem) } };
  if (lab.solution) return { text: formatMessage("handout.solutionActive") };
  if (isDemonstrationComplete.value) return { text: formatMessage("handout.demonstrationDone"), action: getNextLessonAction() };
  if (isVerified.value) return { text: formatMessage(currentLesson.value ? "handout.solved" : "handout.holds"), solved: true, action: getNextLessonAction() };
  if (!race?.hasPrograms) return { text: isDemonstration.value ? formatMessage("handout.tryCommands") : formatMessage("handout.addClient") };
  if (isDemonstration.value) return { text: formatMessage("handout.followDemonstration") };
  return suggestFromSearch(race) ?? suggestFromRun(lab, race);
}

function suggestFromSearch(race: RaceView): Suggestion | undefined {
  const search = studentSearch.value;
  const { changes = [], restoredSource = "" } = comparison.value ?? {};
  if (!search || hasBrokenCheck(race) || counterexample.value) return undefined;
  const index = search.checks.findIndex(({ verdict }) => verdict === "broken");
  const brokenCheck = search.checks[index];
  if (brokenCheck) return { text: formatMessage("handout.counterexampleFound"), action: { title: formatMessage("handout.showCounterexample"), run: () => openCounterexample(brokenCheck, index) } };
  if (search.state === "running") return { text: formatMessage("handout.searching"), action: { title: formatMessage("handout.stopSearch"), run: () => callEngine("cancelSearch") } };
  const grade = workGrade.value;
  if (grade === "running") return { text: formatMessage("grading.gradingWork") };
  if (search.verdict === "holds" && changes.length === 0 && typeof grade === "object") return { text: formatMessage("grading.workRejected", { reason: grade.reason }) };
  if (search.verdict === "holds" && changes.length > 0) {
    return {
      text: formatMessage("handout.exerciseChanged", { changes: formatList(changes) }),
      action: { title: formatMessage("handout.restoreExercise"), run: () => reportErrors(workspace.openSource(restoredSource, workspace.lesson.peek()).then(startSearch)) },
    };
  }
  return search.verdict === "unknown" && search.state === "done" ? { text: formatMessage("handout.searchIncomplete") } : undefined;
}

function hasBrokenCheck(race: RaceView): boolean {
  return race.checks.some(({ verdict }) => verdict === "broken");
}

function suggestFromRun(lab: LabView, race: RaceView): Suggestion {
  if (mainView.value !== "race") return { text: formatMessage("handout.editThenCheck"), action: SEARCH_ACTION };
  if (hasBrokenCheck(race) || counterexample.value) {
    const editableBlocks = lab.blocks.filter(isStudentCode);
    const block = editableBlocks.find(({ kind }) => kind === "client") ?? editableBlocks[0];
    return { text: formatMessage("handout.runBroken"), action: block && { title: formatMessage("handout.editCode"), run: () => editLine(block.line) } };
  }
  if (race.playing) return { text: formatMessage("handout.playing"), action: { title: formatMessage("handout.pause"), run: togglePlayback } };
  if (race.ended) return { text: formatMessage("handout.runHolds"), action: SEARCH_ACTION };
  if (comparison.value?.codeChanged && race.position === 0) return { text: formatMessage("handout.codeChanged"), action: SEARCH_ACTION };
  const tickAction = race.actions.find(({ kind }) => kind === "tick");
  const clientActions = engine.tabs.value?.tabs.flatMap(({ actions }) => actions) ?? [];
  const delivery = clientActions.find(({ kind }) => kind === "deliver");
  if (delivery && !clientActions.some(({ primary }) => primary)) {
    return { text: formatMessage("handout.suggestDelivery"), action: { title: delivery.title, run: () => applyAction(delivery) } };
  }
  const nodeAction = race.actions.find(({ server, fault }) => server && !fault);
  if (nodeAction && !clientActions.some(({ primary }) => primary)) {
    return { text: formatMessage("handout.suggestNodeAction"), action: { title: nodeAction.title, run: () => applyAction(nodeAction) } };
  }
  if (tickAction && !clientActions.some(({ kind }) => kind === "send")) {
    return { text: formatMessage("handout.suggestTick"), action: { title: tickAction.title, run: () => applyAction(tickAction) } };
  }
  if (clientActions.some(({ fault }) => fault)) return { text: formatMessage("handout.suggestClientFault") };
  if (race.actions.some(({ fault }) => fault)) return { text: formatMessage("handout.suggestServerFault") };
  return { text: formatMessage("handout.suggestSteps") };
}
