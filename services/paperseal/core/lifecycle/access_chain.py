"""The events that bind the access log into a tenant's log. They belong to no job, and chain as a job's events do."""

from paperseal.core.lifecycle.events import Event
from paperseal.core.lifecycle.evolve import BrokenHistory
from paperseal.core.record import Record

# What these events have for a job's id.
NO_JOB = "0" * 32


class AccessChain(Record):
    batches: int = 0
    last_hash: str | None = None

    def after(self, event: Event, event_hash: str) -> "AccessChain":
        if (event.job, event.job_seq, event.previous) != (NO_JOB, self.batches, self.last_hash):
            raise BrokenHistory(f"batch {event.job_seq} of the access log does not chain to the one before it")
        return AccessChain(batches=self.batches + 1, last_hash=event_hash)
