"""Runs in a child process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from paperseal.core.layouts import Unpacked
from paperseal.core.media import LAID_OUT
from paperseal.core.pages import Inspection
from paperseal.documents.inputs.identification import identify
from paperseal.documents.inputs.inspection import inspect


def start() -> Callable[[dict[str, Any]], Any]:
    def handle(request: dict[str, Any]) -> Any:
        steps: dict[str, Callable[..., Any]] = {"inspect": _inspect, "unpack": _unpack, "lay_out": _lay_out}
        return steps[request.pop("step", "inspect")](Path(request.pop("path")), **request)

    return handle


def _inspect(path: Path, *, max_pages: int, max_pixels: int, claimed: str | None = None) -> Any:
    """A file that has yet to be laid out has no pages."""
    if (kind := identify(path, claimed)) in LAID_OUT:
        return Inspection(media_type=kind, pages=0, signed=False).model_dump(mode="json")
    return inspect(path, max_pages=max_pages, max_pixels=max_pixels).model_dump(mode="json")


def _unpack(path: Path, *, parts: str) -> Any:
    from paperseal.documents.layout.composition import attachments_of

    with Path(parts).open("wb") as file:
        return Unpacked(sizes=tuple(map(file.write, attachments_of(path)))).model_dump(mode="json")


def _lay_out(path: Path, *, media_type: str, pdf: str, **limits: Any) -> Any:
    # Here, so that a deployment which gets only scans never loads its parsers.
    from paperseal.documents.layout.composition import Limits, lay_out

    return lay_out(path, media_type, Path(pdf), Limits(**limits)).model_dump(mode="json")
