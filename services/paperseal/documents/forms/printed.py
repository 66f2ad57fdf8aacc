"""Fits a blank's words to their ink, so that each can be held against the same place on a copy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

import cv2
import numpy as np

from paperseal.core.pages import Word
from paperseal.documents.geometry import Box, fractions
from paperseal.documents.marks.surface import grown, within
from paperseal.documents.ocr.spelling import has_letters
from paperseal.documents.sheet import Grey

# A line to write on, or a row of dots that leads to one.
_RULE = re.compile(r"_{2,}|^_|_$|\.{4,}|…{2,}|^\.$")


def printed_words(words: Iterable[Word], picture: Grey) -> Iterator[Word]:
    """Leaves out the rules that are typed as text, and whatever the picture does not show."""
    rows, columns = picture.shape
    for word in words:
        parts = list(filter(None, _RULE.split(word.text)))
        left, top, right, bottom = grown(np.multiply(word.box, (columns, rows) * 2).tolist(), 0, 0)
        place = picture[within((left, top, right, bottom))]
        if not parts or not place.size or np.ptp(place) < 40:
            continue
        ink = (cv2.absdiff(place, np.full_like(place, np.median(place))) > np.ptp(place) / 3).astype(np.uint8)
        if parts == [word.text] or word.angle:
            x, y, width, height = cv2.boundingRect(ink)
            parts, boxes = [" ".join(parts)], [(x, y, x + width, y + height)]
        else:
            boxes = _between_rules(ink, len(parts))
        for text, box in zip(parts, boxes, strict=False):
            placed = fractions((left + box[0], top + box[1], left + box[2], top + box[3]), columns, rows)
            yield word.model_copy(update={"text": text, "box": placed, "source": "ocr"})


def _between_rules(ink: Grey, count: int) -> list[tuple[int, int, int, int]]:
    """Parts the ink that stands above the line at its widest gaps."""
    height = len(ink)
    inked = np.flatnonzero(ink[height // 5 : height * 7 // 10].any(axis=0))
    if len(inked) < count:
        return [(0, 0, ink.shape[1], height)] * count
    cuts = np.sort(np.argsort(-np.diff(inked), kind="stable")[: count - 1]) + 1
    return [(int(run[0]), height // 6, int(run[-1]) + 1, height * 5 // 6) for run in np.split(inked, cuts)]


def glyph_height(printed: Sequence[Word], picture: Grey) -> float:
    """A word reaches higher and lower than its median glyph."""
    boxes: list[Box] = [word.box for word in printed if has_letters(word.text) and not word.angle]
    return max(10.0, 0.72 * median(box[3] - box[1] for box in boxes) * len(picture)) if boxes else 16.0
