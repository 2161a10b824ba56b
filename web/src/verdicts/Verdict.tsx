import { Icon } from "../controls/Icon.tsx";
import type { CheckKind, CheckView, Verdict } from "../engine/protocol.ts";
import { formatMessage, type MessageId } from "../messages.ts";
import "./verdicts.css";

const ICONS = { holds: "tick", broken: "cross", unknown: "question" } as const;
const VERDICT_NAMES = { holds: "verdicts.holds", broken: "verdicts.broken", unknown: "verdicts.unknown", pending: "verdicts.pending" } as const;

const CHECK_DESCRIPTIONS: Record<CheckKind, MessageId> = {
  invariant: "verdicts.invariantCheck",
  postcondition: "verdicts.postconditionCheck",
  "no-errors": "verdicts.noErrorsCheck",
  finishes: "verdicts.finishesCheck",
};

export function describeCheck({ kind }: CheckView): string {
  return formatMessage(CHECK_DESCRIPTIONS[kind]);
}

/** Every lab has these two checks, so no handout explains them. */
export function isBuiltIn({ kind }: CheckView): boolean {
  return kind === "no-errors" || kind === "finishes";
}

/** A lab may have thousands of checks, and the list is rendered at every step. */
const MAX_LISTED_CHECKS = 50;

const SEVERITY_ORDER: Record<Verdict, number> = { broken: 0, unknown: 1, pending: 2, holds: 2 };

/** The checks to list, with the worst verdicts first. */
export function listChecksBySeverity(checks: CheckView[]): CheckView[] {
  return checks.toSorted((a, b) => SEVERITY_ORDER[a.verdict] - SEVERITY_ORDER[b.verdict]).slice(0, MAX_LISTED_CHECKS);
}

export function OmittedChecks({ checks }: { checks: CheckView[] }) {
  return checks.length > MAX_LISTED_CHECKS && <li class="small muted">{formatMessage("verdicts.omittedChecks", { count: checks.length - MAX_LISTED_CHECKS })}</li>;
}

export function formatVerdict(verdict: Verdict): string {
  return formatMessage(VERDICT_NAMES[verdict]);
}

export function VerdictIcon({ verdict }: { verdict: Verdict }) {
  const name = formatVerdict(verdict);
  return (
    <span class={`verdict ${verdict}`} role="img" aria-label={name} title={name}>
      {verdict !== "pending" && <Icon name={ICONS[verdict]} />}
    </span>
  );
}

export function CheckName(check: CheckView) {
  return <span class="check-name" title={describeCheck(check)}>{check.name}</span>;
}

/** A counterexample's explanation. With onStep, each step reference is a link. */
export function Explanation({ sentences, onStep }: { sentences: string[]; onStep?(step: number): void }) {
  const linkStepReferences = (sentence: string) =>
    sentence.split(/((?<=\b(?:at|after) )step \d+|第 \d+ 步)/i).map((part, index) =>
      index % 2 === 1 && onStep ? <button key={index} type="button" class="link" onClick={() => onStep(Number(part.split(" ")[1]))}>{part}</button> : part,
    );
  return sentences.length > 0 && <ul class="explanation small">{sentences.map((sentence, index) => <li key={index}>{linkStepReferences(sentence)}</li>)}</ul>;
}
