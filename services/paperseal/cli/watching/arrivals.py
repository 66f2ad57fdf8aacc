"""Decides when a file has arrived in full. It polls, since a network share tells nobody of changes."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from paperseal.cli.folder_listing import list_folder
from paperseal.core.record import digest
from paperseal.documents.inputs.completeness import looks_unfinished

# A file that looks cut short must stay unchanged so many times as long. Then it is sent, to be refused.
PATIENCE = 12


@dataclass(frozen=True)
class Arrival:
    """What becomes one job: a file, or a subfolder whose files are merged."""

    # Within the watched folder.
    name: str
    files: tuple[Path, ...]
    # Changes whenever a file does.
    version: str


class Arrivals:
    def __init__(self, folder: Path, *, out: Path, merge: bool, settle_s: float, note: Callable[[str], None]) -> None:
        """`note` is told of whatever is not sent, at each look."""
        self._folder, self._out, self._merge, self._settle_s, self._note = folder, out, merge, settle_s, note
        # By our own clock, as a share's may be far off.
        self._first_seen: dict[Arrival, float] = {}

    def complete(self, now: float, *, is_known: Callable[[Arrival], bool]) -> Iterator[Arrival]:
        present = [each for each in self._present() if not is_known(each)]
        self._first_seen = {each: self._first_seen.get(each, now) for each in present}
        being_written = cache(_open_for_writing)
        for arrival in present:
            if (quiet_s := now - self._first_seen[arrival]) < self._settle_s:
                continue
            try:
                if any(file.resolve() in being_written() for file in arrival.files):
                    self._note(f"{arrival.name} waits, because a program has it open for writing.")
                elif quiet_s < PATIENCE * self._settle_s and any(map(looks_unfinished, arrival.files)):
                    self._note(f"{arrival.name} waits, because it looks cut short.")
                elif _version(arrival.name, arrival.files) == arrival.version:
                    yield arrival
            except OSError as error:
                self._note(f"{arrival.name} waits, because it cannot be read: {error.strerror}.")

    def _present(self) -> Iterator[Arrival]:
        listing = list_folder(self._folder, without=self._out)
        for error in listing.errors:
            self._note(f"{error.filename} cannot be read: {error.strerror}. It is tried again.")
        for path in listing.passed_over:
            self._note(f"{path.relative_to(self._folder)} is passed over: it is hidden, temporary or no plain file.")
        groups: dict[str, list[Path]] = {}
        for file in listing.files:
            within = file.relative_to(self._folder)
            groups.setdefault(within.parts[0] if self._merge else str(within), []).append(file)
        # A packet is never sent without a part that could not be listed.
        unlisted = {
            part for error in listing.errors for part in Path(error.filename).relative_to(self._folder).parts[:1]
        }
        for name, files in groups.items():
            if name not in unlisted:
                try:
                    yield Arrival(name, tuple(files), _version(name, tuple(files)))
                except FileNotFoundError:
                    continue
                except OSError as error:
                    self._note(f"{name} waits, because it cannot be read: {error.strerror}.")


def _version(name: str, files: tuple[Path, ...]) -> str:
    stamps = [(file.name, (found := file.stat()).st_size, found.st_mtime_ns, found.st_ctime_ns) for file in files]
    return digest(ascii([name, stamps]).encode())[:32]


def _open_for_writing() -> set[Path]:
    """As far as this user may see, on this machine. A fax server pauses between pages, with a file that looks whole."""
    found: set[Path] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            found.update(Path(each.path) for each in process.open_files() if getattr(each, "flags", 0) & os.O_ACCMODE)
    return found
