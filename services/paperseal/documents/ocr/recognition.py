"""Reads the ink of one page, so that every mark is read with confidence or pointed out to a person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import cast

import cv2
import numpy as np

from paperseal.core.pages import Engine, Profile, Turn, Word
from paperseal.documents.geometry import Box, quarter
from paperseal.documents.marks.boxes import take_entries
from paperseal.documents.marks.leaders import erase_leaders
from paperseal.documents.marks.surface import pieces, surface_of
from paperseal.documents.ocr.accounting import accounted
from paperseal.documents.ocr.alphabets import alphabet_of
from paperseal.documents.ocr.closer_look import CloserLook
from paperseal.documents.ocr.doubt import Doubts
from paperseal.documents.ocr.edges import with_cut_words_doubted
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, Recogniser, mean_confidence
from paperseal.documents.ocr.entries import entry_words, without_rules
from paperseal.documents.ocr.ink import Ink
from paperseal.documents.ocr.lighting import shrunk
from paperseal.documents.ocr.orientation import best_turn, is_writing
from paperseal.documents.ocr.ornaments import Setting
from paperseal.documents.ocr.second_reading import in_english
from paperseal.documents.ocr.tables import columns_of
from paperseal.documents.ocr.view import View, mapped, view
from paperseal.documents.reading.reading_order import in_reading_order
from paperseal.documents.sheet import Grey

# Heights of the median glyph in pixels. Ordinary body text is coarse at about 130 dpi and less. A page is scaled to the
# usual height unless it is within the range already.
_COARSE_BELOW, _USUAL_GLYPH, _GLYPH_RANGE = 11, 16, (13, 20)
_LEAST_SKEW = 0.3
_MOST_ENLARGED = 4
_ENOUGH_LETTERS = 30


@dataclass(frozen=True)
class Recognition:
    turn: Turn
    # In fractions of the page once it is turned.
    words: list[Word]
    unread_regions: list[Box]
    confidence: float
    # None if the ink is only boxes and rules.
    engine: Engine | None


@dataclass(frozen=True)
class Recognisers:
    tesseract: Recogniser
    pp_ocr: Recogniser | None

    def engine_for(self, languages: tuple[str, ...]) -> Recogniser:
        return self.pp_ocr if self.pp_ocr and alphabet_of(languages) else self.tesseract

    def read(
        self,
        ink: Ink,
        *,
        profile: Profile,
        languages: tuple[str, ...],
        typed: Sequence[Word] = (),
        pasted: bool = False,
    ) -> Recognition:
        """`typed` are the page's digital words, and `pasted` says that the ink is pictures among them."""
        engine, recipe = self.engine_for(languages), Recipe(profile, languages)
        first = _read(ink, engine, recipe, best_turn(ink, engine, recipe), typed, pasted)
        # A few lines can mislead, and engines read some text well whichever way it runs.
        angles = Counter[int]()
        for word in first.words:
            angles[word.angle] += len(word.text) * (not word.doubtful)
        angle = max(angles, key=angles.__getitem__, default=0)
        if not angle or angles[angle] < max(12, 1.5 * angles[0]):
            return first
        second = _read(ink, engine, recipe, quarter(first.turn - angle), typed, pasted)
        return second if second.confidence > first.confidence - 5 else first

    def read_crops(self, crops: Sequence[Grey], *, languages: tuple[str, ...]) -> list[tuple[str, float]]:
        """The text of each upright word or short line, and the confidence in it."""
        read = self.engine_for(languages).read_lines(crops, Recipe("standard", languages), twice=False)
        return [(" ".join(word.text for word in words), mean_confidence(words)) for words in read]

    def is_writing(self, ink: Ink, languages: tuple[str, ...]) -> bool:
        return is_writing(ink, self.engine_for(languages), Recipe("standard", languages))


