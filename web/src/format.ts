import type { LabView } from "./engine/protocol.ts";
import { languagePack, translateTitle } from "./language.ts";
import { formatMessage } from "./messages.ts";

export function formatDuration(ms: number): string {
  return ms < 1000 ? formatMessage("common.milliseconds", { value: Math.round(ms * 10) / 10 }) : formatMessage("common.seconds", { value: Math.round(ms / 100) / 10 });
}

/** As in "a, b and c". */
export function formatList(items: string[]): string {
  return new Intl.ListFormat(languagePack.language === "en" ? "en-GB" : languagePack.language).format(items);
}

export function getLabTitle(lab: LabView | undefined): string {
  return translateTitle(lab?.title ?? "") || formatMessage(lab?.source ? "common.untitledLab" : "common.consoles");
}
