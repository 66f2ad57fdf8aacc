"""Finds which way up a page is by reading a few of its lines each way."""

from typing import cast

import cv2
import numpy as np

from paperseal.core.pages import Turn
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, Recogniser, characters, legibility
from paperseal.documents.ocr.ink import Ink
from paperseal.documents.ocr.view import rotated
from paperseal.documents.sheet import Grey

_LINES = 5
# In glyph heights.
_LONGEST = 16


def best_turn(ink: Ink, engine: Recogniser, recipe: Recipe) -> Turn:
    """The first way that reads well. Failing that, the page stays as it is unless another way is clearly better."""
    turns: tuple[Turn, ...] = (90, 270, 0, 180) if ink.sideways else (0, 180, 90, 270)
    scores: dict[Turn, float] = {}
    for turn in turns:
        words = _sample(ink, engine, recipe, turn)
        scores[turn] = legibility(words)
        if scores[turn] > max(12, 0.6 * characters(words)):
            return turn
        # A poor scan reads well no way, but far better one way up than the other.
        if turn == turns[1] and max(scores.values()) > 2 * min(scores.values()) + 12:
            break
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 1.3 * scores.get(0, 0) + 2 else 0


def is_writing(ink: Ink, engine: Recogniser, recipe: Recipe) -> bool:
    """Show-through is mirrored, so that it reads no way up."""
    turns: tuple[Turn, ...] = (90, 270) if ink.sideways else (0, 180)
    samples = (_sample(ink, engine, recipe, turn) for turn in turns)
    return any(legibility(words) > max(1.5, 0.3 * characters(words)) for words in samples)


def _sample(ink: Ink, engine: Recogniser, recipe: Recipe, turn: Turn) -> list[RecognisedWord]:
    """The words of the longest lines, as they look once the page is turned."""
    sideways = bool(turn % 180)
    lines = ink.lines(sideways=sideways)
    glyph, skew = ink.glyph_height(sideways=sideways), ink.skew(sideways=sideways)
    cuttings = []
    for left, top, width, height in lines[np.argsort(-lines[:, 3 if sideways else 2], kind="stable")[:_LINES]].tolist():
        length = min(height if sideways else width, _LONGEST * glyph) + glyph
        thickness = min(width if sideways else height, 2 * glyph) + glyph / 2
        matrix = cv2.getRotationMatrix2D((left + width / 2, top + height / 2), skew - 90 * sideways, 1)
        matrix[:, 2] += (length / 2 - left - width / 2, thickness / 2 - top - height / 2)
        line = cv2.warpAffine(ink.pixels, matrix, (int(length), int(thickness)), borderValue=(255,))
        cuttings.append(rotated(cast(Grey, line), turn // 180 * 180))
    return [word for words in engine.read_lines(cuttings, recipe, twice=False) for word in words]
