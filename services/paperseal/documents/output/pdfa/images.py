"""Images keep their bytes (6.2.8). Only the dictionaries that describe them are mended."""

from itertools import pairwise

from paperseal.documents.output.pdfa.colour import Colours
from paperseal.documents.output.pdfa.mending import MendedObjects, require, without
from paperseal.documents.output.pdfa.operators import Operand
from paperseal.documents.pdf.objects import Value

INTENTS = ("/RelativeColorimetric", "/AbsoluteColorimetric", "/Perceptual", "/Saturation")
# 6.1.10
_NOT_INLINE = ("/LZW", "/LZWDecode", "/Crypt", "/JBIG2Decode", "/JPXDecode")
# ISO 15444-1, I.5.3.3: the enumerated colour spaces sRGB and greyscale.
_PLAIN_COLOURS = (b"\x01\0\0\0\0\0\x10", b"\x01\0\0\0\0\0\x11")


def mended_image(objects: MendedObjects, colours: Colours, listed: Value, *, is_mask: bool = False) -> Value:
    require(objects.is_stream(listed))
    image = without(objects.dictionary(listed), "Interpolate", "Alternates", "OPI")
    if objects.get(image.get("Intent")) not in INTENTS:
        image.pop("Intent", None)
    is_stencil = objects.get(image.get("ImageMask")) == "true"
    depths = (1,) if is_stencil else (1, 2, 4, 8, 16)
    require(objects.number(image.get("BitsPerComponent", "1")) in depths)
    if "/JPXDecode" in objects.listed(image.get("Filter")):
        _check_jpeg_2000(objects.document.xref_stream_raw(listed.number)[:4096], has_colours="ColorSpace" in image)
    else:
        require(is_stencil or "ColorSpace" in image)
    if "ColorSpace" in image:
        image["ColorSpace"] = colours.space(image["ColorSpace"])
    for key in ("SMask", "Mask"):
        if objects.is_stream(image.get(key)):
            require(not is_mask and (key == "SMask" or "ImageMask" in objects.dictionary(image[key])))
            mended_image(objects, colours, image[key], is_mask=True)
    return objects.replace(listed, image)


def check_inline_image(entries: list[Operand]) -> str | None:
    """It is part of its content stream, so it cannot be mended. Returns the name of its colour space."""
    after = dict(pairwise(entries))
    require(not any(each in _NOT_INLINE for each in entries) and after.get("/Intent", INTENTS[0]) in INTENTS)
    require("true" not in (after.get("/I"), after.get("/Interpolate")))
    space = after.get("/CS", after.get("/ColorSpace"))
    if space == "[":
        space = after.get("/I", after.get("/Indexed"))
        require(str(space).startswith("/"))
    return None if space is None else str(space)


def _check_jpeg_2000(head: bytes, *, has_colours: bool) -> None:
    """6.2.8.3, by the file's header boxes."""
    sizes = head.partition(b"ihdr")[2]
    require(len(sizes) > 10 and int.from_bytes(sizes[8:10]) in (1, 3, 4) and sizes[10] & 0x7F < 38)
    require(b"bpcc" not in head)
    require(has_colours or (head.count(b"colr") == 1 and head.partition(b"colr")[2][:7] in _PLAIN_COLOURS))
