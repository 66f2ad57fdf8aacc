"""Reduces a PDF page to its digital words and a picture of everything else."""

import math

import cv2
import numpy as np
import pymupdf

from paperseal.core.reasons import Failure, Reason
from paperseal.documents.geometry import Box, area
from paperseal.documents.pdf.drawing import Drawing
from paperseal.documents.pdf.hidden_text import buried_boxes
from paperseal.documents.pdf.opening import empty_caches, parsing, require_nothing_lost
from paperseal.documents.pdf.text import PageText, note_words, page_text
from paperseal.documents.sheet import Grey, Sheet, joined

_VECTOR_DPI = 200
_MOST_VECTOR_PIXELS = 16_000_000
_MOST_PIXELS = 40_000_000
_RULE_POINTS = 2.5


def pdf_sheet(document: pymupdf.Document, index: int, *, max_pixels: int) -> Sheet:
    try:
        with parsing():
            return _sheet(document[index], max_pixels)
    finally:
        empty_caches()


def _sheet(page: pymupdf.Page, max_pixels: int) -> Sheet:
    annotated = page.first_annot is not None or page.first_widget is not None
    drawing = contents = Drawing(page, annotations=False)
    has_text = any(kind.endswith("text") for kind, _ in contents.marks)
    text = page_text(contents, "digital", buried_boxes(contents)) if has_text else PageText()
    words = text.visible
    if annotated:
        drawing = Drawing(page)
        fields = page_text(Drawing(page, contents=False), "field", [])
        text.has_unmapped |= fields.has_unmapped
        words = joined(joined(words, fields.visible), note_words(page))
    pixels = None
    if text.has_unmapped or any(_may_show_writing(kind, box) for kind, box in drawing.marks):
        # Leaving the known text out, instead of painting over it, keeps the scan under a stamp whole.
        known = [_in_points(word.box, drawing) for word in words] if text.has_unmapped else [drawing.everywhere]
        pixels = _render(drawing, known if words else [], max_pixels, has_unmapped_text=text.has_unmapped)
    covered = sum(area(box) for kind, box in contents.marks if kind in ("fill-image", "fill-imgmask"))
    return Sheet(
        drawing.width,
        drawing.height,
        pixels,
        words=tuple(words),
        hidden_words=tuple(text.hidden),
        has_hidden_text=text.has_hidden,
        is_scan=covered > drawing.width * drawing.height / 2,
        is_doubtful=require_nothing_lost() or text.has_unmapped,
    )


def _may_show_writing(kind: str, box: Box) -> bool:
    """Anything but text and ruled lines. Paths can be outlined letters or a pen's strokes."""
    if kind.endswith("path"):
        return min(box[2] - box[0], box[3] - box[1]) > _RULE_POINTS
    return not kind.endswith("text")


def _in_points(box: Box, drawing: Drawing) -> Box:
    return box[0] * drawing.width, box[1] * drawing.height, box[2] * drawing.width, box[3] * drawing.height


def _render(drawing: Drawing, known: list[Box], max_pixels: int, *, has_unmapped_text: bool) -> Grey:
    across, down = _pixels_per_point(drawing, max_pixels, has_unmapped_text)
    finest = max(across, down)
    shrink = min(1, math.sqrt(min(_MOST_PIXELS, max_pixels) / (drawing.width * drawing.height * finest**2)))

    def size(x: float, y: float) -> tuple[int, int]:
        return max(1, round(drawing.width * x * shrink)), max(1, round(drawing.height * y * shrink))

    pixmap = drawing.grey(*size(across, down), without_text_in=known)
    grey = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
    if abs(across / down - 1) > 0.02:
        return cv2.resize(grey, size(finest, finest), interpolation=cv2.INTER_LINEAR)  # type: ignore[return-value]
    return grey


def _pixels_per_point(drawing: Drawing, max_pixels: int, has_unmapped_text: bool) -> tuple[float, float]:
    """A scan is read at its own resolution: resampling it twice costs both time and words."""
    page_area = drawing.width * drawing.height
    vector = min(_VECTOR_DPI / 72, math.sqrt(_MOST_VECTOR_PIXELS / page_area))
    images = [image for image in drawing.images() if area(image["bbox"])]
    if any(image["width"] * image["height"] > max_pixels for image in images):
        raise Failure(Reason.TOO_MANY_PIXELS)
    covered = sum(area(image["bbox"]) for image in images)
    # A scan may come in strips or layers. A small logo must not set the resolution.
    largest = max((area(image["bbox"]) for image in images), default=0)
    scans = [image for image in images if area(image["bbox"]) >= largest / 20]
    across, down = max(
        (_resolution(image["width"], image["height"], image["transform"]) for image in scans), default=(0, 0)
    )
    shapes = sum(kind == "fill-path" for kind, _ in drawing.marks)
    if covered > page_area / 2 and shapes < 4 and not has_unmapped_text:
        if not any(image["has-mask"] for image in scans):
            return across, down
        vector *= 1.5  # Compact scans keep their text in a mask that is finer than the image.
    return (min(max(across, down, vector), 3 * vector),) * 2


def _resolution(columns: int, rows: int, matrix: tuple[float, ...]) -> tuple[float, float]:
    a, b, c, d = matrix[:4]
    along, athwart = columns / max(math.hypot(a, b), 1e-6), rows / max(math.hypot(c, d), 1e-6)
    return (along, athwart) if abs(a) >= abs(b) else (athwart, along)
