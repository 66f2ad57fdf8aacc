"""What comes of laying out an input that has no pages of its own."""

from typing import Annotated

from pydantic import Field

from paperseal.core.record import Record


class Omission(Record):
    """A part of an input that its pages do not show."""

    # The input's page that names it, counted from 0.
    page: Annotated[int, Field(ge=0)]
    detail: Annotated[str, Field(max_length=1000)]


class Unpacked(Record):
    """An e-mail's attachments, written one after another."""

    sizes: tuple[int, ...]


class LaidOut(Record):
    pages: int
    omissions: tuple[Omission, ...]


class Omissions(Record):
    """As they are stored."""

    omissions: tuple[Omission, ...]
    # Random. The evidence keeps this object's digest for good, and a name must not be guessable from it.
    salt: str
