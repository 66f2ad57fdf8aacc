"""The processing task of a redaction: draws one page with its boxes burnt in, and reads that picture back."""

from pathlib import Path
from types import NoneType

from paperseal.apps.processing.replies import require_sound
from paperseal.core.lifecycle.events import PagesRead
from paperseal.core.lifecycle.tasks import ReadPage, Result
from paperseal.core.pages import Page
from paperseal.core.reasons import Failure, Reason
from paperseal.core.redaction.areas import still_says
from paperseal.core.turning import turned_page
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.parents import page_order_of, parents_content, secret_of
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext

# More than a page that is drawn afresh ever has. A tenant's own limit is for what comes in.
_MOST_PIXELS = 50_000_000


def redact_page(context: TaskContext, sandbox: Sandbox) -> PagesRead:
    """The picture is stored only if no phrase can be read in it."""
    position = context.task.task
    order, secret = page_order_of(context, position), secret_of(context)
    pdf = secret.sources[order.output].pdf
    with parents_content(context) as parent:
        chunks = parent.chunks("outputs", pdf.sha256, size=pdf.size_bytes)
        source = context.folder.download(pdf.sha256, context.while_wanted(chunks))
    picture = context.folder.new_path()
    try:
        drawing = {"path": source, "index": order.index, "boxes": order.boxes}
        context.in_child(sandbox, NoneType, work="redact", picture=Wanted(picture, 4 * _MOST_PIXELS), **drawing)
        read = _read_back(context, sandbox, picture) if secret.phrases else None
        if read and still_says(read.words, secret.phrases, order.page, order.spared):
            raise Failure(Reason.REDACTION_INCOMPLETE)
        drawn = ReadPage(input=0, index=position, page=order.page, drawn_sha256=context.store("pictures", picture))
    finally:
        picture.unlink(missing_ok=True)
    engines = (read.engine,) if read and read.engine else ()
    result_sha256 = context.store("results", Result(pages=(drawn,)).model_dump_json().encode())
    return PagesRead(result_sha256=result_sha256, engines=engines, page_engines=(0 if engines else -1,))


def _read_back(context: TaskContext, sandbox: Sandbox, picture: Path) -> Page:
    """With the words' boxes as the picture has them, whichever way up the engine took it to be."""
    options = context.task.options
    how = {"profile": options.profile, "languages": options.languages, "ocr": True, "find_separators": False}
    read = context.in_child(sandbox, Page, path=picture, index=0, max_pixels=_MOST_PIXELS, **how)
    return turned_page(require_sound(read), 360 - read.turn)
