"""Folds a run of records into the views, inside one database transaction."""

from dataclasses import dataclass, field
from typing import Any

import structlog
from confluent_kafka import Message
from sqlalchemy import Connection, bindparam, insert, select, update

from paperseal.core.lifecycle.backlog import Backlog
from paperseal.core.lifecycle.events import AccessesLogged, Closed, Erased, Event, Expired, Published, Received
from paperseal.core.lifecycle.evolve import BrokenHistory, evolve
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.retention import expiries
from paperseal.evidence.entries import Entry
from paperseal.evidence.keys import Trust, Untrusted
from paperseal.evidence.manifest import recorded_envelope, statement
from paperseal.evidence.merkle import Frontier
from paperseal.infra.kafka.consumers import position_of
from paperseal.infra.kafka.evidence import read_message, tenant_in_key
from paperseal.infra.kafka.topics import home_partition
from paperseal.infra.views import queries
from paperseal.infra.views.tables import events, files, jobs, logs, nodes

PAGES_PER_SKIPPED_EVENT = 16
_LOG = select(logs.c.size, logs.c.peaks, logs.c.halted_at).where(logs.c.tenant == bindparam("name"))
# A stale projector that meets only known events collides with nothing, and must not set the log back.
_UPDATE_LOG = update(logs).where(logs.c.tenant == bindparam("name"), logs.c.size <= bindparam("reached"))
_UPDATE_JOB = update(jobs).where(jobs.c.job == bindparam("id"))
_INSERT = {table: insert(table) for table in (events, files, jobs, logs, nodes)}
_MARKS = {
    Received: "first_seq",
    Published: "closed_seq",
    Closed: "closed_seq",
    Erased: "removal_seq",
    Expired: "removal_seq",
}


@dataclass
class Log:
    tree: Frontier = field(default_factory=Frontier)
    halted_at: int | None = None
    stored: bool = False


def load_log(db: Connection, tenant: str) -> Log:
    if (row := db.execute(_LOG, {"name": tenant}).first()) is None:
        return Log()
    peaks = [bytes(row.peaks[at : at + 32]) for at in range(0, len(row.peaks), 32)]
    return Log(Frontier(row.size, peaks), row.halted_at, stored=True)


