"""Lays a copy over its blank, and finds the ink that the copy has and the blank has not."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.forms.masks import below, closed, halved, opened, over, spread
from paperseal.documents.geometry import Box
from paperseal.documents.marks.surface import Area, Mask, block, within
from paperseal.documents.sheet import Grey

# Grey levels below the paper, as in `marks.surface`.
_FAINTEST, _CLEAR = 16, 40
# In pixels: what is thicker is shading or a cover, and no stroke.
_THICKEST_STROKE = 18
# Of the paper's brightness.
_SOLID_BELOW = 0.45
# A stroke that crosses print is lost for so many pixels.
_CROSSING = 11


@dataclass(frozen=True)
class Shades:
    # How much darker each pixel is than the paper or shading under it, from 0 to 255.
    depth: Grey
    # At half the size: that paper or shading, with 255 for bare paper in any light.
    ground: Grey
    # At half the size: where it is too dark to be paper at all, as on the desk around a sheet.
    dim: Mask


def shades_of(picture: Grey) -> Shades:
    ground = closed(halved(picture), _THICKEST_STROKE // 2, _THICKEST_STROKE // 2)
    depth = cv2.bitwise_not(cv2.divide(picture, cv2.resize(cv2.max(ground, 30), picture.shape[::-1]), scale=255))
    coarse = np.ascontiguousarray(ground[::8, ::8])
    paper = cv2.resize(closed(coarse, 15, 15), ground.shape[::-1])
    dim = below(ground, 0.45 * float(np.percentile(coarse, 75)))
    return Shades(cast(Grey, depth), cast(Grey, cv2.divide(ground, paper, scale=255)), dim)


class Blank:
    """What a copy is expected to show."""

    def __init__(self, picture: Grey) -> None:
        shades = shades_of(picture)
        self.half_depth = halved(shades.depth)
        self.ink = over(shades.depth, 30)
        # A scanner may draw the edge of a shaded patch as a line, and the patch as dots or as black.
        edges = over(cv2.morphologyEx(shades.ground, cv2.MORPH_GRADIENT, block(3, 3)), 25)
        self.shaded = spread(below(halved(picture), 170), 5, 5)
        self.tint = cast(Grey, cv2.resize(cv2.bitwise_not(shades.ground), picture.shape[::-1]))
        dark = cv2.max(edges, below(shades.ground, 140))
        # Where a copy's ink may be the blank's own, spread or a little out of place.
        self.near = spread(cv2.max(self.ink, cv2.resize(dark, picture.shape[::-1])), 5, 5)


@dataclass(frozen=True, eq=False)
class Mark:
    """One connected piece of added ink."""

    box: Area
    outline: NDArray[np.int32]
    # How far below the paper it is at its darkest.
    depth: int
    # It is too small, too pale or too close to print to count by itself.
    is_slight: bool

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


class Comparison:
    """`shown` is the copy, warped to fit the blank. `sheet` is where the blank's own edges lie in both."""

    def __init__(self, blank: Blank, shown: Grey, sheet: Area) -> None:
        self.blank, self.sheet, shades = blank, sheet, shades_of(shown)
        self.depth = shades.depth
        self._smooth = smooth = cast(Grey, cv2.GaussianBlur(self.depth, (3, 3), 0))
        self._least = min(_CLEAR, _FAINTEST + 2 * float(np.percentile(smooth[::8, ::8], 60)))
        # A stroke ends where it is half as dark as at its middle.
        level = cv2.max(cv2.convertScaleAbs(spread(smooth, 5, 5), alpha=0.45), self._least)
        self.ink = cast(Mask, cv2.compare(smooth, cv2.max(level, blank.tint), cv2.CMP_GT))
        solid = cv2.subtract(below(shades.ground, 255 * _SOLID_BELOW), blank.shaded)
        self._solid, self._dim = cast(Mask, solid), shades.dim
        if cv2.countNonZero(solid):
            solid = cv2.resize(solid, shown.shape[::-1], interpolation=cv2.INTER_NEAREST)
            self.ink, self.depth, self._smooth = (
                cast(Grey, cv2.max(each, solid)) for each in (self.ink, self.depth, smooth)
            )
        self._clear = cast(Mask, cv2.subtract(self.ink, blank.near))
        _erase_streaks(self._clear)
        bridged = closed(self._clear, 1, _CROSSING)
        self.added = cast(Mask, cv2.bitwise_and(bridged, self.ink))

    @cached_property
    def marks(self) -> list[Mark]:
        outlines = cv2.findContours(self.added, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        marks = (self._mark(cast(NDArray[np.int32], outline)) for outline in outlines if len(outline) > 3)
        return [mark for mark in marks if mark]

    def mask_of(self, marks: list[Mark], window: Area) -> Mask:
        added = self.added[within(window)]
        outlines = [mark.outline for mark in marks]
        filled = cv2.drawContours(np.zeros_like(added), outlines, -1, 255, cv2.FILLED, offset=(-window[0], -window[1]))
        return cast(Mask, cv2.bitwise_and(filled, added))

    def share_found(self, box: Box) -> float | None:
        """How much of the blank's ink in a box the copy has. None if there is too little to tell."""
        expected = self.blank.ink[within(box)]
        if (total := cv2.countNonZero(expected)) < 40:
            return None
        return cv2.countNonZero(expected & spread(self.ink[within(box)], 5, 5)) / total

    def is_blotted(self, box: Box) -> bool:
        """Whether a cover, a blot or a punched hole reaches into it."""
        left, top, right, bottom = box
        return bool(self._solid[within((left / 2, top / 2, right / 2, bottom / 2))].any())

    def _mark(self, outline: NDArray[np.int32]) -> Mark | None:
        left, top, width, height = cv2.boundingRect(outline)
        box = left, top, left + width, top + height
        if max(width, height) < 3 or self._is_off_the_sheet(box):
            return None
        region = np.s_[top : top + height, left : left + width]
        depth = int(cv2.minMaxLoc(self._smooth[region], self._clear[region])[1])
        is_slight = max(width, height) < 8 or depth < self._least + 12 or self._hugs_print(box)
        return Mark(box, outline, depth, is_slight)

    def _hugs_print(self, box: Area) -> bool:
        left, top, right, bottom = box
        region = within((left - 2, top - 2, right + 2, bottom + 2))
        return cv2.countNonZero(cv2.subtract(self._clear[region], spread(self.blank.near[region], 5, 5))) < 4

    def _is_off_the_sheet(self, box: Area) -> bool:
        """The desk, or the shadow along the sheet's edge."""
        left, top, right, bottom = box
        inset = min(left - self.sheet[0], top - self.sheet[1], self.sheet[2] - right, self.sheet[3] - bottom)
        around = self._dim[within((left / 2 - 3, top / 2 - 3, right / 2 + 3, bottom / 2 + 3))]
        return inset < 30 and bool(around.any())


def _erase_streaks(added: Mask) -> None:
    """A scanner's streak or a fold is a thin line from one edge of the sheet to the other."""
    small = cv2.resize(halved(added), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    if cv2.countNonZero(small) < 0.4 * min(small.shape):
        return
    longest = 0.8 * min(small.shape)
    lines = cv2.HoughLinesP(small, 1, np.pi / 360, int(longest / 2), minLineLength=longest, maxLineGap=12)
    for x1, y1, x2, y2 in [] if lines is None else (lines.reshape(-1, 4) * 8 + 4).tolist():
        is_upright = abs(y2 - y1) > abs(x2 - x1)
        if np.hypot(x2 - x1, y2 - y1) < 0.88 * added.shape[0 if is_upright else 1]:
            continue
        region = within((min(x1, x2) - 16, min(y1, y2) - 16, max(x1, x2) + 16, max(y1, y2) + 16))
        band, ends = np.zeros_like(added[region]), np.subtract([(x1, y1), (x2, y2)], (region[1].start, region[0].start))
        cv2.polylines(band, [ends.astype(np.int32)], False, 255, 24)
        thin = added[region] - opened(added[region], *((7, 1) if is_upright else (1, 7)))
        added[region] &= ~(band & thin)
