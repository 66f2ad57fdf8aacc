"""Plain text, CSV and JSON. A file that is not the CSV or JSON that its name claims is shown as the text that it is."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from paperseal.documents.layout.blocks import BOLD, GREY, INDENT, PLAIN, Block, Cell, Paragraph, Span, Table

_LINE = re.compile(r"([^\r\n]*)((?:\r\n?|\n)*)")
# Excel takes this first line for the delimiter, and does not show it.
_DECLARED_DELIMITER = re.compile(r"sep=(.)\r?\n")
_ROWS_SAMPLED = 200
# Where the exports of Discord, Slack, Telegram, Messenger and Zendesk keep what was said, among many other values.
_MESSAGE_KEYS = ("content", "text", "body", "message", "plain_body")
_BETWEEN_VALUES = Span(" · ", GREY)

csv.field_size_limit(2**31 - 1)


def text_blocks(text: str) -> Iterator[Block]:
    for line in _LINE.finditer(text):
        is_spaced = len(line[2].replace("\r\n", "\n")) > 1
        yield Paragraph([Span(line[1])], space_after=12 if is_spaced else 1)


def csv_blocks(text: str) -> Iterator[Block]:
    declared = _DECLARED_DELIMITER.match(text)
    body = text[declared.end() :] if declared else text
    tried = [_rows(body, delimiter) for delimiter in (declared[1] if declared else ",;\t|")]
    rows = max(tried, key=_regularity)
    if not _regularity(rows)[0]:
        yield from text_blocks(text)
        return
    # A title may stand above the header.
    start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    yield from (Paragraph([Span(" ".join(row).strip())]) for row in rows[:start])
    cells = [
        [Cell([Paragraph([Span(value, PLAIN if at else BOLD)], space_after=0)] if value else ()) for value in row]
        for at, row in enumerate(rows[start:])
    ]
    yield Table(cells, is_headed=True)


def _rows(text: str, delimiter: str) -> list[list[str]]:
    """None of them, unless every quotation mark is in its place."""
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=True)
        return [cells for row in rows if any(cells := [value.strip() for value in row])]
    except (csv.Error, ValueError):
        return []


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of columns, and that number. Most rows must have it."""
    counts = Counter(len(row) for row in rows[:_ROWS_SAMPLED] if len(row) > 1)
    columns, count = max(counts.items(), key=lambda each: each[1], default=(0, 0))
    return (count, columns) if 2 * count >= min(len(rows), _ROWS_SAMPLED) else (0, 0)


class _Members(list[tuple[str, Any]]):
    """An object. A dict would lose a key that comes twice."""


def json_blocks(text: str) -> Iterator[Block]:
    """Numbers stay as they are written, since an id of 19 digits is no float."""
    decoder = json.JSONDecoder(object_pairs_hook=_Members, parse_int=str, parse_float=str, parse_constant=str)
    values, at, space = [], 0, re.compile(r"\s*")
    try:
        while (gap := space.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
    except ValueError:
        yield from text_blocks(text)
        return
    for value in values:
        yield from _record(value, depth=0)


def _record(value: Any, *, depth: int) -> Iterator[Block]:
    """Its values run on in one paragraph. Each record of a list within it gets one of its own."""
    spans: list[Span] = []
    for key, member in _flattened("", value):
        spans += [_BETWEEN_VALUES] if spans else []
        spans += [Span(f"{key}: ", GREY)] if key else []
        if not (isinstance(member, list) and member):
            spans.append(Span(_scalar(member), (BOLD if key in _MESSAGE_KEYS else PLAIN) if member else GREY))
        elif any(isinstance(each, list) for each in member):
            yield Paragraph(spans, indent=depth * INDENT)
            spans = []
            for each in member:
                yield from _record(each, depth=depth + bool(key))
        else:
            for at, each in enumerate(member):
                spans += [Span(" | ", GREY), Span(_scalar(each))] if at else [Span(_scalar(each))]
    if spans:
        yield Paragraph(spans, indent=depth * INDENT, space_after=6)


def _flattened(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, _Members) and value:
        for key, member in value:
            yield from _flattened(f"{path}.{key}" if path else key, member)
    else:
        yield path, value


def _scalar(value: Any) -> str:
    if isinstance(value, _Members):
        return "{}"
    return value if isinstance(value, str) and value.strip() else json.dumps(value)
