"""What every kind of input is reduced to before it is set on pages. Lengths are in points."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

BODY_SIZE = 10
INDENT = 16
_RAISED = str.maketrans("0123456789+-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


class Style(NamedTuple):
    bold: bool = False
    italic: bool = False
    # For labels, and for what we say ourselves.
    grey: bool = False


PLAIN, BOLD, GREY = Style(), Style(bold=True), Style(grey=True)


class Span(NamedTuple):
    text: str
    style: Style = PLAIN


@dataclass(frozen=True)
class Paragraph:
    """A line feed ends a line. After a tab or several spaces, a word keeps its column."""

    spans: Sequence[Span]
    size: float = BODY_SIZE
    indent: float = 0
    space_after: float = 3


@dataclass(frozen=True)
class Picture:
    """A file of one frame that has passed inspection."""

    data: bytes
    media_type: str
    width: float
    height: float


@dataclass(frozen=True)
class Cell:
    blocks: Sequence["Block"] = ()
    columns: int = 1


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[Cell]]
    # The first row names the columns.
    is_headed: bool = False


class Rule:
    """A line across the page."""


class PageBreak:
    """What follows starts a page."""


Block = Paragraph | Picture | Table | Rule | PageBreak


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes
    # The type that its name, or else its sender, claims.
    claimed: str | None
    charset: str | None = None
    content_id: str | None = None


@dataclass
class Content:
    blocks: Iterable[Block]
    # A sentence for each part that the blocks do not show.
    omissions: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    title: str = ""


def heading(text: str) -> Paragraph:
    return Paragraph([Span(text, Style(bold=True, grey=True))])


def heading_size(level: int) -> float:
    return max(BODY_SIZE, 18 - 2 * level)


def raised(text: str) -> str:
    """Small digits after a number are no part of it: 10⁹ is not 109."""
    return text.translate(_RAISED)


def text_in(blocks: Iterable[Block]) -> str:
    texts = []
    for block in blocks:
        if isinstance(block, Paragraph):
            texts.append("".join(span.text for span in block.spans))
        elif isinstance(block, Table):
            texts += (text_in(cell.blocks) for row in block.rows for cell in row)
    return "\n".join(texts)
