"""Reads a page that admission has set itself. Its words are known, so only its pictures are left to recognise."""

import json
from dataclasses import replace

import pymupdf

from paperseal.core.pages import Box, Word
from paperseal.documents.pdf.objects import PdfObjects, Ref
from paperseal.documents.pdf.opening import parsing
from paperseal.documents.pdf.sheets import pdf_sheet
from paperseal.documents.sheet import Sheet

# An entry of the page's dictionary. No copy of a page takes it along, so an attachment's pages never have it.
WORDS_ENTRY = "PapersealWords"
# Its text, its box and its line.
ListedWord = tuple[str, Box, int]


def typeset_sheet(layout: pymupdf.Document, index: int, *, max_pixels: int) -> Sheet | None:
    """None for an attachment's own page. Never pass it a caller's PDF, whose list could say anything."""
    with parsing():
        objects, number = PdfObjects(layout), layout.page_xref(index)
        page = objects.dictionary(Ref(number))
        if not isinstance(listing := page.get(WORDS_ENTRY), Ref):
            return None
        listed: list[ListedWord] = json.loads(layout.xref_stream(listing.number))
        if objects.dictionary(objects.dictionary(page["Resources"])["XObject"]):
            layout.xref_set_key(number, "Contents", f"{objects.contents(page)[0].number} 0 R")
            sheet = pdf_sheet(layout, index, max_pixels=max_pixels)
        else:
            _, _, width, height = map(objects.number, objects.array(page["MediaBox"]))
            sheet = Sheet(width, height, None)
    words = (Word(text=text, box=box, confidence=100, line=line, source="digital") for text, box, line in listed)
    # Joined and reordered glyphs spell nothing, so the output lays the words over them as it does on a scan.
    return replace(sheet, text=tuple(words), misleads=True, is_scan=False)
