"""Clocks, sleeps, random numbers and the process's identity, as inputs from txlab."""

from __future__ import annotations

import collections
import datetime
import gc
import hashlib
import os
import random
import sys
import threading
import time
import uuid
from collections.abc import Callable
from types import FrameType
from typing import Any

import txlab_control as control
import txlab_sockets

# The largest range that is drawn from. A larger one makes a token.
_MAX_DRAW_COUNT = 1_000_000
_EPOCH_MS = 1_800_000_000_000
# These only pass a value on to their caller.
_TRANSPARENT_MODULES = frozenset({"random", "uuid", "secrets", "txlab_inputs"})
# These deal with the real machine.
_REAL_MODULES = frozenset({"subprocess", "threading", "queue", "tempfile", "multiprocessing", "txlab_control"})
# These use clocks and random numbers for metrics, timers and ids that never reach Redis.
_INTERNAL_MODULES = frozenset({"asyncio", "logging", "selectors", "redis", "valkey", "opentelemetry"})

_urandom, _get_pid, _sleep, _start_pid = os.urandom, os.getpid, time.sleep, os.getpid()
_use_counts: collections.Counter[str] = collections.Counter()


def _find_caller(is_clock: bool = False) -> tuple[FrameType, str]:
    """Return the frame that asks for a value, and whether it is real, internal or part of the program."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in _TRANSPARENT_MODULES:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "")
    package = module.partition(".")[0]
    if package in _REAL_MODULES:
        return frame, "real"
    is_internal = package in _INTERNAL_MODULES and not control.is_user_frame(frame)
    # redis-py's Lock makes a token, and reads the clock in every attempt, though that matters only under a blocking_timeout.
    if is_internal and module.endswith(".lock"):
        is_internal = is_clock and frame.f_locals.get("blocking_timeout", 0) is None
    return frame, "internal" if is_internal else "program"


def _patch_clock(name: str, origin_ms: int) -> None:
    def create_reader(read_real: Callable[[], Any], convert: Callable[[float], Any]) -> Callable[[], Any]:
        def read_clock() -> Any:
            role = _find_caller(is_clock=True)[1]
            if role == "real":
                return read_real()
            if role == "internal":
                return convert(_EPOCH_MS - origin_ms + control.timer_ms)
            control.flags["readClock"] = True
            return convert(control.now_ms - origin_ms)

        # Like a built-in function, it must not become a method when a class keeps it.
        return staticmethod(read_clock)

    setattr(time, name, create_reader(getattr(time, name), lambda milliseconds: milliseconds / 1000))
    setattr(time, name + "_ns", create_reader(getattr(time, name + "_ns"), lambda milliseconds: round(milliseconds * 1000) * 1000))


def _sleep_virtually(seconds: float) -> None:
    if seconds < 0 or _find_caller()[1] == "real":
        _sleep(seconds)
        return
    while not txlab_sockets.wait("sleep", seconds):
        pass


def _patch_calendar() -> None:
    localtime, gmtime, strftime = time.localtime, time.gmtime, time.strftime
    time.localtime = staticmethod(lambda seconds=None: localtime(time.time() if seconds is None else seconds))
    time.gmtime = staticmethod(lambda seconds=None: gmtime(time.time() if seconds is None else seconds))
    time.strftime = staticmethod(lambda pattern, moment=None: strftime(pattern, moment or localtime(time.time())))
    # A built-in type refuses setattr, and a subclass would fail isinstance for the values that C code makes.
    methods = gc.get_referents(datetime.datetime.__dict__)[0]
    methods["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    methods["utcnow"] = classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None))  # noqa: UP017
    gc.get_referents(datetime.date.__dict__)[0]["today"] = classmethod(lambda cls: cls.fromtimestamp(time.time()))


def _generate_bytes(count: int) -> bytes:
    """Each call site has a sequence of its own, so that the jitter of a retry does not change the next token."""
    frame, role = _find_caller()
    if role == "real":
        return _urandom(count)
    site = f"{frame.f_globals.get('__name__')}:{frame.f_lineno}"
    if role == "program":
        _use_counts[site] += 1
        control.flags["readIdentity"] = True
        site += f"/{_use_counts[site]}/{control.settings['seed']}"
    return hashlib.shake_128(site.encode()).digest(count)


def _generate_bits(count: int) -> int:
    return int.from_bytes(_generate_bytes((count + 7) // 8), "big") >> (-count % 8)


def _draw(count: int) -> int | None:
    """Let the search pick a value below count, where the user's own code asks for it."""
    frame, role = _find_caller()
    if count <= _MAX_DRAW_COUNT and role == "program":
        if control.is_user_frame(frame) and (value := control.exchange("draw", count=count, **control.get_location()).get("draw")):
            return value - 1
        control.flags["usedSeed"] = True
    return None


