"""Compares what clients were told with the evidence, the views and the store."""

import json
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import reduce

from sqlalchemy import select

from paperseal.apps.projector.fold import ViewUpdate
from paperseal.core.lifecycle.access_chain import NO_JOB
from paperseal.core.lifecycle.evolve import BrokenHistory, evolve
from paperseal.core.lifecycle.job import Job
from paperseal.core.reasons import Failure
from paperseal.core.record import canonical
from paperseal.evidence.audit.auditor import Auditor
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.entries import Entry
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.infra.kafka.evidence import read_record
from paperseal.infra.runtime.config_files import read_trust
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views import tables
from paperseal.infra.views.database import connect, migrate
from paperseal.tools.audit_store import StoredEvidence
from paperseal.tools.audit_topic import audit_topic

RESULTS = {"accepted", "pages_read", "validated", "review_requested", "output_stored"}
REBUILT = (tables.jobs, tables.events, tables.nodes, tables.logs, tables.files)


@dataclass
class Told:
    """What a client heard about a job that was acknowledged. None where it heard nothing more."""

    state: str | None = None
    manifest_sha256: str | None = None


def check(settings, told, witnesses=None):
    """`told` maps (tenant, job id) to Told. Returns what is wrong, in words. Call it when no job is under way."""
    trust, objects = read_trust(settings.trust_file), ObjectStore(settings.store_url)
    entries = committed_entries(settings, trust)
    histories = defaultdict(list)
    for entry in (each for each in entries if each.event.job != NO_JOB):
        histories[entry.event.tenant, entry.event.job].append(entry)
    wrong = [f"job {job} was acknowledged and is lost" for tenant, job in told if (tenant, job) not in histories]
    content = ContentStore(settings)
    wrong += audit_faults(settings, trust, objects, witnesses)
    for key, history in histories.items():
        wrong += [f"job {key[1]}: {fault}" for fault in job_faults(history, told.get(key, Told()), content)]
    # The access log is signed in the background, so the evidence can still grow while the views are read.
    while (differing := view_faults(settings, entries)) and len(later := committed_entries(settings, trust)) > len(
        entries
    ):
        entries = later
    return wrong + differing


def committed_entries(settings, trust):
    messages = (m for number in range(settings.partitions) for m in read_to_end(settings, "evidence", "audit", number))
    return [record for message in messages if isinstance(record := read_record(message.value(), trust), Entry)]


def audit_faults(settings, trust, objects, witnesses):
    archive = Archive(objects)
    kept = [Checkpoint.verify(archive.checkpoint(tenant), trust) for tenant in archive.tenants()]
    stored = StoredEvidence(objects)
    auditor = Auditor(trust, kept, witnesses=witnesses, has_batch=stored.has_batch)
    for note in stored.cosigned():
        auditor.offer_cosigned(note, "the store")
    audit_topic(settings, auditor)
    return [f"audit: {each.code} at {each.position}: {each.message}" for each in auditor.finish().findings]


def fold(history):
    return reduce(lambda job, entry: evolve(job, entry.event, entry.hash), history, None)


def job_faults(history, told, content):
    events = [entry.event for entry in history]
    yield from lease_faults(events)
    if (manifests := sum(event.kind in ("published", "closed") for event in events)) > 1:
        yield f"it has {manifests} manifests"
    try:
        job = fold(history)
    except BrokenHistory as error:
        yield f"its chain has a gap or a fork: {error}"
        return
    if not job.settled:
        yield f"it never settled, and is {job.state}"
    if told.state not in (None, job.state) or told.manifest_sha256 not in (None, job.manifest_sha256):
        yield f"its client was told {told}, but it is {job.state} with manifest {job.manifest_sha256}"
    for file in (file for files in job.outputs.values() for file in files if job.has("outputs")):
        try:
            content.of(job.tenant, job.id).get("outputs", file.sha256)
        except Failure as failure:
            yield f"{file.name}: {failure.reason}"


def lease_faults(events):
    """Worked out afresh, so that it does not share a mistake with the ledger's own rules."""
    holders, finished = {}, Counter()
    for event in (each for each in events if each.lease):
        task = (event.lease.stage, event.lease.task)
        if event.kind == "leased":
            if task in holders:
                yield f"{task} was leased to two workers at once"
            holders[task] = event.lease
        elif holders.pop(task, None) != event.lease:
            yield f"{event.kind} of {task} came from a worker that did not hold its lease"
        if event.kind == "dead_lettered":
            holders.clear()
        finished[task] += event.kind in RESULTS
    yield from (f"{task} was finished {count} times" for task, count in finished.items() if count > 1)


def view_faults(settings, entries):
    with tempfile.TemporaryDirectory() as folder:
        fresh, live = connect(f"sqlite:///{folder}/views.db"), connect(settings.database_url)
        migrate(fresh)
        with fresh.begin() as db:
            batch = ViewUpdate(db)
            for entry in entries:
                batch.add(entry, 0)
            batch.write()
        differing = [table.name for table in REBUILT if rows(live, table) != rows(fresh, table)]
        fresh.dispose()
        live.dispose()
    return [f"the view {name} differs from a fresh rebuild" for name in differing]


def rows(engine, table):
    with engine.connect() as db:
        return {
            tuple(_as_today(name, value) for name, value in row.items()) for row in db.execute(select(table)).mappings()
        }


def _as_today(column, value):
    """A job that an earlier release folded lacks the later fields, which then have their defaults."""
    return canonical(json.loads(Job.from_json(value).to_json())) if column == "folded" else value
