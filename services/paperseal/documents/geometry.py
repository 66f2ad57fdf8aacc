"""Boxes as fractions of a page, and what a quarter turn does to them."""

from collections.abc import Iterable
from typing import cast

from paperseal.core.pages import Box as Box
from paperseal.core.pages import Turn
from paperseal.core.turning import turned as turned


def quarter(degrees: float) -> Turn:
    return cast(Turn, round(degrees / 90) % 4 * 90)


def fractions(box: Box, width: float, height: float) -> Box:
    def within(value: float) -> float:
        return round(min(1.0, max(0.0, float(value))), 5)

    return within(box[0] / width), within(box[1] / height), within(box[2] / width), within(box[3] / height)


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def overlap(one: Box, other: Box) -> float:
    return area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))


def holds_middle(box: Box, other: Box) -> bool:
    return box[0] <= (other[0] + other[2]) / 2 <= box[2] and box[1] <= (other[1] + other[3]) / 2 <= box[3]
