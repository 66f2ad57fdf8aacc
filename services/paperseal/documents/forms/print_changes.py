"""Finds the printed words of a blank that a copy may not show as they were printed."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.documents.forms.alignment import Numbers
from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.forms.masks import halved, over, spread
from paperseal.documents.marks.surface import pieces, within
from paperseal.documents.sheet import Grey

# In grey levels of full-strength print. A difference counts from this many times what the page's print usually has.
_LEAST, _MOST, _TIMES_USUAL = 26, 70, 1.6
_BLURS = (0.3, 0.6, 0.9, 1.3)


@dataclass(frozen=True)
class Difference:
    # Its place among the blank's words.
    word: int
    # The shares of its width in which the copy has more ink than the blank, and less.
    gained: float
    lost: float


def differences(comparison: Comparison, words: Numbers, writing: list[Mark]) -> list[Difference]:
    """`words` are rows of boxes. `writing` is ink that belongs to fields, wherever it strays."""
    gained, lost = _residuals(comparison)
    for outline in (mark.outline // 2 for mark in writing):
        cv2.polylines(gained, [outline], True, 0, 9)
    printed = comparison.blank.half_depth[::2, ::2] > 40
    usual = np.percentile(cv2.max(gained, lost)[::2, ::2][printed], 95) if printed.any() else 0
    least = float(np.clip(_TIMES_USUAL * usual, _LEAST, _MOST))
    more, less = (over(each, least) for each in (gained, lost))
    # With the gaps beside them, into which a longer word or an added sign would reach.
    boxes = np.round(words / 2 + (-2, 0, 2, 0)).astype(np.intp)
    spots = np.array(pieces(cast(Grey, cv2.max(more, less))), np.intp).reshape(-1, 1, 4)
    touched = ((spots[..., :2] < boxes[:, 2:]) & (spots[..., 2:] > boxes[:, :2])).all(axis=2).any(axis=0)
    found = (
        Difference(word, _share(more, boxes[word]), _share(less, boxes[word]))
        for word in np.flatnonzero(touched).tolist()
    )
    return [each for each in found if each.gained or each.lost]


def _share(mask: Grey, box: NDArray[np.intp]) -> float:
    place = mask[within(box.tolist())]
    return float(place.any(axis=0).mean()) if place.size else 0


def _residuals(comparison: Comparison) -> tuple[Grey, Grey]:
    """At half size: what the copy has beyond the blank, and what it lacks, once the blank is worn as the copy is.

    Blurring the difference cancels that of a stroke which is only a little out of place.
    """
    blank, shown = comparison.blank.half_depth, halved(comparison.depth)
    expected = _worn(blank, shown)
    # Toner and focus vary over a page. A word that is gone must not pass for that.
    coarse = [
        cv2.blur(halved(halved(each)).astype(np.float32), (13, 7))
        for each in (cv2.min(shown, spread(expected, 3, 3)), expected)
    ]
    gain = np.clip((coarse[0] + 1) / (coarse[1] + 1), 0.6, 1.3)
    expected = cast(
        Grey, cv2.multiply(expected, cv2.resize((gain * 128).astype(np.uint8), blank.shape[::-1]), scale=1 / 128)
    )
    strength = max(60.0, float(np.percentile(expected[::3, ::3], 99.7))) / max(
        60.0, float(np.percentile(blank[::3, ::3], 99.7))
    )
    shown, expected = (cast(Grey, cv2.GaussianBlur(each, (5, 5), 1)) for each in (shown, expected))
    gained, lost = (
        cv2.convertScaleAbs(cv2.subtract(*pair), alpha=1 / min(1, strength))
        for pair in ((shown, expected), (expected, shown))
    )
    return cast(Grey, gained), cast(Grey, lost)


def _worn(blank: Grey, shown: Grey) -> Grey:
    """The blank with the blur and the tones that bring it closest to the copy, by the band with most print."""
    rows = cv2.blur(cv2.reduce(blank, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F), (1, 120))
    band = slice(max(0, int(rows.argmax()) - 60), int(rows.argmax()) + 60)
    seen, fits = shown[band].ravel(), []
    for blur in _BLURS:
        levels = cv2.GaussianBlur(blank[band], (0, 0), blur).ravel() // 8
        counts = np.bincount(levels, minlength=32)
        known = np.flatnonzero(counts >= min(20, counts.max()))
        means = np.bincount(levels, seen, minlength=32)[known] / counts[known]
        fits.append((float(means**2 @ counts[known]), blur, np.interp(np.arange(256), known * 8 + 3.5, means)))
    _, blur, tones = max(fits, key=lambda fit: fit[0])
    return cast(Grey, cv2.LUT(cv2.GaussianBlur(blank, (0, 0), blur), np.maximum.accumulate(tones).astype(np.uint8)))
