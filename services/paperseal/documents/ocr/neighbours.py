"""What stands beside a word on its line."""

import numpy as np
from numpy.typing import NDArray

from paperseal.documents.geometry import Box
from paperseal.documents.ocr.engine import RecognisedWord


class Neighbours:
    def __init__(self, words: list[RecognisedWord]) -> None:
        self._boxes = np.array([word.box for word in words]).reshape(-1, 4)

    def with_room_beside(self, box: Box) -> Box:
        """Out to where one more character would stand, unless another word is there."""
        left, top, right, bottom = box
        reach, level = bottom - top, self._level_with(box)
        before = level[level[:, 0] < left, 2].max(initial=-np.inf) + 0.3 * reach
        after = level[level[:, 2] > right, 0].min(initial=np.inf) - 0.3 * reach
        return min(left, max(left - 0.3 * reach, before)), top, max(right, min(right + 0.3 * reach, after)), bottom

    def follow_closely(self, box: Box) -> bool:
        left, top, right, bottom = box
        starts = self._level_with(box)[:, 0]
        return bool(((starts > left) & (starts < right + 0.5 * (bottom - top))).any())

    def _level_with(self, box: Box) -> NDArray[np.float64]:
        middle = (box[1] + box[3]) / 2
        return self._boxes[(self._boxes[:, 1] < middle) & (self._boxes[:, 3] > middle)]
