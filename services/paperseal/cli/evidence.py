"""Commands for auditors."""

from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli.output import say, show

commands = typer.Typer()

TrustFile = Annotated[
    Path, typer.Option("--trust", help="The deployment's public keys, got apart from the evidence.", dir_okay=False)
]


@commands.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="One job's folder.", exists=True, file_okay=False)],
    trust_file: TrustFile,
    evidence_only: Annotated[bool, typer.Option("--evidence-only", help="Allow outputs to be absent.")] = False,
) -> None:
    """Check one job's results and evidence, offline."""
    from paperseal.evidence.account import account_of
    from paperseal.evidence.verify import NotVerified, verify_folder
    from paperseal.runtime.errors import UserError
    from paperseal.runtime.files import read_trust

    if not (folder / "evidence").exists() and (inner := next(folder.glob("*/evidence"), None)):
        raise UserError(f"{folder} holds jobs' folders. Name one of them, such as {inner.parent}.")
    try:
        verified = verify_folder(folder, read_trust(trust_file), evidence_only=evidence_only)
    except NotVerified as failure:
        say(f"FAILED ({failure.code}): {failure}.")
        raise typer.Exit(1) from None
    show(f"Verified: {verified.job.events} events, the manifest, and {verified.outputs_checked} output files.")
    for label, lines in account_of(verified).items():
        show(f"  {label + ':':<11}" + f"\n{'':<13}".join(lines))
