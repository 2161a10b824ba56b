// The page's one engine and workspace. Importing this starts them.
import { Engine } from "./engine/client.ts";
import { Workspace } from "./storage/workspace.ts";

export const engine = new Engine();
export const workspace = new Workspace(engine);

// The browser tests and the benchmarks drive the same two.
Object.assign(window, { txlab: { engine, workspace } });

/** Loads the engine and opens the first lab. After a failed load it may be called again. */
export async function startSession(): ReturnType<Workspace["start"]> {
  engine.load();
  return workspace.openCount.peek() === 0 && workspace.start();
}
