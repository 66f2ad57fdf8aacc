"""Files with what PDF/A forbids or is strict about, each with the word "Marigold" where it has text."""

import io
import random

import pymupdf
from PIL import Image, ImageCms

from paperseal.documents.inputs.inspection import inspect
from paperseal.documents.output.assembly import SourcePage, assemble
from paperseal.documents.reading.reader import Reader

KEPT, AFRESH = {}, {}
# Made once, as a profile holds the second in which it was made.
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TEXT = b"BT /F 18 Tf 20 150 Td (Marigold) Tj ET "
HELVETICA = "/F <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"


def kept(make):
    KEPT[make.__name__] = make


def afresh(make):
    AFRESH[make.__name__] = make


def picture(mode, kind, **options):
    grain = Image.frombytes("RGB", (12, 8), random.Random(1).randbytes(288)).resize((240, 160))
    grain.convert(mode).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def add(pdf, source, stream=None):
    pdf.update_object(number := pdf.get_new_xref(), source)
    if stream is not None:
        pdf.update_stream(number, stream, compress=False)
        pdf.update_object(number, source.removesuffix(">>") + f"/Length {len(stream)}>>")
    return f"{number} 0 R"


def drawn(content=b"", resources="", pdf=None, fonts=HELVETICA, size=(300, 200), **entries):
    pdf = pymupdf.open() if pdf is None else pdf
    page = pdf.new_page(width=size[0], height=size[1])
    entries |= {"Contents": add(pdf, "<<>>", TEXT + content), "Resources": f"<</Font<<{fonts}>>{resources}>>"}
    for key, value in entries.items():
        pdf.xref_set_key(page.xref, key, value)
    return pdf


def with_image(entries, data, size="/Width 240/Height 160"):
    pdf = pymupdf.open()
    image = add(pdf, f"<</Type/XObject/Subtype/Image{size}/BitsPerComponent 8{entries}>>", data)
    return drawn(b"q 120 0 0 80 20 20 cm /I Do Q", f"/XObject<</I {image}>>", pdf)


def spot(name, red):
    return f"/ColorSpace<</S[/Separation/{name}/DeviceRGB<</FunctionType 2/Domain[0 1]/N 1/C0[1 1 1]/C1[{red} 0 0]>>]>>"


for _mode, _kind in [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("1", "TIFF"), ("CMYK", "TIFF"), ("P", "BMP")]:
    KEPT[f"{_mode}_{_kind}"] = lambda mode=_mode, kind=_kind: picture(mode, kind)


@kept
def unfit_profile():
    return picture("RGB", "JPEG", icc_profile=SRGB.replace(b"mntr", b"link"))


@kept
def scan_with_a_stamp_in_a_font_that_is_not_embedded():
    return with_image("/ColorSpace/DeviceCMYK/Filter/DCTDecode/Interpolate true/Intent/Odd", picture("CMYK", "JPEG"))


@kept
def jpeg_2000():
    return with_image("/Filter/JPXDecode", picture("RGB", "JPEG2000"))


@kept
def lzw():
    # The example in ISO 32000-1, 7.4.4.2.
    return with_image(
        "/ColorSpace/DeviceGray/Filter/LZWDecode", bytes.fromhex("800B6050220C0C8501"), "/Width 5/Height 2"
    )


@kept
def embedded_fonts():
    pdf = drawn()
    for y, (name, simple) in enumerate([("tiro", False), ("cjk", True)]):
        pdf[0].insert_font(f"E{y}", fontbuffer=pymupdf.Font(name).buffer, set_simple=simple)
        pdf[0].insert_text((20, 80 + 30 * y), "Embedded", fontname=f"E{y}", fontsize=16)
    pdf.subset_fonts()
    return pdf


@kept
def font_with_other_widths_and_a_garbled_name():
    widths = "/FirstChar 32/LastChar 126/Widths[" + "610 " * 95 + "]"
    return drawn(fonts=f"/F<</Type/Font/Subtype/TrueType/BaseFont/#BA#DA#CC#E5/Encoding/WinAnsiEncoding{widths}>>")


