"""OpenCV's steps on pictures of one byte a pixel, with the types that its own stubs lack."""

from typing import Any, cast

import cv2

from paperseal.documents.marks.surface import Mask, block
from paperseal.documents.sheet import Grey


def over(grey: Any, level: float) -> Mask:
    return cast(Mask, cv2.threshold(grey, level, 255, cv2.THRESH_BINARY)[1])


def below(grey: Any, level: float) -> Mask:
    return cast(Mask, cv2.threshold(grey, level, 255, cv2.THRESH_BINARY_INV)[1])


def spread(grey: Any, width: int, height: int) -> Grey:
    return cast(Grey, cv2.dilate(grey, block(width, height)))


def closed(grey: Any, width: int, height: int) -> Grey:
    return cast(Grey, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, block(width, height)))


def opened(grey: Any, width: int, height: int) -> Grey:
    return cast(Grey, cv2.morphologyEx(grey, cv2.MORPH_OPEN, block(width, height)))


def halved(grey: Any) -> Grey:
    rows, columns = (max(1, side // 2) for side in grey.shape)
    return cast(Grey, cv2.resize(grey[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA))


def evened(grey: Grey, stroke: int) -> Grey:
    """With its paper and shading made white. What is thicker than `stroke` is taken for shading."""
    return cast(Grey, cv2.divide(grey, closed(grey, stroke, stroke), scale=255))
