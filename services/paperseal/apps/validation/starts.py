"""Which pages start a document, in a split by form, phrase or bookmark."""

from collections.abc import Callable

from paperseal.core.lifecycle.tasks import first_positions
from paperseal.core.pages import Page
from paperseal.core.phrases import Text
from paperseal.core.split import AtStarts
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext

# It is given a page's position among all the job's pages, and the page.
StartsDocument = Callable[[int, Page], bool]


def no_page(_position: int, _page: Page) -> bool:
    return False


def starts_of(context: TaskContext, sandbox: Sandbox) -> StartsDocument:
    match context.task.options.parsed_split:
        case AtStarts("form"):
            return lambda _, page: page.form is not None and page.form.page == 0
        case AtStarts("text"):
            phrase = context.details().split_phrase
            assert phrase, "admission rejects a split by text without its phrase"
            return lambda _, page: bool(Text(page.words).find(phrase))
        case AtStarts("bookmark"):
            bookmarked = _bookmarked(context, sandbox)
            return lambda position, _: position in bookmarked
    return no_page


def _bookmarked(context: TaskContext, sandbox: Sandbox) -> set[int]:
    """Each further file of the job starts a document too."""
    firsts = first_positions([document.pages for document in context.task.documents])[:-1]
    found = set(firsts[1:])
    for index, first in enumerate(firsts):
        pages = context.in_child(sandbox, list, work="bookmarks", path=context.input_path(index))
        found.update(first + page for page in range(context.task.documents[index].pages) if page in pages)
    return found
