"""Doubts the numbers whose exponent, fraction or mark for feet may have been read as ordinary figures."""

import re
from dataclasses import replace

from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.ocr.engine import RecognisedWord

_AS_EXPONENT = str.maketrans("0123456789°", "⁰¹²³⁴⁵⁶⁷⁸⁹⁹")
_POWER_OF_TEN = re.compile(r"((?:.*[x×X*])?10-?)([1-9]\d?|°)(\D*)")  # noqa: RUF001
_TIMES_A_POWER = re.compile("×10-?[1-9°]")  # noqa: RUF001
_QUARTERS_IN_PIECES = re.compile(r"\d{0,2}([13]?/[4%]?|[13]?4)")
_FEET_AND_INCHES = re.compile(r'([3-7])(1?\d")')
_LOOPS = {"0": 1, "4": 1, "6": 1, "8": 2, "9": 1}
# In pixels. In smaller print the loops of such signs fill in.
_LEAST_HEIGHT = 12


def with_small_figures_checked(word: RecognisedWord, glyphs: Glyphs) -> RecognisedWord:
    if not glyphs.letters:
        return word
    if _is_another_fraction(word.text, glyphs):
        return replace(word, doubt="marks")
    power = _POWER_OF_TEN.fullmatch(word.text)
    is_raised = power and power[2] != "°" and len(glyphs.raised()) == len(power[2])
    if power and (is_raised or _TIMES_A_POWER.search(word.text)):
        text = power[1] + power[2].translate(_AS_EXPONENT) + power[3]
        return replace(word, text=text, doubt="marks", alternative=word.text)
    if (height := _FEET_AND_INCHES.fullmatch(word.text)) and glyphs.fragments > len(word.text) + 1:
        return replace(word, doubt="marks", alternative="'".join(height.groups()))
    return replace(word, doubt="marks") if _is_quarters_in_pieces(word.text, glyphs) else word


def _is_quarters_in_pieces(text: str, glyphs: Glyphs) -> bool:
    # An old-style 1 stands higher than its 4 too, but has no slash beside it.
    is_old_style = text.endswith("14") and glyphs.fragments == len(text)
    is_raised = bool(_QUARTERS_IN_PIECES.fullmatch(text) and glyphs.raised()) and not is_old_style
    return is_raised or bool(re.fullmatch(r"\d?([13]/|/[4%])", text))


def _is_another_fraction(text: str, glyphs: Glyphs) -> bool:
    """The engines know ½ and % far better than ¼ and ¾, which have one loop where those have none and two."""
    if not (found := re.fullmatch(r"(\d?)([½%])\W?", text)) or glyphs.height < _LEAST_HEIGHT:
        return False
    loops = sum(count for _, count in glyphs.loops()) - _LOOPS.get(found[1], 0)
    return loops > 0 if found[2] == "½" else loops < 2
