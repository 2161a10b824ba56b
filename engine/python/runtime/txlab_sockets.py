"""redis-py's connections, as events in the reports to the engine. The socket module itself connects to nothing."""

import binascii
import errno
import itertools
import re
import socket
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

import txlab_control as control

_NODE_HOST = re.compile(r"(server|replica)\d+")
_ids = itertools.count(1)
_open_sockets: dict[int, "Socket"] = {}


class Socket:
    """As much of a socket as redis-py uses."""

    def __init__(self, host: str, timeout: float | None) -> None:
        hosts, host = control.settings["hosts"], str(host).lower()
        if host not in hosts and _NODE_HOST.fullmatch(host):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        self._id, self._timeout = next(_ids), timeout
        self.received, self.is_dropped = bytearray(), False
        self.on_input: Callable[[], Any] = lambda: None
        _open_sockets[self._id] = self
        control.events.append({"conn": self._id, "port": 1 + (hosts.index(host) if host in hosts else 0)})

    def sendall(self, data: bytes) -> None:
        control.is_idle = False
        control.events.append({"conn": self._id, "data": binascii.b2a_base64(data, newline=False).decode(), **control.get_location()})

    def recv(self, size: int) -> bytes:
        while not (self.received or self.is_dropped):
            if self._timeout == 0:
                if not control.is_idle:
                    wait("poll", 0, [self._id])
                if not (self.received or self.is_dropped):
                    raise BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")
            elif wait("read", self._timeout, [self._id]):
                raise TimeoutError("timed out")
        data = bytes(self.received[:size])
        del self.received[:size]
        return data

    def close(self) -> None:
        if _open_sockets.pop(self._id, None):
            control.events.append({"conn": self._id, "closed": True})

    def shutdown(self, _how: int) -> None:
        self.close()

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def getpeername(self) -> tuple[str, int]:
        return "127.0.0.1", 6379

    getsockname = getpeername


def wait(kind: str, seconds: float | None, ids: Iterable[int] = (), frame: FrameType | None = None, **details: Any) -> bool:
    """Wait for anything to arrive, and return whether the timeout passed first."""
    timeout = None if seconds is None else min(seconds * 1000, 1e15)
    response = control.exchange(kind, timeout=timeout, conns=list(ids), **details, **control.get_location(frame))
    for event in response.get("events", ()):
        if receiver := _open_sockets.get(event["conn"]):
            receiver.received += binascii.a2b_base64(event.get("data", ""))
            receiver.is_dropped |= event.get("closed", False)
            receiver.on_input()
    if timed_out := response.get("timedOut", False):
        control.timer_ms += timeout or 0
    control.timer_ms += response.get("elapsed", 0)
    return timed_out


def connect(connection: Any) -> Socket:
    """Stand in for the _connect method of redis-py's connection classes."""
    return Socket(getattr(connection, "host", ""), connection.socket_timeout)
