"""Commands that check one job."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paperseal.cli.connect import connected
from paperseal.cli.output import say, show
from paperseal.errors import UserError
from paperseal.hashing import file_sha256

if TYPE_CHECKING:
    from paperseal.evidence.keys import Trust
    from paperseal.evidence.verify import Verified
    from paperseal.evidence.witnesses import Witnesses

commands = typer.Typer()

TrustFile = Annotated[
    Path, typer.Option("--trust", help="The deployment's public keys, got apart from the evidence.", dir_okay=False)
]
WitnessesFile = Annotated[
    Path | None, typer.Option("--witnesses", help="Your own list of witnesses that must have cosigned.", dir_okay=False)
]
HtmlFile = Annotated[Path | None, typer.Option(help="Also write a report to print.", dir_okay=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@commands.command()
def verify(
    bundle: Annotated[Path, typer.Argument(metavar="DIR|ZIP", help="One job's folder or bundle.", exists=True)],
    trust_file: TrustFile,
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", help="A file that should be one of its inputs. May be repeated.", dir_okay=False),
    ] = None,
    witnesses_file: WitnessesFile = None,
    html: HtmlFile = None,
    evidence_only: Annotated[bool, typer.Option("--evidence-only", help="Allow some outputs to be absent.")] = False,
) -> None:
    """Check one job's results and evidence, offline."""
    from paperseal.evidence.bundles import open_bundle
    from paperseal.evidence.verify import NotVerified, holds_outputs, verify_folder
    from paperseal.infra.runtime.config_files import read_trust

    in_hand = {path: file_sha256(path) for path in inputs or ()}
    trust, witnesses = read_trust(trust_file), witnesses_in(witnesses_file)
    with open_bundle(bundle) as folder, _failing_loudly(html, trust):
        alone = evidence_only or not holds_outputs(folder)
        verified = verify_folder(folder, trust, evidence_only=alone, witnesses=witnesses)
        for path, sha256 in in_hand.items():
            if sha256 not in verified.job.inputs:
                raise NotVerified(
                    "not_an_input", str(path), "it is none of this job's inputs. Saving a file again changes it"
                )
    if html:
        _write_report(html, [verified], trust, {f"file “{path.name}”": sha256 for path, sha256 in in_hand.items()})
    job, checked = verified.job, verified.outputs_checked
    if absent := len(job.published_files) - checked:
        show(f"Verified the evidence: {job.events} events and the manifest.")
        show(f"{absent} of the job's {len(job.published_files)} output files are not here, and were not checked.")
    else:
        show(f"Verified: {job.events} events, the manifest, and {checked} output files.")
    if verified.inputs_checked:
        names = "The names that they came with are below" if verified.details else "Their names are not proved"
        show(f"The {verified.inputs_checked} file(s) under inputs/ are those that came in, byte for byte. {names}.")
    for path, sha256 in in_hand.items():
        show(f"{path} is input/{job.inputs.index(sha256)} of this job, byte for byte.")
    for name in verified.uncovered:
        show(f"NOT COVERED: {name} is here too, and the evidence says nothing of it.")
    _show_summary(verified)


@commands.command()
def provenance(
    subject: Annotated[str, typer.Argument(metavar="FILE_OR_SHA256", help="A file that came in or went out.")],
    trust_file: TrustFile,
    witnesses_file: WitnessesFile = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Show when a file came, what read it, who approved it and what went out."""
    from paperseal.infra.runtime.config_files import read_trust
    from paperseal.tools.provenance import find_provenance

    if given := re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", subject.strip().lower()):
        sha256, name = given[1], "file with the digest that you gave"
    else:
        sha256, name = file_sha256(Path(subject)), f"file “{Path(subject).name}”"
    trust, witnesses = read_trust(trust_file), witnesses_in(witnesses_file)
    with connected() as client, _failing_loudly(html, trust):
        found = find_provenance(client, sha256, trust, witnesses)
    if not found.verified and not found.open_jobs:
        raise UserError(f"No job of this tenant has a file with SHA-256 {sha256}. Saving a file again changes it.")
    if html:
        _write_report(html, found.verified, trust, {name: sha256}, found.remarks())
    if as_json:
        return print(json.dumps(found.as_json()))
    for verified in found.verified:
        show(f"sha256:{sha256}, verified:")
        _show_summary(verified)
    for remark in found.remarks():
        show(remark)
    return None


def witnesses_in(path: Path | None) -> "Witnesses | None":
    from paperseal.infra.runtime.config_files import read_witnesses

    if path is None:
        return None
    if not (listed := read_witnesses(path)).witness:
        raise UserError(f'{path} lists no witness. Each needs a line [[witness]], and under it a line key = "...".')
    return listed


def _write_report(
    file: Path, jobs: Sequence["Verified"], trust: "Trust", in_hand: dict[str, str], notes: Sequence[str] = ()
) -> None:
    from paperseal.evidence.report import report_of

    file.write_text(report_of(jobs, trust, in_hand=in_hand, notes=notes), encoding="utf-8", errors="replace")


@contextmanager
def _failing_loudly(html: Path | None, trust: "Trust") -> Iterator[None]:
    """The report is written too, so that no earlier one is left to pass for this check's."""
    from paperseal.evidence.verify import NotVerified

    try:
        yield
    except NotVerified as failure:
        verdict = "NOT CHECKED" if failure.code == "too_new" else "FAILED"
        say(f"{verdict} ({failure.code}): {failure}.")
        if html:
            from paperseal.evidence.report import failure_report

            html.write_text(failure_report(failure, trust), encoding="utf-8", errors="replace")
        raise typer.Exit(1) from None


def _show_summary(verified: "Verified") -> None:
    from paperseal.evidence.summary import summary_of

    for label, lines in summary_of(verified).items():
        show(f"  {label + ':':<11}" + f"\n{'':<13}".join(lines))
