"""Follows all that a page draws, mends what can be mended without a change to its look, and refuses the rest."""

from collections import defaultdict
from dataclasses import dataclass, replace

from paperseal.documents.output.pdfa.colour import Colours
from paperseal.documents.output.pdfa.fonts import Font, Fonts
from paperseal.documents.output.pdfa.images import INTENTS, check_inline_image, mended_image
from paperseal.documents.output.pdfa.mending import MendedObjects, require, without
from paperseal.documents.output.pdfa.operators import Operand, operations
from paperseal.documents.pdf.objects import Dictionary, Ref, Value

_DEEPEST = 28  # 6.1.13
_BLEND_MODES = """
/Normal /Compatible /Multiply /Screen /Overlay /Darken /Lighten /ColorDodge /ColorBurn /HardLight /SoftLight
/Difference /Exclusion /Hue /Saturation /Color /Luminosity
""".split()  # noqa: SIM905
# Colour spaces that need no resource, and how an inline image may shorten them.
_OWN_NAMES, _SHORT_NAMES = ("/DeviceGray", "/DeviceRGB", "/DeviceCMYK", "/Pattern"), ("/G", "/RGB", "/CMYK")
_RESOURCE_OF = {"Do": "XObject", "gs": "ExtGState", "sh": "Shading", "cs": "ColorSpace", "CS": "ColorSpace"}
_RESOURCE_OF |= {"scn": "Pattern", "SCN": "Pattern", "BDC": "Properties", "DP": "Properties"}


@dataclass(frozen=True)
class _State:
    font: Font | None = None
    text_mode: str = "0"
    depth: int = 0


