"""Reads which jobs a stretch of a tenant's log is about, for whoever keeps something in step with it."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from paperseal.infra.views.tables import events, jobs


class Change(NamedTuple):
    # The place in the tenant's log of the job's first event within the stretch.
    seq: int
    job: str
    # As they are now, which may be after the stretch.
    state: str
    settled: bool


def changes(db: Connection, tenant: str, start: int, end: int) -> list[Change]:
    stretch = (
        select(events.c.job, events.c.tenant_seq)
        .where(events.c.tenant == tenant, events.c.tenant_seq >= start, events.c.tenant_seq < end)
        .order_by(events.c.tenant_seq)
        # This keeps SQLite from walking all of the tenant's events in the order of their jobs.
        .limit(end - start)
        .subquery()
    )
    first = func.min(stretch.c.tenant_seq)
    query = select(first, jobs.c.job, jobs.c.state, jobs.c.settled).join_from(
        stretch, jobs, jobs.c.job == stretch.c.job
    )
    return [Change(*row) for row in db.execute(query.group_by(jobs.c.job).order_by(first))]
