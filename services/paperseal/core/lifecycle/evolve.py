"""Which events are legal in which state, and what each one changes. The ledger, the views and the audit share it."""

from dataclasses import replace
from typing import assert_never

from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.job import Attempt, Job, State
from paperseal.core.plan import accounts_for_every_page
from paperseal.core.reasons import Reason
from paperseal.errors import PapersealError


class BrokenHistory(PapersealError):
    """An event does not follow from those before it."""


def is_legal(job: Job, change: ev.Change, lease: ev.Lease | None, actor: str) -> bool:
    holder = lease is not None and job.is_leased_to(lease)
    match change:
        case ev.Received() | ev.AccessesLogged():
            return False
        case ev.Leased():
            attempt = job.attempt_at(lease) if lease else None
            return attempt is not None and attempt.claim is None
        case ev.Accepted():
            counts = [change.pages_per_task, *(document.pages for document in change.documents)]
            if not (
                holder and job.stage == "admission" and len(change.documents) == len(job.inputs) and min(counts) > 0
            ):
                return False
            tasks = -(-sum(document.pages for document in change.documents) // change.pages_per_task)
            return len(change.inherited) == (tasks if job.relation == "amends" else 0)
        case ev.PagesRead():
            whole = lease is not None and len(change.page_engines) == len(job.task_pages(lease.task))
            return holder and job.stage == "processing" and whole and max(change.page_engines) < len(change.engines)
        case ev.Validated() | ev.ReviewRequested():
            return holder and job.stage == "validation" and accounts_for_every_page(change.plan, job.page_counts)
        case ev.OutputStored():
            return holder and job.stage == "publication"
        case ev.RetryScheduled() | ev.DeadLettered():
            return holder
        case ev.Rejected():
            return holder or (lease is None and job.events == 1)
        case ev.Approved():
            waiting = job.state is State.NEEDS_REVIEW and change.draft_sha256 == job.draft_sha256
            whole = change.plan is None or accounts_for_every_page(change.plan, job.page_counts)
            return waiting and whole and actor != job.sender
        case ev.Declined():
            return job.state is State.NEEDS_REVIEW and change.draft_sha256 == job.draft_sha256
        case ev.Sealed():
            return job.ready_to_seal
        case ev.Published():
            return job.sealed_events is not None and job.state is State.VALIDATED
        case ev.Closed():
            return job.state in (State.REJECTED, State.CANCELLED) and job.manifest_sha256 is None
        case ev.Replayed():
            return job.state is State.DEAD_LETTERED
        case ev.Cancelled():
            return job.sealed_events is None
        case ev.Held():
            # Also when it is held already: only a new event can show that no release has slipped in between.
            return not job.erased
        case ev.Released():
            return job.held
        case ev.Erased():
            return job.sealed_events is not None and not job.held and not job.erased
        case ev.Expired():
            return job.manifest_sha256 is not None and job.has(change.content) and not job.held
        case _:
            assert_never(change)


def evolve(job: Job | None, event: ev.Event, event_hash: str) -> Job:
    expected = (job.events, job.last_hash) if job else (0, None)
    if event.job_seq != expected[0]:
        raise BrokenHistory(f"event {expected[0]} should come next, but event {event.job_seq} does")
    if event.previous != expected[1]:
        raise BrokenHistory(f"event {event.job_seq} does not chain to the one before it")
    if job is None:
        return _begun(event, event_hash)
    if (event.tenant, event.job, event.inputs) != (job.tenant, job.id, job.inputs):
        raise BrokenHistory(f"event {event.job_seq} belongs to another job")
    if not is_legal(job, event.body, event.lease, event.actor):
        raise BrokenHistory(f"event {event.job_seq}, {event.kind}, is not legal in state {job.state}")
    return _changed(replace(job, events=event.job_seq + 1, last_hash=event_hash, updated_ms=event.time_ms), event)


def _begun(event: ev.Event, event_hash: str) -> Job:
    if not isinstance(event.body, ev.Received):
        raise BrokenHistory(f"the job begins with {event.kind}")
    return Job(
        tenant=event.tenant,
        id=event.job,
        inputs=event.inputs,
        submitter=event.actor,
        request=event.body,
        events=1,
        last_hash=event_hash,
        updated_ms=event.time_ms,
        todo=_tasks(1),
    )


def _changed(job: Job, event: ev.Event) -> Job:
    """`job` already counts the event."""
    task = event.lease.task if event.lease else 0
    match change := event.body:
        case ev.Leased():
            assert event.lease
            attempt = replace(job.todo[task], claim=event.lease.claim, leased_ms=event.time_ms)
            state = State.PROCESSING if job.state is State.ACCEPTED else job.state
            return replace(job, todo=job.todo | {task: attempt}, state=state)
        case ev.Accepted():
            job = replace(job, documents=change.documents, pages_per_task=change.pages_per_task)
            if change.inherited:
                job = replace(job, results=dict(enumerate(change.inherited)), pages_done=job.pages)
                return replace(job, state=State.ACCEPTED, stage="validation", todo=_tasks(1))
            tasks = -(-job.pages // job.pages_per_task)
            return replace(job, state=State.ACCEPTED, stage="processing", todo=_tasks(tasks))
        case ev.PagesRead():
            results, done = job.results | {task: change.result_sha256}, job.pages_done + len(job.task_pages(task))
            job = replace(job, results=results, pages_done=done, todo=_without(job.todo, task))
            return job if job.todo else replace(job, stage="validation", todo=_tasks(1))
        case ev.Validated():
            return _publishing(replace(job, plan=change.plan))
        case ev.ReviewRequested():
            job = replace(job, plan=change.plan, previews_sha256=change.previews_sha256)
            job = replace(job, draft_sha256=change.draft_sha256)
            return replace(job, state=State.NEEDS_REVIEW, reason=change.reason, stage=None, todo={})
        case ev.Approved():
            job = replace(job, reviewer=event.actor, reviewed_ms=event.time_ms, approval=change)
            return _publishing(replace(job, plan=change.plan or job.plan))
        case ev.Declined():
            job = replace(job, reviewer=event.actor, reviewed_ms=event.time_ms, note_sha256=change.note_sha256)
            return _sealed(replace(job, state=State.REJECTED, reason=Reason.REJECTED_BY_REVIEWER))
        case ev.OutputStored():
            todo = _without(job.todo, task)
            return replace(
                job, outputs=job.outputs | {task: change.files}, todo=todo, stage=job.stage if todo else None
            )
        case ev.Sealed():
            return _sealed(job)
        case ev.Published():
            return replace(job, state=State.PUBLISHED, manifest_sha256=change.signature.manifest_sha256)
        case ev.Closed():
            return replace(job, manifest_sha256=change.signature.manifest_sha256)
        case ev.RetryScheduled():
            failed = job.todo[task]
            attempt = Attempt(
                number=failed.number + 1,
                failures=failed.failures + 1,
                not_before_ms=change.not_before_ms,
                last_failure=change.reason,
            )
            return replace(job, todo=job.todo | {task: attempt})
        case ev.Rejected():
            job = replace(job, faulty_input=change.input, other_faults=change.other_faults, seems=change.seems)
            if job.relation == "redacts" and job.stage == "processing":
                job = replace(job, faulty_page=job.task_pages(task).start)
            return _sealed(replace(job, state=State.REJECTED, reason=change.reason))
        case ev.DeadLettered():
            # Every attempt gets a new number, which shuts out the workers that still hold the old ones.
            todo = {each: Attempt(number=attempt.number + 1) for each, attempt in job.todo.items()}
            return replace(job, state=State.DEAD_LETTERED, reason=change.reason, resumes_as=job.state, todo=todo)
        case ev.Replayed():
            assert job.resumes_as
            job = replace(job, state=job.resumes_as, reason=None, resumes_as=None)
            job = replace(job, task_deadline_s=change.task_deadline_s or job.task_deadline_s)
            return replace(job, replays=job.replays + 1, requests_from=job.events)
        case ev.Cancelled():
            return _sealed(replace(job, state=State.CANCELLED, reason=Reason.CANCELLED_ON_REQUEST))
        case ev.Held() | ev.Released():
            return replace(job, held=isinstance(change, ev.Held), requests_from=job.events)
        case ev.Erased():
            return replace(job, erased=True)
        case ev.Expired():
            return replace(job, expired=(*job.expired, change.content))
        case ev.Received() | ev.AccessesLogged():
            raise AssertionError("never legal for a job that exists")
        case _:
            assert_never(change)


def _tasks(count: int) -> dict[int, Attempt]:
    return dict.fromkeys(range(count), Attempt())


def _without(todo: dict[int, Attempt], task: int) -> dict[int, Attempt]:
    rest = todo.copy()
    del rest[task]
    return rest


def _publishing(job: Job) -> Job:
    assert job.plan
    return replace(job, state=State.VALIDATED, reason=None, stage="publication", todo=_tasks(len(job.plan.outputs)))


def _sealed(job: Job) -> Job:
    return replace(job, stage=None, todo={}, sealed_events=job.events, sealed_ms=job.updated_ms)
