"""The ledger's loop: read the waiting commands, decide, commit once, and only then tell anyone."""

from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

import structlog
from confluent_kafka import OFFSET_END, Consumer, KafkaException, Message, TopicPartition

from paperseal.apps.ledger.clients import Clients
from paperseal.apps.ledger.commit_batching import HOLD_S, can_wait
from paperseal.apps.ledger.dispatch import Dispatcher
from paperseal.apps.ledger.inbound import deliver
from paperseal.apps.ledger.metrics import clear_gauges, count_committed, set_gauges
from paperseal.apps.ledger.partition import Partition
from paperseal.apps.ledger.signing import require_trusted_key
from paperseal.apps.ledger.takeovers import Takeovers
from paperseal.core.lifecycle.access_chain import NO_JOB
from paperseal.core.lifecycle.commands import Tick
from paperseal.infra.kafka.consumers import poll_batch, position_of
from paperseal.infra.kafka.topics import home_partition
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext

log = structlog.get_logger()

TICK_S = 1.0
TAKEOVER_POLL_S = 0.03


def serve(service: ServiceContext, clients: Clients | None = None) -> None:
    clients = clients or Clients.connect(service)
    # Before it joins the group, where it would be given partitions that it cannot serve.
    require_trusted_key(service, service.signer(), clients.now_ms())
    clients.sender.warm("commands", "receipts")
    takeovers = Takeovers(service, clients)
    try:
        while not service.stopping.is_set():
            ledger = Ledger(service, clients, takeovers)
            try:
                ledger.run()
            except KafkaException as error:
                log.warning("starting_afresh", error=error.args[0].name())
                service.stopping.wait(0.5)
            finally:
                ledger.close()
    finally:
        takeovers.close()
    clients.sender.close()


@dataclass
class _Served:
    partition: Partition
    # Commands up to here were decided before this ledger took over.
    decided: int
    # The last command that was read since the last commit.
    read: int | None = None
    commit_due: float | None = None
    # For each commit, the offset after its commands, and their receipts on their way.
    unanswered: deque[tuple[int, list[Future[Message]]]] = field(default_factory=deque)


class Ledger:
    """Lasts until the first Kafka error. Whatever it had not committed goes with it."""

    def __init__(self, service: ServiceContext, clients: Clients, takeovers: Takeovers) -> None:
        self._service, self._clients, self._takeovers = service, clients, takeovers
        self._topic = service.settings.topic("commands")
        self._consumer = clients.new_consumer()
        self._dispatcher = Dispatcher(service, clients.sender)
        self._served: dict[int, _Served] = {}
        self._group_offsets: dict[int, int] = {}
        self._joined = False
        self._next_tick = 0.0

    def run(self) -> None:
        self._consumer.subscribe(
            [self._topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
        )
        while not self._service.stopping.is_set():
            self._service.health.progress("commands")
            for partition in self._takeovers.finished():
                self._begin_serving(partition)
            metrics.partitions_waiting.set(len(self._takeovers.pending))
            if self._joined and not self._takeovers.pending:
                self._service.health.ready()
            for message in poll_batch(self._consumer, wait_s=self._wait_s()):
                number, offset = position_of(message)
                if served := self._served.get(number):
                    served.read, state = offset, served.partition.state
                    deliver(self._service, state, message, decided=served.decided, now_ms=self._clients.now_ms())
            ticking = self._clients.monotonic() >= self._next_tick
            for served in self._served.values():
                if ticking or not self._holds(served):
                    self._commit(served)
                self._store_answered_offsets(served)
            self._dispatcher.send_due({number: each.partition.state for number, each in self._served.items()})
            if ticking:
                self._tick()
        for served in self._served.values():
            self._commit(served)
            served.partition.save()

    def close(self) -> None:
        self._give_up({*self._served, *self._takeovers.pending})
        with suppress(KafkaException):
            self._consumer.close()

    def _assigned(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        # A partition that was added to the topic later is no tenant's home.
        homes = [each for each in assigned if each.partition < self._service.settings.partitions]
        for place in consumer.committed(homes, timeout=30) if homes else ():
            self._group_offsets[place.partition] = max(0, place.offset)
            self._takeovers.begin(place.partition)
        # Until a partition is served, what comes from it is dropped. It is read again from the right place then.
        for place in assigned:
            place.offset = OFFSET_END
        consumer.incremental_assign(assigned)
        self._joined = True

    def _revoked(self, _consumer: Consumer, revoked: list[TopicPartition]) -> None:
        self._give_up({each.partition for each in revoked})

    def _give_up(self, numbers: set[int]) -> None:
        for number in numbers:
            self._takeovers.call_off(number)
            if served := self._served.pop(number, None):
                served.partition.close()
        self._dispatcher.forget(lambda tenant: home_partition(tenant, self._service.settings.partitions) in numbers)
        clear_gauges()

    def _begin_serving(self, partition: Partition) -> None:
        state, number = partition.state, partition.number
        self._served[number] = _Served(partition, decided=state.resume_at - 1)
        self._dispatcher.adopt(state)
        # The group's offset says how far the receipts are known to have left; the evidence, how far we decided.
        answered = max(self._group_offsets[number], partition.answered if state.halted else 0)
        self._consumer.seek(TopicPartition(self._topic, number, min(answered, state.resume_at)))

    def _wait_s(self) -> float:
        now, longest_s = self._clients.monotonic(), TAKEOVER_POLL_S if self._takeovers.pending else HOLD_S
        return max(0, min([longest_s, *(each.commit_due - now for each in self._served.values() if each.commit_due)]))

    def _holds(self, served: _Served) -> bool:
        uncommitted = served.partition.state.new_entries
        if not uncommitted or not can_wait(uncommitted, pages_are_queued=self._dispatcher.pages_are_queued):
            return False
        served.commit_due = served.commit_due or self._clients.monotonic() + HOLD_S
        return self._clients.monotonic() < served.commit_due

    def _commit(self, served: _Served) -> None:
        """The order that everything rests on: evidence, then receipts, stops and tasks, then the group's offset."""
        partition, state, sender = served.partition, served.partition.state, self._clients.sender
        entries = partition.commit()
        count_committed(state, entries)
        moved = dict.fromkeys(entry.event.job for entry in entries)
        self._dispatcher.observe(state.jobs[job] for job in moved if job != NO_JOB)
        sent = [sender.send("receipts", partition.number, each, key=each.tenant) for each in state.receipts]
        state.receipts.clear()
        for stop in state.stops:
            sender.send("stops", 0, stop)
        state.stops.clear()
        if served.read is not None:
            served.unanswered.append((served.read + 1, sent))
        served.read = served.commit_due = None

    def _store_answered_offsets(self, served: _Served) -> None:
        partition = served.partition
        while served.unanswered and all(receipt.done() for receipt in served.unanswered[0][1]):
            offset, receipts = served.unanswered.popleft()
            for receipt in receipts:
                receipt.result()
            partition.answered = offset
            # While a tenant is halted the group stays put, so that its submissions are read again once it is mended.
            if not partition.state.halted:
                self._consumer.store_offsets(offsets=[TopicPartition(self._topic, partition.number, offset)])

    def _tick(self) -> None:
        self._next_tick = self._clients.monotonic() + TICK_S
        for number, served in self._served.items():
            served.partition.save()
            if served.partition.state.has_open_work:
                self._clients.sender.send("commands", number, Tick())
        set_gauges([each.partition.state for each in self._served.values()], self._clients.now_ms())
