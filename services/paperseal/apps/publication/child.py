"""Runs in a child process."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from paperseal.core.pages import Box, Page
from paperseal.core.redaction.areas import still_says
from paperseal.documents.output.assembly import SourcePage, assemble
from paperseal.documents.redaction import extracted_words


def start() -> Callable[[dict[str, Any]], Any]:
    works: dict[str, Callable[..., Any]] = {"assemble": _assemble, "read_back": _says_a_phrase}
    return lambda request: works[request.pop("work", "assemble")](Path(request.pop("listing")), **request)


def _assemble(listing: Path, *, inputs: list[str], pdfa: bool, **made: str) -> list[int]:
    """Returns the places among the inputs of those whose attached files were left out."""
    paths = list(map(Path, inputs))
    bereft = assemble(_listed_pages(listing, paths), pdfa=pdfa, **{name: Path(path) for name, path in made.items()})
    return [place for place, path in enumerate(paths) if path in bereft]


def _says_a_phrase(listing: Path, *, pdf: str, phrases: list[str], spared: list[list[Box]]) -> bool:
    with listing.open("rb") as lines:
        pages = (Page.model_validate(json.loads(line)["page"]) for line in lines)
        together = zip(extracted_words(Path(pdf)), pages, spared, strict=True)
        return any(still_says(words, phrases, page, boxes) for words, page, boxes in together)


def _listed_pages(listing: Path, inputs: list[Path]) -> Iterator[SourcePage]:
    with listing.open("rb") as lines:
        for entry in map(json.loads, lines):
            page = Page.model_validate(entry["page"])
            yield SourcePage(inputs[entry["input"]], entry["index"], page, entry["bookmark"])
