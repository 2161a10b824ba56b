import { useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Dialog } from "../controls/Dialog.tsx";
import { NumberField, Select, TextField } from "../controls/fields.tsx";
import { FileButton } from "../controls/FileButton.tsx";
import type { ClassProgress, GradesFormat } from "../engine/protocol.ts";
import { translateTitle } from "../language.ts";
import { formatMessage } from "../messages.ts";
import { site } from "../storage/site.ts";
import { addFiles, classProgress, downloadGrades, gradingError, hasBothInputs, keyFiles, submissionFiles } from "./class.ts";
import "./grading.css";
import { KeyWarnings } from "./KeyWarnings.tsx";

/** More files than this are shown as a count. */
const MAX_LISTED_FILES = 6;

function FileList({ list }: { list: typeof keyFiles }) {
  if (list.value.length > MAX_LISTED_FILES) {
    return <Button variant="quiet" icon="cross" onClick={() => (list.value = [])}>{formatMessage("grading.removeAll", { count: list.value.length })}</Button>;
  }
  return list.value.map((file) => (
    <Button key={file.name} variant="quiet" icon="cross" label={formatMessage("grading.removeFile", { name: file.name })} onClick={() => (list.value = list.value.filter((other) => other !== file))}>
      {file.name}
    </Button>
  ));
}

function LessonSelect() {
  const options = site.labs.map(({ name, title }): [string, string] => [name, translateTitle(title) || name]);
  function addLesson(name: string) {
    addFiles(keyFiles, site.labs.filter((lab) => lab.name === name).map(({ source }) => new File([source], `${name}.md`)));
  }
  return <Select hideLabel label={formatMessage("grading.useLesson")} value="" options={[["", formatMessage("grading.useLesson")], ...options]} onChange={addLesson} />;
}

function Marks({ progress: { rows, hasMoodleIds } }: { progress: ClassProgress }) {
  const [assignment, setAssignment] = useState("");
  const [outOf, setOutOf] = useState(0);
  const reviewCount = rows.filter(({ needsReview }) => needsReview).length;
  const renderDownload = (format: GradesFormat, title: string) => (
    <Button variant={format === "csv" ? "primary" : undefined} onClick={() => downloadGrades({ format, assignment, outOf })}>{title}</Button>
  );
  return (
    <>
      <p role="status">
        <b>{formatMessage("grading.finished", { count: rows.length })}</b> {reviewCount > 0 && formatMessage("grading.reviewCount", { count: reviewCount })}
      </p>
      <div class="row" role="group" aria-label={formatMessage("grading.downloads")}>
        {renderDownload("csv", formatMessage("grading.downloadCsv"))}
        {renderDownload("canvas", formatMessage("grading.downloadCanvas"))}
        {hasMoodleIds && renderDownload("moodle", formatMessage("grading.downloadMoodle"))}
        {renderDownload("feedback", formatMessage("grading.downloadFeedback"))}
        {renderDownload("report", formatMessage("grading.downloadReport"))}
      </div>
      <div class="row spaced">
        <TextField label={formatMessage("grading.assignment")} title={formatMessage("grading.assignmentDescription")} value={assignment} onChange={setAssignment} />
        <NumberField label={formatMessage("grading.outOf")} step="any" value={outOf} onChange={setOutOf} />
      </div>
      <table class="marks">
        <thead>
          <tr>
            <th>{formatMessage("grading.studentColumn")}</th>
            <th>{formatMessage("grading.scoreColumn")}</th>
            <th>{formatMessage("grading.statusColumn")}</th>
            <th>{formatMessage("grading.reasonColumn")}</th>
          </tr>
        </thead>
        <tbody>
          {[...rows.filter(({ needsReview }) => needsReview), ...rows.filter(({ needsReview }) => !needsReview)].map(({ student, score, status, needsReview, reason }, index) => (
            <tr key={index}>
              <td>{student}</td>
              <td>{score}</td>
              <td class={status === "passed" ? "good" : needsReview ? "bad" : ""}>{status}</td>
              <td class="small muted">{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function Progress({ progress }: { progress: ClassProgress | undefined }) {
  const { gradedCount = 0, studentCount = 0 } = progress ?? {};
  return (
    <label class="stack">
      {studentCount > 0 ? formatMessage("grading.progress", { graded: gradedCount, total: studentCount }) : formatMessage("grading.preparing")}
      {studentCount > 0 ? <progress key="students" max={studentCount} value={gradedCount} /> : <progress key="keys" />}
    </label>
  );
}

/** Grading starts as soon as there are a key and submissions, and continues while the dialog is closed. */
export function Grading({ onClose }: { onClose(): void }) {
  const progress = classProgress.value;
  return (
    <Dialog wide title={formatMessage("grading.title")} onClose={onClose}>
      <p>{formatMessage("grading.introduction")}</p>
      <div class="row grading-inputs" role="group" aria-label={formatMessage("grading.keys")}>
        <b>{formatMessage("grading.keys")}</b>
        <FileButton multiple accept=".md,.markdown,.txt" onSelect={(...files) => addFiles(keyFiles, files)}>{formatMessage("grading.chooseKeys")}</FileButton>
        {site.course && <LessonSelect key={keyFiles.value.length} />}
        <FileList list={keyFiles} />
      </div>
      <div class="row grading-inputs" role="group" aria-label={formatMessage("grading.submissions")}>
        <b>{formatMessage("grading.submissions")}</b>
        <FileButton multiple accept="" onSelect={(...files) => addFiles(submissionFiles, files)}>{formatMessage("grading.chooseSubmissions")}</FileButton>
        <FileList list={submissionFiles} />
      </div>
      {gradingError.value && <p class="callout broken" role="alert">{gradingError.value}</p>}
      <KeyWarnings warnings={progress?.warnings ?? []} />
      {progress?.done ? <Marks progress={progress} /> : hasBothInputs.value && !gradingError.value && <Progress progress={progress} />}
    </Dialog>
  );
}
