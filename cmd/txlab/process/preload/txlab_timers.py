"""An event loop's timers, as a report gives them."""

from __future__ import annotations

from typing import Any

_reported_timers: dict[int, Any] = {}


def describe_timers(loop: Any) -> dict[str, Any]:
    # Handles compare by value, so only their identity says that one is old.
    handles = {id(handle): handle for handle in loop._scheduled if not handle.cancelled()}
    has_only_new_timers = handles.keys().isdisjoint(_reported_timers)
    _reported_timers.clear()
    _reported_timers.update(handles)
    return {"timers": [min((handle.when() - loop.time()) * 1000, 1e15) for handle in handles.values()], "hasOnlyNewTimers": has_only_new_timers}
