"""Gives every colour a meaning that needs no device (6.2.3, 6.2.4): RGB and grey are sRGB, and CMYK has a profile."""

from functools import cache, cached_property
from hashlib import sha256

import pymupdf
from pymupdf import mupdf

from paperseal.documents.output.pdfa.mending import CannotConform, MendedObjects, is_utf8, require
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Value

_DEVICES = {1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK"}
_PROFILE_SPACES = {1: (b"GRAY",), 3: (b"RGB ", b"Lab "), 4: (b"CMYK",)}
_NOT_SPOTS = ("/Cyan", "/Magenta", "/Yellow", "/Black", "/None")
_DEEPEST = 8


class Colours:
    def __init__(self, objects: MendedObjects, writer: Writer) -> None:
        self._objects, self._writer = objects, writer
        # By name: what a spot colour was first defined as, in full and as it is written.
        self._spots: dict[str, tuple[Value, Value]] = {}

    def output_intent(self) -> Dictionary:
        profile = self._writer.add_compressed(_profile(3), {"N": 3})
        named = {"OutputConditionIdentifier": "(sRGB)", "Info": "(sRGB IEC61966-2.1)"}
        return {"Type": "/OutputIntent", "S": "/GTS_PDFA1", "DestOutputProfile": profile} | named

    @cached_property
    def cmyk(self) -> Value:
        return ["/ICCBased", self._writer.add_compressed(_profile(4), {"N": 4})]

    def space(self, listed: Value, depth: int = 0) -> Value:
        """A colour space that looks the same and conforms."""
        require(depth < _DEEPEST)
        found = self._objects.get(listed)
        parts = found if isinstance(found, list) and found else [found]
        match [self._objects.get(parts[0]), *parts[1:]]:
            case ["/DeviceGray" | "/DeviceRGB" | "/Pattern"] | ["/CalGray" | "/CalRGB" | "/Lab", _]:
                return listed
            case ["/DeviceCMYK"]:
                return self.cmyk
            case ["/ICCBased", profile]:
                components = int(self._objects.number(self._objects.dictionary(profile).get("N")))
                require(components in _DEVICES)
                is_sound = _is_input_profile(self._objects.data(profile), components)
                return listed if is_sound else self.space(_DEVICES[components])
            case ["/Indexed" | "/Pattern" as family, base, *rest]:
                return [family, self.space(base, depth + 1), *rest]
            case ["/Separation", name, alternate, tint]:
                return self._spot(str(self._objects.get(name)), self.space(alternate, depth + 1), tint)
            case ["/DeviceN", names, alternate, tint, *attributes]:
                described = self._inks(self._objects.listed(names), attributes[0] if attributes else {}, depth + 1)
                return ["/DeviceN", names, self.space(alternate, depth + 1), tint, described]
        raise CannotConform

    def _spot(self, name: str, alternate: Value, tint: Value) -> Value:
        """6.2.4.4: a name has one definition throughout the file."""
        definition = self._in_full([alternate, tint])
        first, written = self._spots.setdefault(name, (definition, ["/Separation", name, alternate, tint]))
        require(is_utf8(name) and first == definition)
        return written

    def _inks(self, names: list[Value], listed: Value, depth: int) -> Dictionary:
        attributes = self._objects.dictionary(listed)
        spots = self._objects.dictionary(attributes.get("Colorants"))
        require(len(names) <= 32 and all(name in _NOT_SPOTS or str(name)[1:] in spots for name in names))
        mended: Dictionary = {"Colorants": {name: self.space(each, depth) for name, each in spots.items()}}
        if process := self._objects.dictionary(attributes.get("Process")):
            mended["Process"] = process | {"ColorSpace": self.space(process.get("ColorSpace"), depth)}
        return attributes | mended

    def _in_full(self, listed: Value, depth: int = 0) -> Value:
        require(depth < 2 * _DEEPEST)
        found = self._objects.get(listed)
        if isinstance(found, list):
            return [self._in_full(each, depth + 1) for each in found]
        if not isinstance(found, dict):
            return found
        data = sha256(self._objects.data(listed)).digest() if self._objects.is_stream(listed) else None
        return {key: self._in_full(each, depth + 1) for key, each in found.items()}, data


def _is_input_profile(data: bytes, components: int) -> bool:
    """By its header: ICC.1, 7.2."""
    kind, space = data[12:16], data[16:20]
    is_whole = data[36:40] == b"acsp" and int.from_bytes(data[:4]) <= len(data)
    return (
        is_whole
        and data[8] < 5
        and kind in (b"prtr", b"mntr", b"scnr", b"spac")
        and space in _PROFILE_SPACES[components]
    )


@cache
def _profile(components: int) -> bytes:
    """The profile with which MuPDF showed such colours to the reader and the reviewer."""
    with pymupdf.open() as holder:
        space = mupdf.fz_device_rgb() if components == 3 else mupdf.fz_device_cmyk()
        added = mupdf.pdf_add_colorspace(mupdf.pdf_specifics(holder.this), space)
        return bytes(holder.xref_stream(mupdf.pdf_to_num(mupdf.pdf_array_get(added, 1))))
