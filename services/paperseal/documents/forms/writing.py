"""Reads the lines that were cut from a copy, and doubts their words as those of any page are doubted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from paperseal.core.pages import WordDoubt
from paperseal.documents.forms.cuttings import Cutting
from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.marks.handwriting import strays
from paperseal.documents.marks.strikes import is_struck
from paperseal.documents.marks.surface import Surface, surface_of, within
from paperseal.documents.ocr.doubt import Doubts
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, Recogniser
from paperseal.documents.ocr.entries import without_rules
from paperseal.documents.ocr.second_reading import in_english
from paperseal.documents.sheet import Grey

# A line with a weaker word is read again.
_SURE_FROM = 98
_SPACING, _LOWEST = 24, 34
# Strays to a letter: from here a line is by hand, and up to here it is typed.
_BY_HAND, _TYPED = 0.3, 0.08


@dataclass(frozen=True)
class Line:
    # In the page's pixels.
    words: list[RecognisedWord]
    # It is by hand, struck out, or has ink that its words do not account for.
    is_suspect: bool


@dataclass(frozen=True)
class LineReader:
    engine: Recogniser
    recipe: Recipe

    def glance(self, cuttings: Sequence[Cutting]) -> list[list[RecognisedWord]]:
        """Each line's words, in its own pixels, by the quicker recogniser alone."""
        pictures = [cutting.to_read for cutting in cuttings]
        return self._tidied(self.engine.read_lines(pictures, self.recipe, twice=False) if pictures else [])

    def study(self, cuttings: Sequence[Cutting]) -> list[list[RecognisedWord]]:
        return self._again([cutting.picture for cutting in cuttings], self.glance(cuttings))

    def judged(self, cuttings: Sequence[Cutting]) -> list[Line]:
        if not cuttings:
            return []
        read = self.glance(cuttings)
        weak = [at for at, words in enumerate(read) if min((w.confidence for w in words), default=0) < _SURE_FROM]
        again = self._again([_without_margins(cuttings[at]) for at in weak], [read[at] for at in weak])
        for at, words in zip(weak, again, strict=True):
            read[at] = words
        surface, tops = _stacked(cuttings)
        placed = [
            _in_stack(word, cutting, top, line)
            for line, (cutting, top, words) in enumerate(zip(cuttings, tops, read, strict=True))
            for word in (_as_one(words) if cutting.is_closed_up else words)
        ]
        marked = Doubts(placed, surface, self.engine.describe(self.recipe).review_below).marked(placed)
        by_line = {line: list(words) for line, words in groupby(marked, lambda word: word.line)}
        lines = [by_line.get(line, []) for line in range(len(cuttings))]
        unevenness = [_unevenness(words, surface) for words in lines]
        has_hand = any(each is not None and each >= _BY_HAND for each in unevenness)
        result = []
        for cutting, top, words, uneven in zip(cuttings, tops, lines, unevenness, strict=True):
            # Too few letters show nothing, so they are taken to be like the page's other writing.
            is_by_hand = has_hand and (uneven is None or uneven > _TYPED or any(word.doubtful for word in words))
            is_suspect = is_by_hand or _is_marred(words, cutting, top, surface)
            suspicion: WordDoubt | None = ("handwriting" if is_by_hand else "struck") if is_suspect else None
            words = [replace(each, box=cutting.on_page(each.box), doubt=suspicion or each.doubt) for each in words]
            result.append(Line(words, is_suspect))
        return result

    def _again(self, pictures: list[Grey], first: list[list[RecognisedWord]]) -> list[list[RecognisedWord]]:
        return self._tidied(self.engine.reread_lines(pictures, first, self.recipe) if pictures else [])

    def _tidied(self, read: list[list[RecognisedWord]]) -> list[list[RecognisedWord]]:
        if self.recipe.languages == ("eng",):
            read = [list(map(in_english, words)) for words in read]
        return [[part for word in words for part in without_rules(word)] for words in read]


def _without_margins(cutting: Cutting) -> Grey:
    """A hand's long tails leave its other letters small enough as it is. Print, which is lower, keeps a margin."""
    _, top, _, bottom = cutting.inner
    margin = min(top, max(1, (_LOWEST - bottom + top) // 2))
    return cutting.to_read[top - margin : bottom + margin]


def _stacked(cuttings: Sequence[Cutting]) -> tuple[Surface, list[int]]:
    """One picture of all the lines, and the row at which each starts."""
    tops = np.cumsum([_SPACING, *(len(cutting.picture) + _SPACING for cutting in cuttings)]).tolist()
    stack = np.full((tops[-1], max(cutting.picture.shape[1] for cutting in cuttings)), 255, np.uint8)
    for cutting, top in zip(cuttings, tops, strict=False):
        stack[top : top + len(cutting.picture), : cutting.picture.shape[1]] = cutting.picture
    glyph = 0.7 * float(np.median([cutting.inner[3] - cutting.inner[1] for cutting in cuttings]))
    return surface_of(stack, min(max(glyph, 12), 30)), tops[:-1]


def _in_stack(word: RecognisedWord, cutting: Cutting, top: int, line: int) -> RecognisedWord:
    left, _, right, _ = word.box
    return replace(word, box=(left, top + cutting.inner[1] - 1, right, top + cutting.inner[3] + 1), line=line)


def _as_one(words: list[RecognisedWord]) -> list[RecognisedWord]:
    if len(words) < 2:
        return words
    text, other = "".join(w.text for w in words), "".join(w.alternative or w.text for w in words).replace(" ", "")
    joined = RecognisedWord(
        text,
        (*words[0].box[:2], *words[-1].box[2:]),
        min(word.confidence for word in words),
        line=0,
        alternative=None if other == text else other,
        exact=min(word.exact for word in words),
    )
    return [joined]


def _unevenness(words: list[RecognisedWord], surface: Surface) -> float | None:
    """How many of a line's letters stand where type would not. None if it has too few to tell."""
    seen = [(word, glyphs) for word in words if len((glyphs := Glyphs(surface, word.box)).body) >= 3]
    letters = sum(len(glyphs.body) for _, glyphs in seen)
    return sum(strays(glyphs.body, word.text) for word, glyphs in seen) / letters if letters >= 4 else None


def _is_marred(words: list[RecognisedWord], cutting: Cutting, top: int, surface: Surface) -> bool:
    left, upper, right, lower = cutting.inner
    height = lower - upper
    unread = np.count_nonzero(surface.ink[within((0, top + upper, right, top + lower))], axis=0)
    for word in words:
        # A word's box goes by the middles of its letters, so a capital at its end can stand well out of it.
        before, after = (height * (0.45 if letter.isupper() else 0.25) for letter in (word.text[0], word.text[-1]))
        unread[max(0, round(word.box[0] - before)) : round(word.box[2] + after)] = 0
    is_left_over = not words or unread.sum() > max(25, 0.08 * height**2)
    return is_left_over or (right - left > 2 * height and is_struck(surface, (left, top + upper, right, top + lower)))
