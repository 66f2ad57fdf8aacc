"""Runs in a child process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from paperseal.core.pages import Page
from paperseal.documents.bookmarks import bookmarked_pages
from paperseal.documents.output.preview import preview


def start() -> Callable[[dict[str, Any]], Any]:
    def handle(request: dict[str, Any]) -> list[int] | None:
        if request.get("work") == "bookmarks":
            return bookmarked_pages(Path(request["path"]))
        picture = preview(Path(request["path"]), request["index"], Page.model_validate(request["page"]))
        Path(request["picture"]).write_bytes(picture)
        return None

    return handle
