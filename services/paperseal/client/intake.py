"""Submits straight to `intake`, for systems that can reach Kafka and the tenant's inbox."""

import secrets
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from confluent_kafka import Consumer, KafkaException, Message, Producer, TopicPartition

from paperseal.client.errors import Refused, StillWaiting
from paperseal.client.paths import AnyPath, Files, as_paths, name_of
from paperseal.core.options import Options
from paperseal.core.reasons import Failure
from paperseal.core.record import digest
from paperseal.core.submission import (
    Details,
    Receipt,
    Submission,
    Upload,
    idempotency_digest,
    phrase_digest,
    reference_digest,
)
from paperseal.errors import UserError
from paperseal.hashing import file_sha256
from paperseal.infra.kafka.codec import decode, encode
from paperseal.infra.kafka.consumers import watermarks
from paperseal.infra.kafka.signed import signature_headers
from paperseal.infra.kafka.topics import home_partition
from paperseal.infra.runtime.config_files import read_key
from paperseal.infra.storage import layout
from paperseal.infra.storage.objects import ObjectStore


class IntakeClient:
    def __init__(
        self,
        kafka: Mapping[str, Any],
        *,
        store_url: str,
        tenant: str,
        key_file: AnyPath,
        submitter: str,
        topic_prefix: str = "paperseal.",
        partitions: int = 1,
        patience_s: float = 120,
    ) -> None:
        """`kafka` is librdkafka's configuration. `topic_prefix` and `partitions` are the deployment's settings.

        It waits `patience_s` for a receipt, and waits out a full backlog for ten times as long.
        """
        self._tenant, self._submitter, self._prefix, self._patience_s = tenant, submitter, topic_prefix, patience_s
        self._signer = read_key(Path(key_file))
        self._objects = ObjectStore(store_url)
        self._partition = home_partition(tenant, partitions)
        sending = {"enable.idempotence": True, "linger.ms": 0, "delivery.timeout.ms": int(patience_s * 1000)}
        self._producer = Producer({name: value for name, value in kafka.items() if name != "group.id"} | sending)
        reading = {"enable.auto.commit": False, "fetch.wait.max.ms": 100}
        self._consumer = Consumer({"group.id": f"{topic_prefix}upstream", **kafka, **reading})
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def submit(
        self,
        files: Files,
        options: Options | None = None,
        *,
        idempotency_key: str | None = None,
        reference: str | None = None,
        consent: bool = False,
    ) -> Receipt:
        """Makes one job, and returns its receipt or raises Refused. It is safe to repeat."""
        reference = (reference or "").strip() or None
        files = as_paths(files)
        names = tuple(map(name_of, files))
        options = options or Options()
        phrase = options.split_phrase
        details = Details(reference=reference, file_names=names, split_phrase=phrase, salt=secrets.token_hex(16))
        submission = Submission(
            tenant=self._tenant,
            submitter=self._submitter,
            inputs=tuple(map(self._upload, files)),
            document_count=len(files),
            options=options.without_phrase(),
            split_phrase_sha256=phrase_digest(self._tenant, phrase),
            consent=consent,
            idempotency_key_sha256=idempotency_digest(idempotency_key) if idempotency_key else None,
            reference_sha256=reference_digest(self._tenant, reference) if reference else None,
            details=self._upload(details.model_dump_json().encode()),
        )
        deadline = time.monotonic() + self._patience_s * 10
        while (receipt := self._exchange(encode(submission))).outcome == "refused":
            if receipt.retry_after_s is None or time.monotonic() + receipt.retry_after_s > deadline:
                raise Refused(receipt)
            time.sleep(receipt.retry_after_s)
        return receipt

    def _upload(self, data: Path | bytes) -> Upload:
        if isinstance(data, bytes):
            sha256, size = digest(data), len(data)
        else:
            sha256, size = file_sha256(data), data.stat().st_size
        upload = Upload(ref=secrets.token_hex(16), sha256=sha256, size_bytes=size)
        try:
            self._objects.put(layout.inbox(self._tenant, upload.ref), data)
        except Failure:
            raise UserError("The tenant's inbox cannot be written. Check store_url and its credentials.") from None
        return upload

    def _exchange(self, value: bytes) -> Receipt:
        with self._turn:
            try:
                self._listen()
                return self._receipt_for(self._send(value))
            except KafkaException as error:
                raise UserError(f"Kafka cannot be used: {error.args[0].str()}. It is safe to submit again.") from None

    def _listen(self) -> None:
        """A record whose signature is not trusted has no known tenant, so its refusal goes to partition 0."""
        places = [TopicPartition(f"{self._prefix}receipts", each) for each in {0, self._partition}]
        for place in places:
            _, place.offset = watermarks(self._consumer, place, timeout_s=self._patience_s)
        self._consumer.assign(places)

    def _send(self, value: bytes) -> int | None:
        reports: list[tuple[Any, Message]] = []
        self._producer.produce(
            f"{self._prefix}intake",
            value,
            self._tenant,
            partition=self._partition,
            headers=signature_headers(value, self._signer),
            on_delivery=lambda error, message: reports.append((error, message)),
        )
        self._producer.flush()
        ((error, message),) = reports
        if error:
            raise KafkaException(error)
        return message.offset()

    def _receipt_for(self, offset: int | None) -> Receipt:
        deadline = time.monotonic() + self._patience_s
        while time.monotonic() < deadline:
            if (message := self._consumer.poll(0.5)) is not None and not message.error():
                receipt = decode(message.value(), Receipt)
                if (receipt.intake_partition, receipt.intake_offset) == (self._partition, offset):
                    return receipt
        raise StillWaiting("Kafka has the submission, but no receipt has come yet. It is safe to submit again.")
