"""A picture of a page for a person to look at."""

from contextlib import closing
from pathlib import Path

import pymupdf
from PIL import Image

from paperseal.core.pages import Page
from paperseal.documents.inputs.media import PDF, media_type
from paperseal.documents.inputs.pictures import Pictures, encoded, opaque, upright
from paperseal.documents.pdf.opening import empty_caches, open_pdf, parsing

_LONG_SIDE = 1600
# A till receipt would be a thread at that length.
_LEAST_SHORT_SIDE, _MOST_LONG_SIDE = 500, 8000


def preview(path: Path, index: int, page: Page) -> bytes:
    """A JPEG of the page as the output displays it, so that the words' boxes fit it."""
    kind = media_type(path)
    if kind == PDF:
        with open_pdf(path) as document, parsing():
            return _of_pdf_page(document[index], page.width, page.height, page.turn)
    with closing(Pictures(path, kind)) as pictures:
        return _jpeg(opaque(upright(pictures.page(index)), "RGB"), page.turn, _fitted(page.width, page.height))


def published_preview(pdf: Path, index: int) -> bytes:
    """The same of an output's own page."""
    with open_pdf(pdf) as document, parsing():
        page = document[index]
        return _of_pdf_page(page, page.rect.width, page.rect.height, 0)


def _of_pdf_page(page: pymupdf.Page, width: float, height: float, turn: int) -> bytes:
    size = _fitted(width, height)
    # At the very size, or it would be resampled for the sake of one pixel.
    columns, rows = size[::-1] if turn % 180 else size
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(columns / page.rect.width, rows / page.rect.height))
    empty_caches()
    return _jpeg(Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples), turn, size)


def _fitted(width: float, height: float) -> tuple[int, int]:
    """The size in pixels."""
    short, long = sorted((width, height))
    scale = min(max(_LONG_SIDE / long, _LEAST_SHORT_SIDE / short), _MOST_LONG_SIDE / long)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _jpeg(image: Image.Image, turn: int, size: tuple[int, int]) -> bytes:
    shown = image.rotate(-turn, expand=True).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    shown.info.clear()
    return encoded(shown, "JPEG", quality=80)
