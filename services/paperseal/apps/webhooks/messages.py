"""Which events a receiver hears of."""

from collections.abc import Callable
from datetime import UTC, datetime

from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.status.left_out import left_out_of
from paperseal.evidence.entries import Entry
from paperseal.infra.webhooks.deliveries import Delivery, Message, Subject


def delivery_for(entry: Entry, find_job: Callable[[str], Job | None]) -> Delivery | None:
    """A job's end is announced once its manifest is signed, so that the receiver can fetch it at once."""
    event = entry.event
    if not isinstance(event.body, ev.Published | ev.ReviewRequested | ev.DeadLettered | ev.Closed):
        return None
    job = find_job(event.job)
    assert job, "an event is committed together with its job"
    # The job may have moved on since an event that is not its last word.
    state, reason = job.state, job.reason
    match event.body:
        case ev.ReviewRequested(reason=reason):
            state = State.NEEDS_REVIEW
        case ev.DeadLettered(reason=reason):
            state = State.DEAD_LETTERED
    time = datetime.fromtimestamp(event.time_ms / 1000, UTC)
    about = Subject(
        tenant=event.tenant,
        job_id=event.job,
        state=state,
        reason=reason,
        status_url=f"/v1/jobs/{event.job}",
        left_out=left_out_of(job.plan),
    )
    if parent := job.request.parent:
        superseded = job.supersedes if state is State.PUBLISHED else None
        about = about.model_copy(update={parent.relation: parent.job, "supersedes": superseded})
    message = Message(type=f"job.{state}", timestamp=time, data=about)
    return Delivery(number=event.tenant_seq, id=f"msg_{entry.hash[:32]}", message=message, due=time)
