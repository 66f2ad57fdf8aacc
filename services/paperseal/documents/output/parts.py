"""A run of an output's pages that come from one input."""

from dataclasses import dataclass
from pathlib import Path

import pymupdf

from paperseal.core.pages import Page
from paperseal.documents.geometry import Box, quarter
from paperseal.documents.inputs.pictures import Pictures
from paperseal.documents.output.annotations import Annotations
from paperseal.documents.output.catalog import Bookmark, Catalog, unused_name
from paperseal.documents.output.copier import Copier
from paperseal.documents.output.font import InvisibleFont
from paperseal.documents.output.images import embed
from paperseal.documents.output.navigation import Navigation
from paperseal.documents.output.silence import Silencer
from paperseal.documents.output.text_layer import FONT_NAME, text_layer
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import Dictionary, PdfObjects, Ref, string_text
from paperseal.documents.pdf.opening import open_pdf, parsing

# Not thumbnails, article threads, scripts or an editor's private data, which can hold other pages' content.
_PAGE_ENTRIES = ("BleedBox", "TrimBox", "ArtBox", "Group", "UserUnit", "Tabs", "StructParents", "VP")
_WHOLE_ENTRIES = ("StructTreeRoot", "MarkInfo", "Lang", "PageLabels", "OutputIntents", "ViewerPreferences")


@dataclass(frozen=True)
class Output:
    writer: Writer
    font: InvisibleFont
    catalog: Catalog
    page_tree: str


class PicturePart:
    def __init__(self, output: Output, path: Path, media_type: str) -> None:
        self._output = output
        self._pictures = Pictures(path, media_type)

    def add(self, index: int, page: Page, *, at: str | None = None) -> str:
        writer, font = self._output.writer, self._output.font
        width, height = (page.height, page.width) if page.turn % 180 else (page.width, page.height)
        images, drawing = embed(writer, self._pictures, index)
        layer = text_layer(page, box=(0, 0, width, height), rotation=page.turn, encode=font.encode)
        content = f"q {width:.3f} 0 0 {height:.3f} 0 0 cm {drawing} Q\n".encode() + layer
        entries = {
            "MediaBox": [0, 0, width, height],
            "Rotate": page.turn,
            "Resources": {"XObject": images, "Font": {FONT_NAME: font.reference} if layer else {}},
            "Contents": writer.add_compressed(content),
        }
        return writer.add({"Type": "/Page", "Parent": self._output.page_tree} | entries, at=at)

    def finish(self, *, alone: bool) -> list[Bookmark]:
        return []

    def close(self) -> None:
        self._pictures.close()


class PdfPart:
    def __init__(self, output: Output, path: Path) -> None:
        self._output, self._path = output, path
        self._document = open_pdf(path)
        self._objects = PdfObjects(self._document)
        self._copier = Copier(self._objects, output.writer)
        self._silencer = Silencer(self._copier, output.writer)
        self._kept: set[Ref] = set()
        self._navigation = Navigation(self._copier, self._kept)
        self._annotations = Annotations(self._copier, self._silencer, self._navigation, output.writer, output.catalog)

    def add(self, index: int, page: Page) -> str:
        objects, copier = self._objects, self._copier
        with parsing():
            shown = self._document[index]
            reference = Ref(shown.xref)
            # A page tree may list one page twice.
            target = self._output.writer.reserve() if reference in self._kept else copier.target(reference)
            self._kept.add(reference)
            source = objects.dictionary(reference)
            annotations = [
                self._annotations.add(listed, annotation, target)
                for listed in objects.array(source.get("Annots"))
                if (annotation := objects.dictionary(listed))
            ]
            box = _visible_box(shown)
            rotation = quarter(objects.number(objects.inherited(source, "Rotate")) + page.turn)
            entries = copier.copy({key: source[key] for key in _PAGE_ENTRIES if key in source})
            entries |= {
                "MediaBox": copier.copy(objects.inherited(source, "MediaBox") or list(box)),
                "CropBox": list(box),
            }
            if page.replaces_hidden_text:
                # Here, so that most outputs are made without loading OpenCV.
                from paperseal.documents.pdf.hidden_text import without_hidden_text

                with without_hidden_text(shown) as is_gone:
                    page = page if is_gone else page.model_copy(update={"replaces_text": True})
                    entries |= self._drawing(objects.dictionary(reference), page, box, rotation)
            else:
                entries |= self._drawing(source, page, box, rotation)
        entries |= {"Type": "/Page", "Parent": self._output.page_tree, "Rotate": rotation}
        return self._output.writer.add(entries | ({"Annots": annotations} if annotations else {}), at=target)

    def _drawing(self, source: Dictionary, page: Page, box: Box, rotation: int) -> Dictionary:
        objects, copier, font = self._objects, self._copier, self._output.font
        streams = objects.contents(source)
        resources = copier.used_resources(objects.inherited(source, "Resources"), streams)
        if page.replaces_text:
            resources, streams = self._silencer.resources(resources), [self._silencer.stream(each) for each in streams]
        contents = copier.copy(streams)
        if layer := text_layer(page, box=box, rotation=rotation, encode=font.encode):
            fonts = objects.dictionary(resources.get("Font"))
            name = unused_name(FONT_NAME, set(fonts))
            resources["Font"] = fonts | {name: font.reference}
            # First, where the graphics state is known: many scanners leave theirs unbalanced.
            contents.insert(
                0, self._output.writer.add_compressed(layer.replace(FONT_NAME.encode(), name.encode()) + b"\n")
            )
        return {"Resources": copier.copy(resources)} | ({"Contents": contents} if contents else {})

    def finish(self, *, alone: bool) -> list[Bookmark]:
        objects, copier, catalog = self._objects, self._copier, self._output.catalog
        with parsing():
            whole = len(self._kept) == self._document.page_count
            self._annotations.finish()
            self._keep_layers()
            if whole:
                for name, file in objects.names("EmbeddedFiles"):
                    catalog.attachments[unused_name(string_text(name), set(catalog.attachments))] = copier.copy(file)
            if self._annotations.hold_files or any(objects.names("EmbeddedFiles")):
                catalog.holders_of_files.add(self._path)
            if whole and alone:
                catalog.whole = copier.copy(
                    {key: objects.catalog[key] for key in _WHOLE_ENTRIES if key in objects.catalog}
                )
                catalog.info = copier.copy(objects.dictionary(objects.trailer.get("Info")))
            return self._navigation.bookmarks(whole=whole)

    def _keep_layers(self) -> None:
        """Without their settings, hidden layers would show."""
        objects, catalog = self._objects, self._output.catalog
        properties = objects.dictionary(objects.catalog.get("OCProperties"))
        layers, default = objects.array(properties.get("OCGs")), objects.dictionary(properties.get("D"))
        hidden = objects.array(default.get("OFF"))
        if default.get("BaseState") == "/OFF":
            hidden = [layer for layer in layers if layer not in objects.array(default.get("ON"))]
        catalog.layers += self._copier.copy(layers)
        catalog.hidden_layers += self._copier.copy(hidden)

    def close(self) -> None:
        self._document.close()


def _visible_box(page: pymupdf.Page) -> Box:
    """In the page's own coordinates, exactly as the reader saw it."""
    mupdf = pymupdf.mupdf
    box, matrix = mupdf.FzRect(), mupdf.FzMatrix()
    mupdf.pdf_page_transform(mupdf.pdf_page_from_fz_page(page.this), box, matrix)
    visible = page.rect * ~pymupdf.Matrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
    return round(visible.x0, 3), round(visible.y0, 3), round(visible.x1, 3), round(visible.y1, 3)
