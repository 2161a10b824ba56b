"""Runs one block: the first message has its source, and the second the identity of a copy."""

import asyncio
import binascii
import builtins
import inspect
import sys
import traceback
import types
from typing import Any

import txlab_compile
import txlab_control as control
import txlab_inspect

_MAX_RESULT_DEPTH = 100


class _Builtins(dict[str, Any]):
    """Notes a read of `me` or `copy`, since the copies of a client are symmetric until then."""

    def __missing__(self, name: str) -> Any:
        if name not in ("me", "copy"):
            raise KeyError(name)
        control.flags["readIdentity"] = True
        return control.settings[name]


class _Scripts(dict[str, str]):
    """Gives a script as scripts.NAME and as scripts["NAME"]."""

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else super().__getattribute__(name)


class _ResultError(Exception):
    """Has the field of the report that tells the engine why a value is no result."""


def _encode_result(value: Any, depth: int = _MAX_RESULT_DEPTH) -> dict[str, Any]:
    if depth == 0:
        raise _ResultError({"isResultTooDeep": True})
    match value:
        case None | bool():
            return {"boolean": bool(value)}
        case int() | float():
            return {"number": repr(float(value))}
        case str():
            return _encode_result(value.encode(errors="backslashreplace"))
        case bytes() | bytearray():
            return {"string": binascii.b2a_base64(value, newline=False).decode()}
        case set() | frozenset():
            return _encode_result(sorted(value), depth)
        case list() | tuple() | dict():
            pairs = value.items() if isinstance(value, dict) else enumerate(value, 1)
            return {"pairs": [[_encode_result(key, depth - 1), _encode_result(item, depth - 1)] for key, item in pairs]}
    raise _ResultError({"invalidResultType": type(value).__name__})


def _describe_error(error: BaseException) -> dict[str, Any]:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, SyntaxError) and error.filename == control.BLOCK_FILE:
        return {"error": f"{type(error).__name__}: {error.msg}", "line": error.lineno}
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if control.is_user_frame(frame)]
    location = {"line": lines[-1]} if lines else {}
    if isinstance(error, MemoryError):
        return {"isOutOfMemory": True, **location}
    summary = traceback.TracebackException.from_exception(error, limit=0, lookup_lines=False, compact=True)
    return {"error": "".join(summary.format_exception_only()).strip(), **location}


def _run_block(module: types.ModuleType) -> Any:
    block = control.receive()
    code, ambiguous_line = txlab_compile.compile_block(block["source"], block["line"])
    control.settings.update(control.exchange("start", ambiguousLine=ambiguous_line)["settings"], hosts=block["servers"] + block["replicas"])
    vars(module)["__builtins__"] = _Builtins(vars(builtins), scripts=_Scripts(block["scripts"]), servers=block["servers"], replicas=block["replicas"])
    try:
        result = types.FunctionType(code, vars(module))()
        return asyncio.run(result) if code.co_flags & inspect.CO_COROUTINE else result
    except SystemExit as exit_request:
        if exit_request.code not in (None, 0):
            raise
        return True


def main() -> None:
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    reserve = bytes(1 << 18)
    try:
        outcome = {"result": _encode_result(_run_block(module))}
    except _ResultError as error:
        outcome = error.args[0]
    except BaseException as error:  # noqa: BLE001
        del reserve  # a MemoryError leaves no room to report it
        outcome = _describe_error(error)
    if txlab_inspect.output.unfinished_line:
        txlab_inspect.output.write("\n")
    control.exchange("exit", **outcome)


def report_abort() -> None:
    """Run on top of the frames of a program that has trapped, to find its line."""
    frame = control.find_user_frame()
    control.events.clear()
    control.exchange("exit", line=frame.f_lineno if frame else 0)
