"""A page of any input, reduced to what reading needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paperseal.core.pages import Word

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Sheet:
    # In points, as the input displays it.
    width: float
    height: float
    # What the page shows besides its digital words, in square pixels. None if it shows nothing else.
    pixels: Grey | None
    words: tuple[Word, ...] = ()
    # Left by an earlier OCR pass. Nothing says that they are right.
    hidden_words: tuple[Word, ...] = ()
    has_hidden_text: bool = False
    # Images cover most of the page.
    is_scan: bool = False
    # It has text that names no characters, or operators that could not be run. Showing nothing does not make it blank.
    is_doubtful: bool = False


def joined(words: list[Word], more: list[Word]) -> list[Word]:
    """The lines of `more` are numbered on from the last of `words`."""
    first = max((word.line for word in words), default=-1) + 1
    return words + [word.model_copy(update={"line": first + word.line}) for word in more]
