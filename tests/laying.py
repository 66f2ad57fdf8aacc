"""Takes a file through admission's layout, reading and assembly, as the services do, in this process."""

import io
import itertools
from contextlib import closing
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path
from typing import get_args

import pymupdf
from PIL import Image

from paperseal.core.media import MediaType, type_claimed_by
from paperseal.documents.inputs.identification import identify
from paperseal.documents.inputs.sources import Sources
from paperseal.documents.layout.composition import Limits, lay_out
from paperseal.documents.output.assembly import SourcePage, assemble
from paperseal.documents.reading.verdict import without_ocr

MAX_PIXELS = 20_000_000


@dataclass
class Laid:
    layout: Path
    pages: list
    omissions: list

    @property
    def text(self):
        return "".join(page.text for page in self.pages)

    @property
    def flat(self):
        return " ".join(self.text.split())

    def word(self, text):
        return next(word for page in self.pages for word in page.words if word.text == text)

    def bookmarks(self):
        with pymupdf.open(self.layout) as document:
            return document.get_toc()

    def published(self):
        pdf, text, words = (self.layout.with_suffix(each) for each in (".out.pdf", ".out.txt", ".out.json"))
        pages = (SourcePage(self.layout, index, page, None) for index, page in enumerate(self.pages))
        assemble(pages, pdf=pdf, text=text, words=words)
        return pdf


class Layer:
    def __init__(self, folder):
        self._paths = (folder / f"file{number}" for number in itertools.count())

    def __call__(self, name, data, **limits):
        path, layout = next(self._paths), next(self._paths)
        path.write_bytes(data.encode() if isinstance(data, str) else bytes(data))
        limits = {"max_pages": 500, "max_pixels": MAX_PIXELS, "media_types": get_args(MediaType)} | limits
        made = lay_out(path, identify(path, type_claimed_by(name)), layout, Limits(**limits))
        with closing(Sources()) as sources:
            sheets = (
                sources.sheet(layout, index, max_pixels=MAX_PIXELS, is_layout=True) for index in range(made.pages)
            )
            pages = [without_ocr(sheet, None, ocr=False, separator=False) for sheet in sheets]
        return Laid(layout, pages, [each.detail for each in made.omissions])


def picture(kind="PNG", size=(120, 60)):
    Image.new("RGB", size, "navy").save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def mail(body="Please see the attached.", *attachments, subject="Referral"):
    """An attachment is a name and its bytes, or another message."""
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "park@riverside.example", "intake@lakeside.example", subject
    message.set_content(body)
    for each in attachments:
        if isinstance(each, EmailMessage):
            message.add_attachment(each)
        else:
            message.add_attachment(each[1], maintype="application", subtype="octet-stream", filename=each[0])
    return message
