"""Runs in a child process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from paperseal.documents.output.preview import published_preview


def start() -> Callable[[dict[str, Any]], Any]:
    def handle(request: dict[str, Any]) -> None:
        Path(request["picture"]).write_bytes(published_preview(Path(request["path"]), request["index"]))

    return handle
