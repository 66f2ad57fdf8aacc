"""The language in which a caller says how to split a job."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

_HELP = "use page ranges such as 1-2,3-5 or 6-, or every:N, blank, barcode, form, bookmark or text:PHRASE"
_RANGE = re.compile(r"([1-9][0-9]{0,5})(?:(-)([1-9][0-9]{0,5})?)?")
_BY_TEXT = re.compile(r"text ?: ?(.*)", re.IGNORECASE)
_EVERY = re.compile(r"every:([1-9][0-9]{0,5})")


@dataclass(frozen=True)
class ByRanges:
    # The first and last page of each, counted from 1. One with no last page runs to the end.
    ranges: tuple[tuple[int, int | None], ...]


@dataclass(frozen=True)
class Every:
    pages: int


@dataclass(frozen=True)
class AtSeparators:
    sheet: Literal["blank", "barcode"]


@dataclass(frozen=True)
class AtStarts:
    """A document begins at each page that bears this sign, and that page is its first."""

    sign: Literal["form", "text", "bookmark"]


Split = ByRanges | Every | AtSeparators | AtStarts


def tidy_split(text: str) -> str:
    """The one spelling of a split. Word processors turn hyphens into dashes, and people put spaces around marks."""
    if by_text := _BY_TEXT.fullmatch(" ".join(text.split())):
        return f"text:{by_text[1]}"
    dashed = re.sub("[\u2010-\u2015\u2212]", "-", " ".join(text.lower().split()))
    return re.sub(r" ?([-,:]) ?", r"\1", dashed.replace(";", ",")).rstrip(",")


@lru_cache(256)
def parse_split(tidy: str | None) -> Split:
    """Raises ValueError with the remedy. No split is one range of all the pages. One by text comes with no phrase."""
    if tidy is None:
        return ByRanges(((1, None),))
    if tidy == "blank":
        return AtSeparators("blank")
    if tidy == "barcode":
        return AtSeparators("barcode")
    if tidy == "form":
        return AtStarts("form")
    if tidy == "bookmark":
        return AtStarts("bookmark")
    if tidy == "text":
        return AtStarts("text")
    if every := _EVERY.fullmatch(tidy):
        return Every(int(every[1]))
    ranges = tuple(map(_page_range, tidy.split(",")))
    for (_, end), (start, _) in pairwise(sorted(ranges, key=lambda each: each[0])):
        if end is None or start <= end:
            raise ValueError("page ranges overlap, which would put one page into two documents")
    return ByRanges(ranges)


def fewest_outputs(split: Split, pages: int) -> int:
    match split:
        case ByRanges():
            return len(split.ranges)
        case Every():
            return max(1, -(-pages // split.pages))
        case AtSeparators() | AtStarts():
            return 1


def _page_range(text: str) -> tuple[int, int | None]:
    if not (match := _RANGE.fullmatch(text)):
        raise ValueError(_HELP)
    first, dash, last = match.groups()
    if dash and not last:
        return int(first), None
    if int(last or first) < int(first):
        raise ValueError("a page range runs backwards")
    return int(first), int(last or first)
