import { FORMAT, type Journal, type Saved } from "./protocol.ts";

/** A lab before its first step. The engine gives a lab without programs its consoles. */
export function createInitialState(source: string): Saved {
  return { format: FORMAT, source, seed: 1, solution: false, consoles: [], actions: [], position: 0 };
}

/** The action list may be long, so it is appended to in place. It is copied when it is truncated. */
export function applyJournal(saved: Saved, journal: Journal): Saved {
  const { source = saved.source, keptActionCount: keep, actions: added, ...rest } = journal;
  const actions = keep < saved.actions.length ? saved.actions.slice(0, keep) : saved.actions;
  for (const action of added) actions.push(action);
  return { ...saved, ...rest, source, actions };
}
