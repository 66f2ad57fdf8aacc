"""Makes any page dark ink on even white paper."""

from typing import cast

import cv2
import numpy as np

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
    """Headings and buttons are often light text on a dark bar."""
    step = max(1, round(np.sqrt(grey.size / 2_000_000)))
    dark = cv2.compare(np.ascontiguousarray(grey[::step, ::step]), 140, cv2.CMP_LT)  # type: ignore[call-overload]
    # Finding every letter's outline is slow, so first look for anything solid enough.
    if not cv2.countNonZero(cv2.erode(dark, np.ones((2, 40), np.uint8))):
        return grey
    outlines, family = cv2.findContours(dark, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = family[0, :, 3]
    result = grey
    for panel in np.flatnonzero(np.bincount(parents[parents >= 0]) >= 3):
        left, top, width, height = cv2.boundingRect(outlines[panel])
        inside = cv2.contourArea(outlines[panel])
        if width < 40 or height < 10 or inside < 0.7 * width * height:
            continue
        holes = [cv2.boundingRect(outlines[hole]) for hole in np.flatnonzero(parents == panel)]
        letters = sum(h >= 6 and w < 6 * h for _, _, w, h in holes)
        solid = cv2.countNonZero(dark[top : top + height, left : left + width]) > 0.6 * inside
        if solid and letters >= max(3, len(holes) / 3) and max(w * h for _, _, w, h in holes) < inside / 4:
            result = grey.copy() if result is grey else result
            region = result[top * step : (top + height) * step, left * step : (left + width) * step]
            mask = np.zeros(region.shape, np.uint8)
            cv2.fillPoly(mask, [(outlines[panel] - (left, top)) * step], 255)
            ground = float(np.median(region[mask > 0]))
            inverted = np.clip((255.0 - region) * (255 / (255 - ground)), 0, 255).astype(np.uint8)
            cv2.polylines(inverted, [(outlines[panel] - (left, top)) * step], True, 255, 2 * step + 1)
            region[:] = np.where(mask > 0, inverted, 255)
    return result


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
