"""Reads from the views."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sqlalchemy import Connection, bindparam, func, select

from paperseal.core.lifecycle.access_chain import NO_JOB
from paperseal.core.lifecycle.backlog import Backlog
from paperseal.core.lifecycle.evolve import evolve
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.submission import Receipt
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.entries import EVENT_TYPE, Entry
from paperseal.evidence.merkle import Nodes
from paperseal.infra.views.tables import checkpoints, events, files, jobs, logs, nodes, positions, refusals

# Built once: these run several times for every job.
_FOLDED = (jobs.c.folded, jobs.c.events)
_JOB = select(*_FOLDED).where(jobs.c.tenant == bindparam("tenant"), jobs.c.job == bindparam("job"))
_ENVELOPES = select(events.c.payload, events.c.keyid, events.c.sig).where(events.c.tenant == bindparam("tenant"))
_ENVELOPES_OF_JOB = _ENVELOPES.where(events.c.job == bindparam("job")).order_by(events.c.tenant_seq)
_NODE = select(nodes.c.hash).where(*(nodes.c[name] == bindparam(name) for name in ("tenant", "level", "number")))
_PROGRESS = select(jobs.c.job, jobs.c.events, jobs.c.settled).where(jobs.c.job.in_(bindparam("ids", expanding=True)))
_BACKLOG = select(
    *(func.coalesce(func.sum(jobs.c[f"backlog_{unit}"]), 0) for unit in ("pages", "bytes", "fan_out")),
    func.min(jobs.c.updated_ms),
).where(jobs.c.active.is_(True), jobs.c.tenant == bindparam("tenant"))


# The columns that say where in its tenant's log a job began, was closed, or last had content removed.
Mark = Literal["first_seq", "closed_seq", "removal_seq"]


@dataclass(frozen=True)
class SignedCheckpoint:
    size: int
    time_ms: int
    note: str


def job(db: Connection, tenant: str, job_id: str) -> Job | None:
    row = db.execute(_JOB, {"tenant": tenant, "job": job_id}).first()
    return _job(db, *row) if row else None


def jobs_with_ids(db: Connection, tenant: str, job_ids: Collection[str]) -> list[Job]:
    """The tenant is checked afterwards, or SQLite would walk all of its jobs."""
    rows = db.execute(select(jobs.c.tenant, *_FOLDED).where(jobs.c.job.in_(job_ids))).all()
    return [_job(db, folded, count) for owner, folded, count in rows if owner == tenant]


def jobs_page(
    db: Connection,
    tenant: str,
    *,
    limit: int,
    after: int | None = None,
    oldest_first: bool = False,
    state: State | None = None,
    reference_digests: Collection[str] = (),
    file_sha256: str | None = None,
    id_prefix: str | None = None,
    upstream_key: str | None = None,
) -> list[tuple[int, Job]]:
    """Each job comes with the cursor that continues after it."""
    # A few jobs are best found by their own index, but SQLite would sooner walk all of the tenant's in order. No index
    # serves a column that has something appended.
    few = reference_digests or file_sha256 or id_prefix
    tenants, states = (column.concat("") if few else column for column in (jobs.c.tenant, jobs.c.state))
    query = select(jobs.c.first_seq, *_FOLDED).where(tenants == tenant)
    if after is not None:
        query = query.where(jobs.c.first_seq > after if oldest_first else jobs.c.first_seq < after)
    if state:
        query = query.where(states == state.value)
    if reference_digests:
        query = query.where(jobs.c.reference_sha256.in_(reference_digests))
    if id_prefix:
        query = query.where(jobs.c.job.between(id_prefix.ljust(32, "0"), id_prefix.ljust(32, "f")))
    if upstream_key:
        query = query.where(jobs.c.upstream_key.startswith(upstream_key))
    if file_sha256:
        query = query.where(jobs.c.job.in_(select(files.c.job).where(files.c.sha256 == file_sha256)))
    rows = db.execute(query.order_by(jobs.c.first_seq if oldest_first else jobs.c.first_seq.desc()).limit(limit))
    return [(cursor, _job(db, folded, count)) for cursor, folded, count in rows.all()]


def first_seq(db: Connection, tenant: str, job_id: str) -> int | None:
    """The place of the job's first event in its tenant's log."""
    found: int | None = db.scalar(select(jobs.c.first_seq).where(jobs.c.tenant == tenant, jobs.c.job == job_id))
    return found


def jobs_marked_after(db: Connection, tenant: str, mark: Mark, after: int, *, limit: int) -> list[tuple[int, Job]]:
    query = select(jobs.c[mark], *_FOLDED).where(jobs.c.tenant == tenant, jobs.c[mark] > after)
    rows = db.execute(query.order_by(jobs.c[mark]).limit(limit)).all()
    return [(seq, _job(db, folded, count)) for seq, folded, count in rows]


def jobs_due_to_expire(db: Connection, now_ms: int, *, limit: int) -> list[Job]:
    return list(map(Job.from_json, db.scalars(select(jobs.c.folded).where(jobs.c.expires_ms <= now_ms).limit(limit))))


def progress(db: Connection, job_ids: Collection[str]) -> dict[str, tuple[int, bool]]:
    """Each job's count of events, and whether it is settled."""
    return {job_id: (count, settled) for job_id, count, settled in db.execute(_PROGRESS, {"ids": list(job_ids)})}


