"""The channel to txlab: one report whenever the program can do nothing more, and one response to it."""

from __future__ import annotations

import atexit
import contextlib
import gc
import json
import os
import select
import signal
import sys
from types import FrameType
from typing import Any

_get_pid, _exit, _fork, _select = os.getpid, os._exit, os.fork, select.select
_LIBRARY_PREFIXES = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__), "<frozen")
_WORKING_DIRECTORY = os.getcwd() + os.sep
# An id that sys.monitoring reserves for no kind of tool.
_MONITORING_TOOL_ID = 4
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR

settings: dict[str, Any] = {}
# What the next report will carry.
events: list[dict[str, Any]] = []
flags: dict[str, bool] = {}
# The simulated Unix time, and the time that timers go by, which only the program's own waits and stalls advance, in milliseconds.
now_ms = 0
timer_ms = 0.0
_requests: Any = None
_responses: Any = None
_can_fork = True
_initial_descriptor_count = 0
# In a fork: the program's outermost frame, and the exit status that it has ended with.
_main_frame: FrameType | None = None
_exit_status: int | None = 0


def is_user_frame(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    return not (path.startswith(_LIBRARY_PREFIXES) or "-packages" + os.sep in path)


def get_location() -> dict[str, Any]:
    """Return the file and line of the innermost frame of the user's own code."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_user_frame(frame):
        frame = frame.f_back
    return {"file": frame.f_code.co_filename.removeprefix(_WORKING_DIRECTORY), "line": frame.f_lineno} if frame else {}


def _open_pipes(directory: str) -> None:
    global _requests, _responses
    _requests = open(os.path.join(directory, "requests"), "wb")  # noqa: SIM115
    _responses = open(os.path.join(directory, "responses"), "rb")  # noqa: SIM115


def _read_response() -> dict[str, Any]:
    global now_ms
    line = _responses.readline()
    if not line:
        _exit(1)
    response = json.loads(line)
    now_ms = response["now"]
    return response


def exchange(wait: str, **details: Any) -> dict[str, Any]:
    """Send a report, and return the response."""
    report = {"wait": wait, "pid": _get_pid(), "events": events, **flags, **details}
    try:
        _requests.write(json.dumps(report).encode() + b"\n")
        _requests.flush()
    except BrokenPipeError:
        _exit(1)
    events.clear()
    flags.clear()
    return _read_response()


def start() -> None:
    global _initial_descriptor_count
    _open_pipes(os.environ["TXLAB_CONTROL"])
    _initial_descriptor_count = len(os.listdir("/dev/fd"))
    settings.update(exchange("start", language="python", argv=getattr(sys, "orig_argv", [""]))["settings"])
    if settings["live"]:
        return
    atexit.register(_report_exit)
    if monitoring := getattr(sys, "monitoring", None):
        monitoring.use_tool_id(_MONITORING_TOOL_ID, "txlab")
        monitoring.register_callback(_MONITORING_TOOL_ID, monitoring.events.PY_UNWIND, _record_exit_status)
        monitoring.set_events(_MONITORING_TOOL_ID, monitoring.events.PY_UNWIND)
    os._exit = _exit_with_report
    sys.addaudithook(_watch_side_effects)


def _record_exit_status(_code: Any, _offset: int, error: BaseException) -> None:
    global _exit_status
    if sys._getframe(1) is _main_frame:
        is_plain_exit = isinstance(error, SystemExit) and isinstance(error.code, (int, type(None)))
        _exit_status = (error.code or 0) & 0xFF if is_plain_exit else None


def _report_exit() -> None:
    """End a fork without freeing its modules, which would copy every page that it shares and double the cost of a run."""
    exchange("exit")
    # An open file may have buffered data, which only the full exit writes.
    if _main_frame and _exit_status is not None and hasattr(sys, "monitoring") and not _has_open_file():
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            stream.flush()
        _exit(_exit_status)


def _has_open_file() -> bool:
    return any(os.path.isfile(f"/dev/fd/{name}") for name in os.listdir("/dev/fd"))


def _exit_with_report(status: int) -> None:
    exchange("exit")
    _exit(status)


def _watch_side_effects(event: str, args: tuple[Any, ...]) -> None:
    """Keep a start-up that changes files from being shared, and note that a child process can read TXLAB_COPY."""
    global _can_fork
    if event in ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"):
        _can_fork, flags["readIdentity"] = False, True
    elif _can_fork and (event == "os.mkdir" or (event == "open" and args[2] & _WRITE_FLAGS)):
        _can_fork = not isinstance(args[0], str) or "__pycache__" in args[0]


def offer_fork(socket_count: int) -> None:
    """Become a template that forks each run, so that imports are paid for once. Only a fork returns, unless txlab declines."""
    global _can_fork, _main_frame
    # Forks would share the position in any file that the program has opened.
    can_fork, _can_fork = _can_fork and len(os.listdir("/dev/fd")) <= _initial_descriptor_count + socket_count, False
    if not can_fork or settings["live"]:
        return
    response = exchange("fork")
    if "fork" not in response:
        return
    gc.freeze()
    _main_frame = sys._getframe()
    while _main_frame.f_back:
        _main_frame = _main_frame.f_back
    directories: dict[int, str] = {}
    wakeup_reader, wakeup_writer = os.pipe()
    os.set_blocking(wakeup_writer, False)
    signal_handler, wakeup_descriptor = signal.signal(signal.SIGCHLD, lambda *_: None), signal.set_wakeup_fd(wakeup_writer)
    while pid := _fork():
        directories[pid] = response["fork"]
        while wakeup_reader in _select([wakeup_reader, _responses], [], [])[0]:
            os.read(wakeup_reader, 4096)
            _report_statuses(directories)
        response = _read_response()
    signal.signal(signal.SIGCHLD, signal_handler)
    signal.set_wakeup_fd(wakeup_descriptor)
    os.close(wakeup_reader)
    os.close(wakeup_writer)
    try:
        _enter_run(response["fork"])
    except OSError:
        _exit(1)


def _report_statuses(directories: dict[int, str]) -> None:
    """Write the exit status of each fork that has ended to its run's pipe, unless txlab has closed that."""
    for pid, directory in list(directories.items()):
        ended_pid, status = os.waitpid(pid, os.WNOHANG)
        if ended_pid:
            del directories[pid]
            with contextlib.suppress(OSError), open(os.open(os.path.join(directory, "status"), os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe:
                pipe.write(b"%d\n" % os.waitstatus_to_exitcode(status))


def _enter_run(directory: str) -> None:
    """Take over a run's pipes."""
    _requests.close()
    _responses.close()
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        opened = os.open(os.path.join(directory, name), os.O_WRONLY)
        os.dup2(opened, descriptor)
        os.close(opened)
    os.environ["TXLAB_CONTROL"] = directory
    _open_pipes(directory)
