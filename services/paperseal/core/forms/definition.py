"""What a registered form is: its blank, its fields and their rules."""

import re
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from paperseal.core.pages import Box, FieldKind
from paperseal.core.record import Digest, Record, digest
from paperseal.errors import UserError

MAX_FORM_PAGES = 50
MAX_FIELDS = 2_000
# It is written to Kafka and into addresses, like a tenant's name.
FORM_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"
FormName = Annotated[str, StringConstraints(pattern=FORM_NAME_PATTERN)]
FieldName = Annotated[str, StringConstraints(min_length=1, max_length=300)]
ValueType = Literal["text", "date", "digits", "amount"]
# Which of day, month and year is written first.
DateOrder = Literal["mdy", "dmy", "ymd"]
GroupRule = Literal["exactly one", "at most one", "at least one"]


class Area(Record):
    """A place on the blank where a field is filled in."""

    # Counted from 0.
    page: Annotated[int, Field(ge=0, lt=MAX_FORM_PAGES)]
    # As fractions of the blank's page, as it is displayed.
    box: Box
    # For a choice: its value when this box is the ticked one.
    option: str | None = None


class FormField(Record):
    name: FieldName
    kind: FieldKind
    # A choice has one for each of its boxes. Another field has several only if the form repeats it.
    areas: Annotated[tuple[Area, ...], Field(min_length=1)]
    # What the form calls it, for people.
    label: str = ""
    # Its full name among the blank PDF's own fields, which a renaming keeps. None if its box was drawn.
    pdf_name: str | None = None
    # The number of cells, if there is one for each character.
    comb: int | None = None
    multiline: bool = False
    required: bool = False
    type: ValueType = "text"
    # Without it, a date whose day and month could be exchanged has no ISO form.
    date_order: DateOrder | None = None
    # A regular expression for the whole value.
    pattern: str | None = None
    # The only values that a text may have.
    choices: tuple[str, ...] = ()


class Group(Record):
    """Boxes that answer one question."""

    name: FieldName
    boxes: tuple[FieldName, ...]
    rule: GroupRule = "exactly one"


class BlankPage(Record):
    # In points, as displayed.
    width: float
    height: float


class Blank(Record):
    """What a child process finds in a blank."""

    pages: Annotated[tuple[BlankPage, ...], Field(min_length=1, max_length=MAX_FORM_PAGES)]
    # The PDF's own, in reading order.
    fields: Annotated[tuple[FormField, ...], Field(max_length=MAX_FIELDS)]
    # Lines and boxes that look like fields and are not among the PDF's own. Their names are guesses.
    proposals: Annotated[tuple[FormField, ...], Field(max_length=MAX_FIELDS)] = ()


class FormDefinition(Record):
    """One version of a form. It never changes."""

    name: FormName
    blank_sha256: Digest
    # Of the file that a reader made from the blank, by which it recognises a page and knows its printed words.
    template_sha256: Digest
    pages: tuple[BlankPage, ...]
    fields: tuple[FormField, ...]
    groups: tuple[Group, ...] = ()

    def stored(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()

    @property
    def version(self) -> str:
        return digest(self.stored())

    def fields_on(self, page: int) -> list[FormField]:
        return [field for field in self.fields if any(area.page == page for area in field.areas)]


class BadForm(UserError):
    """A blank or a fields file cannot be used."""


def require_form_name(name: str) -> str:
    if not re.fullmatch(FORM_NAME_PATTERN, name):
        raise BadForm("A form's name is up to 63 letters, digits, dots, hyphens and underscores, such as plan-504.")
    return name