def backlog(db: Connection, tenant: str) -> tuple[Backlog, int | None]:
    """Also gives the time at which the stalest active job last moved."""
    pages, size, fan_out, moved_ms = list(db.execute(_BACKLOG, {"tenant": tenant}).one())
    return Backlog(int(pages), int(size), int(fan_out)), moved_ms


def envelopes_of_job(db: Connection, tenant: str, job_id: str) -> list[Envelope]:
    return [Envelope(EVENT_TYPE, *row) for row in db.execute(_ENVELOPES_OF_JOB, {"tenant": tenant, "job": job_id})]


def last_access_batch(db: Connection, tenant: str) -> Entry | None:
    """The latest event that binds a batch of the access log."""
    query = _ENVELOPES_OF_JOB.order_by(None).order_by(events.c.tenant_seq.desc()).limit(1)
    row = db.execute(query, {"tenant": tenant, "job": NO_JOB}).first()
    return Entry.of(Envelope(EVENT_TYPE, *row)) if row else None


def access_batches(db: Connection, tenant: str, *, after: int, before: int, limit: int) -> list[Entry]:
    query = _ENVELOPES_OF_JOB.where(events.c.tenant_seq > after, events.c.tenant_seq < before).limit(limit)
    return [Entry.of(Envelope(EVENT_TYPE, *row)) for row in db.execute(query, {"tenant": tenant, "job": NO_JOB})]


def envelopes(db: Connection, tenant: str, start: int, end: int) -> list[Envelope]:
    query = _ENVELOPES.where(events.c.tenant_seq >= start, events.c.tenant_seq < end).order_by(events.c.tenant_seq)
    return [Envelope(EVENT_TYPE, *row) for row in db.execute(query, {"tenant": tenant})]


def spans(start: int, end: int, *, size: int = 1000) -> Iterator[tuple[int, int]]:
    return ((first, min(end, first + size)) for first in range(start, end, size))


def manifest(db: Connection, tenant: str, job_id: str) -> bytes | None:
    found: bytes | None = db.scalar(select(jobs.c.manifest).where(jobs.c.tenant == tenant, jobs.c.job == job_id))
    return found


def checkpoint(db: Connection, tenant: str) -> SignedCheckpoint | None:
    query = select(checkpoints.c.size, checkpoints.c.time_ms, checkpoints.c.note).where(checkpoints.c.tenant == tenant)
    row = db.execute(query).first()
    return SignedCheckpoint(*row) if row else None


def last_closing(db: Connection, tenant: str) -> int:
    """The place in the tenant's log of the last event that recorded a manifest; -1 if there is none."""
    return db.scalar(select(func.max(jobs.c.closed_seq)).where(jobs.c.tenant == tenant)) or -1


def is_halted(db: Connection, tenant: str) -> bool:
    return db.scalar(select(logs.c.halted_at).where(logs.c.tenant == tenant)) is not None


def halted_tenants(db: Connection) -> set[str]:
    return set(db.scalars(select(logs.c.tenant).where(logs.c.halted_at >= 0)))


def log_sizes(db: Connection) -> dict[str, int]:
    """Each tenant's count of events."""
    return dict(db.execute(select(logs.c.tenant, logs.c.size)).all())


def folded_offsets(db: Connection) -> dict[int, int]:
    """For each partition of `evidence`, the offset of the first record that is not in the views."""
    return dict(db.execute(select(positions.c.partition, positions.c.next_offset)).all())


def latest_refusals(db: Connection, tenant: str, *, limit: int) -> list[Receipt]:
    query = select(refusals.c.receipt).where(refusals.c.tenant == tenant).order_by(refusals.c.time_ms.desc())
    return [Receipt.model_validate_json(row) for row in db.scalars(query.limit(limit))]


def tree(db: Connection, tenant: str) -> Nodes:
    return partial(_node, db, tenant)


def _job(db: Connection, folded: str, event_count: int) -> Job:
    """The stored state of a large job that is being worked on lacks its last few events."""
    found = Job.from_json(folded)
    if found.events < event_count:
        rest = _ENVELOPES_OF_JOB.offset(found.events).limit(event_count - found.events)
        for row in db.execute(rest, {"tenant": found.tenant, "job": found.id}):
            entry = Entry.of(Envelope(EVENT_TYPE, *row))
            found = evolve(found, entry.event, entry.hash)
    return found


def _node(db: Connection, tenant: str, level: int, number: int) -> bytes:
    return bytes(db.execute(_NODE, {"tenant": tenant, "level": level, "number": number}).scalar_one())
