"""Draws a redacted page, and takes the text back out of a finished copy."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from paperseal.core.pages import Box, Word
from paperseal.documents.geometry import fractions
from paperseal.documents.output.afresh import drawn_afresh, packed
from paperseal.documents.pdf.opening import open_pdf, parsing


def blacked_out(pdf: Path, index: int, boxes: Iterable[Box]) -> bytes:
    """A picture of the page. The boxes are painted before it is compressed, so no trace of what they cover is in it."""
    with open_pdf(pdf) as document:
        with parsing():
            page = document[index]
        image = drawn_afresh(page)
    width, height = image.size
    for left, top, right, bottom in boxes:
        corners = (
            math.floor(left * width),
            math.floor(top * height),
            math.ceil(right * width),
            math.ceil(bottom * height),
        )
        image.paste("black", corners)
    return packed(image)


def extracted_words(pdf: Path) -> Iterator[list[Word]]:
    """Each page's words, as a program that copies text from the file gets them."""
    with open_pdf(pdf) as document, parsing():
        for page in document:
            size = page.rect.width, page.rect.height
            yield [
                Word(text=each[4], box=fractions(each[:4], *size), confidence=100, line=0, source="digital")
                for each in page.get_text("words")
            ]
