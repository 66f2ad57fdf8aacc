"""Bytes as text."""

import codecs

import chardet

# What Notepad and Excel write: Unicode, or as "ANSI" the code page of their Windows.
_SAVED_AS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5"),
]


def text_of(data: bytes) -> str | None:
    """None if they are no text."""
    # Old programs end a file with Ctrl-Z. In UTF-16 that byte is half of a character.
    data = data if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else data.removesuffix(b"\x1a")
    encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_SAVED_AS)["encoding"]
    return data.decode(encoding, "replace") if encoding else None
