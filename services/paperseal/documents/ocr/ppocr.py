"""PP-OCR: a detector finds the lines, the tiny recogniser reads them, and the small one reads what is weak again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from paperseal.core.pages import Engine
from paperseal.documents.geometry import quarter
from paperseal.documents.ocr.alphabets import Alphabet, alphabet_of
from paperseal.documents.ocr.detection import Line, columns_of, find_lines, stacks
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, mean_confidence
from paperseal.documents.ocr.networks import Networks
from paperseal.documents.ocr.ribbon import HEIGHT, STEP, read_ribbon, read_singly
from paperseal.documents.ocr.second_reading import reconciled, weak_runs
from paperseal.documents.ocr.spelling import has_letters, is_plain
from paperseal.documents.sheet import Grey

_REVIEW_BELOW = 90
# A line that reads worse than this may run another way.
_RIGHT_WAY_FROM = 80
_WINDOW = 1024
_NOTHING = np.full((HEIGHT, 2 * STEP), 255, np.uint8)
_MOST_THIRD_READINGS = 8


class PpOcr:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def recognise(self, image: Grey, recipe: Recipe) -> list[RecognisedWord]:
        lines = [part for line in find_lines(self._networks, image, recipe) for part in columns_of(line, image, recipe)]
        found, cuttings = list(lines), [_at_full_contrast(line.cut_from(image)) for line in lines]
        read = self._first(cuttings, recipe)
        others = [(index, way) for index, line in enumerate(lines) for way in _other_ways(line, read[index])]
        turned = [_at_full_contrast(way.cut_from(image)) for _, way in others]
        for (index, way), cutting, words in zip(others, turned, self._first(turned, recipe), strict=True):
            if _worth(words) > 1.5 * _worth(read[index]) + 1:
                lines[index], cuttings[index], read[index] = way, cutting, words
        for members, way, cutting, words in self._sideways_stacks(image, found, read, recipe):
            for index in members:
                read[index], cuttings[index] = [], _NOTHING
            lines[members[0]], cuttings[members[0]], read[members[0]] = way, cutting, words
        return [
            replace(
                word,
                box=line.in_image(word.box),
                line=number,
                angle=quarter(line.angle),
                slant=(line.angle + 45) % 90 - 45,
            )
            for number, (line, words) in enumerate(zip(lines, self._second(cuttings, read, recipe), strict=True))
            for word in words
        ]

    def read_lines(self, lines: Sequence[Grey], recipe: Recipe, *, twice: bool) -> list[list[RecognisedWord]]:
        places = [Line(w / 2 - 0.5, h / 2 - 0.5, w, h, 0) for h, w in (line.shape for line in lines)]
        cuttings = [_at_full_contrast(place.cut_from(line)) for place, line in zip(places, lines, strict=True)]
        read = self._first(cuttings, recipe)
        if twice:
            second = read_singly(self._networks.small(_alphabet(recipe)), cuttings)
            read = list(map(reconciled, read, second))
        return [
            [replace(word, box=place.in_image(word.box)) for word in words]
            for place, words in zip(places, read, strict=True)
        ]

    def describe(self, recipe: Recipe) -> Engine:
        networks, alphabet = self._networks, _alphabet(recipe)
        return Engine(
            name="pp-ocr",
            version=f"6+openvino-{networks.version}-{networks.precision(alphabet)}",
            recipe="coarse" if _reads_all_twice(recipe) else recipe.profile,
            models=tuple(map(networks.named, sorted([networks.detector_file, *networks.files(alphabet)]))),
            review_below=_REVIEW_BELOW,
        )

    def _sideways_stacks(
        self, image: Grey, lines: list[Line], read: list[list[RecognisedWord]], recipe: Recipe
    ) -> Iterator[tuple[list[int], Line, Grey, list[RecognisedWord]]]:
        """A column of a table reads surely as it stands, and is left so."""
        for members, stack in stacks(lines):
            pieces = [word for index in members for word in read[index]]
            if pieces and all(word.confidence > 97 and len(word.text) < 3 for word in pieces):
                continue
            ways = [stack.turned(90), stack.turned(-90)]
            cuttings = [_at_full_contrast(way.cut_from(image)) for way in ways]
            way, cutting, words = max(
                zip(ways, cuttings, self._first(cuttings, recipe), strict=True), key=lambda each: _worth(each[2])
            )
            if mean_confidence(words) >= _RIGHT_WAY_FROM and _worth(words) >= max(3, 0.6 * _worth(pieces)):
                yield members, way, cutting, words

    def _first(self, cuttings: list[Grey], recipe: Recipe) -> list[list[RecognisedWord]]:
        return read_ribbon(self._networks.tiny(_alphabet(recipe)), cuttings, _WINDOW)

    def _second(
        self, cuttings: list[Grey], read: list[list[RecognisedWord]], recipe: Recipe
    ) -> list[list[RecognisedWord]]:
        small = self._networks.small(_alphabet(recipe))
        if _reads_all_twice(recipe):
            return list(map(reconciled, read, read_singly(small, cuttings)))
        runs = [(index, run) for index, words in enumerate(read) for run in weak_runs(words, recipe.profile)]
        spans = [_span(read[index], run, cuttings[index].shape[1]) for index, run in runs]
        pieces = [cuttings[index][:, span] for (index, _), span in zip(runs, spans, strict=True)]
        result = [list(words) for words in read]
        # From the right, so that a change in the number of words moves no run that is still to come.
        for (index, run), span, words in reversed(list(zip(runs, spans, read_singly(small, pieces), strict=True))):
            result[index][run] = reconciled(read[index][run], [_moved(word, span.start) for word in words])
        return result if recipe.profile == "fast" else self._third(cuttings, result, recipe)

    def _third(
        self, cuttings: list[Grey], read: list[list[RecognisedWord]], recipe: Recipe
    ) -> list[list[RecognisedWord]]:
        """The small recogniser reads a word best within its line. That is worth its time if it may spare a review."""
        unsettled = [index for index, words in enumerate(read) if any(map(_is_unsettled, words))]
        if len(unsettled) > _MOST_THIRD_READINGS:
            return read
        again = read_singly(self._networks.small(_alphabet(recipe)), [cuttings[index] for index in unsettled])
        third = dict(zip(unsettled, again, strict=True))
        return [reconciled(words, third[index]) if index in third else words for index, words in enumerate(read)]


def _alphabet(recipe: Recipe) -> Alphabet:
    return alphabet_of(recipe.languages) or "latin"


def _reads_all_twice(recipe: Recipe) -> bool:
    return recipe.coarse and recipe.profile == "standard"


def _is_unsettled(word: RecognisedWord) -> bool:
    return has_letters(word.text) and word.confidence < (50 if is_plain(word.text) else _REVIEW_BELOW)


def _at_full_contrast(cutting: Grey) -> Grey:
    darkest, lightest = cv2.minMaxLoc(cutting)[:2]
    if lightest - darkest > 180:
        return cutting
    gain = 255 / max(lightest - darkest, 40)
    return cast(Grey, cv2.convertScaleAbs(cutting, alpha=gain, beta=255 - gain * lightest))


def _other_ways(line: Line, words: list[RecognisedWord]) -> list[Line]:
    if line.thickness > 1.5 * line.length:  # Text along the margin, running up or down, or one tall letter.
        return [line.turned(90), line.turned(-90)]
    return [line.turned(180)] if mean_confidence(words) < _RIGHT_WAY_FROM and line.length > 2 * line.thickness else []


def _worth(words: list[RecognisedWord]) -> float:
    return sum(len(word.text) * (word.confidence / 100) ** 4 for word in words)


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
