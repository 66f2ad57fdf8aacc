import io
import struct
import zipfile
import zlib

import pillow_heif
import pymupdf
import pytest
from PIL import Image

from paperseal.core.reasons import Failure, Reason
from tests.samples import add_object, digital, encode, filled_form, noisy, picture, scanned, signed_scan

pillow_heif.register_heif_opener()
SMALL = noisy(picture(dpi=50), 10)
TYPES = {"PNG": "png", "JPEG": "jpeg", "TIFF": "tiff", "WEBP": "webp", "BMP": "bmp", "HEIF": "heic"}


def refusal(action, *arguments, **options):
    with pytest.raises(Failure) as caught:
        action(*arguments, **options)
    return caught.value.reason


def tiff(pages):
    return encode(SMALL, "TIFF", save_all=True, append_images=[SMALL] * (pages - 1), compression="tiff_lzw")


def with_catalog(key, value):
    document = digital()
    document.xref_set_key(document.pdf_catalog(), key, value)
    return document


def zipped_pdf():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.pdf", digital().tobytes())
    return buffer.getvalue()


@pytest.mark.parametrize("kind", TYPES)
def test_type_comes_from_the_bytes(desk, kind):
    found = desk.inspect(encode(SMALL, kind))
    assert (found.media_type, found.pages, found.signed) == (f"image/{TYPES[kind]}", 1, False)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("share", [0.5, 0.95])
def test_an_image_that_is_cut_short(desk, kind, share):
    data = encode(SMALL, kind)
    assert refusal(desk.inspect, data[: int(len(data) * share)]) is Reason.TRUNCATED


@pytest.mark.parametrize("share", [0.3, 0.5, 0.67, 0.9])
@pytest.mark.parametrize("make", [lambda: tiff(3), lambda: scanned(SMALL, SMALL.rotate(1), SMALL.rotate(2)).tobytes()])
def test_later_pages_that_were_cut_off(desk, make, share):
    data = make()
    assert refusal(desk.inspect, data[: int(len(data) * share)]) is Reason.TRUNCATED


def test_an_update_that_was_cut_off(desk):
    data = digital().tobytes() + b"\n9 0 obj\n<</Type/Page/Parent 2 0 R"
    assert refusal(desk.inspect, data) is Reason.TRUNCATED


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"", Reason.EMPTY_FILE),
        (lambda: b"<html><body>Sign in to see report.pdf</body></html>", Reason.NOT_A_DOCUMENT),
        (lambda: b"BMW service invoice, plain text", Reason.NOT_A_DOCUMENT),
        (zipped_pdf, Reason.NOT_A_DOCUMENT),
        (lambda: encode(SMALL, "GIF"), Reason.UNSUPPORTED_CONTENT),
        (lambda: digital().tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="a"), Reason.ENCRYPTED),
        (lambda: with_catalog("Collection", "<</View/D>>"), Reason.UNSUPPORTED_CONTENT),
        (lambda: with_catalog("AcroForm", "<</XFA[(template)()]/Fields[]>>"), Reason.UNSUPPORTED_CONTENT),
        (lambda: b"%PDF-1.4\nnothing else\n%%EOF\n", Reason.INVALID_DOCUMENT),
        (lambda: scanned(SMALL, SMALL).tobytes().replace(b"/Count 2", b"/Count 1"), Reason.INVALID_DOCUMENT),
        (lambda: digital().tobytes().replace(b"/Contents[", b"/Contents[99"), Reason.INVALID_DOCUMENT),
    ],
)
def test_refusals(desk, make, reason):
    assert refusal(desk.inspect, make()) is reason


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"Content-Type: application/pdf\r\n\r\n" + data,
        lambda data: data + bytes(20_000),
        lambda data: data.replace(b"\n", b"\n%moved\n", 1),
        lambda data: data[: data.rindex(b"%%EOF")],
    ],
    ids=["junk before", "padding after", "stale offsets", "no end marker"],
)
def test_an_untidy_pdf_that_is_whole(desk, change):
    assert "Referral" in desk.process(change(digital().tobytes())).found


