import { Icon } from "../controls/Icon.tsx";
import type { Problem } from "../engine/protocol.ts";
import { formatMessage, renderMessage } from "../messages.ts";

const MAX_LISTED = 5;

interface ProblemsProps {
  problems: Problem[];
  /** Listed while there is no error. */
  warnings?: Problem[];
  /** Makes each line number a link. */
  onSelect?(problem: Problem): void;
}

export function Problems({ problems: errors, warnings = [], onSelect }: ProblemsProps) {
  const [problems, className] = errors.length > 0 ? [errors, "callout broken"] : [warnings, "callout"];
  function renderLocation(problem: Problem) {
    const text = formatMessage("code.line", { line: String(problem.line) });
    return onSelect ? <button type="button" class="link" onClick={() => onSelect(problem)}>{text}</button> : <b>{text}</b>;
  }
  return (
    <div class="problems" role="status">
      {problems.slice(0, MAX_LISTED).map((problem, index) => (
        <p key={index} class={className}>
          <Icon name="warning" />
          {renderMessage("code.problem", { location: renderLocation(problem), message: problem.message })}
        </p>
      ))}
      {problems.length > MAX_LISTED && <p class={className}>{formatMessage(errors.length > 0 ? "code.moreErrors" : "code.moreWarnings", { count: problems.length - MAX_LISTED })}</p>}
    </div>
  );
}
