"""Gathers the ink that no sure word accounts for, and says by its shape whether it could be writing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, cast

import cv2
import numpy as np

from paperseal.documents.geometry import Box, union
from paperseal.documents.marks.surface import Area, Mask, Surface, block, grown, pieces, within
from paperseal.documents.marks.ticks import is_tick
from paperseal.documents.sheet import Grey

# "nothing" is dust, what is left of a rule, a bullet, a punched hole or the page's edge.
Kind = Literal["nothing", "tick", "writing", "full box", "full circle"]
# Grey levels below the paper.
PALEST_DASH = 70


@dataclass(frozen=True)
class Leftover:
    box: Area
    mask: Mask
    # Its separate marks, within the mask.
    marks: list[Area]

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    def picture(self, surface: Surface) -> Grey:
        """Alone on white paper."""
        edged = cv2.dilate(self.mask, block(5, 5))
        region = within(self.box)
        flat = cv2.divide(surface.image[region], np.maximum(surface.ground[region], 120), scale=255)
        return np.where(edged > 0, flat, 255).astype(np.uint8)


def uncovered(surface: Surface, boxes: Iterable[Box]) -> Mask:
    """The ink outside the boxes of words, less the tips of those words' own letters."""
    covered, near = np.zeros_like(surface.ink), np.zeros_like(surface.ink)
    for box in boxes:
        size = min(box[3] - box[1], max(box[2] - box[0], surface.glyph))
        covered[within(grown(box, 0.25 * size, 0.1 * size))] = 255
        near[within(grown(box, 0.8 * size, 0.45 * size))] = 255
    rest = cv2.subtract(surface.ink, covered)
    for area in pieces(cast(Mask, rest)):
        around = within(grown(area, 1, 1))
        if near[within(area)].all() and (covered[around] & surface.ink[around]).any():
            rest[within(area)] = 0
    return cast(Mask, rest)


