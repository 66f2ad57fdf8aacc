"""Makes words of a form's boxes and combs, and keeps its rules out of other words."""

import re
from collections.abc import Iterator
from dataclasses import replace

from paperseal.documents.geometry import Box
from paperseal.documents.marks.boxes import CombValue, Entries
from paperseal.documents.marks.surface import surface_of
from paperseal.documents.ocr.doubt import Doubts
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, Recogniser
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.ocr.stacking import with_margin
from paperseal.documents.sheet import Grey

_BOXES = str.maketrans("□☑✓✔", EMPTY_BOX + 3 * TICKED_BOX)
_BAR = re.compile(r"^[|}]$|\|(?=\d)")
# A box, or a stretch of text between rules, leader dots and boxes. One underscore between letters belongs to them.
_PART = re.compile(r"[☐☒■●○]|(?:(?<=[^\W_])_(?=[^\W_])|(?!\.{4})(?<!\.{3})[^_|☐☒■●○]|(?<=\.{3})[^_|☐☒■●○.])+")


def entry_words(
    entries: Entries, first_line: int, engine: Recogniser, recipe: Recipe
) -> tuple[list[RecognisedWord], list[Box]]:
    """Each on a line of its own, and the combs that gave no text."""
    words, unread = [], []
    for box in entries.checkboxes:
        text, other = (TICKED_BOX, EMPTY_BOX) if box.ticked else (EMPTY_BOX, TICKED_BOX)
        word = RecognisedWord(text, box.box, 100, 0)
        words.append(replace(word, confidence=50, doubt="box", alternative=other) if box.unclear else word)
    pictures = [with_margin(comb.picture) for comb in entries.combs]
    for comb, picture, parts in zip(
        entries.combs, pictures, engine.read_lines(pictures, recipe, twice=True), strict=True
    ):
        if parts:
            words.append(_comb_word(comb, picture, parts, engine.describe(recipe).review_below))
        else:
            unread.append(comb.box)
    return [replace(word, line=first_line + line) for line, word in enumerate(words)], unread


def _comb_word(comb: CombValue, picture: Grey, parts: list[RecognisedWord], review_below: int) -> RecognisedWord:
    text = "".join(part.text for part in parts)
    other = "".join(part.alternative or part.text for part in parts).replace(" ", "")
    height = len(comb.picture)
    margin = (len(picture) - height) / 2
    word = RecognisedWord(
        text,
        (margin, margin, picture.shape[1] - margin, margin + height),
        min(part.confidence for part in parts),
        line=0,
        alternative=None if other == text else other,
        doubt=None if len(text) == comb.characters else "marks",
        exact=min(part.exact for part in parts),
    )
    (marked,) = Doubts([word], surface_of(picture, height), review_below).marked([word])
    return replace(marked, box=comb.box)


def without_rules(word: RecognisedWord) -> Iterator[RecognisedWord]:
    """The parts of a word in which an engine has spelled out a rule, a row of dots or a box."""
    # The rules have been erased, so a bar that stands alone or in a code is more likely an I or a 1.
    if _BAR.search(word.text):
        word = replace(word, text=_BAR.sub("1", word.text), exact=0)
    text = word.text.translate(_BOXES)
    left, top, right, bottom = word.box
    pitch = (right - left) / len(text)
    for part in _PART.finditer(text):
        box = word.box if word.angle else (left + pitch * part.start(), top, left + pitch * part.end(), bottom)
        yield replace(word, text=part[0], box=box)
