"""Connections to txlab, kept in memory, and every way of waiting for them."""

from __future__ import annotations

import _socket
import binascii
import itertools
import os
import select
import selectors
import socket
import sys
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import txlab_control as control
import txlab_timers

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "")
_create_poll, _select = select.poll, select.select
_ids = itertools.count(1)


class Connection:
    """txlab's end of a socket pair, whose other end has replaced the program's socket."""

    def __init__(self, peer: _socket.socket, address: tuple[str, int]) -> None:
        self.id, self.peer, self.address = next(_ids), peer, address
        self.unsent, self.is_dropped = b"", False

    def flush(self) -> bool:
        """Pass on what txlab has sent, and return whether that was anything."""
        try:
            count = self.peer.send(self.unsent) if self.unsent else 0
        except BlockingIOError:
            return False
        except OSError:
            count = len(self.unsent)
        self.unsent = self.unsent[count:]
        if self.is_dropped and not self.unsent:
            _open_connections.pop(self.id).peer.close()
            return True
        return count > 0


_connections: weakref.WeakKeyDictionary[socket.socket, Connection] = weakref.WeakKeyDictionary()
_open_connections: dict[int, Connection] = {}


def _is_readable(descriptor: int) -> bool:
    poll = _create_poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))


def _flush_connections() -> bool:
    return sum(connection.flush() for connection in list(_open_connections.values())) > 0


def wait(kind: str, seconds: float | None, ids: Iterable[int] = (), **details: Any) -> bool:
    """Wait for anything to arrive, and return whether the timeout passed first."""
    if _flush_connections():
        return False
    for connection in list(_open_connections.values()):
        if _is_readable(connection.peer.fileno()):
            control.events.append({"conn": connection.id, "closed": True})
            _open_connections.pop(connection.id).peer.close()
    timeout = None if seconds is None else min(seconds * 1000, 1e15)
    response = control.exchange(kind, timeout=timeout, conns=list(ids), **details, **control.get_location())
    for event in response.get("events", ()):
        if connection := _open_connections.get(event["conn"]):
            connection.unsent += binascii.a2b_base64(event.get("data", ""))
            connection.is_dropped |= event.get("closed", False)
    _flush_connections()
    if timed_out := response.get("timedOut", False):
        control.timer_ms += timeout or 0
    control.timer_ms += response.get("elapsed", 0)
    return timed_out


def _wait_until(check: Callable[[], Any], seconds: float | None, ids: list[int]) -> Any:
    """Return the first true result of check, or its result once the timeout has passed."""
    if seconds is not None and seconds <= 0:
        if not check():
            wait("poll", 0, ids)
        return check()
    while not (result := check()) and not wait("read", seconds, ids):
        pass
    return result


def _find_ids(files: Iterable[Any]) -> list[int]:
    descriptors = {file if isinstance(file, int) else file.fileno() for file in files}
    return [connection.id for sock, connection in list(_connections.items()) if sock.fileno() in descriptors]


def _connect(sock: socket.socket, address: Any, connect: Callable[[socket.socket, Any], Any]) -> Any:
    settings = control.settings
    is_local = isinstance(address, tuple) and address[0] in _LOOPBACK_HOSTS
    if sock.type != socket.SOCK_STREAM:
        return connect(sock, address)
    if not is_local or address[1] not in (*settings["ports"], settings["redirectedPort"]):
        text = f"{address[0]}:{address[1]}" if isinstance(address, tuple) else os.fsdecode(address)
        control.exchange("foreign", address=text, **control.get_location())
    if settings["live"]:
        if sock.family != socket.AF_INET:
            raise ConnectionRefusedError
        return connect(sock, ("127.0.0.1", address[1] if address[1] in settings["ports"] else settings["ports"][0]))
    control.offer_fork(socket_count=1)
    own_end, peer = _socket.socketpair()
    os.dup2(own_end.fileno(), sock.fileno(), inheritable=False)
    own_end.close()
    peer.setblocking(False)
    connection = _connections[sock] = Connection(peer, address[:2])
    _open_connections[connection.id] = connection
    control.events.append({"conn": connection.id, "port": address[1]})
    return 0 if connect is _socket.socket.connect_ex else None


