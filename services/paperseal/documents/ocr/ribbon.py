"""Reads many lines with one of PP-OCR's recognisers, and turns its scores into words.

A change of input shape costs OpenVINO more than a short line does. So the lines are laid end to end, and that ribbon is
read in windows of one size.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from paperseal.documents.ocr.cuttings import without_false_spaces
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.networks import HEIGHT, LineNetwork, Scores
from paperseal.documents.ocr.spelling import significant
from paperseal.documents.sheet import Grey

# The pixels to each of the network's steps. Widths are whole steps.
STEP = 8

_OVERLAP, _GAP = 48, 16
_PADDING = 128
# The probability from which there is a space. More is needed if the next character is only one step on.
_SPACE_FROM, _WITHOUT_A_STEP = 0.2, 0.75


def read_ribbon(network: LineNetwork, lines: Sequence[Grey], window: int) -> list[list[RecognisedWord]]:
    """Each line's words, in its own pixels."""
    starts = np.cumsum([_OVERLAP, *(line.shape[1] + _GAP for line in lines)]).tolist()
    stride = window - 2 * _OVERLAP
    ribbon = np.full((HEIGHT, starts[-1] + window), _PADDING, np.uint8)
    for start, line in zip(starts, lines, strict=False):
        ribbon[:, start : start + line.shape[1]] = line
    margin, read = _OVERLAP // STEP, []
    # Scores are dropped once decoded, since with thousands of classes a page's would fill the memory.
    pending, reached = np.zeros((0, len(network.characters)), np.float32), 0
    for line in lines:
        steps = (line.shape[1] + _GAP) // STEP
        while len(pending) < steps:
            pending = np.concatenate([pending, network.scores(ribbon[:, reached : reached + window])[margin:-margin]])
            reached += stride
        read.append(without_false_spaces(list(_decoded(pending[: steps - 1], network)), line))
        pending = pending[steps:]
    return read


def read_singly(network: LineNetwork, lines: Sequence[Grey]) -> list[list[RecognisedWord]]:
    """Each line by itself. The small recogniser attends to all that it is shown, and a ribbon costs it words."""
    read: list[list[RecognisedWord]] = [[] for _ in lines]
    for index in sorted(range(len(lines)), key=lambda index: lines[index].shape[1]):
        width = lines[index].shape[1]
        if width > 2048:
            (read[index],) = read_ribbon(network, [lines[index]], 1024)
            continue
        padding = -width % (32 if width < 256 else 64 if width < 1024 else 128)
        scores = network.scores(np.pad(lines[index], ((0, 0), (0, padding)), constant_values=_PADDING))
        read[index] = list(_decoded(scores, network))
    return read


class _Character(NamedTuple):
    text: str
    place: float
    # The probability of it, of any character of its shape, and of one more just before it.
    exact: float
    shape: float
    missed: float


def _decoded(scores: Scores, network: LineNetwork) -> Iterator[RecognisedWord]:
    """Greedy CTC decoding. A word's box comes from the steps at which its characters were seen."""
    best, space = scores.argmax(axis=1), scores.shape[1] - 1
    seen, steps = np.flatnonzero((best > 0) & (best < space)), np.arange(len(best))
    if not len(seen):
        return

    def of_shape(classes: NDArray[np.intp]) -> Scores:
        alike = network.alike[classes]
        return cast(Scores, (scores[steps[:, None], alike] * (alike >= 0)).sum(axis=1))

    # Where no character was chosen, one that is neither neighbour may have come close.
    after = np.searchsorted(seen, steps)
    before, following = best[seen[np.maximum(after - 1, 0)]], best[seen[np.minimum(after, len(seen) - 1)]]
    rivals = 1 - scores[:, 0] - scores[:, space] - of_shape(before) - of_shape(following) * (before != following)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    places = (starts + np.append(starts[1:], len(best))) / 2 * STEP
    measures = np.maximum.reduceat([scores[steps, best], of_shape(best), scores[:, space], rivals], starts, axis=1)
    words: list[list[_Character]] = [[]]
    missed, space_seen = 0.0, 0.0
    pitch = median(np.diff(places[(best[starts] > 0) & (best[starts] < space)]).tolist() or [HEIGHT])
    for chosen, place, (exact, shape, spaced, rival) in zip(
        best[starts].tolist(), places.tolist(), measures.T.tolist(), strict=True
    ):
        if 0 < chosen < space:
            if words[-1] and _starts_anew(words[-1], network.characters[chosen], place, space_seen, pitch):
                words.append([])
            space_seen = 0
            words[-1].append(_Character(network.characters[chosen], place, exact, shape, missed))
        else:
            space_seen = max(space_seen, spaced)
        missed = 0 if chosen else rival
    yield from (_word(characters, pitch) for characters in words if characters)


def _starts_anew(word: list[_Character], character: str, place: float, space: float, line_pitch: float) -> bool:
    """`space` is the probability of one before the character."""
    # A typewriter leaves room around a narrow character, which looks a little like a space but takes no step.
    is_next = place - word[-1].place <= 1.2 * line_pitch
    if space > (_WITHOUT_A_STEP if is_next else _SPACE_FROM):
        return True
    # The recognisers miss spaces across a wide gap, and between a label and what is written after it.
    is_after_label = len(word) > 2 and word[-1].text == ":" and word[-2].text.islower() and character not in "/:"
    pitch = (word[-1].place - word[0].place) / (len(word) - 1) if len(word) > 1 else HEIGHT
    return is_after_label or place - word[-1].place > max(1.25 * HEIGHT, 2 * pitch)


def _word(characters: list[_Character], pitch: float) -> RecognisedWord:
    # A fraction is one character, but its slash and its lower figure may be seen again beside it.
    if again := re.search("/(?=[¼½¾])|(?<=[¼½¾])[24]", "".join(each.text for each in characters)):
        del characters[again.start()]
    letters, places, exact, shape, missed = zip(*characters, strict=True)
    text = "".join(letters)
    counted = list(range(len(text))[significant(text)])
    # Between words, as in "one—two", a sign is not part of either.
    counted = [at for at in counted if text[at].isalnum() or text[at + 1 : at + 2].isdigit()] or counted
    added = (missed[at] for at in counted[1:] if text[at - 1].isalnum() or text[at].isdigit())
    confidence = min(*(shape[at] for at in counted), 1 - max(added, default=0), 1)
    half = (places[-1] - places[0]) / (len(text) - 1) / 2 if len(text) > 1 else STEP
    before, after = (max(half, 2.2 * STEP) if letter in "mwMW" else half for letter in (text[0], text[-1]))
    box = places[0] - before, 0.15 * HEIGHT, places[-1] + after, 0.85 * HEIGHT
    seems_short = any(_has_room(one, other, pitch) for one, other in pairwise(characters))
    return RecognisedWord(
        text, box, 100 * confidence, 0, exact=100 * min(exact[at] for at in counted), seems_short=seems_short
    )


def _has_room(one: _Character, other: _Character, pitch: float) -> bool:
    """The recognisers can pass over one of two like characters with no doubt at all, but leave its place empty."""
    step = other.place - one.place
    if step < 2 * pitch or not (one.text + other.text).isalnum():
        return False
    return step >= 2.7 * pitch or not any(each.isupper() or each in "mw" for each in (one.text, other.text))
