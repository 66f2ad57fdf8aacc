"""Reads the ink of one page: the right way up, with a measure of what was left unread."""

from dataclasses import dataclass, replace

import numpy as np

from paperseal.core.pages import Engine, Profile, Turn, Word
from paperseal.documents.geometry import quarter, turned
from paperseal.documents.ocr.engine import Found, Recogniser, mean_confidence
from paperseal.documents.ocr.ink import Ink
from paperseal.documents.ocr.orientation import best_turn, legibility
from paperseal.documents.ocr.recipes import tesseract_recipe
from paperseal.documents.ocr.view import view
from paperseal.documents.reading_order import in_reading_order

# Weaker words are mostly rules, specks and handwriting. They are left out of the text but not out of the page's score.
_WEAKEST_KEPT = 30
_SURELY_UPRIGHT = 70
_LEAST_SKEW = 0.7
_MOST_ENLARGED = 4


@dataclass(frozen=True)
class Recognition:
    turn: Turn
    words: list[Word]
    confidence: float
    engine: Engine
    # Marks that look like lettering, and how many of them lie in no word.
    glyphs: int
    missed_glyphs: int


@dataclass(frozen=True)
class _Attempt:
    turn: Turn
    found: list[Found]
    words: list[Word]
    engine: Engine


@dataclass(frozen=True)
class Recognisers:
    tesseract: Recogniser

    def read(self, ink: Ink, *, profile: Profile, languages: tuple[str, ...]) -> Recognition:
        first = best_turn(ink, self.tesseract, languages, (0, 90, 270)) if ink.sideways else 0
        attempt = self._attempt(ink, first, profile, languages)
        if mean_confidence(attempt.found) < _SURELY_UPRIGHT or _is_mostly_vertical(attempt.found):
            others = tuple(quarter(first + step) for step in (0, 180, 90, 270))
            if (turn := best_turn(ink, self.tesseract, languages, others)) != first:
                again = self._attempt(ink, turn, profile, languages)
                if _is_mostly_vertical(attempt.found) or legibility(again.found) > legibility(attempt.found):
                    attempt = again
        confidence = mean_confidence(attempt.found)
        return Recognition(
            attempt.turn, attempt.words, confidence, attempt.engine, len(ink.lettering), _missed(ink, attempt)
        )

    def _attempt(self, ink: Ink, turn: Turn, profile: Profile, languages: tuple[str, ...]) -> _Attempt:
        sideways = bool(turn % 180)
        glyph, skew = ink.glyph_height(sideways=sideways), ink.skew(sideways=sideways)
        engine, recipe = self.tesseract, tesseract_recipe(profile, glyph)
        scale = min(recipe.glyph_height / glyph, _MOST_ENLARGED)
        seen = view(
            ink.pixels, turn=turn, skew=skew if abs(skew) >= _LEAST_SKEW else 0, scale=scale, squeeze=recipe.squeeze
        )
        found = engine.recognise(seen.image, languages=languages, layout=recipe.layout)
        kept = [_with_angle(word) for word in found if word.confidence >= _WEAKEST_KEPT]
        if recipe.layout == "sparse":
            kept = in_reading_order(kept)
        words = [
            Word(
                text=word.text,
                box=seen.on_page(word.box),
                confidence=round(word.confidence),
                line=word.line,
                source="ocr",
                angle=word.angle,
            )
            for word in kept
        ]
        return _Attempt(turn, found, words, engine.describe(languages=languages, recipe=recipe.name))


def _is_vertical(word: Found) -> bool:
    return len(word.text) >= 3 and word.box[3] - word.box[1] > 1.6 * (word.box[2] - word.box[0])


def _with_angle(word: Found) -> Found:
    return replace(word, angle=90) if not word.angle and _is_vertical(word) else word


def _is_mostly_vertical(words: list[Found]) -> bool:
    """Engines read some sideways text well, which says nothing for the page being upright."""
    return 2 * sum(map(_is_vertical, words)) > sum(len(word.text) >= 3 for word in words)


def _missed(ink: Ink, attempt: _Attempt) -> int:
    rows, columns = ink.mask.shape
    read = np.zeros((rows, columns), np.bool_)
    for word in attempt.words:
        left, top, right, bottom = turned(word.box, -attempt.turn)
        read[int(top * rows) : int(bottom * rows) + 1, int(left * columns) : int(right * columns) + 1] = True
    x, y = (ink.lettering[:, :2] + ink.lettering[:, 2:] // 2).T
    return int(np.count_nonzero(~read[y, x]))
