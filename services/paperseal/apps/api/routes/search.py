"""Finds pages by their words, and jobs by their names and ids. A query comes in a body, and is never logged."""

import asyncio
import re
import time
from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, ContentReader, Context, Viewer
from paperseal.apps.api.problems import Problem
from paperseal.core.access import Caller, Right
from paperseal.core.job_ids import id_prefix_in
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.search.records import Found, Hit, Search
from paperseal.core.status.job import JobPage, JobSearch
from paperseal.infra.search.finding import Finder, Finding
from paperseal.infra.search.index import Position
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.views import lineage, queries

POLL_S = 0.03
NAMES_WAIT_S = 3

router = APIRouter(tags=["search"])


@router.post("/v1/search")
async def search_pages(api: Api, caller: ContentReader, search: Search) -> Found:
    """Pages of published jobs that have all the words. Exact hits come first, and the newest first among them."""
    if not api.service.policy().of(caller.tenant).search:
        raise Problem(403, "search_off", "This tenant's policy has turned the search of documents off.")
    behind = await _catch_up(api, caller.tenant, search.wait_s, with_open_jobs=False)
    return await run_in_threadpool(_pages, api, caller, search, behind)


@router.post("/v1/jobs/search")
async def search_jobs(api: Api, caller: Viewer, search: JobSearch) -> JobPage:
    """In any state. Those who may read documents also find a job by the words of its file names and reference."""
    if not (caller.may(Right.READ_CONTENT) and api.service.policy().of(caller.tenant).search):
        return await run_in_threadpool(_identified_jobs, api, caller, search)
    await _catch_up(api, caller.tenant, NAMES_WAIT_S, with_open_jobs=True)
    return await run_in_threadpool(_named_jobs, api, caller, search)


async def _catch_up(api: Context, tenant: str, wait_s: float, *, with_open_jobs: bool) -> int:
    """Waits for the index to take in what the views hold now. Returns how many events it still lacks."""

    def needed() -> int:
        with api.views.connect() as db:
            return queries.log_sizes(db).get(tenant, 0) if with_open_jobs else queries.last_closing(db, tenant) + 1

    size, deadline = await run_in_threadpool(needed), time.monotonic() + wait_s
    while True:
        behind = size - (await run_in_threadpool(api.index.positions)).get(tenant, Position()).size
        if behind <= 0 or time.monotonic() >= deadline or api.service.stopping.is_set():
            return max(0, behind)
        await asyncio.sleep(POLL_S)


def _pages(api: Context, caller: Caller, search: Search, behind: int) -> Found:
    def current(jobs: list[Job]) -> list[Job]:
        with api.views.connect() as db:
            replaced = lineage.superseded(db, caller.tenant, [job.id for job in jobs])
        return [job for job in jobs if job.state is State.PUBLISHED and job.has("outputs") and job.id not in replaced]

    record_access(api.objects, caller, None, "search")
    findings, following = Finder(api.index, api.views, api.content, caller.tenant, search).find(current)
    with_pages = {each.job.id for each in findings if not each.entry.is_names}
    hits = [_hit(each) for each in findings if not (each.entry.is_names and each.job.id in with_pages)]
    return Found(hits=hits, next=following, behind=behind)


def _hit(finding: Finding) -> Hit:
    entry, match = finding.entry, finding.match
    return Hit(
        job_id=finding.job.id,
        output=entry.output,
        page=entry.page,
        snippet=match.snippet,
        marks=match.marks,
        found_in=match.passage.kind,
        field=match.passage.field,
        exact=match.is_exact,
        submitted=datetime.fromtimestamp(finding.job.request.submitted_ms / 1000, UTC),
    )


def _named_jobs(api: Context, caller: Caller, search: JobSearch) -> JobPage:
    """The first page also has the jobs that the text identifies."""
    record_access(api.objects, caller, None, "search")
    beginnings = re.sub(r"(?<=\w)(?=\s|$)", "*", search.text)
    asked = Search.model_construct(text=beginnings, after=search.after, limit=search.limit)
    findings, following = Finder(api.index, api.views, api.content, caller.tenant, asked).find(
        lambda jobs: [job for job in jobs if search.state in (None, job.state)], only_names=True
    )
    named = api.statuses([each.job for each in findings])
    identified = _identified_jobs(api, caller, search).jobs if search.after is None else []
    ids = {job.job_id for job in named}
    return JobPage(jobs=[job for job in identified if job.job_id not in ids] + named, next=following)


def _identified_jobs(api: Context, caller: Caller, search: JobSearch) -> JobPage:
    """By an exact reference, the start of an id, or a file's digest. Newest first."""
    with api.views.connect() as db:
        page = partial(
            queries.jobs_page, db, caller.tenant, limit=search.limit + 1, after=search.after, state=search.state
        )
        found = page(reference_digests=api.reference_digests(caller.tenant, search.text))
        if prefix := id_prefix_in(search.text):
            found += page(id_prefix=prefix)
        if re.fullmatch(r"[0-9a-fA-F]{64}", search.text):
            found += page(file_sha256=search.text.lower())
    jobs = dict(found)
    cursors = sorted(jobs, reverse=True)
    following = cursors[search.limit - 1] if len(cursors) > search.limit else None
    return JobPage(jobs=api.statuses([jobs[each] for each in cursors[: search.limit]]), next=following)
