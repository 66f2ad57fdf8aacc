"""Measures the marks on a page without reading them: how many, how large, and which way they run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.ocr.lighting import ink_on_white, shrunk, without_grain
from paperseal.documents.ocr.squaring import Squared, squared
from paperseal.documents.sheet import Grey

Boxes = NDArray[np.int32]  # Rows of left, top, width, height.

_MOST_PIXELS = 2_300_000
# Grey levels below the paper. Show-through from the back of a sheet lies between the two.
_FAINT, _CLEAR = 14, 40
_MOST_SKEW = 20


@dataclass(frozen=True)
class Ink:
    # The page before its light was evened.
    source: Squared
    # Dark on white, at the page's own resolution.
    pixels: Grey
    # The marks that could be letters, in pixels of `mask`, which is `factor` times smaller.
    glyphs: Boxes
    mask: Grey
    factor: int
    # There is a drawing, a signature or a photograph.
    has_figure: bool
    # Set when the lettering is so pale that it may be the other side showing through: what is left if it is.
    without_faint: "Ink | None" = None

    @property
    def is_empty(self) -> bool:
        return not len(self.glyphs) and not self.has_figure

    def glyph_height(self, *, sideways: bool) -> float:
        """The median, in the page's pixels."""
        glyphs = self.lettering if len(self.lettering) >= 4 else self.glyphs
        if not len(glyphs):
            return 16.0
        heights = glyphs[:, 2 if sideways else 3]
        # A table of contents has more leader dots than letters.
        is_dot = (abs(glyphs[:, 2] - glyphs[:, 3]) <= 1) & (heights < 0.35 * np.percentile(heights, 95))
        return float(np.median(heights[~is_dot] if is_dot.mean() > 0.4 else heights)) * self.factor

    @cached_property
    def _runs(self) -> tuple[tuple[Boxes, NDArray[np.bool_]], ...]:
        return _runs(self.glyphs, self.mask.shape, 0), _runs(self.glyphs, self.mask.shape, 1)

    def lines(self, *, sideways: bool) -> Boxes:
        """Stretches of letters side by side, in the page's pixels."""
        return self._runs[sideways][0] * self.factor

    @cached_property
    def sideways(self) -> bool:
        return bool(self._runs[1][1].sum() > 1.3 * self._runs[0][1].sum())

    @cached_property
    def lettering(self) -> Boxes:
        """The glyphs that stand in lines, as dust and halftone dots do not."""
        return self.glyphs[self._runs[self.sideways][1]]

    def skew(self, *, sideways: bool) -> float:
        """Degrees clockwise by which the lines slope."""
        return self._skew if sideways == self.sideways else self._sharpest_angle(sideways)

    @cached_property
    def _skew(self) -> float:
        return self._sharpest_angle(self.sideways)

    def _sharpest_angle(self, sideways: bool) -> float:
        """The angle at which the glyphs fall into the sharpest rows."""
        glyphs = self.glyphs[:: len(self.glyphs) // 1500 + 1]
        if len(glyphs) < 12:
            return 0
        x, y = (glyphs[:, :2] + glyphs[:, 2:] / 2).T
        x, y = (y, -x) if sideways else (x, y)
        row = self.glyph_height(sideways=sideways) / self.factor / 2

        def sharpness(degrees: float) -> float:
            rows = (y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))) / row
            counts = np.bincount((rows - rows.min()).astype(np.intp))
            return float(np.square(np.convolve(counts, (1, 1))).sum())

        coarse = max(np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.5), key=sharpness)
        best = max(coarse + np.arange(-0.4, 0.5, 0.1), key=sharpness)
        return float(best) if sharpness(best) > 1.1 * sharpness(0) else 0


def measure(grey: Grey) -> Ink:
    source = squared(grey)
    ink = _writing(source, ink_on_white(source.pixels))
    if ink.without_faint and ink.without_faint.is_empty and _is_picture(grey, ink.without_faint):
        return replace(ink, without_faint=None)
    return replace(ink, has_figure=True) if ink.is_empty and _is_picture(grey, ink) else ink


