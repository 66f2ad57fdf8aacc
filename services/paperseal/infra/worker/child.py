"""The inside of a child process. It shuts itself in, and then answers JSON requests, one a line."""

import errno
import importlib
import json
import os
import resource
import select
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paperseal.core.reasons import Failure, Reason
from paperseal.infra.runtime.garbage import collect_seldom
from paperseal.infra.worker.confinement import confine
from paperseal.infra.worker.confinement.paths import avoiding, code_paths

# After so long without a request, a handler that has `close` is told to let go of its files.
IDLE_AFTER_S = 0.1


def main(module: str, limits: dict[str, Any], config: dict[str, Any]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Parsers print what they stumble over, and that can be a document's content.
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    handlers: list[Callable[[Any], Any]] = []

    def start() -> None:
        _shut_in(**limits)
        handlers.append(importlib.import_module(module).start(**config))
        collect_seldom()

    def reply(work: Callable[[], Any]) -> None:
        replies.write(json.dumps(_outcome(work)).encode() + b"\n")
        replies.flush()

    reply(start)
    for line in requests:
        request = json.loads(line)
        # With no handler, the alarm ends this process even inside C code.
        signal.alarm(request["seconds"])
        reply(lambda: handlers[0](request["arguments"]))  # noqa: B023
        signal.alarm(0)
        if hasattr(handlers[0], "close") and not select.select([requests], [], [], IDLE_AFTER_S)[0]:
            handlers[0].close()


def _shut_in(*, memory_mb: int, reads: list[str], writes: str, private: list[str], program: str | None) -> None:
    """Before any library is loaded that may start a thread."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, memory_mb << 20))
    # Acknowledging an upload is more urgent than reading a page.
    os.nice(10)
    tempfile.tempdir = os.environ["TMPDIR"] = writes
    readable, listable = avoiding(list(map(Path, private)), [*code_paths(program), *map(Path, reads)])
    confine(readable=readable, listable=listable, writable=Path(writes), runs_programs=program is not None)


def _outcome(work: Callable[[], Any]) -> dict[str, Any]:
    try:
        return {"value": work()}
    except Failure as failure:
        return {"reason": failure.reason, "seems": failure.seems}
    except MemoryError:
        return {"reason": Reason.OUT_OF_MEMORY}
    except Exception as error:
        full = getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error)
        return {"reason": Reason.DISK_FULL if full else Reason.ENGINE_CRASHED, "error": type(error).__name__}


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3]))
