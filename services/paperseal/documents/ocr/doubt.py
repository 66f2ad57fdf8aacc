"""Which of an engine's words a person must check."""

import re
from dataclasses import replace
from statistics import median

from paperseal.core.accents import without_accents
from paperseal.documents.marks.surface import Surface
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.lookalikes import Lookalikes
from paperseal.documents.ocr.scrutiny import Print, phrases_of, scrutinised
from paperseal.documents.ocr.slips import with_slips_doubted
from paperseal.documents.ocr.spelling import core, has_letters, is_plain

# An engine's `review_below` is for a value that stands apart. Running prose is easier to read and may score less by the
# allowance. A phrase is prose if its middling word scores more by the margin.
_PROSE_ALLOWANCE, _PROSE_MARGIN, _PROSE_WORDS = 14, 7, 5
# On a page with this share of weak words the others deserve less trust, and need the margin too.
_POOR_PAGE = 0.15
# What is enough for a common word, which is no value.
_COMMON_FROM = 30
# Signs as large as a letter, which no stroke of handwriting is likely to be taken for.
_SIGNS, SIGN_FROM = "()[]§¶&%$€£#@*+=?©®°•○●■☐☒↑↓|", 60
_DATES_WITH_ONE_SLASH = r"([0-3]?\d)/([0-3]?\d)1?((?:19|20)\d\d)", r"([0-3]\d)1?([0-3]\d)/((?:19|20)\d\d)"


def is_sure(word: RecognisedWord) -> bool:
    """Whether it accounts for the ink under it. A dash or a dot that was read there does not."""
    return not word.doubtful and (has_letters(word.text) or (word.text[0] in _SIGNS and word.confidence >= SIGN_FROM))


def is_weak_sign(word: RecognisedWord) -> bool:
    return word.text[0] in _SIGNS and not has_letters(word.text) and word.confidence < SIGN_FROM


class Doubts:
    """Judges readings of one page, of which `words` are the first."""

    def __init__(self, words: list[RecognisedWord], surface: Surface, review_below: int) -> None:
        self._lookalikes, self._least = Lookalikes(words, surface), review_below
        weak = sum(word.confidence < review_below and has_letters(word.text) for word in words)
        if weak > max(8, _POOR_PAGE * len(words)):
            self._least += _PROSE_MARGIN
        self._print = Print(words, surface)
        # A word that the page has elsewhere, read for sure, is not likely to be a misreading.
        sure = (core(word.text).lower() for word in words if word.confidence > review_below + _PROSE_MARGIN)
        self._known = {text for text in sure if text.isalpha() and len(text) > 1}

    def marked(self, words: list[RecognisedWord]) -> list[RecognisedWord]:
        result = []
        for phrase in phrases_of(list(self._lookalikes.settled(words))):
            is_prose = self._is_prose(phrase)
            looked_at = list(scrutinised(phrase, self._print, is_prose=is_prose))
            checked = with_slips_doubted(looked_at, self._print, is_prose=is_prose)
            # What follows a number may be its unit, which is as much a value.
            follows_number = [False, *(word.text[-1].isdigit() for word in phrase)]
            judged = (
                self._judged(_as_a_number(_as_a_date(_as_a_unit(word) if unit else word)), is_prose and not unit)
                for word, unit in zip(checked, follows_number, strict=False)
            )
            result += _with_scraps_doubted(list(judged))
        return result

    def _is_prose(self, phrase: list[RecognisedWord]) -> bool:
        if len(phrase) < _PROSE_WORDS or 3 * sum(is_plain(word.text) for word in phrase) < len(phrase):
            return False
        return median(word.confidence for word in phrase) >= self._least + _PROSE_MARGIN

    def _judged(self, word: RecognisedWord, is_prose: bool) -> RecognisedWord:
        if not word.doubtful and word.confidence < self._least and has_letters(word.text):
            word = _as_one_of(COMMON_WORDS | self._known if is_prose else COMMON_WORDS, word)
            is_weak = word.confidence < self._needed(core(word.text), is_prose)
            word = replace(word, doubt="weak" if is_weak else None)
        return replace(word, alternative=None) if word.alternative and not word.doubtful else word

    def _needed(self, text: str, is_prose: bool) -> float:
        is_known = text.lower() in self._known
        is_common = text.lower() in COMMON_WORDS
        if (is_common and (is_prose or len(text) > 3)) or (is_prose and (is_plain(text) or is_known)):
            return _COMMON_FROM
        return self._least - _PROSE_ALLOWANCE * (is_prose or is_known or is_common)


def _with_scraps_doubted(phrase: list[RecognisedWord]) -> list[RecognisedWord]:
    """Any stroke looks like some letter, so a scrap among doubtful words is no surer than they are."""
    if any(word.doubtful for word in phrase) and not any(is_sure(word) and len(core(word.text)) > 2 for word in phrase):
        return [replace(word, doubt=word.doubt or "weak") if has_letters(word.text) else word for word in phrase]
    return phrase


def _as_a_unit(word: RecognisedWord) -> RecognisedWord:
    """An m that is broken or crossed reads as one or two other letters, and with confidence."""
    if re.fullmatch(r"([hn]|[Ifilrt][nr]|n[ilr])(g|cg|[lL])", core(word.text)):
        return replace(word, doubt="unit", alternative=re.sub(r"\w+?(?=c?g|[lL]\b)", "m", word.text, count=1))
    return word


def _as_a_date(word: RecognisedWord) -> RecognisedWord:
    """A fax thins a slash until the engines pass over it, or take it for a 1."""
    for pattern in _DATES_WITH_ONE_SLASH:
        if parts := re.fullmatch(pattern, text := core(word.text)):
            return replace(word, doubt="marks", alternative=word.text.replace(text, "/".join(parts.groups())))
    return word


def _as_a_number(word: RecognisedWord) -> RecognisedWord:
    """A mixed number loses its space, and a speck or the foot of a wall passes for a leading point."""
    if mixed := re.fullmatch(r"([1-9])(1/[2-4]|3/4)", word.text):
        return replace(word, doubt="marks", alternative=" ".join(mixed.groups()))
    if re.fullmatch(r"[.,]\d+[.,]\d+", word.text):
        return replace(word, doubt="marks", alternative=word.text[1:])
    return word


def _as_one_of(familiar: frozenset[str], word: RecognisedWord) -> RecognisedWord:
    """A weak word that is a familiar one but for an accent, or by its other reading of the same length."""
    if core(word.text).lower() not in familiar:
        for text in map(without_accents, (word.text, word.alternative or "")):
            if len(text) == len(word.text) >= 4 and core(text).lower() in familiar:
                return replace(word, text=text, alternative=word.text)
    return word
