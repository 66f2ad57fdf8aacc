"""The options that `process` and `watch` share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paperseal.cli.connect import is_remote
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.core.options import Options


class Profile(StrEnum):
    fast = "fast"
    standard = "standard"


@dataclass(frozen=True, kw_only=True)
class JobFlags:
    out: Annotated[Path, typer.Option(help="Gets a folder for each job.", file_okay=False)]
    profile: Annotated[Profile, typer.Option(help="Speed, or accuracy on poor scans.")] = Profile.standard
    lang: Annotated[str, typer.Option(help="Names or codes, such as English+spa.")] = "eng"
    merge: Annotated[bool, typer.Option("--merge", help="Make one job of all the files, in order.")] = False
    split: Annotated[
        str | None,
        typer.Option(metavar="PLAN", help="1-2,3-5 or every:N, blank, barcode, form, bookmark or text:PHRASE."),
    ] = None
    expect: Annotated[int | None, typer.Option(help="Send the job to review unless it gives this many documents.")] = (
        None
    )
    no_ocr: Annotated[bool, typer.Option("--no-ocr", help="Only merge or split.")] = False
    review: Annotated[bool, typer.Option("--review", help="Have a person look, even if nothing is in doubt.")] = False
    no_review: Annotated[bool, typer.Option("--no-review", help="Publish doubtful pages; the manifest says so.")] = (
        False
    )
    pdfa: Annotated[bool, typer.Option("--pdfa", help="Write PDF/A-2b, for an archive.")] = False
    reference: Annotated[str | None, typer.Option(help="Your own reference, to find the jobs by later.")] = None
    consent: Annotated[bool, typer.Option("--consent", help="Declare that consent was given.")] = False
    again: Annotated[bool, typer.Option("--again", help="Make new jobs, even of files that were sent before.")] = False
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each job.")] = False

    def options(self) -> "Options":
        from pydantic import ValidationError

        from paperseal.core.options import Options

        if self.review and self.no_review:
            raise UserError("Choose --review or --no-review, not both.")
        asked = {"profile": self.profile.value, "languages": self.lang, "ocr": not self.no_ocr, "pdfa": self.pdfa}
        checks = {"expected_documents": self.expect, "review": self.review, "skip_review": self.no_review}
        try:
            return Options.model_validate(asked | checks | {"split": self.split})
        except ValidationError as error:
            problem = error.errors()[0]
            flag = {"languages": "--lang", "split": "--split", "expected_documents": "--expect"}[str(problem["loc"][0])]
            raise UserError(f"{flag} is not valid: {problem['msg'].removeprefix('Value error, ')}.") from None

    def prepare(self, inputs: Sequence[Path]) -> None:
        """Finds what mistakes it can before a deployment starts, and makes the folder for the results."""
        options = self.options()
        if self.out.resolve() in (each.resolve() for each in inputs):
            raise UserError("--out is the folder to be read, so results would be sent as inputs. Name another.")
        if not is_remote() and options.ocr and options.languages != ("eng",):
            _require_languages(options.languages)
        self.out.mkdir(parents=True, exist_ok=True)


def with_job_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these options. It gets them together, as its first argument."""
    shared = inspect.signature(JobFlags).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(JobFlags(**{name: given.pop(name) for name in shared}), **given)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run


def _require_languages(languages: tuple[str, ...]) -> None:
    """Spares the wait for the local deployment to start. The api has the last word."""
    from paperseal.documents.ocr.alphabets import readable_languages
    from paperseal.tools.local.programs import require_programs

    require_programs("tesseract")
    if missing := sorted(set(languages) - readable_languages(with_models=True)):
        packages = " ".join(f"tesseract-ocr-{code.replace('_', '-')}" for code in missing)
        raise UserError(
            f"There is no model for {', '.join(missing)} here. Check the name, or "
            f"run: sudo apt-get install {packages} (on macOS: brew install tesseract-lang)"
        )