def _read(ink: Ink, engine: Recogniser, recipe: Recipe, turn: Turn, typed: Sequence[Word], pasted: bool) -> Recognition:
    sideways = bool(turn % 180)
    glyph, skew = ink.glyph_height(sideways=sideways), ink.skew(sideways=sideways)
    if pasted and typed and len(ink.lettering) < _ENOUGH_LETTERS:  # So few marks may be boxes and bullets.
        glyph, skew = _glyph_of(typed, ink), 0
    scale = 1 if _GLYPH_RANGE[0] <= glyph <= _GLYPH_RANGE[1] else min(_USUAL_GLYPH / glyph, _MOST_ENLARGED)
    seen = view(ink.pixels, ink.source.to_source, turn=turn, skew=skew if abs(skew) >= _LEAST_SKEW else 0, scale=scale)
    recipe = replace(recipe, coarse=glyph < _COARSE_BELOW, glyph=max(8, glyph * seen.scale))

    described = engine.describe(recipe)
    setting = _setting(ink, seen, typed, pasted)
    surface = surface_of(seen.image, recipe.glyph)
    # Chinese characters are full of boxes, and its recognisers know the signs for them.
    entries = take_entries(
        surface, [word.box for word in setting.typed], lone_boxes=alphabet_of(recipe.languages) in ("latin", None)
    )
    marks = pieces(surface.ink)
    if not recipe.coarse:
        erase_leaders(surface, marks)
    read = engine.recognise(surface.image, recipe) if marks or not pasted else []
    if recipe.languages == ("eng",):
        read = list(map(in_english, read))
    parts = [part for word in read for part in without_rules(word)]
    look = CloserLook(surface, engine, recipe, Doubts(parts, surface, described.review_below))
    words, unread = accounted(look.doubts.marked(parts), look, setting, marks)
    entered, unread_combs = entry_words(entries, max((word.line for word in words), default=0) + 1, engine, recipe)
    words = in_reading_order(words + entered)
    placed = [_on_page(word, column, seen) for word, column in zip(words, columns_of(words, surface), strict=True)]
    aspect = surface.image.shape[1] / surface.image.shape[0]
    return Recognition(
        turn,
        placed if pasted else with_cut_words_doubted(placed, aspect),
        [box for box in map(seen.on_page, unread + unread_combs) if box[0] < box[2] and box[1] < box[3]],
        mean_confidence(words),
        described if words or unread or not pasted else None,
    )


def _glyph_of(typed: Sequence[Word], ink: Ink) -> float:
    """A digital word's box is as high as its line, and the median glyph under half of that."""
    rows, columns = ink.pixels.shape
    boxes = ((word.box, word.angle % 180) for word in typed)
    return max(
        4, 0.45 * median((box[2] - box[0]) * columns if down else (box[3] - box[1]) * rows for box, down in boxes)
    )


def _setting(ink: Ink, seen: View, typed: Sequence[Word], pasted: bool) -> Setting:
    small, factor = shrunk(ink.source.pixels, 250_000)
    shrink = factor * seen.scale
    to_view = np.diag([1 / shrink, 1 / shrink]) @ (seen.forward @ np.diag([factor, factor, 1]))[:2]
    size = [max(1, round(side / shrink)) for side in seen.image.shape[::-1]]
    return Setting(
        typed=[RecognisedWord(word.text, seen.from_page(word.box), 100, -1 - word.line) for word in typed],
        pasted=pasted,
        tones=cast(Grey, cv2.warpAffine(small, to_view, size, borderMode=cv2.BORDER_REPLICATE)),
        sheet=ink.source.sheet and mapped(ink.source.sheet, seen.forward),
    )


def _on_page(word: RecognisedWord, column: int | None, seen: View) -> Word:
    return Word(
        text=word.text,
        box=seen.on_page(word.box),
        confidence=round(word.confidence),
        line=word.line,
        source="ocr",
        angle=word.angle,
        doubtful=word.doubtful,
        doubt=word.doubt,
        alternative=word.alternative,
        column=column,
    )
