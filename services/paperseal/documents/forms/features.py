"""What a page is recognised by: corners in its picture, or pairs of words in its text."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.core.accents import without_accents
from paperseal.core.pages import Word
from paperseal.documents.ocr.lighting import shrunk
from paperseal.documents.ocr.spelling import shape_of
from paperseal.documents.sheet import Grey

Points = NDArray[np.float32]

_THUMBNAIL_PIXELS = 400_000
# How many corners, at how many scales. The blank's cover a sheet that fills half the width of a photograph.
_OF_A_BLANK, _OF_A_COPY = (2500, 5), (800, 3)
_MOST_KEPT = 1400
_TWIN_BITS = 28


@dataclass(frozen=True)
class Features:
    # A row for each corner: x, y and size in the picture's pixels, and its angle in degrees.
    places: Points
    # A row of 32 bytes for each.
    descriptors: NDArray[np.uint8]


def features_of(picture: Grey, *, is_blank: bool) -> Features:
    small, factor = shrunk(picture, 4 * _THUMBNAIL_PIXELS)
    scale = np.sqrt(_THUMBNAIL_PIXELS / small.size)
    count, levels = _OF_A_BLANK if is_blank else _OF_A_COPY
    corners: Sequence[cv2.KeyPoint] = ()
    descriptors = None
    if min(small.shape) * scale > 100:
        thumbnail = cv2.resize(cv2.GaussianBlur(small, (3, 3), 0), None, fx=scale, fy=scale)
        finder = cv2.ORB.create(count, nlevels=levels, edgeThreshold=19, fastThreshold=15)
        corners, descriptors = finder.detectAndCompute(thumbnail, None)
    if descriptors is None:
        return Features(np.zeros((0, 4), np.float32), np.zeros((0, 32), np.uint8))
    places = np.array([(*corner.pt, corner.size, corner.angle) for corner in corners], np.float32)
    places[:, :3] = (places[:, :3] + 0.5) * factor / scale - 0.5
    features = Features(places, cast(NDArray[np.uint8], descriptors))
    return _distinctive(features) if is_blank else features


def _distinctive(features: Features) -> Features:
    """Without the corners that the page has again and again, as those of boxes. Every other form has them too."""
    bits = np.unpackbits(features.descriptors, axis=1).astype(np.float32) * 2 - 1
    spots = features.places[:, 0] + 1j * features.places[:, 1]
    is_twin = (bits @ bits.T > 256 - 2 * _TWIN_BITS) & (abs(spots[:, None] - spots) > 20)
    kept = np.flatnonzero(is_twin.sum(axis=1) < 3)
    kept = kept[np.linspace(0, len(kept) - 1, min(len(kept), _MOST_KEPT)).astype(np.intp)]
    return Features(features.places[kept], features.descriptors[kept])


def word_pairs(words: Iterable[Word]) -> NDArray[np.uint32]:
    """A hash of each two words that follow one another."""
    texts = [text for word in words if word.source != "field" and (text := folded(word.text))]
    return np.unique(np.array([zlib.crc32(f"{one} {other}".encode()) for one, other in pairwise(texts)], np.uint32))


def folded(text: str) -> str:
    """The same for two readings of the same print."""
    return shape_of("".join(filter(str.isalnum, text if text.isascii() else without_accents(text))))
