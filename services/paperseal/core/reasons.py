"""Why a submission was refused or a job left the happy path, and what to do about it."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from paperseal.core.media import Seems
from paperseal.core.record import Record
from paperseal.errors import PapersealError


class Reason(StrEnum):
    """Stored in events and shown to auditors: add values, never rename one."""

    # Transport
    REQUEST_TOO_LARGE = "request_too_large"
    BAD_SIGNATURE = "bad_signature"
    MEDIA_TYPE_NOT_ALLOWED = "media_type_not_allowed"
    BACKLOG_FULL = "backlog_full"
    # Submission
    MALFORMED_RECORD = "malformed_record"
    UNSUPPORTED_SCHEMA = "unsupported_schema"
    UNKNOWN_TENANT = "unknown_tenant"
    INVALID_OPTIONS = "invalid_options"
    INVALID_REFERENCE = "invalid_reference"
    REFERENCE_REQUIRED = "reference_required"
    CONSENT_REQUIRED = "consent_required"
    INPUT_COUNT = "input_count"
    DOCUMENT_COUNT_MISMATCH = "document_count_mismatch"
    REVIEW_REQUIRED = "review_required"
    IDEMPOTENCY_CONFLICT = "idempotency_conflict"
    # Content
    OBJECT_MISSING = "object_missing"
    CHECKSUM_MISMATCH = "checksum_mismatch"
    EMPTY_FILE = "empty_file"
    NOT_A_DOCUMENT = "not_a_document"
    ENCRYPTED = "encrypted"
    TRUNCATED = "truncated"
    INVALID_DOCUMENT = "invalid_document"
    UNSUPPORTED_CONTENT = "unsupported_content"
    MALWARE = "malware"
    TOO_LARGE = "too_large"
    TOO_MANY_PAGES = "too_many_pages"
    TOO_MANY_PIXELS = "too_many_pixels"
    TOO_COMPLEX = "too_complex"
    TOO_MANY_OUTPUTS = "too_many_outputs"
    LANGUAGE_MISSING = "language_missing"
    SPLIT_OUT_OF_RANGE = "split_out_of_range"
    MALFORMED_RESULT = "malformed_result"
    PARENT_GONE = "parent_gone"
    REDACTION_INCOMPLETE = "redaction_incomplete"
    # Review
    LOW_CONFIDENCE = "low_confidence"
    NO_TEXT = "no_text"
    ALL_BLANK = "all_blank"
    UNREAD_CONTENT = "unread_content"
    DOUBTFUL_FIELD = "doubtful_field"
    REQUIRED_FIELD_EMPTY = "required_field_empty"
    FIELD_RULE_BROKEN = "field_rule_broken"
    FORM_PAGE_MISSING = "form_page_missing"
    UNEXPECTED_DOCUMENT_COUNT = "unexpected_document_count"
    NO_SEPARATOR = "no_separator"
    CONTENT_NOT_SHOWN = "content_not_shown"
    FAX_PAGES_MISSING = "fax_pages_missing"
    NO_DOCUMENT_START = "no_document_start"
    REQUIRED_FORM_MISSING = "required_form_missing"
    AMENDMENT = "amendment"
    REVIEW_ASKED = "review_asked"
    POLICY_REVIEW = "policy_review"
    SAMPLED = "sampled"
    REJECTED_BY_REVIEWER = "rejected_by_reviewer"
    CANCELLED_ON_REQUEST = "cancelled_on_request"
    # Faults
    LEASE_EXPIRED = "lease_expired"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    ENGINE_CRASHED = "engine_crashed"
    STORAGE_FAULT = "storage_fault"
    DISK_FULL = "disk_full"
    SCANNER_UNAVAILABLE = "scanner_unavailable"
    INTERNAL_ERROR = "internal_error"

    @property
    def retryable(self) -> bool:
        return self in _RETRYABLE

    @property
    def message(self) -> str:
        return _MESSAGES[self]


# For clients: a later release may add codes, which they then see as plain strings.
AnyReason = Annotated[Reason | str, Field(union_mode="left_to_right")]


class InputFault(Record):
    """What is wrong with one file of a merge."""

    # Counted from 0.
    input: int
    reason: Reason
    seems: Seems | None = None

    @property
    def message(self) -> str:
        return (self.seems or self.reason).message


class Failure(PapersealError):
    """Work stopped for a known reason. It carries no text, so it is safe to log and to send."""

    def __init__(
        self,
        reason: Reason,
        *,
        input_index: int | None = None,
        other_faults: tuple[InputFault, ...] = (),
        seems: Seems | None = None,
    ) -> None:
        super().__init__(reason.value)
        self.reason = reason
        self.input_index = input_index
        self.other_faults = other_faults
        self.seems = seems


_RETRYABLE = {
    Reason.BACKLOG_FULL,
    Reason.LEASE_EXPIRED,
    Reason.TIMEOUT,
    Reason.OUT_OF_MEMORY,
    Reason.ENGINE_CRASHED,
    Reason.STORAGE_FAULT,
    Reason.DISK_FULL,
    Reason.SCANNER_UNAVAILABLE,
    Reason.INTERNAL_ERROR,
    # The operator can install the language, and the job must then be able to go on.
    Reason.LANGUAGE_MISSING,
}

_MESSAGES = {
    Reason.REQUEST_TOO_LARGE: "The request is larger than the limit. Send the files as several jobs.",
    Reason.BAD_SIGNATURE: "The record is not signed by a key trusted for this tenant. Check the producer's key.",
    Reason.MEDIA_TYPE_NOT_ALLOWED: "This type of file is not allowed here. Send it as a PDF or another allowed type.",
    Reason.BACKLOG_FULL: "Too much of this tenant's work is waiting. Send the job again later.",
    Reason.MALFORMED_RECORD: "The record is not a valid submission. Encode it with the submission schema.",
    Reason.UNSUPPORTED_SCHEMA: "The record's schema is not known to this deployment. Use one from its schemas folder.",
    Reason.UNKNOWN_TENANT: "The tenant is not in the policy file. Ask the operator to add it.",
    Reason.INVALID_OPTIONS: "The job's options are not valid. Check the profile, languages and split plan.",
    Reason.INVALID_REFERENCE: "A reference is empty, over 256 characters, or not a plain name in the tenant's inbox.",
    Reason.REFERENCE_REQUIRED: "This tenant's policy needs your own reference on each job. Send one.",
    Reason.CONSENT_REQUIRED: "This tenant's policy needs consent to be declared. Declare it once it is given.",
    Reason.INPUT_COUNT: "A job takes from 1 to 200 files.",
    Reason.DOCUMENT_COUNT_MISMATCH: "The declared number of documents is not the number sent. Send the whole packet.",
    Reason.REVIEW_REQUIRED: "This tenant's policy does not let review be skipped. Send the job without that option.",
    Reason.IDEMPOTENCY_CONFLICT: "The idempotency key was used for another request. Use a new key.",
    Reason.OBJECT_MISSING: "A file that the job refers to is not in the store. Upload it, and submit with a new key.",
    Reason.CHECKSUM_MISMATCH: "A stored file does not have its declared size and SHA-256. Upload it again.",
    Reason.EMPTY_FILE: "The file is empty. Scan or save it again.",
    Reason.NOT_A_DOCUMENT: "The file is of no type that is taken, whatever its name says. Send it as a PDF.",
    Reason.ENCRYPTED: "The file is encrypted and needs a password. Save a copy without one and send that.",
    Reason.TRUNCATED: "The file is cut short, so pages may be missing. Download or scan it again.",
    Reason.INVALID_DOCUMENT: "The file is damaged and cannot be read in full. Export or scan it again.",
    Reason.UNSUPPORTED_CONTENT: "The file's content is in a form that only its own program shows. Print it to PDF.",
    Reason.MALWARE: "The malware scanner flagged the file. Do not open it; tell your security team.",
    Reason.TOO_LARGE: "The job's files are larger than the limit. Send them as several jobs.",
    Reason.TOO_MANY_PAGES: "The job has more pages than the limit. Send them as several jobs.",
    Reason.TOO_MANY_PIXELS: "A page has more pixels than the limit. Scan it at a lower resolution.",
    Reason.TOO_COMPLEX: "The file has too many parts, or nests them too deeply. Send the parts on their own.",
    Reason.TOO_MANY_OUTPUTS: "The split would make more documents than the limit. Send the pages as several jobs.",
    Reason.LANGUAGE_MISSING: "A worker lacks a language. Check its code, or install its Tesseract model and replay.",
    Reason.SPLIT_OUT_OF_RANGE: "The split names a page that the document does not have. Check the page ranges.",
    Reason.MALFORMED_RESULT: "A worker returned a result that is not well formed. Mend it, then replay or resend.",
    Reason.PARENT_GONE: "The content of the job from which this one was being made is erased or has expired.",
    Reason.REDACTION_INCOMPLETE: "A phrase could still be read in the copy. Cover it with a box, and redact again.",
    Reason.LOW_CONFIDENCE: "A page was hard to read, so a reviewer must check the text.",
    Reason.NO_TEXT: "No text was found, so a reviewer must look at the pages.",
    Reason.ALL_BLANK: "Every page is blank. The sheets may have been scanned on the wrong side.",
    Reason.UNREAD_CONTENT: "A page holds something that could not be read, so a reviewer must look at it.",
    Reason.DOUBTFUL_FIELD: "A field of a form was hard to read, so a reviewer must check its value.",
    Reason.REQUIRED_FIELD_EMPTY: "A required field of a form is empty, so a reviewer must look at it.",
    Reason.FIELD_RULE_BROKEN: "A field of a form breaks its rule, so a reviewer must check its value.",
    Reason.FORM_PAGE_MISSING: "A page of a form is missing, so a reviewer must say whether it may go out without it.",
    Reason.UNEXPECTED_DOCUMENT_COUNT: "The split did not give the expected number of documents. Check the separators.",
    Reason.NO_SEPARATOR: "No separator was found, so all the pages would go out as one document. Check that they are.",
    Reason.CONTENT_NOT_SHOWN: "Part of a file is not on its pages, so a reviewer must say whether it may go out so.",
    Reason.FAX_PAGES_MISSING: "A fax lacks pages that its own header counts. Ask its sender for them.",
    Reason.NO_DOCUMENT_START: "No page starts a document, so all would go out as one. Check that they are one.",
    Reason.REQUIRED_FORM_MISSING: "The packet lacks a form that this tenant's policy requires.",
    Reason.AMENDMENT: "This amends a published job, and supersedes it once it is approved.",
    Reason.REVIEW_ASKED: "Whoever sent the job asked for it to be reviewed.",
    Reason.POLICY_REVIEW: "This tenant's policy has every job reviewed.",
    Reason.SAMPLED: "The job was drawn as a sample for review.",
    Reason.REJECTED_BY_REVIEWER: "A reviewer rejected the job.",
    Reason.CANCELLED_ON_REQUEST: "The job was cancelled on request.",
    Reason.LEASE_EXPIRED: "A worker stopped answering. Check that the workers run, then replay the job.",
    Reason.TIMEOUT: "A step ran past its deadline. Raise task_deadline_s in the policy, then replay the job.",
    Reason.OUT_OF_MEMORY: "A step ran out of memory. Raise PAPERSEAL_CHILD_MEMORY_MB, restart, then replay the job.",
    Reason.ENGINE_CRASHED: "The parser or the OCR engine crashed. Replay the job; if it recurs, scan the file again.",
    Reason.STORAGE_FAULT: "The object store did not answer. Check it, then replay the job.",
    Reason.DISK_FULL: "A disk is full. Free some space, then replay the job.",
    Reason.SCANNER_UNAVAILABLE: "The malware scanner did not scan the file. Check clamd, then replay the job.",
    Reason.INTERNAL_ERROR: "A service failed unexpectedly. See its log, then replay the job.",
}
