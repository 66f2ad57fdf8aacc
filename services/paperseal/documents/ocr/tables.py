"""Gives words their columns in a ruled table. Without those, a tick under "Refused" reads like one under "Given"."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from paperseal.documents.marks.surface import Surface, within
from paperseal.documents.ocr.engine import RecognisedWord

_FEWEST_RULES = 3


def columns_of(words: list[RecognisedWord], surface: Surface) -> Iterator[int | None]:
    """For words in reading order. None unless an empty cell comes before one of the row's words."""
    for _, line in groupby(words, lambda word: word.line):
        row = list(line)
        columns = [] if row[0].angle else _columns(row, surface)
        skips_a_cell = columns and len(set(columns)) <= max(columns)
        yield from columns if skips_a_cell else [None] * len(row)


def _columns(row: list[RecognisedWord], surface: Surface) -> list[int]:
    middle, reach = float(np.median([(word.box[1] + word.box[3]) / 2 for word in row])), 0.7 * surface.glyph
    band = surface.ruled[within((0, middle - reach, surface.ruled.shape[1], middle + reach))]
    ruled = np.flatnonzero(np.count_nonzero(band, axis=0) > 0.8 * len(band))
    rules = ruled[np.diff(ruled, prepend=-np.inf) > 2 * surface.glyph]
    columns = np.searchsorted(rules, [(word.box[0] + word.box[2]) / 2 for word in row]) - 1
    is_a_row = len(rules) >= _FEWEST_RULES and columns.min() >= 0 and columns.max() < len(rules) - 1
    return list(columns.tolist()) if is_a_row else []
