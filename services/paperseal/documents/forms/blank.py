"""Makes a template of a blank form, and finds its fields."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import cast

import cv2
import pymupdf

from paperseal.core.forms.definition import MAX_FIELDS, MAX_FORM_PAGES, BadForm, Blank, BlankPage, FormField
from paperseal.core.pages import Page, Word
from paperseal.documents.forms.features import features_of
from paperseal.documents.forms.printed import glyph_height, printed_words
from paperseal.documents.forms.proposals import named_apart, proposals_on
from paperseal.documents.forms.template import PageFacts, write_template
from paperseal.documents.forms.widgets import empty_fields, fields_of
from paperseal.documents.geometry import holds_middle, turned
from paperseal.documents.inputs.inspection import inspect
from paperseal.documents.inputs.media import PDF
from paperseal.documents.inputs.sources import Sources
from paperseal.documents.ocr.view import rotated
from paperseal.documents.pdf.drawing import Drawing
from paperseal.documents.pdf.opening import open_pdf, parsing
from paperseal.documents.reading.reader import Reader
from paperseal.documents.sheet import Grey

_DPI, _MOST_PIXELS = 200, 6_000_000
_FEWEST_FEATURES = 60


def prepare(path: Path, template: Path, reader: Reader, *, max_pixels: int) -> Blank:
    """Writes the template. Raises BadForm, or Failure for a file that is no readable document."""
    inspection = inspect(path, max_pages=2**31, max_pixels=max_pixels)
    if inspection.pages > MAX_FORM_PAGES:
        raise BadForm(f"This blank has {inspection.pages:,} pages, and a form may have {MAX_FORM_PAGES}.")
    pages = [
        reader.read(
            path, index, profile="standard", languages=("eng",), ocr=True, find_separators=False, max_pixels=max_pixels
        )
        for index in range(inspection.pages)
    ]
    reader.close_input()
    sizes = [_as_displayed(page) for page in pages]
    if inspection.media_type == PDF:
        with open_pdf(path) as document, parsing():
            _require_no_xfa(document, pages)
            fields = fields_of(document)
            pictures = [_drawn(page, size) for page, size in zip(document.pages(), sizes, strict=True)]
    else:
        fields, pictures = [], list(_resized(path, sizes, max_pixels))
    prepared, proposals = [], []
    for number, (page, picture) in enumerate(zip(pages, pictures, strict=True)):
        upright = rotated(picture, page.turn)
        taken = [turned(area.box, page.turn) for field in fields for area in field.areas if area.page == number]
        words = [
            word
            for word in page.words
            if word.source != "field" or not any(holds_middle(box, word.box) for box in taken)
        ]
        prepared.append((facts := _facts(page, words, upright), upright))
        proposals += proposals_on(number, upright, facts, taken)
    _require_print(pictures, fields)
    write_template(template, prepared)
    return Blank(pages=tuple(sizes), fields=tuple(fields), proposals=named_apart(proposals[:MAX_FIELDS], fields))


def _facts(page: Page, words: list[Word], picture: Grey) -> PageFacts:
    printed = list(printed_words(words, picture))
    return PageFacts(turn=page.turn, words=tuple(words), printed=tuple(printed), glyph=glyph_height(printed, picture))


def _as_displayed(page: Page) -> BlankPage:
    width, height = (page.height, page.width) if page.turn % 180 else (page.width, page.height)
    return BlankPage(width=width, height=height)


def _pixels(size: BlankPage) -> tuple[int, int]:
    """Columns and rows, in whole multiples of what the picture is ever shrunk by."""
    scale = min(_DPI / 72, math.sqrt(_MOST_PIXELS / (size.width * size.height)))
    return 4 * max(4, round(size.width * scale / 4)), 4 * max(4, round(size.height * scale / 4))


def _drawn(page: pymupdf.Page, size: BlankPage) -> Grey:
    empty_fields(page)
    return Drawing(page).grey(*_pixels(size))


def _resized(path: Path, sizes: list[BlankPage], max_pixels: int) -> Iterator[Grey]:
    with closing(Sources()) as sources:
        for index, size in enumerate(sizes):
            pixels = cast(Grey, sources.sheet(path, index, max_pixels=max_pixels).pixels)
            yield cast(Grey, cv2.resize(pixels, _pixels(size), interpolation=cv2.INTER_AREA))


def _require_no_xfa(document: pymupdf.Document, pages: list[Page]) -> None:
    is_dynamic = document.xref_get_key(document.pdf_catalog(), "NeedsRendering")[1] == "true"
    if is_dynamic and len(pages) == 1 and pages[0].words:
        raise BadForm("This is an XFA form, which only Adobe's programs can draw. Print it to a PDF and register that.")


def _require_print(pictures: list[Grey], fields: list[FormField]) -> None:
    """A page with no field may be empty, as the back of a sheet is."""
    bare = {
        number
        for number, picture in enumerate(pictures)
        if len(features_of(picture, is_blank=True).places) < _FEWEST_FEATURES
    }
    needed = bare if len(bare) == len(pictures) else bare & {area.page for field in fields for area in field.areas}
    if needed:
        raise BadForm(f"Page {min(needed) + 1} of this blank has too little printed on it to recognise a copy by.")
