"""Turns each record on `intake` into a command for the ledger, or into a receipt that refuses it."""

import threading
from concurrent.futures import Future
from contextlib import suppress

import structlog
from confluent_kafka import KafkaException, Message

from paperseal.apps.admission.framing import RETRY_AFTER_S, Framing, RegistryAway
from paperseal.core.identity import Identity
from paperseal.core.lifecycle.commands import Command, Submit
from paperseal.core.lifecycle.events import Cancelled, Received
from paperseal.core.reasons import Failure, Reason
from paperseal.core.signed_settings import SignedOptions, SignedPolicy
from paperseal.core.submission import Receipt, Submission, check_submission
from paperseal.errors import TooNew, UserError
from paperseal.infra.kafka.codec import decode, is_of_unknown_schema
from paperseal.infra.kafka.consumers import group_consumer, poll_batch, position_of
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.kafka.signed import sender_of
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.storage.inbox import Inbox
from paperseal.infra.storage.requests import bind_key, identify

log = structlog.get_logger()


class Intake:
    def __init__(self, service: ServiceContext, sender: Sender, store: ContentStore) -> None:
        self._service = service
        self._sender = sender
        self._store = store
        self._forms = FormStore(store)
        self._framing = Framing()
        self.joined = threading.Event()

    def run(self) -> None:
        consumer = group_consumer(self._service.settings, "intake")
        consumer.subscribe([self._service.settings.topic("intake")], on_assign=lambda *_: self.joined.set())
        try:
            while not self._service.stopping.is_set():
                self._service.health.progress("intake")
                messages = poll_batch(consumer, wait_s=0.5, most=100)
                answers = [self._answer_when_possible(message) for message in messages]
                for message, answer in zip(messages, answers, strict=True):
                    if answer is None:
                        return
                    answer.result()
                    # If the partition has moved, its new owner answers again, and that does no harm.
                    with suppress(KafkaException):
                        consumer.store_offsets(message)
        finally:
            consumer.close()

    def _answer_when_possible(self, message: Message) -> Future[Message] | None:
        """A fault in the store is not the caller's, so the record waits. None if the service stops first."""
        while True:
            try:
                return self._answer(message)
            except Failure as failure:
                metrics.task_failures.labels("intake", failure.reason).inc()
                log.warning("intake_waits", reason=failure.reason)
                if self._service.stopping.wait(1):
                    return None
            except (UserError, KafkaException, BufferError):
                raise
            except Exception:
                # It would fail the same way after every restart, with all later records waiting behind it.
                metrics.bad_records.labels("intake").inc()
                log.exception("submission_set_aside", offset=message.offset())
                return self._refuse(message, self._tenant_of_sender(message), None, Reason.INTERNAL_ERROR)

    def _tenant_of_sender(self, message: Message) -> str | None:
        with suppress(Failure):
            return sender_of(message, self._service.trust()).tenant
        return None

    def _answer(self, message: Message) -> Future[Message]:
        key = None
        try:
            key = sender_of(message, self._service.trust())
            if key.role == "api" and (cancellation := _as_cancellation(message)):
                return self._sender.relay("commands", cancellation.tenant, message)
            submission = decode(self._framing.as_single_object(message.value()), Submission)
            if key.role != "api" and key.tenant != submission.tenant:
                raise Failure(Reason.BAD_SIGNATURE)
        except Failure as failure:
            # The api has promised the job, and sends nothing that its own release would refuse.
            if (
                key
                and key.role == "api"
                and (is_of_unknown_schema(message.value()) or failure.reason is Reason.INVALID_OPTIONS)
            ):
                raise TooNew("A submission from the api") from None
            return self._refuse(message, key.tenant if key else None, None, failure.reason)
        except RegistryAway:
            # Waiting here would hold up every other tenant's records, and most need no registry.
            tenant = key.tenant if key else None
            return self._refuse(message, tenant, None, Reason.UNSUPPORTED_SCHEMA, retry_after_s=RETRY_AFTER_S)
        policies = self._service.policy()
        policy = policies.tenants.get(submission.tenant)
        refusal = check_submission(submission, policy) if policy else Reason.UNKNOWN_TENANT
        if key.role != "api":
            # By the broker's time, so that a record which is read twice makes one job.
            register = self._forms.register_at(submission.tenant, message.timestamp()[1])
            submission = submission.model_copy(update={"forms_sha256": register.sha256})
        identity, naming = identify(self._store, submission), self._store.naming
        # The api has already promised its jobs, so even a refused one must get a history and a status.
        if key.role != "api" and (refusal := refusal or self._conflict(submission, identity)):
            return self._refuse(message, submission.tenant, identity.job, refusal)

        details = submission.details.sha256 if submission.details else None
        request = Received(
            channel="http" if key.role == "api" else "kafka",
            submitted_ms=message.timestamp()[1],
            request_sha256=identity.request_sha256,
            envelope_sha256=Inbox(self._store, submission.tenant).keep(identity.job, submission),
            # The api salts them. A producer's may have no salt, and a name could then be guessed from the digest.
            details_sha256=naming.keyed(details) if details and key.role != "api" else details,
            reference_sha256=submission.reference_sha256 and naming.keyed(submission.reference_sha256),
            sizes_bytes=tuple(each.size_bytes for each in submission.inputs),
            consent=submission.consent,
            options=SignedOptions.of(submission.options),
            policy=SignedPolicy.of(policy or policies.defaults),
            upstream_key=None if key.role == "api" else key.keyid,
            forms_sha256=submission.forms_sha256,
        )
        partition, offset = position_of(message)
        inputs = tuple(each.sha256 for each in submission.inputs)
        body = Submit(inputs=inputs, request=request, intake_partition=partition, intake_offset=offset, refusal=refusal)
        command = Command(tenant=submission.tenant, job=identity.job, actor=submission.submitter, body=body)
        return self._sender.command(command)

    def _conflict(self, submission: Submission, identity: Identity) -> Reason | None:
        """The api binds keys in the same place, so it can see a conflict before the views do."""
        return None if bind_key(self._store, submission, identity) else Reason.IDEMPOTENCY_CONFLICT

    def _refuse(
        self, message: Message, tenant: str | None, job: str | None, reason: Reason, *, retry_after_s: int | None = None
    ) -> Future[Message]:
        partition, offset = position_of(message)
        metrics.refusals.labels(reason).inc()
        log.warning("submission_refused", partition=partition, offset=offset, tenant=tenant, reason=reason)
        receipt = Receipt(
            intake_partition=partition,
            intake_offset=offset,
            tenant=tenant,
            job=job,
            outcome="refused",
            reason=reason,
            retry_after_s=retry_after_s,
        )
        return (
            self._sender.to_tenant("receipts", tenant, receipt) if tenant else self._sender.send("receipts", 0, receipt)
        )


def _as_cancellation(message: Message) -> Command | None:
    """The api cancels a job that it cannot see yet by way of `intake`, so that the ledger hears of the job first."""
    with suppress(Failure):
        if isinstance((command := decode(message.value(), Command)).body, Cancelled):
            return command
    return None
