"""output-N.words.json: every page's words and their places, a page a line."""

import json
from collections.abc import Iterable, Iterator

from paperseal.core.pages import Page

OPENING, CLOSING = '{"pages": [', "\n]}\n"
_WORD_FIELDS = ("text", "box", "confidence", "line", "source", "doubtful")


def page_line(number: int, page: Page) -> str:
    """What follows the opening, or the page before. `number` counts from 1."""
    words = [
        {name: getattr(word, name) for name in _WORD_FIELDS}
        | ({"angle": word.angle} if word.angle else {})
        | ({"doubt": word.doubt} if word.doubtful and word.doubt else {})
        | ({} if word.column is None else {"column": word.column})
        for word in page.words
    ]
    entry: dict[str, object] = {"number": number, "width": page.width, "height": page.height, "blank": page.blank}
    entry |= {"confidence": page.confidence, "words": words, "unread_regions": page.unread_regions}
    return (",\n" if number > 1 else "\n") + json.dumps(entry, ensure_ascii=False)


def page_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each page's line, from the file in pieces of any size."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.rstrip(b",") for line in lines if line.startswith(b'{"number"'))


def page_of(line: bytes) -> Page:
    """A page as the output displays it."""
    entry = {"unread_regions": []} | json.loads(line)
    del entry["number"]
    unstated = {"turn": 0, "separator": False, "unread": bool(entry["unread_regions"]), "engine": None}
    return Page.model_validate(entry | unstated)
