"""What an output gathers from all its inputs: bookmarks, form fields, layers and attachments."""

from dataclasses import dataclass, field
from pathlib import Path

from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Value, string, string_bytes


@dataclass
class Bookmark:
    title: str  # In PDF syntax.
    target: Dictionary
    children: list["Bookmark"] = field(default_factory=list)


@dataclass
class Catalog:
    """Every value here already refers to the output's objects."""

    bookmarks: list[Bookmark] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    field_names: set[str] = field(default_factory=set)
    form: Dictionary = field(default_factory=dict)
    form_fonts: Dictionary = field(default_factory=dict)
    layers: list[Value] = field(default_factory=list)
    hidden_layers: list[Value] = field(default_factory=list)
    attachments: dict[str, Value] = field(default_factory=dict)
    # The inputs that hold other files, as attachments or behind annotations.
    holders_of_files: set[Path] = field(default_factory=set)
    # Entries that are true only of one whole input, such as its tags and page labels.
    whole: Dictionary = field(default_factory=dict)
    info: Dictionary = field(default_factory=dict)

    def write(self, writer: Writer, pages: str) -> str:
        root = self.whole | {"Type": "/Catalog", "Pages": pages}
        if self.bookmarks:
            outlines = writer.reserve()
            writer.add({"Type": "/Outlines"} | _write_level(writer, self.bookmarks, outlines, 1), at=outlines)
            root["Outlines"] = outlines
        if self.fields:
            root["AcroForm"] = writer.add(self.form | {"Fields": self.fields, "DR": {"Font": self.form_fonts}})
        if self.layers:
            root["OCProperties"] = {"OCGs": self.layers, "D": {"Order": self.layers, "OFF": self.hidden_layers}}
        if self.attachments:
            names = sorted(self.attachments, key=lambda name: string_bytes(string(name)))
            pairs = [item for name in names for item in (string(name), self.attachments[name])]
            root["Names"] = {"EmbeddedFiles": {"Names": pairs}}
        return writer.add(root)


def unused_name(name: str, taken: set[str]) -> str:
    number, candidate = 1, name
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def _write_level(writer: Writer, bookmarks: list[Bookmark], parent: str, sign: int) -> Dictionary:
    """Returns the parent's entries. A negative count shows the level closed."""
    references = [writer.reserve() for _ in bookmarks]
    for index, bookmark in enumerate(bookmarks):
        item = {"Title": bookmark.title, "Parent": parent} | bookmark.target
        if index:
            item["Prev"] = references[index - 1]
        if index + 1 < len(references):
            item["Next"] = references[index + 1]
        if bookmark.children:
            item |= _write_level(writer, bookmark.children, references[index], -1)
        writer.add(item, at=references[index])
    return {"First": references[0], "Last": references[-1], "Count": sign * len(references)}
