"""Where a job's time went, worked out from its events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, get_args

from paperseal.core.lifecycle import events as ev
from paperseal.core.policy import Budgets
from paperseal.core.record import JobId, Record, TenantId

SegmentName = Literal[
    "admission", "queue_wait", "processing", "validation", "review", "publication", "delivery", "dead_letter"
]
SEGMENT_NAMES: tuple[SegmentName, ...] = get_args(SegmentName)
# These have no budget, and are no part of the machine's time.
WAITS_FOR_A_PERSON: tuple[SegmentName, ...] = ("review", "dead_letter")


class Segment(Record):
    name: SegmentName
    start_ms: int
    duration_ms: int
    budget_ms: int | None
    finished: bool = True

    @property
    def over_budget(self) -> bool:
        return self.budget_ms is not None and self.duration_ms > self.budget_ms


class Timing(Record):
    """The record on `telemetry`: one for each published job."""

    tenant: TenantId
    job: JobId
    pages: int
    published_ms: int
    segments: tuple[Segment, ...]


def segment(name: SegmentName, start_ms: int, end_ms: int, budgets: Budgets, *, finished: bool = True) -> Segment:
    budget = None if name in WAITS_FOR_A_PERSON else getattr(budgets, f"{name}_ms")
    duration = max(0, end_ms - start_ms)
    return Segment(name=name, start_ms=start_ms, duration_ms=duration, budget_ms=budget, finished=finished)


def segments_of(events: Iterable[ev.Event], *, now_ms: int) -> list[Segment]:
    """Together they cover the time from the submission to the job's end, or to now.

    A segment that was interrupted, as by a dead letter, is listed once, with the sum of its parts.
    """
    history = list(events)
    if not history or not isinstance(request := history[0].body, ev.Received):
        return []
    turns: list[tuple[SegmentName | None, int]] = [("admission", request.submitted_ms), *_turns(history)]
    starts: dict[SegmentName, int] = {}
    spent: Counter[SegmentName] = Counter()
    for (name, start), (_, end) in pairwise([*turns, (None, now_ms)]):
        if name:
            starts.setdefault(name, start)
            spent[name] += max(0, end - start)
    budgets, ongoing = request.policy.value.budgets, turns[-1][0]
    return [
        segment(name, start, start + spent[name], budgets, finished=name != ongoing) for name, start in starts.items()
    ]


def _turns(events: Iterable[ev.Event]) -> Iterator[tuple[SegmentName | None, int]]:
    """The segment that the job enters at each turn, and when. None is its end."""
    working: SegmentName = "admission"
    for event in events:
        match event.body:
            case ev.Accepted() as accepted:
                working = "validation" if accepted.inherited else "queue_wait"
                unread = sum(document.pages for document in accepted.documents)
            case ev.Leased() if working == "queue_wait":
                working = "processing"
            case ev.PagesRead() as read:
                unread -= len(read.page_engines)
                working = "processing" if unread else "validation"
            case ev.ReviewRequested():
                working = "review"
            case ev.Validated() | ev.Approved():
                working = "publication"
            case ev.DeadLettered():
                yield "dead_letter", event.time_ms
                continue
            case ev.Replayed():
                pass
            case ev.Published() | ev.Rejected() | ev.Declined() | ev.Cancelled():
                yield None, event.time_ms
                return
            case _:
                continue
        yield working, event.time_ms
