"""Commands that look at jobs or act on them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from paperseal.cli.connect import connected
from paperseal.cli.output import say, show, show_table
from paperseal.core.job_ids import SHORT_ID_LENGTH, id_prefix_in
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.client.http import Action
    from paperseal.core.status.job import JobStatus

commands = typer.Typer()


def parse_job_id(text: str) -> str:
    """The id or the start of it, which `Client.job_id` completes."""
    if (prefix := id_prefix_in(text)) is None:
        raise typer.BadParameter("give a job's id, its first 8 digits, or its folder. `paperseal jobs` lists them.")
    return prefix


JobId = Annotated[str, typer.Argument(metavar="JOB", callback=parse_job_id)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@commands.command()
def jobs(
    state: Annotated[str | None, typer.Option(help="Such as dead_lettered or needs_review.")] = None,
    reference: Annotated[str | None, typer.Option(help="The reference that the jobs were sent with.")] = None,
    find: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Part of a file's name or of a reference, or a short id.")
    ] = None,
    upstream_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Those that this key sent: its id, or 8 digits of it.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    from itertools import islice

    from paperseal.core.lifecycle.job import State

    if state is not None and (state := state.lower().replace("-", "_")) not in list(State):
        raise UserError(f"There is no state {state}. Choose one of: {', '.join(State)}.")
    if find is not None and (reference is not None or upstream_key is not None):
        raise UserError(f"Choose --find or {'--upstream-key' if reference is None else '--reference'}, not both.")
    with connected() as client:
        listed = client.jobs(state=state, reference=reference, upstream_key=upstream_key and upstream_key.lower())
        every = listed if find is None else client.find_jobs(find, state=state)
        found = list(islice(every, limit))
        if next(every, None):
            say(f"These are the newest {limit}. There are more: raise --limit.")
    if as_json:
        for job in found:
            print(job.model_dump_json())
        return
    rows = (
        (
            j.job_id,
            f"{j.submitted:%Y-%m-%d %H:%M:%S}",
            j.state,
            f"{j.pages_done}/{j.pages or 0}",
            _remark(j),
        )
        for j in found
    )
    show_table(("JOB", "SUBMITTED (UTC)", "STATE", "PAGES", "REASON"), rows)


def _remark(job: "JobStatus") -> str | None:
    if job.erased:
        return "erased"
    if job.superseded_by:
        return f"superseded by {job.superseded_by[:SHORT_ID_LENGTH]}"
    if job.parent and not job.reason:
        return f"{job.parent.relation} {job.parent.job[:SHORT_ID_LENGTH]}"
    return job.reason


@commands.command()
def explain(job: JobId, as_json: AsJson = False) -> None:
    """Show where a job's time went, and what it waits for now."""
    with connected() as client:
        found = client.explain(client.job_id(job))
    if as_json:
        print(found.model_dump_json())
        return
    show(f"Job {found.job_id} is {found.state}.")
    rows = (
        (
            each.name,
            f"{each.duration_ms / 1000:.3f}",
            each.budget_ms and each.budget_ms / 1000,
            ", ".join(["over budget"] * each.over_budget + ["still going"] * (not each.finished)),
        )
        for each in found.segments
    )
    show_table(("SEGMENT", "SECONDS", "BUDGET", ""), rows)
    for failed in found.failed_attempts:
        show(f"{failed.time:%H:%M:%S} attempt {failed.attempt} at {failed.stage} task {failed.task}: {failed.reason}")
    if found.waiting_for:
        show(f"It waits for {found.waiting_for}.")


@commands.command()
def download(
    job: JobId,
    out: Annotated[Path, typer.Option(help="The job's folder.", file_okay=False)],
    inputs: Annotated[bool, typer.Option("--inputs", help="Also the files that came in, with their names.")] = False,
) -> None:
    """Wait for a job, and fetch its results with their evidence."""
    from paperseal.client.folders import outputs_in, require_own_folder

    with connected() as client:
        require_own_folder(out, job_id := client.job_id(job))
        status = client.wait(job_id)
        client.download(status, out, inputs=inputs)
    holds = "its files"
    if status.erased or "outputs" in status.expired:
        left = [path.name for path in (*outputs_in(out), *out.glob("draft.txt"), *out.glob("inputs"))]
        holds = f"its evidence, and still your earlier copies: {', '.join(left)}" if left else "its evidence alone"
    show(f"Job {status.job_id} is {_standing(status)}. {out} holds {holds}.")


def _standing(status: "JobStatus") -> str:
    marks = {
        f"superseded by {status.superseded_by}": status.superseded_by,
        "under a legal hold": status.held,
        "and its content is erased": status.erased,
        "and its outputs have expired": "outputs" in status.expired and not status.erased,
    }
    return ", ".join([status.state, *(mark for mark, holds in marks.items() if holds)])


def _act(job: str, action: "Action") -> None:
    with connected() as client:
        status = client.act(client.job_id(job), action)
    show(f"Job {status.job_id} is {_standing(status)}.")


@commands.command()
def cancel(job: JobId) -> None:
    """Stop a job that is not yet sealed."""
    _act(job, "cancel")


@commands.command()
def replay(job: JobId) -> None:
    """Resume a dead-lettered job. What it had finished is not done again."""
    _act(job, "replay")


@commands.command()
def erase(
    job: JobId,
    children: Annotated[
        bool | None,
        typer.Option("--with-children/--keep-children", help="Whether its amendments and redactions go too."),
    ] = None,
) -> None:
    """Remove all of a job's content for good. Its evidence stays."""
    from paperseal.client import ApiError

    with connected() as client:
        try:
            choice: Literal["erase", "keep"] = "erase" if children else "keep"
            status = client.act(client.job_id(job), "erase", children=None if children is None else choice)
        except ApiError as error:
            if error.code == "has_children":
                raise UserError(f"{error} Add --with-children or --keep-children.") from None
            raise
        parent = status.parent and client.status(status.parent.job)
    show(f"Job {status.job_id} is {_standing(status)}.")
    for child in status.children:
        show(f"Job {child.job_id}, which {child.relation} it, {'is erased' if child.erased else 'keeps its content'}.")
    if parent and not parent.erased:
        show(f"Job {parent.job_id}, from which it was made, keeps its content.")


@commands.command()
def hold(job: JobId) -> None:
    """Place a legal hold, which blocks erasure and expiry."""
    _act(job, "hold")


@commands.command()
def release(job: JobId) -> None:
    """Lift a legal hold."""
    _act(job, "release")
