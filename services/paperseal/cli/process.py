"""paperseal process"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli.connect import connected
from paperseal.cli.folder_listing import list_folder
from paperseal.cli.job_flags import JobFlags, with_job_flags
from paperseal.cli.output import say
from paperseal.errors import UserError

commands = typer.Typer()


@commands.command()
@with_job_flags
def process(
    flags: JobFlags,
    files: Annotated[
        list[Path], typer.Argument(help="PDFs, images, text, e-mail or Word files, or folders of them.", exists=True)
    ],
) -> None:
    """Make files searchable, and fetch the results with their evidence."""
    from paperseal.cli.batch import JobBatch
    from paperseal.core.reasons import Reason
    from paperseal.core.submission import MAX_INPUTS

    found = [file for path in files for file in _files_in(path, flags.out)]
    if flags.merge and len(found) > MAX_INPUTS:
        raise UserError(Reason.INPUT_COUNT.message)
    flags.prepare(files)
    with connected() as client:
        all_published = JobBatch(client, flags).run([found] if flags.merge else [[file] for file in found])
    raise typer.Exit(0 if all_published else 1)


def _files_in(path: Path, out: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    listing = list_folder(path, without=out)
    if listing.errors:
        raise listing.errors[0]
    for each in listing.passed_over:
        say(f"{each} is passed over: it is hidden, temporary or no plain file.")
    if not listing.files:
        raise UserError(f"{path} holds no files.")
    yield from listing.files
