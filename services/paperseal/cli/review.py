"""paperseal review"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from paperseal.cli.connect import connected
from paperseal.cli.jobs import parse_job_id
from paperseal.cli.output import show, show_table
from paperseal.cli.review_plan import Rearranging, plan_lines
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.client import Client
    from paperseal.core.review.corrections import Correction
    from paperseal.core.review.decisions import Review
    from paperseal.core.status.job import JobStatus

commands = typer.Typer()

_FIX = re.compile(r"([1-9][0-9]{0,5}):(ink)?([1-9][0-9]{0,5})=(.*)", re.DOTALL)
PAGES_SHOWN_WITHOUT_DOUBTS = 5


def _plan_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="The plan (without --approve, only shown)")


class _Fix(NamedTuple):
    """A --correct as it was typed, but counted from 0."""

    page: int
    is_ink: bool
    number: int
    text: str


@commands.command()
def review(
    job: Annotated[str | None, typer.Argument(metavar="[JOB]", help="Leave it out to see the queue.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Publish the draft.")] = False,
    correct: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PAGE:WORD=TEXT", help="With --approve: replace a word, or type unread ink. May be repeated."
        ),
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="[PAGE:]NAME=VALUE", help="With --approve: correct a form's field. May be repeated."),
    ] = None,
    reject: Annotated[str | None, typer.Option(metavar="REASON", help="End the job without publishing it.")] = None,
    page: Annotated[int | None, typer.Option(min=1, help="Show this page, with every word numbered.")] = None,
    draft: Annotated[str | None, typer.Option(metavar="SHA256", help="Decide only if this is the draft.")] = None,
    out: Annotated[Path | None, typer.Option(help="After a decision, the job's folder.", file_okay=False)] = None,
    bring_back: Annotated[list[str] | None, _plan_option("PAGES", "Put pages that were left out back in.")] = None,
    move: Annotated[list[str] | None, _plan_option("PAGE:AFTER", "Put a page after another, in its document.")] = None,
    join: Annotated[list[str] | None, _plan_option("PAGES", "No document starts here after all.")] = None,
    start_at: Annotated[list[str] | None, _plan_option("PAGES", "A document starts here.")] = None,
    leave_out: Annotated[list[str] | None, _plan_option("PAGES", "Put pages in no document.")] = None,
    turn: Annotated[list[str] | None, _plan_option("PAGE:DEGREES", "Turn a page clockwise.")] = None,
    checked: Annotated[list[str] | None, _plan_option("PAGES", "You have seen these pages' doubts.")] = None,
) -> None:
    """Look at a job that waits for review, and approve or reject it."""
    deciding = approve or reject is not None
    if approve and reject is not None:
        raise UserError("Choose --approve or --reject, not both.")
    if (correct or field) and not approve:
        raise UserError("Corrections are sent with the approval. Add --approve.")
    changes = Rearranging(*(each or () for each in (bring_back, move, join, start_at, leave_out, turn, checked)))
    if changes and reject is not None:
        raise UserError("A job that is rejected has no plan. Choose --approve, or leave the pages as they are.")
    if (out or draft) and not deciding:
        raise UserError("--out and --draft go with --approve or --reject.")
    if reject is not None and not 0 < len(reject.strip()) <= 2000:
        raise UserError("--reject needs a reason, of up to 2,000 characters.")
    if draft and not re.fullmatch(r"[0-9a-f]{64}", draft):
        raise UserError("--draft is the 64 hexadecimal digits that `paperseal review JOB` shows.")
    if job is None and (deciding or page or changes):
        raise UserError("Name the job. `paperseal review` lists those that wait.")
    prefix, fixes = job and parse_job_id(job), [_parse_fix(each) for each in correct or ()]
    with connected(local_token="reviewer") as client:
        if not prefix:
            _show_queue(client)
        elif deciding:
            _decide(client, client.job_id(prefix), draft, fixes, field or (), changes, reject, out)
        else:
            _show_draft(client, client.status(client.job_id(prefix)), page, changes)


def _parse_fix(text: str) -> _Fix:
    if not (match := _FIX.fullmatch(text)):
        raise UserError(
            "Write a correction as PAGE:WORD=TEXT, such as 1:12=Smith or 1:ink2=Smith. Empty text removes the word."
        )
    return _Fix(int(match[1]) - 1, bool(match[2]), int(match[3]) - 1, match[4])


def _show_queue(client: "Client") -> None:
    from paperseal.core.lifecycle.job import State

    if not (waiting := list(client.jobs(state=State.NEEDS_REVIEW))):
        show("No job waits for review.")
        return
    rows = ((each.job_id, f"{each.submitted:%Y-%m-%d %H:%M:%S}", each.pages, each.reason) for each in reversed(waiting))
    show_table(("JOB", "SUBMITTED (UTC)", "PAGES", "REASON"), rows)


def _show_draft(client: "Client", status: "JobStatus", only: int | None, changes: Rearranging) -> None:
    from paperseal.cli.review_fields import field_lines
    from paperseal.cli.review_text import has_doubts, page_lines, page_title, summary_lines

    job_id = status.job_id
    found = _rearranged(client.review(job_id), changes)
    if only and only > len(found.pages):
        raise UserError(f"The job has {len(found.pages)} page(s).")
    details = None if "originals" in status.expired else client.details(job_id)
    given = dict(enumerate(details.file_names if details else ()))
    names = [given.get(index) or f"file {index + 1}" for index in range(len(status.inputs))]
    show("\n".join(summary_lines(status, details.reference if details else None, names)))
    if found.plan and (changes or len(found.plan.documents) > 1 or (status.options and status.options.split)):
        show(
            "\n".join(
                ["With your changes:" if changes else "The plan:", *(f"  {line}" for line in plan_lines(found.plan))]
            )
        )
    for concern in found.concerns:
        show(concern.in_words())
    in_doubt = [position for position, page in enumerate(found.pages) if has_doubts(page)]
    worst_first = sorted(range(len(found.pages)), key=lambda at: (not found.pages[at].doubtful, at))
    for position in [only - 1] if only else in_doubt or sorted(worst_first[:PAGES_SHOWN_WITHOUT_DOUBTS]):
        show(f"\n{page_title(position, found.pages, names)}")
        page, summary, whole = client.page(job_id, position), found.pages[position], only is not None
        for line in (*field_lines(page, summary, whole=whole), *page_lines(page, summary, whole=whole)):
            show(f"  {line}")
    if not only:
        shown = "Those are the lines in doubt." if in_doubt else "No word is in doubt."
        show(f"\n{shown} --page N shows the whole of any page.")
    if found.reviewer:
        show(f"\n{found.reviewer} decided at {found.reviewed:%Y-%m-%d %H:%M:%S} UTC. {found.note or ''}".rstrip())
    elif status.state == "needs_review":
        show("\n[12:word|other] is word 12 of its page, with a second reading. [ink1] is ink that gave no text.")
        show("The console, at the address of `paperseal up`, shows the scan too.")
        show(f"  paperseal review {job_id} --approve [--correct 1:12=TEXT] [--correct 1:ink1=TEXT] --out FOLDER")
        if any(each.fields for each in found.pages):
            show(f"  paperseal review {job_id} --approve [--field NAME=VALUE] [--field 2:NAME=yes] --out FOLDER")
        if len(found.pages) > 1:
            show(f"  paperseal review {job_id} [--approve] [--start-at 3] [--join 4] [--move 7:2] [--leave-out 5]")
        show(f"  paperseal review {job_id} --reject REASON")


def _rearranged(review: "Review", changes: Rearranging) -> "Review":
    if not changes:
        return review
    if review.plan is None:
        raise UserError("This server is too old to change a plan.")
    return review.arranged(changes.applied_to(review.plan))


def _decide(
    client: "Client",
    job_id: str,
    draft: str | None,
    fixes: Sequence[_Fix],
    fields: Sequence[str],
    changes: Rearranging,
    reason: str | None,
    out: Path | None,
) -> None:
    from paperseal.client.folders import require_own_folder

    if out:
        require_own_folder(out, job_id)
    found = _rearranged(client.review(job_id), changes)
    plan = found.plan if changes else None
    back = [at for at, page in enumerate(found.pages) if page.set_aside and page.output and page.holds_doubts]
    if plan and (unseen := ",".join(str(at + 1) for at in back if at not in plan.checked)):
        _show_draft(client, client.status(job_id), None, changes)
        raise UserError(f"What comes back holds doubts, which are shown above. Then add --checked {unseen}.")
    corrections = _corrections(client, found, fixes, fields)
    if reason is None:
        client.approve(job_id, draft or found.draft_sha256, corrections, plan)
    else:
        client.reject(job_id, draft or found.draft_sha256, reason)
    # A deployment that was started for this command stops with it, so the job must be seen through.
    status = client.wait(job_id)
    if out:
        client.download(status, out)
    where = f"Its folder is {out}." if out else f"`paperseal download {job_id} --out FOLDER` fetches it."
    show(f"Job {job_id} is {status.state}. {where}")
    if status.state != ("published" if reason is None else "rejected"):
        raise UserError(status.message or "")


def _corrections(
    client: "Client", review: "Review", fixes: Sequence[_Fix], fields: Sequence[str]
) -> list["Correction"]:
    """The API checks them too, but it counts from 0, and its answer would name another word than was typed."""
    from paperseal.cli.review_fields import field_correction
    from paperseal.core.review.corrections import objection

    if len({fix[:3] for fix in fixes}) < len(fixes):
        raise UserError("A place is corrected twice. Give each one --correct.")
    corrections = [_correction(review, fix) for fix in fixes]
    corrections += [field_correction(client, review, each) for each in fields]
    for position in sorted({each.page for each in corrections}):
        on_page = [each for each in corrections if each.page == position]
        left_out = review.pages[position].output is None
        if why := objection(client.page(review.job_id, position), on_page, left_out=left_out, counted_from=1):
            raise UserError(f"On page {position + 1}, {why}. `--page {position + 1}` shows it whole.")
    return corrections


def _correction(review: "Review", fix: _Fix) -> "Correction":
    from pydantic import ValidationError

    from paperseal.core.review.corrections import Correction

    if fix.page >= len(review.pages):
        raise UserError(f"There is no page {fix.page + 1}. The job has {len(review.pages)}.")
    regions = review.pages[fix.page].unread_regions
    if fix.is_ink and fix.number >= len(regions):
        raise UserError(f"Page {fix.page + 1} has no [ink{fix.number + 1}].")
    try:
        if fix.is_ink:
            return Correction(page=fix.page, box=regions[fix.number], text=fix.text)
        return Correction(page=fix.page, word=fix.number, text=fix.text)
    except ValidationError:
        raise UserError("A correction is up to 1,000 characters, with no control characters.") from None
