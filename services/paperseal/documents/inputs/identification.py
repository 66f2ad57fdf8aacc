"""Tells what a file is as it arrives. Its bytes decide, and its name only which kind of text it is."""

import mmap
import re
import zipfile
from pathlib import Path

from paperseal.core.media import LAID_OUT, MAIL, PDF, TEXT, WORD, Seems
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.media import media_type

# Such a file is parsed whole, in memory. It also bounds what a Word file unpacks to.
MAX_LAID_OUT_BYTES = 100_000_000

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SIGNATURES = {
    Seems.OTHER_PICTURE: rb"GIF8[79]a|....ftypavi[fs]|....jP  |....JXL |\xff\x0a|8BPS|\x01\0\0\0.{36} EMF",
    Seems.OTHER_DOCUMENT: rb"\{\\rtf",
    Seems.OUTLOOK_MESSAGE: rb"\x78\x9f\x3e\x22",
    Seems.ARCHIVE: rb"PK\x03\x04|PK\x05\x06|Rar!\x1a|7z\xbc\xaf|\x1f\x8b|\xfd7zXZ|BZh[1-9]1AY|.{257}ustar[\0 ][0 ]",
    Seems.RECORDING: rb"\0...ftyp|ID3[\x02-\x04]|OggS\0|RIFF....(WAVE|AVI )|\x1a\x45\xdf\xa3|#!AMR",
    Seems.PROGRAM: rb"MZ.{0,62}\0|\x7fELF|[\xce\xcf]\xfa\xed\xfe",
}
# By the start of an entry's name.
_ZIPPED = {"xl/": Seems.SPREADSHEET, "ppt/": Seems.PRESENTATION, "Index/Document.iwa": Seems.OTHER_DOCUMENT}
_OPEN_DOCUMENTS = {
    b"spreadsheet": Seems.SPREADSHEET,
    b"presentation": Seems.PRESENTATION,
    b"text": Seems.OTHER_DOCUMENT,
}
_NO_DOCUMENTS = (None, Seems.WEB_PAGE, Seems.TEXT, Seems.ARCHIVE, Seems.RECORDING, Seems.PROGRAM)
_MARKUP = re.compile(r"<(!doctype html|html|head|body|script|meta|title|div|p|h1)\b", re.IGNORECASE)
# Its first line is a header, or a mailbox's "From ".
_MAIL = re.compile(r"\s*(From |[\w-]+:)")
_MAIL_HEADERS = re.compile(r"^(from|to|date|subject|received|message-id|mime-version):", re.IGNORECASE | re.MULTILINE)


def identify(path: Path, claimed: str | None) -> str:
    """`claimed` is the type that its name claims. A refusal's Failure says what the file seems to be.

    Text has no signature, and a failed download is text too. So it is taken only under a name that says so.
    """
    with path.open("rb") as file:
        head = file.read(16384)
    try:
        kind = media_type(path)
    except Failure as failure:
        if failure.reason is Reason.EMPTY_FILE:
            raise
    else:
        # A text may well speak of "%PDF-1.7", and an e-mail may hold a PDF as it is.
        if kind != PDF or head.startswith(b"%PDF-") or not _is_text_about_a_pdf(head, claimed):
            return kind
    if (seems := _seems(path, head, claimed)) and not isinstance(seems, Seems):
        if path.stat().st_size > MAX_LAID_OUT_BYTES:
            raise Failure(Reason.TOO_LARGE)
        return seems
    assert seems is None or isinstance(seems, Seems)
    raise Failure(Reason.NOT_A_DOCUMENT if seems in _NO_DOCUMENTS else Reason.UNSUPPORTED_CONTENT, seems=seems)


def _is_text_about_a_pdf(head: bytes, claimed: str | None) -> bool:
    before = head.partition(b"%PDF-")[0].decode("latin-1")
    return (claimed in LAID_OUT and claimed != WORD) or (claimed is None and _is_mail(before))


def _is_mail(text: str) -> bool:
    headers = re.split(r"\n\r?\n", text.lstrip(), maxsplit=1)[0]
    return bool(_MAIL.match(text)) and len({name.lower() for name in _MAIL_HEADERS.findall(headers)}) >= 2


def _seems(path: Path, head: bytes, claimed: str | None) -> Seems | str | None:
    """A media type if it is one that is laid out."""
    # Here, so that a deployment which gets only scans never loads it.
    from paperseal.documents.inputs.encodings import text_of

    if head.startswith(_ZIP):
        return _zipped(path, head, claimed)
    if head.startswith(_OLE):
        return _old_office(path)
    if seems := next((each for each, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None):
        return seems
    # An e-mail's parts need not be text.
    if claimed in (MAIL, None) and _is_mail(head.decode("latin-1")):
        return MAIL
    if (text := text_of(head)) is None:
        return None
    if claimed in LAID_OUT and claimed != WORD:
        return TEXT if claimed == MAIL and not _MAIL.match(text) else claimed
    return Seems.WEB_PAGE if _MARKUP.search(text) else Seems.TEXT


def _zipped(path: Path, head: bytes, claimed: str | None) -> Seems | str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        if claimed == WORD:
            raise Failure(Reason.TRUNCATED) from None
        return Seems.ARCHIVE
    if "[Content_Types].xml" in names and any(re.fullmatch(r"word/document[0-9]*\.xml", name) for name in names):
        return WORD
    found = [seems for start, seems in _ZIPPED.items() if any(name.startswith(start) for name in names)]
    found += (seems for kind, seems in _OPEN_DOCUMENTS.items() if b"oasis.opendocument." + kind in head[:100])
    return found[0] if found else Seems.ARCHIVE


def _old_office(path: Path) -> Seems:
    """By the names of its streams. Office wraps a .docx that needs a password in this older format."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data.find("__substg1.0_".encode("utf-16-le"), 0) >= 0:
            return Seems.OUTLOOK_MESSAGE
        if data.find("EncryptedPackage".encode("utf-16-le"), 0) >= 0:
            raise Failure(Reason.ENCRYPTED)
    return Seems.OLD_OFFICE
