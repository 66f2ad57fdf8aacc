"""Finds jobs by what people know of them: a name, a reference, an id or a digest."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from fastapi import APIRouter

from paperseal.apps.api.context import Api, Context, Viewer
from paperseal.apps.api.names import details_of
from paperseal.core.accents import without_accents
from paperseal.core.access import Caller, Right
from paperseal.core.job_ids import id_prefix_in
from paperseal.core.lifecycle.job import Job
from paperseal.core.status.job import FoundJobs, JobSearch, JobStatus
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.views import queries

# The views hold no names, so each job's are read from the store. One request reads those of this many jobs.
MAX_JOBS_READ = 2000
_READ_TOGETHER, _THREADS = 100, 8

router = APIRouter(tags=["jobs"])


@router.post("/v1/jobs/search")
def search_jobs(api: Api, caller: Viewer, search: JobSearch) -> FoundJobs:
    """Newest first. Those who may read documents also find a job by any part of a file's name or its reference."""
    hits = _exact_hits(api, caller, search)
    stopped_at = None
    if caller.may(Right.READ_CONTENT) and not (hits and re.fullmatch(r"[0-9a-fA-F]{32,}", search.text)):
        record_access(api.objects, caller, None, "search")
        named, stopped_at = _named_hits(api, caller, search)
        hits |= named
    cursors = sorted(hits, reverse=True)
    found = FoundJobs(jobs=api.statuses([hits[each] for each in cursors[: search.limit]]), next=None)
    if len(cursors) > search.limit and (stopped_at is None or cursors[search.limit - 1] >= stopped_at[0]):
        found.next = cursors[search.limit - 1]
    elif stopped_at:
        found.next, found.searched_back_to = stopped_at[0], JobStatus.of(stopped_at[1]).submitted
    return found


def _exact_hits(api: Context, caller: Caller, search: JobSearch) -> dict[int, Job]:
    """Of any age, by cursor."""
    with api.views.connect() as db:
        page = partial(
            queries.jobs_page, db, caller.tenant, limit=search.limit + 1, after=search.after, state=search.state
        )
        hits = page(reference_digests=api.reference_digests(caller.tenant, search.text))
        if prefix := id_prefix_in(search.text):
            hits += page(id_prefix=prefix)
        if re.fullmatch(r"[0-9a-fA-F]{64}", search.text):
            hits += page(file_sha256=search.text.lower())
    return dict(hits)


def _named_hits(api: Context, caller: Caller, search: JobSearch) -> tuple[dict[int, Job], tuple[int, Job] | None]:
    """Also gives the last job that was read, unless there is none after it."""
    terms = _folded(search.text).split()

    def is_named(job: Job) -> bool:
        details = details_of(api, job)
        names = _folded("\n".join([details.reference or "", *details.file_names]))
        return all(term in names for term in terms)

    hits: dict[int, Job] = {}
    after = search.after
    with ThreadPoolExecutor(_THREADS) as pool:
        for _ in range(MAX_JOBS_READ // _READ_TOGETHER):
            with api.views.connect() as db:
                page = queries.jobs_page(db, caller.tenant, limit=_READ_TOGETHER + 1, after=after, state=search.state)
            jobs = dict(page[:_READ_TOGETHER])
            hits |= {at: jobs[at] for at, named in zip(jobs, pool.map(is_named, jobs.values()), strict=True) if named}
            if len(page) == len(jobs):
                return hits, None
            after = min(jobs)
            if len(hits) > search.limit:
                break
    return hits, page[_READ_TOGETHER - 1]


def _folded(text: str) -> str:
    return without_accents(text).casefold()
