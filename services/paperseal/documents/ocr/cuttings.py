"""A line as it is cut out for a recogniser, and what its picture says of the words that were read in it."""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.sheet import Grey

_INK_UP_TO = 150
# Of the usual gap between a line's words. A narrower one is between two letters.
_NARROWEST_SPACE = 0.35
_LEAST_WORDS = 5
_FIGURES = re.compile(r"[\d.,/-]*\d[\d.,/-]*$")
# Of the usual step between figures. A space makes one at least half as long again.
_MOST_UNEVEN = 0.2


def at_full_contrast(cutting: Grey) -> Grey:
    darkest, lightest = cv2.minMaxLoc(cutting)[:2]
    if lightest - darkest > 180:
        return cutting
    gain = 255 / max(lightest - darkest, 40)
    return cast(Grey, cv2.convertScaleAbs(cutting, alpha=gain, beta=255 - gain * lightest))


def without_false_spaces(words: list[RecognisedWord], line: Grey) -> list[RecognisedWord]:
    """Joins words between which the picture has no space."""
    words = _with_whole_numbers(words, line)
    starts, ends = _inked_spans(line[len(line) // 4 : -len(line) // 4]).T
    # Shading or a striking-out hides the gaps.
    if len(starts) < 2 or len(words) < _LEAST_WORDS or (ends - starts).max() > 2 * len(line):
        return words
    gaps, reach = (starts[1:] - ends[:-1]).tolist(), len(line) / 5
    edges = [(one.box[2] - reach, other.box[0] + reach) for one, other in pairwise(words)]
    firsts, lasts = (
        np.searchsorted(starts[1:], [e[0] for e in edges]),
        np.searchsorted(ends[:-1], [e[1] for e in edges]),
    )
    spaces = [max(gaps[first:last], default=0) for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)]
    least = _NARROWEST_SPACE * min(median(spaces), len(line) / 2)
    joined = words[:1]
    for word, space in zip(words[1:], spaces, strict=True):
        if space < least and joined[-1].text[-1].isalpha() and word.text[0].isalpha():
            joined[-1] = _joined(joined[-1], word)
        else:
            joined.append(word)
    return joined


def _with_whole_numbers(words: list[RecognisedWord], line: Grey) -> list[RecognisedWord]:
    """A typewriter's figures stand so far apart that, after a label in other type, they are read with spaces."""
    joined = words[:1]
    for word in words[1:]:
        if _FIGURES.fullmatch(word.text) and _FIGURES.search(joined[-1].text) and _keep_step(joined[-1], word, line):
            joined[-1] = _joined(joined[-1], word)
        else:
            joined.append(word)
    return joined


def _keep_step(one: RecognisedWord, other: RecognisedWord, line: Grey) -> bool:
    """Whether the figures that end one word, and those of the other, follow at even steps."""
    middles = _inked_spans(line[len(line) // 4 : -len(line) // 6]).mean(axis=1)
    middles = middles[(middles > one.box[0] - len(line) / 8) & (middles < other.box[2] + len(line) / 8)]
    first = int(np.searchsorted(middles, (one.box[2] + other.box[0]) / 2))
    if not first or len(middles) - first != len(other.text):
        return False
    figures = len(one.text) - len(_FIGURES.sub("", one.text))
    steps = np.diff(middles[max(0, first - figures) :])
    return len(steps) > 2 and bool(abs(steps / np.median(steps) - 1).max() < _MOST_UNEVEN)


def _inked_spans(band: Grey) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(band.min(axis=0) <= _INK_UP_TO, prepend=False, append=False)).reshape(-1, 2)


def _joined(one: RecognisedWord, other: RecognisedWord) -> RecognisedWord:
    confidence, exact = min(one.confidence, other.confidence), min(one.exact, other.exact)
    return replace(
        one,
        text=one.text + other.text,
        box=(*one.box[:2], *other.box[2:]),
        confidence=confidence,
        exact=exact,
        seems_short=one.seems_short or other.seems_short,
    )
