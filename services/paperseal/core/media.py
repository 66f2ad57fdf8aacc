"""The types of file that are taken, and what the others seem to be."""

from enum import StrEnum
from typing import Literal

MediaType = Literal[
    "application/pdf",
    "image/tiff",
    "image/png",
    "image/jpeg",
    "image/heic",
    "image/webp",
    "image/bmp",
    "text/plain",
    "text/csv",
    "application/json",
    "text/html",
    "message/rfc822",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
]
PDF, TEXT, CSV, JSON, HTML, MAIL = (
    "application/pdf",
    "text/plain",
    "text/csv",
    "application/json",
    "text/html",
    "message/rfc822",
)
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

# These have no pages of their own, so admission lays them out.
LAID_OUT = (TEXT, CSV, JSON, HTML, MAIL, WORD)
# The endings of each type's names. The first is the one that we give.
SUFFIXES = {
    PDF: (".pdf",),
    "image/tiff": (".tif", ".tiff"),
    "image/png": (".png",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/heic": (".heic", ".heif"),
    "image/webp": (".webp",),
    "image/bmp": (".bmp",),
    TEXT: (".txt", ".text", ".log", ".md"),
    CSV: (".csv", ".tsv"),
    JSON: (".json", ".jsonl", ".ndjson"),
    HTML: (".html", ".htm", ".xhtml"),
    MAIL: (".eml",),
    WORD: (".docx",),
}


def type_claimed_by(name: str) -> str | None:
    """The type that a file's name claims."""
    return next((kind for kind, suffixes in SUFFIXES.items() if name.strip().lower().endswith(suffixes)), None)


class Seems(StrEnum):
    """What a refused file seems to be. Stored in events: add values, never rename one."""

    WEB_PAGE = "web_page"
    TEXT = "text"
    ARCHIVE = "archive"
    SPREADSHEET = "spreadsheet"
    PRESENTATION = "presentation"
    OTHER_DOCUMENT = "other_document"
    OLD_OFFICE = "old_office"
    OUTLOOK_MESSAGE = "outlook_message"
    OTHER_PICTURE = "other_picture"
    RECORDING = "recording"
    PROGRAM = "program"

    @property
    def noun(self) -> str:
        return _WORDS[self][0]

    @property
    def message(self) -> str:
        return "The file seems to be {}. {}".format(*_WORDS[self])


_WORDS = {
    Seems.WEB_PAGE: ("a web page", "Its name says otherwise, so a download may have failed. If not, name it .html."),
    Seems.TEXT: ("text", "Its name does not say so. If it is the file that you meant, name it .txt."),
    Seems.ARCHIVE: ("an archive, such as a zip", "Unpack it, and send the files."),
    Seems.SPREADSHEET: ("a spreadsheet", "Save it as CSV, or print it to PDF."),
    Seems.PRESENTATION: ("a presentation", "Print it to PDF."),
    Seems.OTHER_DOCUMENT: ("a word processor's file, but no plain .docx", "Save it as .docx, or print it to PDF."),
    Seems.OLD_OFFICE: ("an old Office file, such as .doc or .xls", "Save it as .docx or CSV, or print it to PDF."),
    Seems.OUTLOOK_MESSAGE: ("an Outlook message", "Save it as .eml, or print it to PDF."),
    Seems.OTHER_PICTURE: ("a picture in a format that is not taken", "Save it as PNG or JPEG."),
    Seems.RECORDING: ("a sound or video recording", "Only documents and pictures are taken."),
    Seems.PROGRAM: ("a program", "Only documents and pictures are taken."),
}
