"""The page as an engine sees it: turned, straightened and scaled. And the way back."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from paperseal.documents.geometry import Box, fractions, turned
from paperseal.documents.ocr.squaring import Matrix
from paperseal.documents.sheet import Grey

_MOST_PIXELS = 24_000_000
_LONGEST_SIDE = 32_000  # Tesseract and OpenCV keep coordinates in 16 bits.
_MARGIN = 12  # Engines miss words that touch the edge.
_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def rotated(grey: Grey, turn: int) -> Grey:
    return cast(Grey, cv2.rotate(grey, _ROTATIONS[turn])) if turn else grey


@dataclass(frozen=True)
class View:
    image: Grey
    scale: float
    # To the image's pixels from those that it was made of.
    forward: Matrix
    # From the image's pixels to fractions of the page as it came, and the turn that stands that page upright.
    _back: Matrix
    _turn: int

    def on_page(self, box: Box) -> Box:
        """As fractions of the upright page. On a skewed page the box keeps the word's centre and its size."""
        return turned(fractions(mapped(box, self._back), 1, 1), self._turn)

    def from_page(self, box: Box) -> Box:
        """Where a box of the page as it came, in fractions, lies in the image."""
        return mapped(box, np.linalg.inv(self._back))


def mapped(box: Box, matrix: Matrix) -> Box:
    """The box that the middles of a box's sides span, once they are moved."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    middles = [(u, v, g * u + h * v + i) for u, v in ((left, y), (right, y), (x, top), (x, bottom))]
    xs, ys = [(a * u + b * v + c) / w for u, v, w in middles], [(d * u + e * v + f) / w for u, v, w in middles]
    return min(xs), min(ys), max(xs), max(ys)


def view(grey: Grey, to_source: Matrix, *, turn: int, skew: float, scale: float) -> View:
    rows, columns = grey.shape
    scale = min(scale, np.sqrt(_MOST_PIXELS / grey.size), _LONGEST_SIDE / (rows + columns))
    size = max(1, round(columns * scale)), max(1, round(rows * scale))
    # Down to a half, interpolation still weighs every pixel, and is far quicker than averaging.
    method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
    image = grey if scale == 1 else cast(Grey, cv2.resize(grey, size, interpolation=method))
    straighten = np.vstack([cv2.getRotationMatrix2D((0, 0), skew - turn, 1), (0, 0, 1)])
    corners = straighten[:2] @ np.array([(0, size[0], 0, size[0]), (0, 0, size[1], size[1]), (1, 1, 1, 1)])
    straighten[:2, 2] = _MARGIN - corners.min(axis=1)
    if skew:
        width, height = (np.ptp(corners, axis=1) + 2 * _MARGIN).astype(int).tolist()
        result = cv2.warpAffine(image, straighten[:2], (width, height), flags=cv2.INTER_CUBIC, borderValue=(255,))
    else:
        result = np.pad(rotated(image, turn), _MARGIN, constant_values=255)
    forward = straighten @ np.diag([size[0] / columns, size[1] / rows, 1])
    return View(cast(Grey, result), scale, forward, to_source @ np.linalg.inv(forward), turn)
