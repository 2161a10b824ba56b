import { formatMessage } from "../messages.ts";
import { workspace } from "../session.ts";
import { reportErrors } from "../state.ts";
import { importBackup } from "../storage/backup.ts";

/** Opens a lab file, or imports the file that "Export all work" wrote. */
export function openOrImportFile(file: File): Promise<unknown> {
  if (!/\.json$/i.test(file.name)) return reportErrors(workspace.openFile(file));
  return reportErrors(file.text().then((json) => (workspace.notice.value = formatMessage("shell.imported", { count: importBackup(json) }))));
}
