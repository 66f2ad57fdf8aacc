"""What a redaction's workers are told. The job keeps nothing that it removes, nor any digest of that."""

from paperseal.core.lifecycle.events import OutputFile
from paperseal.core.pages import Box, Page
from paperseal.core.record import JobId, Record

MEDIA_TYPE = "application/vnd.paperseal.redaction+json"


class Order(Record):
    """A redaction's one input. It says no more than the copy shows."""

    parent: JobId
    # How many pages each of the parent's outputs has.
    outputs: tuple[int, ...]
    # By a page's position among all the outputs' pages: what is blacked out, and the matches that stay.
    boxes: dict[int, tuple[Box, ...]]
    spared: dict[int, tuple[Box, ...]]
    # A person approved the parent's pages, doubts and all.
    reviewed: bool
    # The evidence keeps this record's digest, and the exact size of a box could confirm a guess at a name.
    salt: str


class Source(Record):
    pdf: OutputFile
    words: OutputFile


class Secret(Record):
    """It is encrypted under the parent's key as well as the redaction's own, so it goes when either does."""

    phrases: tuple[str, ...]
    sources: tuple[Source, ...]


class PageOrder(Record):
    """An order's part for one page, which admission stores for the task that draws it."""

    # Among the parent's outputs, and within that output; both counted from 0.
    output: int
    index: int
    boxes: tuple[Box, ...]
    spared: tuple[Box, ...]
    # As the copy will have it.
    page: Page


def page_order_name(position: int) -> str:
    return f"order{position}"
