import { useEffect, useState } from "preact/hooks";
import { addDroppedFiles, isZipFile } from "../grading/class.ts";
import { formatMessage } from "../messages.ts";
import { dialog } from "../state.ts";
import { openOrImportFile } from "./open-file.ts";

/** Covers the page while a file is dragged over it, and opens the file that is dropped. */
export function DropZone() {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    const addFileListener = (type: "dragover" | "drop", handleFiles: (files: FileList) => void) => {
      const onFiles = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation();
        handleFiles(event.dataTransfer.files);
      };
      addEventListener(type, onFiles, { capture: true, signal: controller.signal });
    };
    addFileListener("dragover", () => setDragging(true));
    addFileListener("drop", ([...files]) => {
      setDragging(false);
      if (dialog.peek() === "grading" || files.some(isZipFile)) addDroppedFiles(files);
      else if (files[0]) void openOrImportFile(files[0]);
    });
    return () => controller.abort();
  }, []);
  return (
    <div class="drop-zone" hidden={!dragging} onDragLeave={() => setDragging(false)}>
      {formatMessage("shell.dropFile")}
    </div>
  );
}