@kept
def printers_colours_and_settings():
    pdf = pymupdf.open()
    borrower = add(pdf, "<</Subtype/Form/BBox[0 0 300 200]>>", b"/G gs 100 20 50 50 re f /S cs 1 sc 160 20 50 50 re f")
    state = "/ExtGState<</G<</ca .5/BM/Multiply/OP true/OPM 1/TR/Identity/HT<</HalftoneType 6>>>>>>"
    inline = b"q 20 0 0 20 240 20 cm BI /W 1/H 1/BPC 8/CS/CMYK ID abcd EI Q"
    return drawn(
        b"0 1 1 0 k 20 20 50 50 re f /X Do " + inline, f"{state}{spot('Gold', 1)}/XObject<</X {borrower}>>", pdf
    )


@kept
def fields_comments_scripts_and_attachments():
    pdf = drawn(AA="<</O<</S/JavaScript/JS(go)>>>>")
    page = pdf[0]
    for top, kind, value in [
        (70, pymupdf.PDF_WIDGET_TYPE_TEXT, "Okonkwo"),
        (100, pymupdf.PDF_WIDGET_TYPE_CHECKBOX, True),
    ]:
        field = pymupdf.Widget()
        field.rect, field.field_name, field.field_type = pymupdf.Rect(20, top, 120, top + 20), f"f{top}", kind
        field.field_value, field.script_focus = value, "go()"
        page.add_widget(field)
    pdf.xref_set_key(page.first_widget.xref, "AP", "null")
    page.add_text_annot((200, 20), "x" * 40_000).set_popup((200, 40, 280, 80))
    page.add_rect_annot((150, 100, 200, 150)).set_flags(0)
    page.add_circle_annot((210, 100, 260, 150)).set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    page.add_file_annot((250, 20), b"notes", "notes.txt")
    page.insert_link({"kind": pymupdf.LINK_URI, "from": pymupdf.Rect(0, 0, 9, 9), "uri": "https://example.org/"})
    page.insert_link({"kind": pymupdf.LINK_LAUNCH, "from": pymupdf.Rect(9, 9, 19, 19), "file": "a.exe"})
    pdf.embfile_add("sheet.csv", b"a,b")
    return pdf


@kept
def layers_bookmarks_and_metadata():
    pdf = drawn()
    pdf[0].insert_text((20, 120), "Unseen", oc=pdf.add_ocg("Draft", on=False))
    pdf.set_toc([[1, "Start", 1], [1, "Run", 1]])
    pdf.xref_set_key(pdf.get_outline_xrefs()[1], "A", "<</S/JavaScript/JS(go)>>")
    pdf.set_metadata({"title": "Zoë <&>\t", "author": "A, B"})
    pdf.set_xml_metadata("<not xmp")
    return pdf


@afresh
def unknown_operator():
    return drawn(b"BX 1 odd EX", Rotate="90")


@afresh
def deep_nesting():
    return drawn(b"q " * 30 + b"20 20 50 50 re f " + b"Q " * 30)


@afresh
def transfer_function():
    return drawn(b"/G gs 20 20 50 50 re f", "/ExtGState<</G<</TR<</FunctionType 2/Domain[0 1]/N 2>>>>>>")


@afresh
def stroked_text_in_a_font_that_is_not_embedded():
    return drawn(b"BT 1 Tr /F 40 Tf 20 50 Td (Big) Tj ET")


@afresh
def chinese_font_that_is_not_embedded():
    pdf = drawn()
    pdf[0].insert_text((20, 120), "王小明", fontname="china-s", fontsize=20)
    return pdf


@afresh
def two_colours_of_one_name():
    return drawn(
        b"/S cs 1 sc 20 20 50 50 re f", spot("Gold", 0.5), drawn(b"/S cs 1 sc 9 9 50 50 re f", spot("Gold", 1))
    )


@afresh
def banner():
    return drawn(size=(15_000, 200))


def outputs_of(name, folder):
    """The sample's output, and the same as PDF/A."""
    made = (KEPT | AFRESH)[name]()
    (source := folder / name).write_bytes(made if isinstance(made, bytes) else made.tobytes())
    reader, limit = Reader(), 10**8
    options = {"profile": "fast", "languages": ("eng",), "ocr": False, "find_separators": False, "max_pixels": limit}
    indexes = range(inspect(source, max_pages=9, max_pixels=limit).pages)
    pages = [SourcePage(source, index, reader.read(source, index, **options), None) for index in indexes]
    plain, archival = folder / f"{name}.pdf", folder / f"{name}.a.pdf"
    for pdf in (plain, archival):
        assemble(pages, pdf=pdf, text=folder / "text", words=folder / "words", pdfa=pdf == archival)
    return plain, archival
