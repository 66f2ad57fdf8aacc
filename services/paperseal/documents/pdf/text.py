"""The words that a PDF page already holds as text."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

import pymupdf

from paperseal.core.pages import Word
from paperseal.documents.geometry import Box, area, fractions, overlap, quarter, union
from paperseal.documents.pdf.drawing import Drawing

_PAINTED = pymupdf.mupdf.FZ_STEXT_FILLED | pymupdf.mupdf.FZ_STEXT_STROKED
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_NOT_TEXT = {"Cc", "Co", "Cn", "Cs"}


@dataclass
class PageText:
    visible: list[Word] = field(default_factory=list)
    hidden: list[Word] = field(default_factory=list)
    # Hidden, or visible in a font with no usable map to Unicode.
    has_hidden: bool = False
    has_unmapped: bool = False


def page_text(drawing: Drawing, source: Literal["digital", "field"], buried: list[Box]) -> PageText:
    lines = drawing.lines()
    unmapped_fonts = _unmapped_fonts(lines)
    found = PageText()
    for number, line in enumerate(lines):
        angle = quarter(math.degrees(math.atan2(line["dir"][1], line["dir"][0])))
        for hidden, spans in groupby(line["spans"], lambda span: _is_hidden(span, buried)):
            found.has_hidden |= hidden
            for text, box in _words(spans, unmapped_fonts, angle):
                if "\ufffd" in text:
                    found.has_unmapped |= not hidden
                elif area(place := fractions(box, drawing.width, drawing.height)):
                    word = Word(text=text, box=place, confidence=100, line=number, source=source, angle=angle)
                    (found.hidden if hidden else found.visible).append(word)
    return found


def note_words(page: pymupdf.Page) -> list[Word]:
    """Comments show their text only in a pop-up. Their words are set in small lines at the comment's place."""
    width, height = page.rect.width, page.rect.height
    words: list[Word] = []
    for note in page.annots():
        if note.type[0] in (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_POPUP) or note.flags & 0b100010:  # Hidden.
            continue
        texts = note.info["content"].encode("utf-8", "replace").decode().split()
        rows = [texts[start : start + 8] for start in range(0, len(texts), 8)]
        place = note.rect * page.rotation_matrix
        size = min(3.0, height / (1.5 * len(rows) + 1))
        for number, row in enumerate(rows):
            step = min(size / 2, width / (len(" ".join(row)) + 1))
            left = max(0, min(place.x0, width - step * len(" ".join(row))))
            top = max(0, min(place.y0, height - 1.5 * size * len(rows))) + 1.5 * size * number
            line = words[-1].line + 1 if words else 0
            for text in row:
                box = fractions((left, top, left + step * len(text), top + size), width, height)
                words.append(Word(text=text, box=box, confidence=100, line=line, source="field"))
                left += step * (len(text) + 1)
    return words


def _is_hidden(span: dict[str, Any], buried: list[Box]) -> bool:
    if not span["char_flags"] & _PAINTED or not span["alpha"]:
        return True
    return any(overlap(span["bbox"], box) > 0.3 * min(area(span["bbox"]), area(box)) for box in buried)


def _unmapped_fonts(lines: list[dict[str, Any]]) -> set[str]:
    """Fonts whose codes are often no characters at all. Those that do look like letters are then chance."""
    characters: dict[str, Counter[str]] = {}
    for line in lines:
        for span in line["spans"]:
            characters.setdefault(span["font"], Counter()).update(char["c"] for char in span["chars"])
    return {font for font, counts in characters.items() if _is_gibberish(counts)}


def _is_gibberish(counts: Counter[str]) -> bool:
    shown = {character: count for character, count in counts.items() if character not in " \t\n\r\xa0"}
    total = sum(shown.values())
    bad = sum(count for c, count in shown.items() if c == "\ufffd" or unicodedata.category(c) in _NOT_TEXT)
    # Subset fonts with no map number their glyphs from the space on, which reads as ASCII punctuation.
    rare = [count for c, count in shown.items() if c in "!\"#$%&'*+;<=>?@[\\]^`{|}~"]
    letters = sum(count for c, count in shown.items() if c.isalpha())
    return bad > 0.1 * total or (len(rare) >= 6 and sum(rare) > 0.25 * total and letters < 0.3 * total)


def _words(spans: Iterator[dict[str, Any]], unmapped_fonts: set[str], angle: int) -> Iterator[tuple[str, Box]]:
    characters = (
        ("\ufffd" if span["font"] in unmapped_fonts and char["c"] != " " else char["c"], _em_box(char, span, angle))
        for span in spans
        for char in span["chars"]
    )
    for is_space, run in groupby(characters, lambda character: character[0].isspace()):
        if not is_space:
            texts, boxes = zip(*run, strict=True)
            text = "".join(texts)
            if not text.isascii() or not text.isprintable():
                text = "".join(
                    "\ufffd" if unicodedata.category(c) in _NOT_TEXT else c for c in text.translate(_LIGATURES)
                )
            yield text, union(boxes)


def _em_box(char: dict[str, Any], span: dict[str, Any], angle: int) -> Box:
    """MuPDF's own box is as high as the font's tallest glyph, and overlaps the lines above and below."""
    left, top, right, bottom = char["bbox"]
    if angle:
        return left, top, right, bottom
    baseline, size = char["origin"][1], span["size"]
    top_of_em, bottom_of_em = max(top, baseline - 0.8 * size), min(bottom, baseline + 0.2 * size)
    return (left, top_of_em, right, bottom_of_em) if top_of_em < bottom_of_em else (left, top, right, bottom)
