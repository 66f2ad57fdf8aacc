"""The files that make up an output: what each is called, what it holds, and its name in the manifest."""

import re
from dataclasses import dataclass
from enum import StrEnum

from paperseal.core.media import LAID_OUT, PDF, SUFFIXES


class Form(StrEnum):
    """Stored in events: add values, never rename one."""

    PDF = "pdf"
    TEXT = "text"
    WORDS = "words"
    ORIGINAL = "original"
    FIELDS = "fields"


@dataclass(frozen=True)
class FormSpec:
    # `number` counts from 1. It is the output's, or for an original the input's.
    file_name: str
    media_type: str
    # `index` is the output's, counted from 0.
    subject: str


FORMS = {
    Form.PDF: FormSpec("output-{number}.pdf", "application/pdf", "output/{index}"),
    Form.TEXT: FormSpec("output-{number}.txt", "text/plain", "output/{index}/text"),
    Form.WORDS: FormSpec("output-{number}.words.json", "application/json", "output/{index}/words"),
    Form.FIELDS: FormSpec("output-{number}.fields.json", "application/json", "output/{index}/fields"),
    Form.ORIGINAL: FormSpec("original-{number}{suffix}", "application/octet-stream", "output/{index}/{file_name}"),
}


def file_name(form: Form, number: int, media_type: str = PDF) -> str:
    """`media_type` is an original's."""
    return FORMS[form].file_name.format(number=number, suffix=SUFFIXES[media_type][0])


def is_output_name(name: str) -> bool:
    return re.sub("[0-9]+", "1", name, count=1) in {
        file_name(form, 1, kind) for form in FORMS for kind in (PDF, *LAID_OUT)
    }
