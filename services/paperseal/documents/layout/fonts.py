"""Turns text into glyphs, with HarfBuzz and the Noto fonts that come with MuPDF, and embeds those that were used."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import pymupdf
import uharfbuzz as hb
from pymupdf import mupdf

from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Value

_EM = 1000
_JOINERS_AND_MARKS = ("Cf", "Mn", "Me")
# Of an emoji: a skin's tone, a key's frame and the choice of colour, none of which these fonts draw.
_DECORATIONS = re.compile("[\U0001f3fb-\U0001f3ff\u20e3\ufe0e\ufe0f]")
# First the character's own. Punctuation has none, and is found only in the fonts of the scripts that use it.
_SCRIPTS_TRIED = (0, mupdf.UCDN_SCRIPT_ARABIC, mupdf.UCDN_SCRIPT_DEVANAGARI, mupdf.UCDN_SCRIPT_THAI)


class Shaped(NamedTuple):
    # In ems.
    width: float
    # They draw it from the origin, at a size of 1.
    operators: str


@dataclass(eq=False)
class _Font:
    name: str
    shaper: Any
    used: set[int] = field(default_factory=set)


class Fonts:
    """Those of one PDF."""

    def __init__(self) -> None:
        self._fonts: dict[str, _Font] = {}
        self._base = self._listed(_base_font().this)
        self._font_for = cache(self._find_font)
        self.shape = lru_cache(100_000)(self._shape)

    def embed(self, writer: Writer) -> Dictionary:
        """Returns them as a page's resources name them."""
        return {font.name: _embedded(writer, font) for font in self._fonts.values() if font.used}

    def _shape(self, text: str, right_to_left: bool = False) -> Shaped:
        runs = [(how, "".join(c for _, c in run)) for how, run in groupby(self._with_fonts(text), lambda each: each[0])]
        shaped = [
            _shaped(font or self._base, run, right_to_left and font is not None)
            for font, run in (reversed(runs) if right_to_left else runs)
        ]
        return Shaped(sum(each.width for each in shaped), " ".join(each.operators for each in shaped))

    def _with_fonts(self, text: str) -> list[tuple[_Font | None, str]]:
        """A character that no font has, such as a recent emoji, is given with none, and as its name."""
        if text.isascii():
            return [(self._base, text)]
        found: list[tuple[_Font | None, str]] = []
        for character in _DECORATIONS.sub("", text):
            font, last = self._font_for(character), found[-1][0] if found else None
            is_attached = unicodedata.category(character) in _JOINERS_AND_MARKS
            if last and is_attached and (font is None or last.shaper.get_nominal_glyph(ord(character))):
                font = last
            if font:
                found.append((font, character))
            elif character != "\u200d":
                found.append((None, f"[{unicodedata.name(character, '').lower() or f'U+{ord(character):04X}'}]"))
        return found

    def _find_font(self, character: str) -> _Font | None:
        for script in _SCRIPTS_TRIED:
            glyph, font = mupdf.fz_encode_character_with_fallback(_base_font().this, ord(character), script, 0)
            if glyph > 0 and (shaper := _shaper(font)) and shaper.get_nominal_glyph(ord(character)):
                return self._listed(font)
        return None

    def _listed(self, font: Any) -> _Font:
        return self._fonts.setdefault(mupdf.fz_font_name(font), _Font(f"Set{len(self._fonts)}", _shaper(font)))


@cache
def _base_font() -> pymupdf.Font:
    """Noto Serif, in which I, l and 1 differ."""
    return pymupdf.Font(script=mupdf.UCDN_SCRIPT_LATIN)


_shapers: dict[str, Any] = {}


def _shaper(font: Any) -> Any:
    """None for a font that is not OpenType."""
    if (name := mupdf.fz_font_name(font)) not in _shapers:
        program = mupdf.fz_buffer_extract_copy(mupdf.FzBuffer(mupdf.ll_fz_keep_buffer(font.m_internal.buffer)))
        face = hb.Face(program)
        _shapers[name] = hb.Font(face) if face.glyph_count else None
    return _shapers[name]


def _shaped(font: _Font, text: str, right_to_left: bool) -> Shaped:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = "rtl" if right_to_left else "ltr"
    buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    hb.shape(font.shaper, buffer)
    scale = _EM / font.shaper.face.upem
    operators, width = [f"/{font.name} 1 Tf ["], 0
    for info, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
        if not (glyph := info.codepoint):
            continue
        font.used.add(glyph)
        shown = f"{-place.x_offset * scale:.0f}<{glyph:04x}>" if place.x_offset else f"<{glyph:04x}>"
        if place.y_offset:
            shown = f"]TJ {place.y_offset * scale / _EM:.3f} Ts[{shown}]TJ 0 Ts["
        back = font.shaper.get_glyph_h_advance(glyph) + place.x_offset - place.x_advance
        operators.append(f"{shown}{back * scale:.0f} " if back else shown)
        width += place.x_advance
    return Shaped(width * scale / _EM, "".join(operators) + "]TJ")


def _embedded(writer: Writer, font: _Font) -> str:
    """ISO 32000-1, 9.7. Glyphs keep their numbers, which are their codes."""
    face, request = font.shaper.face, hb.SubsetInput()
    request.glyph_set.update(font.used)
    request.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_LAYOUT_CLOSURE | hb.SubsetFlags.NOTDEF_OUTLINE
    subset = hb.subset(face, request)
    scale, extents = _EM / face.upem, font.shaper.get_font_extents("ltr")
    top, bottom = round(extents.ascender * scale), round(extents.descender * scale)
    name = f"/PAPERS+{font.name}"
    descriptor: Dictionary = {"Type": "/FontDescriptor", "FontName": name, "Flags": 4, "ItalicAngle": 0, "StemV": 80}
    descriptor |= {"FontBBox": [-_EM, bottom, 3 * _EM, top], "Ascent": top, "Descent": bottom, "CapHeight": top}
    if outlines := subset.reference_table("CFF ").data:
        descriptor["FontFile3"] = writer.add_compressed(outlines, {"Subtype": "/CIDFontType0C"})
        glyphs: Dictionary = {"Subtype": "/CIDFontType0"}
    else:
        descriptor["FontFile2"] = writer.add_compressed(program := subset.blob.data, {"Length1": len(program)})
        glyphs = {"Subtype": "/CIDFontType2", "CIDToGIDMap": "/Identity"}
    widths: list[Value] = []
    for glyph in sorted(font.used):
        widths += [glyph, [round(font.shaper.get_glyph_h_advance(glyph) * scale, 2)]]
    glyphs |= {"Type": "/Font", "BaseFont": name, "FontDescriptor": writer.add(descriptor), "W": writer.add(widths)}
    glyphs["CIDSystemInfo"] = {"Registry": "(Adobe)", "Ordering": "(Identity)", "Supplement": 0}
    composite = {"Type": "/Font", "Subtype": "/Type0", "BaseFont": name, "Encoding": "/Identity-H"}
    return writer.add(composite | {"DescendantFonts": [writer.add(glyphs)]})
