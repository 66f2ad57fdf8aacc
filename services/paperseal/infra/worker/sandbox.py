"""A warm child process that parses documents for a worker. It is confined, and has limits on time and memory."""

import fcntl
import json
import math
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from paperseal.core.reasons import Failure, Reason
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.objects import storage_faults
from paperseal.infra.worker.hatch import Hatch
from paperseal.infra.worker.replies import MAX_REPLY_BYTES, value_of

T = TypeVar("T")

START_TIMEOUT_S = 120
CHECK_EVERY_S = 0.1
_INHERITED = ("PATH", "LANG", "PYTHONPATH", "LD_LIBRARY_PATH", "OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA")
# Every core has its own child, so threads inside one would only fight.
_ONE_THREAD = {"OMP_THREAD_LIMIT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Left to itself, glibc hands each picture's memory back to the kernel, which clears it again for the next.
_KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


@dataclass(frozen=True)
class Needs:
    """What a child is given besides its code."""

    # The arguments of its module's `start`, which returns the handler of requests.
    config: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    reads: Sequence[Path] = ()
    # Only a child that is to run a program may start processes.
    program: str | None = None


class Sandbox:
    def __init__(self, module: str, settings: Settings, needs: Needs | None = None) -> None:
        self._module, self._settings, self._needs = module, settings, needs or Needs()
        self._child: subprocess.Popen[bytes] | None = None
        self._held = ExitStack()

    def warm(self) -> None:
        if self._child is not None and self._child.poll() is None:
            return
        self.close()
        try:
            with storage_faults():
                self._start()
            value_of(self._reply(time.monotonic() + START_TIMEOUT_S), NoneType)
        except Failure:
            self.close()
            raise

    def call(
        self, arguments: dict[str, Any], returns: type[T], *, deadline: float, go_on: Callable[[], None] = lambda: None
    ) -> T:
        """Among the arguments, a Path is a file for the child to read, and a Wanted one for it to make.

        `go_on` is called while the child works. If it raises the Failure of a cancellation, the child is ended.
        """
        go_on()
        self.warm()
        seconds = max(1, math.ceil(deadline - time.monotonic())) + 1
        try:
            with self._hatch.passing(arguments) as given:
                self._send(json.dumps({"arguments": given, "seconds": seconds}).encode() + b"\n", deadline)
                return value_of(self._reply(deadline, go_on), returns)
        except Failure as failure:
            if failure.reason.retryable or failure.reason in (Reason.CANCELLED_ON_REQUEST, Reason.MALFORMED_RESULT):
                self.close()
            raise

    def close(self) -> None:
        if self._child:
            with self._child:
                self._child.kill()
            self._child = None
        self._held.close()

    def _start(self) -> None:
        settings, needs = self._settings, self._needs
        self._hatch = Hatch(settings.scratch_dir)
        self._held.callback(self._hatch.close)
        limits = {
            "memory_mb": settings.child_memory_mb,
            "reads": [self._hatch.inward, *needs.reads],
            "writes": self._hatch.outward,
            "private": _private_paths(settings),
            "program": needs.program,
        }
        given = self._module, json.dumps(limits, default=str), json.dumps(needs.config, default=str)
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        lifeline = os.pipe()
        for end in lifeline:
            self._held.callback(os.close, end)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "paperseal.infra.worker.child", *given],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=inherited | _ONE_THREAD | _KEPT_MEMORY | needs.environment,
            pass_fds=lifeline[:1],
            process_group=0,
        )
        _kill_when_closed(lifeline[0], self._child.pid)

    def _send(self, line: bytes, deadline: float) -> None:
        assert self._child and self._child.stdin
        os.set_blocking(self._child.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector, suppress(BrokenPipeError):
            selector.register(self._child.stdin, selectors.EVENT_WRITE)
            while line:
                if not selector.select(deadline - time.monotonic()):
                    raise Failure(Reason.TIMEOUT)
                line = line[self._child.stdin.write(line) or 0 :]

    def _reply(self, deadline: float, go_on: Callable[[], None] = lambda: None) -> bytes:
        assert self._child and self._child.stdout
        line = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self._child.stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if not selector.select(min(CHECK_EVERY_S, deadline - time.monotonic())):
                    go_on()
                elif chunk := os.read(self._child.stdout.fileno(), 1 << 20):
                    line += chunk
                else:
                    raise Failure(_cause_of_death(self._child))
                if len(line) > MAX_REPLY_BYTES:
                    raise Failure(Reason.MALFORMED_RESULT)
                if time.monotonic() >= deadline and not line.endswith(b"\n"):
                    raise Failure(Reason.TIMEOUT)
        return bytes(line)


def _private_paths(settings: Settings) -> list[Path]:
    """All that the deployment keeps on this machine."""
    named = [value for name, value in settings if isinstance(value, Path) and name != "models"]
    stores = (urlsplit(value) for _, value in settings if isinstance(value, str) and value.startswith("file:"))
    return [settings.home, *named, *(Path(unquote(store.path)) for store in stores)]


def _kill_when_closed(pipe: int, group: int) -> None:
    """Has the kernel end the child and its programs once the pipe's other end closes, as it does if the worker dies."""
    if sys.platform == "linux":
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _cause_of_death(child: subprocess.Popen[bytes]) -> Reason:
    """Of a child that has closed its output, and may yet be alive."""
    with suppress(subprocess.TimeoutExpired):
        child.wait(2)
    # The kernel ends a process with SIGKILL when memory runs out.
    causes: dict[int | None, Reason] = {-signal.SIGKILL: Reason.OUT_OF_MEMORY, -signal.SIGALRM: Reason.TIMEOUT}
    return causes.get(child.returncode, Reason.ENGINE_CRASHED)
