// The files of the class that is being graded. They are sent only to the page's own worker.
import { computed, effect, signal } from "@preact/signals";
import type { ClassProgress, ExportGradesRequest, GradesFormat } from "../engine/protocol.ts";
import { engine } from "../session.ts";
import { dialog, getErrorMessage } from "../state.ts";
import { downloadFile } from "../storage/files.ts";
import { getBaseUrl } from "../storage/navigation.ts";
import { pollJob } from "./jobs.ts";

const CHUNK_BYTES = 3 << 20;
const DOWNLOADS: Record<GradesFormat, [name: string, type: string]> = {
  csv: ["marks.csv", "text/csv"],
  canvas: ["canvas-gradebook.csv", "text/csv"],
  moodle: ["moodle-worksheet.csv", "text/csv"],
  feedback: ["feedback.zip", "application/zip"],
  report: ["report.html", "text/html"],
};

export const keyFiles = signal<File[]>([]);
export const submissionFiles = signal<File[]>([]);
export const classProgress = signal<ClassProgress | undefined>(undefined);
export const gradingError = signal("");
export const hasBothInputs = computed(() => keyFiles.value.length > 0 && submissionFiles.value.length > 0);

export function isZipFile({ name }: File): boolean {
  return /\.zip$/i.test(name);
}

/** A file replaces an earlier one of its name. */
export function addFiles(list: typeof keyFiles, files: File[]): void {
  if (files.length > 0) list.value = [...list.value.filter(({ name }) => !files.some((file) => file.name === name)), ...files];
}

/** Takes zip files for submissions, and the others for keys. */
export function addDroppedFiles(files: File[]): void {
  dialog.value = "grading";
  addFiles(keyFiles, files.filter((file) => !isZipFile(file)));
  addFiles(submissionFiles, files.filter(isZipFile));
}

async function readAsBase64(blob: Blob): Promise<string> {
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.addEventListener("load", resolve);
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(blob);
  });
  return String(reader.result).split(",")[1] ?? "";
}

async function uploadFiles(files: File[], isKey: boolean, abortSignal: AbortSignal): Promise<void> {
  for (const file of files) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += CHUNK_BYTES) {
      // oxlint-disable no-await-in-loop -- one chunk at a time is in memory
      const base64 = await readAsBase64(file.slice(offset, offset + CHUNK_BYTES));
      if (abortSignal.aborted) return;
      await engine.call("uploadFile", { name: file.name, isKey, modifiedMs: file.lastModified, size: file.size, offset, base64 });
      // oxlint-enable no-await-in-loop
    }
  }
}

async function gradeClass(keys: File[], submissions: File[], abortSignal: AbortSignal): Promise<void> {
  await uploadFiles(keys, true, abortSignal);
  await uploadFiles(submissions, false, abortSignal);
  const progress = await pollJob(() => engine.call("gradeClass"), abortSignal, (partial) => (classProgress.value = partial));
  if (progress) classProgress.value = progress;
}

effect(() => {
  const [keys, submissions] = [keyFiles.value, submissionFiles.value];
  classProgress.value = undefined;
  gradingError.value = "";
  if (!hasBothInputs.value) return undefined;
  const controller = new AbortController();
  gradeClass(keys, submissions, controller.signal).catch((error) => controller.signal.aborted || (gradingError.value = getErrorMessage(error)));
  return () => {
    controller.abort();
    engine.call("discardClass").catch(() => {}); // the engine's status reports the failure
  };
});

export async function downloadGrades(options: Omit<ExportGradesRequest, "pageUrl">): Promise<void> {
  try {
    const { base64 } = await engine.call("exportGrades", { ...options, pageUrl: getBaseUrl() });
    downloadFile(...DOWNLOADS[options.format], Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
  } catch (error) {
    gradingError.value = getErrorMessage(error);
  }
}
