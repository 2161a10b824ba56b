// The channel to txlab: one report whenever the program can do nothing more, and one response to it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { pid, reallyExit } = process;
const workingDirectory = process.cwd() + path.sep;
const requests = fs.openSync(path.join(process.env.TXLAB_CONTROL, "requests"), "w");
const responses = fs.openSync(path.join(process.env.TXLAB_CONTROL, "responses"), "r");
const chunk = Buffer.alloc(1 << 16);

const control = {
  // What the next report will carry.
  events: [],
  flags: {},
  /** The simulated Unix time in milliseconds. */
  nowMs: 0,
  /** The user's last line that called into a library. Libraries write later, when that line is off the stack. */
  lastLocation: {},

  /** Sends a report, and returns the response. */
  exchange(wait, details = {}) {
    const report = Buffer.from(`${JSON.stringify({ wait, pid, events: control.events, ...control.flags, ...details })}\n`);
    Object.assign(control, { events: [], flags: {} });
    for (let offset = 0; offset < report.length; ) offset += fs.writeSync(requests, report, offset);
    let line = "";
    while (!line.endsWith("\n")) {
      const count = fs.readSync(responses, chunk);
      if (count === 0) reallyExit(1);
      line += chunk.latin1Slice(0, count);
    }
    const response = JSON.parse(line);
    control.nowMs = response.now;
    return response;
  },

  /** Lists the frames outside Node and this preload, the innermost first. */
  listFrames(limit) {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: limit });
    const sites = new Error().stack;
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    return sites
      .map((site) => ({ file: site.getFileName() ?? "node:", line: site.getLineNumber() }))
      .filter(({ file }) => !file.startsWith("node:") && !file.startsWith(__dirname));
  },

  isUserFrame: ({ file }) => !file.includes("/node_modules/"),

  formatFrame({ file, line }) {
    const absolute = file.startsWith("file:") ? fileURLToPath(file) : file;
    return { file: absolute.startsWith(workingDirectory) ? absolute.slice(workingDirectory.length) : absolute, line };
  },

  /** Gives the file and line of the innermost frame of the user's own code. */
  getLocation() {
    const frame = control.listFrames(40).find(control.isUserFrame);
    return frame ? control.formatFrame(frame) : control.lastLocation;
  },
};

control.settings = control.exchange("start", { language: "node", argv: listArguments() }).settings;
module.exports = control;

/** Rebuilds the command line. Node has made the script's path absolute, which only the system's copy undoes. */
function listArguments() {
  const [, script, ...rest] = process.argv;
  return fs.existsSync("/proc/self/cmdline")
    ? fs.readFileSync("/proc/self/cmdline", "utf8").split("\0").slice(0, -1)
    : [process.argv0, ...process.execArgv, path.relative(".", script ?? ""), ...rest];
}
