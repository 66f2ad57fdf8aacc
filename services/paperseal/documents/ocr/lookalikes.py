"""Settles I, l and 1, and O and 0, by the rest of the word and by the picture. What neither settles is doubtful."""

import re
from collections.abc import Iterator
from dataclasses import replace

from paperseal.documents.marks.surface import Surface
from paperseal.documents.ocr.character_shapes import CharacterShapes
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import core, significant

_AS_LETTER, _AS_DIGIT = {"1": "I", "0": "O"}, {"I": "1", "l": "1", "O": "0", "o": "0"}
# Numbers that have letters and are no codes: ordinals, measures, times, and clauses such as 2614(c)(3).
_MEASURE = re.compile(
    r"[$€£]?[\d.,:/-]+(st|nd|rd|th|d|s|x|mg|mcg|[µμ]g|g|kg|ml|mL|cc|mm|cm|m|km|lbs?|oz|ft|in|hrs?|h|min|am|pm|AM|PM"
    r"|\(\w+.*)"
)
# A number that would be a code if it began with a letter, as the diagnoses I48.0 and O24.4 do.
_CODE_OR_NUMBER = re.compile(r"[10]\d\d(\.\d+)?|[10]\d{3,}")
# A number but for a letter that looks like a digit. Codes that begin with their only letter are common, and these not.
_NUMBER_WITH_A_LETTER = re.compile(r"[-$€£]?\d[\d.,:/-]*[IO][\dIO.,:/-]*")
# An engine that is surer than this of the very characters is not overruled by spelling.
_HESITANT = 98
_BEFORE_I = frozenset({"part", "section", "title", "chapter", "class", "type", "stage", "phase", "schedule"})
_AFTER_I = frozenset(
    "accept acknowledge agree also am ask authorise authorize believe can cannot certify confirm consent could declare "  # noqa: SIM905
    "did do don't give had have hereby hope know may need request saw shall should think understand want was will wish "
    "would".split()
)


