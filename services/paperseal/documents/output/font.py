"""A font with no shapes, whose codes stand for whichever characters the document needs."""

import struct
from itertools import islice

from paperseal.documents.output.writer import Writer

# In ems. Viewers take a word's box from these.
ADVANCE, ASCENT, DESCENT = 0.5, 0.8, 0.2
_EM = 1000
_WIDE, _TOP, _BOTTOM = int(ADVANCE * _EM), int(ASCENT * _EM), -int(DESCENT * _EM)
_NAME = "/PapersealInvisible"


class InvisibleFont:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.reference = writer.reserve()
        # Space and ASCII keep their own codes, for extractors that ignore the map.
        self._codes = {chr(code): f"{code:04X}" for code in range(32, 127)}
        self._used = False

    def encode(self, text: str) -> str:
        self._used = True
        for character in text:
            if character not in self._codes:
                if len(self._codes) + 32 > 0xFFFF:
                    raise OverflowError("more distinct characters than one font can hold")
                self._codes[character] = f"{len(self._codes) + 32:04X}"
        return "<" + "".join(map(self._codes.__getitem__, text)) + ">"

    def finish(self) -> None:
        if not self._used:
            return
        writer, program = self._writer, _true_type()
        descriptor = {
            "Type": "/FontDescriptor",
            "FontName": _NAME,
            "Flags": 5,
            "FontBBox": [0, _BOTTOM, _WIDE, _TOP],
            "ItalicAngle": 0,
            "Ascent": _TOP,
            "Descent": _BOTTOM,
            "CapHeight": _TOP,
            "StemV": 80,
            "FontFile2": writer.add_compressed(program, {"Length1": len(program)}),
        }
        glyphs = {
            "Type": "/Font",
            "Subtype": "/CIDFontType2",
            "BaseFont": _NAME,
            "CIDSystemInfo": {"Registry": "(Adobe)", "Ordering": "(Identity)", "Supplement": 0},
            "FontDescriptor": writer.add(descriptor),
            "DW": _WIDE,
            "CIDToGIDMap": writer.add_compressed(b"\0\1" * (len(self._codes) + 32)),
        }
        font = {"Type": "/Font", "Subtype": "/Type0", "BaseFont": _NAME, "Encoding": "/Identity-H"}
        meanings = unicode_map({code: text for text, code in self._codes.items()})
        parts = {"DescendantFonts": [writer.add(glyphs)], "ToUnicode": writer.add_compressed(meanings)}
        writer.add(font | parts, at=self.reference)


def unicode_map(meanings: dict[str, str]) -> bytes:
    """From each code, in hexadecimal, to its text. ISO 32000-1, 9.10.3."""
    digits = len(next(iter(meanings)))
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        f"1 begincodespacerange <{'0' * digits}> <{'F' * digits}> endcodespacerange",
    ]
    entries = (f"<{code}> <{text.encode('utf-16-be', 'replace').hex()}>" for code, text in meanings.items())
    while group := list(islice(entries, 100)):
        lines += [f"{len(group)} beginbfchar", *group, "endbfchar"]
    lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
    return "\n".join(lines).encode()


def _true_type() -> bytes:
    """The tables that ISO 32000-1, 9.9 asks of an embedded font. Glyph 1 is a diagonal with no area."""
    box = (0, _BOTTOM, _WIDE, _TOP)
    glyph = struct.pack(">5h2H2B4h", 1, *box, 1, 0, 1, 1, 0, _WIDE, _BOTTOM, _EM)
    tables = {
        b"glyf": glyph,
        b"head": struct.pack(">4I2H2q4h2H3h", 1 << 16, 1 << 16, 0, 0x5F0F3CF5, 3, _EM, 0, 0, *box, 0, 8, 2, 0, 0),
        b"hhea": struct.pack(">I15hH", 1 << 16, _TOP, _BOTTOM, 0, _WIDE, 0, 0, _WIDE, 1, *[0] * 7, 2),
        b"hmtx": struct.pack(">4H", _WIDE, 0, _WIDE, 0),
        b"loca": struct.pack(">3H", 0, 0, len(glyph) // 2),
        b"maxp": struct.pack(">I14H", 1 << 16, 2, 2, 1, 0, 0, 1, *[0] * 8),
    }
    directory, body = struct.pack(">I4H", 1 << 16, len(tables), 64, 2, 16 * len(tables) - 64), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(struct.unpack(f">{len(padded) // 4}I", padded)) & 0xFFFFFFFF
        directory += struct.pack(">4s3I", tag, checksum, 12 + 16 * len(tables) + len(body), len(table))
        body += padded
    return directory + body
