"""Draws a job's pages for its reviewer. The api parses no document, so it could not do this when asked."""

import time
from collections.abc import Iterable
from types import NoneType

from paperseal.apps.validation.judge import Doubt
from paperseal.core.lifecycle.tasks import ReadPage
from paperseal.core.plan import places_in
from paperseal.core.reasons import Failure
from paperseal.core.review.draft import Preview, Previews, doubtful_words, unread_regions
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext

# Shares of the task's time. Past the first only doubtful pages are drawn, and past the second none: a job with
# some pictures missing can still be reviewed, and one that ran out of time cannot.
_SHARE_FOR_ANY_PAGE, _SHARE_FOR_DOUBTFUL_PAGES = 0.6, 0.85
_MOST_PICTURE_BYTES = 16 << 20


def store_previews(context: TaskContext, sandbox: Sandbox, pages: Iterable[ReadPage], doubt: Doubt) -> str:
    """Returns the digest of the list."""
    started, in_doubt = time.monotonic(), set(places_in(doubt.doubtful))

    def preview(position: int, read: ReadPage) -> Preview:
        checks = doubt.field_checks.get(position, [])
        is_doubtful = (read.input, read.index) in in_doubt
        share = _SHARE_FOR_DOUBTFUL_PAGES if is_doubtful else _SHARE_FOR_ANY_PAGE
        in_time = time.monotonic() - started < (context.deadline - started) * share
        return Preview(
            input=read.input,
            index=read.index,
            picture_sha256=_draw(context, sandbox, read) if in_time else None,
            confidence=read.page.confidence,
            doubtful=is_doubtful,
            doubtful_words=doubtful_words(read.page, checks),
            unread_regions=unread_regions(read.page, checks),
            fields=tuple(checks),
        )

    previews = Previews(pages=tuple(preview(*each) for each in enumerate(pages)), concerns=doubt.concerns)
    return context.store("results", previews.model_dump_json().encode())


def _draw(context: TaskContext, sandbox: Sandbox, read: ReadPage) -> str | None:
    source, picture = context.input_path(read.input), context.folder.new_path()
    page = read.page.model_copy(update={"words": (), "form": None}).model_dump(mode="json")
    try:
        try:
            wanted = Wanted(picture, _MOST_PICTURE_BYTES)
            context.in_child(sandbox, NoneType, path=source, index=read.index, page=page, picture=wanted)
        except Failure as failure:
            if failure.reason.retryable:
                raise
            # The page was read, so the want of a picture is no ground to reject the job.
            return None
        return context.store("pictures", picture)
    finally:
        picture.unlink(missing_ok=True)