class _ControlledRandom(random.Random):
    """The generator behind the functions of the random module, until the program seeds it."""

    is_seeded = False

    def seed(self, a: Any = None, version: int = 2) -> None:
        self.is_seeded = a is not None
        super().seed(a if self.is_seeded else 0, version)

    def getrandbits(self, k: int) -> int:
        return super().getrandbits(k) if self.is_seeded else _generate_bits(k)

    def random(self) -> float:
        if self.is_seeded:
            return super().random()
        end, fraction = _draw(2), _generate_bits(53) / 2**53
        return fraction if end is None else end * 0.999 + fraction * 0.000999

    def _randbelow(self, n: int) -> int:
        if self.is_seeded:
            return self._randbelow_with_getrandbits(n)
        value = 0 if n == 1 else _draw(n)
        return _generate_bits(n.bit_length() + 64) % n if value is None else value


def _patch_random() -> None:
    generator, seed = _ControlledRandom(), random.Random.seed
    for name in random.__all__:
        if getattr(getattr(random, name), "__self__", None) is random._inst:
            setattr(random, name, getattr(generator, name))

    def seed_from_txlab(instance: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and _find_caller()[1] == "program":
            a, control.flags["usedSeed"] = _generate_bytes(16), True
        seed(instance, a, version)

    random.Random.seed = seed_from_txlab
    random.SystemRandom._randbelow = lambda _, n: _ControlledRandom()._randbelow(n)
    random.SystemRandom.random = lambda _: _ControlledRandom().random()
    os.urandom = random._urandom = _generate_bytes
    uuid.uuid1 = lambda *_, **__: uuid.UUID(bytes=_generate_bytes(16), version=1)


def _get_virtual_pid() -> int:
    role = _find_caller()[1]
    if role != "program":
        return _get_pid() if role == "real" else _start_pid
    control.flags["readIdentity"] = True
    return control.settings["pid"]


def _patch_identity() -> None:
    get_variable, kill = type(os.environ).__getitem__, os.kill

    def get_and_note_variable(variables: Any, name: Any) -> Any:
        if name in ("TXLAB_COPY", b"TXLAB_COPY"):
            control.flags["readIdentity"] = True
        return get_variable(variables, name)

    type(os.environ).__getitem__ = get_and_note_variable
    os.getpid = _get_virtual_pid
    os.kill = lambda pid, signal: kill(_get_pid() if pid == control.settings["pid"] else pid, signal)


def _report_thread(*_: Any) -> None:
    control.exchange("thread", **control.get_location())


def _wait_for_event(event: threading.Event, timeout: float | None = None) -> bool:
    """With one thread, nothing can set the event, so a wait is a sleep."""
    if not event.is_set():
        while timeout != 0 and not txlab_sockets.wait("sleep", timeout):
            pass
    return event.is_set()


def install() -> None:
    _patch_clock("time", 0)
    for name in ("monotonic", "perf_counter"):
        _patch_clock(name, _EPOCH_MS - 1_000_000)
    time.sleep = _sleep_virtually
    _patch_calendar()
    _patch_random()
    _patch_identity()
    threading.Thread.start = os.fork = _report_thread
    threading.Event.wait = _wait_for_event
