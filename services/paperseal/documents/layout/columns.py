"""How wide a table's columns are, and what becomes of a table that no page is wide enough for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from paperseal.documents.layout.blocks import GREY, Block, Paragraph, Picture, Rule, Span, Table, text_in
from paperseal.documents.layout.fonts import Fonts
from paperseal.documents.layout.lines import tokens

GUTTER = 10
# A longer word is cut, and a wider picture made smaller, before a table gives up its columns.
_MOST_NEEDED = 170
_MOST_WANTED = 500


def column_widths(table: Table, width: float, fonts: Fonts) -> list[float] | None:
    """Each with its gutter. None if they cannot stand side by side."""
    needed, wanted = _measure_table(table, fonts)
    if (spare := width + GUTTER - sum(needed)) < 0:
        return None
    share = min(1, spare / max(1, sum(wanted) - sum(needed)))
    return [least + share * (most - least) for least, most in zip(needed, wanted, strict=True)]


def stacked(table: Table) -> Iterator[Block]:
    """A row at a time, with each cell under the last and after the name of its column."""
    names: list[str] = []
    for row in table.rows:
        column = 0
        for cell in row:
            name = "".join(names[column : column + 1])
            label = [Span(f"{name}: ", GREY)] if name else []
            match cell.blocks:
                case [Paragraph() as first, *rest]:
                    yield from (replace(first, spans=[*label, *first.spans], space_after=0), *rest)
                case [_, *_]:
                    yield from (Paragraph(label, space_after=0), *cell.blocks)
            column += cell.columns
        if table.is_headed and not names:
            names = [" ".join(text_in(cell.blocks).split())[:80] for cell in row for _ in range(cell.columns)]
        yield Rule()


def _measure_table(table: Table, fonts: Fonts) -> tuple[list[float], list[float]]:
    count = max((sum(cell.columns for cell in row) for row in table.rows), default=0)
    needed, wanted = [0.0] * count, [0.0] * count
    for row in table.rows:
        start = 0
        for cell in row:
            if cell.blocks:
                least, most = _measure(cell.blocks, fonts)
                for column in range(start, start + cell.columns):
                    needed[column] = max(needed[column], (min(least, _MOST_NEEDED) + GUTTER) / cell.columns)
                    wanted[column] = max(wanted[column], (min(most, _MOST_WANTED) + GUTTER) / cell.columns)
            start += cell.columns
    return needed, wanted


def _measure(blocks: Sequence[Block], fonts: Fonts) -> tuple[float, float]:
    """The widest word, and the width at which nothing would wrap."""
    least = most = 10.0
    for block in blocks:
        if isinstance(block, Paragraph):
            widths = [(fonts.shape(each.text).width + 0.35) * block.size for each in tokens(block) if each.text != "\n"]
            narrow, wide = block.indent + max(widths, default=0), block.indent + sum(widths)
        elif isinstance(block, Table):
            narrow, wide = map(sum, _measure_table(block, fonts))
        else:
            narrow = wide = block.width if isinstance(block, Picture) else 0
        least, most = max(least, narrow), max(most, wide)
    return least, most
