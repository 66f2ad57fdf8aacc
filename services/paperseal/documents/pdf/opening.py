"""Opens PDFs, and turns what MuPDF has to say about them into refusals."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import pymupdf

from paperseal.core.reasons import Failure, Reason

T = TypeVar("T")

# MuPDF's messages can quote the document.
pymupdf.TOOLS.mupdf_display_errors(False)
pymupdf.TOOLS.mupdf_display_warnings(False)

# MuPDF draws what it can of a damaged page and only warns. These warnings mean that something was left out.
_CONTENT_LOST = re.compile(
    r"truncated image|premature end|read error|cannot (load|decode|find|draw) (\w+ )?(image|xobject)"
    r"|ignoring.*(image|xobject)"
    r"|zlib error|jpeg error|corrupt jpeg data: (bad|found marker)|jbig2dec error|cannot decode jbig2|openjpeg error"
    r"|failed to (read|decode) jpx|content stream is not a stream|too many syntax errors|unknown filter"
    r"|image (width|height) is zero|no xobject subtype|faxd|in lzw decode",
    re.IGNORECASE,
)
_NO_MEMORY = re.compile(r"(m|c|re)alloc.*failed|out of memory")


@contextmanager
def parsing() -> Iterator[None]:
    pymupdf.TOOLS.reset_mupdf_warnings()
    try:
        yield
    except (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase) as error:
        raise Failure(Reason.OUT_OF_MEMORY if _NO_MEMORY.search(str(error)) else Reason.INVALID_DOCUMENT) from None


def require_nothing_lost() -> bool:
    """Call inside `parsing`, after a page has been run. Returns whether it had lesser faults, as many good pages do."""
    warnings = pymupdf.TOOLS.mupdf_warnings(reset=False)
    if _NO_MEMORY.search(warnings):
        raise Failure(Reason.OUT_OF_MEMORY)
    if _CONTENT_LOST.search(warnings):
        raise Failure(Reason.INVALID_DOCUMENT)
    return "page may not be correct" in warnings


def has_warned() -> bool:
    """Since `parsing` began. MuPDF does not warn again of what it finds in its caches."""
    return bool(pymupdf.TOOLS.mupdf_warnings(reset=False))


def forgiving_empty_streams(document: pymupdf.Document, run_page: Callable[[], T]) -> T:
    """A stream of no bytes is empty whatever its filter, but MuPDF reports it as it does one that was cut short."""
    try:
        return run_page()
    except Failure as failure:
        if failure.reason is not Reason.INVALID_DOCUMENT:
            raise
        empty = [number for number in range(1, document.xref_length()) if _is_empty_but_filtered(document, number)]
        if not empty:
            raise
    for number in empty:
        document.xref_set_key(number, "Filter", "null")
    empty_caches()
    pymupdf.TOOLS.reset_mupdf_warnings()
    return run_page()


def _is_empty_but_filtered(document: pymupdf.Document, number: int) -> bool:
    if not document.xref_is_stream(number) or document.xref_get_key(number, "Filter")[0] == "null":
        return False
    is_image = document.xref_get_key(number, "Subtype")[1] == "/Image"
    return not is_image and not (document.xref_stream_raw(number) or b"").strip()


def open_pdf(path: Path) -> pymupdf.Document:
    path.stat()  # A missing file is our fault, not the document's.
    with parsing():
        document = pymupdf.open(path, filetype="pdf")
    if document.needs_pass or not document.is_pdf:
        reason = Reason.ENCRYPTED if document.needs_pass else Reason.NOT_A_DOCUMENT
        document.close()
        raise Failure(reason)
    return document


def empty_caches() -> None:
    """MuPDF would keep 256 MB of decoded images that are never wanted again."""
    pymupdf.TOOLS.store_shrink(100)
