"""The record on `intake`, the checks on it, and the answer that it gets."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from paperseal.core.options import Options
from paperseal.core.phrases import MAX_PHRASE_LENGTH
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import Reason
from paperseal.core.record import Actor, Digest, JobId, Record, TenantId, digest

MAX_INPUTS = 200
MAX_REFERENCE_LENGTH = 256
MAX_DETAILS_BYTES = 1_000_000
# No part begins with a dot and there is no colon, so a reference is never a path or an address.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9._-]*(/[A-Za-z0-9_-][A-Za-z0-9._-]*)*")


class Upload(Record):
    """An object in the tenant's inbox. Give it a random name: this record is kept on Kafka."""

    ref: str
    sha256: Digest
    size_bytes: Annotated[int, Field(ge=0)]


class Submission(Record):
    """A request for one job. Several inputs are merged in order."""

    tenant: TenantId
    submitter: Actor
    inputs: tuple[Upload, ...]
    document_count: int
    options: Options = Options()
    consent: bool = False
    idempotency_key_sha256: Digest | None = None
    reference_sha256: Digest | None = None
    # Of the phrase of a split by text, which is among the details.
    split_phrase_sha256: Digest | None = None
    details: Upload | None = None
    # Only the api sets it: the key of its encrypted uploads, sealed with the job's own.
    upload_key: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{139}=$")] | None = None
    # Only the api sets it: the register of forms that was in force when it promised the job.
    forms_sha256: Digest | None = None

    @field_validator("options")
    @classmethod
    def _holds_no_phrase(cls, options: Options) -> Options:
        if options.split_phrase:
            raise ValueError("a split's phrase belongs in the details")
        return options

    @property
    def uploads(self) -> tuple[Upload, ...]:
        return (*self.inputs, self.details) if self.details else self.inputs


class Details(Record):
    """The caller's own words about a job. They live in the object store, never on Kafka."""

    reference: Annotated[str, Field(max_length=MAX_REFERENCE_LENGTH)] | None = None
    file_names: tuple[Annotated[str, Field(max_length=1024)], ...] = ()
    split_phrase: Annotated[str, Field(max_length=MAX_PHRASE_LENGTH)] | None = Field(
        default=None, exclude_if=lambda phrase: phrase is None
    )
    # Random. The evidence keeps this object's digest for good, and a name must not be guessable from it.
    salt: Annotated[str, Field(max_length=64)] = ""


class Receipt(Record):
    """The answer to one record on `intake`. It is sent at least once."""

    intake_partition: int
    intake_offset: int
    tenant: TenantId | None
    job: JobId | None
    outcome: Literal["received", "duplicate", "refused"]
    reason: Reason | None = None
    retry_after_s: int | None = None


def reference_digest(tenant: str, reference: str) -> str:
    return digest(f"{tenant} {reference}".encode())


def phrase_digest(tenant: str, phrase: str | None) -> str | None:
    return digest(f"{tenant} {phrase}".encode()) if phrase else None


def idempotency_digest(key: str) -> str:
    """The draft standard quotes the key, and most clients do not. Both doors must make the same job of it."""
    return digest(key.strip('"').encode())


def is_plain_name(ref: str) -> bool:
    return len(ref) <= MAX_REFERENCE_LENGTH and _PLAIN_NAME.fullmatch(ref) is not None


def check_submission(submission: Submission, policy: TenantPolicy) -> Reason | None:
    if not 1 <= len(submission.inputs) <= MAX_INPUTS:
        return Reason.INPUT_COUNT
    if submission.document_count != len(submission.inputs):
        return Reason.DOCUMENT_COUNT_MISMATCH
    if not all(is_plain_name(each.ref) for each in submission.uploads):
        return Reason.INVALID_REFERENCE
    if sum(each.size_bytes for each in submission.inputs) > policy.max_bytes:
        return Reason.TOO_LARGE
    if submission.details and submission.details.size_bytes > MAX_DETAILS_BYTES:
        return Reason.TOO_LARGE
    if (submission.options.split == "text") != bool(submission.split_phrase_sha256 and submission.details):
        return Reason.INVALID_OPTIONS
    if policy.require_reference and submission.reference_sha256 is None:
        return Reason.REFERENCE_REQUIRED
    if policy.require_consent and not submission.consent:
        return Reason.CONSENT_REQUIRED
    if submission.options.skip_review and not policy.allow_skip_review:
        return Reason.REVIEW_REQUIRED
    return None
