"""Brings a tenant's part of the index to what its jobs now hold."""

import time
from collections.abc import Iterator

import structlog
from pydantic import ValidationError
from sqlalchemy import Engine

from paperseal.core.forms.output import FieldsFile
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.outputs import Form
from paperseal.core.reasons import Failure
from paperseal.core.record import digest
from paperseal.core.search.blinding import Blinder
from paperseal.core.search.entries import name_entries, page_entries
from paperseal.core.search.records import Entry
from paperseal.core.submission import Details
from paperseal.infra.runtime import metrics
from paperseal.infra.search.index import Index, Position
from paperseal.infra.search.sealing import content_kind, sealed
from paperseal.infra.search.writing import Part, Sealed, Writing, writing
from paperseal.infra.storage.content import ContentStore, JobContent
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.views import queries
from paperseal.infra.views.changes import changes

# Raise it when the same text would give other tokens. Every tenant is then indexed again.
FORMAT = 1
# A tenant's turn ends at either, so that one with much to index holds up no other.
EVENTS_A_TURN, TURN_S = 2000, 0.5


class Follower:
    def __init__(self, index: Index, views: Engine, store: ContentStore, tenant: str) -> None:
        self._index, self._views, self._store, self._tenant = index, views, store, tenant

    def take_turn(self, size: int) -> int:
        """Takes in some of the first `size` events, and returns how many are left."""
        deadline = time.monotonic() + TURN_S
        with writing(self._index) as change:
            position = change.position(self._tenant)
            if position != self._position_at(position.size):
                # The views were restored to another history, or an earlier release wrote these tokens.
                change.forget(self._tenant)
                position = Position()
            end = max(position.size, min(size, position.size + EVENTS_A_TURN))
            with self._views.connect() as db:
                changed = changes(db, self._tenant, position.size, end)
            for each in changed:
                if time.monotonic() > deadline and each is not changed[0]:
                    end = each.seq
                    break
                held = change.parts(each.job)
                if each.settled or (each.state != State.RECEIVED and "names" not in held):
                    self._bring_in_step(change, self._job(each.job), held)
            change.reach(self._tenant, self._position_at(end))
        return max(0, size - end)

    def remove_ahead(self) -> None:
        """Carries out the erasures and expiries that its turns have not come to yet."""
        with writing(self._index) as change, self._views.connect() as db:
            after = change.position(self._tenant).size - 1
            while removed := queries.jobs_marked_after(db, self._tenant, "removal_seq", after, limit=100):
                for _, job in removed:
                    for part in change.parts(job.id) - _parts_of(job):
                        change.remove(job.id, part)
                after = removed[-1][0]

    def _position_at(self, size: int) -> Position:
        with self._views.connect() as db:
            last = queries.envelopes(db, self._tenant, size - 1, size)
        return Position(size, f"{FORMAT} {digest(last[0].payload)}") if last else Position()

    def _job(self, job_id: str) -> Job | None:
        with self._views.connect() as db:
            return queries.job(db, self._tenant, job_id)

    def _bring_in_step(self, change: Writing, job: Job | None, held: set[Part]) -> None:
        if job is None:
            return
        for part in held - _parts_of(job):
            change.remove(job.id, part)
        content, blinder = self._store.of(job.tenant, job.id), Blinder(self._store.naming, job.tenant)
        for part in sorted(_parts_of(job) - held):
            try:
                entries = _names(job, content) if part == "names" else list(_pages(job, content))
                key = content.key(content_kind(is_names=part == "names")) if entries else b""
            except ContentErased:
                continue
            except Failure as failure:
                if failure.reason.retryable:
                    raise
                # The names of a job that admission could not take are not there. An output must be.
                if part == "pages":
                    structlog.get_logger().error("not_indexed", job=job.id, reason=failure.reason)
                    metrics.task_failures.labels("search", failure.reason).inc()
                continue
            rows = (Sealed(blinder.tokens_of(entry), sealed(entry, key)) for entry in reversed(entries))
            change.add(job.tenant, job.id, part, job.request.submitted_ms, rows)


def _parts_of(job: Job) -> set[Part]:
    names: set[Part] = {"names"} if job.has("originals") else set()
    return names | {"pages"} if job.state is State.PUBLISHED and job.has("outputs") else names


def _names(job: Job, content: JobContent) -> list[Entry]:
    if job.request.details_sha256 is None:
        return []
    try:
        return name_entries(Details.model_validate_json(content.get_named("originals", job.request.details_sha256)))
    except ValidationError:
        # A producer's own details can be the very reason why its job was rejected.
        return []


def _pages(job: Job, content: JobContent) -> Iterator[Entry]:
    for index, files in sorted(job.outputs.items()):
        stored = {
            file.form: content.get("outputs", file.sha256) for file in files if file.form in (Form.TEXT, Form.FIELDS)
        }
        fields = FieldsFile.model_validate_json(stored[Form.FIELDS]) if Form.FIELDS in stored else None
        yield from page_entries(index + 1, stored[Form.TEXT].decode(errors="replace"), fields)
