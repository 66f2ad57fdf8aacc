"""Cuts what is written in a field out of a copy, line by line, and cleans it of the blank's print."""

from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.forms.masks import below, closed, opened, over, spread
from paperseal.documents.geometry import Box, overlap, union
from paperseal.documents.marks.surface import Area, Mask, grown, within
from paperseal.documents.sheet import Grey

# Of a line's height, on each side of it.
MARGIN = 0.22


@dataclass(frozen=True)
class Cutting:
    # Dark on white, with a margin.
    picture: Grey
    # The ink's place on the page, and in the picture.
    box: Area
    inner: Area
    # The wide gaps of a comb have been closed.
    is_closed_up: bool = False
    # The same picture, but with any rule that the writing touches. Cleaning that away takes points and feet with it.
    with_rule: Grey | None = None

    @property
    def to_read(self) -> Grey:
        return self.picture if self.with_rule is None else self.with_rule

    def on_page(self, box: Box) -> Box:
        """Where a word of the picture lies on the page."""
        if self.is_closed_up:
            return self.box
        left, right = (min(max(x - self.inner[0] + self.box[0], self.box[0]), self.box[2]) for x in box[::2])
        return min(left, right - 2), self.box[1], max(right, left + 2), self.box[3]


def rows_of(marks: list[Mark]) -> list[list[Mark]]:
    """Top to bottom. Dots, accents and tails join the row that is nearest."""
    usual = np.median([mark.height for mark in marks for _ in range(1 + mark.width // 8)])
    spans: list[list[float]] = []
    for mark in sorted(marks, key=lambda mark: mark.box[1] + 0.25 * mark.height):
        if mark.height >= 0.7 * usual:
            top, bottom = mark.box[1] + 0.25 * mark.height, mark.box[3] - 0.25 * mark.height
            if spans and top < spans[-1][1] + 0.3 * usual:
                spans[-1][1] = max(spans[-1][1], bottom)
            else:
                spans.append([top, bottom])
    rows: list[list[Mark]] = [[] for _ in spans]
    for mark in marks:
        middle = (mark.box[1] + mark.box[3]) / 2
        rows[int(np.argmin([max(top - middle, middle - bottom) for top, bottom in spans]))].append(mark)
    joined: list[list[Mark]] = []
    for row in filter(None, rows):
        if joined and _hangs_from(row, joined[-1]):
            joined[-1] += row
        else:
            joined.append(row)
    return joined


def _hangs_from(row: list[Mark], above: list[Mark]) -> bool:
    """The loop of a g that a rule has cut off can be as high as a letter."""
    is_slight = sum(mark.width for mark in row) < 0.3 * sum(mark.width for mark in above)
    return is_slight and all(any(overlap(grown(mark.box, 4, 7), own.box) for own in above) for mark in row)


def cutting_of(comparison: Comparison, marks: list[Mark]) -> Cutting:
    """With the dots and the tips of strokes that lie about the marks, which are too slight to be marks themselves."""
    bounds = grown(union(mark.box for mark in marks), 0, 0)
    window = grown(bounds, 18, 7)
    region, own = within(window), comparison.mask_of(marks, window)
    dots = [mark for mark in comparison.marks if mark.is_slight and _is_within(mark.box, window)]
    own |= (comparison.mask_of(dots, window) | _on_rules(comparison, window)) & spread(own, 37, 15)
    printed = spread(comparison.blank.ink[region], 3, 3)
    crossing = closed(own, 11, 1)
    kept = (spread(own, 5, 7) & ~printed) | spread(own | (crossing & printed), 3, 3)
    left, top, width, height = cv2.boundingRect(kept & comparison.ink[region])
    depth = (comparison.depth[region] & kept)[top : top + height, left : left + width]
    cutting = framed(depth, (window[0] + left, window[1] + top, window[0] + left + width, window[1] + top + height))
    return replace(cutting, with_rule=_with_rule(comparison, cutting, _gain(depth)))


def _on_rules(comparison: Comparison, window: Area) -> Mask:
    """What stands up from a level rule too little to be a mark: a decimal point, or the foot of a letter."""
    ink, near = comparison.ink[within(window)], comparison.blank.near[within(window)]
    return opened(ink & _level_rules(near) & ~opened(ink, 25, 1), 3, 1) & opened(ink, 1, 4)


def _level_rules(printed: Mask) -> Mask:
    """But for where other print meets them."""
    rules = opened(printed, 25, 1)
    return rules & ~spread(printed & ~rules, 9, 17)


def _with_rule(comparison: Comparison, cutting: Cutting, gain: float) -> Grey | None:
    across, down = cutting.inner[:2]
    region = within(grown(cutting.box, across, down))
    printed = comparison.blank.near[region]
    if printed.shape != cutting.picture.shape:
        return None
    rule = _level_rules(printed)
    if not (rule & below(cutting.picture, 150)).any():
        return None
    return cast(Grey, cv2.min(cutting.picture, 255 - cv2.convertScaleAbs(comparison.depth[region] & rule, alpha=gain)))


def _gain(depth: Grey) -> float:
    """To full contrast, so that pencil reads like ink."""
    return 255 / max(40, int(depth.max(initial=0)))


def framed(depth: Grey, box: Area, *, is_closed_up: bool = False) -> Cutting:
    margin = max(3, round(MARGIN * len(depth)))
    picture = np.pad(
        255 - cv2.convertScaleAbs(depth, alpha=_gain(depth)), ((margin, margin), (2 * margin,) * 2), constant_values=255
    )
    inner = 2 * margin, margin, 2 * margin + depth.shape[1], margin + len(depth)
    return Cutting(cast(Grey, picture), box, inner, is_closed_up)


def closed_up(cutting: Cutting) -> Cutting:
    """The characters of a comb, set as close together as those of a word."""
    depth = 255 - cutting.picture[within(cutting.inner)]
    gap = max(2, len(depth) // 6)
    kept = spread(over(depth.max(axis=0, keepdims=True), 90), gap, 1)[0] > 0
    return framed(depth[:, kept], cutting.box, is_closed_up=True)


def filled_cells(cutting: Cutting, comb: Box, cells: int) -> NDArray[np.intp]:
    """Which cells of a comb hold a character, counted from 0."""
    ink: Mask = (cutting.picture[within(cutting.inner)] < 150).astype(np.uint8)
    cell = (cutting.box[0] + np.arange(ink.shape[1]) - comb[0]) / (comb[2] - comb[0]) * cells
    amounts = np.bincount(cell.astype(np.intp).clip(0, cells - 1), ink.sum(axis=0), minlength=cells)
    return np.flatnonzero(amounts > 0.15 * amounts.max())


def _is_within(box: Area, window: Area) -> bool:
    return box[0] >= window[0] and box[1] >= window[1] and box[2] <= window[2] and box[3] <= window[3]
