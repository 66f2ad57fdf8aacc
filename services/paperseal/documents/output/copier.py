"""Copies objects from an input to an output, and nothing that belongs to a page that was left out.

A split separates people's records, so another page must not ride along unseen behind a link or a shared resource list.
"""

import re

from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, PdfObjects, Ref, Value

_NAME = re.compile(rb"/([^\s/\[\]<>(){}%\x00]*)")


class Copier:
    def __init__(self, objects: PdfObjects, writer: Writer) -> None:
        self.objects = objects
        self._writer = writer
        self._targets: dict[Ref, str] = {}
        self._waiting: list[Ref] = []

    def target(self, reference: Ref) -> str:
        """Where an object goes, for a caller that writes it itself."""
        if reference not in self._targets:
            self._targets[reference] = self._writer.reserve()
        return self._targets[reference]

    def copy(self, value: Value) -> Value:
        """The value with references into the output, where all that it refers to has now been written."""
        copied = self._translated(value)
        while self._waiting:
            self._write(self._waiting.pop())
        return copied

    def used_resources(self, resources: Value, streams: list[Value]) -> Dictionary:
        """Some writers give every page one list of all the document's images."""
        objects = self.objects
        kept = dict(objects.dictionary(resources))
        drawable = {kind: objects.dictionary(kept[kind]) for kind in ("XObject", "Pattern") if kind in kept}
        if not any(drawable.values()):
            return kept
        by_name = {(kind, _unescaped(name.encode())): name for kind, listed in drawable.items() for name in listed}
        used: dict[str, Dictionary] = {kind: {} for kind in drawable}
        waiting = list(streams)
        while waiting:
            stream = waiting.pop()
            content = objects.document.xref_stream(stream.number) if objects.is_stream(stream) else b""
            for mention in dict.fromkeys(_NAME.findall(content or b"")):
                for kind, listed in drawable.items():
                    name = by_name.get((kind, _unescaped(mention)))
                    if name is not None and name not in used[kind]:
                        used[kind][name] = listed[name]
                        drawn = objects.dictionary(listed[name])
                        if drawn.get("Subtype") == "/Form" and "Resources" not in drawn:  # It borrows these.
                            waiting.append(listed[name])
        return kept | used

    def stream(self, reference: Ref, header: Dictionary) -> tuple[Dictionary, bytes]:
        """A stream's dictionary and bytes, as they are to be written."""
        data = self.objects.document.xref_stream_raw(reference.number) or b""
        # Not every viewer takes no bytes for compressed data.
        left_out = ("Length",) if data.strip() else ("Length", "Filter")
        return {key: value for key, value in header.items() if key not in left_out}, data

    def _translated(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {key: self._translated(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._translated(item) for item in value]
        if not isinstance(value, Ref):
            return value
        if value not in self._targets:
            self._waiting.append(value)
        return self.target(value)

    def _write(self, reference: Ref) -> None:
        value = self.objects.get(reference)
        stream = None
        if isinstance(value, dict):
            if self.objects.document.xref_is_stream(reference.number):
                value, stream = self.stream(reference, value)
                if "Resources" in value:
                    value["Resources"] = self.used_resources(value["Resources"], [reference])
            elif "CharProcs" in value and "Resources" in value:
                glyphs = self.objects.dictionary(value["CharProcs"]).values()
                value["Resources"] = self.used_resources(value["Resources"], list(glyphs))
            elif _goes_with_a_page(value):
                return
        self._writer.add(self._translated(value), stream=stream, at=self._targets[reference])


def _goes_with_a_page(value: Dictionary) -> bool:
    """Pages, annotations and fields are written when their page is. Signatures and the catalogue never are."""
    if value.get("Type") in ("/Page", "/Pages", "/Catalog", "/Annot") or "ByteRange" in value:
        return True
    is_field = value.get("FT") in ("/Tx", "/Btn", "/Ch", "/Sig") or {"T", "Kids"} <= value.keys()
    return is_field or {"Subtype", "Rect"} <= value.keys() or {"Parent", "Contents"} <= value.keys()


def _unescaped(name: bytes) -> bytes:
    return re.sub(rb"#([0-9A-Fa-f]{2})", lambda code: bytes([int(code[1], 16)]), name) if b"#" in name else name
