"""Every glyph that is shown must be in the file, as wide as its font's dictionary says (6.2.11).

A font of one-byte codes that falls short, or is not embedded at all, is replaced by the outlines of its glyphs.
"""

import struct
from functools import cached_property

from paperseal.documents.output.pdfa.mending import MendedObjects, require, without
from paperseal.documents.output.pdfa.operators import operations
from paperseal.documents.output.pdfa.programs import Program, outline_font
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Ref, Value

_FILLED, _INVISIBLE = "0", "3"
_SYMBOLIC = 4
_CODECS = {"/WinAnsiEncoding": "cp1252", "/MacRomanEncoding": "mac_roman"}
# The entry that may hold each kind of font's program, and the /Subtype of its stream.
_PROGRAMS = {
    "/Type1": (("FontFile", None), ("FontFile3", "/Type1C")),
    "/TrueType": (("FontFile2", None),),
    "/CIDFontType0": (("FontFile3", "/CIDFontType0C"), ("FontFile3", "/OpenType")),
    "/CIDFontType2": (("FontFile2", None),),
}


class Fonts:
    def __init__(self, objects: MendedObjects) -> None:
        self._objects = objects
        self._fonts: dict[Ref | str, Font] = {}

    def of(self, listed: Value) -> "Font":
        key = listed if isinstance(listed, Ref) else repr(listed)
        if key not in self._fonts:
            subtype = self._objects.get(self._objects.dictionary(listed).get("Subtype"))
            kind = {"/Type0": _Composite, "/Type3": _Drawn}.get(str(subtype), _Simple)
            self._fonts[key] = kind(self._objects, listed)
        return self._fonts[key]

    def finish(self, writer: Writer) -> None:
        """Call it once every page has been followed, and before anything is copied."""
        for font in self._fonts.values():
            if isinstance(font, _Simple):
                font.finish(writer)


class Font:
    def __init__(self, objects: MendedObjects, listed: Value) -> None:
        self._objects = objects
        # Mended in place, as whoever lists the font holds this very dictionary.
        self.entries: Dictionary = dict(objects.dictionary(listed)) | {"Type": "/Font"}
        self._shown: set[int] = set()
        self._listed = listed

    def show(self, strings: list[bytes], text_mode: str) -> None:
        raise NotImplementedError

    @cached_property
    def _program(self) -> Program:
        return Program(self._objects.document, self._listed)

    def _embedded(self, font: Dictionary) -> Value:
        """The stream of the font's program, if it has one of the right kind. Lists of its glyphs are left out."""
        objects = self._objects
        descriptor = without(objects.dictionary(font.get("FontDescriptor")), "CharSet", "CIDSet")
        if descriptor:
            font["FontDescriptor"] = descriptor
        for key, subtype in _PROGRAMS.get(str(objects.get(font.get("Subtype"))), ()):
            if key in descriptor and objects.get(objects.dictionary(descriptor[key]).get("Subtype")) == subtype:
                return descriptor[key] if "BaseFont" in font and self._program.is_embedded else None
        return None

    @cached_property
    def _widths(self) -> dict[int, float]:
        """Of a font of one-byte codes. Empty unless its three entries agree."""
        first, last = (int(self._objects.number(self.entries.get(key, "-1"))) for key in ("FirstChar", "LastChar"))
        widths = [self._objects.number(each) for each in self._objects.array(self.entries.get("Widths"))]
        return dict(enumerate(widths, first)) if first >= 0 and len(widths) == last - first + 1 else {}

    @cached_property
    def _names(self) -> dict[int, str]:
        """The glyphs that its encoding names."""
        names, code = {}, 0
        for each in self._objects.listed(self._objects.dictionary(self.entries.get("Encoding")).get("Differences")):
            if str(each).startswith("/"):
                names[code], code = each[1:], code + 1
            else:
                code = int(self._objects.number(each))
        return names


