"""Every mark on a straightened page, however pale and whatever its ground."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from paperseal.documents.geometry import Box
from paperseal.documents.sheet import Grey

# 255 where there is ink.
Mask = Grey
# Left, top, right, bottom, in whole pixels.
Area = tuple[int, int, int, int]

# Grey levels below the ground, after smoothing: the least that is a mark, and that is a mark on any paper.
_FAINTEST, _CLEAR = 14, 40
_SOLID_BELOW = 90
# In glyph heights.
_THICKEST_STROKE = 1.2


@dataclass(frozen=True)
class Surface:
    """The pictures are changed in place as marks are accounted for."""

    image: Grey
    # The height of the median glyph, in pixels.
    glyph: float
    # The paper or shading under each pixel, and how much darker than that the pixel is.
    ground: Grey
    depth: Grey
    ink: Mask
    # Where rules were.
    ruled: Mask

    def erase(self, area: Area) -> None:
        region = within(area)
        self.image[region] = self.ground[region]
        self.ink[region] = 0


def surface_of(image: Grey, glyph: float) -> Surface:
    # Smoothing joins the dots of a matrix printer and of a fax's shading, and quietens the paper's grain.
    smooth = cv2.GaussianBlur(image, (3, 3), 0)
    ground = cast(Grey, cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, block(*[_THICKEST_STROKE * glyph] * 2)))
    depth = cast(Grey, cv2.subtract(ground, smooth))
    grain = float(np.percentile(depth[::8, ::8], 60))
    least = min(_CLEAR, _FAINTEST + 2 * grain)
    # A stroke ends where it is half as dark as at its middle.
    level = cv2.max(cv2.convertScaleAbs(cv2.dilate(depth, block(5, 5)), alpha=0.52), least)
    solid = cv2.threshold(ground, _SOLID_BELOW, 255, cv2.THRESH_BINARY_INV)[1]
    ink = cv2.max(cv2.compare(depth, level, cv2.CMP_GT), solid)
    return Surface(image, glyph, ground, depth, cast(Mask, ink), np.zeros_like(image))


def pieces(mask: Mask) -> list[Area]:
    """The bounds of each connected mark."""
    outlines = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines[0]:
        return []
    outer = (outline for outline, family in zip(outlines[0], outlines[1][0].tolist(), strict=True) if family[3] < 0)
    return [(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outer)]


def block(width: float, height: float) -> Grey:
    """A kernel with odd sides, so that it moves nothing."""
    return np.ones((int(height) | 1, int(width) | 1), np.uint8)


def within(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return slice(max(0, round(top)), max(0, round(bottom))), slice(max(0, round(left)), max(0, round(right)))


def grown(box: Box, across: float, down: float) -> Area:
    left, top, right, bottom = box
    return max(0, round(left - across)), max(0, round(top - down)), round(right + across), round(bottom + down)


def cropped(mask: Mask) -> Mask:
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width]
