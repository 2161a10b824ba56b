"""What people see of a program: its variables and its output. Neither runs any of the program's code."""

import io
import itertools
import types
from typing import Any

_MAX_VARIABLES, _MAX_ITEMS, _MAX_TEXT_LENGTH, _MAX_INTEGER_BITS = 50, 8, 120, 256
_MAX_LINES, _MAX_LINE_LENGTH = 100_000, 2000
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
_DEFINITION_TYPES = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType, type)


def format_preview(value: Any, depth: int = 2) -> str:
    """Write a value briefly, at a cost that does not depend on its size."""
    kind = type(value)
    if kind is str or kind is bytes:
        return repr(value[:_MAX_TEXT_LENGTH]) + "…" * (len(value) > _MAX_TEXT_LENGTH)
    if value is None or kind is bool or kind is float or (kind is int and value.bit_length() <= _MAX_INTEGER_BITS):
        return repr(value)
    if kind not in _BRACKETS:
        return f"<{kind.__name__}>"
    if not value:
        return repr(value)
    items = [
        format_preview(item, depth - 1) + (": " + format_preview(value[item], depth - 1) if kind is dict else "")
        for item in itertools.islice(value, _MAX_ITEMS if depth else 0)
    ]
    if len(items) < len(value):
        items.append("…")
    return _BRACKETS[kind][0] + ", ".join(items) + "," * (kind is tuple and len(value) == 1) + _BRACKETS[kind][1]


def list_variables(frame: types.FrameType) -> list[dict[str, str]]:
    """List the frame's locals, then the globals that they do not hide."""
    variables = dict(frame.f_locals)
    for name, value in frame.f_globals.items():
        variables.setdefault(name, value)
    shown = (item for item in variables.items() if not item[0].startswith("__") and not issubclass(type(item[1]), _DEFINITION_TYPES))
    return [{"name": name, "value": format_preview(value)} for name, value in itertools.islice(shown, _MAX_VARIABLES)]


class Output(io.TextIOBase):
    """Standard output and standard error."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._lines: list[str] = []
        self.unfinished_line = ""

    def write(self, text: str) -> int:
        *lines, last_line = (self.unfinished_line + text).split("\n")
        self.unfinished_line = last_line[:_MAX_LINE_LENGTH]
        self._lines += [line[:_MAX_LINE_LENGTH] for line in lines[: _MAX_LINES - len(self._lines)]]
        return len(text)

    def take_lines(self) -> list[str]:
        lines, self._lines = self._lines, []
        return lines


output = Output()