def test_a_static_xfa_form_is_read_from_its_fields(desk):
    document = filled_form(name="Marlowe")
    document.xref_set_key(document.pdf_catalog(), "AcroForm/XFA", "[(template)()]")
    assert "Marlowe" in desk.process(document).found


@pytest.mark.parametrize("make", [lambda: tiff(3), lambda: scanned(SMALL, SMALL, SMALL)])
def test_page_limit(desk, make):
    assert desk.inspect(make(), max_pages=3).pages == 3
    assert refusal(desk.inspect, make(), max_pages=2) is Reason.TOO_MANY_PAGES


def test_pixel_limit_needs_no_decoding(desk):
    data = bytearray(encode(Image.new("L", (8, 8))))
    data[16:24] = struct.pack(">2I", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    assert refusal(desk.inspect, bytes(data)) is Reason.TOO_MANY_PIXELS
    document = scanned(SMALL)
    document.xref_set_key(document[0].get_images()[0][0], "Height", "900000")
    assert refusal(desk.inspect, document) is Reason.TOO_MANY_PIXELS


def test_the_reader_holds_inline_images_to_the_pixel_limit(desk):
    document = digital()
    content = b"300 0 0 200 0 0 cm BI /W 400 /H 400 /BPC 8 /CS /G ID " + bytes(160_000) + b" EI"
    document[0].set_contents(add_object(document, "<<>>", content))
    assert refusal(desk.read, document, max_pixels=100_000) is Reason.TOO_MANY_PIXELS


def test_signatures_are_reported(desk):
    assert desk.inspect(signed_scan()).signed
    assert not desk.inspect(filled_form(name="Marlowe")).signed


def damaged_scan(data, coding):
    document = scanned(SMALL)
    xref = document[0].get_images()[0][0]
    document.update_stream(xref, data, compress=False)
    document.xref_set_key(xref, "Filter", coding)
    return document


@pytest.mark.parametrize("ocr", [True, False])
@pytest.mark.parametrize(
    ("data", "coding"),
    [
        (encode(SMALL, "JPEG")[:2000], "/DCTDecode"),
        (b"not a picture", "/DCTDecode"),
        (zlib.compress(SMALL.tobytes())[:500], "/FlateDecode"),
        (b"not a picture", "/FlateDecode"),
        (b"not a picture" * 9, "/JPXDecode"),
        (b"not a picture" * 9, "/JBIG2Decode"),
        (b"\0" * 99, "/CCITTFaxDecode"),
        (SMALL.tobytes(), "/VendorDecode"),
        (b"", "null"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_scan_that_cannot_be_decoded_is_never_blank(desk, data, coding, ocr):
    assert refusal(desk.read, damaged_scan(data, coding), ocr=ocr) is Reason.INVALID_DOCUMENT


@pytest.mark.parametrize("remains", ["null", "<</Subtype/Imagf>>"])
def test_a_scan_whose_image_is_missing_is_never_blank(desk, remains):
    document = scanned(SMALL)
    document.update_object(document[0].get_images()[0][0], remains)
    assert refusal(desk.read, document) is Reason.INVALID_DOCUMENT


def test_damaged_page_content_is_never_blank(desk):
    document = digital()
    (xref,) = document[0].get_contents()
    document.update_stream(xref, b"not compressed at all", compress=False)
    document.xref_set_key(xref, "Filter", "/FlateDecode")
    assert refusal(desk.read, document) is Reason.INVALID_DOCUMENT


def test_a_damaged_image_file_is_never_blank(desk):
    data = encode(SMALL)
    assert refusal(desk.read, data[:100] + bytes(3000) + data[3100:]) is Reason.INVALID_DOCUMENT
