"""Chooses what PP-OCR's small recogniser reads again. It takes five times as long as the tiny one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from paperseal.core.pages import Profile
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.cuttings import without_false_spaces
from paperseal.documents.ocr.doubt import is_weak_sign
from paperseal.documents.ocr.engine import Recipe, RecognisedWord
from paperseal.documents.ocr.networks import HEIGHT
from paperseal.documents.ocr.ribbon import STEP
from paperseal.documents.ocr.second_reading import reconciled
from paperseal.documents.ocr.spelling import core, has_letters, is_plain
from paperseal.documents.sheet import Grey

Lines = list[list[RecognisedWord]]
Read = Callable[[list[Grey]], Lines]

REVIEW_BELOW = 90

# A plain word, and any other, is read again under this confidence. Neither is under the level at which it is doubted.
_AGAIN_BELOW = {"standard": (96, 98), "fast": (80, 96)}
_FAMILIAR_FROM, _SURE = 70, 98
# With this share of weak words a page waits for review however it is read. `fast` then reads only the worst again.
_POOR_PAGE, _WORST_BELOW = 0.2, 50
_SHORT = 6
_MOST_THIRD_READINGS = 8


def reads_all_twice(recipe: Recipe) -> bool:
    return recipe.coarse and recipe.profile == "standard"


def reread(small: Read, cuttings: list[Grey], read: Lines, recipe: Recipe) -> Lines:
    familiar = _familiar_words(read)
    if reads_all_twice(recipe):
        return [reconciled(first, second, familiar) for first, second in zip(read, small(cuttings), strict=True)]
    words = [word for line in read for word in line if has_letters(word.text)]
    weak = {word for word in words if _is_weak(word, recipe.profile, familiar)}
    weak |= {word for line in read for word in line if is_weak_sign(word)}
    if recipe.profile == "fast" and sum(w.confidence < REVIEW_BELOW for w in words) > max(20, _POOR_PAGE * len(words)):
        passed_over = {word for word in weak if word.confidence >= _WORST_BELOW or len(word.text) < _SHORT}
        read = [[replace(word, doubt="weak") if word in passed_over else word for word in line] for line in read]
    read = _second(small, cuttings, read, weak, familiar)
    if recipe.profile == "standard":
        read = _third(small, cuttings, read, familiar)
    return list(map(without_false_spaces, read, cuttings))


def _second(
    small: Read, cuttings: list[Grey], read: Lines, weak: set[RecognisedWord], familiar: frozenset[str]
) -> Lines:
    runs = [(index, run) for index, words in enumerate(read) for run in _weak_runs(words, weak)]
    spans = [_span(read[index], run, cuttings[index].shape[1]) for index, run in runs]
    pieces = [cuttings[index][:, span] for (index, _), span in zip(runs, spans, strict=True)]
    result = [list(words) for words in read]
    # From the right, so that a change in the number of words moves no run that is still to come.
    for (index, run), span, words in reversed(list(zip(runs, spans, small(pieces), strict=True))):
        result[index][run] = reconciled(read[index][run], [_moved(word, span.start) for word in words], familiar)
    return result


def _third(small: Read, cuttings: list[Grey], read: Lines, familiar: frozenset[str]) -> Lines:
    """The small recogniser reads a word best within its line. That is worth its time if it may spare a review."""
    unsettled = [index for index, words in enumerate(read) if any(map(_is_unsettled, words))]
    if len(unsettled) > _MOST_THIRD_READINGS:
        return read
    third = dict(zip(unsettled, small([cuttings[index] for index in unsettled]), strict=True))
    return [reconciled(words, third[index], familiar) if index in third else words for index, words in enumerate(read)]


def _is_unsettled(word: RecognisedWord) -> bool:
    return has_letters(word.text) and word.confidence < (50 if is_plain(word.text) else REVIEW_BELOW)


def _familiar_words(lines: Lines) -> frozenset[str]:
    """The common words, and those that a page has for sure. A misreading seldom spells one of them."""
    sure = (core(word.text) for line in lines for word in line if word.confidence >= _SURE and not word.seems_short)
    return COMMON_WORDS.union(text for text in sure if text.isalpha() and len(text) > 2)


def _is_weak(word: RecognisedWord, profile: Profile, familiar: frozenset[str]) -> bool:
    needed, other = _AGAIN_BELOW[profile]
    if not is_plain(word.text):
        needed = other
    elif core(word.text) in familiar:
        needed = _FAMILIAR_FROM
    return word.confidence < needed or word.seems_short


def _weak_runs(line: list[RecognisedWord], weak: set[RecognisedWord]) -> Iterator[slice]:
    """The stretches of a line's words that deserve a second reading."""
    marks = "".join(str(int(word in weak)) for word in line)
    # A short word is known by the height of the letters around it, so it takes its neighbours along.
    for run in re.finditer("1+", marks):
        if sum(len(word.text) for word in line[slice(*run.span())]) < _SHORT:
            start, stop = max(0, run.start() - 1), min(len(line), run.end() + 1)
            marks = marks[:start] + "1" * (stop - start) + marks[stop:]
    for run in re.finditer("1+", marks):
        yield slice(*run.span())


def _span(words: list[RecognisedWord], run: slice, width: int) -> slice:
    """The columns of a run of words, out to the middle of the gap on either side."""
    left, right = words[run.start].box[0], words[run.stop - 1].box[2]
    start = (words[run.start - 1].box[2] + left) / 2 if run.start else 0
    stop = (words[run.stop].box[0] + right) / 2 if run.stop < len(words) else width
    start = int(np.clip(max(start, left - HEIGHT), 0, width - STEP))
    steps = max(1, round((min(stop, right + HEIGHT) - start) / STEP))
    return slice(start, start + STEP * min(steps, (width - start) // STEP))


def _moved(word: RecognisedWord, by: float) -> RecognisedWord:
    left, top, right, bottom = word.box
    return replace(word, box=(left + by, top, right + by, bottom))
