"""Runs in a child process, with an engine that stays warm."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from paperseal.core.forms.definition import BadForm
from paperseal.core.pages import Box, Page
from paperseal.documents.form_shelf import Shelf
from paperseal.documents.inputs.inspection import inspect
from paperseal.documents.reading.reader import Reader


class PageReader:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __call__(self, request: dict[str, Any]) -> Any:
        works: dict[str, Callable[..., Any]] = {
            "read": self._read,
            "inspect": _inspect,
            "prepare": self._prepare,
            "draw": _draw,
            "redact": _redact,
        }
        return works[request.pop("work", "read")](Path(request.pop("path")), **request)

    def _read(self, path: Path, *, index: int, languages: list[str], forms: str | None = None, **how: Any) -> Any:
        shelf = Shelf(Path(forms)) if forms else None
        return self._reader.read(path, index, languages=tuple(languages), forms=shelf, **how).model_dump(mode="json")

    def _prepare(self, path: Path, *, template: str, max_pixels: int) -> Any:
        from paperseal.documents.forms.blank import prepare

        # The worker collects the file, whatever the outcome.
        Path(template).touch()
        try:
            return {"blank": prepare(path, Path(template), self._reader, max_pixels=max_pixels).model_dump(mode="json")}
        except BadForm as error:
            return {"problem": str(error)}

    def close(self) -> None:
        self._reader.close_input()


def _inspect(path: Path, **limits: int) -> Any:
    return inspect(path, **limits).model_dump(mode="json")


def _draw(path: Path, *, index: int, page: dict[str, Any], picture: str) -> None:
    from paperseal.documents.output.preview import preview

    as_it_is = {"turn": 0, "words": (), "confidence": 100, "blank": False, "separator": False, "unread": False}
    Path(picture).write_bytes(preview(path, index, Page.model_validate(page | as_it_is | {"engine": None})))


def _redact(path: Path, *, index: int, boxes: list[Box], picture: str) -> None:
    from paperseal.documents.redaction import blacked_out

    Path(picture).write_bytes(blacked_out(path, index, boxes))


def start(*, engine: Literal["tesserocr", "system"], models: str | None) -> PageReader:
    reader = Reader(engine=engine, models=Path(models) if models else None)
    reader.warm()
    return PageReader(reader)
