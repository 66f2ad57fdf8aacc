"""Doubts the numbers whose exponent or fraction may have been read as ordinary figures."""

import re
from dataclasses import replace

from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.ocr.engine import RecognisedWord

_AS_EXPONENT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWER_OF_TEN = re.compile(r"((?:.*[x×X*])?10-?)(\d\d?)(\D*)")  # noqa: RUF001
_QUARTERS_IN_PIECES = re.compile(r"\d{0,2}([13]?/4?|\d[13]4)")
_LOOPS = {"0": 1, "4": 1, "6": 1, "8": 2, "9": 1}
# In pixels. In smaller print the loops of such signs fill in.
_LEAST_HEIGHT = 12


def with_small_figures_checked(word: RecognisedWord, glyphs: Glyphs) -> RecognisedWord:
    if not glyphs.letters:
        return word
    if _is_another_fraction(word.text, glyphs):
        return replace(word, doubt="marks")
    if (power := _POWER_OF_TEN.fullmatch(word.text)) and len(glyphs.raised()) == len(power[2]):
        text = power[1] + power[2].translate(_AS_EXPONENT) + power[3]
        return replace(word, text=text, doubt="marks", alternative=word.text)
    return replace(word, doubt="marks") if _QUARTERS_IN_PIECES.fullmatch(word.text) and glyphs.raised() else word


def _is_another_fraction(text: str, glyphs: Glyphs) -> bool:
    """The engines know ½ and % far better than ¼ and ¾, which have one loop where those have none and two."""
    if not (found := re.fullmatch(r"(\d?)([½%])\W?", text)) or glyphs.height < _LEAST_HEIGHT:
        return False
    loops = sum(count for _, count in glyphs.loops()) - _LOOPS.get(found[1], 0)
    return loops > 0 if found[2] == "½" else loops < 2
