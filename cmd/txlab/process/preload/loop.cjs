// With sockets and timers in memory, Node's event loop is empty exactly when the program can do nothing more.
"use strict";

const { promiseHooks } = require("node:v8");
const control = require("./control.cjs");
const { connections, deliver } = require("./sockets.cjs");
const timers = require("./timers.cjs");

/** Schedules what happens next, and returns false if the program should exit. */
function advance() {
  const pending = [...timers.pending.values()];
  if (![...pending, ...connections.values()].some(({ isReferenced }) => isReferenced)) return false;
  const next = pending.reduce((first, timer) => (timer.deadlineMs < first.deadlineMs ? timer : first), pending[0]);
  const timeout = next && Math.max(0, next.deadlineMs - timers.clock.elapsedMs);
  const response = timeout === 0 ? { timedOut: true } : reportWait(pending, timeout, next?.location ?? control.lastLocation);
  for (const event of response.events ?? []) setImmediate(deliver, event);
  timers.clock.elapsedMs += (response.timedOut ? timeout : 0) + (response.elapsed ?? 0);
  setImmediate(() => response.timedOut && next.fire());
  return true;
}

function reportWait(pending, timeout, location) {
  const hasOnlyNewTimers = !pending.some(({ isReported }) => isReported);
  for (const timer of pending) timer.isReported = true;
  const delays = pending.map(({ deadlineMs }) => deadlineMs - timers.clock.elapsedMs);
  return control.exchange("loop", { timeout, timers: delays, hasOnlyNewTimers, ...location });
}

const { emit } = process;
process.emit = function (name, ...args) {
  if (name === "beforeExit" && advance()) return true;
  const hadListeners = emit.call(this, name, ...args);
  if (name === "exit") control.exchange("exit");
  return hadListeners;
};

// Every call into a Redis library makes a promise while the user's line is still on the stack.
promiseHooks.onInit((_, parent) => {
  const frames = parent ? [] : control.listFrames(30);
  const index = frames.findIndex(control.isUserFrame);
  if (index > 0) control.lastLocation = control.formatFrame(frames[index]);
});

timers.install();
