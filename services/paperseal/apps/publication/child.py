"""Runs in a child process."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from paperseal.core.pages import Page
from paperseal.documents.output.assembly import SourcePage, assemble


def start() -> Callable[[dict[str, Any]], Any]:
    def handle(request: dict[str, Any]) -> list[int]:
        """Returns the places among the inputs of those whose attached files were left out."""
        inputs = list(map(Path, request["inputs"]))
        made = {name: Path(request[name]) for name in ("pdf", "text", "words")}
        bereft = assemble(_listed_pages(Path(request["listing"]), inputs), pdfa=request["pdfa"], **made)
        return [place for place, path in enumerate(inputs) if path in bereft]

    return handle


def _listed_pages(listing: Path, inputs: list[Path]) -> Iterator[SourcePage]:
    with listing.open("rb") as lines:
        for entry in map(json.loads, lines):
            page = Page.model_validate(entry["page"])
            yield SourcePage(inputs[entry["input"]], entry["index"], page, entry["bookmark"])
