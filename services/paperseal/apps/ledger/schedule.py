"""Which tasks go out next. The backlog waits here, where the order can be chosen, and not in a partition.

Tenants take turns by stride scheduling: the one that has been served least goes next. Within a tenant, jobs take
turns of a few pages each, so a small job finishes in one turn and never waits for the whole of a large one.
"""

import heapq
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from paperseal.apps.ledger.leases import SILENCE_MS
from paperseal.core.lifecycle.events import Stage
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.tasks import SPARE_TASKS, STUCK_S

PAGES_PER_TURN = 4
# A tenant with a large backlog is in no hurry. Beside one without, it still gets one page in ten.
BULK_COST = 9
# Of the places. Past this the cores are busy, so a page that goes out of turn holds up the tenant whose turn it is.
_ROOMY_BELOW = 0.7


@dataclass
class DispatchedTask:
    """A task that has been sent and is not finished."""

    job: Job
    task: int
    attempt: int
    first_sent_ms: int
    sent_ms: int
    # Its place among the partitions over which its tenant is spread.
    lane: int


@dataclass
class _Queue:
    # Jobs in turn, and the pages that each has had in this turn.
    jobs: OrderedDict[str, int] = field(default_factory=OrderedDict)
    served: int = 0


class Schedule:
    """One stage's tasks, for all the partitions that this ledger owns."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._jobs: dict[str, Job] = {}
        self._queues: dict[str, _Queue] = {}
        self._retries: list[tuple[int, str]] = []
        self._served = 0
        self._now_ms = 0
        self.dispatched: dict[tuple[str, int], DispatchedTask] = {}

    @property
    def has_queue(self) -> bool:
        """After `due`: whether it stopped at a limit."""
        return any(queue.jobs for queue in self._queues.values())

    def adopt(self, job: Job, now_ms: int) -> None:
        """For a job that a predecessor scheduled: its leased tasks count against the limits."""
        for task, attempt in job.todo.items() if job.stage == self._stage else ():
            if attempt.claim:
                self.dispatched[job.id, task] = DispatchedTask(job, task, attempt.number, now_ms, now_ms, lane=0)
                self._now_ms = max(self._now_ms, now_ms)
        self.observe(job)

    def observe(self, job: Job) -> None:
        here = job.active and job.stage == self._stage
        if not here and job.id not in self._jobs:
            return
        for key, sent in [each for each in self.dispatched.items() if each[0][0] == job.id]:
            if here and sent.task in job.todo and job.todo[sent.task].number == sent.attempt:
                sent.job = job
            else:
                del self.dispatched[key]
        if here:
            self._jobs[job.id] = job
            self._enqueue(job)
        else:
            del self._jobs[job.id]

    def forget(self, tenants: Callable[[str], bool]) -> None:
        self._jobs = {job.id: job for job in self._jobs.values() if not tenants(job.tenant)}
        self.dispatched = {key: sent for key, sent in self.dispatched.items() if not tenants(sent.job.tenant)}

    def due(
        self, now_ms: int, *, limit: int, tenant_limit: Callable[[Job], int], is_bulk: Callable[[Job], bool]
    ) -> Iterator[DispatchedTask]:
        """New tasks, up to the limits, and those that no worker has claimed for a lease's length."""
        self._set_clock(now_ms)
        for sent in self.dispatched.values():
            if sent.job.todo[sent.task].claim is None and now_ms - sent.sent_ms > sent.job.policy.lease_s * 1000:
                sent.sent_ms = now_ms
                yield sent
        while self._retries and self._retries[0][0] <= now_ms:
            if job := self._jobs.get(heapq.heappop(self._retries)[1]):
                self._enqueue(job)
        while choice := self._choose(limit, tenant_limit, is_bulk) or self._choose_spare(limit):
            job, task = choice
            self._charge(job, task, BULK_COST if is_bulk(job) else 1)
            taken = {sent.lane for sent in self.dispatched.values() if sent.job.tenant == job.tenant}
            lane = min(set(range(len(taken) + 1)) - taken)
            self.dispatched[job.id, task] = DispatchedTask(job, task, job.todo[task].number, now_ms, now_ms, lane)
            yield self.dispatched[job.id, task]

    def _set_clock(self, now_ms: int) -> None:
        if now_ms < self._now_ms - SILENCE_MS:
            for sent in self.dispatched.values():
                sent.first_sent_ms = sent.sent_ms = now_ms
            self._retries = [(now_ms, job_id) for _, job_id in self._retries]
            heapq.heapify(self._retries)
        self._now_ms = now_ms

    def _enqueue(self, job: Job) -> None:
        queue = self._queues.setdefault(job.tenant, _Queue())
        if not queue.jobs:
            # Time spent idle earns no credit.
            queue.served = max(queue.served, self._served)
        queue.jobs.setdefault(job.id, 0)

    def _choose(
        self, limit: int, tenant_limit: Callable[[Job], int], is_bulk: Callable[[Job], bool]
    ) -> tuple[Job, int] | None:
        if len(self.dispatched) >= limit:
            return None
        running = Counter(sent.job.tenant for sent in self.dispatched.values())
        is_crowded, bulk_must_wait = len(self.dispatched) >= _ROOMY_BELOW * limit, False
        for tenant in self._waiting_tenants():
            if (choice := self._next_of(tenant)) is None:
                continue
            if running[tenant] >= tenant_limit(choice[0]):
                bulk_must_wait |= is_crowded and not is_bulk(choice[0]) and self._is_moving(tenant)
            elif not (bulk_must_wait and is_bulk(choice[0])):
                return choice
        return None

    def _is_moving(self, tenant: str) -> bool:
        own = (sent for sent in self.dispatched.values() if sent.job.tenant == tenant)
        return any(self._now_ms - sent.first_sent_ms < STUCK_S * 1000 for sent in own)

    def _choose_spare(self, limit: int) -> tuple[Job, int] | None:
        """While all that is out is stuck, a task goes out past the limits for whoever is shut out by it.

        That is a tenant with nothing out, or else the next job of a tenant whose places one job has all taken.
        """
        newest_ms = max((sent.first_sent_ms for sent in self.dispatched.values()), default=self._now_ms)
        if self._now_ms - newest_ms < STUCK_S * 1000 or len(self.dispatched) >= limit + SPARE_TASKS:
            return None
        holders: defaultdict[str, list[str]] = defaultdict(list)
        for sent in self.dispatched.values():
            holders[sent.job.tenant].append(sent.job.id)
        for tenant in sorted(self._waiting_tenants(), key=lambda each: each in holders):
            jobs = holders[tenant]
            shut_out = not jobs or (len(jobs) > 1 and len(set(jobs)) == 1)
            if shut_out and (choice := self._next_of(tenant, but=jobs)):
                return choice
        return None

    def _waiting_tenants(self) -> list[str]:
        waiting = [tenant for tenant, queue in self._queues.items() if queue.jobs]
        return sorted(waiting, key=lambda tenant: self._queues[tenant].served)

    def _next_of(self, tenant: str, *, but: Collection[str] = ()) -> tuple[Job, int] | None:
        """The tenant's next task. Jobs that have none ready leave its queue."""
        queue = self._queues[tenant]
        while job_id := next((each for each in queue.jobs if each not in but), None):
            if (job := self._jobs.get(job_id)) and (task := self._ready_task(job)) is not None:
                return job, task
            del queue.jobs[job_id]
        return None

    def _ready_task(self, job: Job) -> int | None:
        retry_times = []
        for task, attempt in job.todo.items():
            if attempt.claim is None and (job.id, task) not in self.dispatched:
                # A longer delay than the policy allows was set by a clock that ran ahead.
                if not 0 < attempt.not_before_ms - self._now_ms <= job.policy.backoff_cap_ms + SILENCE_MS:
                    return task
                retry_times.append(attempt.not_before_ms)
        if retry_times:
            heapq.heappush(self._retries, (min(retry_times), job.id))
        return None

    def _charge(self, job: Job, task: int, cost: int) -> None:
        pages = len(job.task_pages(task)) if self._stage == "processing" else 1
        queue = self._queues[job.tenant]
        self._served = max(self._served, queue.served)
        queue.served += pages * cost
        queue.jobs[job.id] += pages
        if queue.jobs[job.id] >= PAGES_PER_TURN:
            queue.jobs[job.id] = 0
            queue.jobs.move_to_end(job.id)
