// Node loads this file before the program, and it puts the program under txlab's control.
"use strict";

const fs = require("node:fs");
const workerThreads = require("node:worker_threads");

if (workerThreads.isMainThread && fs.existsSync(process.env.TXLAB_CONTROL ?? "")) {
  const control = require("./control.cjs");
  require("./sockets.cjs");
  if (!control.settings.live) {
    require("./inputs.cjs");
    require("./loop.cjs");
    workerThreads.Worker = new Proxy(workerThreads.Worker, { construct: () => control.exchange("thread", control.getLocation()) });
  }
  require("node:module").syncBuiltinESMExports();
}
