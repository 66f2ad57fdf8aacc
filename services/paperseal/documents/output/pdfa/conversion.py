"""Copies one of our own PDFs as PDF/A-2b. Each page is mended if it can be, and otherwise drawn afresh."""

import re
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from xml.sax.saxutils import escape

import pymupdf

from paperseal.core import words_file
from paperseal.documents.inputs.media import media_type
from paperseal.documents.output.afresh import drawn_afresh, packed
from paperseal.documents.output.catalog import Catalog
from paperseal.documents.output.font import InvisibleFont
from paperseal.documents.output.parts import Output, PicturePart
from paperseal.documents.output.pdfa.annotations import give_looks, mended_annotations, with_harmless_action
from paperseal.documents.output.pdfa.colour import Colours
from paperseal.documents.output.pdfa.drawing import Drawings
from paperseal.documents.output.pdfa.fonts import Fonts
from paperseal.documents.output.pdfa.mending import (
    CannotConform,
    MendedObjects,
    MendingCopier,
    is_utf8,
    require,
    without,
)
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, Ref, string
from paperseal.documents.pdf.opening import empty_caches, open_pdf, parsing

_SHORTEST_SIDE, _LONGEST_SIDE = 3, 14_400  # 6.1.13
_CATALOG_ENTRIES = ("Outlines", "OCProperties", "Lang", "PageLabels", "ViewerPreferences")
# For each entry of the information dictionary: PyMuPDF's name for it, and its form in XMP.
_DESCRIPTIONS = {
    "Title": ("title", '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:title>'),
    "Author": ("author", "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>"),
    "Subject": (
        "subject",
        '<dc:description><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:description>',
    ),
    "Keywords": ("keywords", "<pdf:Keywords>{}</pdf:Keywords>"),
    "Producer": ("producer", "<pdf:Producer>{}</pdf:Producer>"),
}
_XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:pdf="http://ns.adobe.com/pdf/1.3/">
<pdfaid:part>2</pdfaid:part><pdfaid:conformance>B</pdfaid:conformance>
{}
</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def convert(plain: Path, page_lines: Iterable[bytes], target: Path) -> None:
    """`page_lines` are those of the PDF's words file. A page that is drawn afresh gets its text layer from them."""
    with open_pdf(plain) as document, parsing(), target.open("wb") as file:
        _Conversion(document, Writer(file), target.with_name(f"{target.name}.page")).run(page_lines)


class _Conversion:
    def __init__(self, document: pymupdf.Document, writer: Writer, picture: Path) -> None:
        self._document, self._writer, self._picture = document, writer, picture
        self._objects = MendedObjects(document)
        self._copier = MendingCopier(self._objects, writer)
        self._colours, self._fonts = Colours(self._objects, writer), Fonts(self._objects)
        self._drawings = Drawings(self._objects, self._colours, self._fonts)
        self._output = Output(writer, InvisibleFont(writer), Catalog(), writer.reserve())

    def run(self, page_lines: Iterable[bytes]) -> None:
        copier, writer = self._copier, self._writer
        pages = self._objects.array(self._objects.dictionary(self._objects.catalog["Pages"])["Kids"])
        mended: dict[Ref, tuple[Dictionary, dict[Ref, Dictionary]]] = {}
        for index, (page, line) in enumerate(zip(pages, page_lines, strict=True)):
            with suppress(CannotConform):
                mended[page] = self._mended(index, page)
            if page not in mended:
                self._draw_afresh(index, line, copier.target(page))
        self._fonts.finish(writer)
        self._drawings.finish()
        for page, (entries, annotations) in mended.items():
            for listed, annotation in annotations.items():
                writer.add(copier.copy(annotation), at=copier.target(listed))
            entries |= {"Parent": self._output.page_tree} | ({"Annots": list(annotations)} if annotations else {})
            writer.add(copier.copy(entries), at=copier.target(page))
            empty_caches()
        self._output.font.finish()
        writer.add({"Type": "/Pages", "Kids": copier.copy(pages), "Count": len(pages)}, at=self._output.page_tree)
        root = copier.copy(self._catalog(with_tags=len(mended) == len(pages)))
        info, metadata = self._description()
        root |= {
            "Pages": self._output.page_tree,
            "OutputIntents": [self._colours.output_intent()],
            "Metadata": metadata,
        }
        writer.finish({"Root": writer.add({"Type": "/Catalog"} | root), "Info": info})

    def _mended(self, index: int, listed: Ref) -> tuple[Dictionary, dict[Ref, Dictionary]]:
        """The page's entries, and its annotations."""
        objects = self._objects
        page = without(objects.dictionary(listed), "BleedBox", "TrimBox", "ArtBox")
        page["MediaBox"] = page.get("CropBox", page["MediaBox"])
        left, bottom, right, top = map(objects.number, objects.array(page["MediaBox"]))
        require(all(_SHORTEST_SIDE <= side <= _LONGEST_SIDE for side in (right - left, top - bottom)))
        if "Annots" in page:
            give_looks(self._document[index])
        annotations = mended_annotations(objects, self._drawings, page)
        return without(page, "Annots") | self._drawings.page(page), annotations

    def _draw_afresh(self, index: int, line: bytes, target: str) -> None:
        page = words_file.page_of(line)
        scale = min(1, _LONGEST_SIDE / max(page.width, page.height))
        size = {
            side: min(max(_SHORTEST_SIDE, getattr(page, side) * scale), _LONGEST_SIDE) for side in ("width", "height")
        }
        try:
            self._picture.write_bytes(packed(drawn_afresh(self._document[index])))
            with closing(PicturePart(self._output, self._picture, media_type(self._picture))) as part:
                part.add(0, page.model_copy(update=size | {"replaces_text": True}), at=target)
        finally:
            self._picture.unlink(missing_ok=True)

    def _catalog(self, *, with_tags: bool) -> Dictionary:
        objects = self._objects
        catalog = {key: objects.catalog[key] for key in _CATALOG_ENTRIES if key in objects.catalog}
        if layers := catalog.get("OCProperties"):
            catalog["OCProperties"] = layers | {"D": layers["D"] | {"Name": "(Default)"}}  # 6.9
        tags = objects.dictionary(objects.catalog.get("StructTreeRoot"))
        if tags and with_tags and all(map(is_utf8, objects.dictionary(tags.get("RoleMap")))):
            catalog |= {key: objects.catalog[key] for key in ("StructTreeRoot", "MarkInfo") if key in objects.catalog}
        waiting = [catalog["Outlines"]] if "Outlines" in catalog else []
        while waiting:
            bookmark = objects.dictionary(listed := waiting.pop())
            objects.replace(listed, without(bookmark, "A") | with_harmless_action(objects, bookmark))
            waiting += (bookmark[key] for key in ("First", "Next") if key in bookmark)
        return catalog

    def _description(self) -> tuple[str, str]:
        """The information dictionary, and the XMP that says the same and makes the claim (6.6)."""
        known = self._document.metadata or {}
        texts = {
            key: re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", known.get(name) or "")[:4000].strip()
            for key, (name, _) in _DESCRIPTIONS.items()
        }
        said = "\n".join(_DESCRIPTIONS[key][1].format(escape(text)) for key, text in texts.items() if text)
        return (
            self._writer.add({key: string(text) for key, text in texts.items() if text}),
            self._writer.add({"Type": "/Metadata", "Subtype": "/XML"}, stream=_XMP.format(said).encode()),
        )
