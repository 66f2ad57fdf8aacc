"""The many ways in which a PDF can hold a page."""

import io

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageOps

from paperseal.documents.output.preview import preview
from tests.samples import (
    LINES,
    SIZE,
    WORDS,
    add_object,
    bilevel,
    digital,
    displayed,
    encode,
    picture,
    rendered,
    scanned,
    word_boxes,
)


def drawn(content, **xobjects):
    """A page from its operators and its images, each as (dictionary entries, data)."""
    document = pymupdf.open()
    page = document.new_page(width=SIZE[0], height=SIZE[1])
    listed = "".join(
        f"/{name} {add_object(document, f'<</Subtype/Image{entries}>>', data)} 0 R"
        for name, (entries, data) in xobjects.items()
    )
    document.xref_set_key(page.xref, "Resources", f"<</XObject<<{listed}>>>>")
    page.set_contents(add_object(document, "<<>>", content))
    return document


def in_strips():
    document, image = pymupdf.open(), picture()
    page = document.new_page(width=SIZE[0], height=SIZE[1])
    for top in range(0, 600, 25):
        strip = encode(image.crop((0, top, 1000, top + 25)))
        page.insert_image((0, top * 0.36, 360, (top + 25) * 0.36), stream=strip, keep_proportion=False)
    return document


def as_stencil():
    paper = "/Width 50/Height 30/BitsPerComponent 8/ColorSpace/DeviceGray", b"\xf0" * 1500
    text = "/Width 1000/Height 600/ImageMask true", bilevel(picture()).tobytes()
    return drawn(b"360 0 0 216 0 0 cm /Paper Do /Text Do", Paper=paper, Text=text)


def in_a_soft_mask():
    document = drawn(
        b"360 0 0 216 0 0 cm /Ink Do", Ink=("/Width 5/Height 3/BitsPerComponent 8/ColorSpace/DeviceGray", bytes(15))
    )
    entries = "<</Subtype/Image/Width 1000/Height 600/BitsPerComponent 8/ColorSpace/DeviceGray>>"
    mask = add_object(document, entries, ImageOps.invert(picture()).tobytes())
    document.xref_set_key(document[0].get_images()[0][0], "SMask", f"{mask} 0 R")
    return document


def inverted_by_decode():
    entries = "/Width 1000/Height 600/BitsPerComponent 1/ColorSpace/DeviceGray/Decode[1 0]"
    return drawn(b"360 0 0 216 0 0 cm /Scan Do", Scan=(entries, bilevel(ImageOps.invert(picture())).tobytes()))


def as_jbig2():
    """One generic region, coded with MMR, which is Group 4."""
    fax = encode(bilevel(ImageOps.invert(picture())), "TIFF", compression="group4", strip_size=1 << 30)
    size = (1000).to_bytes(4) + (600).to_bytes(4)
    segments = [(48, size + bytes(11)), (38, size + bytes(9) + b"\1" + fax[8 : int.from_bytes(fax[4:8], "little")])]
    data = b"".join(
        n.to_bytes(4) + bytes([kind, 0, 1]) + len(body).to_bytes(4) + body for n, (kind, body) in enumerate(segments)
    )
    document = drawn(
        b"360 0 0 216 0 0 cm /Scan Do", Scan=("/Width 1000/Height 600/BitsPerComponent 1/ColorSpace/DeviceGray", b" ")
    )
    xref = document[0].get_images()[0][0]
    document.update_stream(xref, data, compress=False)
    document.xref_set_key(xref, "Filter", "/JBIG2Decode")
    return document


def as_outlines():
    return pymupdf.open(
        "pdf", pymupdf.open("svg", digital()[0].get_svg_image(text_as_path=True).encode()).convert_to_pdf()
    )


def in_a_form_xobject():
    document = pymupdf.open()
    document.new_page(width=SIZE[0], height=SIZE[1]).show_pdf_page(pymupdf.Rect(0, 0, *SIZE), scanned(picture()))
    return document


def as_a_pattern():
    document = drawn(b"/Pattern cs /P scn 0 0 360 216 re f")
    image = add_object(
        document,
        "<</Subtype/Image/Width 1000/Height 600/BitsPerComponent 8/ColorSpace/DeviceGray>>",
        picture().tobytes(),
    )
    entries = "/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 360 216]/XStep 360/YStep 216"
    entries += f"/Resources<</XObject<</I {image} 0 R>>>>"
    pattern = add_object(document, f"<<{entries}>>", b"360 0 0 216 0 0 cm /I Do")
    document.xref_set_key(document[0].xref, "Resources/Pattern", f"<</P {pattern} 0 R>>")
    return document


