"""The pages of one output, as they go out."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from paperseal.core.lifecycle.tasks import ReadPage, Result, first_positions
from paperseal.core.plan import places_in
from paperseal.core.reasons import Failure, Reason
from paperseal.core.review.decided import Decided
from paperseal.infra.worker.parents import order_of, secret_of
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext, own_objects


def final_pages(context: TaskContext) -> Iterator[ReadPage]:
    """In the plan's order, which a reviewer may have made another than the inputs'."""
    task = context.task
    corrections = context.load("results", task.corrections_sha256) if task.corrections_sha256 else None
    decided = Decided(corrections, task.turned)
    load = lru_cache(2)(lambda sha256: Result.model_validate_json(context.load("results", sha256)))
    starts, firsts = first_positions([each.pages for each in task.documents]), [each.first for each in task.results]
    for index, page in places_in(task.runs):
        position = starts[index] + page
        result = task.results[bisect_right(firsts, position) - 1]
        yield decided.page(position, load(result.sha256).pages[position - result.first])


def drawn_page(context: TaskContext, sha256: str) -> Path:
    with own_objects():
        return context.folder.download(sha256, context.while_wanted(context.content.chunks("pictures", sha256)))


def require_phrases_gone(context: TaskContext, sandbox: Sandbox, *, pdf: Path, listing: Path) -> None:
    """Reads a redacted copy's text back. Its pixels were read back when they were drawn."""
    spared = order_of(context).spared
    on_pages = tuple(spared.get(position, ()) for _, position in places_in(context.task.runs))
    checking = {"pdf": pdf, "listing": listing, "phrases": secret_of(context).phrases, "spared": on_pages}
    if context.in_child(sandbox, bool, work="read_back", **checking):
        raise Failure(Reason.REDACTION_INCOMPLETE)
