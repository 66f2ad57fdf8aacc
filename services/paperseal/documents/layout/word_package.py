"""The parts of a Word file, and the formatting that a paragraph or a run has from its styles."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from docx.opc.exceptions import OpcError
from docx.opc.package import OpcPackage
from lxml import etree

from paperseal.core.media import Seems
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.identification import MAX_LAID_OUT_BYTES
from paperseal.documents.layout.numbering import W, value_of

RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_MOST_PARTS, _LONGEST_INHERITANCE = 5_000, 20
_SYMBOLS = {
    "symbol": dict(zip("abgdelmpsDW\xa3\xb0\xb1\xb3\xb4\xb7\xb9\xae\xad\xaf", "αβγδελμπσΔΩ≤°±≥×•≠→↑↓", strict=True))  # noqa: RUF001
    | {same: same for same in "0123456789 ()+,-./:;<=>%"},
    "wingdings": dict(zip("opqr\xa8x\xfd\xfe\xfc\xfbl\x9f\xa7nJL\xe0\xe8(* ", "☐☐☐☐☐☒☒☒✓✗••▪▪☺☹→→☎✉ ", strict=True)),
    "wingdings 2": dict(zip("\xa3*QRSTPO ", "☐☐☒☒☒☒✓✗ ", strict=True)),
    "wingdings 3": {},
    "webdings": dict(zip("car ", "☐✓✗ ", strict=True)),
}


class WordPackage:
    def __init__(self, data: bytes) -> None:
        try:
            entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
            # No entry unpacks to more than it declares.
            if sum(entry.file_size for entry in entries) > MAX_LAID_OUT_BYTES:
                raise Failure(Reason.TOO_LARGE)
            if len(entries) > _MOST_PARTS:
                raise Failure(Reason.TOO_COMPLEX)
            self.main = OpcPackage.open(io.BytesIO(data)).main_document_part
        except (zipfile.BadZipFile, zlib.error, OpcError, LookupError, RuntimeError, ValueError, SyntaxError, EOFError):
            raise Failure(Reason.INVALID_DOCUMENT) from None
        self.root = xml_of(self.main)
        if self.root.tag != W + "document":
            raise Failure(Reason.UNSUPPORTED_CONTENT, seems=Seems.OTHER_DOCUMENT)
        self._styles = {each.get(W + "styleId"): each for part in self.related("styles") for each in xml_of(part)}

    def related(self, kind: str) -> list[Any]:
        related = (each for each in self.main.rels.values() if not each.is_external)
        return [each.target_part for each in related if each.reltype.endswith(f"/{kind}")]

    def setting(self, holder: Any, *path: str) -> str | None:
        """A paragraph's or a run's own, or else that of its style."""
        return next((value for each in self._with_styles(holder) if (value := value_of(each, *path))), None)

    def is_on(self, holders: tuple[Any, ...], name: str) -> bool:
        """A switch of a run, which may come from its paragraph."""
        values = (value for holder in holders if (value := self.setting(holder, "rPr", name)))
        return next(values, "false") not in ("false", "0", "off")

    def _with_styles(self, holder: Any) -> Iterator[Any]:
        yield holder
        name = value_of(holder, "pPr", "pStyle") or value_of(holder, "rPr", "rStyle")
        for _ in range(_LONGEST_INHERITANCE):
            if name is None or (style := self._styles.get(name)) is None:
                return
            yield style
            name = value_of(style, "basedOn")


def xml_of(part: Any) -> Any:
    try:
        return etree.fromstring(
            part.blob, etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        )
    except etree.XMLSyntaxError:
        raise Failure(Reason.INVALID_DOCUMENT) from None


def in_font(text: str, font: str | None) -> str:
    """A symbol font draws other signs for letters: its "m" is the μ of a dose. One that is not known is U+FFFD."""
    if (meanings := _SYMBOLS.get((font or "").lower())) is None:
        return text
    return "".join(meanings.get(chr(ord(character) & 0xFF), "\ufffd") for character in text)
