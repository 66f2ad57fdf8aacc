"""Checks the signs that change a value. A font for mathematics may claim a 6 for its ±, or a $ for its ≥."""

from collections.abc import Iterable

from paperseal.documents.pdf.glyphs import Shape
from paperseal.documents.pdf.typesetting import Sample, in_helvetica

_SIGNS = set("+-=<>±×÷≤≥$£€¥%°")  # noqa: RUF001
# Besides letters and digits, what such fonts are known to claim.
_STAND_INS = set("#.,¼þ−")  # noqa: RUF001
# What an engine may surely read for an honest glyph.
_TAKEN_FOR = {"−": "-", "±": "+2", "÷": "+", "≤": "<", "≥": ">2", "$": "58", "f": "£", "x": "×", "X": "×"}  # noqa: RUF001
_BEFORE, _AFTER = "48", "25"


def may_be_a_sign(shape: Shape) -> bool:
    return shape.text in _SIGNS or shape.text in _STAND_INS


def between_figures(shape: Shape) -> Sample:
    """Engines read a sign well only there."""
    return (*in_helvetica(_BEFORE), shape, *in_helvetica(_AFTER))


def is_contradicted(shape: Shape, reading: str) -> bool:
    """By a sure reading of `between_figures`."""
    text = reading.replace(" ", "")
    if not (text.startswith(_BEFORE) and text.endswith(_AFTER)):
        return False
    seen = text[len(_BEFORE) : -len(_AFTER)]
    is_telling = seen in _SIGNS or (len(seen) == 1 and seen.isdigit() and shape.text in _SIGNS)
    return is_telling and seen not in shape.text + _TAKEN_FOR.get(shape.text, "")


def with_false_outlines(words: Iterable[Sample]) -> set[Shape]:
    """Engines are unsure of the smallest signs in a number, but their outlines tell them apart."""
    signs = {shape for word in words if any(each.text.isdigit() for each in word) for shape in word}
    return {shape for shape in signs if shape.text in ("-", "+", ".", ",") and not _has_its_outline(shape)}


def _has_its_outline(sign: Shape) -> bool:
    left, bottom, right, top = sign.bounds or (0, 0, 1, 1)
    # For a font that stands in for a missing one, MuPDF may give every glyph the bounds of the whole font.
    if top - bottom >= 1:
        return True
    breadth, has_tail = (right - left) / (top - bottom), bottom < -0.25 * (top - bottom)
    if sign.text == "-":
        return breadth > 1.15
    return breadth < 2 and has_tail == (sign.text == ",")
