"""A job's content. Every download goes to the access log."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Path
from fastapi.responses import Response, StreamingResponse

from paperseal.apps.api.context import Api, ContentReader, Context, JobId
from paperseal.apps.api.names import content_disposition, details_of, input_name, output_name
from paperseal.apps.api.problems import Problem
from paperseal.core.lifecycle.events import Content
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.tasks import Result
from paperseal.core.media import PDF
from paperseal.core.outputs import FORMS
from paperseal.core.submission import Details
from paperseal.infra.storage.access_log import record_access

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