def gathered(mask: Mask, glyph: float) -> Iterator[Leftover]:
    """Marks that stand close together, as the letters of a word or two do. Specks join nothing."""
    marks = [area for area in pieces(mask) if max(area[2] - area[0], area[3] - area[1]) >= max(4, 0.3 * glyph)]
    step = max(1, int(glyph / 4))
    canvas = np.zeros((mask.shape[0] // step + 1, mask.shape[1] // step + 1), np.uint8)
    for area in marks:
        left, top, right, bottom = grown(area, 0.55 * glyph, 0)
        canvas[top // step : bottom // step + 1, left // step : right // step + 1] = 1
    labels = cv2.connectedComponents(canvas, connectivity=4)[1]
    groups: dict[int, list[Area]] = {}
    for area in marks:
        groups.setdefault(int(labels[area[1] // step, area[0] // step]), []).append(area)
    for group in groups.values():
        box = grown(union(group), 2, 2)
        own = [(left - box[0], top - box[1], right - box[0], bottom - box[1]) for left, top, right, bottom in group]
        yield Leftover(box, mask[within(box)].copy(), own)


def kind_of(leftover: Leftover, surface: Surface) -> Kind:
    glyph = surface.glyph
    if len(leftover.marks) == 1 and (blot := _blot(leftover, surface)):
        return blot
    strokes = [mark for mark in leftover.marks if _could_be_a_letter(leftover, mark, glyph)]
    strokes = [mark for mark in strokes if not _is_part_of_a_rule(leftover, mark, surface)]
    strokes = [mark for mark in strokes if not _is_rim(leftover, mark, surface)]
    tall = [mark for mark in strokes if max(mark[3] - mark[1], (mark[2] - mark[0]) / 2) >= 0.7 * glyph]
    if len(strokes) < 3 and (not tall or _is_at_the_edge(leftover, surface)):
        return "nothing"
    if len(strokes) == 1 and is_tick(leftover.mask[within(strokes[0])]):
        return "tick"
    return "nothing" if _is_bars(leftover, glyph) else "writing"


def is_dash(leftover: Leftover, surface: Surface) -> bool:
    """One or two short, dark and level strokes, with no rule of which they could be a remnant."""
    glyph, (left, top, right, bottom) = surface.glyph, leftover.box
    sides = [(mark[2] - mark[0], mark[3] - mark[1]) for mark in leftover.marks]
    if len(sides) > 2 or not all(
        1.5 * height <= width < 2 * glyph and height < 0.35 * glyph for width, height in sides
    ):
        return False
    is_dark = surface.depth[within(leftover.box)].max() >= PALEST_DASH
    along = surface.ruled[within((left - 3 * glyph, top - 1, right + 3 * glyph, bottom + 1))]
    # An upright wall crosses the band in a few columns, and a level rule fills many.
    return bool(is_dark and np.count_nonzero(along.any(axis=0)) < glyph)


def _blot(leftover: Leftover, surface: Surface) -> Kind | None:
    """A box or a circle that has been inked in. It is larger than a bullet, and not where a hole is punched."""
    shape = leftover.mask[within(leftover.marks[0])]
    short, long = sorted(shape.shape)
    fill = shape.mean() / 255
    if short < 1.15 * surface.glyph or long > 1.3 * short or fill < 0.6:
        return None
    if short > 12 and is_tick(255 - shape[3:-3, 3:-3]):  # As screens draw a ticked box: light on dark.
        return "tick"
    if fill < 0.7:
        return None
    if _has_corners(shape):
        return "full box"
    return None if _is_in_margin(leftover.box, surface) else "full circle"


def _has_corners(shape: Mask) -> bool:
    hull = cv2.convexHull(cv2.findNonZero(shape))
    return bool(cv2.contourArea(hull) > 0.88 * (shape.shape[0] - 1) * (shape.shape[1] - 1))


def _is_in_margin(box: Area, surface: Surface) -> bool:
    rows, columns = surface.ink.shape
    return bool(min(box[0], box[1], columns - box[2], rows - box[3]) < 0.09 * min(rows, columns))


def _could_be_a_letter(leftover: Leftover, mark: Area, glyph: float) -> bool:
    width, height = mark[2] - mark[0], mark[3] - mark[1]
    shape = leftover.mask[within(mark)]
    ink = cv2.countNonZero(shape)
    if height < max(4, 0.35 * glyph) or (width > 3 * height and height < 0.6 * glyph):
        return False
    if min(width, height) > 0.35 * glyph and 0.6 < width / height < 1.7 and ink > 0.72 * width * height:
        return False  # A bullet or a hole.
    if max(width, height) > 3 * glyph:
        # A line that slopes or bends a little, or a frame with round corners.
        thickness = min(cv2.minAreaRect(cv2.findNonZero(shape))[1])
        rim = round(0.8 * glyph)
        is_frame = (
            max(width, height) > 12 * glyph and not shape[rim:-rim, rim:-rim].any() and min(width, height) > 2.5 * rim
        )
        return thickness > max(0.45 * glyph, 0.02 * max(width, height)) and not is_frame
    return True


def _is_part_of_a_rule(leftover: Leftover, mark: Area, surface: Surface) -> bool:
    """An upright sliver with more of the same line above or below it."""
    left, top, right, bottom = np.add(mark, leftover.box[:2] * 2).tolist()
    if right - left > max(0.4 * surface.glyph, 0.1 * (bottom - top)):
        return False
    reach = 3 * surface.glyph
    ends = within((left - 1, top - reach, right + 1, top)), within((left - 1, bottom, right + 1, bottom + reach))
    inked = [(surface.ink[end] | surface.ruled[end]).any(axis=1).sum() / reach for end in ends]
    return bool(max(inked) > 0.75 or min(inked) > 0.5 or bottom - top > 2.5 * surface.glyph)


def _is_rim(leftover: Leftover, mark: Area, surface: Surface) -> bool:
    """An arc of a true circle: the shadow of a punched hole in the margin, or the round corner of a frame."""
    left, top, right, bottom = box = np.add(mark, leftover.box[:2] * 2).tolist()
    in_margin = _is_in_margin(box, surface) and surface.ink.shape[1] > 60 * surface.glyph
    around = surface.ruled[within(grown(box, 4, 4))]
    is_corner = around[[0, -1]].any() and around[:, [0, -1]].any()
    if not (in_margin or is_corner) or max(right - left, bottom - top) < surface.glyph:
        return False
    y, x = np.nonzero(leftover.mask[within(mark)])
    (a, b, _), *_ = np.linalg.lstsq(np.column_stack([2 * x, 2 * y, np.ones(len(x))]), x**2 + y**2)
    radii = np.hypot(x - a, y - b)
    radius = np.median(radii)
    is_round = np.percentile(abs(radii - radius), 80) < max(2, 0.08 * radius)
    return bool(is_round and radius > 0.9 * surface.glyph and (in_margin or radius > 0.7 * (right - left)))


def _is_at_the_edge(leftover: Leftover, surface: Surface) -> bool:
    rows, columns = surface.ink.shape
    left, top, right, bottom = leftover.box
    return (
        min(rows, columns) > 30 * surface.glyph
        and min(left, top, columns - right, rows - bottom) < 14 + surface.glyph / 2
    )


def _is_bars(leftover: Leftover, glyph: float) -> bool:
    """A barcode: every row of it is the same."""
    middle = leftover.mask[leftover.height // 5 : -leftover.height // 5].mean(axis=0)
    alike = np.mean((middle < 40) | (middle > 215))
    return leftover.height > 1.5 * glyph and len(leftover.marks) > 8 and bool(alike > 0.85)
