"""What a reviewer is shown, and their decision."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Path, Response
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, ContentReader, Context, JobId, Reviewer
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.actions import ASKED, ask
from paperseal.apps.api.routes.downloads import serves, stored
from paperseal.apps.api.routes.saved_work import forget_work
from paperseal.core.access import Caller
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.commands import Request
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.tasks import Result, first_positions
from paperseal.core.pages import Page
from paperseal.core.plan import Plan
from paperseal.core.reasons import Failure
from paperseal.core.record import Record, digest
from paperseal.core.review.arrangement import Arrangement
from paperseal.core.review.corrections import Correction, Corrections, objection
from paperseal.core.review.decided import counts_of
from paperseal.core.review.decisions import Approval, Note, Rejection, Review, review_pages
from paperseal.core.review.draft import Previews
from paperseal.core.status.job import JobStatus
from paperseal.infra.storage.access_log import record_access

router = APIRouter(tags=["review"])

PagePosition = Annotated[int, Path(ge=0, description="Among all the job's pages, counted from 0")]


@router.get("/v1/jobs/{job_id}/review")
def review(api: Api, caller: ContentReader, job_id: JobId) -> Review:
    """Each page at a glance, and the decision once there is one."""
    job = _reviewable(api, caller.tenant, job_id)
    assert job.plan and job.draft_sha256
    previews = Previews.model_validate_json(_listing(api, job))
    changes = job.approval and job.approval.corrections_sha256
    corrections = Corrections.model_validate_json(_load(api, job, changes)).corrections if changes else ()
    note = Note.model_validate_json(_load(api, job, job.note_sha256)).note if job.note_sha256 else None
    record_access(api.objects, caller, job.id, "review")
    return Review(
        job_id=job.id,
        draft_sha256=job.draft_sha256,
        pages=review_pages(previews, job.plan),
        plan=Arrangement.of(job.plan, job.page_counts, job.approval.turned if job.approval else ()),
        concerns=previews.concerns,
        reviewer=job.reviewer,
        reviewed=JobStatus.of(job).reviewed,
        corrections=corrections,
        note=note,
    )


@router.get("/v1/jobs/{job_id}/pages/{position}")
def page_words(api: Api, caller: ContentReader, job_id: JobId, position: PagePosition) -> Page:
    """The machine's reading, which no correction changes."""
    job = _reviewable(api, caller.tenant, job_id, position)
    task, place = divmod(position, job.pages_per_task)
    page = _result(api, job, task).pages[place].page
    record_access(api.objects, caller, job.id, f"page/{position}")
    return page


@router.get("/v1/jobs/{job_id}/pages/{position}/picture", **serves("image/jpeg"))
def page_picture(api: Api, caller: ContentReader, job_id: JobId, position: PagePosition) -> Response:
    job = _reviewable(api, caller.tenant, job_id, position)
    sha256 = Previews.model_validate_json(_listing(api, job)).pages[position].picture_sha256
    if not job.has("originals"):
        raise Problem(410, "content_gone", "The job's originals have expired, and their pictures with them.")
    if sha256 is None:
        raise Problem(404, "no_picture", "This page could not be drawn. Download the input to see it.")
    picture = api.content.of(job.tenant, job.id).get("pictures", sha256)
    record_access(api.objects, caller, job.id, f"page/{position}/picture")
    return Response(picture, media_type="image/jpeg")


@router.post("/v1/jobs/{job_id}/approve", responses=ASKED)
async def approve(api: Api, caller: Reviewer, job_id: JobId, body: Approval, response: Response) -> JobStatus:
    """Publishes the draft with these corrections and this plan. Whoever sent the documents cannot approve it."""

    def prepare() -> ev.Approved:
        job = _as_seen(api, caller.tenant, job_id, caller.subject, body.draft_sha256)
        if caller.subject == job.sender:
            raise Problem(403, "own_job", "You submitted this job, so someone else must approve it.")
        plan = _plan(api, job, body.plan)
        _check(api, job, body.corrections, plan)
        corrections = Corrections(corrections=body.corrections, salt=_salt(api, job))
        sha256 = _store(api, job, corrections) if body.corrections else None
        return ev.Approved(
            draft_sha256=body.draft_sha256,
            corrections_sha256=sha256,
            corrected=counts_of(body.corrections) if body.corrections else None,
            plan=_if_new(job, plan) if body.plan else None,
            turned=body.plan.turned_pages(job.page_counts) if body.plan else (),
        )

    approval = await run_in_threadpool(prepare)

    def done(job: Job) -> bool:
        return (job.reviewer, job.approval) == (caller.subject, approval)

    return await _decide(api, caller, job_id, approval, response, done)


