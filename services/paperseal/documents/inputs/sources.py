"""Gives the sheets of the inputs that a worker is reading."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pymupdf

from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.media import PDF, media_type
from paperseal.documents.inputs.pictures import Pictures, opaque, paper_size, upright
from paperseal.documents.inputs.typeset import typeset_sheet
from paperseal.documents.pdf.font_check import FontCheck
from paperseal.documents.pdf.opening import open_pdf
from paperseal.documents.pdf.sheets import pdf_sheet
from paperseal.documents.sheet import Sheet


class Sources:
    """Keeps the last input open, since finding a page in a long file costs more than reading it."""

    def __init__(self) -> None:
        self._open: tuple[Path, pymupdf.Document | Pictures] | None = None

    def sheet(
        self, path: Path, index: int, *, max_pixels: int, fonts: FontCheck | None = None, is_layout: bool = False
    ) -> Sheet:
        """`is_layout` says that admission made the file, and no caller."""
        if self._open is None or self._open[0] != path:
            self.close()
            kind = media_type(path)
            self._open = path, open_pdf(path) if kind == PDF else Pictures(path, kind)
        source = self._open[1]
        try:
            if isinstance(source, Pictures):
                sheet = _picture_sheet(source, index, max_pixels)
            else:
                typeset = typeset_sheet(source, index, max_pixels=max_pixels) if is_layout else None
                sheet = typeset or pdf_sheet(source, index, max_pixels=max_pixels, fonts=fonts)
        except BaseException:
            # A parser that has failed once may not complain a second time.
            with suppress(Exception):
                self.close()
            raise
        if isinstance(source, Pictures) and source.has_one_page:
            self.close()  # It holds its decoded pixels, and has no other page.
        return sheet

    def close(self) -> None:
        """An open file outlasts its erasure."""
        held, self._open = self._open, None
        if held:
            held[1].close()


def _picture_sheet(pictures: Pictures, index: int, max_pixels: int) -> Sheet:
    frame = pictures.page(index)
    if frame.width * frame.height > max_pixels:
        raise Failure(Reason.TOO_MANY_PIXELS)
    width, height = paper_size(frame)
    if frame.format in ("JPEG", "MPO"):
        frame.draft("L", None)  # Skips decoding the colours.
    grey = np.asarray(opaque(upright(frame), "L"))
    rows, columns = grey.shape
    stretch = (height / rows) / (width / columns)
    if abs(stretch - 1) > 0.02:  # A fax has fewer lines than dots to the inch.
        size = (columns, round(rows * stretch)) if stretch > 1 else (round(columns / stretch), rows)
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR)
    return Sheet(width, height, grey, is_scan=True)
