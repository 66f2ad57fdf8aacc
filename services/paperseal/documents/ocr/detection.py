"""Finds the lines of a page with PP-OCR's detector, and cuts them out for its recognisers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.geometry import Box
from paperseal.documents.ocr.engine import Recipe
from paperseal.documents.ocr.networks import HEIGHT, Networks, Scores
from paperseal.documents.ocr.ribbon import STEP
from paperseal.documents.sheet import Grey

# Lines are found with the median glyph this many pixels high. A coarse page has fine print that needs more.
_GLYPH, _COARSE_GLYPH = 7, 9
_TILE, _TILE_OVERLAP = 1280, 128
_PIXEL_THRESHOLD, _LINE_THRESHOLD = 0.3, 0.5
# The detector marks a line's core. It is grown by this times its area over its perimeter.
_GROWTH = 1.6
_WIDEST_LINE = 16_000


@dataclass(frozen=True)
class Line:
    x: float
    y: float
    length: float
    thickness: float
    # Degrees clockwise.
    angle: float

    def turned(self, degrees: int) -> "Line":
        """The same place, read in another direction."""
        if degrees % 180:
            return Line(self.x, self.y, self.thickness, self.length, self.angle + degrees)
        return replace(self, angle=self.angle + degrees)

    def cut_from(self, image: Grey) -> Grey:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = self._width, HEIGHT
        return cast(Grey, cv2.warpAffine(image, self._to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))

    def in_image(self, box: Box) -> Box:
        """Where a box of the cutting lies."""
        left, top, right, bottom = box
        (a, b, c), (d, e, f) = self._to_image.tolist()
        corners = (left, top), (right, top), (left, bottom), (right, bottom)
        xs, ys = [a * x + b * y + c for x, y in corners], [d * x + e * y + f for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)

    @cached_property
    def _width(self) -> int:
        return STEP * round(min(max(self.length * HEIGHT / self.thickness, 2 * STEP), _WIDEST_LINE) / STEP)

    @cached_property
    def _to_image(self) -> NDArray[np.float64]:
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        axes = np.array([(cos, -sin), (sin, cos)]) * (self.length / self._width, self.thickness / HEIGHT)
        return np.column_stack([axes, (self.x, self.y) - axes @ (self._width / 2, HEIGHT / 2)])


def find_lines(networks: Networks, image: Grey, recipe: Recipe) -> Iterator[Line]:
    shrink = max(1, recipe.glyph / (_COARSE_GLYPH if recipe.coarse else _GLYPH))
    # Averaging is several times quicker by a whole factor, so the rest is interpolated.
    small = cv2.blur(image, (int(shrink), int(shrink)), anchor=(0, 0) if int(shrink) == 2 else (-1, -1))
    small = cv2.resize(small, (max(1, round(image.shape[1] / shrink)), max(1, round(image.shape[0] / shrink))))
    across, down = image.shape[1] / small.shape[1], image.shape[0] / small.shape[0]
    scores = _text_map(networks, cast(Grey, small))
    cores = cv2.dilate((scores > _PIXEL_THRESHOLD).astype(np.uint8), np.ones((2, 2), np.uint8))
    for outline in reversed(cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]):
        (x, y), (length, thickness), angle = cv2.minAreaRect(outline)
        left, top, width, height = cv2.boundingRect(outline)
        region = np.s_[top : top + height, left : left + width]
        if min(length, thickness) < 2 or cv2.mean(scores[region], cores[region])[0] < _LINE_THRESHOLD:
            continue
        if round(angle / 90) % 2:
            length, thickness = thickness, length
        angle -= 90 * round(angle / 90)
        if max(length, thickness) < 2 * min(length, thickness):  # Too short to have a direction.
            length, thickness, angle = width - 1, height - 1, 0
        growth = _GROWTH * length * thickness / (length + thickness)
        yield Line(x * across, y * down, (length + growth) * shrink, (thickness + growth) * shrink, angle)


def columns_of(line: Line, image: Grey, recipe: Recipe) -> list[Line]:
    """The detector may take lines that run down the page, close side by side, for one."""
    if line.thickness < 1.5 * line.length or line.length < 3 * recipe.glyph:
        return [line]
    left, top = max(0, round(line.x - line.length / 2)), max(0, round(line.y - line.thickness / 2))
    region = image[top : round(line.y + line.thickness / 2), left : round(line.x + line.length / 2)]
    inked = (region < 160).sum(axis=0) > 0.04 * len(region)
    inked_spans = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    spans = [(start, stop) for start, stop in inked_spans if 0.6 * recipe.glyph < stop - start < 0.2 * line.thickness]
    if len(spans) < 2:
        return [line]
    return [Line(left + (start + stop) / 2, line.y, 1.5 * (stop - start), line.thickness, 0) for start, stop in spans]


def stacks(lines: list[Line]) -> Iterator[tuple[list[int], Line]]:
    """Narrow finds that stand close under one another, and the line that they may be: a number stamped sideways."""
    narrow = sorted((i for i, line in enumerate(lines) if line.length < 2.2 * line.thickness), key=lambda i: lines[i].y)
    groups: list[list[int]] = []
    for index in narrow:
        group = next((group for group in groups[-50:] if _is_under(lines[index], lines[group[-1]])), None)
        if group is None:
            groups.append([index])
        else:
            group.append(index)
    for group in (group for group in groups if len(group) > 1):
        members = [lines[index] for index in group]
        top = min(line.y - line.thickness / 2 for line in members)
        bottom = max(line.y + line.thickness / 2 for line in members)
        widest = max(members, key=lambda line: line.length)
        margin = widest.length / 4
        if bottom - top > 2.5 * widest.length:
            yield group, Line(widest.x, (top + bottom) / 2, 1.2 * widest.length, bottom - top + 2 * margin, 0)


def _is_under(line: Line, above: Line) -> bool:
    width = max(line.length, above.length)
    return abs(line.x - above.x) < width / 2 and line.y - above.y - (line.thickness + above.thickness) / 2 < 0.8 * width


def _text_map(networks: Networks, image: Grey) -> Scores:
    """In tiles, so that a poster or a till roll needs no more memory than a letter."""
    scores = np.zeros(image.shape, np.float32)
    starts = (range(0, max(1, side - _TILE_OVERLAP), _TILE - _TILE_OVERLAP) for side in image.shape)
    for top, left in product(*starts):
        tile = image[top : top + _TILE, left : left + _TILE]
        x, y, width, height = cv2.boundingRect((tile < 225).astype(np.uint8))
        if not width:
            continue
        # Blank margins cost as much as text. Few distinct shapes, because OpenVINO prepares and keeps each.
        x, y, right, bottom = max(0, x - 8), max(0, y - 8), x + width + 8, y + height + 8
        inked = tile[y:bottom, x:right]
        rows, columns = inked.shape
        found = networks.text_map(np.pad(inked, ((0, -rows % 128), (0, -columns % 128)), constant_values=255))
        target = scores[top + y : top + y + rows, left + x : left + x + columns]
        np.maximum(target, found[:rows, :columns], out=target)
    return scores