@router.post("/v1/jobs/{job_id}/reject", responses=ASKED)
async def reject(api: Api, caller: Reviewer, job_id: JobId, body: Rejection, response: Response) -> JobStatus:
    """Ends the job. The note is kept with the job's content, and only its digest in the evidence."""

    def prepare() -> ev.Declined:
        job = _as_seen(api, caller.tenant, job_id, caller.subject, body.draft_sha256)
        note = Note(note=body.note, salt=_salt(api, job))
        return ev.Declined(draft_sha256=body.draft_sha256, note_sha256=_store(api, job, note))

    rejection = await run_in_threadpool(prepare)

    def done(job: Job) -> bool:
        return (job.reviewer, job.note_sha256) == (caller.subject, rejection.note_sha256)

    return await _decide(api, caller, job_id, rejection, response, done)


async def _decide(
    api: Context, caller: Caller, job_id: str, decision: Request, response: Response, done: Callable[[Job], bool]
) -> JobStatus:
    status = await ask(api, caller, job_id, decision, response, done=done, obstacle=_too_late)
    if status.reviewer:
        with suppress(Failure):
            await run_in_threadpool(forget_work, api, caller, job_id)
    return status


def _reviewable(api: Context, tenant: str, job_id: str, position: int = 0) -> Job:
    job = api.job(tenant, job_id)
    if job.previews_sha256 is None:
        raise Problem(409, "no_draft", f"The job is {job.state}, and has not been sent to review.")
    if position >= job.pages:
        raise Problem(404, "no_such_page", f"The job has {job.pages} page(s), counted from 0.")
    return job


def _as_seen(api: Context, tenant: str, job_id: str, reviewer: str, draft_sha256: str) -> Job:
    """The ledger has the last word on all of this. It is asked here too, so that the reviewer is told why."""
    job = _reviewable(api, tenant, job_id)
    if draft_sha256 != job.draft_sha256:
        raise Problem(409, "stale_draft", "That is not this job's draft. Load the job again before you decide.")
    # Whoever decided may be repeating a request whose answer was lost.
    if job.reviewer != reviewer and (why := _too_late(job)):
        raise Problem(409, "conflict", why)
    return job


def _too_late(job: Job) -> str | None:
    if job.reviewer:
        return f"{job.reviewer} has already {'approved' if job.approval else 'rejected'} this job."
    return None if job.state is State.NEEDS_REVIEW else f"The job is {job.state}, and no longer waits for review."


def _plan(api: Context, job: Job, arrangement: Arrangement | None) -> Plan:
    assert job.plan
    if arrangement is None:
        return job.plan
    pages = review_pages(Previews.model_validate_json(_listing(api, job)), job.plan)
    to_check = [position for position, page in enumerate(pages) if page.output is None and page.holds_doubts]
    if why := arrangement.objection(pages=job.pages, to_check=to_check):
        raise Problem(422, "invalid_plan", f"In the plan, which counts from 0, {why}.")
    if len(arrangement.documents) > job.policy.max_outputs:
        raise Problem(422, "invalid_plan", f"A job can have at most {job.policy.max_outputs:,} documents.")
    return arrangement.as_plan(job.plan, job.page_counts)


def _if_new(job: Job, plan: Plan) -> Plan | None:
    """None for the draft's own. In a repeat of an approval, the job's plan is already the reviewer's."""
    was_drafted = job.approval is None or job.approval.plan is None
    return None if was_drafted and plan == job.plan else plan


def _check(api: Context, job: Job, corrections: Sequence[Correction], plan: Plan) -> None:
    by_page: defaultdict[int, list[Correction]] = defaultdict(list)
    for correction in corrections:
        by_page[correction.page].append(correction)
    result = lru_cache(1)(lambda task: _result(api, job, task))
    starts = first_positions(job.page_counts)
    left_out = {starts[each.input] + each.page for each in plan.set_aside}
    for position, on_page in sorted(by_page.items()):
        task, place = divmod(position, job.pages_per_task)
        page = result(task).pages[place].page if position < job.pages else None
        why = objection(page, on_page, left_out=position in left_out) if page else "there is no such page"
        if why:
            raise Problem(422, "invalid_correction", f"On page {position}, counted from 0, {why}.")


def _salt(api: Context, job: Job) -> str:
    """The same for a repeated request, and beyond guessing once the job's content is gone."""
    return digest(b"salt " + _listing(api, job))


def _store(api: Context, job: Job, record: Record) -> str:
    data = record.model_dump_json().encode()
    if job.state is State.NEEDS_REVIEW:
        api.content.of(job.tenant, job.id).put("results", data)
    return digest(data)


def _listing(api: Context, job: Job) -> bytes:
    assert job.previews_sha256
    return _load(api, job, job.previews_sha256)


def _result(api: Context, job: Job, task: int) -> Result:
    return Result.model_validate_json(_load(api, job, job.results[task]))


def _load(api: Context, job: Job, sha256: str) -> bytes:
    return b"".join(stored(api, job, "results", sha256))
