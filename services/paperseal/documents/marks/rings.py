"""Finds the rings that people draw round an answer. Engines read the word within, and say nothing of its ring."""

from collections.abc import Iterator

import cv2
import numpy as np

from paperseal.documents.marks.surface import Area, Mask, Surface, block, within

# In glyph heights.
_LOWEST, _HIGHEST, _WIDEST = 2, 7, 25


def find_rings(surface: Surface, marks: list[Area]) -> Iterator[Area]:
    glyph = surface.glyph
    for mark in marks:
        width, height = mark[2] - mark[0], mark[3] - mark[1]
        has_the_size = _LOWEST * glyph < height < _HIGHEST * glyph and _LOWEST * glyph < width < _WIDEST * glyph
        if has_the_size and _is_a_ring(surface.ink[within(mark)], glyph):
            yield mark


def _is_a_ring(ink: Mask, glyph: float) -> bool:
    """A fine stroke runs round most of an oval, which holds other ink."""
    largest = max(
        cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=lambda each: cv2.arcLength(each, True)
    )
    hull = cv2.convexHull(largest)
    if not 0.6 < cv2.contourArea(hull) / ink.size < 0.9 or ink.mean() > 0.4 * 255:
        return False
    rim = cv2.polylines(np.zeros_like(ink), [hull], True, 255) > 0
    inside = cv2.fillConvexPoly(np.zeros_like(ink), hull, 255)
    cv2.polylines(inside, [hull], True, 0, round(glyph))
    is_round = cv2.dilate(ink, block(5, 5))[rim].mean() > 0.85 * 255
    return bool(is_round and np.count_nonzero(ink[inside > 0]) > 2 * glyph)
