"""The channel to the engine: one report whenever the program can do nothing more, and one response to it."""

import _json
import json
import os
import sys
from types import FrameType
from typing import Any

import txlab_inspect

# The file name under which a block is compiled.
BLOCK_FILE = "<lab>"
# src/python/system.ts knows this descriptor, and no other.
_CHANNEL = 100
_READ_BYTES = 1 << 14
# As client.MaxDraws: the engine would leave any further ones in a row to the seed.
_MAX_DRAWS = 6
# These skip the json module's wrappers, which cost more than a short message does.
_encode_json = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
_scan_json = json.JSONDecoder().scan_once

settings: dict[str, Any] = {"seed": "", "pid": 1, "recordsDetail": False}
# What the next report will carry.
events: list[dict[str, Any]] = []
flags: dict[str, bool] = {}
# The simulated Unix time, and the time that timers go by, which only the program's own waits advance. Both are in milliseconds.
now_ms = 0
timer_ms = 0.0
# No connection was subscribed or had a request pending at the last response.
is_idle = False
_draw_count = 0


def is_user_frame(frame: FrameType) -> bool:
    return frame.f_code.co_filename == BLOCK_FILE


def find_user_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_user_frame(frame):
        frame = frame.f_back
    return frame


def get_location(frame: FrameType | None = None) -> dict[str, Any]:
    """Return the line and the variables of frame, by default the innermost one of the block's own code."""
    frame = frame or find_user_frame()
    if frame and settings["recordsDetail"]:
        return {"line": frame.f_lineno, "variables": txlab_inspect.list_variables(frame)}
    return {"line": frame.f_lineno} if frame else {}


def receive() -> dict[str, Any]:
    chunks = [os.read(_CHANNEL, _READ_BYTES)]
    while not chunks[-1].endswith(b"\n"):
        chunks.append(os.read(_CHANNEL, _READ_BYTES))
    return _scan_json(b"".join(chunks).decode(), 0)[0]


def exchange(wait: str, **details: Any) -> dict[str, Any]:
    """Send a report, and return the response. The interpreter is suspended in between."""
    global now_ms, is_idle, _draw_count
    _draw_count = _draw_count + 1 if wait == "draw" else 0
    if _draw_count > _MAX_DRAWS:
        return {}
    printed = txlab_inspect.output.take_lines()
    report = {"wait": wait, "events": events, "printed": printed if settings["recordsDetail"] else [], **flags, **details}
    os.write(_CHANNEL, "".join(_encode_json(report, 0)).encode())
    events.clear()
    flags.clear()
    response = receive()
    now_ms, is_idle = response["now"], "idle" in response
    return response
