"""A job's evidence: its manifest, its bundle and a report. Every download goes to the access log."""

import io
import zipfile
from collections.abc import Iterator

from fastapi import APIRouter
from fastapi.responses import Response
from zipstream import ZipStream

from paperseal.apps.api.checkpoints import awaited_checkpoint
from paperseal.apps.api.context import Api, Context, JobId, Viewer, require
from paperseal.apps.api.names import details_of, input_name, title_of
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.downloads import JSON, attachment, serves, stored
from paperseal.core.access import Right
from paperseal.core.job_ids import SHORT_ID_LENGTH
from paperseal.core.lifecycle.events import Closed, Published
from paperseal.core.lifecycle.job import Job
from paperseal.core.record import digest
from paperseal.evidence import verify
from paperseal.evidence.checkpoint import format_proof
from paperseal.evidence.entries import Entry
from paperseal.evidence.merkle import inclusion_proof
from paperseal.evidence.report import failure_report, report_of
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.storage.cosigned import cosigned, size_of
from paperseal.infra.storage.objects import CHUNK_BYTES
from paperseal.infra.views import queries

router = APIRouter(tags=["downloads"])


@router.get("/v1/jobs/{job_id}/manifest", **serves(JSON))
def manifest(api: Api, caller: Viewer, job_id: JobId) -> Response:
    job = api.job(caller.tenant, job_id)
    with api.views.connect() as db:
        if (envelope := queries.manifest(db, job.tenant, job.id)) is None:
            raise Problem(409, "no_manifest", f"The job is {job.state}, and its manifest is not signed yet.")
    record_access(api.objects, caller, job.id, "manifest")
    return Response(envelope, media_type=JSON)


@router.get("/v1/jobs/{job_id}/bundle", **serves("application/zip"))
def bundle(api: Api, caller: Viewer, job_id: JobId, content: bool | None = None, inputs: bool = False) -> Response:
    """The folder that `paperseal verify` checks. It has the outputs too, if the caller may read documents.

    With `inputs` it also has the files that came in, and their names.
    """
    if content or inputs:
        require(caller, Right.READ_CONTENT)
    job = api.job(caller.tenant, job_id)
    archive = ZipStream()
    for name, data in _evidence(api, job).items():
        archive.add(data, name)
    with_content = content is not False and caller.may(Right.READ_CONTENT) and job.has("outputs")
    for file in job.published_files if with_content else ():
        archive.add(stored(api, job, "outputs", file.sha256), file.name)
    for name, chunks in _inputs(api, job) if inputs else ():
        archive.add(chunks, name)
    what = "bundle" if with_content else "evidence"
    record_access(api.objects, caller, job.id, f"{what}/inputs" if inputs else what)
    # The evidence alone may be handed to people who must not learn whose it is.
    title = title_of(details_of(api, job)) if with_content else ""
    name = f"{title}-{job.id[:SHORT_ID_LENGTH]}.zip" if title else f"{job.id}.zip"
    return attachment(_in_large_chunks(iter(archive)), name, "application/zip")


@router.get("/v1/jobs/{job_id}/report", **serves("text/html"))
def report(api: Api, caller: Viewer, job_id: JobId) -> Response:
    """The report of `paperseal verify --html`, as this server makes it of the evidence alone."""
    job, trust = api.job(caller.tenant, job_id), api.service.trust()
    if job.manifest_sha256 is None:
        raise Problem(409, "no_manifest", f"The job is {job.state}, and its manifest is not signed yet.")
    files = _evidence(api, job) | (_provable_names(api, job) if caller.may(Right.READ_CONTENT) else {})
    record_access(api.objects, caller, job.id, "report")
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
        try:
            verified = verify.verify_folder(zipfile.Path(archive), trust, evidence_only=True)
            made = [
                f"Job {each.job_id} {each.relation} this one, and is {each.state}." for each in api.status(job).children
            ]
            page = report_of([verified], trust, notes=made, by_the_operator=True)
        except verify.NotVerified as failure:
            page = failure_report(failure, trust)
    return attachment(iter([page.encode(errors="replace")]), f"report-{job.id[:SHORT_ID_LENGTH]}.html", "text/html")


def _inputs(api: Context, job: Job) -> Iterator[tuple[str, Iterator[bytes]]]:
    if not job.documents or job.relation == "redacts":
        why = "A redacted copy has no inputs of its own." if job.documents else "No input of the job was accepted."
        raise Problem(409, "no_such_input", why)
    details = details_of(api, job)
    for index, found in enumerate(job.documents):
        name = f"inputs/{index + 1}-{input_name(details, index, found.media_type)}"
        yield name, stored(api, job, "originals", job.inputs[index])
    yield from ((name, iter([data])) for name, data in _provable_names(api, job).items())


def _provable_names(api: Context, job: Job) -> dict[str, bytes]:
    """None for a job from Kafka, whose evidence has only a keyed digest of them."""
    sha256 = job.request.details_sha256 if job.has("originals") else None
    data = sha256 and api.content.of(job.tenant, job.id).get_if_present("originals", sha256)
    return {verify.DETAILS: data} if data and digest(data) == sha256 else {}


def _evidence(api: Context, job: Job) -> dict[str, bytes]:
    with api.views.connect() as db:
        envelopes = queries.envelopes_of_job(db, job.tenant, job.id)[: job.events]
    files = {verify.EVENTS: b"".join(each.dumps() + b"\n" for each in envelopes)}
    if job.manifest_sha256 is None:
        return files
    events = (Entry.of(each).event for each in reversed(envelopes))
    index = next(event.tenant_seq for event in events if isinstance(event.body, Published | Closed))
    checkpoint = awaited_checkpoint(api.views, job.tenant, covering=index)
    if checkpoint is None or checkpoint.size <= index:
        raise Problem(503, "not_recorded_yet", "No checkpoint covers the job's manifest yet. Try again.")
    note, *_ = *cosigned(api.objects, job.tenant, sizes=range(index + 1, checkpoint.size + 1)), checkpoint.note
    with api.views.connect() as db:
        proof = format_proof(index, inclusion_proof(index, size_of(note), queries.tree(db, job.tenant)), note)
        return files | {verify.MANIFEST: queries.manifest(db, job.tenant, job.id) or b"", verify.PROOF: proof.encode()}


def _in_large_chunks(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Each chunk costs a trip to a thread, and a zip comes in many small pieces."""
    pending = bytearray()
    for piece in pieces:
        pending += piece
        if len(pending) >= CHUNK_BYTES:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)