class Lookalikes:
    """For the words of one page."""

    def __init__(self, words: list[RecognisedWord], surface: Surface) -> None:
        self._shapes = CharacterShapes(words, surface)

    def settled(self, words: list[RecognisedWord]) -> Iterator[RecognisedWord]:
        for index, word in enumerate(words):
            word = self._in_capitals(self._with_old_style_figures(word))
            text = core(word.text)
            if not re.search("[IlO10]", text):
                yield word
            elif re.fullmatch(r"0['’][^\W\d_]{2,}.*", text):  # noqa: RUF001
                yield _with(word, word.text.index("0"), "O")
            elif len(text) == 1:
                yield self._lone(word, _is_place_for_an_i(words, index))
            elif not re.search(r"\d", text) or (word.exact < _HESITANT and _is_word(text)) or _is_long_word(text):
                yield _spelled(word)
            elif re.fullmatch("[A-Za-z][a-z]{2,}11?", text) and text.replace("1", "l").lower() in COMMON_WORDS:
                yield replace(word, text=word.text.replace("1", "l"))
            elif word.exact < _HESITANT and re.fullmatch(r"[A-Za-z][a-z]+(11|[aeiou]1)", text):
                yield replace(word, doubt="lookalike", alternative=word.text.replace("1", "l"))
            elif _MEASURE.fullmatch(text):
                yield word
            elif _NUMBER_WITH_A_LETTER.fullmatch(text):
                yield replace(word, doubt="lookalike", alternative=word.text.translate(str.maketrans(_AS_DIGIT)))
            elif re.search(r"[^\W\d_]", text):
                yield self._code(word)
            else:
                yield self._number(word)

    def _with_old_style_figures(self, word: RecognisedWord) -> RecognisedWord:
        """In old books 1 and 0 are as small as an x, and look like a small I and o."""
        text = core(word.text)
        if re.fullmatch(r"\d+o+\d*", text) or (
            re.fullmatch(r"\d+O+\d*", text) and self._shapes.is_small(word, word.text.index("O"))
        ):
            return replace(word, text=re.sub("[Oo]", "0", word.text), exact=100)
        if (
            not re.fullmatch(r"[\dIi]*[1Ii][\dIi]*", text)
            or (len(text) > 1 and text.isalpha())
            or (text.isdigit() and word.exact > 90)
        ):
            return word
        place = next(place for place, each in enumerate(word.text) if each in "1Ii")
        return (
            replace(word, text=re.sub("[Ii]", "1", word.text), exact=100)
            if self._shapes.is_small_one(word, place)
            else word
        )

    def _in_capitals(self, word: RecognisedWord) -> RecognisedWord:
        """Some small letters differ from their capitals only in height."""
        text = core(word.text)
        if re.fullmatch(r"[A-Z]{2,}o\d{3,}", text):
            return replace(word, text=word.text.replace("o", "0"))
        is_mixed = re.fullmatch(r"[A-Z\d-]*([cosuvwxz][A-Z\d-]*)+", text) and re.search("[A-Z].|[A-Z]$", text)
        if not is_mixed or (text.istitle() and text.isalpha()) or not self._shapes.is_level(word, 2):
            return word
        return replace(word, text=re.sub(r"o(?=\d)|(?<=\d)o", "0", word.text).upper())

    def _lone(self, word: RecognisedWord, suits_an_i: bool) -> RecognisedWord:
        place = significant(word.text).start
        character = word.text[place]
        if character in "O0":
            return _as_read(word)
        stem = self._shapes.stem(word, place)
        if word.text == "1" and self._shapes.is_divider(word):
            return replace(word, text="|")
        if stem == "flag" and not suits_an_i:
            return _as_read(word) if character == "I" else _with(word, place, "1")
        # Only the letters beside it tell a capital I from an old-style 1.
        if stem == "serifs" and not self._shapes.tallest_beside(word):
            return replace(
                word, doubt="lookalike", alternative=_with(word, place, "I" if character == "1" else "1").text
            )
        # A handwritten 1 is a bar too.
        return (
            _with(word, place, "I")
            if (suits_an_i and stem != "flag") or (stem == "serifs" and character == "I")
            else _as_read(word)
        )

    def _number(self, word: RecognisedWord) -> RecognisedWord:
        text, place = core(word.text), significant(word.text).start
        if not _CODE_OR_NUMBER.fullmatch(text):
            return word if word.exact or self._shapes.stem(word, place) == "flag" else _as_read(word)
        seen = self._shapes.seen(word, place)
        if seen == text[0] or (seen is None and word.exact and not re.fullmatch(r"\d{3}\.\d+", text)):
            return word
        if self._shapes.is_small_one(word, place):
            return word
        other = _with(word, place, _AS_LETTER[text[0]])
        is_likely_a_code = "." in text or word.exact < _HESITANT
        return (
            other
            if seen and is_likely_a_code and self._shapes.is_typeset(word)
            else replace(word, doubt="lookalike", alternative=other.text)
        )

    def _is_lining(self, word: RecognisedWord) -> bool:
        """Old-style figures rise and fall, or are all as small as an x, and their 1 and 0 look like letters."""
        return self._shapes.is_level(word, 2) and self._shapes.height(word) >= 0.7 * self._shapes.tallest_beside(word)

    def _code(self, word: RecognisedWord) -> RecognisedWord:
        for match in re.finditer("[IlO10]", word.text):
            place, character = match.start(), match[0]
            is_open = _could_be_either(word.text, place)
            if not is_open and not character.isdigit():
                continue
            seen = self._shapes.seen(word, place)
            is_wide = character == "0" and self._shapes.has_mark(word, place) and not _part(word.text, place).isdigit()
            if seen in ("I", "O") and re.fullmatch(r"[IO][\d.,]+", core(word.text)) and not self._is_lining(word):
                seen = None
            if seen is None and not is_open and not is_wide:
                continue
            if seen is None or seen.isdigit() != character.isdigit():
                other = _with(word, place, (_AS_LETTER | _AS_DIGIT)[character])
                if not (seen and self._shapes.is_typeset(word)):
                    return replace(word, doubt="lookalike", alternative=other.text)
                word = replace(other, text=re.sub("(?<=[a-z])O(?=[a-z])", "o", other.text))
            elif character == "l" and not re.search("[a-km-z]", word.text):
                word = _with(word, place, "I")
        return word


