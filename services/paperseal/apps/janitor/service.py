"""Three loops: one for erasure and retention, one for the access log, and a slow one for what nothing refers to."""

from collections.abc import Callable
from functools import cache, partial

import structlog
from confluent_kafka import KafkaException
from sqlalchemy.exc import DBAPIError

from paperseal.apps.janitor.accesses import AccessBinder
from paperseal.apps.janitor.cleaning import Cleaner
from paperseal.apps.janitor.forms import sweep_blanks, sweep_errands
from paperseal.core.lifecycle.access_chain import NO_JOB
from paperseal.core.lifecycle.commands import Command
from paperseal.core.lifecycle.events import AccessesLogged, Expired
from paperseal.core.lifecycle.retention import expiries
from paperseal.core.reasons import Failure
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext, now_ms
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect, wait_until_made
from paperseal.infra.views.pipeline_lag import PipelineLag

REMOVALS_EVERY_S = 2
CATCH_UP_S = 30


def serve(service: ServiceContext) -> None:
    janitor = Janitor(service)
    service.health.ready()
    wait_until_made(janitor.views, service.stopping)
    sweeper = service.spawn(lambda: _repeat(service, "objects", janitor.sweep, service.settings.janitor_interval_s))
    binder = service.spawn(lambda: _repeat(service, "accesses", janitor.bind_accesses, REMOVALS_EVERY_S))
    _repeat(service, "removals", janitor.remove, REMOVALS_EVERY_S)
    # A deployment that was started for one `paperseal erase` stops as soon as the event is recorded.
    janitor.remove()
    sweeper.join(5)
    binder.join(5)
    janitor.close()


def _repeat(service: ServiceContext, area: str, chore: Callable[[], bool], every_s: int) -> None:
    due_ms = now_ms() + every_s * 1000
    metrics.cleanup_lag.labels(area).set_function(lambda: max(0, now_ms() - due_ms) / 1000)
    pause_s = min(every_s, REMOVALS_EVERY_S)
    while not service.stopping.wait(pause_s):
        service.health.progress(area, next_within_s=every_s + 6 * 3600)
        try:
            done = chore()
        except (Failure, DBAPIError, KafkaException):
            structlog.get_logger().exception("cleaning_put_off", area=area)
            done = False
        pause_s = every_s if done else min(every_s, 30)
        if done:
            due_ms = now_ms() + every_s * 1000


class Janitor:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._content = ContentStore(service.settings)
        self._forms = FormStore(self._content)
        self.views = connect(service.settings.database_url)
        self._sender = Sender(service.settings, service.signer)
        self._cleaner_of = cache(partial(Cleaner, self._content, self.views))
        self._binder_of = cache(partial(AccessBinder, self._content.objects, self.views))
        self._next_batches_ms = 0

    def remove(self) -> bool:
        with self.views.connect() as db:
            due = queries.jobs_due_to_expire(db, now_ms(), limit=200)
        for job in due:
            for content in (content for content, at_ms in expiries(job).items() if at_ms <= now_ms()):
                body = Expired(content=content)
                self._sender.command(Command(tenant=job.tenant, job=job.id, actor=self._service.actor, body=body))
        return self._for_each_tenant(Cleaner.carry_out_removals)

    def sweep(self) -> bool:
        """The views can say that nothing refers to an object only once they hold everything that was submitted."""
        # The uploads of a job that is in the views need no such wait, which one halted tenant can make endless.
        self._for_each_tenant(lambda cleaner: cleaner.sweep(before_ms=0))
        sweep_errands(self._content, now_ms())
        started_ms, lag = now_ms(), PipelineLag(self._service.settings, self.views, group="janitor")
        if not lag.catches_up(within_s=CATCH_UP_S, stopping=self._service.stopping):
            return False
        before_ms = started_ms - self._service.settings.upload_expiry_s * 1000
        migrated = self._for_each_tenant(Cleaner.migrate)

        def sweep(cleaner: Cleaner) -> None:
            cleaner.sweep(before_ms=before_ms)
            sweep_blanks(self._forms, self.views, cleaner.tenant, before_ms=before_ms)

        return self._for_each_tenant(sweep) and migrated

    def bind_accesses(self) -> bool:
        if begin := now_ms() >= self._next_batches_ms:
            self._next_batches_ms = now_ms() + self._service.settings.access_log_interval_s * 1000

        def bind(cleaner: Cleaner) -> None:
            if (binder := self._binder_of(cleaner.tenant)).waiting or begin:
                binder.step(partial(self._send_batch, cleaner.tenant), begin=begin)

        return self._for_each_tenant(bind)

    def _send_batch(self, tenant: str, batch: AccessesLogged, before: int) -> None:
        actor = self._service.actor
        self._sender.command(Command(tenant=tenant, job=NO_JOB, actor=actor, seen_events=before, body=batch))

    def close(self) -> None:
        self._sender.close()

    def _for_each_tenant(self, chore: Callable[[Cleaner], None]) -> bool:
        """A halted tenant's views are incomplete, so nothing of its is touched. One tenant's fault stops no other."""
        with self.views.connect() as db:
            tenants = {*queries.log_sizes(db), *self._service.policy().tenants} - queries.halted_tenants(db)
        all_done = True
        for name in tenants:
            try:
                chore(self._cleaner_of(name))
            except Failure as failure:
                structlog.get_logger().warning("cleaning_put_off", tenant=name, reason=failure.reason)
                all_done = False
        return all_done
