"""HTML, as its text, tables and embedded pictures in the order of the file. Nothing is run, fetched or styled."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import unquote
from urllib.request import DataHandler, Request

from selectolax.lexbor import LexborHTMLParser, LexborNode

from paperseal.core.reasons import Failure, Reason
from paperseal.documents.layout.blocks import (
    BODY_SIZE,
    GREY,
    INDENT,
    PLAIN,
    Block,
    Cell,
    Content,
    Rule,
    Style,
    Table,
    heading_size,
    raised,
)
from paperseal.documents.layout.embedded import at_width, picture_of
from paperseal.documents.layout.numbering import numeral
from paperseal.documents.layout.prose import MAX_NESTING, Prose

_BLOCKS = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|div|fieldset|fig.+|footer|form|h[1-6]|header|legend"
    "|li|main|nav|[ou]l|p|pre|section|summary|textarea|title"
)
_NO_CONTENT = ("style", "template", "datalist", "defs", "symbol")
_PLAYED = ("iframe", "frame", "object", "embed", "video", "audio", "canvas")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_HIDDEN = re.compile(r"display:none|visibility:hidden|(?<![\w-])(font-size|opacity):0(?![.\d]*[1-9])")
_LIST_FORMATS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_ICON_PIXELS, _POINTS_A_PIXEL = 48, 0.75
_MOST_SPANNED = 100
# A page's own helpers are shorter than this. A conversation that a script would write out is not.
_LONG_SCRIPT = 10_000


@dataclass(frozen=True)
class _Setting:
    style: Style = PLAIN
    size: float = BODY_SIZE
    indent: float = 0
    keeps_spaces: bool = False
    is_raised: bool = False


class WebPage:
    def __init__(self, *, max_pixels: int, parts: Mapping[str, bytes] | None = None) -> None:
        """`parts` are the other parts of an e-mail, by their Content-ID."""
        self._picture_of, self._parts = partial(picture_of, max_pixels=max_pixels), parts or {}
        self.parts_shown: set[str] = set()
        self._omissions: list[str] = []
        self._prose, self._nesting = Prose(), 0
        self._written = self._scripted = 0

    def content(self, html: str) -> Content:
        root = LexborHTMLParser(html).root
        blocks = self._read(root, _Setting()) if root else []
        if self._scripted > self._written and (self._scripted > _LONG_SCRIPT or self._written < 200):
            self._omissions.append("Whatever the page's scripts would write is not shown, because they are not run.")
        return Content(blocks, list(dict.fromkeys(self._omissions)))

    def _read(self, root: LexborNode, setting: _Setting) -> list[Block]:
        """With a stack of its own, since an export that never closes a tag nests as deeply as it is long."""
        if self._nesting > MAX_NESTING:
            raise Failure(Reason.TOO_COMPLEX)
        outer, self._prose, self._nesting = self._prose, Prose(), self._nesting + 1
        opened = [self._element(root, setting)]
        while opened:
            if inner := next(opened[-1], None):
                opened.append(self._element(*inner))
            else:
                opened.pop()
        blocks, self._prose, self._nesting = self._prose.blocks(), outer, self._nesting - 1
        return blocks

    def _element(self, node: LexborNode, setting: _Setting) -> Iterator[tuple[LexborNode, _Setting]]:
        """Yields each element within it, for the caller to read before it goes on."""
        tag, given = node.tag or "", {name: value or "" for name, value in node.attributes.items()}
        if tag in _NO_CONTENT:
            return
        css = given.get("style", "").replace(" ", "").lower()
        setting, is_block = _setting_of(tag, css, setting), _BLOCKS.fullmatch(tag)
        if is_block:
            self._prose.end_paragraph(1)
        mark = "hidden" if "hidden" in given or _HIDDEN.search(css) else None
        mark = mark or ("struck out" if tag in ("s", "strike", "del") or "line-through" in css else None)
        if mark := mark if mark and re.search(r"\w", node.text()) else None:
            self._write(f" [{mark}: ", replace(setting, style=GREY))
        if special := self._special(tag):
            special(node, given, setting)
        else:
            yield from self._children(node, given, setting)
        if mark:
            self._write("] ", replace(setting, style=GREY))
        self._add_what_a_pointer_shows(node, given, setting)
        if is_block:
            self._prose.end_paragraph(1 if tag in ("div", "li") else 6)

    def _children(
        self, node: LexborNode, given: dict[str, str], setting: _Setting
    ) -> Iterator[tuple[LexborNode, _Setting]]:
        number, class_before = _number(given.get("start"), 1), None
        for child in node.iter(include_text=True):
            if child.is_text_node:
                self._write(child.text_content or "", setting)
                class_before = None
            elif child.is_element_node:
                if child.tag == "li":
                    number = _number(child.attributes.get("value"), number)
                    form = _LIST_FORMATS.get(given.get("type", ""), "decimal")
                    self._prose.marker, number = f"{numeral(number, form)}." if node.tag == "ol" else "•", number + 1
                # An export leaves it to its style sheet to part a name from the time beside it.
                own_class = child.attributes.get("class")
                last = self._prose.last_character
                if class_before and own_class not in (None, class_before) and (last.isalnum() or last in ")>"):
                    self._write(" " if child.text()[:1].isalnum() else "", setting)
                class_before = own_class
                yield child, setting

    def _special(self, tag: str) -> Callable[[LexborNode, dict[str, str], _Setting], None] | None:
        readers = {"img": self._picture, "table": self._table, "input": self._field, "select": self._field}
        return readers.get(tag, self._other if tag in (*_PLAYED, "br", "hr", "script", "svg") else None)

    def _write(self, text: str, setting: _Setting) -> None:
        if not setting.keeps_spaces:
            text = _SPACES.sub(" ", text)
            text = text.lstrip(" ") if self._prose.last_character in " \n" else text
        self._written += len(text)
        self._prose.write(
            raised(text) if setting.is_raised else text, setting.style, size=setting.size, indent=setting.indent
        )

    def _add_what_a_pointer_shows(self, node: LexborNode, given: dict[str, str], setting: _Setting) -> None:
        """A link's address, and a tooltip, in which chat exports keep the full date and the account's name."""
        address = given.get("href", "") if node.tag == "a" else ""
        if address.startswith("data:"):
            self._omissions.append(f"The file “{given.get('download') or node.text()}” behind a link is not shown.")
        address = re.sub("^(mailto|tel):|^(#|data:|javascript:).*|/$", "", address.strip(), flags=re.DOTALL)
        for note, brackets in ((address, "<>"), (given.get("title", "").strip(), "()")):
            if note and node.tag not in ("img", "link") and note not in node.text():
                self._write(f" {brackets[0]}{note}{brackets[1]}", replace(setting, style=GREY))

    def _picture(self, _: LexborNode, given: dict[str, str], setting: _Setting) -> None:
        source, alt = given.get("src", "").strip(), given.get("alt", "").strip()
        width = _number(given.get("width"), 0)
        part = unquote(source[4:]) if source.lower().startswith("cid:") else None
        data = _data_in(source) if source.lower().startswith("data:") else self._parts.get(part or "")
        if alt and not any(map(str.isascii, alt)) and not any(map(str.isalpha, alt)):
            self._write(alt, setting)  # An emoji.
        elif picture := data and self._picture_of(data):
            self.parts_shown.add(part or "")
            self._prose.add(at_width(picture, width * _POINTS_A_PIXEL))
        elif data is not None or part:
            self._prose.remark(f"picture not shown: {alt}" if alt else "picture not shown")
            # A part that is there becomes an attachment, and is named as one.
            self._omissions += [] if part in self._parts else ["A picture is damaged, missing or of a type not taken."]
        elif source and width != 1:
            self._prose.remark(f"picture not fetched: {alt or source.partition('?')[0].rpartition('/')[2][:80]}")

    def _table(self, node: LexborNode, _: dict[str, str], setting: _Setting) -> None:
        for caption in (child for child in node.iter() if child.tag == "caption"):
            self._prose.add(*self._read(caption, setting))
        rows = [
            [each for each in row.iter() if each.tag in ("td", "th")] for part in node.iter() for row in part.iter()
        ]
        laid: list[list[Cell]] = []
        # For each column, the first row that no cell from above reaches into.
        free_from: dict[int, int] = {}
        for number, row in enumerate(rows):
            cells, column = [], 0
            for cell in row:
                while free_from.get(column, 0) > number:
                    cells.append(Cell())
                    column += 1
                across, down = (max(1, _number(cell.attributes.get(name), 1)) for name in ("colspan", "rowspan"))
                across = min(across, _MOST_SPANNED)
                cells.append(Cell(self._read(cell, replace(setting, indent=0)), across))
                free_from |= dict.fromkeys(range(column, column + across), number + down)
                column += across
            laid += [cells] if cells else []
        first = next(filter(None, rows), [])
        self._prose.add(Table(laid, is_headed=all(cell.tag == "th" for cell in first)))

    def _field(self, node: LexborNode, given: dict[str, str], setting: _Setting) -> None:
        if node.tag == "select":
            text = ", ".join(each.text() for each in node.css("option[selected]") or node.css("option")[:1])
        elif given.get("type", "").lower() in ("checkbox", "radio"):
            text = "☒" if "checked" in given else "☐"
        else:
            text = "" if given.get("type", "").lower() in ("hidden", "password") else given.get("value", "")
        self._write(f" {text} ", setting)

    def _other(self, node: LexborNode, given: dict[str, str], setting: _Setting) -> None:
        if node.tag == "br":
            self._prose.write("\n", setting.style)
        elif node.tag == "hr":
            self._prose.add(Rule())
        elif node.tag == "script":
            self._scripted += len(node.text().strip())
        elif node.tag == "svg":
            self._write(" ".join(f" {each.text()} " for each in node.css("text, foreignObject")), setting)
            if _is_a_drawing(node, given):
                self._prose.remark("drawing not shown")
                self._omissions.append("A drawing in SVG is not shown.")
        else:
            sources = (each.attributes.get("src") or each.attributes.get("data") for each in node.css("[src], [data]"))
            source = next(filter(None, sources), "")
            if "srcdoc" in given or source.startswith("data:"):
                self._omissions.append(f"What the page's <{node.tag}> holds is not shown.")
            self._prose.remark(f"{node.tag} not shown: {source.partition(',')[0][:200]}".removesuffix(": "))
            self._write(node.text(), setting)


def _setting_of(tag: str, css: str, outer: _Setting) -> _Setting:
    is_heading = re.fullmatch("h[1-6]", tag)
    bold = bool(is_heading or tag in ("b", "strong", "th", "dt") or re.search("font-weight:(bold|[6-9]00)", css))
    italic = tag in ("i", "em", "cite") or "font-style:italic" in css
    return _Setting(
        Style(outer.style.bold or bold, outer.style.italic or italic, tag == "title"),
        heading_size(int(tag[1])) if is_heading else outer.size,
        outer.indent + INDENT * (tag in ("ul", "ol", "blockquote", "dd")),
        outer.keeps_spaces or tag in ("pre", "textarea") or "white-space:pre" in css,
        outer.is_raised or tag == "sup",
    )


def _number(text: str | None, default: int) -> int:
    match = re.fullmatch(r"\s*([0-9]{1,6})(px)?\s*", text or "")
    return int(match[1]) if match else default


def _data_in(address: str) -> bytes:
    """The bytes that a `data:` address holds in itself."""
    with suppress(ValueError):
        return bytes(DataHandler().data_open(Request(address)).read())
    return b""


def _is_a_drawing(svg: LexborNode, given: dict[str, str]) -> bool:
    """Rather than an icon, or a store of icons."""
    sides = re.findall(r"[0-9]+", given.get("width") or " ".join(given.get("viewBox", "").split()[2:3]))
    is_small = bool(sides) and len(sides[0]) < 3 and int(sides[0]) <= _ICON_PIXELS
    return not is_small and any(child.tag not in (*_NO_CONTENT, "use", "title", "text") for child in svg.iter())
