"""What the tasks of an amendment or a redaction read of their own order, and of their parent's content."""

from collections.abc import Iterator
from contextlib import contextmanager

from paperseal.core.amendment import Inheritance
from paperseal.core.reasons import Failure, Reason
from paperseal.core.redaction.order import Order, PageOrder, Secret, page_order_name
from paperseal.infra.storage.content import JobContent
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.storage.redaction_secret import unsealed
from paperseal.infra.worker.task_context import TaskContext, own_objects


@contextmanager
def parents_content(context: TaskContext) -> Iterator[JobContent]:
    """If it is the job's own content that is gone, the job is cancelled, and the ledger ignores this task's report."""
    assert context.parent
    try:
        with own_objects():
            yield context.parent
    except ContentErased:
        raise Failure(Reason.PARENT_GONE) from None


def inheritance_of(context: TaskContext) -> Inheritance:
    return Inheritance.model_validate_json(context.load("originals", context.task.request.envelope_sha256))


def order_of(context: TaskContext) -> Order:
    return Order.model_validate_json(context.load("originals", context.task.inputs[0]))


def page_order_of(context: TaskContext, position: int) -> PageOrder:
    with own_objects():
        return PageOrder.model_validate_json(context.content.get_named("results", page_order_name(position)))


def secret_of(context: TaskContext) -> Secret:
    with parents_content(context) as parent:
        return unsealed(context.load("originals", context.task.request.envelope_sha256), parent)
