"""The record on `tasks.<stage>`: all that a worker needs to know, so that it reads no view."""

from bisect import bisect_right
from itertools import accumulate

from pydantic import Field

from paperseal.core.lifecycle.events import Document, Received, Stage
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.parent import Relation
from paperseal.core.options import Options
from paperseal.core.pages import Page
from paperseal.core.plan import Run, TurnedPage, places_in, runs_of
from paperseal.core.policy import TenantPolicy
from paperseal.core.record import Digest, JobId, Record, TenantId

# When every running task has taken this long, a few more may run beside them, for whoever they shut out.
STUCK_S = 3
SPARE_TASKS = 2


class StoredResult(Record):
    # The position of the result's first page among all the job's pages.
    first: int
    sha256: Digest


class Task(Record):
    tenant: TenantId
    job: JobId
    stage: Stage
    task: int
    attempt: int
    inputs: tuple[Digest, ...]
    request: Received
    documents: tuple[Document, ...]
    # The pages to read, or those of the output to make.
    runs: tuple[Run, ...]
    results: tuple[StoredResult, ...]
    corrections_sha256: Digest | None
    # Set by a replay, in place of the policy's.
    task_deadline_s: int | None = None
    turned: tuple[TurnedPage, ...] = ()
    approved: bool = False

    @property
    def options(self) -> Options:
        return self.request.options.value

    @property
    def policy(self) -> TenantPolicy:
        return self.request.policy.value

    @property
    def relation(self) -> Relation | None:
        return self.request.parent.relation if self.request.parent else None

    @property
    def deadline_s(self) -> int:
        return deadline_s(self, self.stage, pages=sum(document.pages for document in self.documents))


class Stop(Record):
    """The record on `stops`: work that the ledger would refuse is to be broken off."""

    job: JobId
    # None for all of the job's tasks.
    claim: JobId | None


class ReadPage(Record):
    input: int
    index: int
    page: Page
    # Of a redacted page's picture, which stands in for the input's page.
    drawn_sha256: Digest | None = Field(default=None, exclude_if=lambda sha256: sha256 is None)


class Result(Record):
    """What a processing task stores."""

    pages: tuple[ReadPage, ...]


def deadline_s(job: Job | Task, stage: Stage, *, pages: int) -> int:
    """Only a processing task is of a fixed size. The others get more time for a large job."""
    # Validation may have to draw every page for a reviewer.
    for_pages = pages if stage == "validation" else pages // 5
    extra = 0 if stage == "processing" else for_pages + sum(job.request.sizes_bytes) // 1_000_000
    return (job.task_deadline_s or job.policy.task_deadline_s) + extra


def task_for(job: Job, task: int) -> Task:
    assert job.stage
    runs: tuple[Run, ...] = ()
    needed: list[int] = []
    if job.stage == "processing":
        starts = first_positions(job.page_counts)
        inputs = ((bisect_right(starts, position) - 1, position) for position in job.task_pages(task))
        runs = runs_of([(index, position - starts[index]) for index, position in inputs])
    elif job.stage == "validation":
        needed = sorted(job.results)
    elif job.stage == "publication":
        assert job.plan
        runs = job.plan.outputs[task].runs
        starts = first_positions(job.page_counts)
        needed = sorted({(starts[index] + page) // job.pages_per_task for index, page in places_in(runs)})
    return Task(
        tenant=job.tenant,
        job=job.id,
        stage=job.stage,
        task=task,
        attempt=job.todo[task].number,
        inputs=job.inputs,
        request=job.request,
        documents=job.documents,
        runs=runs,
        results=tuple(StoredResult(first=each * job.pages_per_task, sha256=job.results[each]) for each in needed),
        corrections_sha256=job.approval.corrections_sha256 if job.approval else None,
        task_deadline_s=job.task_deadline_s,
        turned=_turned_among(job, runs),
        approved=job.approval is not None,
    )


def _turned_among(job: Job, runs: tuple[Run, ...]) -> tuple[TurnedPage, ...]:
    if not (job.approval and job.approval.turned):
        return ()
    wanted = set(places_in(runs))
    return tuple(each for each in job.approval.turned if (each.input, each.page) in wanted)


def first_positions(page_counts: list[int]) -> list[int]:
    return list(accumulate(page_counts, initial=0))
