"""Reads one page at a time. A worker keeps one warm reader for each core."""

from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from paperseal.core.pages import Page, Profile
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.form_shelf import Shelf
from paperseal.documents.forms.finder import has_text_of_a_form, read_scanned, with_digital_form
from paperseal.documents.inputs.sources import Sources
from paperseal.documents.ocr.engine import Recipe, Recogniser
from paperseal.documents.ocr.ink import Ink, measure
from paperseal.documents.ocr.recognition import Recognisers
from paperseal.documents.ocr.tessdata import installed_languages
from paperseal.documents.ocr.tesseract import TesseractLibrary, TesseractProgram
from paperseal.documents.pdf.font_check import FontCheck
from paperseal.documents.reading.claims import TICKS
from paperseal.documents.reading.separator import is_separator
from paperseal.documents.reading.verdict import is_digital, with_ocr, without_ocr
from paperseal.documents.sheet import Sheet


class Reader:
    """Not for use from more than one thread."""

    def __init__(self, *, engine: Literal["tesserocr", "system"] = "tesserocr", models: Path | None = None) -> None:
        cv2.setNumThreads(1)
        self._sources = Sources()
        self._proven_glyphs: set[bytes] = set()
        # A site that must use its vendor's Tesseract gets no other engine.
        if engine == "system":
            self._engines = Recognisers(TesseractProgram(), None)
        else:
            self._engines = Recognisers(TesseractLibrary(), _pp_ocr(models) if models else None)

    def warm(self) -> None:
        if self._can_read(("eng",)):
            page = np.full((60, 300), 255, np.uint8)
            cv2.putText(page, "Ready to read", (20, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0,), 2)
            self._engines.read(measure(page), profile="standard", languages=("eng",))

    def read(
        self,
        path: Path,
        index: int,
        *,
        profile: Profile,
        languages: tuple[str, ...],
        ocr: bool,
        find_separators: bool,
        max_pixels: int,
        is_layout: bool = False,
        forms: Shelf | None = None,
    ) -> Page:
        """Raises Failure if the page cannot be decoded in full, or a language is missing."""
        if ocr and not self._can_read(languages):
            raise Failure(Reason.LANGUAGE_MISSING)
        sheet = self._sources.sheet(
            path, index, max_pixels=max_pixels, fonts=self._font_check(languages), is_layout=is_layout
        )
        separator = find_separators and sheet.pixels is not None and is_separator(sheet.pixels)
        read = partial(self._read_sheet, sheet, profile, languages, ocr=ocr, separator=separator)
        if forms is None or separator or is_layout:
            return read()
        if has_text_of_a_form(forms, sheet):
            return with_digital_form(forms, read(), sheet)
        return (read_scanned(forms, sheet, self._engines, Recipe(profile, languages)) if ocr else None) or read()

    def _read_sheet(
        self, sheet: Sheet, profile: Profile, languages: tuple[str, ...], *, ocr: bool, separator: bool
    ) -> Page:
        ink = None if sheet.pixels is None else measure(sheet.pixels)
        if ink and ink.without_faint and not separator and self._is_show_through(ink, languages):
            ink = ink.without_faint
        if not ocr or separator or ink is None or ink.is_empty:
            return without_ocr(sheet, ink, ocr=ocr, separator=separator)
        # A square with a tick typed into it is a box, and not a table's cell.
        typed = [word for word in sheet.words if word.text not in TICKS]
        read = self._engines.read(
            ink, profile=profile, languages=languages, typed=typed, pasted=is_digital(sheet) or not sheet.is_scan
        )
        return with_ocr(sheet, read)

    def close_input(self) -> None:
        self._sources.close()

    def _font_check(self, languages: tuple[str, ...]) -> FontCheck | None:
        """Even a job without OCR has its fonts checked, by whichever of English and its own languages can be read."""
        usable = [each for each in (("eng",), languages) if self._can_read(each)]
        readers = [partial(self._engines.read_crops, languages=each) for each in usable]
        return FontCheck(readers[0], readers[-1], self._proven_glyphs) if readers else None

    def _can_read(self, languages: tuple[str, ...]) -> bool:
        return self._engines.engine_for(languages) is self._engines.pp_ocr or installed_languages() >= set(languages)

    def _is_show_through(self, ink: Ink, languages: tuple[str, ...]) -> bool:
        """Asked even of a job without OCR, in which a page that is called blank may be set aside."""
        return self._can_read(languages) and not self._engines.is_writing(ink, languages)


def _pp_ocr(models: Path) -> Recogniser:
    # Here, so that a worker without the models never loads OpenVINO.
    from paperseal.documents.ocr.networks import Networks
    from paperseal.documents.ocr.ppocr import PpOcr

    return PpOcr(Networks(models))
