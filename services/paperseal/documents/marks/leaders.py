"""Erases the rows of dots that lead to an amount or a page number. Engines take them for points and figures."""

import numpy as np

from paperseal.documents.marks.surface import Area, Surface, grown, pieces, within

# In glyph heights.
_LARGEST_DOT, _WIDEST_GAP, _SHORTEST_ROW = 0.45, 1, 5


def erase_leaders(surface: Surface, marks: list[Area]) -> None:
    """Not those under writing, where one of them may be a decimal point."""
    glyph = surface.glyph
    dots = [mark for mark in marks if max(mark[2] - mark[0], mark[3] - mark[1]) <= _LARGEST_DOT * glyph]
    if len(dots) < _SHORTEST_ROW:
        return
    joined, reach = np.zeros_like(surface.ink), round(_WIDEST_GAP * glyph / 2)
    for left, top, right, bottom in dots:
        joined[top:bottom, max(0, left - reach) : right + reach] = 255
    for row in pieces(joined):
        left, top, right, bottom = grown(row, -reach, 0)
        is_a_row = right - left > _SHORTEST_ROW * glyph and bottom - top < 0.7 * glyph
        above = left + glyph / 2, top - 0.6 * glyph, right - glyph / 2, top - 1
        if is_a_row and not surface.ink[within(above)].any():
            surface.erase(grown((left, top, right, bottom), 1, 2))
