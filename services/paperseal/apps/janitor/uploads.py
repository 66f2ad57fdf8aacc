"""Removes the uploads that no job took, and the stored submissions that refer to them."""

from sqlalchemy import Engine

from paperseal.core.lifecycle.job import Job
from paperseal.infra.runtime import metrics
from paperseal.infra.storage import layout
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.inbox import Inbox
from paperseal.infra.views import queries


def remove_uploads_of(store: ContentStore, job: Job) -> None:
    inbox = Inbox(store, job.tenant)
    for _, key, _ in inbox.submissions(job.id):
        _remove(store, inbox.uploads_of(key), key)
    store.objects.tidy(layout.submission(job.tenant, job.id))


def sweep_inbox(store: ContentStore, views: Engine, tenant: str, *, before_ms: int) -> None:
    """An upload goes once its job is past admission. One that has no job goes when it is older than `before_ms`."""
    inbox, objects = Inbox(store, tenant), store.objects
    needed: set[str] = set()
    spent = []
    for job_id, key, stored_ms in inbox.submissions():
        with views.connect() as db:
            job = queries.job(db, tenant, job_id)
        if _may_need_uploads(job) if job else stored_ms >= before_ms:
            needed |= inbox.needed_by(key)
        else:
            spent.append(key)
    for key in spent:
        _remove(store, inbox.uploads_of(key) - needed, key)
    for folder in (layout.inbox(tenant), layout.taken_upload(tenant)):
        for each in list(objects.list(folder)):
            if each.modified_ms < before_ms and each.key not in needed:
                _remove(store, set(), each.key)
    for folder in (layout.inbox(tenant), layout.submission(tenant)):
        objects.tidy(folder, older_than_ms=before_ms)


def _may_need_uploads(job: Job) -> bool:
    """A job that was cancelled before admission has no other copy of them, and a legal hold keeps even those."""
    return job.stage == "admission" or (job.held and not job.documents)


def _remove(store: ContentStore, uploads: set[str], last: str) -> None:
    """`last` goes last, so that after a crash it still leads to the uploads."""
    # A caller's reference may name a place that no store can hold, so only what exists is deleted.
    for key in (*filter(store.objects.exists, uploads), last):
        store.objects.delete(key)
        metrics.removed_objects.labels("upload").inc()
