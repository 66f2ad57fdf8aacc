"""A font's program as MuPDF loads it, and a Type 3 font made of its outlines."""

import ctypes
import weakref
from collections.abc import Collection

import pymupdf
from pymupdf import mupdf

from paperseal.documents.output.font import unicode_map
from paperseal.documents.output.pdfa.mending import CannotConform
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Ref, Value, syntax

_EM = 1000
# Path operators and their operands, in thousandths of an em.
Outline = list[tuple[str, tuple[float, ...]]]


class Program:
    """For a font that is not embedded, that of the stand-in with which the page was read and reviewed."""

    def __init__(self, document: pymupdf.Document, listed: Value) -> None:
        pdf = mupdf.pdf_specifics(document.this)
        if not isinstance(listed, Ref):
            document.update_object(number := document.get_new_xref(), syntax(_in_syntax(listed)))
            listed = Ref(number)
        dictionary = mupdf.pdf_new_indirect(pdf, listed.number, 0)
        try:
            self._loaded = mupdf.ll_pdf_load_font(pdf.m_internal, None, dictionary.m_internal)
        except mupdf.FzErrorBase:
            raise CannotConform from None
        weakref.finalize(self, mupdf.ll_pdf_drop_font, self._loaded)
        self._font = mupdf.FzFont(mupdf.ll_fz_keep_font(self._loaded.font))
        self.is_embedded = bool(self._loaded.is_embedded and not self._loaded.font.flags.ft_substitute)

    def glyph(self, code: int) -> int:
        return int(mupdf.ll_pdf_font_cid_to_gid(self._loaded, code))

    def glyph_of(self, character: str) -> int:
        return int(mupdf.fz_encode_character(self._font, ord(character)))

    def name(self, glyph: int) -> str:
        return str(mupdf.fz_get_glyph_name2(self._font, glyph))

    def has(self, glyph: int, width: float) -> bool:
        """Whether the glyph is there, and is that wide."""
        if glyph <= 0 or abs(mupdf.fz_advance_glyph(self._font, glyph, 0) * _EM - width) > 1:
            return False
        # One that is missing has no width either.
        return width > 1 or bool(self.outline(glyph))

    def width(self, code: int) -> float:
        return float(mupdf.ll_pdf_lookup_hmtx(self._loaded, code).w)

    def character(self, code: int) -> str:
        """What the font's encoding makes of a code."""
        if code >= self._loaded.cid_to_ucs_len:
            return "\ufffd"
        return chr(ctypes.c_uint16.from_address(int(self._loaded.cid_to_ucs) + 2 * code).value or 0xFFFD)

    def outline(self, glyph: int) -> Outline:
        path, walker = mupdf.fz_outline_glyph(self._font, glyph, mupdf.fz_scale(_EM, _EM)), _Walker()
        if path.m_internal:
            mupdf.fz_walk_path(path, walker, walker.m_internal)
        return walker.steps


def outline_font(
    writer: Writer, program: Program, codes: Collection[int], widths: dict[int, float], to_unicode: Value
) -> Dictionary:
    """A Type 3 font that shows these codes as the program does, so that no content stream has to change."""
    first, last = min(codes), max(codes)
    advances = [widths.get(code, program.width(code)) for code in range(first, last + 1)]
    characters = {code: program.character(code) for code in sorted(codes)}
    outlines = {code: program.outline(program.glyph(code)) for code in characters}
    glyphs: Dictionary = {}
    differences: list[Value] = []
    for code, character in characters.items():
        name = character if character.isascii() and character.isalpha() else f"uni{ord(character):04X}"
        name = f"{name}.{code}" if name in glyphs else name
        glyphs[name] = writer.add({}, stream=_procedure(outlines[code], advances[code - first]))
        differences += [code, f"/{name}"]
    meanings = {f"{code:02X}": character for code, character in characters.items()}
    return {
        "Type": "/Font",
        "Subtype": "/Type3",
        "FontBBox": list(_bounds([step for outline in outlines.values() for step in outline])),
        "FontMatrix": [1 / _EM, 0, 0, 1 / _EM, 0, 0],
        "CharProcs": glyphs,
        "Encoding": {"Type": "/Encoding", "Differences": differences},
        "FirstChar": first,
        "LastChar": last,
        "Widths": advances,
        "Resources": {},
        "ToUnicode": to_unicode or writer.add_compressed(unicode_map(meanings)),
    }


def _bounds(outline: Outline) -> tuple[float, ...]:
    across, down = ([each for _, numbers in outline for each in numbers[axis::2]] or [0] for axis in (0, 1))
    return min(across), min(down), max(across), max(down)


def _procedure(outline: Outline, advance: float) -> bytes:
    steps = [("d1", (advance, 0, *_bounds(outline))), *outline]
    lines = (" ".join([*(f"{each:.1f}".removesuffix(".0") for each in numbers), name]) for name, numbers in steps)
    return "\n".join([*lines, "f" if outline else ""]).encode()


class _Walker(mupdf.FzPathWalker2):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.steps: Outline = []
        self.use_virtual_moveto()
        self.use_virtual_lineto()
        self.use_virtual_curveto()
        self.use_virtual_closepath()

    def moveto(self, _context: object, *numbers: float) -> None:
        self.steps.append(("m", numbers))

    def lineto(self, _context: object, *numbers: float) -> None:
        self.steps.append(("l", numbers))

    def curveto(self, _context: object, *numbers: float) -> None:
        self.steps.append(("c", numbers))

    def closepath(self, _context: object) -> None:
        self.steps.append(("h", ()))


def _in_syntax(value: Value) -> Value:
    """With each reference written as the input knows it."""
    if isinstance(value, dict):
        return {key: _in_syntax(item) for key, item in value.items()}
    if isinstance(value, Ref):
        return f"{value.number} 0 R"
    return list(map(_in_syntax, value)) if isinstance(value, list) else value
