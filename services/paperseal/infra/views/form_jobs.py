"""Finds the jobs that have to do with registered forms."""

from collections.abc import Iterator

from sqlalchemy import Engine, select

from paperseal.core.lifecycle.job import Job, State
from paperseal.infra.views.tables import jobs

_AT_ONCE = 200
_UNREAD = (State.RECEIVED, State.ACCEPTED, State.PROCESSING, State.DEAD_LETTERED)


def published_with_form(views: Engine, tenant: str, name: str) -> Iterator[Job]:
    """Newest first. It holds no connection between batches."""
    # As an OutputFile names a form in the job's JSON. So the database passes over the other jobs, and we parse none.
    naming = jobs.c.folded.contains(f'{{"name":"{name}","version":"', autoescape=True)
    query = select(jobs.c.first_seq, jobs.c.folded).where(jobs.c.tenant == tenant, naming)
    query = query.where(jobs.c.state == State.PUBLISHED.value).order_by(jobs.c.first_seq.desc()).limit(_AT_ONCE)
    before = 2**62
    while True:
        with views.connect() as db:
            rows = db.execute(query.where(jobs.c.first_seq < before)).all()
        yield from (Job.from_json(folded) for _, folded in rows)
        if len(rows) < _AT_ONCE:
            return
        before = rows[-1][0]


def registers_still_needed(views: Engine, tenant: str) -> set[str]:
    """Those of the jobs whose pages may yet be read."""
    query = select(jobs.c.folded).where(jobs.c.tenant == tenant, jobs.c.state.in_([each.value for each in _UNREAD]))
    with views.connect() as db:
        return set(filter(None, (Job.from_json(folded).request.forms_sha256 for folded in db.scalars(query))))
