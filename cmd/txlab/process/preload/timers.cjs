// Timers that go by the program's own waits and stalls, and take no real time.
"use strict";

const control = require("./control.cjs");

const MAX_DELAY_MS = 2 ** 31 - 1;
const pending = new Map();
const clock = { elapsedMs: 0 };
let lastId = 0;

class Timeout {
  id = ++lastId;
  isReferenced = true;

  constructor(callback, delayMs, args, repeats) {
    if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function');
    const isInRange = delayMs >= 1 && delayMs <= MAX_DELAY_MS;
    Object.assign(this, { callback, delayMs: isInRange ? Math.trunc(delayMs) : 1, args, repeats, location: control.getLocation() });
    this.refresh();
  }

  refresh() {
    this.isReported = false;
    this.deadlineMs = clock.elapsedMs + this.delayMs;
    pending.delete(this.id);
    pending.set(this.id, this);
    return this;
  }

  fire() {
    if (this.repeats) this.refresh();
    else this.close();
    this.callback(...this.args);
  }

  close() {
    pending.delete(this.id);
    return this;
  }

  ref() {
    return Object.assign(this, { isReferenced: true });
  }

  unref() {
    return Object.assign(this, { isReferenced: false });
  }

  hasRef() {
    return this.isReferenced;
  }

  [Symbol.toPrimitive]() {
    return this.id;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

function sleep(delayMs, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const timer = Object.assign(new Timeout(resolve, delayMs, [value], false), { isReferenced: ref });
    const abort = () => {
      timer.close();
      reject(Object.assign(new Error("The operation was aborted", { cause: signal.reason }), { name: "AbortError", code: "ABORT_ERR" }));
    };
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

function install() {
  const clear = (timer) => void (timer && pending.delete(Number(timer)));
  const replacements = {
    setTimeout: (callback, delayMs, ...args) => new Timeout(callback, delayMs, args, false),
    setInterval: (callback, delayMs, ...args) => new Timeout(callback, delayMs, args, true),
    clearTimeout: clear,
    clearInterval: clear,
  };
  replacements.setTimeout[require("node:util").promisify.custom] = sleep;
  const promises = require("node:timers/promises");
  promises.setTimeout = sleep;
  promises.scheduler.wait = (delayMs, options) => sleep(delayMs, undefined, options);
  promises.setInterval = async function* (delayMs, value, options) {
    for (;;) yield await sleep(delayMs, value, options);
  };
  Object.assign(globalThis, replacements);
  Object.assign(require("node:timers"), replacements);
  AbortSignal.timeout = (delayMs) => {
    const controller = new AbortController();
    new Timeout(() => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError")), delayMs, [], false).unref();
    return controller.signal;
  };
}

module.exports = { Timeout, clock, install, pending };
