"""The page as an engine sees it: turned, straightened and scaled. And the way back."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.geometry import Box, fractions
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
    # From the image's pixels to those of the page, once it is turned upright.
    _back: NDArray[np.float64]
    _page: tuple[int, int]

    def on_page(self, box: Box) -> Box:
        """As fractions of the upright page. On a skewed page the box keeps the word's centre and its size."""
        x, y = self._back @ ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, 1)
        half_width, half_height = np.hypot(*self._back[:, :2]) * (box[2] - box[0], box[3] - box[1]) / 2
        return fractions((x - half_width, y - half_height, x + half_width, y + half_height), *self._page)


def view(grey: Grey, *, turn: int, skew: float, scale: float, squeeze: float = 1) -> View:
    rows, columns = grey.shape
    scale = min(scale, np.sqrt(_MOST_PIXELS / grey.size), _LONGEST_SIDE / (rows + columns))
    page = (rows, columns) if turn % 180 else (columns, rows)
    size = max(1, round(page[0] * scale * squeeze)), max(1, round(page[1] * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = rotated(cast(Grey, cv2.resize(grey, size[::-1] if turn % 180 else size, interpolation=method)), turn)
    resize = np.diag([size[0] / page[0], size[1] / page[1], 1])
    straighten = np.vstack([cv2.getRotationMatrix2D((0, 0), skew, 1), (0, 0, 1)])
    forward = resize @ straighten @ np.linalg.inv(resize)
    corners = forward[:2] @ np.array([(0, size[0], 0, size[0]), (0, 0, size[1], size[1]), (1, 1, 1, 1)])
    forward[:2, 2] = _MARGIN - corners.min(axis=1)
    if skew:
        width, height = (np.ptp(corners, axis=1) + 2 * _MARGIN).astype(int).tolist()
        result = cv2.warpAffine(image, forward[:2], (width, height), flags=cv2.INTER_CUBIC, borderValue=(255,))
    else:
        result = cv2.copyMakeBorder(image, *[_MARGIN] * 4, cv2.BORDER_CONSTANT, value=(255,))  # type: ignore[call-overload]
    return View(cast(Grey, result), np.linalg.inv(forward @ resize)[:2], page)
