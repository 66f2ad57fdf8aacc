"""Erases a job, and those that were made from it if the caller says so."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Context, JobId, Operator
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.actions import ASKED, ask
from paperseal.core.access import Caller
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.job import Job
from paperseal.core.status.job import JobStatus
from paperseal.infra.storage.content import KINDS
from paperseal.infra.views import lineage

router = APIRouter(tags=["actions"], responses=ASKED)

_HELD = "The job is under a legal hold. Release that first."


class Erasure(BaseModel):
    """Any other field is ignored, as 0.1.0 ignored the whole body."""

    # Whether the job's amendments and redactions, and theirs, go too. A job that has any needs the answer.
    children: Literal["erase", "keep"] | None = None


@router.post("/v1/jobs/{job_id}/erase")
async def erase(
    api: Api, caller: Operator, job_id: JobId, response: Response, body: Erasure | None = None
) -> JobStatus:
    """Removes all of the job's content, and cancels the job if it is open. Its evidence stays."""
    choice = body.children if body else None
    job = await run_in_threadpool(api.job, caller.tenant, job_id)
    descendants = await run_in_threadpool(_descendants, api, job)
    _require_choice(job, descendants, choice)
    for each in descendants if choice == "erase" else ():
        await _erase(api, caller, each.id, response)
    status = await _erase(api, caller, job_id, response)
    # The ledger may have taken one more before this erasure. It takes none after it.
    for each in await run_in_threadpool(_descendants, api, job) if status.erased and choice == "erase" else ():
        await _erase(api, caller, each.id, response)
    return await run_in_threadpool(lambda: api.status(api.job(caller.tenant, job_id)))


def _descendants(api: Context, job: Job) -> list[Job]:
    """Those that have content."""
    with api.views.connect() as db:
        return [each for each in lineage.descendants(db, job.tenant, job.id) if not each.erased]


def _require_choice(job: Job, descendants: list[Job], choice: str | None) -> None:
    if job.held:
        raise Problem(409, "conflict", _HELD)
    if choice is None and descendants and not job.erased:
        detail = f"Other jobs were made from this one: {_named(descendants)}. Say whether they are erased too."
        raise Problem(409, "has_children", detail)
    if choice == "erase" and (held := [each for each in descendants if each.held]):
        raise Problem(409, "conflict", f"Nothing was erased, because of a legal hold on {_named(held)}.")
    if choice == "keep" and (unfinished := [each for each in descendants if _reads(each, job)]):
        detail = f"Nothing was erased, because {_named(unfinished)} still needs this job. Wait for it, or cancel it."
        raise Problem(409, "conflict", detail)


def _reads(child: Job, parent: Job) -> bool:
    if not child.request.parent or child.request.parent.job != parent.id:
        return False
    return child.stage is not None if child.relation == "redacts" else child.stage == "admission"


def _named(jobs: list[Job]) -> str:
    return ", ".join(f"{each.id} ({'amendment' if each.relation == 'amends' else 'redaction'})" for each in jobs)


async def _erase(api: Context, caller: Caller, job_id: str, response: Response) -> JobStatus:
    def obstacle(job: Job) -> str | None:
        return _HELD if job.held else None

    status = await ask(api, caller, job_id, ev.Erased(), response, done=lambda job: job.erased, obstacle=obstacle)
    if status.erased:
        # The janitor will do the same, but the answer must be true when it is given.
        await run_in_threadpool(api.content.of(caller.tenant, job_id).destroy_keys, KINDS)
    return status
