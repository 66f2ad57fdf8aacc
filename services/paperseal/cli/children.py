"""paperseal amend, and paperseal redact"""

import json
import re
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paperseal.cli.connect import connected
from paperseal.cli.jobs import AsJson, JobId
from paperseal.cli.output import say, show
from paperseal.core.job_ids import SHORT_ID_LENGTH
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.client import Client, Findings, JobStatus, Marks

commands = typer.Typer()

_BOX = re.compile(r"(?:([0-9]{1,6}):)?([0-9]{1,6}):([0-9.]+),([0-9.]+),([0-9.]+),([0-9.]+)")
_BOX_HELP = "Write a box as [OUTPUT:]PAGE:LEFT,TOP,RIGHT,BOTTOM, in fractions of the page: 2:0.1,0.25,0.6,0.3."


@commands.command()
def amend(job: JobId, as_json: AsJson = False) -> None:
    """Open a published job for review again. Once that is approved, it supersedes the job."""
    with connected() as client:
        status = client.wait(client.amend(client.job_id(job)))
    if as_json:
        print(status.model_dump_json())
    elif status.state == "needs_review":
        show(f"Job {status.job_id} waits for review, and supersedes {job[:SHORT_ID_LENGTH]} once it is approved.")
        show(f"Change its words, fields or pages in the console, or with `paperseal review {status.job_id}`.")
    if status.state not in ("needs_review", "published"):
        raise UserError(f"The amendment {status.job_id} is {status.state}. {status.message}")


@commands.command()
def redact(
    job: JobId,
    text: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="Remove it, and its near misses. May be repeated.")
    ] = None,
    field: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Remove this field of a form.")] = None,
    box: Annotated[
        list[str] | None, typer.Option(metavar="[OUTPUT:]PAGE:L,T,R,B", help="Remove an area, given in fractions.")
    ] = None,
    spare: Annotated[list[int] | None, typer.Option(metavar="N", help="Let match N of the list stay.")] = None,
    out: Annotated[Path | None, typer.Option(help="Gets the copy's folder.", file_okay=False)] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be removed.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="On a terminal, do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Publish a copy of a job with names and other things blacked out for good."""
    if out is None and not dry_run:
        raise UserError("Say where the copy goes with --out DIR, or list the matches with --dry-run.")
    marks = _marks(text or (), field or (), box or ())
    with connected(local_token="reviewer") as client:
        parent = client.status(client.job_id(job))
        findings = client.preview_redaction(parent.job_id, marks)
        marks = _sparing(marks, findings, spare or ())
        (say if as_json else show)("\n".join(_findings_lines(findings, parent)))
        if findings.unmatched:
            names = ", ".join(f'"{each}"' for each in findings.unmatched)
            raise UserError(f"Nothing matches {names}, so no copy was made. Check the spelling, or mark it with --box.")
        if out is None or dry_run:
            if as_json:
                print(findings.model_dump_json())
            return
        if not yes and sys.stdin.isatty() and sys.stdout.isatty():
            typer.confirm("Remove these from a copy?", abort=True, err=True)
        out.mkdir(parents=True, exist_ok=True)
        _follow(client, client.redact(parent.job_id, marks), out, as_json=as_json)


def _marks(phrases: Sequence[str], fields: Sequence[str], boxes: Sequence[str]) -> "Marks":
    from pydantic import ValidationError

    from paperseal.client import Marks

    if not (phrases or fields or boxes):
        raise UserError("Say what to remove, with --text, --field or --box.")
    try:
        return Marks.model_validate(
            {"phrases": list(dict.fromkeys(phrases)), "fields": fields, "boxes": list(map(_area, boxes))}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"][0] == "boxes":
            raise UserError(_BOX_HELP) from None
        flag = "--text" if problem["loc"][0] == "phrases" else "--field"
        raise UserError(f"{flag} is not valid: {problem['msg'].removeprefix('Value error, ')}.") from None


def _area(text: str) -> dict[str, Any]:
    if not (match := _BOX.fullmatch(text.replace(" ", ""))):
        raise UserError(_BOX_HELP)
    return {"output": match[1] or 1, "page": match[2], "box": match.groups()[2:]}


def _sparing(marks: "Marks", findings: "Findings", numbers: Sequence[int]) -> "Marks":
    """Also notes in the findings which matches stay."""
    from paperseal.client import WordAt

    spared = set()
    for number in numbers:
        match = findings.found[number - 1] if 0 < number <= len(findings.found) else None
        if match is None or match.word is None:
            raise UserError(f"--spare {number} is no match of a phrase. --dry-run lists them, with their numbers.")
        spared.add((match.output, match.page, match.word))
    for each in findings.found:
        each.spared = (each.output, each.page, each.word) in spared
    places = (WordAt(output=output, page=page, word=word) for output, page, word in sorted(spared))
    return marks.model_copy(update={"spared": tuple(places)})


def _findings_lines(findings: "Findings", parent: "JobStatus") -> list[str]:
    def place(output: int, page: int) -> str:
        return f"output {output}, page {page}" if len(parent.outputs) > 1 else f"page {page}"

    lines = []
    for number, each in enumerate(findings.found, 1):
        notes = {
            f"field {each.field}": each.field,
            f'near miss of "{each.phrase}"': each.near_miss,
            "STAYS": each.spared,
        }
        noted = "".join(f"  ({note})" for note, holds in notes.items() if holds)
        lines.append(f"{number:>4}  {place(each.output, each.page)}: {each.text or '(no text)'}{noted}")
    for text, parts in groupby(sorted(findings.parts, key=lambda each: each.text), lambda each: each.text):
        places = list(dict.fromkeys(place(each.output, each.page) for each in parts))
        where = "; ".join(places[:5]) + (f" and {len(places) - 5} more" if places[5:] else "")
        lines.append(f'STAYS: "{text}", which is only part of a phrase, on {where}. To remove it, add it with --text.')
    if unread := dict.fromkeys(place(each.output, each.page) for each in findings.unread):
        lines.append(f"Some ink gave no text, and no phrase can be found in it. Look at {'; '.join(unread)}.")
    if parent.superseded_by:
        lines.append(f"This job is superseded by {parent.superseded_by}, whose changes the copy will lack.")
    return lines


def _follow(client: "Client", begun: "JobStatus", out: Path, *, as_json: bool) -> None:
    status = client.wait(begun)
    folder = out / f"redacted-{status.job_id[:SHORT_ID_LENGTH]}" if status.state == "published" else None
    if folder:
        client.download(status, folder)
    if as_json:
        report = status.model_dump(mode="json", include={"job_id", "state", "reason", "message", "pages"})
        print(json.dumps(report | {"dir": folder and str(folder)}))
    elif folder:
        show(f"Job {status.job_id} is published. The redacted copy is in {folder}.")
    if not folder:
        raise UserError(f"No copy was published. Job {status.job_id} is {status.state}. {status.message}")
