"""Has an input without pages of its own laid out, and stores the result among the job's originals."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from paperseal.apps.admission.clamd import CHUNK_BYTES
from paperseal.core.layouts import LaidOut, Omissions, Unpacked
from paperseal.core.lifecycle.events import Layout
from paperseal.core.reasons import Failure, Reason
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext

# More than honest files grow to: a picture may be stored with weaker compression, and an e-mail again at each depth.
_GROWTH, _BYTES_A_PAGE = 10, 1 << 20


def store_layout(
    context: TaskContext, sandbox: Sandbox, path: Path, media_type: str, *, pages_left: int
) -> tuple[int, Layout]:
    """Returns the number of its pages too."""
    policy = context.task.policy
    limits = {"max_pages": pages_left, "max_pixels": policy.max_pixels, "media_types": policy.media_types}
    with _scratch_file(context) as pdf:
        wanted = Wanted(pdf, _GROWTH * path.stat().st_size + pages_left * (_BYTES_A_PAGE + 4 * policy.max_pixels))
        made = context.in_child(
            sandbox, LaidOut, step="lay_out", path=path, media_type=media_type, pdf=wanted, **limits
        )
        if not 0 < made.pages <= pages_left or any(each.page >= made.pages for each in made.omissions):
            raise Failure(Reason.MALFORMED_RESULT)
        listing = Omissions(omissions=made.omissions, salt=secrets.token_hex(16)).model_dump_json().encode()
        return made.pages, Layout(
            sha256=context.store("originals", pdf),
            size_bytes=pdf.stat().st_size,
            omissions_sha256=context.store("originals", listing) if made.omissions else None,
        )


def attachments(context: TaskContext, sandbox: Sandbox, mail: Path) -> Iterator[Iterator[bytes]]:
    """The chunks of each attachment as we decode it. A scanner may decode an e-mail otherwise, or not at all."""
    with _scratch_file(context) as parts:
        wanted = Wanted(parts, _GROWTH * mail.stat().st_size)
        sizes = context.in_child(sandbox, Unpacked, step="unpack", path=mail, parts=wanted).sizes
        if sum(sizes) != parts.stat().st_size or min(sizes, default=0) < 0:
            raise Failure(Reason.MALFORMED_RESULT)
        with parts.open("rb") as file:
            yield from (
                _chunks(file, end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True) if size
            )


def _chunks(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    for at in range(start, end, CHUNK_BYTES):
        yield file.read(min(CHUNK_BYTES, end - at))


@contextmanager
def _scratch_file(context: TaskContext) -> Iterator[Path]:
    path = context.folder.new_path()
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
