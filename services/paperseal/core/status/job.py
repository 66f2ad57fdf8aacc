"""A job as clients see it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints

from paperseal.core.lifecycle.events import Content, OutputFile
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.parent import Parent, Relation
from paperseal.core.options import Options
from paperseal.core.reasons import AnyReason, InputFault
from paperseal.core.record import Sent
from paperseal.core.status.left_out import LeftOut, left_out_of
from paperseal.core.status.timeline import Segment


class OutputStatus(BaseModel):
    number: int
    state: Literal["pending", "complete"]
    pages: int
    files: tuple[OutputFile, ...]


class Fault(BaseModel):
    # Counted from 0.
    input: int
    reason: AnyReason
    message: str


class Child(BaseModel):
    """A job that was made from this one."""

    job_id: str
    relation: Relation
    state: State
    erased: bool

    @classmethod
    def of(cls, job: Job) -> Self:
        assert job.relation
        return cls(job_id=job.id, relation=job.relation, state=job.state, erased=job.erased)


class JobStatus(BaseModel):
    job_id: str
    status_url: str
    state: State = State.RECEIVED
    reason: AnyReason | None = None
    message: str | None = None
    # Nothing more will happen unless a person acts.
    settled: bool = False
    # Every input that a rejection is about, and the first of them.
    faults: tuple[Fault, ...] = ()
    faulty_input: int | None = None
    submitter: str | None = None
    # The id of the key that signed it, if it came on `intake`.
    upstream_key: str | None = None
    submitted: datetime | None = None
    updated: datetime | None = None
    options: Options | None = None
    inputs: tuple[str, ...] = ()
    pages: int | None = None
    pages_done: int = 0
    events: int = 0
    replays: int = 0
    outputs: tuple[OutputStatus, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    draft_sha256: str | None = None
    # Who approved or rejected the draft, and when.
    reviewer: str | None = None
    reviewed: datetime | None = None
    manifest_sha256: str | None = None
    held: bool = False
    erased: bool = False
    expired: tuple[Content, ...] = ()
    # The job that this one amends or redacts, and those that were made from this one.
    parent: Parent | None = None
    children: tuple[Child, ...] = ()
    # The published amendment that replaces this job.
    superseded_by: str | None = None

    @classmethod
    def promised(cls, job_id: str) -> Self:
        """For a job that the broker has, but that the views have yet to hear of."""
        return cls(job_id=job_id, status_url=f"/v1/jobs/{job_id}")

    @classmethod
    def of(cls, job: Job, children: Sequence[Job] = ()) -> Self:
        outputs = (
            OutputStatus(
                number=index + 1,
                state="complete" if index in job.outputs else "pending",
                pages=sum(run.count for run in planned.runs),
                files=job.outputs.get(index, ()),
            )
            for index, planned in enumerate(job.plan.outputs if job.plan else ())
        )
        return cls(
            job_id=job.id,
            status_url=f"/v1/jobs/{job.id}",
            state=job.state,
            reason=job.reason,
            message=_message_of(job),
            settled=job.settled,
            faults=_faults_of(job),
            faulty_input=job.faulty_input,
            submitter=job.submitter,
            upstream_key=job.request.upstream_key,
            submitted=datetime.fromtimestamp(job.request.submitted_ms / 1000, UTC),
            updated=datetime.fromtimestamp(job.updated_ms / 1000, UTC),
            options=job.options,
            inputs=job.inputs,
            pages=job.pages or None,
            pages_done=job.pages_done,
            events=job.events,
            replays=job.replays,
            outputs=tuple(outputs),
            left_out=left_out_of(job.plan),
            draft_sha256=job.draft_sha256,
            reviewer=job.reviewer,
            reviewed=datetime.fromtimestamp(job.reviewed_ms / 1000, UTC) if job.reviewed_ms else None,
            manifest_sha256=job.manifest_sha256,
            held=job.held,
            erased=job.erased,
            expired=job.expired,
            parent=job.request.parent,
            children=tuple(map(Child.of, children)),
            superseded_by=next((each.id for each in reversed(children) if each.supersedes), None),
        )


def _message_of(job: Job) -> str | None:
    where = "" if job.faulty_page is None else f"Page {job.faulty_page + 1}: "
    return where + (job.seems or job.reason).message if job.reason else None


def _faults_of(job: Job) -> tuple[Fault, ...]:
    if job.reason is None or job.faulty_input is None:
        return ()
    found = (InputFault(input=job.faulty_input, reason=job.reason, seems=job.seems), *job.other_faults)
    return tuple(Fault(input=each.input, reason=each.reason, message=each.message) for each in found)


class Submitted(JobStatus):
    """The answer to a submission."""

    # The request repeats an earlier one, so this is that job and no new one was made.
    sent_before: bool = False


class JobPage(BaseModel):
    jobs: list[JobStatus]
    # Pass it as `after` to get the next page.
    next: int | None


class JobSearch(Sent):
    # Sent in a body, because it may be a person's name and proxies log addresses.
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
    state: State | None = None
    after: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50


class FailedAttempt(BaseModel):
    time: datetime
    stage: str
    task: int
    attempt: int
    reason: AnyReason


class Explanation(BaseModel):
    job_id: str
    state: State
    segments: list[Segment]
    failed_attempts: list[FailedAttempt]
    waiting_for: str | None
