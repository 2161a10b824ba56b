// Connections to txlab, kept in memory.
"use strict";

const net = require("node:net");
const control = require("./control.cjs");
const { Timeout } = require("./timers.cjs");

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1", "0.0.0.0", ""];
const { connect } = net.Socket.prototype;
/** The open connections, by id. */
const connections = new Map();
let lastId = 0;

net.Socket.prototype.connect = function (...args) {
  const [options, onConnect] = Array.isArray(args[0]) ? args[0] : net._normalizeArgs(args);
  const { ports, redirectedPort, live } = control.settings;
  const [host, port] = [options.host ?? "localhost", Number(options.port)];
  // A socket file is how tools such as tsx talk to themselves.
  if (options.path && !options.path.includes("redis")) return connect.apply(this, args);
  if (options.path || !LOOPBACK_HOSTS.includes(host) || ![...ports, redirectedPort].includes(port)) {
    control.exchange("foreign", { address: options.path ?? `${host}:${port}`, ...control.getLocation() });
  }
  if (live) return connect.call(this, { ...options, host: "127.0.0.1", port: ports.includes(port) ? port : ports[0] }, onConnect ?? undefined);
  if (onConnect) this.once("connect", onConnect);
  return connectInMemory(this, port);
};

function connectInMemory(socket, port) {
  const conn = ++lastId;
  const connection = { socket, isReferenced: true, idleTimer: undefined };
  const send = (chunks, callback) => {
    const data = Buffer.concat(chunks.map(({ chunk, encoding }) => Buffer.from(chunk, encoding))).toString("base64");
    control.events.push({ conn, data, ...control.lastLocation });
    connection.idleTimer?.refresh();
    callback();
  };
  const close = () => {
    connection.idleTimer?.close();
    if (connections.delete(conn)) control.events.push({ conn, closed: true });
  };
  connections.set(conn, connection);
  control.events.push({ conn, port });
  if (socket.destroyed) socket._undestroy();
  Object.assign(socket, {
    connecting: true,
    _read() {},
    _write: (chunk, encoding, callback) => send([{ chunk, encoding }], callback),
    _writev: send,
    _final(callback) {
      close();
      setImmediate(() => socket.push(null));
      callback();
    },
    _destroy(error, callback) {
      close();
      socket.connecting = false;
      callback(error);
      setImmediate(() => socket.emit("close", Boolean(error)));
    },
    ref: () => Object.assign(connection, { isReferenced: true }).socket,
    unref: () => Object.assign(connection, { isReferenced: false }).socket,
    setTimeout(delayMs, onTimeout) {
      connection.idleTimer?.close();
      connection.idleTimer = delayMs > 0 ? new Timeout(() => socket.emit("timeout"), delayMs, [], false).unref() : undefined;
      if (onTimeout) socket[delayMs > 0 ? "once" : "removeListener"]("timeout", onTimeout);
      return socket;
    },
  });
  setImmediate(() => {
    socket.connecting = false;
    if (!socket.destroyed) for (const name of ["connect", "ready"]) socket.emit(name);
  });
  return socket;
}

/** Passes on one thing that txlab has sent. */
function deliver({ conn, data, closed }) {
  const connection = connections.get(conn);
  if (closed) connections.delete(conn);
  connection?.idleTimer?.refresh();
  connection?.socket.push(closed ? null : Buffer.from(data, "base64"));
}

module.exports = { connections, deliver };
