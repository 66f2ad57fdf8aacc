"""A document's objects as they will be copied: with mends laid over them, and within the standard's limits."""

import re
import zlib

import pymupdf

from paperseal.documents.output.copier import Copier
from paperseal.documents.pdf.objects import Dictionary, PdfObjects, Ref, Value, string_bytes, syntax

# 6.1.13
LARGEST_INTEGER, LONGEST_NAME, LONGEST_STRING = 2**31 - 1, 127, 32_766
# 6.1.7.2
_FILTERS = {
    f"/{name}Decode" for name in ("ASCIIHex", "ASCII85", "Flate", "RunLength", "CCITTFax", "JBIG2", "DCT", "JPX")
}
# Wherever they stand: others' metadata (6.6.2), attached files (6.8), scripts (6.5.2) and an editor's private data.
_NEVER_COPIED = ("Metadata", "AF", "EF", "RF", "AA", "PieceInfo")
# 6.1.8: these names are shown to people, so they must be UTF-8.
_SHOWN_NAMES = ("BaseFont", "FontName", "S")


class CannotConform(Exception):
    """A page has something that the standard forbids and that cannot be mended, so it is drawn afresh."""


def require(condition: object) -> None:
    if not condition:
        raise CannotConform


def without(entries: Dictionary, *keys: str) -> Dictionary:
    return {key: value for key, value in entries.items() if key not in keys}


def is_utf8(name: str) -> bool:
    data = re.sub(rb"#([0-9A-Fa-f]{2})", lambda code: bytes([int(code[1], 16)]), name.encode())
    return data.decode(errors="ignore").encode() == data


class MendedObjects(PdfObjects):
    def __init__(self, document: pymupdf.Document) -> None:
        self._mends: dict[Ref, Dictionary] = {}
        super().__init__(document)

    def get(self, value: Value) -> Value:
        if not isinstance(value, Ref):
            return value
        return dict(self._mends[value]) if value in self._mends else _within_limits(super().get(value))

    def replace(self, listed: Value, mended: Dictionary) -> Value:
        """Returns what to list in place of `listed`: the same reference, or else the mended dictionary itself."""
        if not isinstance(listed, Ref):
            return mended
        self._mends[listed] = mended
        return listed

    def add_stream(self, header: Dictionary) -> Ref:
        """An empty one."""
        self.document.update_object(number := self.document.get_new_xref(), syntax(header))
        self.document.update_stream(number, b" ")
        return Ref(number)

    def listed(self, value: Value) -> list[Value]:
        """For an entry that holds one value or an array of them."""
        found = self.get(value)
        return [self.get(each) for each in found] if isinstance(found, list) else [found] if found else []

    def data(self, stream: Value) -> bytes:
        require(self.is_stream(stream))
        return bytes(self.document.xref_stream(stream.number) or b"")


class MendingCopier(Copier):
    def stream(self, reference: Ref, header: Dictionary) -> tuple[Dictionary, bytes]:
        assert isinstance(self.objects, MendedObjects)
        header = without(header, "F", "FFilter", "FDecodeParms")  # 6.1.7.1
        if all(each in _FILTERS for each in map(str, self.objects.listed(header.get("Filter")))):
            return super().stream(reference, header)
        packed = zlib.compress(self.objects.data(reference))
        return without(header, "Length", "DecodeParms") | {"Filter": "/FlateDecode"}, packed


def _within_limits(value: Value) -> Value:
    if isinstance(value, dict):
        kept = {key: _within_limits(item) for key, item in without(value, *_NEVER_COPIED).items()}
        garbled = (key for key in _SHOWN_NAMES if isinstance(kept.get(key), str) and not is_utf8(kept[key]))
        kept |= {key: kept[key].replace("#", "")[:LONGEST_NAME] for key in garbled}
        return {key: item for key, item in kept.items() if len(key) <= LONGEST_NAME}
    if isinstance(value, list):
        return list(map(_within_limits, value))
    if isinstance(value, Ref) or len(value) < 10:
        return value
    if value[0] in "(<":
        is_long = len(value) > LONGEST_STRING and len(data := string_bytes(value)) > LONGEST_STRING
        return f"<{data[:LONGEST_STRING].hex()}>" if is_long else value
    if value[0] == "/":
        return value if len(value) <= LONGEST_NAME else value.replace("#", "")[:LONGEST_NAME]
    return str(max(-LARGEST_INTEGER, min(int(value), LARGEST_INTEGER))) if value.lstrip("-").isdigit() else value