class _Simple(Font):
    def __init__(self, objects: MendedObjects, listed: Value) -> None:
        super().__init__(objects, listed)
        self._file = self._embedded(self.entries)
        self._is_sound = bool(self._file and self._widths) and self._has_sound_encoding()
        self._is_only_filled = True

    def show(self, strings: list[bytes], text_mode: str) -> None:
        codes = set(b"".join(strings))
        is_sound = self._is_sound and all(map(self._has_glyph, codes - self._shown))
        is_only_filled = self._is_only_filled and text_mode in (_FILLED, _INVISIBLE)
        # Outlines cannot be stroked or clipped to, as the glyphs of a real font can.
        require(is_sound or (is_only_filled and self._program))
        self._is_sound, self._is_only_filled = is_sound, is_only_filled
        self._shown |= codes

    def finish(self, writer: Writer) -> None:
        if self._shown and not self._is_sound:
            replacement = outline_font(writer, self._program, self._shown, self._widths, self.entries.get("ToUnicode"))
            self.entries.clear()
            self.entries.update(replacement)

    @cached_property
    def _codec(self) -> str | None:
        """For a TrueType font whose glyphs are found by their characters."""
        encoding = self._objects.get(self.entries.get("Encoding"))
        if isinstance(encoding, dict) and not self._names:
            encoding = self._objects.get(encoding.get("BaseEncoding"))
        return _CODECS.get(str(encoding)) if self._is_true_type else None

    @property
    def _is_true_type(self) -> bool:
        return "FontFile2" in self.entries["FontDescriptor"]

    def _has_sound_encoding(self) -> bool:
        """6.2.11.6"""
        if not self._is_true_type:
            return True
        tables = _character_maps(self._objects.data(self._file))
        if int(self._objects.number(self.entries["FontDescriptor"].get("Flags"))) & _SYMBOLIC:
            return "Encoding" not in self.entries and bool(tables) and tables <= {(1, 0), (3, 0)}
        return self._codec is not None and (3, 1) in tables

    def _has_glyph(self, code: int) -> bool:
        """MuPDF tries many ways to find a glyph. It must have been found in the way that the standard gives."""
        program = self._program
        glyph = program.glyph(code)
        if self._codec and glyph != program.glyph_of(bytes([code]).decode(self._codec, "replace")):
            return False
        is_as_named = code not in self._names or self._names[code] == program.name(glyph)
        return is_as_named and code in self._widths and program.has(glyph, self._widths[code])


class _Composite(Font):
    def __init__(self, objects: MendedObjects, listed: Value) -> None:
        super().__init__(objects, listed)
        require(objects.get(self.entries.get("Encoding")) in ("/Identity-H", "/Identity-V"))
        glyphs = dict(objects.dictionary(next(iter(objects.array(self.entries.get("DescendantFonts"))), None)))
        require("BaseFont" in self.entries and self._embedded(glyphs))
        mapped = {"CIDToGIDMap": "/Identity"} if "FontFile2" in glyphs["FontDescriptor"] else {}
        self.entries["DescendantFonts"] = [mapped | glyphs | {"Type": "/Font"}]
        self._usual_width = objects.number(glyphs.get("DW", "1000"))
        self._cid_widths = _cid_widths(objects, objects.listed(glyphs.get("W")))

    def show(self, strings: list[bytes], text_mode: str) -> None:
        require(all(len(each) % 2 == 0 for each in strings))
        text = b"".join(strings)
        for code in set(struct.unpack(f">{len(text) // 2}H", text)) - self._shown:
            require(self._program.has(self._program.glyph(code), self._cid_widths.get(code, self._usual_width)))
            self._shown.add(code)


class _Drawn(Font):
    def show(self, strings: list[bytes], text_mode: str) -> None:
        objects = self._objects
        glyphs = objects.dictionary(self.entries.get("CharProcs"))
        thousandths = 1000 * abs(objects.number(next(iter(objects.array(self.entries.get("FontMatrix"))), "1")))
        for code in set(b"".join(strings)) - self._shown:
            name = self._names.get(code, ".notdef")
            require(name in glyphs and name != ".notdef" and code in self._widths)
            operator, operands = next(operations(objects.data(glyphs[name])), ("", []))
            require(operator in ("d0", "d1") and operands)
            require(abs(objects.number(operands[0]) - self._widths[code]) * max(1, thousandths) <= 1)
            self._shown.add(code)


def _cid_widths(objects: MendedObjects, listed: list[Value]) -> dict[int, float]:
    """ISO 32000-1, 9.7.4.3."""
    widths: dict[int, float] = {}
    items = iter(listed)
    for first in (int(objects.number(each)) for each in items):
        following: Value = next(items, [])
        if isinstance(following, list):
            widths.update(enumerate(map(objects.number, following), first))
        else:
            codes = range(max(first, 0), min(int(objects.number(following)), 0xFFFF) + 1)
            widths.update(dict.fromkeys(codes, objects.number(next(items, "0"))))
    return widths


def _character_maps(font: bytes) -> set[tuple[int, int]]:
    """The platform and encoding of each table in a TrueType font's `cmap`."""

    def number(at: int, size: int = 2) -> int:
        return int.from_bytes(font[at : at + size])

    for entry in range(12, 12 + 16 * number(4), 16):
        if font[entry : entry + 4] == b"cmap":
            start = number(entry + 8, 4) + 4
            return {(number(at), number(at + 2)) for at in range(start, start + 8 * number(start - 2), 8)}
    return set()
