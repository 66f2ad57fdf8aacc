"""Finds where each point of a blank lies in the picture of a copy, which may be turned, in perspective and bent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.core.pages import Turn
from paperseal.documents.forms.features import Features, Points
from paperseal.documents.forms.masks import below, evened, halved, opened
from paperseal.documents.geometry import Box, quarter
from paperseal.documents.marks.surface import Area
from paperseal.documents.sheet import Grey

Numbers = NDArray[Any]

_FEWEST_AGREEING = 16
# In the blank's pixels: how far apart the bend's bumps stand, and the points at which a warp is worked out.
_BUMP, _STEP = 170, 16
# One point is followed in each square of this side that has print.
_SQUARE = 72
# At half the size: how far from its place a rule is looked for.
_REACH = 6


@dataclass(frozen=True)
class Placement:
    """A point of the blank is moved by the bend, and then by the perspective."""

    # Of the blank, in rows and columns.
    shape: tuple[int, ...]
    perspective: Numbers
    # For each bump, row by row, how far it moves a point across and down.
    bend: Numbers

    def of(self, points: Numbers) -> Numbers:
        return _projected(points + _bumps(points, self.shape) @ self.bend, self.perspective)

    def on_page(self, boxes: Numbers, shape: tuple[int, ...]) -> list[Box]:
        """What the middles of these boxes' sides span in a picture of that shape, in fractions, once it is upright."""
        left, top, right, bottom = boxes.T
        x, y = (left + right) / 2, (top + bottom) / 2
        points = (self.of(np.column_stack([left, y, right, y, x, top, x, bottom]).reshape(-1, 2)) + 0.5) / shape[::-1]
        for _ in range(self.turn // 90):
            points = np.column_stack([1 - points[:, 1], points[:, 0]])
        sides = points.clip(0, 1).round(5).reshape(-1, 4, 2)
        return list(map(tuple, np.hstack([sides.min(axis=1), sides.max(axis=1)]).tolist()))

    def blank_points(self, points: Numbers) -> Numbers:
        """Roughly where points of the picture lie on the blank."""
        return _projected(points, np.linalg.inv(self.perspective))

    @property
    def turn(self) -> Turn:
        """What stands the picture upright."""
        return quarter(-np.degrees(np.angle(self._across)))

    @property
    def scale(self) -> float:
        """Pixels of the picture to one of the blank."""
        return abs(self._across)

    @property
    def _across(self) -> complex:
        rows, columns = self.shape
        start, end = _projected(np.array([(0, rows / 2), (columns, rows / 2)]), self.perspective)
        return complex(*(end - start) / columns)


class Picture:
    """A copy's pixels at several sizes, so that shrinking it in a warp leaves none out."""

    def __init__(self, pixels: Grey) -> None:
        self.shape, self._sizes = pixels.shape, {1: pixels}
        self._paper = float(np.percentile(pixels[::16, ::16], 70))

    def shrunk(self, factor: int) -> Grey:
        if factor not in self._sizes:
            self._sizes[factor] = halved(self.shrunk(factor // 2))
        return self._sizes[factor]

    def warped(self, placement: Placement, window: Area, shrink: int = 1) -> Grey:
        """What the picture shows in a window on the blank, `shrink` times smaller than the blank."""
        left, top, right, bottom = window
        factor = 2 ** max(0, int(np.log2(1.3 * placement.scale * shrink)))
        xs, ys = (np.arange(start, stop + _STEP, _STEP) - 0.5 for start, stop in ((left, right), (top, bottom)))
        xs, ys = (np.insert(each, 0, each[0] - _STEP) + _STEP / 2 for each in (xs, ys))
        across, down = _bumps_along(xs, placement.shape[1]), _bumps_along(ys, placement.shape[0])
        bend = placement.bend.T.reshape(2, down.shape[1], across.shape[1])
        points = np.dstack(np.meshgrid(xs, ys)) + (down @ bend @ across.T).transpose(1, 2, 0)
        grid = (_projected(points.reshape(-1, 2), placement.perspective) + 0.5) / factor - 0.5
        step = _STEP // shrink
        inner = np.s_[step : step + (bottom - top) // shrink, step : step + (right - left) // shrink]
        x, y = (
            cv2.resize(each.reshape(len(ys), -1).astype(np.float32), None, fx=step, fy=step)[inner] for each in grid.T
        )
        return cast(Grey, cv2.remap(self.shrunk(factor), x, y, cv2.INTER_LINEAR, borderValue=(self._paper,)))


class Aligner:
    """For one blank page."""

    def __init__(self, blank: Grey, features: Features) -> None:
        self._shape, self._features = blank.shape, features
        half = halved(blank)
        self._sizes = {4: evened(halved(half), 5), 2: evened(half, 9)}
        corners = cv2.goodFeaturesToTrack(self._sizes[4], 600, 0.02, _SQUARE / 4, blockSize=5)
        self._points = (np.zeros((0, 2)) if corners is None else corners.reshape(-1, 2) + 0.5) * 4 - 0.5
        self._ruled = _rule_points(self._sizes[2], self._points)

    def place(self, picture: Picture, seen: Features) -> Placement | None:
        """None if the picture does not show most of this blank."""
        for rough in self._by_corners(seen):
            if (closer := self._refined(rough, picture, 4)) and (placement := self._refined(closer, picture, 2)):
                return placement
        return None

    def _by_corners(self, seen: Features) -> Iterator[Placement]:
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING).match(seen.descriptors, self._features.descriptors)
        close = sorted((pair for pair in pairs if pair.distance < 64), key=lambda pair: pair.distance)
        if len(close) < _FEWEST_AGREEING:
            return
        known = self._features.places[[pair.trainIdx for pair in close], :2]
        found = seen.places[[pair.queryIdx for pair in close], :2]
        for perspective, agree in _perspectives(known, found, float(seen.places[:, 2].min()) / 9):
            if agree.sum() >= _FEWEST_AGREEING and _is_a_sheet(perspective, self._shape):
                near = np.hypot(*(_projected(found, np.linalg.inv(perspective)) - known).T) < 30
                yield _fitted(self._shape, perspective, known[near], found[near], stiffness=4)

    def _refined(self, placement: Placement, picture: Picture, shrink: int) -> Placement | None:
        rows, columns = self._shape
        shown = evened(picture.warped(placement, (0, 0, columns, rows), shrink), 5 if shrink == 4 else 9)
        blank, starts = self._sizes[shrink], cast(Points, ((self._points + 0.5) / shrink - 0.5).astype(np.float32))
        gain = np.clip((255 - cv2.mean(blank)[0]) / max(255 - cv2.mean(shown)[0], 0.01), 1, 3)
        shown = cast(Grey, cv2.convertScaleAbs(shown, alpha=gain, beta=255 - 255 * gain)) if gain > 1.3 else shown
        criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
        ends, kept, _ = cv2.calcOpticalFlowPyrLK(
            blank, shown, starts, starts.copy(), winSize=(16, 16), maxLevel=shrink // 2, criteria=criteria
        )
        followed = kept.ravel() > 0
        known, found = self._points[followed], placement.of((ends[followed] + 0.5) * shrink - 0.5)
        if len(known) < 8:
            return None
        perspective = placement.perspective
        if shrink == 4:  # The corners may all have been in one part of the page.
            better = cv2.findHomography(known, found, cv2.RANSAC, 14 * placement.scale, maxIters=200)[0]
            perspective = better if better is not None and _is_a_sheet(better, self._shape) else perspective
        # Ruled lines have no corners, and with nothing to hold it there the bend would swing wide.
        ruled, seen = _on_rules(self._ruled, shown) if shrink == 2 else (known[:0], known[:0])
        pairs = np.vstack([known, ruled]), np.vstack([found, placement.of(seen)])
        fitted = _fitted(self._shape, perspective, *pairs, stiffness=0.03 * shrink**2)
        misses = np.hypot(*(fitted.of(known) - found).T) / fitted.scale
        return fitted if np.count_nonzero(misses < shrink) > 0.45 * len(self._points) else None


def _perspectives(known: Any, found: Any, tolerance: float) -> Iterator[tuple[Numbers, Any]]:
    """Each with the pairs that agree. One that rests on a title alone can swing wide, and then a flat view is tried."""
    perspective, agree = cv2.findHomography(known, found, cv2.USAC_PROSAC, tolerance)
    if perspective is not None:
        yield cast(Numbers, perspective), agree
    flat, agree = cv2.estimateAffinePartial2D(known, found, ransacReprojThreshold=tolerance)
    if flat is not None:
        yield np.vstack([flat, (0, 0, 1)]), agree


def _rule_points(half: Grey, corners: Numbers) -> Numbers:
    """Places on level rules that stand alone, far from any corner. In the pixels of the blank at half its size."""
    rules = opened(below(half, 200), 4 * _REACH, 1)[:, ::_SQUARE]
    rows, columns = np.nonzero(rules[1:] > rules[:-1])
    points = np.column_stack([columns * _SQUARE, rows + 1])
    points = points[((points > 2 * _REACH) & (points < np.subtract(half.shape[::-1], 2 * _REACH))).all(axis=1)]
    points = points[abs(2 * points[:, None] - corners).max(axis=2).min(axis=1, initial=np.inf) > _SQUARE]
    heights = _rule_heights(points, half)
    return np.column_stack([points, heights])[np.isfinite(heights)]


def _on_rules(ruled: Numbers, shown: Grey) -> tuple[Numbers, Numbers]:
    """Those whose rule the copy shows, and where it does, at full size. Along a rule no shift can be seen."""
    heights = _rule_heights(ruled[:, :2].astype(np.intp), shown)
    known, seen = (np.column_stack([ruled[:, 0], y])[np.isfinite(heights)] for y in (ruled[:, 2], heights))
    return 2 * known + 0.5, 2 * seen + 0.5


def _rule_heights(points: Numbers, half: Grey) -> Numbers:
    """The row of the one thin rule that passes near each point, or NaN. The median leaves out writing."""
    steps = np.arange(-_REACH, _REACH + 1)
    windows = half[points[:, 1, None, None] + steps[:, None], points[:, 0, None, None] + 2 * steps]
    depth = np.maximum(235 - np.median(windows, axis=2), 0) if len(points) else np.zeros((0, len(steps)))
    total = np.maximum(depth.sum(axis=1), 1)
    middle = depth @ steps / total
    is_thin = (total > 30) & (depth @ steps**2 / total - middle**2 < 1.5)
    return np.where(is_thin, points[:, 1] + middle, np.nan)


def _fitted(
    shape: tuple[int, ...], perspective: Numbers, known: Numbers, found: Numbers, *, stiffness: float
) -> Placement:
    """The smooth bend that best explains what the perspective leaves. Points that stay far from it count little."""
    shifts, bumps = _projected(found, np.linalg.inv(perspective)) - known, _bumps(known, shape)
    placement, misses = Placement(shape, perspective, np.zeros((bumps.shape[1], 2))), shifts
    for tolerance in (16, 6, 2.5, 1.5):
        weighed = bumps.T / (1 + np.square(misses).sum(axis=1) / tolerance**2) ** 2
        bend = np.linalg.solve(weighed @ bumps + stiffness / 10 * np.eye(len(weighed)), weighed @ shifts)
        placement, misses = replace(placement, bend=bend), shifts - bumps @ bend
    return placement


def _bumps_along(values: Numbers, side: int) -> Numbers:
    middles = np.linspace(0, side, 2 + side // _BUMP)
    return np.exp(-np.square((values[:, None] - middles) / (1.5 * _BUMP)))


def _bumps(points: Numbers, shape: tuple[int, ...]) -> Numbers:
    across, down = _bumps_along(points[:, 0], shape[1]), _bumps_along(points[:, 1], shape[0])
    return (down[:, :, None] * across[:, None, :]).reshape(len(points), down.shape[1] * across.shape[1])


def _projected(points: Numbers, perspective: Numbers) -> Numbers:
    moved = points @ perspective[:, :2].T + perspective[:, 2]
    return cast(Numbers, moved[:, :2] / moved[:, 2:])


def _is_a_sheet(perspective: Numbers, shape: tuple[int, ...]) -> bool:
    """Not mirrored, crumpled to a point or seen from its edge."""
    rows, columns = shape
    corners = _projected(np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)]), perspective).astype(np.float32)
    sides = np.hypot(*(corners - np.roll(corners, -1, axis=0)).T) / (columns, rows, columns, rows)
    is_whole = cv2.isContourConvex(corners) and cv2.contourArea(corners, oriented=True) > 0
    return bool(is_whole and sides.max() < 2.5 * sides.min() and 0.2 < sides.mean() < 8)