class Drawings:
    def __init__(self, objects: MendedObjects, colours: Colours, fonts: Fonts) -> None:
        self._objects, self._colours, self._fonts = objects, colours, fonts
        self._followed: set[tuple[Value, _State]] = set()
        self._colour_lists: list[Dictionary] = []
        self._uses_cmyk = False

    def page(self, page: Dictionary) -> Dictionary:
        """Its mended /Resources and /Group."""
        content = b"\n".join(map(self._objects.data, self._objects.contents(page)))
        return {"Resources": self._follow(content, page.get("Resources"), _State())} | self._group(page)

    def appearance(self, form: Value) -> Value:
        return self._form(form, {}, _State())

    def finish(self) -> None:
        """Call it before anything is copied. A colour that one stream sets may be painted by another."""
        for spaces in self._colour_lists if self._uses_cmyk else ():
            spaces["DefaultCMYK"] = self._colours.cmyk

    def _follow(self, content: bytes, resources: Value, state: _State) -> Dictionary:
        """Returns the resources that the content uses. 6.2.2: each stream must list its own."""
        require(state.depth < _DEEPEST)
        listed = {kind: self._objects.dictionary(each) for kind, each in self._objects.dictionary(resources).items()}
        used: defaultdict[str, Dictionary] = defaultdict(dict)
        saved: list[_State] = []

        def use(kind: str, name: Operand) -> Value:
            key = str(name)[1:]
            require(key in listed.get(kind, ()))
            if key not in used[kind] or kind == "XObject":
                used[kind][key] = self._mended(kind, listed[kind][key], resources, state)
            return listed[kind][key]

        for name in ("DefaultGray", "DefaultRGB"):
            if name in listed.get("ColorSpace", ()):
                use("ColorSpace", f"/{name}")
        for operator, operands in operations(content):
            last = operands[-1] if operands else ""
            if operator == "q":
                saved.append(state)
                state = replace(state, depth=state.depth + 1)
                require(state.depth <= _DEEPEST)
            elif operator == "Q" and saved:
                state = saved.pop()
            elif operator == "Tf":
                require(len(operands) == 2)
                state = replace(state, font=self._fonts.of(use("Font", operands[0])))
            elif operator == "Tr":
                state = replace(state, text_mode=str(last))
            elif operator in ("Tj", "TJ", "'", '"'):
                require(state.font)
                assert state.font
                state.font.show([each for each in operands if isinstance(each, bytes)], state.text_mode)
            elif operator == "ri":
                require(last in INTENTS)
            elif operator == "ID":
                if (last := check_inline_image(operands) or "") and last not in _OWN_NAMES + _SHORT_NAMES:
                    use("ColorSpace", last)
            elif operator in _RESOURCE_OF and str(last).startswith("/") and last not in _OWN_NAMES:
                use(_RESOURCE_OF[operator], last)
            self._uses_cmyk |= operator in ("k", "K") or last in ("/DeviceCMYK", "/CMYK")
        self._colour_lists.append(used["ColorSpace"])
        return dict(used)

    def _mended(self, kind: str, listed: Value, resources: Value, state: _State) -> Value:
        entries, inner = self._objects.dictionary(listed), replace(state, depth=state.depth + 1)
        match kind:
            case "ColorSpace":
                return self._colours.space(listed)
            case "Font":
                return self._font(listed, resources, inner)
            case "XObject" if self._objects.get(entries.get("Subtype")) == "/Image":
                return mended_image(self._objects, self._colours, listed)
            case "XObject":
                require(self._objects.get(entries.get("Subtype")) == "/Form" and "Subtype2" not in entries)
                return self._form(listed, resources, inner)
            case "Pattern" if self._objects.is_stream(listed):
                return self._form(listed, resources, _State(depth=inner.depth))
            case "Pattern":
                parts = {key: entries[key] for key in ("Shading", "ExtGState") if key in entries}
                entries |= {key: self._mended(key, part, resources, inner) for key, part in parts.items()}
            case "Shading":
                entries["ColorSpace"] = self._colours.space(entries.get("ColorSpace"))
            case "ExtGState":
                entries = self._graphics_state(entries, resources, inner)
            case _:
                return listed
        return self._objects.replace(listed, entries)

    def _form(self, listed: Value, resources: Value, state: _State) -> Value:
        """A form or a tiling pattern. One that has no resources borrows those of the stream that draws it."""
        require(isinstance(listed, Ref))
        if (listed, state) not in self._followed:
            entries = without(self._objects.dictionary(listed), "OPI", "PS", "Ref")  # 6.2.9
            entries["Resources"] = self._follow(self._objects.data(listed), entries.get("Resources", resources), state)
            self._objects.replace(listed, entries | self._group(entries))
            self._followed.add((listed, state))
        return listed

    def _font(self, listed: Value, resources: Value, state: _State) -> Value:
        font = self._fonts.of(listed)
        if "CharProcs" in font.entries and (font, _State()) not in self._followed:
            glyphs = self._objects.dictionary(font.entries["CharProcs"]).values()
            content = b"\n".join(b"q\n" + self._objects.data(glyph) + b"\nQ" for glyph in glyphs)
            own = font.entries.get("Resources", resources)
            font.entries["Resources"] = self._follow(content, own, _State(depth=state.depth))
            self._followed.add((font, _State()))
        return self._objects.replace(listed, font.entries)

    def _group(self, holder: Dictionary) -> Dictionary:
        group = self._objects.dictionary(holder.get("Group"))
        if "CS" in group:
            group = group | {"CS": self._colours.space(group["CS"])}
        return {"Group": group} if group else {}

    def _graphics_state(self, entries: Dictionary, resources: Value, state: _State) -> Dictionary:
        objects = self._objects
        # A transfer function changes what is seen, so it cannot be left out as a printer's settings can (6.2.5).
        curves = (each for key in ("TR", "TR2") for each in objects.listed(entries.get(key)))
        require(all(each in ("/Identity", "/Default") for each in curves) and "Font" not in entries)
        require(all(str(mode) in _BLEND_MODES for mode in objects.listed(entries.get("BM"))))
        mended = without(entries, "TR", "TR2", "HT", "HTP", "OPM")
        if objects.get(mended.get("RI")) not in INTENTS:
            mended.pop("RI", None)
        if mask := objects.dictionary(entries.get("SMask")):
            self._form(mask.get("G"), resources, _State(depth=state.depth))
        return mended
