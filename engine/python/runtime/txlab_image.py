"""Runs once, at build time, to bring Pyodide to the state that every program starts from.

A program has no file system and no JavaScript, so the modules that are not imported here are kept in memory.
"""

import asyncio
import gc
import importlib
import importlib.metadata
import importlib.util
import os
import sys
import time
import warnings
import zipfile
import zlib
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec
from types import ModuleType
from typing import Any

from pyodide import webloop

_PRELOADED_MODULES = """
    redis redis.asyncio redis.asyncio.lock redis.sentinel txlab_main _strptime _suggestions base64 bisect concurrent.futures contextlib copy dataclasses
    decimal encodings.ascii encodings.idna encodings.latin_1 hashlib heapq logging math pprint secrets string textwrap unicodedata
""".split()  # noqa: SIM905
_JAVASCRIPT_PACKAGES = ("js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core")
_OMITTED_PACKAGES = (*_JAVASCRIPT_PACKAGES, "_pyrepl", "antigravity", "webbrowser")

# Freeing an object that refers to JavaScript would trap.
_retained_objects: list[Any] = []


class _MemoryImporter:
    def __init__(self, archive_paths: list[str]) -> None:
        self._sources: dict[str, tuple[str, bytes]] = {}
        for archive in map(zipfile.ZipFile, archive_paths):
            for path in archive.namelist():
                name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                if path.endswith(".py") and name not in sys.modules and name.partition(".")[0] not in _OMITTED_PACKAGES:
                    self._sources[name] = path, zlib.compress(archive.read(path), 9)
            archive.close()

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        return importlib.util.spec_from_loader(name, self, is_package=self._sources[name][0].endswith("/__init__.py"))

    def create_module(self, _spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        module.__file__, source = self._sources[module.__name__]
        exec(compile(zlib.decompress(source), module.__file__, "exec", dont_inherit=True), vars(module))  # noqa: S102


def _restore_asyncio() -> None:
    """Undo what Pyodide does to run on the browser's event loop."""
    import txlab_loop

    _retained_objects.extend([asyncio.get_running_loop(), asyncio.events._get_event_loop_policy()])
    asyncio._set_running_loop(None)
    asyncio.events._set_event_loop_policy(None)
    asyncio.run, time.sleep = webloop._orig_run, webloop._orig_sleep
    asyncio.new_event_loop = asyncio.events.new_event_loop = txlab_loop.EventLoop


def _connect_redis() -> None:
    import redis.asyncio
    import txlab_loop
    import txlab_sockets

    for module, connect in ((redis.connection, txlab_sockets.connect), (redis.asyncio.connection, txlab_loop.connect)):
        for connection_class in (module.Connection, module.SSLConnection, module.UnixDomainSocketConnection):
            connection_class._connect = connect
    # redis-py would look for its version on disk.
    version = importlib.metadata.version("redis")
    redis.utils.get_lib_version = lambda: version
    os.environ["REDIS_URL"] = "redis://server1:6379"


def prepare(wheel_path: str) -> None:
    standard_library_path = next(path for path in sys.path if path.endswith(".zip"))
    sys.path.append(wheel_path)
    _restore_asyncio()
    # This comes before redis-py's `from time import sleep`.
    importlib.import_module("txlab_inputs").install()
    for name in _PRELOADED_MODULES:
        importlib.import_module(name)
    _connect_redis()
    importer = _MemoryImporter([standard_library_path, wheel_path])
    _retained_objects.extend([sys.meta_path, dict(sys.modules), sys.stdin, sys.stdout, sys.stderr])
    sys.meta_path, sys.argv = [BuiltinImporter, FrozenImporter, importer], ["lab"]
    for name in [name for name in sys.modules if name.partition(".")[0] in _JAVASCRIPT_PACKAGES]:
        del sys.modules[name]
    sys.stdout = sys.stderr = sys.modules["txlab_inspect"].output
    sys.modules["txlab_control"].flags.clear()
    warnings.simplefilter("ignore", ResourceWarning)
    gc.collect()
    gc.freeze()
