"""Makes a redacted copy of a published job. Phrases travel in bodies, so that no address or log holds one."""

from collections import defaultdict
from itertools import accumulate

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Context, JobId, Redactor
from paperseal.apps.api.deriving import NewJob, derive, published
from paperseal.apps.api.findings import file_of, findings_of, output_pages
from paperseal.apps.api.problems import Problem
from paperseal.core.lifecycle.commands import Derive
from paperseal.core.lifecycle.events import Received
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.parent import Parent, Removed
from paperseal.core.options import Options
from paperseal.core.outputs import Form
from paperseal.core.pages import Box
from paperseal.core.record import digest
from paperseal.core.redaction.marks import Findings, Found, Marks
from paperseal.core.redaction.order import Order, Secret, Source
from paperseal.core.signed_settings import SignedOptions, SignedPolicy
from paperseal.core.status.job import Submitted
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.storage.redaction_secret import sealed

router = APIRouter(tags=["amending and redacting"])


@router.post("/v1/jobs/{job_id}/redact/preview")
def preview(api: Api, caller: Redactor, job_id: JobId, marks: Marks) -> Findings:
    """Every place that these marks would black out, near misses included. It changes nothing."""
    job = published(api, caller.tenant, job_id, "outputs")
    record_access(api.objects, caller, job.id, "redaction-preview")
    return findings_of(api, job, marks)


@router.post("/v1/jobs/{job_id}/redact")
async def redact(api: Api, caller: Redactor, job_id: JobId, marks: Marks) -> Submitted:
    """Makes a job that publishes a copy without the marked places, once it has read that copy back."""
    findings = await run_in_threadpool(preview, api, caller, job_id, marks)
    parent = await run_in_threadpool(published, api, caller.tenant, job_id, "outputs")
    going = [each for each in findings.found if not each.spared]
    if findings.unmatched:
        detail = f"{len(findings.unmatched)} of the phrases and fields match nothing. The preview names them."
        raise Problem(422, "no_match", detail)
    if not going:
        raise Problem(422, "no_match", "Nothing is marked, so the copy would be the same as the original.")

    def prepare(new: NewJob) -> Derive:
        assert parent.manifest_sha256
        keyed, content = api.content.naming.keyed, api.content.of(parent.tenant, new.id)
        order = Order(
            parent=parent.id,
            outputs=output_pages(parent),
            boxes=_by_position(parent, going),
            spared=_by_position(parent, [each for each in findings.found if each.spared]),
            reviewed=_was_reviewed(api, parent),
            salt=keyed(digest(f"salt {new.id}".encode())),
        )
        secret = sealed(_secret(parent, marks), api.content.of(parent.tenant, parent.id))
        removed = Removed(areas=len({(each.output, each.page, each.boxes) for each in going}), pages=len(order.boxes))
        data = order.model_dump_json().encode()
        request = Received(
            channel="http",
            submitted_ms=now_ms(),
            request_sha256=keyed(digest(data)),
            envelope_sha256=content.put("originals", secret),
            details_sha256=None,
            reference_sha256=None,
            sizes_bytes=(len(data),),
            consent=parent.request.consent,
            options=SignedOptions.of(Options(languages=parent.options.languages, pdfa=parent.options.pdfa)),
            policy=SignedPolicy.of(new.policy),
            parent=Parent(job=parent.id, relation="redacts", manifest_sha256=parent.manifest_sha256, removed=removed),
        )
        return Derive(inputs=(content.put("originals", data),), request=request)

    return await derive(api, caller, parent, f"redaction {caller.subject} {marks.model_dump_json()}", prepare)


def _was_reviewed(api: Context, job: Job) -> bool:
    while job.request.parent and job.relation == "redacts":
        job = api.job(job.tenant, job.request.parent.job)
    return job.approval is not None


def _by_position(parent: Job, found: list[Found]) -> dict[int, tuple[Box, ...]]:
    firsts = list(accumulate(output_pages(parent), initial=0))
    boxes = defaultdict[int, list[Box]](list)
    for each in found:
        boxes[firsts[each.output - 1] + each.page - 1] += each.boxes
    # Sorted, so that their order does not tell which belong to one phrase.
    return {position: tuple(sorted(set(boxes[position]))) for position in sorted(boxes)}


def _secret(parent: Job, marks: Marks) -> Secret:
    sources = (
        Source.model_validate({form.value: file_of(parent, output, form) for form in (Form.PDF, Form.WORDS)})
        for output in range(1, len(parent.outputs) + 1)
    )
    return Secret(phrases=marks.phrases, sources=tuple(sources))
