"""Where the documents of a merged PDF begin."""

from pathlib import Path

from paperseal.documents.inputs.media import PDF, media_type
from paperseal.documents.pdf.opening import open_pdf, parsing


def bookmarked_pages(path: Path) -> list[int]:
    """The pages, counted from 0, to which its outermost bookmarks lead."""
    if media_type(path) != PDF:
        return []
    with open_pdf(path) as document, parsing():
        entries = [(level, page - 1) for level, _, page in document.get_toc()]
        pages = range(document.page_count)
    # Some programs put all the merged files under one heading.
    outermost = [page for level, page in entries if level == 1]
    if len(outermost) == 1 and outermost[0] <= 0:
        outermost += [page for level, page in entries if level == 2]
    return sorted({page for page in outermost if page in pages})
