"""Makes any page dark ink on even white paper."""

from collections.abc import Iterator
from itertools import compress
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.sheet import Grey

_THUMBNAIL_PIXELS = 120_000


def shrunk(grey: Grey, most_pixels: int) -> tuple[Grey, int]:
    """By a whole factor, which is several times quicker than by any other."""
    factor = min(int(np.ceil(np.sqrt(grey.size / most_pixels))), *grey.shape)
    if factor <= 1:
        return grey, 1
    rows, columns = grey.shape[0] // factor, grey.shape[1] // factor
    whole = grey[: rows * factor, : columns * factor]
    return cast(Grey, cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)), factor


def ink_on_white(grey: Grey) -> Grey:
    if _is_light_on_dark(grey):
        grey = 255 - grey
    return _evenly_lit(_with_panels_inverted(grey))


def without_grain(grey: Grey) -> Grey:
    """Makes the paper pure white, since Tesseract finds letters in its noise. The palest marks go with it."""
    step = max(1, round(np.sqrt(grey.size / _THUMBNAIL_PIXELS)))
    paper, darker = np.percentile(grey[::step, ::step], (60, 30))
    white = max(190, paper - 3.5 * (paper - darker))
    return grey if white > 250 else cast(Grey, cv2.convertScaleAbs(grey, alpha=255 / white))


def _is_light_on_dark(grey: Grey) -> bool:
    """Whether the fine detail is lighter than what surrounds it. A white receipt on a dark desk is not."""
    step = max(1, round(np.sqrt(grey.size / 400_000)))
    sample = np.ascontiguousarray(grey[::step, ::step])
    if np.count_nonzero(sample > 170) > 0.7 * sample.size:
        return False
    around = cv2.medianBlur(sample, 21)
    lighter, darker = (np.count_nonzero(cv2.subtract(a, b) > 40) for a, b in ((sample, around), (around, sample)))
    return bool(lighter > 1.5 * darker)


def _with_panels_inverted(grey: Grey) -> Grey:
    """Headings and buttons are often light text on a dark or a grey bar."""
    step = max(1, round(np.sqrt(grey.size / 2_000_000)))
    sample, result = np.ascontiguousarray(grey[::step, ::step]), grey
    for darkest, lightest in ((0, 139), (110, 205)):
        for outline in _panels(sample, darkest, lightest):
            x, y, width, height = cv2.boundingRect(outline)
            left, top, width, height = max(0, x - 2), max(0, y - 2), width + 4, height + 4
            result = grey.copy() if result is grey else result
            place = np.s_[top * step : (top + height) * step, left * step : (left + width) * step]
            region, shape = grey[place], [(outline - (left, top)) * step]
            mask = np.zeros(region.shape, np.uint8)
            cv2.fillPoly(mask, shape, 255)
            ground = float(np.median(region[mask > 0]))
            inverted = np.clip((255.0 - region) * (255 / max(255 - ground, 1)), 0, 255).astype(np.uint8)
            for picture in (inverted, mask):
                cv2.polylines(picture, shape, True, 255, 4 * step + 1)
            np.copyto(result[place], inverted, where=mask > 0)
    return result


def _panels(grey: Grey, darkest: int, lightest: int) -> Iterator[NDArray[np.int32]]:
    """The outlines of solid shapes within these grey levels that have lighter letters in them."""
    # Finding every letter's outline is slow, so first look for anything solid enough.
    toned = cv2.inRange(grey, darkest, lightest)
    is_solid_row = cv2.erode(toned, np.ones((4, 30), np.uint8)).max(axis=1, keepdims=True)
    if cv2.countNonZero(toned) > 0.6 * grey.size or not is_solid_row.any():
        return
    dark = cv2.inRange(grey, 0, lightest)
    dark[cv2.dilate(is_solid_row, np.ones((max(grey.shape) // 10 | 1, 1), np.uint8))[:, 0] == 0] = 0
    outlines, family = cv2.findContours(dark, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    inner = [outlines[index] for index in np.flatnonzero(family[0, :, 3] >= 0).tolist()]
    bounds = np.array([cv2.boundingRect(hole) for hole in inner]).reshape(-1, 4)
    is_letter = (bounds[:, 2] < 6 * bounds[:, 3]) & (bounds[:, 3] < max(grey.shape) / 20)
    # With its letters filled in, a panel can be parted from the rules that run into it.
    filled = cv2.drawContours(dark.copy(), list(compress(inner, is_letter)), -1, 255, cv2.FILLED)
    solid = cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    x, y, widths, heights = bounds[is_letter].T
    for outline in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if width < 30 or (inside := cv2.contourArea(outline)) < 0.8 * np.prod(cv2.minAreaRect(outline)[1]):
            continue
        holes = (x >= left) & (x < left + width) & (y >= top) & (y < top + height)
        letters = holes & (heights >= 7)
        region = np.s_[top : top + height, left : left + width]
        is_solid = cv2.countNonZero(toned[region]) > 0.55 * inside
        if not is_solid or np.ptp(np.percentile(grey[region][toned[region] > 0], (25, 70))) > (
            20 if darkest else 45
        ):  # Blurred words.
            continue
        if letters.sum() >= max(3, holes.sum() / 2) and (widths * heights)[letters].sum() > 0.04 * inside:
            yield cast(NDArray[np.int32], outline)


def _evenly_lit(grey: Grey) -> Grey:
    """Divides by the brightness of the paper, which is what is left when everything thin is closed over."""
    step = max(1, round(np.sqrt(grey.size / _THUMBNAIL_PIXELS)))
    if np.count_nonzero(grey[::step, ::step] >= 250) > 0.7 * grey.size / step**2:
        return grey
    small, _ = shrunk(grey, _THUMBNAIL_PIXELS)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
    # Solid black is not paper in shadow, and dividing by it would only raise its noise.
    paper = np.maximum(paper, 40)
    return cast(Grey, cv2.divide(grey, cv2.resize(paper, grey.shape[::-1], interpolation=cv2.INTER_LINEAR), scale=255))
