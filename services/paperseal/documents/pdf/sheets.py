"""Reduces a PDF page to its digital words and a picture of everything else."""

import pymupdf

from paperseal.core.pages import Word
from paperseal.documents.geometry import Box, area, fractions, holds_middle, overlap
from paperseal.documents.pdf.annotations import annotated
from paperseal.documents.pdf.drawing import Drawing, stored_glyph_count
from paperseal.documents.pdf.font_check import FontCheck
from paperseal.documents.pdf.glyphs import UNMAPPED, only
from paperseal.documents.pdf.known_marks import take_boxes, wipe_banners
from paperseal.documents.pdf.opening import (
    empty_caches,
    forgiving_empty_streams,
    has_warned,
    parsing,
    require_nothing_lost,
)
from paperseal.documents.pdf.page_text import PageText, page_text
from paperseal.documents.pdf.rendering import render, require_small_images
from paperseal.documents.pdf.struck import with_strikes
from paperseal.documents.pdf.visibility import RULE_POINTS, is_rule
from paperseal.documents.sheet import Grey, Sheet, is_marked, joined, under


def pdf_sheet(document: pymupdf.Document, index: int, *, max_pixels: int, fonts: FontCheck | None = None) -> Sheet:
    sheet = None
    try:
        with parsing():
            sheet = forgiving_empty_streams(document, lambda: _sheet(document[index], max_pixels, fonts))
        return sheet
    finally:
        # A sound page of text leaves its fonts and colours for the next, which would spend a third of its time on them.
        if sheet is None or sheet.pixels is not None or has_warned():
            empty_caches()


def _sheet(page: pymupdf.Page, max_pixels: int, fonts: FontCheck | None) -> Sheet:
    drawing = Drawing(page)
    # Checking the text draws the page.
    if drawing.runs and any(kind.startswith("fill-im") for kind, _ in drawing.marks):
        require_small_images(drawing, max_pixels)
    text = page_text(drawing, fonts)
    extras = annotated(page, text.words)
    in_boxes = [word for word in text.words if word.source == "field" and _is_in(word, extras.boxes)]
    drawn = [word for word in text.words if word.source == "digital" or word not in in_boxes]
    rules = [box for kind, box in drawing.marks if kind.endswith("path") and box[3] - box[1] <= RULE_POINTS]
    rules = [fractions(box, drawing.width, drawing.height) for box in rules]
    drawn = with_strikes(drawn, rules, drawing.width / drawing.height)
    # What a reviewer may change must not stay in the page's own text.
    has_strikes = any(word.source == "ocr" for word in drawn)
    words = joined(joined(drawn, extras.boxes), extras.notes)
    pixels = None
    if text.pictured or any(_may_show_writing(kind, box) for kind, box in drawing.marks):
        # Leaving the known text out, instead of painting over it, keeps the scan under a stamp whole.
        kept = [run for run in drawing.runs if not text.pictured.isdisjoint(run.glyphs)]
        with only(kept, drawing.runs, but={glyph for run in kept for glyph in run.glyphs} - text.pictured):
            pixels = render(drawing, max_pixels, has_text=bool(text.pictured))
        words = take_boxes(words, in_boxes, pixels)
        fills = [box for kind, box in drawing.marks if kind == "fill-path" and not is_rule(box)]
        wipe_banners([fractions(box, drawing.width, drawing.height) for box in fills], words, pixels)
    images = [box for kind, box in drawing.marks if kind in ("fill-image", "fill-imgmask")]
    is_scan = sum(map(area, images)) > drawing.width * drawing.height / 2
    has_faults = require_nothing_lost()
    has_layered_text = stored_glyph_count(page) > drawing.text["contents"].count
    # An annotation can be moved, so what lies under it stays in the output.
    is_under_annotation = any(word.text.strip("._") for word in text.covered) and drawing.has_annotations
    return Sheet(
        drawing.width,
        drawing.height,
        pixels,
        text=tuple(words),
        hidden_words=tuple(_earlier_reading(drawing, text, pixels, is_scan)),
        conflicts=(*extras.conflicts, *_unseen_annotations(text, extras.fields)),
        has_hidden_text=text.has_hidden,
        misleads=text.misleads or has_layered_text or is_under_annotation or has_strikes,
        is_scan=is_scan,
        is_doubtful=has_faults or bool(text.pictured),
    )


def _may_show_writing(kind: str, box: Box) -> bool:
    """Anything but text and ruled lines. Paths can be outlined letters or a pen's strokes."""
    return not is_rule(box) if kind.endswith("path") else not kind.endswith("text")


def _is_in(word: Word, boxes: list[Word]) -> bool:
    return any(holds_middle(box.box, word.box) for box in boxes)


def _earlier_reading(drawing: Drawing, text: PageText, pixels: Grey | None, is_scan: bool) -> list[Word]:
    """The hidden words that may be a reading of a picture: not those on bare paper, nor those since blotted out."""
    words = joined(text.invisible, text.covered if is_scan else [])
    if pixels is None or not words:
        return []
    marks = [(kind, fractions(box, drawing.width, drawing.height)) for kind, box in drawing.marks]
    covers = [box for kind, box in marks if kind.endswith("path") and area(box) < 0.9]

    def is_blotted(word: Word, ground: Grey) -> bool:
        return ground.mean() < 128 or any(overlap(word.box, box) > area(word.box) / 2 for box in covers)

    kept = []
    for word in words:
        ground = under(pixels, word.box, inset=0.2)
        # On a scan, a layer may lie a little beside its print.
        if UNMAPPED not in word.text and (is_marked(ground) or (is_scan and not is_blotted(word, ground))):
            kept.append(word.model_copy(update={"source": "ocr", "confidence": 0}))
    return kept


def _unseen_annotations(text: PageText, fields: list[Box]) -> list[Box]:
    """Annotations stay live in the output, with whatever they hide. Fields are judged by their values."""
    unseen = (word.box for word in text.covered_in_annotations if any(map(str.isalnum, word.text)))
    return [box for box in unseen if not any(overlap(box, field) for field in fields)]
