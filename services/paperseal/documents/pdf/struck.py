"""Finds digital words that have a line through them. Text alone cannot say that a value no longer holds."""

import numpy as np

from paperseal.core.pages import Box, Word


def with_strikes(words: list[Word], rules: list[Box], aspect: float) -> list[Word]:
    """A struck word becomes doubtful, and one that a reviewer can remove. `aspect` is the page's width over height."""
    left, top, right, bottom = np.array([word.box for word in words]).reshape(-1, 4).T
    height, middle = bottom - top, (left + right) / 2
    can_be = np.array([not word.angle and not word.doubtful and any(map(str.isalnum, word.text)) for word in words])
    struck: set[int] = set()
    for start, above, end, below in rules if can_be.any() else ():
        level = (above + below) / 2
        crossed = can_be & (top + 0.35 * height < level) & (level < top + 0.68 * height)
        crossed &= (start < middle) & (middle < end) & (end - start > 0.7 * (right - left))
        # A table's rule or a chart's grid runs on past the words.
        if (
            crossed.any()
            and end - start < right[crossed].max() - left[crossed].min() + 2 * height[crossed].max() / aspect
        ):
            struck.update(np.flatnonzero(crossed).tolist())
    return [word.doubted("struck", source="ocr") if at in struck else word for at, word in enumerate(words)]
