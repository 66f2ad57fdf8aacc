"""Reads what was added to a copy outside its fields: notes, stamps, a fax's header."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from paperseal.core.pages import Word
from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.forms.masks import spread
from paperseal.documents.geometry import Box, area, fractions, overlap, quarter, turned, union
from paperseal.documents.marks.leftovers import Leftover, gathered, kind_of
from paperseal.documents.marks.signatures import is_signature
from paperseal.documents.marks.surface import Area, Surface, grown, within
from paperseal.documents.ocr.engine import Recipe, RecognisedWord
from paperseal.documents.ocr.ink import measure
from paperseal.documents.ocr.ornaments import labels_of
from paperseal.documents.ocr.recognition import Recognisers
from paperseal.documents.sheet import Grey

# In pixels. The paper around the notes holds the labels that say whether a scrawl is a signature.
_MARGIN = 60
# Grey levels. So many marks that are paler may be the other side of the sheet showing through.
_PALE, _MANY_PALE = 70, 60


def without_show_through(comparison: Comparison, engines: Recognisers, recipe: Recipe) -> list[Mark]:
    pale = [mark for mark in comparison.marks if mark.depth < _PALE and not mark.is_slight]
    if len(pale) < _MANY_PALE:
        return comparison.marks
    window = grown(union(mark.box for mark in pale), _MARGIN, _MARGIN)
    picture = cast(Grey, 255 - cv2.convertScaleAbs(255 - _picture(comparison, pale, window), alpha=3))
    if engines.is_writing(measure(picture), recipe.languages):
        return comparison.marks
    # Pencil on the same page is darker than what shows through.
    through = 1.3 * np.percentile([mark.depth for mark in pale], 80)
    return [mark for mark in comparison.marks if mark.depth > through]


def writing_among(comparison: Comparison, marks: list[Mark], glyph: float) -> list[Leftover]:
    """The patches that are not dust, a punched hole or the edge of the sheet."""
    if not marks:
        return []
    window = grown(union(mark.box for mark in marks), 4, 4)
    depth, printed = comparison.depth, comparison.blank.ink
    surface = Surface(depth, glyph, depth, depth, comparison.ink, printed)
    patches = (
        replace(patch, box=cast(Area, tuple(np.add(patch.box, window[:2] * 2).tolist())))
        for patch in gathered(comparison.mask_of(marks, window), glyph)
    )
    return [patch for patch in patches if kind_of(patch, surface) != "nothing"]


def read_notes(
    comparison: Comparison,
    patches: list[Leftover],
    printed: Sequence[RecognisedWord],
    engines: Recognisers,
    recipe: Recipe,
    glyph: float,
) -> tuple[list[RecognisedWord], list[Box]]:
    """Their words and their unread places, as any page's would be, but with the print around them known."""
    if not patches:
        return [], []
    boxes = [grown(patch.box, 8, 8) for patch in patches]
    window = grown(union(boxes), 8 * _MARGIN, _MARGIN)
    marks = [mark for mark in comparison.marks if any(overlap(mark.box, box) > area(mark.box) / 2 for box in boxes)]
    picture = _picture(comparison, marks, window)
    rows, columns = picture.shape
    labels = [
        Word(text=word.text, box=box, confidence=100, line=word.line, source="digital")
        for word in printed
        if area(box := fractions(np.subtract(word.box, window[:2] * 2).tolist(), columns, rows))
    ]
    read = engines.read(measure(picture), profile=recipe.profile, languages=recipe.languages, typed=labels, pasted=True)

    def on_page(box: Box) -> Box:
        placed = np.multiply(turned(box, 360 - read.turn), (columns, rows) * 2) + window[:2] * 2
        return cast(Box, tuple(placed.tolist()))

    words = [
        RecognisedWord(
            word.text,
            on_page(word.box),
            word.confidence,
            word.line,
            quarter(word.angle - read.turn),
            word.alternative,
            word.doubt,
        )
        for word in read.words
    ]
    unread = list(map(on_page, read.unread_regions))
    return words, unread + _passed_over(patches, [word.box for word in words] + unread, printed, glyph)


def _passed_over(
    patches: list[Leftover], found: list[Box], printed: Sequence[RecognisedWord], glyph: float
) -> list[Box]:
    """On another page a ring or a loop may be a logo. Here it is known to have been added, and may be an answer."""
    labels = list(labels_of(printed))
    left = (patch for patch in patches if not any(overlap(patch.box, box) for box in found))
    return [patch.box for patch in left if not is_signature(patch, labels, glyph)]


def _picture(comparison: Comparison, marks: list[Mark], window: Area) -> Grey:
    kept = spread(comparison.mask_of(marks, window), 5, 5)
    return cast(Grey, 255 - (comparison.depth[within(window)] & kept))
