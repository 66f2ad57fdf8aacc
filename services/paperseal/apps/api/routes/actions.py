"""What people ask of a job. The ledger decides; the api waits a moment, so that it can report the outcome."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Canceller, Context, JobId, Operator
from paperseal.apps.api.problems import Problem
from paperseal.core.access import Caller
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.commands import Command, Request
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.status.job import JobStatus

OUTCOME_WAIT_S = 10

ASKED: dict[int | str, dict[str, Any]] = {202: {"model": JobStatus, "description": "Asked, not yet recorded"}}

router = APIRouter(tags=["actions"], responses=ASKED)


async def ask(
    api: Context,
    caller: Caller,
    job_id: str,
    request: Request,
    response: Response,
    *,
    done: Callable[[Job], bool],
    obstacle: Callable[[Job], str | None],
    wait_s: float = OUTCOME_WAIT_S,
) -> JobStatus:
    """`done` says that the job is as asked, so a repeat succeeds. `obstacle` says why it never can be."""
    deadline = time.monotonic() + wait_s
    seen = None
    while True:
        job = await run_in_threadpool(api.job, caller.tenant, job_id)
        if done(job):
            return await run_in_threadpool(api.status, job)
        if why := obstacle(job):
            raise Problem(409, "conflict", why)
        # The ledger ignores a request that was made before the latest hold, release or replay.
        if seen is None or seen < job.requests_from:
            seen = job.events
            command = Command(tenant=job.tenant, job=job.id, actor=caller.subject, seen_events=seen, body=request)
            await asyncio.wrap_future(api.sender.command(command))
        if (left_s := deadline - time.monotonic()) <= 0 or api.service.stopping.is_set():
            response.status_code = 202
            return JobStatus.of(job)
        await api.job_waiter.until(job_id, lambda events, _, known=job.events: events > known, timeout_s=left_s)  # type: ignore[misc]


@router.post("/v1/jobs/{job_id}/cancel")
async def cancel(api: Api, caller: Canceller, job_id: JobId, response: Response) -> JobStatus:
    """Stops a job that is not yet sealed, from the moment that it was submitted."""

    def obstacle(job: Job) -> str | None:
        return "The job is already sealed, so it cannot be cancelled." if job.sealed_events else None

    def done(job: Job) -> bool:
        return job.state is State.CANCELLED

    deadline = time.monotonic() + OUTCOME_WAIT_S
    if await run_in_threadpool(api.find_job, caller.tenant, job_id) is None:
        # The ledger would ignore it if it overtook the submission, so it goes the same way, and admission relays it.
        command = Command(tenant=caller.tenant, job=job_id, actor=caller.subject, body=ev.Cancelled())
        await asyncio.wrap_future(api.sender.to_tenant("intake", caller.tenant, command))
        await api.job_waiter.until(job_id, lambda _events, _settled: True, timeout_s=deadline - time.monotonic())
        if await run_in_threadpool(api.find_job, caller.tenant, job_id) is None:
            response.status_code = 202
            return JobStatus.promised(job_id)
    left_s = deadline - time.monotonic()
    return await ask(api, caller, job_id, ev.Cancelled(), response, done=done, obstacle=obstacle, wait_s=left_s)


@router.post("/v1/jobs/{job_id}/replay")
async def replay(api: Api, caller: Operator, job_id: JobId, response: Response) -> JobStatus:
    """Resumes a dead-lettered job, with the deadline that the policy now gives. What was finished is not made again."""
    before = await run_in_threadpool(api.job, caller.tenant, job_id)
    policy = api.service.policy().tenants.get(caller.tenant, before.policy)

    def obstacle(job: Job) -> str | None:
        return None if job.state is State.DEAD_LETTERED else f"The job is {job.state}, not dead-lettered."

    def done(job: Job) -> bool:
        return job.replays > before.replays

    request = ev.Replayed(task_deadline_s=policy.task_deadline_s)
    return await ask(api, caller, job_id, request, response, done=done, obstacle=obstacle)


@router.post("/v1/jobs/{job_id}/hold")
async def hold(api: Api, caller: Operator, job_id: JobId, response: Response) -> JobStatus:
    """A legal hold: nothing of the job expires or can be erased until it is released."""

    def obstacle(job: Job) -> str | None:
        return "The job's content is already erased." if job.erased else None

    before = await run_in_threadpool(api.job, caller.tenant, job_id)

    def done(job: Job) -> bool:
        return job.held and job.requests_from > before.events

    return await ask(api, caller, job_id, ev.Held(), response, done=done, obstacle=obstacle)


@router.post("/v1/jobs/{job_id}/release")
async def release(api: Api, caller: Operator, job_id: JobId, response: Response) -> JobStatus:
    return await ask(
        api, caller, job_id, ev.Released(), response, done=lambda job: not job.held, obstacle=lambda _: None
    )
