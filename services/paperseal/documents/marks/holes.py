"""Finds the punched holes and blots that may hide some writing, or be a box that was inked in."""

from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from paperseal.documents.marks.surface import Area, Mask, Surface, block, grown, pieces, within

# In glyph heights. A smaller one is a bullet or a filled circle, and a larger one a picture.
_SMALLEST, _LARGEST = 1.5, 7
# A grey level. Red ink is no darker.
_DARK = 130


def holes_in_writing(surface: Surface) -> Iterator[Area]:
    """Those with other ink close to their left or right."""
    if surface.ground[::8, ::8].min() > _DARK:
        return
    solid, glyph = cast(Mask, cv2.inRange(surface.ground, 0, _DARK)), surface.glyph
    for area in pieces(solid):
        shape = solid[within(area)]
        short, long = sorted(shape.shape)
        if short < _SMALLEST * glyph or long > min(1.3 * short, _LARGEST * glyph) or shape.mean() < 0.75 * 255:
            continue
        around = grown(area, 0.6 * long, 0)
        hole = solid[within(around)]
        beside = cv2.subtract(cv2.dilate(hole, block(1.2 * long, 1)), cv2.dilate(hole, block(*[0.5 * glyph] * 2)))
        if np.count_nonzero(cv2.bitwise_and(beside, surface.ink[within(around)])) > glyph:
            yield around
