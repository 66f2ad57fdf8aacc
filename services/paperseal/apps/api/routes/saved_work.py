"""Each reviewer's corrections and place in a job that waits for a decision."""

from fastapi import APIRouter
from pydantic import ValidationError

from paperseal.apps.api.body_limits import MAX_CORRECTIONS_BYTES
from paperseal.apps.api.context import Api, Context, JobId, Reviewer
from paperseal.apps.api.problems import Problem
from paperseal.core.access import Caller
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.record import digest
from paperseal.core.review.saved_work import Changes, SavedWork, with_changes

router = APIRouter(tags=["review"])

_TOO_MUCH = "That is more corrections than one approval can hold."


@router.get("/v1/jobs/{job_id}/review/saved", response_model_exclude_none=True)
def saved_work(api: Api, caller: Reviewer, job_id: JobId) -> SavedWork:
    """What the caller has saved. No one else can read it."""
    return _load(api, _waiting(api, caller, job_id), caller)


@router.patch("/v1/jobs/{job_id}/review/saved", response_model_exclude_none=True)
def save_work(api: Api, caller: Reviewer, job_id: JobId, changes: Changes) -> SavedWork:
    """Adds the changes to what is saved, and returns the whole. It decides nothing."""
    job = _waiting(api, caller, job_id)
    if any(each.page >= job.pages for each in (*changes.corrections, *filter(None, [changes.place]))):
        raise Problem(422, "invalid_correction", f"The job has {job.pages} page(s), counted from 0.")
    if changes.plan and (why := changes.plan.objection(pages=job.pages, to_check=())):
        raise Problem(422, "invalid_plan", f"In the plan, which counts from 0, {why}.")
    before = _load(api, job, caller)
    try:
        work = with_changes(before, changes)
    except ValidationError:
        raise Problem(422, "invalid_correction", _TOO_MUCH) from None
    if len(data := work.model_dump_json(exclude_none=True).encode()) > MAX_CORRECTIONS_BYTES:
        raise Problem(422, "invalid_correction", _TOO_MUCH)
    if work != before:
        api.content.of(job.tenant, job.id).put_named("results", _name(caller), data)
    return work


def forget_work(api: Context, caller: Caller, job_id: str) -> None:
    """For when the caller has decided. The janitor removes what other reviewers had saved."""
    api.content.of(caller.tenant, job_id).remove("results", _name(caller))


def _waiting(api: Context, caller: Caller, job_id: str) -> Job:
    if (job := api.job(caller.tenant, job_id)).state is not State.NEEDS_REVIEW:
        raise Problem(409, "no_draft", f"The job is {job.state}, and does not wait for review.")
    return job


def _load(api: Context, job: Job, caller: Caller) -> SavedWork:
    found = api.content.of(job.tenant, job.id).get_if_present("results", _name(caller))
    return SavedWork.model_validate_json(found) if found else SavedWork()


def _name(caller: Caller) -> str:
    return f"saved-{digest(caller.subject.encode())}"
