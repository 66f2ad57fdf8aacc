"""Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(message: str) -> None:
    print(printable(message), flush=True)


def printable(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return _CONTROLS.sub("?", text)


def show_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never wrapped or shortened, so that ids can be copied and lines can be searched."""
    lines = [heading, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
