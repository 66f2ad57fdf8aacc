import struct

import numpy as np
import pillow_heif
import pymupdf
import pytest
from PIL import Image, ImageOps, TiffImagePlugin

from tests.samples import SIZE, WORDS, bilevel, displayed, encode, picture

pillow_heif.register_heif_opener()
PAGE = picture()
DPI = {"dpi": (200, 200)}
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def deep(most):
    return Image.fromarray((np.asarray(PAGE) / 255 * most * 0.8 + most * 0.15).astype(np.uint16))


def ink_on_nothing(colour):
    image = Image.new("RGBA", PAGE.size, colour)
    image.putalpha(ImageOps.invert(PAGE))
    return image


def tiled_tiff():
    """Pillow does not write tiles."""
    corners = [(x, y) for y in range(0, PAGE.height, 256) for x in range(0, PAGE.width, 256)]
    tiles = b"".join(PAGE.crop((x, y, x + 256, y + 256)).tobytes() for x, y in corners)
    count, lists = len(corners), 8 + len(tiles)
    tags = [(256, 1, PAGE.width), (257, 1, PAGE.height), (258, 1, 8), (259, 1, 1), (262, 1, 1), (322, 1, 256)]
    tags += [(323, 1, 256), (324, count, lists), (325, count, lists + 4 * count)]
    places = struct.pack(f"<{2 * count}I", *range(8, lists, 65536), *[65536] * count)
    directory = struct.pack("<H", len(tags)) + b"".join(
        struct.pack("<2H2I", tag, 4, n, value) for tag, n, value in tags
    )
    return b"II*\0" + struct.pack("<I", lists + len(places)) + tiles + places + directory + bytes(4)


def looks_like(result, expected):
    shown = displayed(result.pdf).resize((90, 54), Image.Resampling.BOX)
    return np.corrcoef(np.ravel(shown), np.ravel(expected.resize((90, 54), Image.Resampling.BOX)))[0, 1] > 0.85


