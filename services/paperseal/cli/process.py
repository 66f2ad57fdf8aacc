"""paperseal process"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli.connect import connected, is_remote
from paperseal.errors import UserError

commands = typer.Typer()


class Profile(StrEnum):
    fast = "fast"
    standard = "standard"


@commands.command()
def process(
    files: Annotated[list[Path], typer.Argument(help="PDFs or images.", exists=True, dir_okay=False)],
    out: Annotated[Path, typer.Option(help="Gets a folder for each job.", file_okay=False)],
    profile: Annotated[Profile, typer.Option(help="Speed, or accuracy on poor scans.")] = Profile.standard,
    lang: Annotated[str, typer.Option(help="Names or codes, such as English+spa.")] = "eng",
    merge: Annotated[bool, typer.Option("--merge", help="Make one job of all the files, in order.")] = False,
    split: Annotated[str | None, typer.Option(metavar="PLAN", help="1-2,3-5 or every:N or blank or barcode.")] = None,
    expect: Annotated[
        int | None, typer.Option(help="Send the job to review unless it gives this many documents.")
    ] = None,
    no_ocr: Annotated[bool, typer.Option("--no-ocr", help="Only merge or split.")] = False,
    review: Annotated[bool, typer.Option("--review", help="Have a person look, even if nothing is in doubt.")] = False,
    no_review: Annotated[
        bool, typer.Option("--no-review", help="Publish doubtful pages; the manifest says so.")
    ] = False,
    pdfa: Annotated[bool, typer.Option("--pdfa", help="Write PDF/A-2b, for an archive.")] = False,
    reference: Annotated[str | None, typer.Option(help="Your own reference, to find the jobs by later.")] = None,
    consent: Annotated[bool, typer.Option("--consent", help="Declare that consent was given.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Make new jobs, even of files that were sent before.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each job.")] = False,
) -> None:
    """Make files searchable, and fetch the results with their evidence."""
    from pydantic import ValidationError

    from paperseal.cli.batch import JobBatch
    from paperseal.core.options import Options
    from paperseal.core.reasons import Reason
    from paperseal.core.submission import MAX_INPUTS

    if review and no_review:
        raise UserError("Choose --review or --no-review, not both.")
    try:
        asked = {
            "profile": profile.value,
            "languages": lang,
            "split": split,
            "expected_documents": expect,
            "pdfa": pdfa,
        }
        options = Options.model_validate(asked | {"ocr": not no_ocr, "review": review, "skip_review": no_review})
    except ValidationError as error:
        problem = error.errors()[0]
        flag = {"languages": "--lang", "split": "--split", "expected_documents": "--expect"}[str(problem["loc"][0])]
        raise UserError(f"{flag} is not valid: {problem['msg'].removeprefix('Value error, ')}.") from None
    if merge and len(files) > MAX_INPUTS:
        raise UserError(Reason.INPUT_COUNT.message)
    if not is_remote() and options.ocr and options.languages != ("eng",):
        _require_languages(options.languages)
    out.mkdir(parents=True, exist_ok=True)
    with connected() as client:
        batch = JobBatch(client, options, out, reference=reference, consent=consent, again=again, as_json=as_json)
        all_published = batch.run([files] if merge else [[file] for file in files])
    raise typer.Exit(0 if all_published else 1)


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
