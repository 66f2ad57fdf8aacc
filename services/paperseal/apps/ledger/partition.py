"""The ownership of one partition: taking it over, and committing its events."""

import secrets
import sqlite3
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

import structlog
from confluent_kafka import Message

from paperseal.apps.ledger.clients import Clients
from paperseal.apps.ledger.partition_state import PartitionState
from paperseal.apps.ledger.replay import Replay
from paperseal.apps.ledger.segments import Segments
from paperseal.apps.ledger.sharing import SEGMENT_RECORDS, Sharing
from paperseal.apps.ledger.signing import KeyNotTrusted, require_trusted_key, sign
from paperseal.apps.ledger.snapshots import Snapshot, SnapshotStore
from paperseal.core.lifecycle.events import Marker
from paperseal.core.record import digest
from paperseal.evidence.entries import Entry
from paperseal.infra.kafka.consumers import position_of
from paperseal.infra.kafka.evidence import record_value
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.storage.archive import Archive

log = structlog.get_logger()


class Partition:
    """After any error, throw it away with all that it has not committed, and make another."""

    def __init__(self, service: ServiceContext, clients: Clients, number: int) -> None:
        self.number = number
        self._service, self._clients, self._settings = service, clients, service.settings
        self._topic_id = clients.topic_id("evidence")
        folder = self._settings.state_dir / f"ledger-{self._settings.instance}"
        self._index = SnapshotStore(folder / f"{number}.db")
        segments = Segments(service, clients.objects, self._topic_id, number)
        self._sharing = Sharing(clients, self._index, segments, folder / f"{number}.transit")
        self._writer = clients.new_writer(number)
        self.state = PartitionState(sign=partial(sign, service), look_up=self._index.job)
        self._replay = Replay(service, number, self.state)
        self._offset = self._saved_offset = 0
        self._last_record: bytes | Entry = b""
        # The receipts of all commands before this offset have left. The shell moves it on.
        self.answered = -1

    def take_over(self, go_on: Callable[[], None] = lambda: None) -> None:
        """Fences, commits a marker, and reads up to it. Nothing can then be missing from the state.

        `go_on` is called between steps, and raises to end the attempt.
        """
        # A ledger that cannot sign must not shut out one that can.
        require_trusted_key(self._service, self._service.signer(), self._clients.now_ms())
        commands_id = self._clients.topic_id("commands")
        marker = Marker(
            nonce=secrets.token_hex(16), partitions=self._settings.partitions, commands_topic_id=commands_id
        )
        go_on()
        self._writer.fence()
        marker_offset = self._writer.commit_marker(marker, self._service.signer())
        snapshot = self._sharing.catch_up(lambda each: each.offset <= marker_offset and self._is_of_topic(each), go_on)
        if snapshot:
            self._restore(snapshot, go_on)
        self._replay_until(marker, marker_offset, go_on)
        self._replay.check_against(Archive(self._clients.objects))
        # A tenant that was halted and no longer is has submissions to be read again.
        if snapshot and snapshot.commands_topic_id == commands_id and set(snapshot.halted) <= self.state.halted:
            self.answered = snapshot.answered
        self.state.resume()
        self.commit()
        self.save()
        metrics.takeovers.inc()
        log.info("partition_taken_over", partition=self.number, offset=self._offset)

    def commit(self) -> list[Entry]:
        entries, self.state.new_entries = self.state.new_entries, []
        if entries:
            self._offset, self._last_record = self._writer.commit(entries, self._service.signer()) + 1, entries[-1]
            metrics.commits.inc()
        return entries

    def save(self) -> None:
        state = self.state
        if state.new_entries or self._offset == self._saved_offset:
            return
        snapshot = Snapshot(
            evidence_topic_id=self._topic_id,
            partitions=self._settings.partitions,
            offset=self._offset,
            last_record_sha256=digest(last if isinstance(last := self._last_record, bytes) else record_value(last)),
            commands_topic_id=self._replay.commands_topic_id,
            last_command=state.last_command,
            answered=self.answered,
            now_ms=state.dated_ms,
            tenant_events={name: tenant.events for name, tenant in state.tenants.items()},
            access_chains={name: tenant.access_chain for name, tenant in state.tenants.items()},
            halted=tuple(state.halted),
            halted_at=self._replay.halted_at,
        )
        try:
            self._index.save(snapshot, (state.jobs[job_id] for job_id in state.changed))
        except sqlite3.OperationalError:
            # Most likely a full disk. The jobs stay in memory until there is room.
            log.exception("index_not_saved")
            return
        self._saved_offset = self._offset
        state.forget_idle()
        self._sharing.share_if_due(snapshot)

    def close(self) -> None:
        self._writer.close()
        self._index.close()

    def _is_of_topic(self, snapshot: Snapshot) -> bool:
        if (snapshot.evidence_topic_id, snapshot.partitions) != (self._topic_id, self._settings.partitions):
            return False
        with closing(self._clients.read_evidence(self.number, snapshot.offset - 1)) as messages:
            found = next(messages, None)
        return found is not None and digest(found.value() or b"") == snapshot.last_record_sha256

    def _restore(self, snapshot: Snapshot, go_on: Callable[[], None]) -> None:
        self._offset = self._saved_offset = snapshot.offset
        self._replay.commands_topic_id = snapshot.commands_topic_id
        self.state.last_command, self.state.dated_ms = snapshot.last_command, snapshot.now_ms
        for name, events in snapshot.tenant_events.items():
            self.state.tenants[name].events = events
        for name, chain in snapshot.access_chains.items():
            self.state.tenants[name].access_chain = chain
        self.state.restore(self._index.open_jobs())
        # The fault may since have been mended.
        for tenant, start in snapshot.halted_at.items():
            with closing(self._records(start, snapshot.offset, go_on)) as messages:
                self._replay.try_again(tenant, messages)

    def _replay_until(self, marker: Marker, marker_offset: int, go_on: Callable[[], None]) -> None:
        record, saved = None, self._offset
        # A read ends early while an older transaction is still open.
        while self._offset <= marker_offset:
            go_on()
            for message in self._records(self._offset, marker_offset + 1, go_on):
                record = self._replay.fold(message)
                self._offset, self._last_record = position_of(message)[1] + 1, message.value() or b""
                if self._offset - saved >= SEGMENT_RECORDS:
                    saved = self._offset
                    self.save()
        if record != marker:
            raise KeyNotTrusted

    def _records(self, start: int, end: int, go_on: Callable[[], None]) -> Generator[Message, None, None]:
        with closing(self._clients.read_evidence(self.number, start)) as messages:
            for message in messages:
                go_on()
                if position_of(message)[1] < end:
                    yield message
                if position_of(message)[1] + 1 >= end:
                    return