KINDS = {
    "grey jpeg": lambda: encode(PAGE, "JPEG", **DPI),
    "progressive jpeg": lambda: encode(PAGE.convert("RGB"), "JPEG", progressive=True),
    "cmyk jpeg": lambda: encode(PAGE.convert("CMYK"), "JPEG"),
    "mpo": lambda: encode(PAGE.convert("RGB"), "MPO", save_all=True, append_images=[Image.new("RGB", (64, 64))]),
    "palette png": lambda: encode(PAGE.convert("RGB").quantize(16)),
    "bilevel png": lambda: encode(bilevel(PAGE)),
    "16-bit png": lambda: encode(deep(65535)),
    "12 bits in 16": lambda: encode(deep(4095), "TIFF"),
    "float tiff": lambda: encode(Image.fromarray(np.asarray(PAGE, np.float32) / 255), "TIFF"),
    "black on transparent": lambda: encode(ink_on_nothing("black")),
    "white on transparent": lambda: encode(ink_on_nothing("white")),
    "packbits tiff": lambda: encode(bilevel(PAGE), "TIFF", compression="packbits"),
    "group 4 tiff": lambda: encode(bilevel(PAGE), "TIFF", compression="group4"),
    "white is zero": lambda: encode(bilevel(PAGE), "TIFF", compression="group3", tiffinfo={262: 0}),
    "jpeg in tiff": lambda: encode(PAGE.convert("RGB"), "TIFF", compression="jpeg"),
    "ycbcr jpeg in tiff": lambda: encode(PAGE.convert("YCbCr"), "TIFF", compression="jpeg"),
    "cmyk tiff": lambda: encode(PAGE.convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "big tiff": lambda: encode(PAGE, "TIFF", big_tiff=True),
    "tiled tiff": tiled_tiff,
    "webp": lambda: encode(PAGE, "WEBP"),
    "bmp": lambda: encode(PAGE, "BMP"),
    "heic": lambda: encode(PAGE.convert("RGB"), "HEIF", quality=70, enc_params={"preset": "ultrafast"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_and_looks_the_same(desk, kind):
    result = desk.process(KINDS[kind]())
    assert result.found == WORDS
    assert not result.needs_review
    assert looks_like(result, ImageOps.invert(PAGE) if kind == "white on transparent" else PAGE)


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize(
    ("kind", "options"),
    [("JPEG", {}), ("PNG", {}), ("WEBP", {}), ("TIFF", {}), ("TIFF", {"compression": "jpeg"})],
    ids=["jpeg", "png", "webp", "tiff", "jpeg in tiff"],
)
def test_orientation_tags_are_applied_once(desk, kind, options, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encode(PAGE.transpose(STORED_AS[orientation]), kind, exif=exif, **options)
    result = desk.process(data, ocr=orientation == 6)
    assert result.page.width > result.page.height
    assert result.page.turn == 0
    assert result.found == (WORDS if orientation == 6 else [])
    assert looks_like(result, PAGE)


def test_a_fax_is_not_squashed(either_desk):
    fax = bilevel(picture(dpi=204).resize((1020, 294), Image.Resampling.BOX))
    result = either_desk.process(encode(fax, "TIFF", compression="group3", dpi=(204, 98)))
    assert (result.page.width, result.page.height) == SIZE
    assert len(set(result.found) & set(WORDS)) >= len(set(WORDS)) - 2


def test_tiff_pages_each_have_their_own_size_and_a_thumbnail_is_no_page(desk, tmp_path):
    frames = [
        (bilevel(PAGE), {"dpi": (200, 200), "compression": "group4"}),
        (PAGE.resize((100, 60)), {"tiffinfo": {254: 1}}),
        (picture(["Second sheet of the packet"], dpi=300).convert("RGB"), {"dpi": (300, 300)}),
        (picture(["Third sheet of the packet"]).quantize(8), {"dpi": (200, 200)}),
    ]
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "made.tif", new=True) as file:
        for image, options in frames:
            image.save(file, "TIFF", **options)
            file.newFrame()
    sources = desk.read((tmp_path / "made.tif").read_bytes())
    result = desk.assemble(sources[::-1])
    assert [(page.width, page.height) for page in result.pages] == [SIZE] * 3
    assert [text.split()[0] for text in result.text.split("\f")] == ["Third", "Second", "Referral"]
    assert np.array_equal(displayed(result.pdf, page=3), displayed(desk.assemble(sources[:1]).pdf))


@pytest.mark.parametrize("kind", ["WEBP", "PNG"])
def test_every_frame_of_an_animation_is_a_page(desk, kind):
    second = picture(["Second sheet of the packet"])
    result = desk.process(encode(PAGE, kind, save_all=True, append_images=[second], lossless=True))
    assert [text.split()[0] for text in result.text.split("\f")] == ["Referral", "Second"]
    assert looks_like(result, PAGE)


def test_a_photo_tagged_72_dpi_gets_a_sheet_of_ordinary_size(desk):
    page = desk.process(encode(Image.new("L", (3024, 4032), 230), "JPEG", dpi=(72, 72))).page
    assert (page.width, page.height) == (612, 816)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (40, 2)])
@pytest.mark.parametrize("shade", [0, 255])
def test_tiny_images(either_desk, size, shade):
    result = either_desk.process(encode(Image.new("L", size, shade)), find_separators=True)
    assert result.needs_review
    assert pymupdf.open(result.pdf).page_count == 1


def test_a_jpeg_is_passed_through(desk):
    data = encode(PAGE.convert("RGB"), "JPEG")
    assert data in desk.process(data, ocr=False).pdf.read_bytes()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_other_images_keep_every_pixel(desk, kind, mode):
    image = Image.fromarray(np.random.default_rng(1).integers(0, 256, (61, 83, 3), np.uint8)).convert(mode)
    with pymupdf.open(desk.process(encode(image, kind), ocr=False).pdf) as output:
        stored = pymupdf.Pixmap(output, output[0].get_images()[0][0])
    assert stored.samples == image.convert("L" if mode == "1" else mode).tobytes()
