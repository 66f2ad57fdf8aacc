"""A tenant's jobs and their status."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

import httpx
from fastapi import APIRouter, Query
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, JobId, Viewer
from paperseal.apps.api.problems import Problem
from paperseal.core.lifecycle.job import State
from paperseal.core.status.explain import explain
from paperseal.core.status.job import Explanation, JobPage, JobStatus
from paperseal.core.status.latency import Latency
from paperseal.core.submission import MAX_REFERENCE_LENGTH, Receipt
from paperseal.evidence.entries import Entry
from paperseal.infra.runtime.monitor_access import signed_request
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.views import queries

router = APIRouter(tags=["jobs"])

Limit = Annotated[int, Query(ge=1, le=500)]
Position = Annotated[int, Query(ge=0, lt=2**53)]


@router.get("/v1/jobs")
def list_jobs(
    api: Api,
    caller: Viewer,
    state: State | None = None,
    reference: Annotated[str | None, Query(max_length=MAX_REFERENCE_LENGTH)] = None,
    sha256: Annotated[str | None, Query(pattern=r"^[0-9a-fA-F]{64}$", description="Of an input or an output")] = None,
    id_prefix: Annotated[str | None, Query(pattern=r"^[0-9a-f]{8,32}$", description="The start of an id")] = None,
    upstream_key: Annotated[
        str | None, Query(pattern=r"^[0-9a-f]{8,64}$", description="The id of the key that submitted it, or its start")
    ] = None,
    order: Literal["newest", "oldest"] = "newest",
    after: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Limit = 50,
) -> JobPage:
    """`state=dead_lettered` is the dead-letter view, and `state=needs_review` the review queue."""
    with api.views.connect() as db:
        found = queries.jobs_page(
            db,
            caller.tenant,
            limit=limit + 1,
            after=after,
            oldest_first=order == "oldest",
            state=state,
            reference_digests=() if reference is None else api.reference_digests(caller.tenant, reference.strip()),
            file_sha256=sha256 and sha256.lower(),
            id_prefix=id_prefix,
            upstream_key=upstream_key,
        )
    following = found[limit - 1][0] if len(found) > limit else None
    return JobPage(jobs=api.statuses([job for _, job in found[:limit]]), next=following)


@router.get("/v1/jobs/{job_id}")
async def job_status(
    api: Api, caller: Viewer, job_id: JobId, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> JobStatus:
    """With `wait`, the answer comes as soon as the job is settled, or else after that many seconds."""
    job = await run_in_threadpool(api.find_job, caller.tenant, job_id)
    if wait and not (job and job.settled):
        await api.job_waiter.until(job_id, lambda _events, settled: settled, timeout_s=wait)
        job = await run_in_threadpool(api.find_job, caller.tenant, job_id)
    return await run_in_threadpool(api.status, job) if job else JobStatus.promised(job_id)


@router.get("/v1/jobs/{job_id}/events")
def job_events(api: Api, caller: Viewer, job_id: JobId) -> list[dict[str, Any]]:
    """The job's events as plain JSON. The bundle has them with their signatures."""
    api.find_job(caller.tenant, job_id)
    with api.views.connect() as db:
        return [json.loads(each.payload) for each in queries.envelopes_of_job(db, caller.tenant, job_id)]


@router.get("/v1/jobs/{job_id}/explanation")
def job_explanation(api: Api, caller: Viewer, job_id: JobId) -> Explanation:
    if (job := api.find_job(caller.tenant, job_id)) is None:
        waiting_for = "admission, the ledger and the projector to record it"
        return Explanation(
            job_id=job_id, state=State.RECEIVED, segments=[], failed_attempts=[], waiting_for=waiting_for
        )
    with api.views.connect() as db:
        events = [Entry.of(each).event for each in queries.envelopes_of_job(db, caller.tenant, job_id)]
        backlog, _ = queries.backlog(db, caller.tenant)
    return explain(job, events[: job.events], backlog, now_ms=now_ms())


@router.get("/v1/latency")
def latency(api: Api, caller: Viewer) -> Latency:
    """The monitor's percentiles and budget breaches for this tenant's recent jobs."""
    with suppress(httpx.HTTPError):
        if url := api.service.settings.monitor_url:
            path = f"/tenants/{caller.tenant}"
            proof = signed_request(path, api.service.signer(), now_ms())
            answer = httpx.get(url + path, headers=proof, timeout=5, trust_env=False).raise_for_status()
            return Latency.model_validate_json(answer.content)
    raise Problem(503, "monitor_unavailable", "The monitor, which keeps these figures, is not running.")


@router.get("/v1/refusals")
def list_refusals(api: Api, caller: Viewer, limit: Limit = 50) -> list[Receipt]:
    """The latest records on `intake` that were signed with this tenant's key and made no job."""
    with api.views.connect() as db:
        return queries.latest_refusals(db, caller.tenant, limit=limit)
