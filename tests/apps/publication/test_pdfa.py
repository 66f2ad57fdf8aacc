"""A PDF/A output looks and reads as the plain one does. tests/production/test_verapdf.py checks that it conforms."""

import pymupdf
import pytest
from PIL import Image, ImageChops

from tests.harness import pdftotext
from tests.pdfa_samples import AFRESH, KEPT, outputs_of
from tests.samples import pdf_text


def look(page, size):
    pixmap = page.get_pixmap(dpi=144)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples).resize(size, Image.Resampling.BOX)


def images(pdf, page):
    return [pdf.xref_stream_raw(number) for number, *_ in pdf[page].get_images()]


@pytest.mark.parametrize("name", KEPT | AFRESH)
def test_only_a_page_that_cannot_conform_is_drawn_afresh_and_each_looks_and_reads_the_same(name, tmp_path):
    plain, archival = outputs_of(name, tmp_path)
    with pymupdf.open(plain) as before, pymupdf.open(archival) as after:
        for old, new in zip(before, after, strict=True):
            size = int(old.rect.width / 6), int(old.rect.height / 6)
            assert ImageChops.difference(look(old, size), look(new, size)).convert("L").getextrema()[1] < 40
        if name in AFRESH:
            assert [len(images(after, page)) for page in range(len(after))] == [0] * (len(after) - 1) + [1]
        elif name != "lzw":
            assert images(after, 0) == images(before, 0)
    # Poppler reads a Chinese font that is not embedded only with its optional data.
    unshown = {"王小明"} if name == "chinese_font_that_is_not_embedded" else set()
    assert set(pdf_text(archival).split()) == set(pdftotext(plain).split()) | unshown
    first = archival.read_bytes()
    assert b"pdfaid" in first and b"pdfaid" not in plain.read_bytes()
    assert outputs_of(name, tmp_path)[1].read_bytes() == first


def test_what_the_standard_allows_is_kept(tmp_path):
    with pymupdf.open(outputs_of("embedded_fonts", tmp_path)[1]) as pdf:
        assert sorted(kind for _, _, kind, *_ in pdf[0].get_fonts()) == ["TrueType", "Type0", "Type3"]
    with pymupdf.open(outputs_of("fields_comments_scripts_and_attachments", tmp_path)[1]) as pdf:
        assert [link.get("uri") for link in pdf[0].get_links()] == ["https://example.org/"]
        assert sorted(each.type[1] for each in pdf[0].annots()) == ["Square", "Stamp", "Stamp", "Stamp", "Text"]
    with pymupdf.open(outputs_of("layers_bookmarks_and_metadata", tmp_path)[1]) as pdf:
        assert (pdf.metadata["title"], [title for _, title, _ in pdf.get_toc()]) == ("Zoë <&>", ["Start", "Run"])
