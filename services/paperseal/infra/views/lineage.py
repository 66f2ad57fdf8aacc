"""Reads which jobs were made from which. A parent's evidence never changes, so only the views can say."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, select

from paperseal.core.lifecycle.job import Job
from paperseal.infra.views.tables import jobs

# With no condition on the tenant, by whose index SQLite would then walk all of its jobs.
_CHILDREN = select(jobs.c.first_seq, jobs.c.parent, jobs.c.folded).where(
    jobs.c.parent.in_(bindparam("ids", expanding=True))
)


def children(db: Connection, tenant: str, job_ids: Collection[str]) -> dict[str, list[Job]]:
    """The amendments and redactions of each job that has any, oldest first. Give it up to some thousands of ids."""
    found = defaultdict(list)
    for _, parent, folded in sorted(db.execute(_CHILDREN, {"ids": list(job_ids)})):
        if (child := Job.from_json(folded)).tenant == tenant:
            found[parent].append(child)
    return dict(found)


def descendants(db: Connection, tenant: str, job_id: str) -> list[Job]:
    """Its children, theirs, and so on, each after its parent."""
    found: list[Job] = []
    parents = [job_id]
    while parents:
        generation = [child for each in children(db, tenant, parents).values() for child in each]
        found += generation
        parents = [child.id for child in generation]
    return found


def superseded(db: Connection, tenant: str, job_ids: Collection[str]) -> dict[str, str]:
    """For each of these jobs that a published amendment has replaced, that amendment's id."""
    made = children(db, tenant, job_ids)
    return {parent: child.id for parent, each in made.items() for child in each if child.supersedes}
