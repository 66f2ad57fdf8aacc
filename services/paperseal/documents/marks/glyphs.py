"""Looks at a word's single marks for what engines miss: an I for a 1, a point, an accent or an exponent."""

from collections import Counter
from functools import cached_property
from itertools import pairwise, permutations
from statistics import median
from typing import Literal, cast

import cv2
import numpy as np

from paperseal.documents.geometry import Box
from paperseal.documents.marks.surface import Area, Surface, grown, within
from paperseal.documents.sheet import Grey

# A 1 has a flag to the left of its stem. An I is a "bar", or has "serifs" to both sides.
Stem = Literal["flag", "bar", "serifs"]


class Glyphs:
    """The marks of one upright word, left to right."""

    def __init__(self, surface: Surface, box: Box, slant: float = 0) -> None:
        height = box[3] - box[1]
        around = grown(box, 0.6 * height, 0.2 * height)
        region = within(around)
        ground, image = surface.ground[region], surface.image[region]
        depth = np.maximum(ground, image) - image
        depth[surface.ruled[region] > surface.ink[region]] = 0
        if 8 < abs(slant) < 35 and depth.size:
            depth, box = _level(depth, around, box, slant)
            height = box[3] - box[1]
        # Not the surface's own ink, in which smoothing has joined the letters.
        self._ink = (depth > 0.4 * depth.max(initial=1)).astype(np.uint8) if depth.size else np.zeros((1, 1), np.uint8)
        _, self._labels, stats, _ = cv2.connectedComponentsWithStats(self._ink)
        left, top, right, bottom = box[0] - around[0], box[1] - around[1], box[2] - around[0], box[3] - around[1]
        self._marks: dict[Area, int] = {
            (x, y, x + width, y + rows): label
            for label, (x, y, width, rows, size) in enumerate(stats.tolist())
            if label and size > 2 and left - 0.1 * height < x + width / 2 < right + 0.1 * height
            if top - 0.1 * height < y + rows / 2 < bottom + 0.1 * height and y > 0
        }
        self.fragments = len(self._marks)
        tallest = max((mark[3] - mark[1] for mark in self._marks), default=0)
        self.letters = sorted(mark for mark in self._marks if mark[3] - mark[1] > 0.55 * tallest)
        self._small = [mark for mark in self._marks if mark[3] - mark[1] < 0.4 * tallest]

    def stem(self, letter: Area) -> Stem | None:
        shape = self._labels[within(letter)] == self._marks[letter]
        height, width = shape.shape
        if height < 10 or width > 0.75 * height:
            return None
        starts, ends = shape.argmax(axis=1), width - shape[:, ::-1].argmax(axis=1)
        # The stem is followed up from the lower half, so that a slant does not pass for a flag.
        rows, lower, head = np.arange(height), slice(height * 9 // 20, height * 4 // 5), slice(0, height * 2 // 5)
        slope = np.polyfit(rows[lower], (starts + ends)[lower] / 2, 1)[0]
        lean = (slope if abs(slope) > 0.15 else 0) * (rows - rows[lower].mean())
        to_left = np.max(np.median(starts[lower]) + lean[head] - starts[head])
        to_right = np.max(ends[head] - np.median(ends[lower]) - lean[head])
        if to_left - max(to_right, 0) >= max(2, 0.1 * height):
            return "flag"
        if max(to_left, to_right) <= max(1, 0.05 * height):
            return "bar"
        return "serifs" if min(to_left, to_right) >= max(2, 0.08 * height) else None

    def points(self) -> int:
        """How many dots stand on the line between its letters."""
        if len(self.letters) < 2:
            return 0
        base = np.median([letter[3] for letter in self.letters])
        height = np.median([letter[3] - letter[1] for letter in self.letters])
        return sum(
            self.letters[0][2] <= left < self.letters[-1][0]
            and abs(bottom - base) < 0.2 * height
            and max(1, 0.11 * height) < min(right - left, 2 * (bottom - top) - 1)
            and not self._ink[max(0, round(base - height)) : top - 1, left:right].any()
            for left, top, right, bottom in self._small
        )

    def has_point_before(self) -> bool:
        """Whether one dot, and no row of them, stands before its first letter. A rule may hide half of it."""
        if not self.letters:
            return False
        start, top, _, base = self.letters[0]
        height = base - top
        dots = [
            (right - left, lower - upper)
            for left, upper, right, lower in self._small
            if right <= start and abs(lower - base) < 0.2 * height
        ]
        return len(dots) == 1 and dots[0][1] > 1 and max(1, 0.11 * height) < dots[0][0] < 0.35 * height

    def last_apart(self) -> int:
        """How many of its last letters, up to three, a space parts from the others."""
        gaps = [letter[0] - before[2] for before, letter in pairwise(self.letters)]
        if len(gaps) < 4:
            return 0
        apart = gaps[::-1].index(widest := max(gaps[-3:])) + 1
        left, top, _, bottom = self.letters[-apart]
        is_a_space = widest > max(0.3 * self.height, 3 * median(gaps))
        return apart if is_a_space and not self._ink[top:bottom, left - widest : left].any() else 0

    def raised(self) -> list[Area]:
        """The marks of a small figure's size that stand well above the line, as in an exponent or a fraction."""
        tallest = max((bottom - top for _, top, _, bottom in self.letters), default=0)
        base = min((bottom for _, top, _, bottom in self.letters if bottom - top > 0.8 * tallest), default=0)
        return [
            (left, top, right, bottom)
            for left, top, right, bottom in self._marks
            if 0.42 * tallest < bottom - top < 0.8 * tallest and bottom < base - 0.25 * tallest
        ]

    def loops(self) -> list[tuple[Area, int]]:
        """Each mark that has any, with how many."""
        outlines, family = cv2.findContours(self._ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        counts = Counter(parent for *_, parent in family[0].tolist() if parent >= 0) if outlines else {}
        bounds = ((cv2.boundingRect(outlines[parent]), count) for parent, count in counts.items())
        return [(mark, count) for (x, y, w, h), count in bounds if (mark := (x, y, x + w, y + h)) in self._marks]

    def has_tangle(self) -> bool:
        """Whether one narrow mark has more loops than any letter, as two characters on top of each other do."""
        return any(
            count > 2 and right - left < 1.5 * (bottom - top) for (left, top, right, bottom), count in self.loops()
        )

    def has_colon(self) -> bool:
        """Whether two dots stand one over the other, clear of its letters."""
        return any(
            one[3] < other[1] and one[0] < other[2] and other[0] < one[2] for one, other in permutations(self._small, 2)
        )

    def accents(self) -> int:
        """How many dots and accents stand close above its letters."""
        return sum(any(_is_over(mark, letter) for letter in self.letters) for mark in self._small)

    def dots_below(self) -> int:
        """Vietnamese and Yoruba have them, and the models do not. The tail of a y can come away as one."""
        return sum(any(_is_over(_flipped(mark), _flipped(letter)) for letter in self.letters) for mark in self._dots())

    def _dots(self) -> list[Area]:
        return [mark for mark in self._small if 0.6 < (mark[2] - mark[0]) / (mark[3] - mark[1]) < 1.7]

    def side_by_side(self, widest: float) -> int:
        """How many of its letters stand clear of one another, from left to right.

        Two that nearly touch, and together are at most `widest` heights wide, are one whose thin strokes are lost.
        """
        pairs = [(letter[0] - before[2], letter[2] - before[0]) for before, letter in pairwise(self.letters)]
        usual = median([gap for gap, _ in pairs] or [0])
        # A box can reach the first letter of the next word.
        pairs = [(gap, width) for gap, width in pairs if gap < max(2 * usual, 0.4 * self.height)]
        apart = sum(
            gap > 0.09 * self.height + 0.5 or (gap >= 0 and width > widest * self.height) for gap, width in pairs
        )
        return apart + bool(self.letters)

    def is_cursive(self, characters: int) -> bool:
        """Whether its letters are joined by a fine line. Those of print join only when they are blurred or heavy."""
        if characters < 4 or not self.letters:
            return False
        width = max(letter[2] for letter in self._marks) - min(letter[0] for letter in self._marks)
        if max(letter[2] - letter[0] for letter in self.letters) < max(0.4, 3.2 / characters) * width:
            return False
        return self.weight < 0.09

    @cached_property
    def body(self) -> list[Area]:
        """Its letters, less a bracket at either end."""
        inner = max((bottom - top for _, top, _, bottom in self.letters[1:-1]), default=None)
        if inner is None:
            return self.letters
        return [m for m in self.letters if m[3] - m[1] <= 1.1 * inner or m[2] - m[0] > 0.4 * (m[3] - m[1])]

    @property
    def height(self) -> int:
        """That of its tallest letter."""
        return max(bottom - top for _, top, _, bottom in self.body)

    @cached_property
    def weight(self) -> float:
        """The width of its strokes over its height."""
        is_letter = np.zeros(self._labels.max() + 1, np.uint8)
        is_letter[[self._marks[letter] for letter in self.letters]] = 1
        shape = is_letter.take(np.asarray(self._labels, np.intp))
        outlines = cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        return float(2 * shape.sum() / max(1, sum(cv2.arcLength(each, True) for each in outlines)) / self.height)


def _level(depth: Grey, around: Area, box: Box, slant: float) -> tuple[Grey, Box]:
    """Turns a sloping word level about its middle, and gives the box that then holds it."""
    cos, sin = np.cos(np.radians(slant)), abs(np.sin(np.radians(slant)))
    length, thickness = np.linalg.solve([(cos, sin), (sin, cos)], (box[2] - box[0], box[3] - box[1])).clip(1)
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    turn = cv2.getRotationMatrix2D((x - around[0], y - around[1]), slant, 1)
    level = cast(Grey, cv2.warpAffine(depth, turn, depth.shape[::-1]))
    return level, (x - length / 2, y - thickness / 2, x + length / 2, y + thickness / 2)


def _flipped(mark: Area) -> Area:
    return mark[0], -mark[3], mark[2], -mark[1]


def _is_over(mark: Area, letter: Area) -> bool:
    height = letter[3] - letter[1]
    is_sizeable = max(mark[2] - mark[0], mark[3] - mark[1]) > max(2, 0.17 * height)
    return (
        is_sizeable and letter[0] <= (mark[0] + mark[2]) / 2 <= letter[2] and 0 <= letter[1] - mark[3] < 0.35 * height
    )
