"""What kind of word a reading is, judged by its characters alone."""

import re
import unicodedata

EMPTY_BOX, TICKED_BOX = "☐", "☒"
DASHES = "-\u2010\u2013\u2014\u2212"

# From the first letter or digit to the last, with a sign or a point that leads a number.
_SIGNIFICANT = re.compile(r"(?:(?<![.\-])[-.$€£<>](?=\d))?[^\W_](?:.*[^\W_])?%?")
_SHAPES = str.maketrans("I10", "llo")


def shape_of(text: str) -> str:
    """The same for readings that differ only in case, or in characters that look alike."""
    return text.translate(_SHAPES).lower()


def significant(text: str) -> slice:
    """The part of a word that carries its meaning: not the quotation marks, commas and rules around it."""
    found = _SIGNIFICANT.search(text)
    return slice(*found.span()) if found else slice(0, len(text))


def core(text: str) -> str:
    return text[significant(text)]


def has_letters(text: str) -> bool:
    """Letters or digits, in any script."""
    return any(map(str.isalnum, text))


def is_plain(text: str) -> bool:
    """Small letters only, as most words of prose are and as names, numbers and codes are not."""
    letters = re.sub("[-'’—,.;]", "", core(text))  # noqa: RUF001
    return letters.isalpha() and (letters.islower() or letters in ("I", "Ive", "Im", "Ill", "Id"))


def marks_above(text: str) -> int:
    """How many separate dots and accents its letters have."""
    parts = (unicodedata.normalize("NFD", character) for character in text)
    marks = (
        sum(1 + (each in "\u0308\u030b") for each in part if unicodedata.combining(each) == 230) or part[0] in "ij"
        for part in parts
    )
    return sum(marks)
