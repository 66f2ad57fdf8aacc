"""What differs in the verdict on a job that is made from another."""

from paperseal.apps.validation.judge import Doubt
from paperseal.core.lifecycle.events import Validated
from paperseal.core.lifecycle.tasks import first_positions
from paperseal.core.plan import Plan, PlannedOutput, Run
from paperseal.infra.worker.parents import inheritance_of, order_of
from paperseal.infra.worker.task_context import TaskContext


def parents_plan(context: TaskContext) -> Plan | None:
    if context.task.relation != "redacts":
        return inheritance_of(context).plan if context.task.relation else None
    counts = list(order_of(context).outputs)
    runs = (
        Run(input=0, first=first, count=count) for first, count in zip(first_positions(counts), counts, strict=False)
    )
    return Plan(outputs=tuple(PlannedOutput(runs=(run,)) for run in runs), set_aside=(), blank=())


def without_review(context: TaskContext, doubt: Doubt) -> Validated:
    """A redaction is a reviewer's own work on pages that have gone out before. If they went unseen, it says so too."""
    unreviewed = (
        () if order_of(context).reviewed or not (doubt.counts.words or doubt.counts.regions) else doubt.doubtful
    )
    return Validated(
        plan=doubt.plan, lowest_confidence=doubt.lowest_confidence, unreviewed=unreviewed, doubts=doubt.counts
    )
