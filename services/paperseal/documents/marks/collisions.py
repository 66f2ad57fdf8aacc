"""Finds writing that runs into a form's own print, as when a printer's sheet has slipped."""

import re
from typing import Any

import cv2
import numpy as np

from paperseal.documents.geometry import Box
from paperseal.documents.marks.surface import Mask, Surface, block, grown, within

# In pixels: ink so near to print touches it.
_NEAR = 2
# In glyph heights.
_STAMP_GLYPHS = 2.2
# What may cross the line on which a word stands, with up to two strokes.
_TAILED = re.compile(r"[fgjpqyJQ,;/\\()\[\]$@]|[^\x00-\x7f]")


def collides(writing: Mask, printed: Mask, box: Box, text: str) -> bool:
    """Whether a level rule runs through an upright word, or other print touches it."""
    height = round(box[3] - box[1])
    # Out to where a character stands that the print has swallowed.
    around = grown(box, 0.8 * height, 0)
    if not (printed := printed[within(around)]).any():
        return False
    level = cv2.morphologyEx(printed, cv2.MORPH_OPEN, block(1.5 * height, 1))
    own, other = cv2.subtract(writing[within(around)], printed), cv2.subtract(printed, cv2.dilate(level, block(1, 3)))
    touches = cv2.bitwise_and(cv2.dilate(other, block(2 * _NEAR + 1, 1)), own)
    if np.count_nonzero(touches.any(axis=1)) > 0.12 * height:
        return True
    under = within((box[0] - around[0] - 1, 0, box[2] - around[0] + 1, len(own)))
    return bool(own[under].size) and _is_ruled_through(own[under], level[under], text)


def covers_darker_writing(surface: Surface, box: Box) -> bool:
    """Whether a large word, such as a stamp's, has finer and darker strokes among its own."""
    region = within(box)
    if min(surface.ink[region].shape) < _STAMP_GLYPHS * surface.glyph:
        return False
    is_stroke = cv2.subtract(
        cv2.erode(surface.ink[region], block(3, 3)), cv2.dilate(surface.ruled[region], block(7, 7))
    )
    depths = surface.depth[region][is_stroke > 0]
    return bool(depths.size and np.count_nonzero(depths > 1.25 * np.median(depths) + 10) > 2 * surface.glyph)


def _is_ruled_through(own: Any, rule: Any, text: str) -> bool:
    """A word may stand on a rule. But one along its top makes a T of an l, and one in a space an underscore."""
    reach = np.ones((_NEAR + 1, 3), np.uint8)
    above, below = ((rule & cv2.dilate(own, reach, anchor=(1, row))).any(axis=0) for row in (_NEAR, 0))
    row = rule.sum(axis=1).argmax()
    if own[row:].sum() > own[:row].sum():
        return _strokes(below) > 1
    return _strokes(above & below) > 2 * len(_TAILED.findall(text)) or ("_" in text and above.any())


def _strokes(inked: Any) -> int:
    return int(np.count_nonzero(np.diff(inked, prepend=False) & inked))
