"""The admission task of a job that is made from another. Its files passed every check when its parent took them in."""

from collections.abc import Iterator
from itertools import islice

from paperseal.core.amendment import Inheritance
from paperseal.core.lifecycle.events import Accepted, Document
from paperseal.core.lifecycle.tasks import ReadPage, Result
from paperseal.core.redaction.areas import redacted
from paperseal.core.redaction.order import MEDIA_TYPE, PageOrder, page_order_name
from paperseal.core.review.decided import Decided
from paperseal.core.words_file import page_lines, page_of
from paperseal.infra.storage.content import JobContent
from paperseal.infra.worker.parents import inheritance_of, order_of, parents_content, secret_of
from paperseal.infra.worker.task_context import TaskContext

# One event lists them all.
_MOST_RESULTS = 500


def admit_child(context: TaskContext) -> Accepted:
    with parents_content(context) as parent:
        return _inherit(context, parent) if context.task.relation == "amends" else _share_out_order(context, parent)


def _inherit(context: TaskContext, parent: JobContent) -> Accepted:
    """Copies the parent's content under the amendment's own keys, so that either can be erased without the other."""
    inheritance = inheritance_of(context)
    for name in dict.fromkeys(inheritance.originals):
        context.content.put_named("originals", name, context.while_wanted(parent.named_chunks("originals", name)))
    per_result = -(-sum(document.pages for document in inheritance.documents) // _MOST_RESULTS)
    pages, results = _as_published(inheritance, parent), []
    while some := tuple(islice(pages, per_result)):
        results.append(context.store("results", Result(pages=some).model_dump_json().encode()))
    return Accepted(documents=inheritance.documents, pages_per_task=per_result, inherited=tuple(results))


def _as_published(inheritance: Inheritance, parent: JobContent) -> Iterator[ReadPage]:
    sha256 = inheritance.corrections_sha256
    decided = Decided(parent.get("results", sha256) if sha256 else None, inheritance.turned)
    results = (Result.model_validate_json(parent.get("results", each)) for each in inheritance.results)
    for position, read in enumerate(page for result in results for page in result.pages):
        yield decided.page(position, read)


def _share_out_order(context: TaskContext, parent: JobContent) -> Accepted:
    """Stores for each page its boxes, and the words that they leave. No other word is ever the redaction's content."""
    order = order_of(context)
    lines = (
        (output, index, line)
        for output, source in enumerate(secret_of(context).sources)
        for index, line in enumerate(page_lines(parent.chunks("outputs", source.words.sha256)))
    )
    for position, (output, index, line) in enumerate(lines):
        boxes, spared = order.boxes.get(position, ()), order.spared.get(position, ())
        page = redacted(page_of(line), boxes)
        part = PageOrder(output=output, index=index, boxes=boxes, spared=spared, page=page)
        context.go_on()
        context.content.put_named("results", page_order_name(position), part.model_dump_json().encode())
    document = Document(media_type=MEDIA_TYPE, pages=sum(order.outputs), signed=False, malware_scanner=None)
    # A page a task, so that a refusal names its page.
    return Accepted(documents=(document,), pages_per_task=1)