class ViewUpdate:
    """Two projectors that fold the same event collide on its primary key, so a stale one can change nothing."""

    def __init__(self, db: Connection, large_jobs: dict[str, Job] | None = None) -> None:
        """In `large_jobs` one update leaves for the next the jobs that are costly to read back."""
        self._db = db
        self._large_jobs = {} if large_jobs is None else large_jobs
        self._before: dict[str, Job | None] = {}
        self._marks: dict[str, dict[str, int]] = {}
        self._events: list[dict[str, Any]] = []
        self._nodes: list[dict[str, Any]] = []
        self.logs: dict[str, Log] = {}
        self.jobs: dict[str, Job] = {}
        # For each job whose manifest this batch records: the record's offset, and the job's whole history.
        self.closed: dict[str, tuple[int, list[Entry]]] = {}

    def add_record(self, message: Message, trust: Trust, *, partitions: int) -> bool:
        """False if the record cannot be verified. One that is not on its tenant's home partition changes nothing."""
        partition, offset = position_of(message)
        try:
            record = read_message(message, trust)
        except Untrusted as error:
            if (tenant := tenant_in_key(message.key())) and home_partition(tenant, partitions) == partition:
                self.halt(tenant, offset, f"the record at offset {offset}: {error}")
            return False
        if isinstance(record, Entry) and home_partition(record.event.tenant, partitions) == partition:
            self.add(record, offset)
        return True

    def add(self, entry: Entry, offset: int) -> None:
        event, envelope = entry.event, entry.envelope
        log = self._log(event.tenant)
        if log.halted_at is not None:
            return None
        if isinstance(event.body, Received):
            event.body.require_known_settings()
        try:
            if event.tenant_seq != log.tree.size:
                return self._expect_known(entry)
            if not isinstance(event.body, AccessesLogged):
                before = self.jobs.get(event.job) or self._before.setdefault(event.job, self._stored(event))
                self.jobs[event.job] = evolve(before, event, entry.hash)
        except BrokenHistory as error:
            return self.halt(event.tenant, offset, str(error))
        if column := _MARKS.get(type(event.body)):
            self._marks.setdefault(event.job, {})[column] = event.tenant_seq
        if isinstance(event.body, Published | Closed):
            self.closed[event.job] = (offset, [])
        signed = {"payload": envelope.payload, "keyid": envelope.keyid, "sig": envelope.sig}
        self._events.append({"tenant": event.tenant, "tenant_seq": event.tenant_seq, "job": event.job} | signed)
        for level, number, node in log.tree.append(envelope.payload):
            self._nodes.append({"tenant": event.tenant, "level": level, "number": number, "hash": node})
        return None

    def halt(self, tenant: str, offset: int, why: str) -> None:
        if (log := self._log(tenant)).halted_at is None:
            log.halted_at = offset
            structlog.get_logger().error("tenant_halted", tenant=tenant, why=why, remedy="run paperseal audit")

    def write(self) -> None:
        self._write_events()
        for job in self.jobs.values():
            row = _row(job) | self._marks.get(job.id, {}) | (self._close(job) if job.id in self.closed else {})
            if _is_due_to_be_stored(self._before[job.id], job):
                row["folded"] = job.to_json()
            self._large_jobs.pop(job.id, None)
            if job.active and job.pages >= 2 * PAGES_PER_SKIPPED_EVENT:
                self._large_jobs[job.id] = job
            if "first_seq" in row:
                self._db.execute(_INSERT[jobs], row | {"job": job.id})
                self._db.execute(_INSERT[files], [{"sha256": each, "job": job.id} for each in set(job.inputs)])
            else:
                self._db.execute(_UPDATE_JOB, row | {"id": job.id})
        for tenant, log in self.logs.items():
            row = {"size": log.tree.size, "peaks": b"".join(log.tree.peaks), "halted_at": log.halted_at}
            if log.stored:
                self._db.execute(_UPDATE_LOG, row | {"name": tenant, "reached": log.tree.size})
            else:
                self._db.execute(_INSERT[logs], row | {"tenant": tenant})

    def _stored(self, event: Event) -> Job | None:
        kept = self._large_jobs.get(event.job)
        return kept if kept and kept.last_hash == event.previous else queries.job(self._db, event.tenant, event.job)

    def _log(self, tenant: str) -> Log:
        if tenant not in self.logs:
            self.logs[tenant] = load_log(self._db, tenant)
        return self.logs[tenant]

    def _write_events(self) -> None:
        if self._events:
            self._db.execute(_INSERT[events], self._events)
            self._db.execute(_INSERT[nodes], self._nodes)
            self._events, self._nodes = [], []

    def _expect_known(self, entry: Entry) -> None:
        """An event comes a second time after the topic is restored, and when a halted tenant is tried again."""
        self._write_events()
        event = entry.event
        known = queries.envelopes(self._db, event.tenant, event.tenant_seq, event.tenant_seq + 1)
        if [each.payload for each in known] != [entry.envelope.payload]:
            raise BrokenHistory(f"event {event.tenant_seq} {'has two versions' if known else 'follows a gap'}")

    def _close(self, job: Job) -> dict[str, bytes]:
        """The signature is copied from the log, so a rebuild gives the same bytes even after the key is gone."""
        offset, history = self.closed[job.id]
        history += map(Entry.of, queries.envelopes_of_job(self._db, job.tenant, job.id))
        (signature,) = (
            each.event.body.signature for each in history if isinstance(each.event.body, Published | Closed)
        )
        manifest = recorded_envelope(statement(job, history), signature)
        if manifest.sha256 != signature.manifest_sha256:
            self.halt(job.tenant, offset, f"the manifest of job {job.id} does not follow from its events")
        if made := {file.sha256 for file in job.published_files} - set(job.inputs):
            self._db.execute(_INSERT[files], [{"sha256": each, "job": job.id} for each in made])
        return {"manifest": manifest.dumps()}


def _is_due_to_be_stored(before: Job | None, job: Job) -> bool:
    """A job's state and its events both grow with its pages, so to store it after each would cost their square.

    While a large job is worked on, it is stored only every so many events, and readers fold the rest themselves.
    """
    every = max(1, job.pages // PAGES_PER_SKIPPED_EVENT)
    if before is None or not job.active or (before.state, before.stage) != (job.state, job.stage):
        return True
    return before.events // every != job.events // every


def _row(job: Job) -> dict[str, Any]:
    backlog = Backlog.of(job)
    return {
        "tenant": job.tenant,
        "state": job.state.value,
        "events": job.events,
        "active": job.active,
        "settled": job.settled,
        "awaits_manifest": job.sealed_events is not None and job.manifest_sha256 is None,
        "reference_sha256": job.request.reference_sha256 if job.has("originals") else None,
        "upstream_key": job.request.upstream_key,
        "parent": job.request.parent and job.request.parent.job,
        "updated_ms": job.updated_ms,
        "expires_ms": min(expiries(job).values(), default=None),
        "backlog_pages": backlog.pages,
        "backlog_bytes": backlog.bytes,
        "backlog_fan_out": backlog.fan_out,
    }
