"""Starts local services as forks of one process that has their libraries loaded, which saves time and memory."""

import multiprocessing
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path

import psutil
from setproctitle import setproctitle

from paperseal.apps.launch import run_to_the_end
from paperseal.infra.runtime.environment import load
from paperseal.infra.runtime.settings import Settings

_FORKS = multiprocessing.get_context("forkserver")


def start_fork_server() -> None:
    """Returns at once, while the server loads."""
    # It is run with `-c`, and would otherwise take modules from the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Or else a service's title would overwrite what the system shows as its environment.
    os.environ["SPT_NOENV"] = "1"
    _FORKS.set_forkserver_preload(["paperseal.tools.local.fork_server"])
    forkserver.ensure_running()


class ForkedService:
    """What the supervisor needs of a `Popen`."""

    def __init__(self, name: str, environment: Mapping[str, str], log: Path, group: int) -> None:
        self._fork = _FORKS.Process(target=_become, args=(name, dict(environment), log, group))
        self._fork.start()
        assert self._fork.pid
        self.pid = self._fork.pid
        self._process = psutil.Process(self.pid)

    def poll(self) -> int | None:
        if (status := self._fork.exitcode) is not None:
            # The server's own death gives a status too, and no service may run twice.
            self.kill()
        return status

    def wait(self, timeout: float | None = None) -> None:
        try:
            self._process.wait(timeout)
        except psutil.TimeoutExpired as late:
            raise subprocess.TimeoutExpired(str(self.pid), late.seconds) from None

    def terminate(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.terminate()

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()


def _become(name: str, environment: dict[str, str], log: Path, group: int) -> None:
    os.setpgid(0, group)
    with log.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    # First, as the title's place is found by way of the environment that the process began with.
    setproctitle(f"paperseal run {name}")
    os.environ.update(environment)
    run_to_the_end(name, load(Settings))
