"""The projector's loop: it folds `evidence` into the views, and waits for nothing but Kafka and the database."""

from contextlib import suppress

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from sqlalchemy import func, select

from paperseal.apps.projector import positions
from paperseal.apps.projector.checkpoints import Checkpoints
from paperseal.apps.projector.clients import Clients
from paperseal.apps.projector.fold import ViewUpdate
from paperseal.apps.projector.manifests import overdue_manifests, send_manifest
from paperseal.apps.projector.metrics import report_closed
from paperseal.apps.projector.receipts import keep_refusals
from paperseal.apps.projector.witnessing import Witnessing
from paperseal.core.lifecycle.job import Job, State
from paperseal.infra.kafka.consumers import poll_batch, position_of
from paperseal.infra.kafka.topics import home_partition
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.views import queries
from paperseal.infra.views.database import migrate
from paperseal.infra.views.tables import jobs

CHORES_EVERY_S = 3


def serve(service: ServiceContext, clients: Clients | None = None) -> None:
    clients = clients or Clients.connect(service)
    views = clients.views
    migrate(views)
    checkpoints = Checkpoints(service, clients)
    threads = [service.spawn(checkpoints.run), service.spawn(lambda: keep_refusals(service, views))]
    projector = Projector(service, clients, checkpoints)
    service.spawn(Witnessing(service, views, owns=projector.owns).run)
    if url := service.settings.timestamp_url:
        from paperseal.apps.projector.stamps import keep_stamping

        service.spawn(lambda: keep_stamping(service, views, url, owns=projector.owns))
    try:
        projector.run()
    finally:
        service.stopping.set()
        checkpoints.close()
        projector.close()
        for thread in threads:
            thread.join(10)


class Projector:
    def __init__(self, service: ServiceContext, clients: Clients, checkpoints: Checkpoints) -> None:
        self._service, self._clients, self._checkpoints = service, clients, checkpoints
        self._views, self._sender = clients.views, clients.sender
        self._topic = service.settings.topic("evidence")
        self._consumer = clients.new_consumer()
        # For each partition owned: records before this offset have been reported, so a rebuild keeps quiet about them.
        self._reported: dict[int, int] = {}
        self._retrying: dict[int, positions.Resumption] = {}
        self._large_jobs: dict[str, Job] = {}

    def run(self) -> None:
        self._sender.warm("commands", "telemetry")
        self._consumer.subscribe(
            [self._topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
        )
        next_chores = 0.0
        while not self._service.stopping.is_set():
            self._service.health.progress("evidence")
            if messages := poll_batch(self._consumer, wait_s=0.25):
                self._fold(messages)
            lag_ms = self._clients.now_ms() - messages[-1].timestamp()[1] if messages else 0
            metrics.projector_lag.set(max(0, lag_ms) / 1000)
            self._halt_forked()
            self._skip_what_is_known()
            if self._reported and self._clients.monotonic() > next_chores:
                self._chores()
                next_chores = self._clients.monotonic() + CHORES_EVERY_S

    def owns(self, tenant: str) -> bool:
        return self._home(tenant) in self._reported

    def close(self) -> None:
        self._consumer.close()
        self._sender.close()

    def _assigned(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        current = self._clients.topic_id("evidence")
        self._checkpoints.forget()
        for place in consumer.committed(assigned, timeout=30) if assigned else ():
            self._reported[place.partition] = place.offset
        with self._views.begin() as db:
            for place in assigned:
                resumption = positions.resume(db, place.partition, current, home_of=self._home)
                place.offset = resumption.offset
                if resumption.retried:
                    self._retrying[place.partition] = resumption
        consumer.incremental_assign(assigned)
        self._service.health.ready()

    def _revoked(self, _consumer: Consumer, revoked: list[TopicPartition]) -> None:
        for place in revoked:
            self._reported.pop(place.partition, None)
            self._retrying.pop(place.partition, None)
        self._large_jobs.clear()
        metrics.checkpoint_time.clear()

    def _fold(self, messages: list[Message]) -> None:
        last = {position_of(message)[0]: message for message in messages}
        with self._views.begin() as db:
            batch = ViewUpdate(db, self._large_jobs)
            for message in messages:
                trust = self._service.trust().for_history
                if not batch.add_record(message, trust, partitions=self._service.settings.partitions):
                    metrics.bad_records.labels("evidence").inc()
            batch.write()
            for number, message in last.items():
                positions.advance(db, number, position_of(message)[1] + 1)
        # A job's proof can be downloaded only once a checkpoint covers it.
        for job_id in batch.closed:
            self._checkpoints.refresh_now(batch.jobs[job_id].tenant)
        for job in (each for each in batch.jobs.values() if each.sealed_events and not each.manifest_sha256):
            with self._views.connect() as db:
                send_manifest(self._service, self._sender, db, job)
        for job_id, (offset, history) in batch.closed.items():
            if offset >= self._reported.get(self._home(batch.jobs[job_id].tenant), 0):
                report_closed(self._service, self._sender, batch.jobs[job_id], history)
        for number, message in last.items():
            if position_of(message)[1] >= self._reported.get(number, 0):
                with suppress(KafkaException):
                    self._consumer.store_offsets(message)

    def _halt_forked(self) -> None:
        while not self._checkpoints.forks.empty():
            tenant, why = self._checkpoints.forks.get()
            with self._views.begin() as db:
                halting = ViewUpdate(db)
                halting.halt(tenant, queries.folded_offsets(db).get(self._home(tenant), 0), why)
                halting.write()

    def _skip_what_is_known(self) -> None:
        """Once the tenants that got another try are halted again, the others need not wait for all to be read twice."""
        for number, resumption in list(self._retrying.items()):
            with self._views.begin() as db:
                if queries.folded_offsets(db)[number] >= resumption.reached:
                    del self._retrying[number]
                elif resumption.retried <= queries.halted_tenants(db):
                    positions.advance(db, number, resumption.reached)
                    self._consumer.seek(TopicPartition(self._topic, number, resumption.reached))

    def _chores(self) -> None:
        now_ms = self._clients.now_ms()
        whole = {partition for partition in self._reported if self._has_read_all(partition)}
        with self._views.connect() as db:
            for job in overdue_manifests(db, now_ms):
                if self.owns(job.tenant):
                    send_manifest(self._service, self._sender, db, job)
            tenants = {*queries.log_sizes(db), *self._service.policy().tenants}
            for tenant in filter(self.owns, tenants):
                self._checkpoints.refresh_in_turn(tenant, whole_at_ms=now_ms if self._home(tenant) in whole else None)
            dead = (
                select(jobs.c.tenant, func.count()).where(jobs.c.state == State.DEAD_LETTERED).group_by(jobs.c.tenant)
            )
            for tenant, count in (dict.fromkeys(tenants, 0) | dict(db.execute(dead).all())).items():
                metrics.dead_letters.labels(tenant).set(count)
            metrics.halted_tenants.set(len(queries.halted_tenants(db)))

    def _has_read_all(self, partition: int) -> bool:
        place = TopicPartition(self._topic, partition)
        try:
            _, end = self._consumer.get_watermark_offsets(place, timeout=2)
        except KafkaException:
            return False
        return 0 <= end <= self._consumer.position([place])[0].offset

    def _home(self, tenant: str) -> int:
        return home_partition(tenant, self._service.settings.partitions)
