// Clocks, random numbers and the process's identity, as inputs from txlab.
"use strict";

const crypto = require("node:crypto");
const control = require("./control.cjs");
const { clock } = require("./timers.cjs");

const EPOCH_MS = 1_800_000_000_000;
/** The largest range that is drawn from. A larger one makes a token. */
const MAX_DRAW_COUNT = 1_000_000;
/** These use clocks and random numbers for metrics, jitter and ids that never reach Redis. */
const INTERNAL_PACKAGES = /\/node_modules\/(ioredis|iovalkey|@redis\/client|debug)\//;
const useCounts = new Map();

const findCaller = () => control.listFrames(10)[0] ?? { file: "/node_modules/", line: 0 };

function readClock() {
  if (INTERNAL_PACKAGES.test(findCaller().file)) return EPOCH_MS + clock.elapsedMs;
  control.flags.readClock = true;
  return control.nowMs;
}

const readUptime = () => readClock() - EPOCH_MS + 1000;
const RealDate = Date;
RealDate.now = readClock;
globalThis.Date = new Proxy(RealDate, {
  apply: () => new RealDate(readClock()).toString(),
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [readClock()], newTarget),
});
RealDate.prototype.constructor = Date;
if (globalThis.Temporal) Temporal.Now.instant = () => Temporal.Instant.fromEpochMilliseconds(readClock());
performance.now = readUptime;
process.uptime = () => readUptime() / 1000;
process.hrtime = ([seconds, nanoseconds] = [0, 0]) => {
  const total = readUptime() * 1e6 - seconds * 1e9 - nanoseconds;
  return [Math.floor(total / 1e9), total % 1e9];
};
process.hrtime.bigint = () => BigInt(readUptime()) * 1_000_000n;

/** Each call site has a sequence of its own, so that the jitter of a retry does not change the next token. */
function generateBytes(outputLength) {
  const { file, line } = findCaller();
  let site = `${file.slice(file.lastIndexOf("/"))}:${line}`;
  if (!INTERNAL_PACKAGES.test(file)) {
    useCounts.set(site, (useCounts.get(site) ?? 0) + 1);
    control.flags.readIdentity = true;
    site += `/${useCounts.get(site)}/${control.settings.seed}`;
  }
  return crypto.createHash("shake128", { outputLength }).update(site).digest();
}

const generateFraction = () => Number(generateBytes(8).readBigUInt64BE() >> 11n) / 2 ** 53;

/** Lets the search pick a value below count, where the user's own code asks for it. */
function draw(count) {
  const caller = findCaller();
  if (count > MAX_DRAW_COUNT || INTERNAL_PACKAGES.test(caller.file)) return undefined;
  const value = control.isUserFrame(caller) && control.exchange("draw", { count, ...control.formatFrame(caller) }).draw;
  if (value) return value - 1;
  control.flags.usedSeed = true;
  return undefined;
}

function fillRandomly(buffer, offset = 0, size = undefined) {
  const bytes = ArrayBuffer.isView(buffer) ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength) : new Uint8Array(buffer);
  bytes.set(generateBytes(size ?? bytes.length - offset), offset);
  return buffer;
}

const withCallback =
  (generate) =>
  (...args) => {
    if (typeof args.at(-1) !== "function") return generate(...args);
    process.nextTick(args.pop(), null, generate(...args));
    return undefined;
  };

function generateUUID() {
  return generateBytes(16).toString("hex").replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}

Math.random = () => {
  const [end, fraction] = [draw(2), generateFraction()];
  return end === undefined ? fraction : end * 0.999 + fraction * 0.000999;
};
Object.assign(crypto, {
  randomBytes: withCallback(generateBytes),
  randomFill: withCallback(fillRandomly),
  randomFillSync: fillRandomly,
  randomUUID: generateUUID,
  randomInt: withCallback((...bounds) => {
    const [min, max] = bounds.length > 1 ? bounds : [0, bounds[0]];
    return min + (draw(max - min) ?? Math.floor(generateFraction() * (max - min)));
  }),
});
Object.assign(crypto.webcrypto, { getRandomValues: (buffer) => fillRandomly(buffer), randomUUID: generateUUID });

const realPid = process.pid;
const { kill } = process;
Object.defineProperty(process, "pid", {
  get() {
    if (INTERNAL_PACKAGES.test(findCaller().file) || control.listFrames(10).length === 0) return realPid;
    control.flags.readIdentity = true;
    return control.settings.pid;
  },
});
process.kill = (pid, signal) => kill(pid === control.settings.pid ? realPid : pid, signal);
process.env = new Proxy(process.env, {
  get(variables, name) {
    if (name === "TXLAB_COPY") control.flags.readIdentity = true;
    return variables[name];
  },
  set: (variables, name, value) => Reflect.set(variables, name, value),
});
