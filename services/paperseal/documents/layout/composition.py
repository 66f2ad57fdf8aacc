"""Makes one PDF of an input's own pages and those of its attachments."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from paperseal.core.layouts import LaidOut, Omission
from paperseal.core.media import CSV, HTML, JSON, LAID_OUT, MAIL, PDF, WORD
from paperseal.core.pages import Page
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.encodings import text_of
from paperseal.documents.inputs.identification import identify
from paperseal.documents.inputs.inspection import inspect
from paperseal.documents.inputs.pictures import Pictures, paper_size
from paperseal.documents.layout.blocks import Attachment, Block, Content, Paragraph, Rule, Span, heading
from paperseal.documents.layout.embedded import as_file
from paperseal.documents.layout.flow import PAGE_HEIGHT, PAGE_WIDTH, Flow
from paperseal.documents.layout.lines import clean
from paperseal.documents.layout.mail import declared_text, mail_content, parse_mail
from paperseal.documents.layout.painting import Painter
from paperseal.documents.layout.plain import csv_blocks, json_blocks, text_blocks
from paperseal.documents.layout.web import WebPage
from paperseal.documents.layout.word import word_content
from paperseal.documents.output.catalog import Bookmark, Catalog
from paperseal.documents.output.font import InvisibleFont
from paperseal.documents.output.parts import Output, PdfPart, PicturePart
from paperseal.documents.output.writer import Writer
from paperseal.documents.pdf.objects import string
from paperseal.documents.pdf.opening import empty_caches

# Of one input, with those of the e-mails within it.
MAX_ATTACHMENTS = 200
# An e-mail within an e-mail is at 1.
MAX_MAIL_DEPTH = 5
_LONGEST_NAME = 200
# An attachment with one of these faults is named, and the rest of its e-mail goes on. Past a limit, all is refused.
_FAULTS = {
    Reason.EMPTY_FILE: "it is empty",
    Reason.NOT_A_DOCUMENT: "its type is not taken",
    Reason.UNSUPPORTED_CONTENT: "only its own program shows it",
    Reason.MEDIA_TYPE_NOT_ALLOWED: "the policy does not allow its type",
    Reason.ENCRYPTED: "it needs a password",
    Reason.TRUNCATED: "it is cut short",
    Reason.INVALID_DOCUMENT: "it is damaged",
}


@dataclass(frozen=True)
class Limits:
    max_pages: int
    max_pixels: int
    media_types: Collection[str]


@dataclass(frozen=True)
class _Copied:
    """An attachment that has pages of its own."""

    name: str
    path: Path
    media_type: str
    pages: int


@dataclass(frozen=True)
class _Set:
    """An input or an attachment whose pages we make."""

    name: str
    content: Content
    attached: list["_Copied | _Set"] = field(default_factory=list)


def lay_out(path: Path, media_type: str, pdf: Path, limits: Limits) -> LaidOut:
    """Raises Failure with the reason for a refusal."""
    with _bounded_nesting(), ExitStack() as files, pdf.open("wb") as file:
        whole = _Opener(limits, files).opened(Attachment("", path.read_bytes(), media_type), media_type, depth=0)
        return _Composer(Writer(file), limits.max_pages).write(whole)


def attachments_of(path: Path) -> Iterator[bytes]:
    """All that `lay_out` would open within an e-mail, for the malware scanner to see first."""
    counter = count(1)

    def within(mail: bytes, depth: int) -> Iterator[bytes]:
        for attachment in parse_mail(mail).attachments:
            _require_modest(next(counter), depth)
            yield attachment.data
            try:
                with as_file(attachment.data) as file:
                    is_mail = identify(file, attachment.claimed) == MAIL
                yield from within(attachment.data, depth + 1) if is_mail else ()
            except Failure as failure:
                if failure.reason not in _FAULTS:
                    raise

    with _bounded_nesting():
        yield from within(path.read_bytes(), 0)


def _require_modest(attachments: int, depth: int) -> None:
    if attachments > MAX_ATTACHMENTS or depth > MAX_MAIL_DEPTH:
        raise Failure(Reason.TOO_COMPLEX)


@contextmanager
def _bounded_nesting() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Failure(Reason.TOO_COMPLEX) from None


class _Opener:
    """Checks every attachment before a page is set, so that the e-mail's own pages can name those that are left out."""

    def __init__(self, limits: Limits, files: ExitStack) -> None:
        self._limits, self._files = limits, files
        self._counter = count(1)

    def opened(self, file: Attachment, media_type: str, *, depth: int) -> _Set:
        _require_modest(0, depth if media_type == MAIL else 0)
        found = _Set(_short(file.name), self._content(file, media_type))
        for attachment in found.content.attachments:
            try:
                found.attached.append(self._attachment(attachment, depth + 1))
            except Failure as failure:
                if failure.reason not in _FAULTS:
                    raise
                why = f"it seems to be {failure.seems.noun}" if failure.seems else _FAULTS[failure.reason]
                found.content.omissions.append(f"The attachment “{_short(attachment.name)}” is not shown: {why}.")
        return found

    def _attachment(self, attachment: Attachment, depth: int) -> _Copied | _Set:
        _require_modest(next(self._counter), 0)
        limits, path = self._limits, self._files.enter_context(as_file(attachment.data))
        if (kind := identify(path, attachment.claimed)) not in limits.media_types:
            raise Failure(Reason.MEDIA_TYPE_NOT_ALLOWED)
        if kind in LAID_OUT:
            return self.opened(attachment, kind, depth=depth)
        pages = inspect(path, max_pages=limits.max_pages, max_pixels=limits.max_pixels).pages
        return _Copied(_short(attachment.name), path, kind, pages)

    def _content(self, file: Attachment, media_type: str) -> Content:
        max_pixels = self._limits.max_pixels
        if media_type == MAIL:
            return mail_content(parse_mail(file.data), max_pixels=max_pixels)
        if media_type == WORD:
            return word_content(file.data, max_pixels=max_pixels)
        if (text := declared_text(file.data, file.charset) if file.charset else text_of(file.data)) is None:
            raise Failure(Reason.NOT_A_DOCUMENT)
        if media_type == HTML:
            return WebPage(max_pixels=max_pixels).content(text)
        return Content({CSV: csv_blocks, JSON: json_blocks}.get(media_type, text_blocks)(text))


