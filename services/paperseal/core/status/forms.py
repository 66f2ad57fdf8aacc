"""Registered forms as clients see them, and what they send to register one."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from paperseal.core.forms.definition import MAX_FIELDS, Blank, FormDefinition, FormField, Group
from paperseal.core.forms.register import Registered, Version
from paperseal.core.record import Digest, Sent

MAX_FILE_BYTES = 25_000_000
MAX_FIELDS_FILE_CHARACTERS = 1_000_000


class StoredBlank(Blank):
    sha256: Digest
    template_sha256: Digest


class NewForm(Sent):
    """With neither `fields_file` nor `fields`, the form has its blank's own."""

    blank_sha256: Digest
    # The text of a fields file.
    fields_file: Annotated[str, Field(max_length=MAX_FIELDS_FILE_CHARACTERS)] | None = None
    fields: Annotated[tuple[FormField, ...], Field(max_length=MAX_FIELDS, fail_fast=True)] | None = None
    groups: Annotated[tuple[Group, ...], Field(max_length=MAX_FIELDS, fail_fast=True)] = ()

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.fields_file is not None and (self.fields is not None or self.groups):
            raise ValueError("give a fields file, or fields and groups, but not both")
        return self


class VersionStatus(BaseModel):
    version: str
    added: datetime
    added_by: str

    @classmethod
    def of(cls, version: Version) -> Self:
        added = datetime.fromtimestamp(version.added_ms / 1000, UTC)
        return cls(version=version.version, added=added, added_by=version.added_by)


class FormSummary(VersionStatus):
    name: str
    pages: int
    fields: int


class FormList(BaseModel):
    forms: list[FormSummary]


class FormStatus(VersionStatus):
    name: str
    definition: FormDefinition
    # Newest first.
    earlier: list[VersionStatus]


class FormAdded(FormStatus):
    # False if that version was in force already.
    changed: bool


def form_summary(name: str, form: Registered) -> FormSummary:
    return FormSummary(name=name, pages=form.pages, fields=form.fields, **dict(VersionStatus.of(form.current)))


def form_status(form: Registered, definition: FormDefinition) -> FormStatus:
    current, *earlier = map(VersionStatus.of, form.versions)
    return FormStatus(name=definition.name, definition=definition, earlier=earlier, **dict(current))
