"""Draws a PDF page afresh, as a picture that carries over no object of the page."""

import math

import pymupdf
from PIL import Image, ImageChops

from paperseal.documents.inputs.pictures import encoded
from paperseal.documents.pdf.opening import empty_caches, parsing

_LEAST_DPI, _USUAL_DPI, _MOST_DPI = 200, 300, 600
_MOST_PIXELS, _LONGEST_SIDE = 40_000_000, 60_000
# Bytes a pixel. Print and line art pack smaller than this without loss, and the grain of a scan does not.
_GRAINY = 0.15


def drawn_afresh(page: pymupdf.Page) -> Image.Image:
    """The page as displayed, with its annotations and fields: in grey if it has no colour, else in RGB."""
    with parsing():
        width, height = page.rect.width, page.rect.height
        scale = min(_dpi(page) / 72, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        # Whole pixels, so that a fraction of the picture is the same fraction of the page.
        across, down = (max(1, round(side * scale)) / side for side in (width, height))
        pixmap = page.get_pixmap(matrix=pymupdf.Matrix(across, down))
        image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
    empty_caches()
    red, green, blue = image.split()
    has_colour = ImageChops.difference(red, green).getbbox() or ImageChops.difference(green, blue).getbbox()
    return image if has_colour else green


def packed(image: Image.Image) -> bytes:
    """A PNG, or a fine JPEG where that would be many times smaller."""
    lossless = encoded(image, "PNG", compress_level=3)
    if len(lossless) < _GRAINY * image.width * image.height:
        return lossless
    return encoded(image, "JPEG", quality=90)


def _dpi(page: pymupdf.Page) -> float:
    """A scan's own resolution, or the usual one for any other page."""
    finest = 0.0
    for image in page.get_image_info():
        a, b, c, d = image["transform"][:4]
        if abs(a * d - b * c) > page.rect.get_area() / 2:
            finest = max(finest, 72 * image["width"] / math.hypot(a, b), 72 * image["height"] / math.hypot(c, d))
    return min(max(finest, _LEAST_DPI), _MOST_DPI) if finest else _USUAL_DPI