class _Composer:
    def __init__(self, writer: Writer, max_pages: int) -> None:
        self._output = Output(writer, InvisibleFont(writer), Catalog(), writer.reserve())
        self._painter, self._max_pages = Painter(writer, self._output.page_tree), max_pages
        self._pages: list[str] = []
        self._omissions: list[Omission] = []

    def write(self, whole: _Set) -> LaidOut:
        writer, catalog = self._output.writer, self._output.catalog
        if (attached := self._set(whole)) or whole.content.title:
            catalog.bookmarks = [self._bookmark(_short(whole.content.title) or "E-mail", 0, []), *attached]
        if not self._pages:
            raise Failure(Reason.EMPTY_FILE)
        self._painter.finish()
        writer.add({"Type": "/Pages", "Kids": self._pages, "Count": len(self._pages)}, at=self._output.page_tree)
        writer.finish({"Root": catalog.write(writer, self._output.page_tree)})
        return LaidOut(pages=len(self._pages), omissions=tuple(self._omissions))

    def _set(self, part: _Set) -> list[Bookmark]:
        """Returns the bookmarks of its attachments."""
        omissions = part.content.omissions
        title: list[Block] = [heading(f"Attachment: {part.name}"), Rule()] if part.name else []
        notes: list[Block] = [Rule(), heading("Not on these pages:"), *(Paragraph([Span(each)]) for each in omissions)]
        flow = Flow(self._painter.fonts, max_pages=self._max_pages - len(self._pages))
        self._pages += map(self._painter.add, flow.pages(chain(title, part.content.blocks, notes if omissions else ())))
        within = f"In “{part.name}”: " if part.name else ""
        self._omissions += (
            Omission(page=len(self._pages) - 1, detail=_short(within + each, 1000)) for each in omissions
        )
        bookmarks = []
        for attachment in part.attached:
            first = len(self._pages)
            inner = self._set(attachment) if isinstance(attachment, _Set) else self._copy(attachment)
            bookmarks.append(self._bookmark(attachment.name, first, inner))
        return bookmarks

    def _copy(self, file: _Copied) -> list[Bookmark]:
        if len(self._pages) + file.pages > self._max_pages:
            raise Failure(Reason.TOO_MANY_PAGES)
        output, is_pdf = self._output, file.media_type == PDF
        with closing(PdfPart(output, file.path) if is_pdf else PicturePart(output, file.path, file.media_type)) as part:
            self._pages += (part.add(index, page) for index, page in enumerate(_unread_pages(file)))
            bookmarks = part.finish(alone=False)
        empty_caches()
        return bookmarks

    def _bookmark(self, title: str, page: int, children: list[Bookmark]) -> Bookmark:
        return Bookmark(string(title), {"Dest": [self._pages[page], "/Fit"]}, children)


def _unread_pages(file: _Copied) -> list[Page]:
    """Pages with no words, which are copied as they are. A PDF's keep their own size."""
    sizes: list[tuple[float, float]] = [(PAGE_WIDTH, PAGE_HEIGHT)] * file.pages
    if file.media_type != PDF:
        with closing(Pictures(file.path, file.media_type)) as pictures:
            sizes = [paper_size(pictures.page(index)) for index in range(file.pages)]
    unread = {
        "turn": 0,
        "words": (),
        "confidence": 0,
        "blank": False,
        "separator": False,
        "unread": False,
        "engine": None,
    }
    return [Page.model_validate(unread | {"width": width, "height": height}) for width, height in sizes]


def _short(text: str, length: int = _LONGEST_NAME) -> str:
    return " ".join(clean(text).split())[:length]
