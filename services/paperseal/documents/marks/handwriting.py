"""Tells handwriting from print. Engines are as sure of a misread hand as of type, so their confidence cannot.

Type stands on one line and reaches one of two heights, to the pixel. No hand does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.marks.surface import Area

# Characters that in type too go below the line, and that reach neither height.
_DESCENDING, _ODD_HEIGHT = "gjpqyçşQJдзруфцщДЦЩβγζημξρςφχψ()[]{}/\\$§@,;", "tбф()[]{}/\\$§@&%!"  # noqa: RUF001
# And those that do both.
_AFLOAT = "+<>≤≥±×÷~=°*'\"⁰¹²³⁴⁵⁶⁷⁸⁹¼½¾↑↓"  # noqa: RUF001


@dataclass(frozen=True)
class Face:
    """How heavy and how high some words are."""

    weight: float
    height: float

    @classmethod
    def of(cls, words: Sequence[Glyphs]) -> "Face":
        return cls(median(word.weight for word in words), median(word.height for word in words))


def is_by_hand(words: Sequence[Glyphs], all_strays: float, marks: int, page: Face | None) -> bool:
    """A pen is also finer than the page's type, and its letters larger. With those, fewer strays are enough."""
    is_large = page is not None and median(word.height for word in words) > 1.2 * page.height
    if all_strays <= 1 and not is_large:
        return False
    weight = median(word.weight for word in words)
    is_fine = weight < (min(0.11, 0.8 * page.weight) if page else 0.09)
    if all_strays <= 1:
        return is_fine and weight < 0.09
    return all_strays / max(marks, 4) + 0.3 * is_fine + 0.2 * is_large >= 0.45


def strays(letters: Sequence[Area], text: str) -> float:
    """How many tops and bottoms of a word's marks are where type would have none."""
    if len(letters) < 3:
        return 0
    left, top, _, bottom = map(list, zip(*letters, strict=True))
    if (half := len(letters) // 2) >= 4:  # Along so many, a page that is not quite straight would tell.
        pairs = zip(letters, letters[half:], strict=False)
        slope = median((far[3] - near[3]) / max(far[0] - near[0], 1) for near, far in pairs)
        top, bottom = ([round(y - slope * x) for x, y in zip(left, side, strict=True)] for side in (top, bottom))
    tolerance = max(1, 0.05 * median(low - high for high, low in zip(top, bottom, strict=True)))
    heights = 2 if any(map(str.islower, text)) else 1
    below, odd = (sum(character in signs + _AFLOAT for character in text) for signs in (_DESCENDING, _ODD_HEIGHT))
    # The first of a word in small capitals is taller.
    odd += text.isupper()

    def beyond(pixels: float) -> int:
        tops = _off_level(top, heights, pixels + heights - 1)
        return max(0, _off_level(bottom, 1, pixels) - below) + max(0, tops - odd)

    # One that is out by a single pixel more may be the scanner's doing, and counts half.
    near = beyond(tolerance)
    return (near + beyond(tolerance + 1)) / 2 if near else 0


def _off_level(values: list[int], levels: int, tolerance: float) -> int:
    """How many are left once those near the commonest levels are taken away."""
    for _ in range(levels):
        rests = ([value for value in values if abs(value - level) > tolerance] for level in dict.fromkeys(values))
        values = min(rests, key=len, default=[])
    return len(values)