KINDS = {
    "jpeg": lambda: scanned(picture(), kind="JPEG"),
    "jpeg 2000": lambda: scanned(picture(), kind="JPEG2000"),
    "ccitt": lambda: pymupdf.open("pdf", encode(bilevel(picture()), "PDF", resolution=200)),
    "jbig2": as_jbig2,
    "strips": in_strips,
    "stencil": as_stencil,
    "soft mask": in_a_soft_mask,
    "inverted": inverted_by_decode,
    "outlines": as_outlines,
    "form xobject": in_a_form_xobject,
    "pattern": as_a_pattern,
    "a point a pixel": lambda: scanned(picture(), dpi=72),
    "owner password": lambda: scanned(picture()).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="a"),
    "object streams": lambda: scanned(picture()).tobytes(use_objstms=True, deflate=True),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_and_left_as_it_was(desk, kind):
    sources = desk.read(KINDS[kind]())
    result = desk.assemble(sources)
    assert result.found == WORDS
    assert not result.needs_review
    assert np.array_equal(displayed(result.pdf), displayed(sources[0].path))
    before, after = pymupdf.open(sources[0].path, filetype="pdf"), pymupdf.open(result.pdf)
    stored = [
        [document.xref_stream_raw(image[0]) for image in document[0].get_images()] for document in (before, after)
    ]
    assert sorted(stored[0]) == sorted(stored[1])


@pytest.mark.parametrize("rotate", [0, 90, 180, 270, -90])
@pytest.mark.parametrize("stored", [0, 90])
def test_rotation_with_offset_boxes(desk, rotate, stored):
    image = picture().rotate(stored, expand=True)
    width, height = SIZE[::-1] if stored else SIZE
    entries = f"/Width {image.width}/Height {image.height}/BitsPerComponent 8/ColorSpace/DeviceGray"
    # The content leaves its graphics state changed, as many scanners' does.
    document = drawn(f"{width} 0 0 {height} 70 -20 cm /Scan Do".encode(), Scan=(entries, image.tobytes()))
    boxes = {"MediaBox": "[50 -60 600 600]", "CropBox": f"[70 -20 {70 + width} {height - 20}]", "Rotate": str(rotate)}
    for key, value in boxes.items():
        document.xref_set_key(document[0].xref, key, value)
    result = desk.process(document)
    assert result.page.turn == (stored - rotate) % 360
    assert word_boxes(result.pdf)["Referral"] == pytest.approx((36, 41, 78, 51), abs=3)


def test_user_unit(desk):
    document = scanned(picture())
    document.xref_set_key(document[0].xref, "UserUnit", "2")
    result = desk.process(document)
    assert result.page.width == 720
    with pymupdf.open(result.pdf) as output:
        assert tuple(output[0].search_for("Referral")[0]) == pytest.approx((72, 82, 156, 102), abs=6)


@pytest.mark.parametrize("ocr", [True, False])
def test_digital_text_is_not_recognised_again(desk, ocr):
    document = digital()
    document[0].draw_rect((20, 20, 340, 60), color=0)
    document[0].draw_rect((20, 150, 340, 180), fill=0.9, color=None)
    result = desk.process(document, ocr=ocr)
    assert result.found == result.text.split() == WORDS
    assert (result.page.engine, result.page.confidence) == (None, 100)
    assert {word.source for word in result.page.words} == {"digital"}


def test_without_ocr_a_scan_has_no_words_and_is_not_blank(desk):
    page = desk.process(scanned(picture()), ocr=False).page
    assert (page.words, page.blank, page.unread, page.engine) == ((), False, False, None)


def test_digital_scanned_and_empty_pages_in_one_file(desk):
    document = digital(["Cover letter"])
    document.insert_pdf(scanned(picture()))
    document.new_page()
    result = desk.process(document)
    assert [(page.engine is not None, page.blank) for page in result.pages] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    assert result.found == ["Cover", "letter", *WORDS]


def test_a_stamp_does_not_hide_the_scan_beneath_it(either_desk):
    document = scanned(picture())
    document[0].insert_text((10, 15), "Received by fax", fontsize=8)
    document[0].insert_text((40, 110), "COPY", fontsize=80, fill_opacity=0.3)
    result = either_desk.process(document)
    assert sorted(result.text.split()) == sorted([*WORDS, "Received", "by", "fax", "COPY"])
    assert set(WORDS) <= set(result.found)


def test_a_picture_pasted_into_a_digital_page(either_desk):
    document = digital(["Notes typed above the picture"] * 12, size=(612, 792))
    document[0].insert_image((100, 400, 460, 616), stream=encode(picture()))
    result = either_desk.process(document)
    assert result.found[-len(WORDS) :] == result.text.split()[-len(WORDS) :] == WORDS
    assert not result.needs_review


