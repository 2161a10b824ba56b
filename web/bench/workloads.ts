import type { Client, Command } from "./clients.ts";

const KEY_COUNT = 10_000;
const MEMBER_COUNT = 3000;
const BATCH_SIZE = 100;

export interface Workload {
  name: string;
  /** The ratio to reach, against the faster peer unless one is named. */
  target?: [ratio: number, peer?: string];
  /** How many calls one iteration counts for. */
  callsPerIteration?: number;
  /** Runs after the keys are in place. */
  setupCommands?: Command[];
  /** Runs iteration n, counted from 0 after the setup. */
  runIteration(client: Client, n: number): unknown;
  /** The expected result of iteration n, as String() prints it. */
  getExpectedReply(n: number): string | RegExp;
}

function createArray<T>(count: number, createItem: (i: number) => T): T[] {
  return Array.from({ length: count }, (_, i) => createItem(i));
}

const keys = createArray(KEY_COUNT, (i) => `key:${i}`);
const values = createArray(KEY_COUNT, (i) => `value:${i}`);
const members = createArray(MEMBER_COUNT, (i) => `member:${i}`);
// A stride that shares no factor with the counts visits every item, and never the neighbour of the last.
const getKey = (n: number) => keys[(n * 7919) % KEY_COUNT] ?? "";
const getValue = (n: number) => values[(n * 7919) % KEY_COUNT] ?? "";
const getMember = (n: number) => members[(n * 7919) % MEMBER_COUNT] ?? "";

export const populateCommands: Command[] = createArray(KEY_COUNT, (n) => ["set", getKey(n), getValue(n)]);

const setBatches = createArray(KEY_COUNT / BATCH_SIZE, (b) => populateCommands.slice(b * BATCH_SIZE, (b + 1) * BATCH_SIZE));
const getBatches = setBatches.map((batch) => batch.map(([, name = ""]) => ["get", name]));
const expectedBatchReplies = setBatches.map((batch) => batch.map(([, , text]) => text).join());
const allOK = createArray(BATCH_SIZE, () => "OK").join();

const TRANSFER = `if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return 0 end
redis.call('DECRBY', KEYS[1], ARGV[1])
return redis.call('INCRBY', KEYS[2], ARGV[1])`;

const ranking = members.map((name, i) => ["zadd", "ranking", String(i), name]);
const firstTen = members.slice(0, 10).join();
const hash = members.map((name) => ["hset", "hash", name, name]);
const queue = members.map((name) => ["rpush", "queue", name]);
const set = members.map((name) => ["sadd", "set", name]);
const stream = members.map((name, i) => ["xadd", "stream", `${i + 1}-0`, "name", name]);
const firstEntries = createArray(10, (i) => `${i + 1}-0,name,${members[i]}`).join();

function createSingleCommandWorkload(name: string, createCommand: (n: number) => Command, getExpectedReply: Workload["getExpectedReply"], overrides?: Partial<Workload>): Workload {
  return { name, runIteration: (client, n) => client.send(createCommand(n)), getExpectedReply, ...overrides };
}

export const workloads: Workload[] = [
  createSingleCommandWorkload("SET", (n) => ["set", getKey(n), getValue(n)], () => "OK", { target: [2, "js-redis-server"] }),
  createSingleCommandWorkload("GET", (n) => ["get", getKey(n)], getValue, { target: [2, "js-redis-server"] }),
  {
    name: "SET in batches of 100",
    target: [1.5],
    callsPerIteration: BATCH_SIZE,
    runIteration: (client, n) => client.batch(setBatches[n % setBatches.length] ?? []),
    getExpectedReply: () => allOK,
  },
  {
    name: "GET in batches of 100",
    target: [1.5],
    callsPerIteration: BATCH_SIZE,
    runIteration: (client, n) => client.batch(getBatches[n % getBatches.length] ?? []),
    getExpectedReply: (n) => expectedBatchReplies[n % expectedBatchReplies.length] ?? "",
  },
  {
    name: "WATCH, GET, MULTI, SET, EXEC",
    target: [2, "js-redis-server"],
    async runIteration(client, n) {
      const watchReply = await client.send(["watch", getKey(n)]);
      const getReply = await client.send(["get", getKey(n)]);
      return [watchReply, getReply, await client.transact(["set", getKey(n), getValue(n)])];
    },
    getExpectedReply: (n) => `OK,${getValue(n)},OK`,
  },
  createSingleCommandWorkload("A three-call transfer by EVAL", () => ["eval", TRANSFER, "2", "payer", "payee", "1"], (n) => String(n + 1), {
    target: [2],
    setupCommands: [["set", "payer", "1000000000"], ["set", "payee", "0"]],
  }),
  createSingleCommandWorkload("ZADD (3,000 members)", (n) => ["zadd", "ranking", String(n % 5003), getMember(n)], () => "0", { target: [50], setupCommands: ranking }),
  createSingleCommandWorkload("ZRANGE 0 9 (3,000 members)", () => ["zrange", "ranking", "0", "9"], () => firstTen, { target: [50], setupCommands: ranking }),
  createSingleCommandWorkload("HSET (3,000 fields)", (n) => ["hset", "hash", getMember(n), getValue(n)], () => "0", { setupCommands: hash }),
  createSingleCommandWorkload("HGET (3,000 fields)", (n) => ["hget", "hash", getMember(n)], getMember, { setupCommands: hash }),
  createSingleCommandWorkload(
    "RPUSH and LPOP in turn (3,000 items)",
    (n) => (n % 2 ? ["lpop", "queue"] : ["rpush", "queue", members[(n / 2) % MEMBER_COUNT] ?? ""]),
    (n) => (n % 2 ? (members[((n - 1) / 2) % MEMBER_COUNT] ?? "") : String(MEMBER_COUNT + 1)),
    { setupCommands: queue },
  ),
  createSingleCommandWorkload("LRANGE 0 9 (3,000 items)", () => ["lrange", "queue", "0", "9"], () => firstTen, { setupCommands: queue }),
  createSingleCommandWorkload("SADD (3,000 members)", (n) => ["sadd", "set", getMember(n)], () => "0", { setupCommands: set }),
  createSingleCommandWorkload("SISMEMBER (3,000 members)", (n) => ["sismember", "set", getMember(n)], () => "1", { setupCommands: set }),
  createSingleCommandWorkload("XADD (from 3,000 entries)", (n) => ["xadd", "stream", "*", "name", getMember(n)], () => /^\d+-\d+$/, { setupCommands: stream }),
  createSingleCommandWorkload("XRANGE COUNT 10 (3,000 entries)", () => ["xrange", "stream", "-", "+", "COUNT", "10"], () => firstEntries, { setupCommands: stream }),
];

/** Reported apart from the mean, since it measures a Lua VM and not a Redis. */
export const luaLoop = createSingleCommandWorkload(
  "A million turns of s=s+i%7",
  () => ["eval", "local s=0 for i=1,1000000 do s=s+i%7 end return s", "0"],
  () => "2999998",
);
