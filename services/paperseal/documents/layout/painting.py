"""Writes pages that have been set into a PDF, each with a list of its words."""

import json
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from paperseal.documents.inputs.pictures import Pictures
from paperseal.documents.inputs.typeset import WORDS_ENTRY, ListedWord
from paperseal.documents.layout.blocks import Picture
from paperseal.documents.layout.embedded import as_file
from paperseal.documents.layout.flow import PAGE_HEIGHT, PAGE_WIDTH, SetPage
from paperseal.documents.layout.fonts import Fonts
from paperseal.documents.output.images import embed
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary

_SLANT = 0.2
# The fonts have one weight, so bold letters get an outline of this width, in points.
_BOLD_OUTLINE = 0.35


class Painter:
    def __init__(self, writer: Writer, page_tree: str) -> None:
        self.fonts = Fonts()
        self._writer, self._page_tree = writer, page_tree
        self._font_list = writer.reserve()
        self._pictures: dict[bytes, str] = {}

    def add(self, page: SetPage) -> str:
        """The first of its two streams draws the pictures alone, which are all that has to be read."""
        writer = self._writer
        images: Dictionary = {f"Picture{n}": self._picture(picture) for n, (picture, _) in enumerate(page.pictures)}
        drawn = (
            f"q {right - left:.2f} 0 0 {bottom - top:.2f} {left:.2f} {PAGE_HEIGHT - bottom:.2f} cm /{name} Do Q"
            for name, (_, (left, top, right, bottom)) in zip(images, page.pictures, strict=True)
        )
        streams = ("\n".join(["q Q", *drawn, ""]), "\n".join(_rules_and_text(page)))
        entries = {
            "MediaBox": [0, 0, PAGE_WIDTH, PAGE_HEIGHT],
            "Resources": {"Font": self._font_list, "XObject": images},
            "Contents": [writer.add_compressed(stream.encode()) for stream in streams],
            WORDS_ENTRY: writer.add_compressed(json.dumps(list(_listed(page))).encode()),
        }
        return writer.add({"Type": "/Page", "Parent": self._page_tree} | entries)

    def finish(self) -> None:
        self._writer.add(self.fonts.embed(self._writer), at=self._font_list)

    def _picture(self, picture: Picture) -> str:
        if picture.data not in self._pictures:
            with as_file(picture.data) as path, closing(Pictures(path, picture.media_type)) as pictures:
                images, drawing = embed(self._writer, pictures, 0)
            form = {"Type": "/XObject", "Subtype": "/Form", "BBox": [0, 0, 1, 1], "Resources": {"XObject": images}}
            self._pictures[picture.data] = self._writer.add(form, stream=drawing.encode())
        return self._pictures[picture.data]


def _rules_and_text(page: SetPage) -> Iterator[str]:
    for left, top, right, bottom in page.rules:
        yield f"0.75 g {left:.2f} {PAGE_HEIGHT - bottom:.2f} {right - left:.2f} {bottom - top:.2f} re f"
    yield f"{_BOLD_OUTLINE} w BT"
    for left, baseline, size, words in page.lines:
        for style, run in groupby(words, lambda word: word.style):
            grey = 0.35 if style.grey else 0
            yield f"{grey} g {grey} G {2 if style.bold else 0} Tr"
            scale, y = f"{size} 0 {size * _SLANT if style.italic else 0:.1f} {size}", f"{PAGE_HEIGHT - baseline:.2f}"
            yield from (f"{scale} {left + x * size:.2f} {y} Tm {shown}" for word in run for x, shown in word.pieces)
    yield "0 Tr ET"


def _listed(page: SetPage) -> Iterator[ListedWord]:
    """Cells that follow one another on one baseline are one line."""
    for number, (_, level) in enumerate(groupby(page.lines, lambda line: line.baseline)):
        for left, baseline, size, words in level:
            top, bottom = (round((baseline + ems * size) / PAGE_HEIGHT, 5) for ems in (-0.8, 0.2))
            for word in words:
                start, end = (round(min(1, (left + x * size) / PAGE_WIDTH), 5) for x in (word.left, word.right))
                yield word.text, (start, top, max(start, end), bottom), number
