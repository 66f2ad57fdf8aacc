"""A job's content and evidence. Every download goes to the access log."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Path
from fastapi.responses import Response, StreamingResponse
from zipstream import ZipStream

from paperseal.apps.api.checkpoints import awaited_checkpoint
from paperseal.apps.api.context import Api, ContentReader, Context, JobId, Viewer, require
from paperseal.apps.api.names import content_disposition, details_of, input_name, output_name, title_of
from paperseal.apps.api.problems import Problem
from paperseal.core.access import Right
from paperseal.core.job_ids import SHORT_ID_LENGTH
from paperseal.core.lifecycle.events import Closed, Content, Published
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.tasks import Result
from paperseal.core.media import PDF
from paperseal.core.outputs import FORMS
from paperseal.core.submission import Details
from paperseal.evidence import verify
from paperseal.evidence.checkpoint import format_proof
from paperseal.evidence.entries import Entry
from paperseal.evidence.merkle import inclusion_proof
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.storage.objects import CHUNK_BYTES
from paperseal.infra.views import queries

router = APIRouter(tags=["downloads"])

BINARY, TEXT, JSON = "application/octet-stream", "text/plain", "application/json"


def serves(*media_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {each: {} for each in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def attachment(chunks: Iterator[bytes], name: str, media_type: str) -> Response:
    # The first chunk is read before the answer begins, so that a missing object is an error and not an empty file.
    first = next(chunks, b"")
    headers = {"Content-Disposition": content_disposition(name)}
    return StreamingResponse(chain([first], chunks), media_type=media_type, headers=headers)


def _require(job: Job, kind: Content) -> None:
    if not job.has(kind):
        raise Problem(410, "content_gone", f"The job's {kind} {'were erased' if job.erased else 'have expired'}.")


def stored(api: Context, job: Job, kind: Content, sha256: str) -> Iterator[bytes]:
    _require(job, kind)
    return api.content.of(job.tenant, job.id).chunks(kind, sha256)


@router.get("/v1/jobs/{job_id}/outputs/{name}", **serves(*(spec.media_type for spec in FORMS.values())))
def output(api: Api, caller: ContentReader, job_id: JobId, name: str) -> Response:
    job = api.job(caller.tenant, job_id)
    if job.state is not State.PUBLISHED:
        raise Problem(409, "not_published", f"The job is {job.state}. Outputs are visible only once it is published.")
    if (file := next((each for each in job.published_files if each.name == name), None)) is None:
        raise Problem(404, "no_such_output", "The job has no output of that name. Its status lists them.")
    chunks = stored(api, job, "outputs", file.sha256)
    record_access(api.objects, caller, job.id, file.name)
    saved_as = output_name(details_of(api, job), file.name, only_output=len(job.outputs) == 1)
    # An original may be a web page, which no browser is to run at our address.
    return attachment(chunks, saved_as, PDF if name.endswith(".pdf") else FORMS[file.form].media_type)


@router.get("/v1/jobs/{job_id}/inputs/{index}", **serves(BINARY))
def original(api: Api, caller: ContentReader, job_id: JobId, index: Annotated[int, Path(ge=0)]) -> Response:
    """An input as it came, counted from 0. One that did not pass admission stays in quarantine."""
    job = api.job(caller.tenant, job_id)
    if index >= len(job.documents):
        raise Problem(404, "no_such_input", "The job has no accepted input with that index.")
    chunks = stored(api, job, "originals", job.inputs[index])
    record_access(api.objects, caller, job.id, f"input/{index}")
    return attachment(chunks, input_name(details_of(api, job), index, job.documents[index].media_type), BINARY)


@router.get("/v1/jobs/{job_id}/details", response_model_exclude={"salt"})
def details(api: Api, caller: ContentReader, job_id: JobId) -> Details:
    """The caller's reference and the files' names. They are empty until admission has taken them in."""
    job = api.job(caller.tenant, job_id)
    if job.request.details_sha256:
        _require(job, "originals")
    if (found := details_of(api, job)) != Details():
        record_access(api.objects, caller, job.id, "details")
    return found


@router.get("/v1/jobs/{job_id}/draft", **serves(TEXT))
def draft(api: Api, caller: ContentReader, job_id: JobId) -> Response:
    """The machine's text of a job that waits for review, with a form feed between pages."""
    job = api.job(caller.tenant, job_id)
    if job.state is not State.NEEDS_REVIEW:
        raise Problem(409, "no_draft", f"The job is {job.state}. Only one that waits for review has a draft.")
    record_access(api.objects, caller, job.id, "draft")

    def pages() -> Iterator[bytes]:
        for task, sha256 in sorted(job.results.items()):
            result = Result.model_validate_json(b"".join(stored(api, job, "results", sha256)))
            yield (("\f" if task else "") + "\f".join(read.page.text for read in result.pages)).encode()

    return attachment(pages(), output_name(details_of(api, job), "draft.txt", only_output=False), TEXT)


@router.get("/v1/jobs/{job_id}/manifest", **serves(JSON))
def manifest(api: Api, caller: Viewer, job_id: JobId) -> Response:
    job = api.job(caller.tenant, job_id)
    with api.views.connect() as db:
        if (envelope := queries.manifest(db, job.tenant, job.id)) is None:
            raise Problem(409, "no_manifest", f"The job is {job.state}, and its manifest is not signed yet.")
    record_access(api.objects, caller, job.id, "manifest")
    return Response(envelope, media_type=JSON)


@router.get("/v1/jobs/{job_id}/bundle", **serves("application/zip"))
def bundle(api: Api, caller: Viewer, job_id: JobId, content: bool | None = None) -> Response:
    """The folder that `paperseal verify` checks. It has the outputs too, if the caller may read documents."""
    if content:
        require(caller, Right.READ_CONTENT)
    job = api.job(caller.tenant, job_id)
    archive = ZipStream()
    for name, data in _evidence(api, job).items():
        archive.add(data, name)
    with_content = content is not False and caller.may(Right.READ_CONTENT) and job.has("outputs")
    for file in job.published_files if with_content else ():
        archive.add(stored(api, job, "outputs", file.sha256), file.name)
    record_access(api.objects, caller, job.id, "bundle" if with_content else "evidence")
    # The evidence alone may be handed to people who must not learn whose it is.
    title = title_of(details_of(api, job)) if with_content else ""
    name = f"{title}-{job.id[:SHORT_ID_LENGTH]}.zip" if title else f"{job.id}.zip"
    return attachment(_in_large_chunks(iter(archive)), name, "application/zip")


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
    with api.views.connect() as db:
        proof = format_proof(
            index, inclusion_proof(index, checkpoint.size, queries.tree(db, job.tenant)), checkpoint.note
        )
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
