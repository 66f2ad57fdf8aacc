"""What a watch has sent and what came of it, kept under --out so that the next watch goes on from there."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from paperseal.cli.output import printable
from paperseal.errors import UserError
from paperseal.infra.runtime.home import write_atomically

JOURNAL, REFUSED = ".watch.jsonl", "refused.txt"
SENT, LOST = "sent", "lost"
_ENDED_BADLY = ("rejected", "cancelled")


class Entry(BaseModel):
    """The latest on one version of a file."""

    name: str
    version: str
    files: list[str]
    job_id: str | None = None
    sent_before: bool = False
    # SENT; LOST if the deployment no longer knows the job; or the job's state when its folder was last written.
    state: str = SENT
    reason: str | None = None
    message: str | None = None
    time: str = ""

    @property
    def is_open(self) -> bool:
        return self.state not in (*_ENDED_BADLY, "published", LOST)


class Journal:
    def __init__(self, file: IO[str], out: Path) -> None:
        self._file, self._out = file, out
        self._entries: dict[str, Entry] = {}
        self.open: dict[str, Entry] = {}
        file.seek(0)
        for line in file:
            # A kill can cut a line short. Its step is then done again, which changes nothing.
            with suppress(ValueError):
                self._keep(Entry.model_validate(json.loads(line)))
        file.write("\n")
        self._list_refusals()

    def knows(self, version: str) -> bool:
        return version in self._entries and self._entries[version].state != LOST

    def record(self, entry: Entry) -> None:
        entry = entry.model_copy(update={"time": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"})
        self._file.write(json.dumps(entry.model_dump()) + "\n")
        self._file.flush()
        os.fsync(self._file.fileno())
        self._keep(entry)
        if entry.state in _ENDED_BADLY:
            self._list_refusals()

    def _keep(self, entry: Entry) -> None:
        self._entries[entry.version] = entry
        self.open.pop(entry.version, None)
        if entry.is_open:
            self.open[entry.version] = entry

    def _list_refusals(self) -> None:
        refused = (each for each in self._entries.values() if each.state in _ENDED_BADLY)
        lines = [f"{each.time}  {each.name}: {each.state} ({each.reason}). {each.message}" for each in refused]
        if lines:
            text = "".join(printable(line.replace("\n", " ")) + "\n" for line in lines)
            write_atomically(self._out / REFUSED, text.encode())


@contextmanager
def opened_journal(out: Path) -> Iterator[Journal]:
    with (out / JOURNAL).open("a+", encoding="ascii", errors="replace") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another watch writes to {out}. Stop it, or give this one a folder of its own.") from None
        yield Journal(file, out)
