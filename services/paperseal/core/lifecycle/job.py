"""A job's state, which is a fold of its events."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from pydantic import ConfigDict, TypeAdapter, ValidationError

from paperseal.core.lifecycle.events import Approved, Content, Document, Lease, OutputFile, Received, Stage
from paperseal.core.lifecycle.parent import Relation
from paperseal.core.media import Seems
from paperseal.core.options import Options
from paperseal.core.plan import Plan
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import InputFault, Reason
from paperseal.errors import TooNew


class State(StrEnum):
    RECEIVED = "received"
    ACCEPTED = "accepted"
    PROCESSING = "processing"
    NEEDS_REVIEW = "needs_review"
    VALIDATED = "validated"
    PUBLISHED = "published"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    DEAD_LETTERED = "dead_lettered"


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """The current try at a task."""

    number: int = 1
    failures: int = 0
    not_before_ms: int = 0
    last_failure: Reason | None = None
    claim: str | None = None
    leased_ms: int = 0


@dataclass(frozen=True, kw_only=True)
class Job:
    """A dataclass, so that mypy checks each field that `replace` changes."""

    __pydantic_config__ = ConfigDict(extra="forbid", hide_input_in_errors=True)

    tenant: str
    id: str
    inputs: tuple[str, ...]
    submitter: str
    request: Received

    events: int
    last_hash: str
    updated_ms: int

    state: State = State.RECEIVED
    reason: Reason | None = None
    faulty_input: int | None = None
    other_faults: tuple[InputFault, ...] = ()
    # What the first file at fault seems to be.
    seems: Seems | None = None
    # Of a rejected redaction, the position of the page at fault.
    faulty_page: int | None = None
    stage: Stage | None = "admission"
    # The stage's unfinished tasks, in order.
    todo: dict[int, Attempt]
    # The state to which a dead-lettered job returns.
    resumes_as: State | None = None
    replays: int = 0
    # Set by a replay, in place of the policy's.
    task_deadline_s: int | None = None

    documents: tuple[Document, ...] = ()
    pages_per_task: int = 1
    pages_done: int = 0
    results: dict[int, str] = field(default_factory=dict)
    plan: Plan | None = None
    previews_sha256: str | None = None
    draft_sha256: str | None = None
    reviewer: str | None = None
    reviewed_ms: int | None = None
    approval: Approved | None = None
    note_sha256: str | None = None
    outputs: dict[int, tuple[OutputFile, ...]] = field(default_factory=dict)

    # How many events the manifest covers; None while the outcome is open.
    sealed_events: int | None = None
    sealed_ms: int | None = None
    manifest_sha256: str | None = None

    # A replay, hold or release that was asked for before the job had this many events is out of date.
    requests_from: int = 0
    held: bool = False
    erased: bool = False
    expired: tuple[Content, ...] = ()

    @staticmethod
    def from_json(data: str) -> "Job":
        try:
            return _adapter().validate_json(data)
        except ValidationError:
            raise TooNew("A job's stored state") from None

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    @property
    def options(self) -> Options:
        return self.request.options.value

    @property
    def policy(self) -> TenantPolicy:
        return self.request.policy.value

    @property
    def originals(self) -> list[str]:
        """The digests of the inputs, and of what admission made of them."""
        layouts = [document.layout for document in self.documents if document.layout]
        made = (each for layout in layouts for each in (layout.sha256, layout.omissions_sha256) if each)
        return [*self.inputs, *made]

    @property
    def page_counts(self) -> list[int]:
        return [document.pages for document in self.documents]

    @property
    def pages(self) -> int:
        return sum(self.page_counts)

    @property
    def active(self) -> bool:
        """Whether it wants a worker. One that waits for a person does not."""
        return self.stage is not None and self.state is not State.DEAD_LETTERED

    @property
    def settled(self) -> bool:
        """Whether nothing more will happen unless a person acts."""
        return self.manifest_sha256 is not None or self.state in (State.NEEDS_REVIEW, State.DEAD_LETTERED)

    @property
    def ready_to_seal(self) -> bool:
        return self.state is State.VALIDATED and not self.todo and self.sealed_events is None

    @property
    def published_files(self) -> list[OutputFile]:
        return [file for _, files in sorted(self.outputs.items()) for file in files if self.state is State.PUBLISHED]

    @property
    def relation(self) -> Relation | None:
        return self.request.parent.relation if self.request.parent else None

    @property
    def supersedes(self) -> str | None:
        """The job that this one replaces, once it is a published amendment."""
        parent = self.request.parent
        return parent.job if parent and parent.relation == "amends" and self.state is State.PUBLISHED else None

    @property
    def sender(self) -> str:
        """Who sent the documents, and so cannot approve them. Whoever opens an amendment sends none."""
        return (self.request.parent and self.request.parent.submitter) or self.submitter

    def has(self, content: Content) -> bool:
        return not self.erased and content not in self.expired

    def task_pages(self, task: int) -> range:
        """A processing task's positions among all the job's pages."""
        start = task * self.pages_per_task
        return range(start, min(start + self.pages_per_task, self.pages))

    def attempt_at(self, lease: Lease) -> Attempt | None:
        attempt = self.todo.get(lease.task) if self.active and lease.stage == self.stage else None
        return attempt if attempt and attempt.number == lease.attempt else None

    def is_leased_to(self, lease: Lease) -> bool:
        attempt = self.attempt_at(lease)
        return attempt is not None and attempt.claim == lease.claim


@cache
def _adapter() -> TypeAdapter[Job]:
    return TypeAdapter(Job)
