"""Tells the type of a PDF or a picture from its bytes."""

import re
from pathlib import Path

from paperseal.core.media import PDF as PDF
from paperseal.core.reasons import Failure, Reason

_IMAGE_SIGNATURES = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    "image/webp": rb"RIFF....WEBP",
    "image/heic": rb"....ftyp(....){0,8}?(hei[cxms]|hev[cx])",
    "image/bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
}
# GIF, AVIF, JPEG 2000, JPEG XL, Word's two formats and RTF: documents, but not ones that we read.
_OTHER_DOCUMENTS = (
    rb"GIF8[79]a|....ftypavi[fs]|....jP  |....JXL |\xd0\xcf\x11\xe0|PK\x03\x04.{26}\[Content_Types\]|\{\\rtf"
)
# Archives and mail can hold a PDF near their start. Reading that one alone would lose the rest.
_CONTAINERS = rb"PK\x03\x04|Rar!|7z\xbc\xaf|.{257}ustar"


def media_type(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(4096)
    if not head:
        raise Failure(Reason.EMPTY_FILE)
    for name, signature in _IMAGE_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    if re.match(_OTHER_DOCUMENTS, head, re.DOTALL):
        raise Failure(Reason.UNSUPPORTED_CONTENT)
    # Gateways put headers before a PDF's own, and viewers forgive that.
    if re.search(rb"%PDF-\d", head) and not re.match(_CONTAINERS, head, re.DOTALL):
        return PDF
    raise Failure(Reason.NOT_A_DOCUMENT)