def test_a_logo_and_a_signature_do_not_stop_a_digital_letter(either_desk):
    art = Image.new("L", (400, 200), 255)
    ImageDraw.Draw(art).ellipse((10, 10, 150, 150), fill=90)
    ImageDraw.Draw(art).line([(170 + 9 * step, 100 + step * 37 % 60) for step in range(24)], fill=0, width=3)
    document = digital()
    document[0].insert_image((200, 140, 340, 210), stream=encode(art))
    result = either_desk.process(document)
    assert result.found == WORDS
    assert not result.needs_review


def with_old_layer(kind):
    old = ["qzx wrong layer"] * 3
    if kind == "under the scan":
        document = digital(old)
        document[0].insert_image(document[0].rect, stream=encode(picture()))
        return document
    document = scanned(picture())
    if kind == "in a form xobject":
        document[0].show_pdf_page(document[0].rect, digital(old, render_mode=3))
    else:
        document[0].insert_text((36, 50), old, **({"render_mode": 3} if kind == "invisible" else {"fill_opacity": 0}))
    return document


@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize("kind", ["invisible", "transparent", "in a form xobject", "under the scan"])
def test_an_old_text_layer_is_replaced(desk, kind, rotate):
    document = with_old_layer(kind)
    document[0].insert_text((200, 200), "Stamped", fontname="tiro")
    document[0].add_redact_annot((195, 185, 260, 205), cross_out=False)  # Proposed, and not ours to apply.
    document[0].set_rotation(rotate)
    result = desk.process(document)
    assert result.found == [*WORDS, "Stamped"]
    document[0].set_rotation(0)
    assert np.array_equal(displayed(result.pdf), displayed(desk.save(document)))


def test_an_old_text_layer_is_kept_without_ocr(desk):
    result = desk.process(with_old_layer("invisible"), ocr=False)
    assert result.found == result.text.split() == ["qzx", "wrong", "layer"] * 3


def test_stray_signs_from_an_earlier_pass_leave_a_sheet_blank(desk):
    document = scanned(picture([""]))
    document[0].insert_text((36, 50), "~ . i", render_mode=3)
    assert desk.process(document).page.blank


def test_typed_text_does_not_vouch_for_a_bad_scan_pasted_under_it(either_desk):
    document = digital(["Notes typed above the picture of the letter"] * 20, size=(612, 792))
    document[0].insert_image((100, 520, 460, 736), stream=encode(picture(dpi=32).resize((1000, 600))))
    assert either_desk.process(document).needs_review


def test_our_own_output_is_not_doubled(desk):
    assert desk.process(desk.process(scanned(picture())).pdf.read_bytes()).found == WORDS


def test_text_under_a_transparent_watermark_stays_digital(desk):
    document = digital()
    document[0].insert_image(document[0].rect, stream=encode(Image.new("RGBA", (360, 216), (200, 0, 0, 20))))
    result = desk.process(document)
    assert result.found == WORDS
    assert {word.source for word in result.page.words} == {"digital"}


@pytest.mark.parametrize("target", [None, "<E000>", "<0001>"])
def test_a_font_with_no_usable_unicode_map_is_recognised(desk, target):
    document = digital(["Typed heading"], origin=(36, 25))
    xref = document[0].insert_font("Embedded", fontbuffer=pymupdf.Font("tiro").buffer)
    document[0].insert_text((36, 60), LINES, fontname="Embedded", fontsize=12, lineheight=1.8)
    ranges = f"1 begincodespacerange <0000> <FFFF> endcodespacerange 1 beginbfrange <0000> <00FF> {target} endbfrange"
    cmap = f"{add_object(document, '<<>>', f'begincmap {ranges} endcmap'.encode())} 0 R" if target else "null"
    document.xref_set_key(xref, "ToUnicode", cmap)
    result = desk.process(document)
    assert result.text.split() == ["Typed", "heading", *WORDS]
    assert set(WORDS) <= set(result.found)


def test_the_preview_shows_the_page_as_the_output_does(desk):
    sideways = picture().rotate(90, expand=True)
    for document in (scanned(sideways), encode(sideways)):
        (source,) = desk.read(document)
        shown = Image.open(io.BytesIO(preview(source.path, 0, source.page)))
        assert (shown.format, shown.size) == ("JPEG", (1600, 960))
        expected = rendered(digital(), dpi=20)
        assert np.corrcoef(np.ravel(shown.convert("L").resize(expected.size)), np.ravel(expected))[0, 1] > 0.7


@pytest.mark.parametrize("font_file", [None, b"not a font"])
def test_a_page_reads_the_same_whichever_pages_came_before_it(desk, font_file):
    document, font = pymupdf.open(), pymupdf.Font("tiro").buffer
    for _ in range(3):
        page = document.new_page()
        page.insert_font("own", fontbuffer=font)
        page.insert_text((72, 100), "The same words on every page", fontname="own")
    if font_file:
        (number,) = (n for n in range(1, document.xref_length()) if document.xref_stream(n) == font)
        document.update_stream(number, font_file)
    first, *later = (source.page for source in desk.read(document))
    assert later == [first, first]
