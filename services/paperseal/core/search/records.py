"""A search and its answer as clients see them, and what the index keeps of a page."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from paperseal.core.record import Record, Sent

MAX_QUERY_LENGTH = 256
Place = Literal["text", "field", "name"]
_Name = Annotated[str, Field(min_length=1, max_length=512)]


class Wording(Sent):
    # Sent in a body, because it may be a person's name and proxies log addresses.
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_LENGTH)]
    # Leaves out the near hits.
    exact: bool = False


class Search(Wording):
    form: _Name | None = None
    field: _Name | None = None
    # By the time at which a job was submitted.
    since: AwareDatetime | None = None
    before: AwareDatetime | None = None
    after: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    limit: Annotated[int, Field(ge=1, le=200)] = 20
    # How long to wait for the index to take in what has just been published.
    wait_s: Annotated[float, Field(ge=0, le=30)] = 3


class Hit(BaseModel):
    job_id: str
    # Both count from 1. A hit in a job's file names or reference leads to its first page.
    output: int
    page: int
    snippet: str
    # Where the words are in the snippet, counted in Unicode characters.
    marks: list[tuple[int, int]]
    found_in: Place
    field: str | None = None
    # False for a near hit: one letter differs, or the word is longer, or the date is written in another way.
    exact: bool
    submitted: datetime


class Found(BaseModel):
    hits: list[Hit]
    # Pass it as `after` to go on. A page may be short, or even empty, although there is more.
    next: int | None
    # How many of the tenant's events the index has yet to take in. Unless it is 0, hits may be missing.
    behind: int


class Passage(Record):
    kind: Place
    text: str
    field: str | None = None
    # A box's true or false is found only by a search of its field.
    is_written: bool = True


class Entry(Record):
    """What one hit can be: a page with its fields, or a job's names."""

    output: int
    page: int
    passages: list[Passage]
    forms: list[str] = Field(default_factory=list)

    @property
    def is_names(self) -> bool:
        return any(each.kind == "name" for each in self.passages)

    def searched(self, field: str | None) -> list[Passage]:
        return [each for each in self.passages if (each.field == field if field else each.is_written)]
