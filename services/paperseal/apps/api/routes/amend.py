"""Opens a published job for review again."""

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Amender, Api, Context, JobId
from paperseal.apps.api.deriving import NewJob, derive, published
from paperseal.apps.api.problems import Problem
from paperseal.core.amendment import Inheritance
from paperseal.core.lifecycle.commands import Derive
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.parent import Parent
from paperseal.core.signed_settings import SignedOptions, SignedPolicy
from paperseal.core.status.job import Submitted
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.views import lineage

router = APIRouter(tags=["amending and redacting"])


@router.post("/v1/jobs/{job_id}/amend")
async def amend(api: Api, caller: Amender, job_id: JobId) -> Submitted:
    """Makes a job of what this one published, which waits for review and supersedes this one once it is approved.

    A job has one open amendment at a time. Asking again gives that one.
    """
    parent = await run_in_threadpool(_amendable, api, caller.tenant, job_id)

    def prepare(new: NewJob) -> Derive:
        assert parent.manifest_sha256
        inheritance = Inheritance.of(parent).model_dump_json().encode()
        named = Parent(
            job=parent.id, relation="amends", manifest_sha256=parent.manifest_sha256, submitter=parent.sender
        )
        changes = {
            "parent": named,
            "channel": "http",
            "upstream_key": None,
            "submitted_ms": now_ms(),
            "envelope_sha256": api.content.of(parent.tenant, new.id).put("originals", inheritance),
            "options": SignedOptions.of(parent.options.model_copy(update={"skip_review": False})),
            "policy": SignedPolicy.of(new.policy),
        }
        return Derive(inputs=parent.inputs, request=parent.request.model_copy(update=changes))

    return await derive(api, caller, parent, "amendment", prepare)


def _amendable(api: Context, tenant: str, job_id: str) -> Job:
    job = published(api, tenant, job_id, "originals", "results")
    if job.request.parent and job.relation == "redacts":
        detail = f"This is a redacted copy. Amend job {job.request.parent.job}, and redact the amendment."
        raise Problem(409, "conflict", detail)
    with api.views.connect() as db:
        made = lineage.descendants(db, tenant, job.id)
    # Amendments whose outputs are all gone leave the job free to be amended again.
    if newer := [each for each in made if each.supersedes and each.has("outputs")]:
        raise Problem(409, "superseded", f"The job is superseded by {newer[-1].id}. Amend that one.")
    return job
