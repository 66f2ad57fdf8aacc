"""PP-OCR: a detector finds the lines, the tiny recogniser reads them, and the small one reads what is weak again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from paperseal.core.pages import Engine
from paperseal.documents.geometry import quarter
from paperseal.documents.ocr.alphabets import Alphabet, alphabet_of
from paperseal.documents.ocr.cuttings import at_full_contrast
from paperseal.documents.ocr.detection import Line, columns_of, find_lines, stacks
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, mean_confidence
from paperseal.documents.ocr.networks import HEIGHT, Networks
from paperseal.documents.ocr.rereading import REVIEW_BELOW, Lines, Read, reads_all_twice, reread
from paperseal.documents.ocr.ribbon import STEP, read_ribbon, read_singly
from paperseal.documents.ocr.second_reading import reconciled
from paperseal.documents.sheet import Grey

# A line that reads worse than this may run another way.
_RIGHT_WAY_FROM = 80
_WINDOW = 1024
_NOTHING = np.full((HEIGHT, 2 * STEP), 255, np.uint8)


class PpOcr:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def recognise(self, image: Grey, recipe: Recipe) -> list[RecognisedWord]:
        lines = [part for line in find_lines(self._networks, image, recipe) for part in columns_of(line, image, recipe)]
        found, cuttings = list(lines), [at_full_contrast(line.cut_from(image)) for line in lines]
        read = self._first(cuttings, recipe)
        others = [(index, way) for index, line in enumerate(lines) for way in _other_ways(line, read[index])]
        turned = [at_full_contrast(way.cut_from(image)) for _, way in others]
        for (index, way), cutting, words in zip(others, turned, self._first(turned, recipe), strict=True):
            if _worth(words) > 1.5 * _worth(read[index]) + 1:
                lines[index], cuttings[index], read[index] = way, cutting, words
        for members, way, cutting, words in self._sideways_stacks(image, found, read, recipe):
            for index in members:
                read[index], cuttings[index] = [], _NOTHING
            lines[members[0]], cuttings[members[0]], read[members[0]] = way, cutting, words
        read = reread(partial(self._small, recipe=recipe), cuttings, read, recipe)
        return [
            replace(
                word,
                box=line.in_image(word.box),
                line=number,
                angle=quarter(line.angle),
                slant=(line.angle + 45) % 90 - 45,
            )
            for number, (line, words) in enumerate(zip(lines, read, strict=True))
            for word in words
        ]

    def read_lines(self, lines: Sequence[Grey], recipe: Recipe, *, twice: bool) -> Lines:
        read = _read_alone(lines, partial(self._first, recipe=recipe))
        return self.reread_lines(lines, read, recipe) if twice else read

    def reread_lines(self, lines: Sequence[Grey], first: Lines, recipe: Recipe) -> Lines:
        return list(map(reconciled, first, _read_alone(lines, partial(self._small, recipe=recipe))))

    def describe(self, recipe: Recipe) -> Engine:
        networks, alphabet = self._networks, _alphabet(recipe)
        return Engine(
            name="pp-ocr",
            version=f"6+openvino-{networks.version}-{networks.precision(alphabet)}",
            recipe="coarse" if reads_all_twice(recipe) else recipe.profile,
            models=tuple(map(networks.named, sorted([networks.detector_file, *networks.files(alphabet)]))),
            review_below=REVIEW_BELOW,
        )

    def _sideways_stacks(
        self, image: Grey, lines: list[Line], read: Lines, recipe: Recipe
    ) -> Iterator[tuple[list[int], Line, Grey, list[RecognisedWord]]]:
        """A column of a table reads surely as it stands, and is left so."""
        for members, stack in stacks(lines):
            pieces = [word for index in members for word in read[index]]
            if mean_confidence(pieces) > 97 and all(len(word.text) < 3 for word in pieces):
                continue
            ways = [stack.turned(90), stack.turned(-90)]
            cuttings = [at_full_contrast(way.cut_from(image)) for way in ways]
            way, cutting, words = max(
                zip(ways, cuttings, self._first(cuttings, recipe), strict=True), key=lambda each: _worth(each[2])
            )
            if mean_confidence(words) >= _RIGHT_WAY_FROM and _worth(words) >= max(3, 0.6 * _worth(pieces)):
                yield members, way, cutting, words

    def _first(self, cuttings: list[Grey], recipe: Recipe) -> Lines:
        return read_ribbon(self._networks.tiny(_alphabet(recipe)), cuttings, _WINDOW) if cuttings else []

    def _small(self, cuttings: list[Grey], recipe: Recipe) -> Lines:
        return read_singly(self._networks.small(_alphabet(recipe)), cuttings) if cuttings else []


def _alphabet(recipe: Recipe) -> Alphabet:
    return alphabet_of(recipe.languages) or "latin"


def _read_alone(lines: Sequence[Grey], read: Read) -> Lines:
    places = [Line(w / 2 - 0.5, h / 2 - 0.5, w, h, 0) for h, w in (line.shape for line in lines)]
    cuttings = [at_full_contrast(place.cut_from(line)) for place, line in zip(places, lines, strict=True)]
    return [
        [replace(word, box=place.in_image(word.box)) for word in words]
        for place, words in zip(places, read(cuttings), strict=True)
    ]


def _other_ways(line: Line, words: list[RecognisedWord]) -> list[Line]:
    if line.thickness > 1.5 * line.length:  # Text along the margin, running up or down, or one tall letter.
        return [line.turned(90), line.turned(-90)]
    return [line.turned(180)] if mean_confidence(words) < _RIGHT_WAY_FROM and line.length > 2 * line.thickness else []


def _worth(words: list[RecognisedWord]) -> float:
    return sum(len(word.text) * (word.confidence / 100) ** 4 for word in words)
