"""An event loop, and a transport for redis.asyncio, over txlab_sockets."""

import asyncio
import types
from collections.abc import Iterator
from typing import Any

import txlab_control as control
import txlab_sockets
import txlab_timers


class EventLoop(asyncio.BaseEventLoop):
    """Its own selector."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def select(self, timeout: float | None) -> list[Any]:
        if timeout != 0:
            frames = [frame for task in sorted(asyncio.all_tasks(self), key=asyncio.Task.get_name) for frame in _list_user_frames(task)]
            txlab_sockets.wait("loop", timeout, frame=frames[-1] if frames else None, **txlab_timers.describe_timers(self))
        return []

    def _process_events(self, _events: list[Any]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def _list_user_frames(task: asyncio.Task[Any]) -> Iterator[types.FrameType]:
    awaited: Any = task.get_coro()
    while isinstance(awaited, types.CoroutineType) and awaited.cr_frame:
        if control.is_user_frame(awaited.cr_frame):
            yield awaited.cr_frame
        awaited = awaited.cr_await


class _Transport(asyncio.Transport):
    def __init__(self, sock: txlab_sockets.Socket, protocol: asyncio.Protocol) -> None:
        super().__init__({"peername": sock.getpeername()})
        self._socket, self._protocol, self._loop, self._is_closing = sock, protocol, asyncio.get_running_loop(), False
        sock.on_input = self._pass_input
        protocol.connection_made(self)

    def _pass_input(self) -> None:
        if self._socket.received:
            self._protocol.data_received(self._socket.recv(len(self._socket.received)))
        if self._socket.is_dropped:
            self._protocol.eof_received()

    def write(self, data: Any) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self._socket.close()
            if not self._loop.is_closed():
                self._loop.call_soon(self._protocol.connection_lost, None)

    def is_closing(self) -> bool:
        return self._is_closing


async def connect(connection: Any) -> None:
    """Stand in for the _connect method of redis.asyncio's connection classes."""
    reader = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(reader)
    transport = _Transport(txlab_sockets.connect(connection), protocol)
    connection._reader, connection._writer = reader, asyncio.StreamWriter(transport, protocol, reader, asyncio.get_running_loop())