def _is_picture(grey: Grey, ink: Ink) -> bool:
    """Evening the light wipes out a soft photograph, and a drawing that reaches the edge looks like a lid's shadow."""

    def middle(image: Grey) -> Grey:
        rows, columns = (side // 8 for side in image.shape)
        return image[rows : image.shape[0] - rows, columns : image.shape[1] - columns]

    dark, light = np.percentile(middle(shrunk(grey, 10_000)[0]), (2, 98))
    return bool(light - dark > 50 or light < 100 or middle(ink.mask).mean() > 255 * 0.005)


def _writing(source: Squared, pixels: Grey) -> Ink:
    small, factor = shrunk(pixels, _MOST_PIXELS)
    level = min(max(cv2.threshold(small, 0, 255, cv2.THRESH_OTSU)[0], 128), 255 - _CLEAR)
    ink = _marks(source, pixels, small, factor, level)
    if len(ink.lettering) >= 12 and _darkness(small, ink.lettering) < min(level - 30, 150):
        return replace(ink, pixels=without_grain(pixels))
    if ink.is_empty:
        ink = _marks(source, pixels, small, factor, 255 - _CLEAR)
    # Look for pale writing. Smoothing keeps the paper's grain out of it.
    smooth = cast(Grey, cv2.blur(small, (2, 2)))
    paper, grain = np.percentile(smooth[::4, ::4], (50, 30))
    pale = _marks(source, pixels, smooth, factor, paper - max(_FAINT, 8 * (paper - grain))).lettering
    if len(pale) < 3 or (darkness := _darkness(smooth, pale)) < 110:
        return ink
    depth = paper - darkness
    table = np.clip((np.arange(256) - darkness) * 255 / (0.85 * depth), 0, 255).astype(np.uint8)
    stretched = _marks(source, cast(Grey, cv2.LUT(pixels, table)), smooth, factor, paper - depth / 2)
    return replace(stretched, without_faint=ink if depth < _CLEAR else None)


def _darkness(image: Grey, glyphs: Boxes) -> float:
    sample = glyphs[:: len(glyphs) // 100 + 1].tolist()
    return float(np.median([image[y : y + height, x : x + width].min() for x, y, width, height in sample]))


def _marks(source: Squared, pixels: Grey, small: Grey, factor: int, level: float) -> Ink:
    mask = cast(Grey, cv2.threshold(small, level, 255, cv2.THRESH_BINARY_INV)[1])
    stats = cv2.connectedComponentsWithStatsWithAlgorithm(mask, 8, cv2.CV_32S, cv2.CCL_SPAGHETTI)[2][1:]
    left, top, width, height, area = stats.T
    rows, columns = mask.shape
    short, long = np.minimum(width, height), np.maximum(width, height)
    page = min(rows, columns)
    # A scanner's lid, its edges, staples and punched holes leave marks on a blank sheet. A cutting has no margins.
    inset = np.minimum(np.minimum(left, columns - left - width), np.minimum(top, rows - top - height))
    is_full_page = page >= 400
    edge = is_full_page & (inset <= page * 0.004)
    hole = (
        is_full_page
        & (inset < page * 0.1)
        & (area > 0.65 * width * height)
        & (long < 1.4 * short)
        & (long < page * 0.06)
    )
    hole &= long > page * 0.015
    streak = long > 12 * short
    kept = ~edge & ~hole & ~streak & (long >= 4) & (area >= 6)
    largest = max(page * 0.12, 150)
    glyphs = stats[kept & (short <= largest), :4]
    figure = kept & (long > page * 0.04)
    ink = Ink(source, pixels, cast(Boxes, glyphs), mask, factor, bool(figure.any()))
    # Dust, and the dashes of a broken streak: specks and hairlines that make no word.
    specks = (glyphs[:, 2:].max(axis=1) < min(page * 0.008, 12)) | (is_full_page & (glyphs[:, 2:].min(axis=1) <= 2))
    if specks.all() and np.count_nonzero(ink.lettering[:, 2:].min(axis=1) > 2) < 3:
        return replace(ink, glyphs=ink.glyphs[:0])
    return ink


def _runs(glyphs: Boxes, shape: tuple[int, ...], axis: int) -> tuple[Boxes, NDArray[np.bool_]]:
    """Joins each glyph to near neighbours along an axis. Returns the long runs, and which glyphs are in one."""
    if not len(glyphs):
        return glyphs, np.zeros(0, np.bool_)
    size = float(np.median(glyphs[:, 2:].max(axis=1)))
    step = max(1, int(size / 4))
    usable = glyphs[:, 3 - axis] < 5 * size
    canvas = _covered(glyphs[usable], step, (shape[0] // step + 1, shape[1] // step + 1))
    reach = max(2, round(0.6 * size / step)) | 1
    joined = cv2.morphologyEx(canvas, cv2.MORPH_CLOSE, np.ones((reach, 1) if axis else (1, reach), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined, connectivity=4)
    x, y = ((glyphs[:, :2] + glyphs[:, 2:] // 2) // step).T
    runs = cast(Boxes, labels)[y, x]
    length, thickness = stats[:, 2 + axis], stats[:, 3 - axis]
    # By area, so that a sloping line still counts as thin.
    is_line = (length >= 1.8 * thickness) & (stats[:, 4] < 3.5 * size / step * length)
    is_line &= np.bincount(runs[usable], minlength=count) >= 2
    is_line[0] = False
    return cast(Boxes, stats[is_line, :4] * step), usable & is_line[runs]


def _covered(boxes: Boxes, step: int, shape: tuple[int, int]) -> Grey:
    """Which squares of a grid the boxes reach. Each box is marked at its corners, and a running sum fills it in."""
    (left, top), (right, bottom) = (boxes[:, :2] // step).T, ((boxes[:, :2] + boxes[:, 2:] - 1) // step + 1).T
    corners = np.zeros((shape[0] + 1, shape[1] + 1), np.float32)
    for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(corners, (rows, columns), np.float32(sign))
    return (cv2.integral(corners, sdepth=cv2.CV_32F)[1:-1, 1:-1] > 0).astype(np.uint8)
