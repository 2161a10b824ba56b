import { computed, effect, signal } from "@preact/signals";
import { formatMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { type Draft, mergeDrafts } from "../storage/sidecar.ts";

const EXAMPLE_SCRIPT = `-- ${formatMessage("clients.exampleScriptComment")}
local amount = tonumber(ARGV[1])
if tonumber(redis.call("GET", KEYS[1]) or 0) < amount then
  return redis.error_reply("not enough funds")
end
redis.call("DECRBY", KEYS[1], amount)
return redis.call("INCRBY", KEYS[2], amount)`;

const DEFAULT_DRAFT: Required<Draft> = { label: "", line: "", script: EXAMPLE_SCRIPT, scriptKeys: "alice bob", scriptArgs: "30", scriptOpen: false };

/** One field of a console's draft, with the interface of a signal. */
function createDraftField<Name extends keyof Draft>(label: string, name: Name) {
  const field = computed(() => ({ ...DEFAULT_DRAFT, ...workspace.sidecar.value.drafts.find((draft) => draft.label === label) })[name]);
  return {
    get value() {
      return field.value;
    },
    set value(newValue) {
      if (newValue !== field.peek()) workspace.sidecar.value = mergeDrafts(workspace.sidecar.peek(), [{ label, [name]: newValue === DEFAULT_DRAFT[name] ? undefined : newValue }]);
    },
  };
}

function createInputState(label: string) {
  return {
    draft: createDraftField(label, "line"),
    scriptOpen: createDraftField(label, "scriptOpen"),
    script: createDraftField(label, "script"),
    scriptKeys: createDraftField(label, "scriptKeys"),
    scriptArgs: createDraftField(label, "scriptArgs"),
    /** Why the last command line was rejected. */
    commandError: signal(""),
    /** Why the script editor's last call was rejected. */
    scriptError: signal(""),
    /** Lines that were submitted while the engine was loading. */
    queuedLines: signal<string[]>([]),
    history: [] as string[],
    /** The command of the last paste that was left in the input. */
    pasteRemainder: "",
  };
}

/** A console's input state, which is not part of the run. It outlives the console's component. */
type InputState = ReturnType<typeof createInputState>;

const inputStates = new Map<string, InputState>();

effect(() => {
  if (workspace.openCount.value > 1) inputStates.clear();
});

// An error such as "still waiting" is about the console's state, and ends with it.
let previousStatusKeys = new Map<string, string>();
effect(() => {
  const { scripts = [], replaying, position } = engine.race.value ?? {};
  const statusKeys = new Map(engine.tabs.value?.tabs.map(({ label, state }) => [label, [state, scripts[0]?.killCommand, replaying, position === 0].join()]));
  for (const [label, { commandError, scriptError }] of inputStates) {
    if (statusKeys.get(label) !== previousStatusKeys.get(label)) commandError.value = scriptError.value = "";
  }
  previousStatusKeys = statusKeys;
});

export function getInputState(label: string): InputState {
  const inputState = inputStates.get(label) ?? createInputState(label);
  inputStates.set(label, inputState);
  return inputState;
}

export async function renameConsole(label: string, newValue: string): Promise<void> {
  await engine.call("renameConsole", { label, to: newValue });
  inputStates.set(newValue, { ...createInputState(newValue), history: getInputState(label).history });
  inputStates.delete(label);
  const sidecar = workspace.sidecar.peek();
  const drafts = sidecar.drafts.filter((draft) => draft.label !== newValue).map((draft) => (draft.label === label ? { ...draft, label: newValue } : draft));
  workspace.sidecar.value = { ...sidecar, drafts };
}
