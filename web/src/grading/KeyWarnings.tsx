import { useEffect, useState } from "preact/hooks";
import type { KeyWarning } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import "./grading.css";
import { pollJob } from "./jobs.ts";

/** How long the lab must be unchanged before it is searched for weak checks. */
const DEBOUNCE_MS = 500;

export function KeyWarnings({ warnings }: { warnings: KeyWarning[] }) {
  return warnings.map(({ key, message, program }, index) => (
    <div key={index} class="callout key-warning" role="status">
      <b>{key ? formatMessage("grading.warningInKey", { key }) : formatMessage("grading.warningTitle")}</b> {message}
      {program && <pre>{program}</pre>}
    </div>
  ));
}

/** Tells the author of the open exercise which trivial program passes its checks. */
export function WeakChecks({ source }: { source: string }) {
  const [warnings, setWarnings] = useState<KeyWarning[]>([]);
  useEffect(() => {
    const controller = new AbortController();
    const timer = setTimeout(() => {
      pollJob(() => engine.call("findWeakChecks"), controller.signal).then(
        (result) => result && setWarnings(result.warnings),
        () => {}, // the engine's status reports the failure
      );
    }, DEBOUNCE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [source]);
  return <KeyWarnings warnings={warnings} />;
}
