"""The file that is made from a blank when it is registered, so that no reader has to parse the blank again."""

from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, cast
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.core.pages import Box, Turn, Word
from paperseal.core.record import Record
from paperseal.documents.forms.features import Features, features_of, word_pairs
from paperseal.documents.geometry import turned
from paperseal.documents.sheet import Grey

# How many times smaller a page's miniature is than its picture.
MINIATURE = 4


class PageFacts(Record):
    """Boxes are fractions of the page once it stands upright."""

    format: Literal[1] = 1
    turn: Turn
    # As a reader gave them, to be held against a digital copy.
    words: tuple[Word, ...]
    # Without the lines that are typed as underscores, and each in a box that hugs its ink.
    printed: tuple[Word, ...]
    # The height of the median glyph, in the picture's pixels.
    glyph: float


def write_template(path: Path, pages: Sequence[tuple[PageFacts, Grey]]) -> None:
    """The same pages give the same bytes."""
    with ZipFile(path, "w") as files:
        for number, (facts, picture) in enumerate(pages):
            features = features_of(picture, is_blank=True)
            parts = {
                "json": facts.model_dump_json().encode(),
                "png": cv2.imencode(".png", picture)[1].tobytes(),
                "miniature": _saved(miniature_of(picture)),
                "places": _saved(features.places),
                "descriptors": _saved(features.descriptors),
                "pairs": _saved(word_pairs(facts.words)),
            }
            for kind, part in parts.items():
                files.writestr(ZipInfo(f"{number}.{kind}"), part, ZIP_DEFLATED)


def miniature_of(picture: Grey) -> Grey:
    return cast(Grey, cv2.resize(picture, None, fx=1 / MINIATURE, fy=1 / MINIATURE, interpolation=cv2.INTER_AREA))


def _saved(array: NDArray[Any]) -> bytes:
    np.save(buffer := BytesIO(), array)
    return buffer.getvalue()


class PageTemplate:
    """One page of a template. Each part is unpacked when it is first wanted."""

    def __init__(self, template: bytes, number: int) -> None:
        self._files, self._number = ZipFile(BytesIO(template)), number

    @cached_property
    def facts(self) -> PageFacts:
        return PageFacts.model_validate_json(self._part("json"))

    @cached_property
    def picture(self) -> Grey:
        """Upright. Its pixels are the measure in which a copy is compared with it."""
        return cast(Grey, cv2.imdecode(np.frombuffer(self._part("png"), np.uint8), cv2.IMREAD_GRAYSCALE))

    def miniature(self) -> Grey:
        return self._array("miniature")

    def features(self) -> Features:
        return Features(self._array("places"), self._array("descriptors"))

    def pairs(self) -> NDArray[np.uint32]:
        return self._array("pairs")

    def in_pixels(self, area: Box) -> Box:
        """Where a field's area, which is given for the blank as it is displayed, lies in the picture."""
        (rows, columns), (left, top, right, bottom) = self.picture.shape, turned(area, self.facts.turn)
        return left * columns, top * rows, right * columns, bottom * rows

    def _array(self, kind: str) -> NDArray[Any]:
        return cast(NDArray[Any], np.load(BytesIO(self._part(kind))))

    def _part(self, kind: str) -> bytes:
        return self._files.read(f"{self._number}.{kind}")
