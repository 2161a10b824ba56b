import { readFileSync } from "node:fs";
import RedisMock from "ioredis-mock";
import { createInMemoryClient } from "js-redis-server";
import { PythonHost } from "../src/python/host.ts";
import { Bridge } from "../src/engine/bridge.ts";
import type { Entry } from "../src/engine/protocol.ts";
import { DEFAULT_VIEWPORT, type Method, parseResponse } from "../src/engine/rpc.ts";
import { createInitialState } from "../src/engine/saved.ts";
import { resolveRepositoryPath } from "./support.ts";

export type Command = readonly string[];

/** A peer is called through its fastest documented API. Command names are in lower case. Every call is awaited. */
export interface Client {
  name: string;
  send(command: Command): unknown;
  batch(commands: Command[]): unknown;
  /** MULTI, one command and EXEC. */
  transact(command: Command): unknown;
  clear(): unknown;
}

function createSequentialTransact(send: Client["send"]): Client["transact"] {
  return async (command) => {
    await send(["multi"]);
    await send(command);
    return send(["exec"]);
  };
}

/** The scalars of a reply as redis-cli prints it, joined by commas as String() joins an array. */
function flattenReply({ text }: Entry): string {
  return text.replaceAll(/^(\s*\d+\) )*(\(integer\) |")?|"$/gm, "").replaceAll("\n", ",");
}

/** A console of the page: each command is parsed, recorded in the history, and answered with updated views as JSON. */
async function connectTxlab(): Promise<Client> {
  const bridge = await Bridge.start(await WebAssembly.compile(readFileSync(resolveRepositoryPath("web/.cache/engine.wasm"))), new PythonHost());
  let entries: Entry[] = [];
  const handleResponse = (json: string) => {
    const { error, update } = parseResponse(json || "{}");
    if (error) throw new Error(error);
    entries = update?.tabs?.tabs[0]?.detail?.entries ?? entries;
  };
  const callEngine = (method: Method, request: unknown) => handleResponse(bridge.call(method, JSON.stringify(request)));
  let visibleEntries = 0;
  const batch = (commands: Command[]) => {
    // A console shows 60 entries. A batch needs more, so that every reply can be checked.
    const entryCount = Math.max(60, 2 * commands.length);
    if (entryCount !== visibleEntries) callEngine("setViewport", { ...DEFAULT_VIEWPORT, entries: (visibleEntries = entryCount) });
    callEngine("sendCommands", { label: "A", text: commands.map((command) => command.map((arg) => JSON.stringify(arg)).join(" ")).join("\n") });
    while (bridge.getSliceDelay() === 0 || entries.at(-1)?.kind === "command") handleResponse(bridge.runSlice());
    return entries.filter(({ kind }) => kind !== "command").slice(-commands.length).map(flattenReply);
  };
  const send = (command: Command) => batch([command])[0];
  return { name: "txlab", send, batch, transact: createSequentialTransact(send), clear: () => callEngine("open", createInitialState("")) };
}

async function connectJsRedisServer(): Promise<Client> {
  const client = await createInMemoryClient();
  const send = (command: Command) => client.command(...(command as [string, ...string[]]));
  return { name: "js-redis-server", send, batch: (commands) => Promise.all(commands.map(send)), transact: createSequentialTransact(send), clear: () => send(["flushall"]) };
}

function connectIoredisMock(): Client {
  const mock = new RedisMock();
  const methods = mock as unknown as Record<string, (...args: string[]) => unknown>;
  const extractReplies = (results: [unknown, unknown][] | null) => results?.map(([error, reply]) => error ?? reply);
  return {
    name: "ioredis-mock",
    send: ([name = "", ...args]) => methods[name]?.(...args),
    batch: (commands) => mock.pipeline(commands as string[][]).exec().then(extractReplies),
    transact: (command) => mock.multi([command as string[]]).exec().then(extractReplies),
    clear: () => mock.flushall(),
  };
}

export async function connectAll(): Promise<Client[]> {
  return [await connectTxlab(), await connectJsRedisServer(), connectIoredisMock()];
}
