"""Begins a job that is made from a published one."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Context
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.actions import OUTCOME_WAIT_S
from paperseal.core.access import Caller
from paperseal.core.lifecycle.backlog import is_full
from paperseal.core.lifecycle.commands import Command, Derive
from paperseal.core.lifecycle.events import Content
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import Reason
from paperseal.core.record import digest
from paperseal.core.status.job import Submitted
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.views import queries


@dataclass(frozen=True)
class NewJob:
    id: str
    policy: TenantPolicy


def published(api: Context, tenant: str, job_id: str, *needed: Content) -> Job:
    job = api.job(tenant, job_id)
    if job.state is not State.PUBLISHED:
        raise Problem(409, "not_published", f"The job is {job.state}. Only a published one can be amended or redacted.")
    if gone := [kind for kind in needed if not job.has(kind)]:
        raise Problem(410, "content_gone", f"The job's {gone[0]} {'were erased' if job.erased else 'have expired'}.")
    return job


async def derive(
    api: Context, caller: Caller, parent: Job, asked: str, prepare: Callable[[NewJob], Derive]
) -> Submitted:
    """Whoever `asked` the same of this parent gets the same job, unless that one came to nothing or is erased.

    So a request is safe to repeat, and two people who amend a job at once cannot make two successors.
    """
    job_id, known = await run_in_threadpool(_first_usable, api, parent, asked)
    if known:
        return Submitted.of(known).model_copy(update={"sent_before": True})
    policy = await run_in_threadpool(_policy_with_room, api, caller.tenant)
    body = await run_in_threadpool(prepare, NewJob(job_id, policy))
    assert body.request.parent
    await run_in_threadpool(record_access, api.objects, caller, parent.id, f"{body.request.parent.relation}/{job_id}")
    command = Command(tenant=caller.tenant, job=job_id, actor=caller.subject, body=body)
    await asyncio.wrap_future(api.sender.command(command))
    await api.job_waiter.until(job_id, lambda _events, _settled: True, timeout_s=OUTCOME_WAIT_S)
    return Submitted.of(await run_in_threadpool(api.job, caller.tenant, job_id))


def _first_usable(api: Context, parent: Job, asked: str) -> tuple[str, Job | None]:
    with api.views.connect() as db:
        for attempt in count():
            job_id = api.content.naming.keyed(digest(f"child {attempt} of {parent.id} {asked}".encode()))[:32]
            job = queries.job(db, parent.tenant, job_id)
            if job is None or (job.has("outputs") and job.state not in (State.REJECTED, State.CANCELLED)):
                break
    return job_id, job


def _policy_with_room(api: Context, tenant: str) -> TenantPolicy:
    if (policy := api.service.policy().tenants.get(tenant)) is None:
        raise Problem.refusal(Reason.UNKNOWN_TENANT)
    with api.views.connect() as db:
        if queries.is_halted(db, tenant):
            raise Problem(503, "tenant_halted", "This tenant's evidence is not whole. The operator must restore it.")
        backlog, moved_ms = queries.backlog(db, tenant)
    if is_full(backlog, oldest_age_ms=now_ms() - moved_ms if moved_ms else 0, policy=policy):
        raise Problem.refusal(Reason.BACKLOG_FULL)
    return policy
