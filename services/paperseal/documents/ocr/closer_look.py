"""Reads single patches of ink, cut out and alone on white. Engines pass over a lone digit or a pale word in a page."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from paperseal.documents.geometry import Box, area, overlap
from paperseal.documents.marks.leftovers import Leftover
from paperseal.documents.marks.surface import Surface, within
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.doubt import Doubts, is_sure
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, Recogniser, legibility
from paperseal.documents.ocr.entries import without_rules
from paperseal.documents.ocr.spelling import core, has_letters, shape_of
from paperseal.documents.ocr.stacking import with_margin

# A weaker reading is no help to a reviewer.
WORTH_OFFERING = 50

# Past so many patches, the page is a case for a person whatever they say.
_MOST_UNREAD, _MOST_DOUBTFUL = 30, 10
# Grey levels below the paper. Paler ink may be the other side showing through.
_PALE = 70
# A new reading settles a doubt from the first confidence if it is one of the old ones, and else from the second.
_CONFIRMS_FROM, _OVERRULES_FROM = 97, 99.5
_GARBLED_BELOW = 60


def lying_on(words: list[RecognisedWord], box: Box) -> list[RecognisedWord]:
    level = (word for word in words if word.box[1] < box[3] and word.box[3] > box[1])
    return [word for word in level if overlap(word.box, box) > 0.3 * min(area(word.box), area(box))]


@dataclass(frozen=True)
class CloserLook:
    surface: Surface
    engine: Recogniser
    recipe: Recipe
    doubts: Doubts

    def read(self, patches: list[Leftover], first_line: int) -> tuple[list[RecognisedWord], list[Box]]:
        """The words of the patches that can be read, each on a new line, and the places of the others."""
        found: list[RecognisedWord] = []
        unread: list[Box] = [ink.box for ink in patches[_MOST_UNREAD:]]
        for line, (ink, words) in enumerate(zip(patches, self._words(patches[:_MOST_UNREAD]), strict=False)):
            if words and min(word.confidence for word in words) >= WORTH_OFFERING:
                found += [replace(word, line=first_line + line) for word in words]
            else:
                unread.append(ink.box)
        return found, unread

    def reconsidered(self, words: list[RecognisedWord], patches: list[Leftover]) -> list[RecognisedWord]:
        """Small print beside large, or a value beside its label, reads poorly in a line that is cut to fit both."""
        weak = [word for word in words if word.doubtful]
        cases = [(ink, on) for ink in patches if (on := lying_on(weak, ink.box))]
        if len(cases) > _MOST_DOUBTFUL:
            return words
        replacements: dict[RecognisedWord, list[RecognisedWord]] = {}
        for (ink, old), new in zip(cases, self._words([ink for ink, _ in cases]), strict=True):
            is_whole = not any(word in old for other, on in cases if other is not ink for word in on)
            if is_whole and _settles(new, old):
                replacements |= {word: [] for word in old} | {old[0]: [replace(w, line=old[0].line) for w in new]}
        return [new for word in words for new in replacements.get(word, [word])]

    def show_through(self, patches: list[Leftover]) -> float:
        """How dark the other side of the sheet shows, if the palest patches read better in a mirror. Else 0."""
        depths = [self.depth(ink.box) for ink in patches]
        pale = [ink for ink, depth in zip(patches, depths, strict=True) if depth < _PALE]
        sample = [with_margin(ink.picture(self.surface)) for ink in sorted(pale, key=lambda ink: -ink.width)[:6]]
        direct, mirrored = (
            sum(map(legibility, self.engine.read_lines(lines, self.recipe, twice=False)))
            for lines in (sample, [np.ascontiguousarray(line[:, ::-1]) for line in sample])
        )
        # Pencil on the same page is darker than what shows through.
        return 1.4 * median(depth for depth in depths if depth < _PALE) if mirrored >= 2 * direct + 2 else 0

    def depth(self, box: Box) -> int:
        return int(self.surface.depth[within(box)].max(initial=0))

    def _words(self, patches: list[Leftover]) -> list[list[RecognisedWord]]:
        """None for a patch that has many more marks than it gave characters."""
        lines = [with_margin(ink.picture(self.surface)) for ink in patches]
        result = []
        for ink, line, read in zip(patches, lines, self.engine.read_lines(lines, self.recipe, twice=True), strict=True):
            shift = ink.box[0] - (line.shape[1] - ink.mask.shape[1]) / 2
            placed = [_placed(part, ink.box, shift) for word in read for part in without_rules(word)]
            is_complete = sum(len(word.text) for word in read) >= 0.6 * len(ink.marks)
            words = [word for word in self.doubts.marked(placed) if has_letters(word.text) or is_sure(word)]
            result.append(words if is_complete else [])
        return result


def _placed(word: RecognisedWord, patch: Box, shift: float) -> RecognisedWord:
    left, right = (min(max(x + shift, patch[0]), patch[2]) for x in word.box[::2])
    return replace(word, box=(left, patch[1], right, patch[3]))


def _settles(new: list[RecognisedWord], old: list[RecognisedWord]) -> bool:
    if not new or any(word.doubtful for word in new) or any(w.angle or w.doubt != "weak" for w in old):
        return False
    text = shape_of("".join(core(word.text) for word in new))
    earlier = [
        shape_of("".join(core(reading) for reading in readings))
        for readings in zip(*((w.text, w.alternative or w.text) for w in old), strict=True)
    ]
    is_as_long = len(text) >= min(map(len, earlier))
    # A common word needs no more here than if it had been read so at first.
    if is_as_long and len(new) == len(old) == 1 and len(text) > 3 and new[0].text.lower() in COMMON_WORDS:
        return old[0].confidence < _GARBLED_BELOW or new[0].confidence >= _CONFIRMS_FROM
    return is_as_long and min(word.confidence for word in new) >= (
        _CONFIRMS_FROM if text in earlier else _OVERRULES_FROM
    )
