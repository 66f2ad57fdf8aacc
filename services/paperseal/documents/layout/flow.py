"""Sets blocks on pages of letter paper. Lengths are in points, from the top left."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from paperseal.core.pages import Box
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.layout.blocks import Block, PageBreak, Paragraph, Picture, Table
from paperseal.documents.layout.columns import GUTTER, column_widths, stacked
from paperseal.documents.layout.fonts import Fonts
from paperseal.documents.layout.lines import SetWord, lines_of

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 612, 792, 54
_LEADING, _ASCENT = 1.4, 1.05  # Ems.
_PADDING = 3


class SetLine(NamedTuple):
    left: float
    baseline: float
    size: float
    words: list[SetWord]


@dataclass
class SetPage:
    # In the order in which they are read.
    lines: list[SetLine] = field(default_factory=list)
    pictures: list[tuple[Picture, Box]] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)


class Flow:
    """Holds only the pages that a row of a table may still reach."""

    def __init__(self, fonts: Fonts, *, max_pages: int) -> None:
        self._fonts, self._max_pages = fonts, max_pages
        self._open: defaultdict[int, SetPage] = defaultdict(SetPage)
        self._page, self._y = 0, float(MARGIN)

    def pages(self, blocks: Iterable[Block]) -> Iterator[SetPage]:
        for _ in self._set(blocks, MARGIN, PAGE_WIDTH - 2 * MARGIN):
            yield from (self._open.pop(number) for number in sorted(self._open) if number < self._page)
        yield from (page for _, page in sorted(self._open.items()))

    def _set(self, blocks: Iterable[Block], left: float, width: float) -> Iterator[None]:
        """Yields whenever all before the present place is final."""
        for block in blocks:
            if isinstance(block, Paragraph):
                yield from self._paragraph(block, left, width)
            elif isinstance(block, Table):
                yield from self._table(block, left, width)
            elif isinstance(block, Picture):
                scale = min(1, width / block.width, (PAGE_HEIGHT - 2 * MARGIN) / block.height)
                top = self._take(block.height * scale)
                self._open[self._page].pictures.append((block, (left, top, left + block.width * scale, self._y)))
                self._y += 2 * _PADDING
            elif isinstance(block, PageBreak):
                self._y = PAGE_HEIGHT if self._page in self._open else self._y
            else:
                self._rule(left, width)
            yield

    def _paragraph(self, paragraph: Paragraph, left: float, width: float) -> Iterator[None]:
        indent, size = min(paragraph.indent, width / 2), paragraph.size
        for words in lines_of(paragraph, (width - indent) / size, self._fonts):
            if not words:
                self._y += size * _LEADING
                continue
            baseline = self._take(size * _LEADING) + size * _ASCENT
            self._open[self._page].lines.append(SetLine(left + indent, baseline, size, words))
            yield
        self._y += paragraph.space_after

    def _table(self, table: Table, left: float, width: float) -> Iterator[None]:
        if (widths := column_widths(table, width, self._fonts)) is None:
            yield from self._set(stacked(table), left, width)
            return
        # A table of one column is only a frame around its content.
        is_grid = sum(map(bool, widths)) > 1
        for row in table.rows:
            self._y = self._take(3 * _PADDING + 20)
            start = end = self._page, self._y
            column = 0
            for cell in row:
                room = sum(widths[column : column + cell.columns]) - GUTTER if is_grid else width
                self._page, self._y = start
                deque(self._set(cell.blocks, left + sum(widths[:column]), room), maxlen=0)
                end, column = max(end, (self._page, self._y)), column + cell.columns
            self._page, self._y = end
            if is_grid and end > start:
                self._rule(left, sum(widths) - GUTTER)
            yield

    def _rule(self, left: float, width: float) -> None:
        if self._page in self._open and self._y < PAGE_HEIGHT - MARGIN:
            self._open[self._page].rules.append((left, self._y + 1, left + width, self._y + 1.4))
            self._y += 2 * _PADDING

    def _take(self, height: float) -> float:
        """Returns the top of that much room, which may be on the next page."""
        if self._y + height > PAGE_HEIGHT - MARGIN + 0.01:
            self._page, self._y = self._page + 1, MARGIN
        if self._page >= self._max_pages:
            raise Failure(Reason.TOO_MANY_PAGES)
        top, self._y = self._y, self._y + height
        return top