def _is_place_for_an_i(words: list[RecognisedWord], index: int) -> bool:
    before, after = (
        core(words[at].text) if 0 <= at < len(words) and words[at].line == words[index].line else ""
        for at in (index - 1, index + 1)
    )
    # A small l stands alone only as a unit, after a number.
    starts_a_sentence = core(words[index].text) in ("l", "I") and not before and after.isalpha() and after.islower()
    return starts_a_sentence or after in _AFTER_I or (before.lower() in _BEFORE_I and core(words[index].text) != "1")


def _could_be_either(text: str, place: int) -> bool:
    """Not so deep within a run of digits or of letters, nor in a word that a sign joins to a number."""
    before, character, after = list(f" {text} "[place : place + 3])
    if character.isdigit():
        part = _part(text, place)
        return (not before.isdigit() and (not part.isdigit() or len(part) > 2)) or after.isalpha()
    return before.isdigit() or after.isdigit() or not (before.isalpha() or after.isalpha())


def _part(text: str, place: int) -> str:
    """The letters and digits around a place, as far as the next sign."""
    return next(each[0] for each in re.finditer(r"[^\W_]+", text) if each.end() > place)


def _is_word(text: str) -> bool:
    """Small letters, among which one was taken for a digit."""
    return bool(re.fullmatch(r"[01][a-z]{2,}|1[fnt]|[A-Za-z][a-z]+[01][a-z]{2,}", text)) and not _MEASURE.fullmatch(
        text
    )


def _is_long_word(text: str) -> bool:
    """On a typewriter l and 1 are one key. No code has a capital, small letters, and only then its digits within."""
    return bool(re.fullmatch(r"[A-Z][a-z]{2,}11?[a-z]{2,}", text))


def _spelled(word: RecognisedWord) -> RecognisedWord:
    """In many faces I and l are one shape, so only the letters around can tell."""
    text = re.sub(r"(?<![^\W_])0(?=[a-z]{2})", "O", word.text)
    text = re.sub(r"(?<![^\W_])1(?=[fnt]\b)", "I", text)
    text = re.sub(r"(?<=[a-z])(0|11?)(?=[a-z])", lambda digits: digits[0].replace("0", "o").replace("1", "l"), text)
    text = re.sub(r"(?<=[a-z]{2})I(?=[a-z]|\W*$)|(?<=^[md])I$", "l", text)
    text = re.sub(r"(?<=[A-Z]{2})l(?![a-z])|(?<![a-z])l(?=[A-Z]{2})", "I", text)
    if word.exact < _HESITANT:
        text = re.sub(r"(?<=[a-z]{2})II(?=[a-z]|\W*$)", "ll", text)
        text = re.sub(r"^(\W*)l(?=[cdfgmnprstvz]\w|[fnst]\b|b[^s\W]|l[^aeoy\W])", r"\1I", text)
    if core(text) in ("Il", "lI", "ll", "lll", "IIl", "IlI", "lII") and word.exact < _HESITANT:  # Roman numerals.
        text = text.replace("l", "I")
    return _as_read(word) if re.search(r"\d", text) else replace(word, text=text)


def _as_read(word: RecognisedWord) -> RecognisedWord:
    """Nothing settles it, so it is only as sure as the engine was of these very characters."""
    return replace(word, confidence=min(word.confidence, word.exact))


def _with(word: RecognisedWord, place: int, character: str) -> RecognisedWord:
    return replace(word, text=word.text[:place] + character + word.text[place + 1 :])
