"""`output-N.fields.json`: the copies of registered forms that an output holds."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from paperseal.core.forms.answers import Answer, answers_of
from paperseal.core.forms.copies import Copy
from paperseal.core.forms.values import iso_date
from paperseal.core.pages import Box, Confidence, Source


class FieldValue(BaseModel):
    # None only if the field's page is missing, and then so are `source`, `page` and `box`.
    value: bool | str | None
    confidence: Confidence = 0
    doubtful: bool
    source: Source | None = None
    # In the output, counted from 1.
    page: int | None = None
    box: Box | None = None
    # Only a date has it. None if the value is no date, or could be more than one.
    iso: str | None = None
    # The rules that it breaks.
    problems: list[str] = Field(default_factory=list)


class FormCopy(BaseModel):
    form: str
    version: str
    # In the output, counted from 1, in the form's own order.
    pages: list[int]
    # The form's pages that have fields and are not there, counted from 1.
    missing_pages: list[int] = Field(default_factory=list)
    fields: dict[str, FieldValue]


class FieldsFile(BaseModel):
    forms: list[FormCopy]


def form_copy(copy: Copy, *, approved: bool) -> FormCopy:
    """The copy's positions are those in its output. An approval confirms every value that was put to the reviewer."""
    first = min(copy.pages)
    fields = {
        name: _field_value(answer, approved=approved, may_be_anothers=copy.may_be_mixed and answer.position != first)
        for name, answer in answers_of(copy).items()
    }
    missing = {"missing_pages": [page + 1 for page in copy.missing_pages]} if copy.missing_pages else {}
    pages = [position + 1 for position in copy.pages]
    return FormCopy(form=copy.form.name, version=copy.version, pages=pages, fields=fields, **missing)


def fields_file(copies: Iterable[FormCopy]) -> Iterator[bytes]:
    """A line for each copy, so that only one is in memory."""
    yield b'{"forms": ['
    for at, copy in enumerate(copies):
        yield (b",\n" if at else b"\n") + copy.model_dump_json(exclude_unset=True).encode()
    yield b"\n]}\n"


def _field_value(answer: Answer, *, approved: bool, may_be_anothers: bool) -> FieldValue:
    if (reading := answer.reading) is None or answer.position is None:
        value = FieldValue(value=None, confidence=0, doubtful=True, source=None, page=None, box=None)
    else:
        in_doubt = may_be_anothers or bool(answer.problems) or any(each.doubtful for each in answer.readings.values())
        left, top, right, bottom = (round(side, 5) for side in reading.box)
        value = FieldValue(
            value=reading.value,
            confidence=reading.confidence,
            doubtful=in_doubt and not approved,
            source=reading.source,
            page=answer.position + 1,
            box=(left, top, right, bottom),
        )
    if answer.field.type == "date":
        value.iso = iso_date(answer.field, value.value) if isinstance(value.value, str) else None
    if answer.problems:
        value.problems = list(answer.problems.values())
    return value
