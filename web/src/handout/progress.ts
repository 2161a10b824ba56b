import { computed, effect, signal } from "@preact/signals";
import type { Comparison, WorkGrade } from "../engine/protocol.ts";
import { pollJob } from "../grading/jobs.ts";
import { engine, workspace } from "../session.ts";
import { markSolved } from "../storage/progress.ts";
import { listTrackLabs, site } from "../storage/site.ts";

/** The published lab from which the open document was created. */
export const currentLesson = computed(() => site.labs.find(({ name }) => name === workspace.lesson.value));

/** The lesson after the open one in its track. */
export const nextLesson = computed(() => {
  const labs = currentLesson.value ? listTrackLabs(currentLesson.value) : [];
  return labs[labs.findIndex((lab) => lab === currentLesson.value) + 1];
});

/** A lesson of the course that has nothing to fix. The published text decides, since the user can delete a solution. */
export const isDemonstration = computed(() => site.course && !!currentLesson.value && !/^```\w+ (solution|hint)\b/m.test(currentLesson.value.source));

/** How the open lab differs from the lesson. It is undefined until the engine has compared them. */
export const comparison = signal<Comparison | undefined>(undefined);

effect(() => {
  const [lesson, lab] = [currentLesson.value, engine.lab.value];
  comparison.value = undefined;
  if (!lesson || !lab) return undefined;
  let isCurrent = true;
  engine.call("compareLab", { text: lesson.source }).then(
    (result) => isCurrent && (comparison.value = result),
    () => {}, // the engine's status reports the failure
  );
  return () => void (isCurrent = false);
});

/** The search of the user's own code as it is now, if there is one. */
export const studentSearch = computed(() => {
  const search = engine.search.value;
  return search && search.state !== "idle" && !search.stale && !search.solution ? search : undefined;
});

const searchHolds = computed(() => studentSearch.value?.state === "done" && studentSearch.value.verdict === "holds");

/** The grader would agree with a search that has found a counterexample in the lesson as published. */
const needsGrading = computed(() => {
  const search = studentSearch.value;
  return search?.state === "done" && !isDemonstration.value && (search.verdict !== "broken" || !!comparison.value?.changes.length);
});

/** The grader's verdict on the user's code in a lesson. It is "running" from the end of a search until there is one. */
export const workGrade = signal<WorkGrade | "running" | "unavailable" | undefined>(undefined);

effect(() => {
  const lesson = currentLesson.value;
  workGrade.value = lesson && needsGrading.value ? "running" : undefined;
  if (!lesson || !needsGrading.value) return undefined;
  const controller = new AbortController();
  pollJob(() => engine.call("gradeWork", { text: lesson.source }), controller.signal).then(
    (result) => result && (workGrade.value = result),
    () => controller.signal.aborted || (workGrade.value = "unavailable"), // the lab has nothing for students to write
  );
  return () => controller.abort();
});

/** In a lesson, the grader gives the user's code full marks. Elsewhere, it holds in every interleaving. */
export const isVerified = computed(() => {
  if (!currentLesson.value) return searchHolds.value;
  if (workGrade.value === "unavailable") return searchHolds.value && comparison.value?.changes.length === 0;
  return typeof workGrade.value === "object" && workGrade.value.passed;
});

export const isDemonstrationComplete = computed(() => {
  const race = engine.race.value;
  return isDemonstration.value && !!race && race.position > 0 && (race.ended || !race.hasPrograms);
});

const isLessonComplete = computed(() => isVerified.value || isDemonstrationComplete.value);

// When another lab is opened, its views arrive a moment before its name does.
effect(() => {
  const lesson = workspace.lesson.value;
  if (!lesson || !isLessonComplete.value) return undefined;
  const timer = setTimeout(() => markSolved(lesson));
  return () => clearTimeout(timer);
});
