import type { MenuItem } from "../controls/Menu.tsx";
import type { ActionView } from "../engine/protocol.ts";
import { applyAction } from "../state.ts";

/** The title and the help come from the engine's action table, so a new action needs no change in the page. */
export function createActionItem(action: ActionView): MenuItem {
  return { title: action.title, description: action.help, run: () => applyAction(action) };
}
