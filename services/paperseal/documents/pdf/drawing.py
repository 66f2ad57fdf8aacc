"""What a PDF page draws, in the coordinates of the page as displayed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pymupdf
from pymupdf import mupdf

from paperseal.documents.geometry import Box


class Drawing:
    """A page is interpreted once, and then replayed for each question."""

    def __init__(self, page: pymupdf.Page, *, contents: bool = True, annotations: bool = True) -> None:
        self.width, self.height = float(page.rect.width), float(page.rect.height)
        self._bounds = mupdf.fz_bound_page(page.this)
        self._list = mupdf.FzDisplayList(self._bounds)
        device = mupdf.fz_new_list_device(self._list)
        if contents:
            mupdf.fz_run_page_contents(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
        if annotations:
            mupdf.fz_run_page_annots(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
            mupdf.fz_run_page_widgets(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
        mupdf.fz_close_device(device)

    @property
    def everywhere(self) -> Box:
        return -self.width, -self.height, 2 * self.width, 2 * self.height

    @cached_property
    def marks(self) -> list[tuple[str, Box]]:
        """In painting order, with kinds such as "fill-text", "ignore-text", "fill-image" and "stroke-path"."""
        marks: list[tuple[str, Box]] = []
        device = pymupdf.JM_new_bbox_device(marks, False)
        mupdf.fz_run_display_list(self._list, device, mupdf.FzMatrix(), self._bounds, mupdf.FzCookie())
        mupdf.fz_close_device(device)
        return marks

    def lines(self) -> list[dict[str, Any]]:
        """Lines of text in the form of PyMuPDF's "rawdict". A character with no Unicode value is U+FFFD."""
        return [line for block in self._text.extractRAWDICT()["blocks"] for line in block.get("lines", ())]

    def images(self) -> list[dict[str, Any]]:
        return list(self._text_page(mupdf.FZ_STEXT_PRESERVE_IMAGES).extractIMGINFO())

    @cached_property
    def _text(self) -> pymupdf.TextPage:
        return self._text_page(mupdf.FZ_STEXT_MEDIABOX_CLIP)

    def _text_page(self, flags: int) -> pymupdf.TextPage:
        return pymupdf.TextPage(mupdf.FzStextPage(self._list, mupdf.FzStextOptions(flags)))

    def grey(self, columns: int, rows: int, *, without_text_in: Iterable[Box] = ()) -> pymupdf.Pixmap:
        boxes = mupdf.vector_fz_rect([mupdf.ll_fz_make_rect(*box) for box in without_text_in])
        matrix = mupdf.FzMatrix(columns / self.width, 0, 0, rows / self.height, 0, 0)
        pixmap = mupdf.fz_new_pixmap_from_display_list_culling_text2(
            self._list, matrix, mupdf.fz_device_gray(), 0, boxes
        )
        return pymupdf.Pixmap("raw", pixmap)
