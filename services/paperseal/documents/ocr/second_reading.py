"""Weighs two readings of one line against each other."""

import re
from collections.abc import Iterator
from dataclasses import replace

from paperseal.core.accents import without_accents
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import core, has_letters, is_plain, shape_of

# The second reading is the better engine's, or a closer look. It stands unless the first is surer by this much.
_SECOND_PREFERRED = 10
# The least odds against a first reading that stands although the second differs, and the most that one is worth in
# which the second saw no letter at all.
_ODDS_OF_THE_SECOND, _UNSEEN = 3, 75


def reconciled(
    first: list[RecognisedWord], second: list[RecognisedWord], familiar: frozenset[str] = frozenset()
) -> list[RecognisedWord]:
    """One reading from two of the same stretch, each left to right in the same pixels."""
    return [word for one, other in _paired(first, second) for word in _weighed(one, other, familiar)]


def in_english(word: RecognisedWord) -> RecognisedWord:
    """An accent on a plain English word, if the engine is not sure of it, is a speck. One on a name may be two."""
    is_unsure = word.alternative is not None or word.confidence < 90
    # A name that starts with an I may have been read with an l.
    if is_unsure and not word.text.isascii() and is_plain(word.text) and core(word.text)[0] != "l":
        return replace(word, text=without_accents(word.text))
    # Vietnamese sets a second accent on these, which the models cannot give.
    if word.text[0].isupper() and re.search("[âêôÂÊÔ]", word.text):
        return replace(word, doubt=word.doubt or "marks")
    return word


def _paired(
    first: list[RecognisedWord], second: list[RecognisedWord]
) -> Iterator[tuple[list[RecognisedWord], list[RecognisedWord]]]:
    """Cuts both readings wherever both have a gap between words."""
    groups: tuple[list[RecognisedWord], list[RecognisedWord]] = [], []
    reach = 0.0
    placed = [(word, side) for side, words in enumerate((first, second)) for word in words]
    for word, side in sorted(placed, key=lambda each: each[0].box[0]):
        left, top, right, bottom = word.box
        if any(groups) and left > reach - min(right - left, bottom - top) / 3:
            yield groups
            groups = [], []
        groups[side].append(word)
        reach = max(reach, right)
    if any(groups):
        yield groups


def _weighed(
    first: list[RecognisedWord], second: list[RecognisedWord], familiar: frozenset[str]
) -> list[RecognisedWord]:
    if not first:
        return second
    if _letters(first) and not _least(second):
        return [replace(word, confidence=min(word.confidence, _UNSEEN)) for word in first]
    if not second:
        return first
    one, other = _least(first), _least(second)
    if _letters(first) == _letters(second):
        if len(first) == len(second):
            return list(map(_agreed, first, second))
        return [replace(word, confidence=max(word.confidence, one)) for word in second]
    is_familiar, rival_is = (all(core(word.text) in familiar for word in words) for words in (first, second))
    stands = one > other + _SECOND_PREFERRED or (is_familiar and not rival_is and other < 90)
    chosen, rival = (first, second) if stands else (second, first)
    # The odds of a word are divided by those of its rival, which so counts only if it is likelier than not.
    against = max(_ODDS_OF_THE_SECOND if stands and not is_familiar else 1, _odds(_least(rival)))
    alternative = " ".join(word.text for word in rival) if len(chosen) == 1 else None
    return [
        replace(word, confidence=100 / (1 + against / _odds(word.confidence)), alternative=alternative)
        for word in chosen
    ]


def _agreed(first: RecognisedWord, second: RecognisedWord) -> RecognisedWord:
    """The engines' errors are alike, so the weaker reading takes away only part of the doubt that the surer leaves."""
    weaker, surer = sorted((first.confidence, second.confidence))
    confidence = 100 - (100 - surer) * (1 - weaker / 200)
    better = max(second, first, key=lambda word: word.exact)
    return replace(better, box=first.box, confidence=confidence)


def _letters(words: list[RecognisedWord]) -> str:
    """What two readings must share to agree: letters, digits, and the signs within and before numbers."""
    text = shape_of("".join(word.text for word in words))
    return "".join(re.findall(r"[^\W_]|(?<=\d)[.,:/-](?=\d)|^[-.$€£<>](?=\d)", text))


def _least(words: list[RecognisedWord]) -> float:
    return min((word.confidence for word in words if has_letters(word.text) or word.text in "()[]"), default=0)


def _odds(confidence: float) -> float:
    within = min(max(confidence, 0.1), 99.9)
    return within / (100 - within)