def _send(sock: socket.socket, data: Any, *_: Any) -> int:
    data = bytes(data)
    encoded = binascii.b2a_base64(data, newline=False).decode()
    control.events.append({"conn": _connections[sock].id, "data": encoded, **control.get_location()})
    return len(data)


def _wrap_receive(receive: Callable[..., Any]) -> Callable[..., Any]:
    def receive_when_readable(sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
        if _wait_until(lambda: _is_readable(sock.fileno()), sock.gettimeout(), [_connections[sock].id]):
            return receive(sock, *args, **kwargs)
        raise BlockingIOError(11, "Resource temporarily unavailable") if sock.gettimeout() == 0 else socket.timeout("timed out")  # noqa: UP041

    return receive_when_readable


def _override(name: str, replacement: Callable[..., Any]) -> None:
    original = getattr(socket.socket, name)

    def dispatch(sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
        return (replacement if sock in _connections and sock.fileno() >= 0 else original)(sock, *args, **kwargs)

    setattr(socket.socket, name, dispatch)


def _select_virtually(readers: Any, writers: Any, errors: Any, timeout: float | None = None) -> Any:
    if not (ids := _find_ids(readers)):
        return _select(readers, writers, errors, timeout)
    _wait_until(lambda: any(_select(readers, writers, errors, 0)), timeout, ids)
    return _select(readers, writers, errors, 0)


class _Poll:
    """Stands in for select.poll, which hiredis uses."""

    def __init__(self) -> None:
        self._poll, self._files = _create_poll(), []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._poll, name)

    def register(self, file: Any, *args: int) -> None:
        self._poll.register(file, *args)
        self._files.append(file if isinstance(file, int) else file.fileno())

    def poll(self, timeout_ms: float | None = None) -> Any:
        if not (ids := _find_ids(self._files)):
            return self._poll.poll(timeout_ms)
        return _wait_until(lambda: self._poll.poll(0), None if timeout_ms is None or timeout_ms < 0 else timeout_ms / 1000, ids)


def _patch_selector(selector_class: Any) -> None:
    initialize, select_events = selector_class.__init__, selector_class.select

    def initialize_after_fork(selector: Any) -> None:
        if loop_module := sys.modules.get("asyncio.base_events"):
            loop_module.BaseEventLoop.getaddrinfo = _resolve_without_thread
        control.offer_fork(socket_count=0)
        initialize(selector)

    def select_virtually(selector: Any, timeout: float | None = None) -> Any:
        ids = _find_ids(selector.get_map())
        if sys._getframe(1).f_globals["__name__"] != "asyncio.base_events":
            return _wait_until(lambda: select_events(selector, 0), timeout, ids) if ids else select_events(selector, timeout)
        if not (ready := select_events(selector, 0)) and timeout != 0:
            # The loop has one descriptor of its own.
            wait("io" if len(selector.get_map()) > len(ids) + 1 else "loop", timeout, **txlab_timers.describe_timers(sys._getframe(1).f_locals["self"]))
        return ready or select_events(selector, 0)

    selector_class.__init__, selector_class.select = initialize_after_fork, select_virtually


async def _resolve_without_thread(_loop: Any, host: Any, port: Any, **options: int) -> Any:
    return socket.getaddrinfo(host, port, **options)


def install() -> None:
    socket.socket.connect = lambda sock, address: _connect(sock, address, _socket.socket.connect)
    socket.socket.connect_ex = lambda sock, address: _connect(sock, address, _socket.socket.connect_ex)
    if control.settings["live"]:
        return
    _override("send", _send)
    _override("sendall", lambda sock, data, *_: _send(sock, data) and None)
    _override("sendmsg", lambda sock, buffers, *_: _send(sock, b"".join(buffers)))
    _override("recv", _wrap_receive(_socket.socket.recv))
    _override("recv_into", _wrap_receive(_socket.socket.recv_into))
    _override("setsockopt", lambda *_: None)
    _override("getpeername", lambda sock: _connections[sock].address)
    _override("getsockname", lambda _: ("127.0.0.1", 1))
    select.select, select.poll = _select_virtually, _Poll
    _patch_selector(selectors.DefaultSelector)
