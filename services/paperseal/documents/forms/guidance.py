"""Lets a field's type guide its reading. What the type changes is always left for a person to confirm."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import combinations, islice, product

from paperseal.core.forms.definition import FormField
from paperseal.core.forms.values import fits
from paperseal.documents.forms.writing import Line
from paperseal.documents.geometry import union
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import shape_of

# What a character that was read may have been, the likeliest first.
_CONFUSIONS = {
    "1": "/Il7", "I": "1/J", "l": "1/I", "|": "1/", "i": "1", "!": "1", "/": "1", "\\": "1/", "(": "1/", ")": "1/",
    "0": "OD", "O": "0", "o": "0O", "D": "0", "Q": "0", "C": "0", "c": "0", "U": "0",
    "2": "Z", "Z": "2", "z": "2", "4": "A", "A": "4", "Y": "4", "y": "4", "5": "S", "S": "5", "s": "5", "$": "5J",
    "6": "G", "G": "6", "b": "6", "7": "/T", "T": "7J", "8": "B", "B": "8", "g": "89", "q": "9", "9": "g", "f": "8/",
    ",": ".", ".": ",-", "-": ".", ":": ".",
}  # fmt: skip
_MOST_CHANGES, _MOST_TRIED, _LONGEST = 4, 3000, 40
_ASKS_FOR_A_DATE = re.compile(r"(?i:date|birth|fecha|datum)|(?<![A-Za-z])(dob|DOB)(?![a-z])")
_MUCH_LIKE_A_DATE = re.compile(r"(?=.*/)(?=(.*\d){5}).{8,10}")


def guided(field: FormField, line: Line) -> list[RecognisedWord]:
    text = " ".join(word.text for word in line.words)
    if field.type == "text" and not (field.pattern or field.choices):
        # A reading that is in doubt anyway may as well be the likelier one.
        is_date = _MUCH_LIKE_A_DATE.fullmatch(text) or _ASKS_FOR_A_DATE.search(f"{field.name} {field.label}")
        if not (is_date and line.is_suspect):
            return line.words
        field = field.model_copy(update={"type": "date"})
    if settled := _settled(field, line):
        return settled
    if fits(field, text):
        return line.words
    better = next((each for each in islice(_variants(field, line.words), _MOST_TRIED) if fits(field, each)), None)
    if not better:
        return [replace(word, doubt=word.doubt or "weak") for word in line.words]
    box, confidence = union(word.box for word in line.words), min(50, *(word.confidence for word in line.words))
    width, parts = (box[2] - box[0]) / len(better), list(re.finditer(r"\S+", better))
    return [
        replace(
            line.words[0],
            text=part[0],
            box=(box[0] + width * part.start(), box[1], box[0] + width * part.end(), box[3]),
            confidence=confidence,
            doubt="weak",
            alternative=text if len(parts) == 1 else None,
        )
        for part in parts
    ]


def _settled(field: FormField, line: Line) -> list[RecognisedWord]:
    """Type that the picture leaves open between I and 1, or O and 0, is whichever of the two the field allows."""
    if line.is_suspect or len(line.words) != 1:
        return []
    (word,) = line.words
    if not word.alternative or word.doubt == "weak" or shape_of(word.alternative) != shape_of(word.text):
        return []
    allowed = [text for text in (word.text, word.alternative) if fits(field, text)]
    is_settled = len(allowed) == 1 and word.confidence >= 95
    return [replace(word, text=allowed[0], doubt=None, alternative=None)] if is_settled else []


def _variants(field: FormField, words: list[RecognisedWord]) -> Iterator[str]:
    """Other texts that the same ink may say, those with the fewest changes first."""
    first, second = " ".join(w.text for w in words), " ".join(w.alternative or w.text for w in words)
    yield from get_close_matches(first, field.choices, 1, 0.7)
    readings = dict.fromkeys(each for text in (first, second) for each in (text.replace(" ", "").strip(".,"), text))
    for changes in range(_MOST_CHANGES + 1):
        for text in (each for each in readings if 0 < len(each) <= _LONGEST):
            open_places = [at for at, character in enumerate(text) if character in _CONFUSIONS]
            if field.type != "text":  # A number's digits are left alone, but for those that may be a slash.
                open_places = [at for at in open_places if text[at] not in "02345689"]
            for places in combinations(open_places, changes):
                for others in product(*(_CONFUSIONS[text[at]] for at in places)):
                    swapped = dict(zip(places, others, strict=True))
                    yield "".join(swapped.get(at, character) for at, character in enumerate(text))
