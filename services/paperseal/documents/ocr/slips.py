"""Doubts values that were put on a form's rules or labels. They lose characters there, and engines stay sure."""

import re
from collections.abc import Iterator
from dataclasses import replace

from paperseal.documents.marks.collisions import collides, covers_darker_writing
from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.scrutiny import Print
from paperseal.documents.ocr.spelling import core, has_letters

_LABEL_AND_NUMBER = re.compile(r"[A-Za-z][a-z]{3,}\d[\d.,/]*\d")
_LABEL = re.compile(r"[A-Za-z]{2,}:(?=\d|$)")


def with_slips_doubted(phrase: list[RecognisedWord], page: Print, *, is_prose: bool) -> Iterator[RecognisedWord]:
    surface = page.surface
    for before, word in zip([None, *phrase], phrase, strict=False):
        if word.doubtful or word.angle or not has_letters(word.text):
            yield word
        elif word.text.isupper() and covers_darker_writing(surface, word.box):
            yield replace(word, doubt="marks")
        elif _lacks_its_point(word, before, page):
            yield replace(word, doubt="marks", alternative=f".{word.text}")
        elif not is_prose and _is_overprinted(word, page):
            yield replace(word, doubt="marks")
        elif core(word.text).lower() not in COMMON_WORDS and collides(surface.ink, surface.ruled, word.box, word.text):
            yield replace(word, doubt="struck")
        else:
            yield word


def _lacks_its_point(word: RecognisedWord, before: RecognisedWord | None, page: Print) -> bool:
    if not word.text[0].isdigit() or "." in word.text[:-1] or (before and not before.text[-1].isalnum()):
        return False
    left, top, right, bottom = word.box
    height = bottom - top
    free_from = before.box[2] - 2 if before else page.neighbours.with_room_beside(word.box)[0] - 0.2 * height
    start = min(left, max(left - 0.6 * height, free_from))
    return Glyphs(page.surface, (start, top, right, bottom), word.slant).has_point_before()


def _is_overprinted(word: RecognisedWord, page: Print) -> bool:
    """Whether it is a label on whose end a value begins."""
    if _LABEL_AND_NUMBER.fullmatch(word.text):
        return True
    if not _LABEL.match(word.text) or (word.text.endswith(":") and not page.neighbours.follow_closely(word.box)):
        return False
    left, top, right, bottom = word.box
    glyphs = Glyphs(page.surface, (left, top, right + 0.3 * (bottom - top), bottom))
    return not glyphs.has_colon() or glyphs.has_tangle()
