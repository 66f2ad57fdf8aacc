"""Which of a folder's files are documents to send."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

# What programs keep beside documents, and the names under which they write a file before they rename it.
_NO_DOCUMENT = re.compile(
    r"[.].*|~\$.*|.*~|.*\.(tmp|temp|part|partial|filepart|crdownload|lock|lck)|thumbs\.db|desktop\.ini|@eaDir|\$recycle\.bin",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Listing:
    # In the order of their names, with scan2 before scan10.
    files: list[Path] = field(default_factory=list)
    # Hidden and temporary files, links, and whatever else is no plain file.
    passed_over: list[Path] = field(default_factory=list)
    errors: list[OSError] = field(default_factory=list)


def list_folder(folder: Path, *, without: Path) -> Listing:
    """With its subfolders. `without` is where results are written, which may lie within it."""
    listing, results = Listing(), without.resolve()

    def add(directory: Path) -> None:
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: _in_natural_order(entry.name))
        except OSError as error:
            listing.errors.append(error)
            return
        for entry in entries:
            path, is_wanted = directory / entry.name, not _NO_DOCUMENT.fullmatch(entry.name)
            if is_wanted and entry.is_file(follow_symlinks=False):
                listing.files.append(path)
            elif not (is_wanted and entry.is_dir(follow_symlinks=False)):
                listing.passed_over.append(path)
            elif path.resolve() != results:
                add(path)

    add(folder)
    return listing


def _in_natural_order(name: str) -> tuple[list[str | int], str]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", name.casefold()))], name
