"""Everything that can happen to a job. These records are signed and kept, so a change here is a new format."""

from typing import Annotated, Literal

from pydantic import Field

from paperseal.core.forms.definition import FormName
from paperseal.core.lifecycle.parent import Parent
from paperseal.core.media import Seems
from paperseal.core.outputs import Form
from paperseal.core.pages import Engine
from paperseal.core.plan import Plan, Run, TurnedPage
from paperseal.core.reasons import InputFault, Reason
from paperseal.core.record import Actor, Body, Digest, JobId, Record, Tagged, TenantId
from paperseal.core.signed_settings import SignedOptions, SignedPolicy

# Unix time, up to the year 9000 or so.
Millis = Annotated[int, Field(ge=0, le=222 * 10**12)]
Stage = Literal["admission", "processing", "validation", "publication"]
Content = Literal["originals", "results", "outputs"]


class Lease(Record):
    """One worker's hold on one attempt at one task."""

    stage: Stage
    task: int
    attempt: int
    claim: JobId


class Received(Body):
    kind = "received"
    channel: Literal["http", "kafka"]
    submitted_ms: Millis
    request_sha256: Digest
    # Of the stored submission.
    envelope_sha256: Digest
    details_sha256: Digest | None
    reference_sha256: Digest | None
    sizes_bytes: tuple[int, ...]
    consent: bool
    options: SignedOptions
    policy: SignedPolicy
    # The id of the key with which an upstream producer signed the submission. None over HTTP, and in format 1.
    upstream_key: Digest | None = None
    # Of the names and versions of the forms that were in force. None if there were none.
    forms_sha256: Digest | None = None
    parent: Parent | None = None

    def require_known_settings(self) -> None:
        """Raises TooNew. A service calls it before it acts, so that it never ignores what a job asked for."""
        _ = self.options.value, self.policy.value


class Leased(Body):
    kind = "leased"


class Layout(Record):
    """The pages that admission made of an input that has none of its own. Both files are kept with the originals."""

    sha256: Digest
    size_bytes: int
    # Of the list of the input's parts that the pages do not show. None if they show all.
    omissions_sha256: Digest | None


class Document(Record):
    media_type: str
    pages: int
    signed: bool
    # The scanner's name and signature version; None if no scan ran.
    malware_scanner: str | None
    layout: Layout | None = None

    @property
    def keeps_original(self) -> bool:
        """Whether the input is published beside its pages, which cannot stand for it."""
        return self.signed or self.layout is not None


class Accepted(Body):
    kind = "accepted"
    documents: tuple[Document, ...]
    pages_per_task: int
    # An amendment reads nothing. These are the results that it took from its parent, in the order of their pages.
    inherited: tuple[Digest, ...] = ()


class PagesRead(Body):
    kind = "pages_read"
    result_sha256: Digest
    engines: tuple[Engine, ...]
    # For each page of the task, its engine's place in `engines`; -1 if no OCR ran.
    page_engines: tuple[int, ...]


class Doubts(Record):
    """Counts over the pages that go out."""

    words: int
    # Places where ink gave no text.
    regions: int


class Validated(Body):
    kind = "validated"
    plan: Plan
    lowest_confidence: int
    # Doubtful pages that go out unseen, because the caller asked for that and the policy allows it.
    unreviewed: tuple[Run, ...]
    # None in format 1.
    doubts: Doubts | None = None


class ReviewRequested(Body):
    kind = "review_requested"
    reason: Reason
    plan: Plan
    lowest_confidence: int
    doubtful: tuple[Run, ...]
    # Of the stored list of the pages' pictures.
    previews_sha256: Digest
    # Covers the inputs, every page's result and picture, and the plan: all that a reviewer is shown.
    draft_sha256: Digest
    doubts: Doubts | None = None


class Corrected(Record):
    """Counts of a reviewer's corrections."""

    words_replaced: int
    words_removed: int
    texts_added: int
    fields: int


class Approved(Body):
    kind = "approved"
    draft_sha256: Digest
    corrections_sha256: Digest | None
    # None without corrections, and in format 1.
    corrected: Corrected | None = None
    # The reviewer's, in place of the draft's.
    plan: Plan | None = None
    turned: tuple[TurnedPage, ...] = ()


class Declined(Body):
    kind = "declined"
    draft_sha256: Digest
    note_sha256: Digest | None


class FormVersion(Record):
    name: FormName
    version: Digest


class OutputFile(Record):
    form: Form
    name: str
    sha256: Digest
    size_bytes: int
    # For a file of fields, the registered forms of which it has copies.
    forms: tuple[FormVersion, ...] = ()


class OutputStored(Body):
    kind = "output_stored"
    files: tuple[OutputFile, ...]


class Sealed(Body):
    kind = "sealed"


class ManifestSignature(Record):
    manifest_sha256: Digest
    keyid: Digest
    sig: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{85}[AQgw]==$")]


class Published(Body):
    kind = "published"
    signature: ManifestSignature


class Closed(Body):
    """The manifest of a rejected or cancelled job is signed."""

    kind = "closed"
    signature: ManifestSignature


class RetryScheduled(Body):
    kind = "retry_scheduled"
    reason: Reason
    not_before_ms: int


class Rejected(Body):
    kind = "rejected"
    reason: Reason
    input: int | None = None
    # The files after `input` that are at fault too.
    other_faults: tuple[InputFault, ...] = ()
    # What the first file at fault seems to be.
    seems: Seems | None = None


class DeadLettered(Body):
    kind = "dead_lettered"
    reason: Reason


class Replayed(Body):
    kind = "replayed"
    # The policy's at the time of the replay, which holds from here on. None in format 1.
    task_deadline_s: Annotated[int, Field(gt=0, le=86_400)] | None = None


class Cancelled(Body):
    kind = "cancelled"


class Held(Body):
    kind = "held"


class Released(Body):
    kind = "released"


class Erased(Body):
    kind = "erased"


class Expired(Body):
    kind = "expired"
    content: Content


class AccessesLogged(Body):
    """A batch of the tenant's access log, all of one day in UTC. It belongs to no job."""

    kind = "accesses_logged"
    day: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]
    entries: Annotated[int, Field(gt=0, lt=2**31)]
    batch_sha256: Digest


TaskResult = Accepted | PagesRead | Validated | ReviewRequested | OutputStored
Change = (
    Received
    | Leased
    | TaskResult
    | Approved
    | Declined
    | Sealed
    | Published
    | Closed
    | RetryScheduled
    | Rejected
    | DeadLettered
    | Replayed
    | Cancelled
    | Held
    | Released
    | Erased
    | Expired
    | AccessesLogged
)


class Event(Tagged):
    tenant: TenantId
    job: JobId
    inputs: tuple[Digest, ...]
    kind: str = ""
    actor: Actor
    time_ms: Millis
    job_seq: int
    previous: Digest | None
    tenant_seq: int
    command_offset: int
    lease: Lease | None
    body: Change


class SignedEvent(Record):
    """A record on `evidence`. The signature is DSSE over the RFC 8785 JSON of `event`."""

    event: Event
    keyid: Digest
    sig: str


class Marker(Record):
    """A ledger commits one to `evidence` when it takes a partition over. It is no part of any job's history."""

    nonce: JobId
    partitions: int
    commands_topic_id: str
