"""A Word file's text, tables and pictures. What cannot be shown as Word shows it is named."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from paperseal.core.reasons import Failure, Reason
from paperseal.documents.layout.blocks import (
    BODY_SIZE,
    GREY,
    INDENT,
    PLAIN,
    Block,
    Cell,
    Content,
    PageBreak,
    Rule,
    Style,
    Table,
    heading,
    heading_size,
    raised,
    text_in,
)
from paperseal.documents.layout.embedded import at_width, picture_of
from paperseal.documents.layout.numbering import Numbering, W, value_of
from paperseal.documents.layout.prose import MAX_NESTING, Prose
from paperseal.documents.layout.word_package import RELATION, WordPackage, in_font, xml_of

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# By the element's name.
_NOT_SHOWN = {
    "chart": "A chart",
    "relIds": "A SmartArt diagram",
    "OLEObject": "An embedded file",
    "control": "An ActiveX control",
    "altChunk": "An embedded document",
    "subDoc": "A linked document",
    "oMath": "An equation",
    "model3d": "A model",
    **dict.fromkeys(("contentPart", "ink", "custGeom", "polyline", "curve"), "A drawing or handwriting"),
    "oval": "A drawn shape",
}
# Frames and lines, which say nothing.
_PLAIN_SHAPES = ("rect", "roundRect", "line", "straightConnector1")
_UNSEEN = ("pPr", "rPr", "sectPr", "tblPr", "sdtPr", "instrText", "Fallback")
_NOTES = {"footnote": "note", "endnote": "endnote", "comment": "comment"}
_EMUS_A_POINT = 12_700


@dataclass(frozen=True)
class _Place:
    """Where the reader is."""

    part: Any
    prose: Prose
    # Pictures and text boxes, which follow the paragraph that they are anchored in.
    anchored: list[Block]
    depth: int = 0
    paragraph: Any = None
    style: Style = PLAIN
    size: float = BODY_SIZE
    indent: float = 0
    font: str | None = None
    is_raised: bool = False
    picture_width: float | None = None


def word_content(data: bytes, *, max_pixels: int) -> Content:
    try:
        return _Reader(WordPackage(data), max_pixels).content()
    except (ValueError, OverflowError):  # A number that is none.
        raise Failure(Reason.INVALID_DOCUMENT) from None


class _Reader:
    def __init__(self, package: WordPackage, max_pixels: int) -> None:
        self._package, self._max_pixels = package, max_pixels
        self._numbering = Numbering(next(map(xml_of, package.related("numbering")), None))
        self._omitted: Counter[str] = Counter()
        # For each kind of note, the number that each id got where the text refers to it.
        self._notes: dict[str, dict[str, int]] = {kind: {} for kind in _NOTES}

    def content(self) -> Content:
        body = self._read(self._package.root, self._package.main)
        headers, footers = list(self._margins("header")), list(self._margins("footer"))
        ending = [*(block for kind in _NOTES for block in self._notes_of(kind)), *footers]
        if self._package.related("vbaProject"):
            self._omitted["A macro is not shown"] += 1
        blocks = [*headers, *([Rule()] if headers else []), *body, *([Rule()] if ending else []), *ending]
        return Content(blocks, [f"{what}{f' ({n} places)' if n > 1 else ''}." for what, n in self._omitted.items()])

    def _margins(self, kind: str) -> Iterator[Block]:
        """Each once, though Word repeats it on every page."""
        distinct = {}
        for part in self._package.related(kind):
            blocks = self._read(xml_of(part), part)
            distinct[text_in(blocks), len(blocks)] = blocks
        return (block for blocks in distinct.values() for block in blocks)

    def _notes_of(self, kind: str) -> Iterator[Block]:
        for part in self._package.related(f"{kind}s"):
            for note in xml_of(part):
                if blocks := self._read(note, part):
                    author = f", by {name}" if (name := note.get(W + "author")) else ""
                    yield from (heading(f"[{self._note_name(kind, note)}{author}]"), *blocks)

    def _note_name(self, kind: str, element: Any) -> str:
        numbers = self._notes[kind]
        return f"{_NOTES[kind]} {numbers.setdefault(element.get(W + 'id'), len(numbers) + 1)}"

    def _read(self, holder: Any, part: Any, depth: int = 0) -> list[Block]:
        if depth > MAX_NESTING:
            raise Failure(Reason.TOO_COMPLEX)
        place = _Place(part, Prose(), [], depth)
        self._children(holder, place)
        place.prose.add(*place.anchored)
        return place.prose.blocks()

    def _children(self, element: Any, place: _Place) -> None:
        """An element that is not known here is looked into, so that no text is lost in a wrapper."""
        for child in element.iterchildren("*"):
            match name := child.tag.rpartition("}")[2]:
                case "p":
                    self._paragraph(child, place)
                case "r":
                    self._run(child, place)
                case "t":
                    self._write(in_font(child.text or "", place.font), place)
                case "sym":
                    self._write(in_font(chr(int(child.get(W + "char", "FFFD"), 16)), child.get(W + "font")), place)
                case "br" if child.get(W + "type") == "page" and place.depth == 0:
                    place.prose.add(PageBreak())
                case "tbl":
                    place.prose.add(self._table(child, place))
                case "footnoteReference" | "endnoteReference" | "commentReference":
                    place.prose.remark(self._note_name(name.removesuffix("Reference"), child))
                case "ins" | "moveTo" | "del" | "moveFrom":
                    self._tracked(child, name in ("ins", "moveTo"), place)
                case "ffData":
                    self._write(_choice_in(child), place)
                case _ if name in _CHARACTERS:
                    self._write(_CHARACTERS[name], place)
                case _ if name not in _UNSEEN:
                    self._drawn(child, name, place)

    def _drawn(self, element: Any, name: str, place: _Place) -> None:
        if name in _NOT_SHOWN or (name == "prstGeom" and _is_a_shape(element)):
            self._omit(_NOT_SHOWN.get(name, "A drawn shape"), place)
        elif name == "txbxContent":
            place.anchored.extend(self._read(element, place.part, place.depth + 1))
        elif name == "textpath" and element.get("string"):
            place.prose.remark(f"watermark: {element.get('string')}")
        elif name in ("blip", "imagedata"):
            link = place.part.rels.get(element.get(RELATION + "embed") or element.get(RELATION + "id"))
            if (
                picture := link
                and not link.is_external
                and picture_of(link.target_part.blob, max_pixels=self._max_pixels)
            ):
                place.anchored.append(at_width(picture, place.picture_width))
            else:
                self._omit("A picture that is linked, damaged or of a type not taken", place)
        elif name in ("inline", "anchor") and (extent := element.find("{*}extent")) is not None:
            self._children(element, replace(place, picture_width=int(extent.get("cx", 0)) / _EMUS_A_POINT))
        else:
            self._children(element, place)

    def _paragraph(self, paragraph: Any, place: _Place) -> None:
        setting = self._package.setting
        list_id, level = (setting(paragraph, "pPr", "numPr", name) for name in ("numId", "ilvl"))
        outline = int(setting(paragraph, "pPr", "outlineLvl") or 9)
        # A paragraph that was deleted, with the change tracked, takes no number.
        if list_id and value_of(paragraph, "pPr", "rPr", "del") is None:
            place.prose.marker = self._numbering.next_marker(list_id, int(level or 0))
        indent = INDENT * (int(level or 0) + 1) if place.prose.marker else 0
        self._children(paragraph, replace(place, paragraph=paragraph, size=heading_size(outline + 1), indent=indent))
        place.prose.end_paragraph(5)
        place.prose.add(*place.anchored)
        place.anchored.clear()
        place.prose.marker = ""

    def _run(self, run: Any, place: _Place) -> None:
        def is_on(name: str) -> bool:
            return self._package.is_on((run, place.paragraph), name)

        has_text = any(each.text and each.text.strip() for each in run.iter(W + "t"))
        if has_text and is_on("vanish"):
            self._omitted["Hidden text is not shown"] += 1
            return
        fonts = run.find(f"{W}rPr/{W}rFonts")
        place = replace(
            place, style=Style(is_on("b"), is_on("i")), font=None if fonts is None else fonts.get(W + "ascii")
        )
        if is_struck := has_text and (is_on("strike") or is_on("dstrike")):
            self._write("[struck out: ", replace(place, style=GREY))
        self._children(run, replace(place, is_raised=value_of(run, "rPr", "vertAlign") == "superscript"))
        if is_struck:
            self._write("]", replace(place, style=GREY))

    def _tracked(self, change: Any, is_insertion: bool, place: _Place) -> None:
        if is_insertion:
            self._omitted["A tracked change inserts text, which is shown as if it were accepted"] += 1
            self._children(change, place)
        else:
            self._omitted["A tracked change deletes text, which is not shown"] += 1

    def _table(self, table: Any, place: _Place) -> Table:
        rows = []
        for row in _members(table, "tr"):
            cells = [Cell(columns=skipped)] if (skipped := _columns(value_of(row, "trPr", "gridBefore"))) else []
            for cell in _members(row, "tc"):
                blocks = self._read(cell, place.part, place.depth + 1)
                cells.append(Cell(blocks, _columns(value_of(cell, "tcPr", "gridSpan")) or 1))
            rows.append(cells)
        return Table(rows, is_headed=value_of(table, "tr", "trPr", "tblHeader") is not None)

    def _write(self, text: str, place: _Place) -> None:
        if "\ufffd" in text:
            self._omitted["A symbol that has no known character is shown as \ufffd"] += 1
        place.prose.write(raised(text) if place.is_raised else text, place.style, size=place.size, indent=place.indent)

    def _omit(self, what: str, place: _Place) -> None:
        self._omitted[f"{what} is not shown"] += 1
        place.prose.remark(f"not shown: {what[0].lower()}{what[1:]}")


def _members(holder: Any, name: str) -> Iterator[Any]:
    """A table's rows or a row's cells, also those that a content control wraps."""
    for child in holder:
        yield from [child] if child.tag == W + name else _members(child, name)


def _columns(value: str | None) -> int:
    """Word's tables have at most 63."""
    return min(max(0, int(value or 0)), 63)


def _is_a_shape(geometry: Any) -> bool:
    """One that may mean something, as a ring or an arrow does. A picture has an outline too."""
    return geometry.get("prst") not in _PLAIN_SHAPES and not geometry.getparent().getparent().tag.endswith("}pic")


def _choice_in(field: Any) -> str:
    """Of an old form's box or list. Its text fields hold their values as text."""
    if (box := field.find(W + "checkBox")) is not None:
        return "☐" if (value_of(box, "checked") or value_of(box, "default") or "0") in ("0", "false", "off") else "☒"
    chosen = int(value_of(field, "ddList", "result") or value_of(field, "ddList", "default") or 0)
    return "".join(entry.get(W + "val", "") for entry in field.findall(f"{W}ddList/{W}listEntry")[chosen : chosen + 1])
