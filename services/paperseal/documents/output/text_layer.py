"""Lays invisible words over the places where the page shows them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby

from paperseal.core.pages import Page, Word
from paperseal.documents.geometry import Box, turned
from paperseal.documents.output.font import ADVANCE, DESCENT

FONT_NAME = "PapersealText"
# Poppler joins words that are closer than about a sixth of the font size, whatever spaces lie between.
_LEAST_GAP = 0.22
# It breaks a line at a gap as wide as the font size, as justified text has after a sentence.
_WIDEST_GAP = 0.8
# In characters of two bytes. ISO 32000-1, annex C.
_LONGEST_STRING = 16_000


def upright_to_page(rotation: int, box: Box) -> str:
    """The operator that maps a unit square, seen upright once the page is turned by `rotation`, onto a PDF box."""
    x, y, width, height = box[0], box[1], box[2] - box[0], box[3] - box[1]
    matrix = {
        0: (width, 0, 0, height, x, y),
        90: (0, height, -width, 0, x + width, y),
        180: (-width, 0, 0, -height, x + width, y + height),
        270: (0, -height, width, 0, x, y + height),
    }[rotation % 360]
    return " ".join(f"{value:.4f}" for value in matrix) + " cm"


def text_layer(page: Page, *, box: Box, rotation: int, encode: Callable[[str], str]) -> bytes:
    """A content stream for a page with this visible box and /Rotate. Empty if no word needs one."""
    operators = []
    laid = (word for word in page.words if page.replaces_text or word.source != "digital")
    for angle, words in groupby(laid, lambda word: word.angle):
        width, height = box[2] - box[0], box[3] - box[1]
        if (rotation - angle) % 180:
            width, height = height, width
        operators.append(
            f"q {upright_to_page(rotation - angle, box)} {1 / width:.10f} 0 0 {1 / height:.10f} 0 0 cm BT 3 Tr"
        )
        sizes: list[float] = []
        for _, line in groupby(words, lambda word: word.line):
            operators += _line(list(line), width, height, sizes, encode)
        operators.append("ET Q")
    return "\n".join(operators).encode()


def _line(
    words: list[Word], width: float, height: float, sizes: list[float], encode: Callable[[str], str]
) -> Iterator[str]:
    """`sizes` are the font sizes of the lines before, and gain this one's."""
    placed = []
    for word in words:
        left, top, right, bottom = turned(word.box, -word.angle)
        if text := "".join(c if c.isprintable() or unicodedata.category(c) != "Cc" else " " for c in word.text).strip():
            placed.append((left * width, (1 - bottom) * height, right * width, (1 - top) * height, text))
    if not placed:
        return
    placed.sort()
    # One size and, while the line stays level, one baseline: that is how extractors know a line.
    size = sorted(top - bottom for _, bottom, _, top, _ in placed)[len(placed) * 2 // 3]
    # An engine's box can take in part of the next line. So large a font would mingle the two.
    pitch = sum(right - left for left, _, right, _, _ in placed) / sum(len(text) for *_, text in placed)
    size = max(1.0, min(size, 2.4 * pitch))
    # Extractors end a paragraph where the size changes, and then do not join a word that a hyphen breaks.
    size = next((other for other in sizes if abs(size / other - 1) < 0.15), size)
    if size not in sizes:
        sizes.append(size)
    middles = [(bottom + top) / 2 for _, bottom, _, top, _ in placed]
    level = sorted(middles)[len(middles) // 2]
    yield f"/{FONT_NAME} {size:.2f} Tf"
    for index, (left, _, right, _, text) in enumerate(placed):
        if abs(middles[index] - level) > 0.4 * size:
            level = middles[index]
        following = placed[index + 1][0] if index + 1 < len(placed) else float("inf")
        if following - right < 2 * _WIDEST_GAP * size:
            right = max(right, following - _WIDEST_GAP * size)
        length = max(min(right, following - _LEAST_GAP * size) - left, (right - left) / 2, 0.1)
        stretch = 100 * length / (len(text) * ADVANCE * size)
        seen = _visual(text)
        shown = " ".join(f"{encode(seen[at : at + _LONGEST_STRING])} Tj" for at in range(0, len(seen), _LONGEST_STRING))
        yield f"{stretch:.2f} Tz 1 0 0 1 {left:.2f} {level - (0.5 - DESCENT) * size:.2f} Tm {shown}"
        yield f"{min(stretch, 100 * _LEAST_GAP / ADVANCE):.2f} Tz {encode(' ')} Tj"


def _visual(text: str) -> str:
    """A PDF holds right-to-left text in the order in which it is seen. Numbers and Latin within it keep theirs."""
    if text.isascii():
        return text
    kinds = "".join(
        {"R": "r", "AL": "r", "L": "l", "EN": "l", "AN": "l"}.get(unicodedata.bidirectional(c), "n") for c in text
    )
    if "r" not in kinds:
        return text
    return "".join(reversed([text[run.start() : run.end()] for run in re.finditer(r"l(?:[ln]*l)?|.", kinds)]))
