"""What a caller asks of a job."""

import re
from itertools import pairwise
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from paperseal.core.pages import Profile
from paperseal.core.record import Record

SPLIT_HELP = "use page ranges such as 1-2,3-5 or 6-, or every:N, blank or barcode"
_RANGE = re.compile(r"([1-9][0-9]{0,5})(?:(-)([1-9][0-9]{0,5})?)?")
_EVERY = re.compile(r"every:[1-9][0-9]{0,5}")

Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{3}(_[a-z]{3,4}){0,2}$")]


class Options(Record):
    profile: Profile = "standard"
    languages: Annotated[tuple[Language, ...], Field(min_length=1, max_length=8)] = ("eng",)
    ocr: bool = True
    split: Annotated[str, Field(max_length=16_000)] | None = None
    expected_documents: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    skip_review: bool = False

    @field_validator("languages", mode="before")
    @classmethod
    def _split_languages(cls, value: object) -> object:
        return tuple(re.findall(r"[^\s+,;]+", value.lower())) if isinstance(value, str) else value

    @field_validator("split")
    @classmethod
    def _tidy_split(cls, value: str | None) -> str | None:
        if value is None:
            return None
        # Word processors turn hyphens into dashes, and people put spaces around the marks.
        dashed = re.sub("[\u2010-\u2015\u2212]", "-", " ".join(value.lower().split()))
        plan = re.sub(r" ?([-,:]) ?", r"\1", dashed.replace(";", ",")).rstrip(",")
        if plan not in ("blank", "barcode") and not _EVERY.fullmatch(plan):
            page_ranges(plan)
        return plan


def page_ranges(plan: str) -> list[tuple[int, int | None]]:
    """The first and last page of each range, counted from 1. A range with no last page runs to the end."""
    ranges: list[tuple[int, int | None]] = []
    for part in plan.split(","):
        match = _RANGE.fullmatch(part)
        if not match:
            raise ValueError(SPLIT_HELP)
        first = int(match[1])
        last = int(match[3]) if match[3] else None if match[2] else first
        if last is not None and last < first:
            raise ValueError("a page range runs backwards")
        ranges.append((first, last))
    in_order = sorted(ranges, key=lambda each: each[0])
    for (_, end), (start, _) in pairwise(in_order):
        if end is None or start <= end:
            raise ValueError("page ranges overlap, which would put one page into two documents")
    return ranges
