"""Makes one output from pages that have been read: a searchable PDF, its text, and its words."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import TextIO

from paperseal.core import words_file
from paperseal.core.pages import Page
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.media import PDF, media_type
from paperseal.documents.output.catalog import Bookmark, Catalog
from paperseal.documents.output.font import InvisibleFont
from paperseal.documents.output.parts import Output, PdfPart, PicturePart
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import PdfObjects, string
from paperseal.documents.pdf.opening import empty_caches, open_pdf


@dataclass(frozen=True)
class SourcePage:
    path: Path
    index: int
    page: Page
    # Set on the first page of each merged input.
    bookmark: str | None


def assemble(pages: Iterable[SourcePage], *, pdf: Path, text: Path, words: Path, pdfa: bool = False) -> set[Path]:
    """Holds one page and one input at a time. The same pages always give the same bytes.

    Returns the inputs whose attached files were left out, as PDF/A demands.
    """
    catalog = Catalog()
    plain = pdf.with_name(f"{pdf.name}.plain") if pdfa else pdf
    with (
        plain.open("wb") as pdf_file,
        text.open("w", encoding="utf-8", errors="replace", newline="") as text_file,
        words.open("w", encoding="utf-8", errors="replace", newline="") as words_json,
    ):
        count = _write_pdf(Writer(pdf_file), catalog, _transcribed(pages, text_file, words_json))
    if pdfa:
        from paperseal.documents.output.pdfa.conversion import convert

        with words.open("rb") as lines:
            convert(plain, words_file.page_lines(lines), pdf)
        plain.unlink()
    _verify(pdf, count)
    return catalog.holders_of_files if pdfa else set()


def _transcribed(pages: Iterable[SourcePage], text: TextIO, words: TextIO) -> Iterator[SourcePage]:
    """Passes the pages on, writing the text and the words of each."""
    words.write(words_file.OPENING)
    for number, source in enumerate(pages, 1):
        text.write(("\f" if number > 1 else "") + source.page.text.replace("\f", " "))
        words.write(words_file.page_line(number, source.page))
        yield source
    words.write(words_file.CLOSING)


def _write_pdf(writer: Writer, catalog: Catalog, pages: Iterable[SourcePage]) -> int:
    output = Output(writer, InvisibleFont(writer), catalog, writer.reserve())
    written: list[str] = []
    for number, run in groupby(_numbered_by_part(pages), lambda numbered: numbered[0]):
        sources = (source for _, source in run)
        first, start = next(sources), len(written)
        kind = media_type(first.path)
        with closing(PdfPart(output, first.path) if kind == PDF else PicturePart(output, first.path, kind)) as part:
            written += (part.add(source.index, source.page) for source in chain([first], sources))
            catalog.whole, catalog.info = {}, {}
            bookmarks = part.finish(alone=number == 1 and first.bookmark is None)
        if first.bookmark is not None:
            bookmarks = [Bookmark(string(first.bookmark), {"Dest": [written[start], "/Fit"]}, bookmarks)]
        catalog.bookmarks += bookmarks
        empty_caches()
    output.font.finish()
    writer.add({"Type": "/Pages", "Kids": written, "Count": len(written)}, at=output.page_tree)
    info = writer.add(catalog.info | {"Producer": "(paperseal)"})
    writer.finish({"Root": catalog.write(writer, output.page_tree), "Info": info})
    return len(written)


def _numbered_by_part(pages: Iterable[SourcePage]) -> Iterator[tuple[int, SourcePage]]:
    """A part ends with its input, or where one of its pages comes again: a file may be merged with itself."""
    number, path, seen = 0, None, set[int]()
    for source in pages:
        if source.path != path or source.bookmark is not None or source.index in seen:
            number, path, seen = number + 1, source.path, set()
        seen.add(source.index)
        yield number, source


def _verify(pdf: Path, count: int) -> None:
    with open_pdf(pdf) as document:
        objects = PdfObjects(document)
        found = sum(page.get("Type") == "/Page" for page in objects.leaves([objects.catalog.get("Pages")]))
        if not count or found != count or document.page_count != count or document.is_repaired:
            raise Failure(Reason.INTERNAL_ERROR)
