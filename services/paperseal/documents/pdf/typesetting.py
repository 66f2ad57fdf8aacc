"""Sets a page's glyphs anew, for an engine to read."""

from functools import cache

from pymupdf import mupdf

from paperseal.documents.pdf.drawing import blank_pixmap, paint_black, samples
from paperseal.documents.pdf.glyphs import Shape, bounds_of
from paperseal.documents.sheet import Grey

Sample = tuple[Shape, ...]

_LETTER_PIXELS, _MARGIN = 28, 10


@cache
def in_helvetica(text: str) -> Sample:
    font = _helvetica()
    numbers = [font.fz_encode_character(ord(each)) for each in text]
    return tuple(
        Shape(font.m_internal, 0, number, each, bounds_of(font.m_internal, number), font.fz_advance_glyph(number, 0))
        for each, number in zip(text, numbers, strict=True)
    )


@cache
def _helvetica() -> mupdf.FzFont:
    return mupdf.FzFont("Helvetica")


def typeset(word: Sample) -> Grey:
    """The shapes in a row, upright and black on white, whatever their size, colour and ground on the page."""
    lefts = [0.0]
    for shape in word:
        lefts.append(lefts[-1] + shape.advance)
    bounds = [shape.bounds or (0, 0, 1, 1) for shape in word]
    left = min(x + box[0] for x, box in zip(lefts, bounds, strict=False))
    right = max(x + box[2] for x, box in zip(lefts, bounds, strict=False))
    bottom, top = min(0, *(box[1] for box in bounds)), max(box[3] for box in bounds)
    scale = _LETTER_PIXELS / max(top - bottom, (right - left) / len(word) / 1.5)
    pixmap = blank_pixmap((0, 0, int((right - left) * scale) + 2 * _MARGIN, _LETTER_PIXELS + 2 * _MARGIN))
    text = mupdf.FzText()
    for x, shape in zip(lefts, word, strict=False):
        place = mupdf.FzMatrix(scale, 0, 0, -scale, _MARGIN + (x - left) * scale, _MARGIN + top * scale)
        mupdf.fz_show_glyph(text, mupdf.FzFont(mupdf.ll_fz_keep_font(shape.font)), place, shape.number, -1, 0, 0, 0, 0)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap)
    paint_black(device, text.m_internal, mupdf.FzMatrix())
    mupdf.fz_close_device(device)
    return samples(pixmap)[..., 0]
