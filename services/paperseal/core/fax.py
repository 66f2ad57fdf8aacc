"""Finds the pages that a fax lacks, by the count that the sending machine prints along the edge of each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from paperseal.core.pages import Page, Word
from paperseal.core.reasons import Reason
from paperseal.core.review.concerns import Concern

# The share of a page, from its edge, in which a header lies.
_EDGE = 0.065
_DIGITS = "[0-9OIl]{1,4}"
_AS_DIGITS = str.maketrans("OoIilL", "001111")
_COUNTS = (
    # P.001/007, PAGE 01/07, Page: 1 of 7, S. 1/7, Pág. 1 de 7; or with no total, as p.2.
    re.compile(
        rf"(?<![a-z])(?:page|p[aá]g(?:ina)?|seite|pg|[ps])[ .,:#]*({_DIGITS})"
        rf"(?: ?(?:/|of|de|von|sur) ?({_DIGITS}))?(?![\w/:-])",
        re.IGNORECASE,
    ),
    # 001/007 or 1/7, with no word before it. A date has three parts, or comes first in the line.
    re.compile(r"(?<![0-9/:.-])([0-9]{1,4}) ?/ ?([0-9]{1,3})\W*$"),
)
_TIME = re.compile(r"[0-9]{1,2} ?: ?[0-9]{2}")
_SENDER = re.compile(r"fax|\bfrom\b|\bto ?:|[0-9]{3}\)?[ .-]?[0-9]{4}\b|\b0[0-9]+ ?/ ?0[0-9]+(?![0-9/])", re.I)
_PRINTOUT = re.compile(r"printed|generated|https?:", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    # None if the page has a header whose count could not be read.
    number: int | None = None
    total: int | None = None
    doubtful: bool = False


def header_of(page: Page) -> Header | None:
    """The outermost one: a fax that was sent on has the earlier headers too, and need not have all their pages."""
    rows = list(_rows_at_the_edge(page))
    for row in rows:
        text = " ".join(word.text for word in row)
        if _TIME.search(text) and _SENDER.search(text) and not _PRINTOUT.search(text):
            return _counted(text, doubtful=any(word.doubtful for word in row))
    is_illegible = any(word.doubtful for row in rows for word in row)
    return Header() if is_illegible or any(region[3] < _EDGE for region in page.unread_regions) else None


def missing_pages(headers: Mapping[int, Header], inputs: Sequence[int]) -> list[Concern]:
    """`headers` are by position among the job's pages, and `inputs` has the input of each position."""
    sure = {position: Header() if header.doubtful else header for position, header in headers.items()}
    # A count that was misread must not make a whole fax look broken.
    if any(header.number for header in sure.values()) and not list(_gaps(sure, inputs)):
        return []
    return list(_gaps(headers, inputs))


def _rows_at_the_edge(page: Page) -> Iterator[list[Word]]:
    """A sheet that was fed the wrong way has its header on another side, and turned."""

    def depth(word: Word) -> float:
        left, top, right, bottom = word.box
        return {0: top + bottom, 90: 2 - left - right, 180: 2 - top - bottom, 270: left + right}[word.angle] / 2

    near = [word for word in page.words if depth(word) < _EDGE]
    lines = [list(line) for _, line in groupby(near, lambda word: (word.line, word.angle))]
    row: list[Word] = []
    for line in sorted(lines, key=lambda line: depth(line[0])):
        if row and (line[0].angle != row[0].angle or depth(line[0]) - depth(row[0]) > 0.008):
            yield row
            row = []
        row += line
    if row:
        yield row


def _counted(text: str, *, doubtful: bool) -> Header:
    for pattern in _COUNTS:
        for match in reversed(list(pattern.finditer(text))):
            number, total = (int(each.translate(_AS_DIGITS)) for each in match.groups("0"))
            if 0 < number <= (total or 999) and re.search("[0-9]", match[0]):
                return Header(number, total or None, doubtful)
    return Header()


def _faxes(headers: Mapping[int, Header]) -> Iterator[tuple[int | None, dict[int, int]]]:
    """Each fax's total, and the position of each of its pages. Another begins where a number comes again."""
    total, positions = None, dict[int, int]()
    for position, header in sorted(headers.items()):
        if header.number is None:
            continue
        if positions and (header.number in positions or (None not in (total, header.total) and total != header.total)):
            yield total, positions
            total, positions = None, {}
        total, positions[header.number] = total or header.total, position
    if positions:
        yield total, positions


def _gaps(headers: Mapping[int, Header], inputs: Sequence[int]) -> Iterator[Concern]:
    for total, positions in _faxes(headers):
        found = _with_uncounted(positions, total, headers, inputs)
        if missing := [number for number in range(1, (total or max(found)) + 1) if number not in found]:
            counts = f"counts {total} pages" if total else f"counts up to page {max(positions)}"
            which = f"page {missing[0]} is" if len(missing) == 1 else f"pages {_spans(missing)} are"
            detail = f"The fax's header {counts}, and {which} missing."
            yield Concern(reason=Reason.FAX_PAGES_MISSING, detail=detail, page=min(positions.values()))


def _with_uncounted(
    positions: dict[int, int], total: int | None, headers: Mapping[int, Header], inputs: Sequence[int]
) -> set[int]:
    """Also the numbers of pages that stand in their place with no count to read, as a cover sheet often does."""
    found, taken, last = set(positions), set(positions.values()), max(positions.values())
    for step in (-1, 1):
        for start, known in positions.items():
            number, position = start + step, known + step
            while 0 < number <= (total or max(positions)) and 0 <= position < len(inputs):
                # What follows a fax with no trace of a header is another document.
                belongs = position in headers or (position < last and inputs[position] == inputs[known])
                if number in found or position in taken or not belongs or headers.get(position, Header()).number:
                    break
                found.add(number)
                taken.add(position)
                number, position = number + step, position + step
    return found


def _spans(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
