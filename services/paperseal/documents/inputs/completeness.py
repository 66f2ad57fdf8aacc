"""Finds files that were cut short, without decoding them."""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paperseal.core.media import CSV, PDF, TEXT, type_claimed_by
from paperseal.core.reasons import Failure
from paperseal.documents.inputs.media import media_type

_JPEG_SCAN = 0xDA
_TAIL = 4 << 20
_LARGEST_LOOKED_AT = 500_000_000
Bytes = mmap.mmap | bytes


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def pdf_is_cut_short(path: Path) -> bool:
    with _mapped(path) as data:
        return _pdf_lacks_its_end(data)


def image_is_cut_short(path: Path, media_type: str) -> bool:
    with _mapped(path) as data:
        return _image_lacks_its_end(data, media_type)


def _pdf_lacks_its_end(data: Bytes) -> bool:
    """Whether objects follow the last trailer. An earlier one proves nothing: updated files have several."""
    tail = data[-4096:]
    if b"%%EOF" not in tail:
        tail = data[-_TAIL:]  # Some transfers pad a file, or append a page of their own.
    end = max(tail.rfind(b"%%EOF"), tail.rfind(b"startxref"))
    return end < 0 or re.search(rb"\d+\s+\d+\s+obj\b", tail[end:]) is not None


def _image_lacks_its_end(data: Bytes, media_type: str) -> bool:
    try:
        match media_type:
            case "image/jpeg":
                return not _jpeg_ends(data)
            case "image/png":
                return data.rfind(b"IEND", max(0, len(data) - _TAIL)) < 0
            case "image/webp":
                return int.from_bytes(data[4:8], "little") + 8 > len(data)
            case "image/bmp":
                return int.from_bytes(data[2:6], "little") > len(data) + 4  # Writers disagree about padding.
            case "image/heic":
                return not _boxes_fit(data)
            case _:
                return not _tiff_directories_fit(data)
    except (struct.error, IndexError, OverflowError):
        return True


def _jpeg_ends(data: Bytes) -> bool:
    # Step over the headers, where a thumbnail has an end marker of its own.
    at = 2
    while data[at] == 0xFF and data[at + 1] != _JPEG_SCAN:
        at += 1 if data[at + 1] == 0xFF else 2 + struct.unpack_from(">H", data, at + 2)[0]
    return data.find(b"\xff\xd9", at) >= 0


def _boxes_fit(data: Bytes) -> bool:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if size == 1:
            (size,) = struct.unpack_from(">Q", data, at + 8)
        if size < 8 or not kind.isalnum():  # The last box, or a phone's own trailer.
            return True
        at += size
    return at <= len(data)


def _tiff_directories_fit(data: Bytes) -> bool:
    """Pillow takes a chain of pages that leaves the file for one that has ended."""
    order = "<" if data[:2] == b"II" else ">"
    big = b"+" in data[2:4]
    count, entry_size, offset = (order + "Q", 20, order + "Q") if big else (order + "H", 12, order + "I")
    (at,) = struct.unpack_from(offset, data, 8 if big else 4)
    seen: set[int] = set()
    while at and at not in seen and len(seen) < 100_000:  # Far past any page limit, which refuses the rest.
        seen.add(at)
        (entries,) = struct.unpack_from(count, data, at)
        (at,) = struct.unpack_from(offset, data, at + struct.calcsize(count) + entries * entry_size)
    return True


def looks_unfinished(path: Path) -> bool:
    """Whether a file that may still be on its way lacks its end. Some formats cannot show it."""
    if path.stat().st_size > _LARGEST_LOOKED_AT:
        return False
    # Not mapped: a file that shrinks under a mapping ends the process.
    data = path.read_bytes()
    # Windows sets a copy's size first, and fills it in afterwards.
    if not data or data.endswith(bytes(4096)):
        return True
    if data.startswith(b"PK\x03\x04"):
        return b"PK\x05\x06" not in data[-66_000:]
    if path.suffix.lower() == ".eml" and (boundary := re.search(rb'(?i)\bboundary="?([^"\s;]+)', data[:65536])):
        return boundary[1] + b"--" not in data
    if path.suffix.lower() == ".json":
        return not data.rstrip(b"\0 \t\r\n").endswith((b"}", b"]"))
    try:
        kind = media_type(path)
    except Failure:
        return len(data) < 16 and type_claimed_by(path.name) not in (TEXT, CSV)  # Too little for a signature.
    if kind == "image/tiff" and _tiff_has_no_directory(data):
        return True
    return _pdf_lacks_its_end(data) if kind == PDF else _image_lacks_its_end(data, kind)


def _tiff_has_no_directory(data: bytes) -> bool:
    """libtiff writes a page first, and then goes back to say where its directory is."""
    return not any(data[8:16] if b"+" in data[2:4] else data[4:8])
