"""What is removed from one tenant's part of the store, and when."""

from collections.abc import Iterator
from functools import partial

from sqlalchemy import Engine

from paperseal.apps.janitor.cursors import Cursor
from paperseal.apps.janitor.uploads import remove_uploads_of, sweep_inbox
from paperseal.core.lifecycle.job import Job
from paperseal.core.review.draft import Previews
from paperseal.infra.runtime import metrics
from paperseal.infra.storage import layout
from paperseal.infra.storage.content import ContentStore, Item, JobContent, kinds_gone


class Cleaner:
    def __init__(self, store: ContentStore, views: Engine, tenant: str) -> None:
        self._store, self._views, self.tenant = store, views, tenant
        cursor = partial(Cursor, store.objects, views, tenant)
        self._removals, self._closed, self._received = cursor("removal_seq"), cursor("closed_seq"), cursor("first_seq")

    def carry_out_removals(self) -> None:
        """Content goes only after the event that says so: a legal hold that came first then always wins."""
        for job in self._removals.jobs():
            removed = self._store.of(job.tenant, job.id).remove_for_good(kinds_gone(job))
            metrics.removed_objects.labels("erased" if job.erased else "expired").inc(removed)
            if not job.has("originals"):
                remove_uploads_of(self._store, job)

    def sweep(self, *, before_ms: int) -> None:
        """With a time in the past, call it only while the views hold everything that was submitted by then."""
        sweep_inbox(self._store, self._views, self.tenant, before_ms=before_ms)
        # What failed attempts left. A closed job has no lease, and each is swept once.
        for job in self._closed.jobs():
            if (job.sealed_ms or 0) >= before_ms:
                return
            if not job.held:
                content = self._store.of(job.tenant, job.id)
                removed = content.keep_only(set(_referenced(job, content)), tidy_before_ms=before_ms)
                metrics.removed_objects.labels("unreferenced").inc(removed)

    def migrate(self) -> None:
        """Gives each job of the first release its keys, and encrypts its content. Call it once the views are whole."""
        objects, done = self._store.objects, layout.janitor_cursor(self.tenant, layout.MIGRATED)
        if objects.exists(done):
            return
        for job in self._received.jobs():
            content = self._store.of(job.tenant, job.id)
            content.destroy_keys(kinds_gone(job))
            content.encrypt_plain_items()
            if not content.has_keys():
                content.key("originals")
        for folder in layout.former_marks(self.tenant):
            for each in list(objects.list(folder)):
                objects.delete(each.key)
        objects.put(done, b"")


def _referenced(job: Job, content: JobContent) -> Iterator[Item]:
    listing = job.previews_sha256 and content.get_if_present("results", job.previews_sha256)
    pages = Previews.model_validate_json(listing).pages if listing else ()
    reviewed = (job.previews_sha256, job.approval and job.approval.corrections_sha256, job.note_sha256)
    yield from (("originals", each) for each in (*job.originals, job.request.details_sha256) if each)
    yield from (("results", each) for each in (*job.results.values(), *reviewed) if each)
    yield from (("pictures", page.picture_sha256) for page in pages if page.picture_sha256)
    yield from (("outputs", file.sha256) for files in job.outputs.values() for file in files)
