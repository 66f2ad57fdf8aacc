"""POST /v1/jobs."""

import asyncio
import secrets
import time
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response
from pydantic import Field, ValidationError
from sqlalchemy.exc import DBAPIError
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Context, Submitter
from paperseal.apps.api.mistakes import first_mistake
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.upload_rules import require_readable_languages
from paperseal.apps.api.uploads import OVERHEAD_BYTES, Receiver
from paperseal.core.access import Caller
from paperseal.core.lifecycle.backlog import Backlog, is_full
from paperseal.core.lifecycle.job import Job
from paperseal.core.options import Options
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import Reason
from paperseal.core.status.job import Submitted
from paperseal.core.submission import (
    MAX_REFERENCE_LENGTH,
    Details,
    Submission,
    check_submission,
    idempotency_digest,
    phrase_digest,
    reference_digest,
)
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.storage.inbox import Inbox
from paperseal.infra.storage.objects import CHUNK_BYTES
from paperseal.infra.storage.requests import bind_key, identify, is_known
from paperseal.infra.views import queries

router = APIRouter(tags=["jobs"])


class Form(Options):
    reference: Annotated[str, Field(max_length=MAX_REFERENCE_LENGTH)] | None = None
    consent: bool = False
    document_count: int | None = None


def _request_body() -> dict[str, Any]:
    """The route reads its own stream, so FastAPI cannot describe the body."""
    files = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
    fields = Form.model_json_schema()["properties"] | {"languages": {"type": "string", "examples": ["eng+spa"]}}
    schema = {"type": "object", "required": ["file"], "properties": {"file": files} | fields}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


@router.post("/v1/jobs", status_code=202, openapi_extra=_request_body())
async def submit(
    api: Api,
    caller: Submitter,
    request: Request,
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=256)] = None,
) -> Submitted:
    """Makes one job of the files, merged in order. The answer comes only once Kafka has the submission."""
    started_ms = now_ms()
    if (policy := api.service.policy().tenants.get(caller.tenant)) is None:
        raise Problem.refusal(Reason.UNKNOWN_TENANT)
    if int(request.headers.get("content-length", 0)) > policy.max_bytes + OVERHEAD_BYTES:
        raise Problem.refusal(Reason.REQUEST_TOO_LARGE)
    receiver = Receiver(api.objects, caller.tenant, policy, request.headers.get("content-type", ""))
    try:
        tail = await _receive(request, receiver)
        received = time.monotonic()
        submission, status = await run_in_threadpool(_prepare, api, caller, policy, receiver, tail, idempotency_key)
    except Exception:
        await run_in_threadpool(receiver.discard)
        raise
    if submission:
        # If this fails the record may still arrive, so the uploads stay. An erasure destroys their key all the same.
        await asyncio.wrap_future(api.sender.to_tenant("intake", caller.tenant, submission))
        api.pending_jobs.add(status.job_id, submission)
        api.service.tracer.span("upload", status.job_id, started_ms, now_ms(), tenant=caller.tenant)
    seconds = time.monotonic() - received
    metrics.segment_seconds["acknowledgement"].labels(caller.tenant).observe(seconds)
    if seconds * 1000 > policy.budgets.acknowledgement_ms:
        metrics.budget_breaches.labels(caller.tenant, "acknowledgement").inc()
    response.headers["Location"] = status.status_url
    return status


async def _receive(request: Request, receiver: Receiver) -> bytes:
    """Returns the last bytes unfed, so that a small upload needs only one trip to a thread."""
    pending = bytearray()
    async for chunk in request.stream():
        pending += chunk
        if len(pending) >= CHUNK_BYTES:
            await run_in_threadpool(receiver.feed, bytes(pending))
            pending.clear()
    return bytes(pending)


def _prepare(
    api: Context, caller: Caller, policy: TenantPolicy, receiver: Receiver, tail: bytes, key: str | None
) -> tuple[Submission | None, Submitted]:
    """The record to send, unless the job is in the views already, and the answer to give."""
    receiver.feed(tail, last=True)
    submission = _submission(caller, receiver, key, api.forms.register(caller.tenant).sha256)
    if reason := check_submission(submission, policy):
        raise Problem.refusal(reason)
    identity = identify(api.content, submission)
    known, full = _look_up(api, caller.tenant, identity.job, policy)
    repeated = known is not None or is_known(api.content, caller.tenant, identity.job)
    if not repeated:
        require_readable_languages(api, submission.options)
    if full and not repeated:
        raise Problem.refusal(Reason.BACKLOG_FULL)
    if not (
        known.request.request_sha256 == identity.request_sha256
        if known
        else bind_key(api.content, submission, identity)
    ):
        raise Problem.refusal(Reason.IDEMPOTENCY_CONFLICT)
    status = Submitted(**dict(api.status(known))) if known else Submitted.promised(identity.job)
    status.sent_before = repeated
    if known:
        metrics.duplicates.labels("upload").inc()
        receiver.discard()
        return None, status
    # This makes the job's first key, and from then on its address never answers 404.
    upload_key = Inbox(api.content, caller.tenant).seal_upload_key(identity.job, receiver.key)
    return submission.model_copy(update={"upload_key": upload_key}), status


def _submission(caller: Caller, receiver: Receiver, key: str | None, forms_sha256: str | None) -> Submission:
    try:
        form = Form.model_validate({name: value for name, value in receiver.fields.items() if value})
    except ValidationError as error:
        field, detail = first_mistake(error.errors())
        raise Problem.refusal(Reason.INVALID_OPTIONS, detail, field=field) from None
    if form.split == "text":
        raise Problem.refusal(Reason.INVALID_OPTIONS, "Give the phrase too, as in text:PHRASE.", field="split")
    names, phrase = tuple(receiver.file_names), form.split_phrase
    details = Details(reference=form.reference, file_names=names, split_phrase=phrase, salt=secrets.token_hex(16))
    return Submission(
        tenant=caller.tenant,
        submitter=caller.subject,
        inputs=tuple(receiver.uploads),
        document_count=len(receiver.uploads) if form.document_count is None else form.document_count,
        options=Options(**{name: getattr(form, name) for name in Options.model_fields}).without_phrase(),
        split_phrase_sha256=phrase_digest(caller.tenant, phrase),
        consent=form.consent,
        idempotency_key_sha256=idempotency_digest(key) if key else None,
        reference_sha256=reference_digest(caller.tenant, form.reference) if form.reference else None,
        details=receiver.keep(details.model_dump_json().encode()),
        forms_sha256=forms_sha256,
    )


def _look_up(api: Context, tenant: str, job_id: str, policy: TenantPolicy) -> tuple[Job | None, bool]:
    """The job if it exists, and whether the backlog is full. Uploads go on while the views are away."""
    known, backlog, moved_ms = None, Backlog(), None
    with suppress(DBAPIError), api.views.connect() as db:
        if queries.is_halted(db, tenant):
            raise Problem(503, "tenant_halted", "This tenant's evidence is not whole. The operator must restore it.")
        api.pending_jobs.drop_seen(db, tenant)
        backlog, moved_ms = queries.backlog(db, tenant)
        known = queries.job(db, tenant, job_id)
    backlog = api.pending_jobs.added_to(backlog, tenant)
    return known, is_full(backlog, oldest_age_ms=now_ms() - moved_ms if moved_ms else 0, policy=policy)
