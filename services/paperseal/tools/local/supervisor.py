"""Starts child processes, restarts those that die, and leaves none behind."""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from paperseal.tools.local.forking import ForkedService
from paperseal.tools.local.troubles import full_disk

DRAIN_S = 30
STABLE_AFTER_S = 30
LOG_BYTES = 10_000_000
# It leads the children's process group and holds a pipe from us. However we end, the pipe closes and it kills them.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]


Process = subprocess.Popen[bytes] | ForkedService


@dataclass
class Child:
    # Is given the log, and the process group to join.
    launch: Callable[[Path, int], Process]
    log: Path
    process: Process | None = None
    started: float = 0
    # Deaths in a row, each soon after a start.
    deaths: int = 0
    restart_at: float | None = None

    def last_lines(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-3:])


class Supervisor:
    def __init__(self, logs: Path, *, say: Callable[[str], None]) -> None:
        logs.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._logs = logs
        self._say = say
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self.children: dict[str, Child] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self, name: str, command: list[str], environment: Mapping[str, str], *, folder: Path) -> None:
        self._keep_running(name, partial(_program, command, environment, folder))

    def start_service(self, name: str, environment: Mapping[str, str]) -> None:
        self._keep_running(name, partial(ForkedService, name, environment))

    def stop(self, names: Collection[str]) -> None:
        with self._lock:
            processes = [child.process for name in names if (child := self.children.pop(name, None)) and child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + DRAIN_S
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            process.kill()
            process.wait()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        self._guard.communicate()

    def _keep_running(self, name: str, launch: Callable[[Path, int], Process]) -> None:
        with self._lock:
            self.children[name] = Child(launch, self._logs / f"{name}.log")
            self._launch(self.children[name])

    def _launch(self, child: Child) -> None:
        child.log.touch()
        child.process = child.launch(child.log, self._guard.pid)
        child.started, child.restart_at = time.monotonic(), None

    def _watch(self) -> None:
        while not self._closed.wait(0.2):
            with self._lock:
                for name, child in self.children.items() if not self._closed.is_set() else ():
                    # On a full disk this fails, and is tried again in the next round.
                    with suppress(OSError, EOFError, psutil.NoSuchProcess):
                        self._tend(name, child)

    def _tend(self, name: str, child: Child) -> None:
        now = time.monotonic()
        if child.restart_at is not None:
            if now >= child.restart_at:
                self._launch(child)
        elif child.process and (status := child.process.poll()) is not None:
            child.deaths = child.deaths + 1 if now - child.started < STABLE_AFTER_S else 1
            child.restart_at = now + min(5, 0.25 * (child.deaths - 1))
            cause = full_disk(self._logs.parent) or f"Its log is {child.log}"
            self._say(f"{name} stopped with status {status}, and is being restarted. {cause}")
        elif child.log.stat().st_size > LOG_BYTES:
            shutil.copyfile(child.log, child.log.with_suffix(".log.1"))
            os.truncate(child.log, 0)


def _program(command: list[str], environment: Mapping[str, str], folder: Path, log: Path, group: int) -> Process:
    with log.open("ab") as file:
        return subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            process_group=group,
        )
