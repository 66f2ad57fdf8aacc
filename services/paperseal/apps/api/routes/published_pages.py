"""One page of a published output: its words, its picture, and where a search's words are on it."""

import asyncio
import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, ContentReader, Context, JobId
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.downloads import serves, stored
from paperseal.core import words_file
from paperseal.core.access import Caller
from paperseal.core.lifecycle.job import State
from paperseal.core.outputs import Form
from paperseal.core.pages import Page
from paperseal.core.search.matching import marked_boxes
from paperseal.core.search.query import parse
from paperseal.core.search.records import Wording
from paperseal.infra.search.pictures import PagePicture
from paperseal.infra.storage.access_log import record_access

DRAWING_WAIT_S = 30
_PAGE = "/v1/jobs/{job_id}/outputs/{output}/pages/{page}"
Number = Annotated[int, Path(ge=1, le=1_000_000, description="Counted from 1")]

router = APIRouter(tags=["search"])


class Marked(BaseModel):
    # Each is left, top, right and bottom.
    boxes: list[list[float]]


@router.get(_PAGE)
def published_page(api: Api, caller: ContentReader, job_id: JobId, output: Number, page: Number) -> Page:
    """The page's final words, as its words file has them."""
    lines = words_file.page_lines(_open_page(api, caller, job_id, output, page, ""))
    return words_file.page_of(next(islice(lines, page - 1, None)))


@router.post(f"{_PAGE}/marks")
def marks(api: Api, caller: ContentReader, job_id: JobId, output: Number, page: Number, wording: Wording) -> Marked:
    """Where a search's words are, as fractions of the page."""
    shown = published_page(api, caller, job_id, output, page)
    return Marked(boxes=list(map(list, marked_boxes(shown, parse(wording.text), exact=wording.exact))))


@router.get(f"{_PAGE}/picture", **serves("image/jpeg"))
async def published_picture(api: Api, caller: ContentReader, job_id: JobId, output: Number, page: Number) -> Response:
    """It is drawn when it is first asked for."""
    await run_in_threadpool(_open_page, api, caller, job_id, output, page, "/picture")
    picture, deadline = PagePicture(caller.tenant, job_id, output, page), time.monotonic() + DRAWING_WAIT_S
    if (jpeg := await run_in_threadpool(picture.get, api.content)) is None:
        await run_in_threadpool(picture.request, api.objects)
    while jpeg is None:
        if time.monotonic() > deadline or api.service.stopping.is_set():
            raise Problem(503, "not_drawn_yet", "The search service has not drawn the page yet. Try again.")
        await asyncio.sleep(0.1)
        jpeg = await run_in_threadpool(picture.get, api.content)
    if not jpeg:
        raise Problem(404, "no_picture", "This page could not be drawn. Download the output to see it.")
    return Response(jpeg, media_type="image/jpeg")


def _open_page(api: Context, caller: Caller, job_id: str, output: int, page: int, what: str) -> Iterator[bytes]:
    """Checks that the page can be had, and logs the access. Returns its output's words file, yet to be read."""
    job = api.job(caller.tenant, job_id)
    if job.state is not State.PUBLISHED or job.plan is None:
        raise Problem(409, "not_published", f"The job is {job.state}. Outputs are visible only once it is published.")
    if output > len(job.plan.outputs) or page > sum(run.count for run in job.plan.outputs[output - 1].runs):
        raise Problem(404, "no_such_page", "The job has no such output or page. Its status lists them.")
    chunks = stored(
        api, job, "outputs", next(each.sha256 for each in job.outputs[output - 1] if each.form is Form.WORDS)
    )
    record_access(api.objects, caller, job.id, f"output/{output}/page/{page}{what}")
    return chunks
