"""Pictures that stand within a text."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PIL import Image

from paperseal.core.media import PDF
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.inspection import inspect
from paperseal.documents.inputs.pictures import Pictures, decoding, encoded, paper_size
from paperseal.documents.layout.blocks import Picture


@contextmanager
def as_file(data: bytes) -> Iterator[Path]:
    """In a child process, it lies in the one folder that the child may write."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        yield Path(file.name)


def picture_of(data: bytes, *, max_pixels: int) -> Picture | None:
    """At its own size. None unless it is one whole picture that can be shown."""
    try:
        data = _still_gif_as_png(data, max_pixels) if data.startswith(b"GIF8") else data
        with as_file(data) as path:
            if (kind := inspect(path, max_pages=1, max_pixels=max_pixels).media_type) == PDF:
                return None
            with closing(Pictures(path, kind)) as pictures:
                return Picture(data, kind, *paper_size(pictures.page(0)))
    except Failure as failure:
        if failure.reason is Reason.TOO_MANY_PIXELS or failure.reason.retryable:
            raise
        return None


def at_width(picture: Picture, width: float | None) -> Picture:
    if not width or width < 1:
        return picture
    return Picture(picture.data, picture.media_type, width, picture.height * width / picture.width)


def _still_gif_as_png(data: bytes, max_pixels: int) -> bytes:
    """The logo under many an e-mail."""
    with decoding(), Image.open(io.BytesIO(data), formats=["GIF"]) as image:
        if image.width * image.height > max_pixels:
            raise Failure(Reason.TOO_MANY_PIXELS)
        return data if getattr(image, "is_animated", False) else encoded(image.convert("RGBA"), "PNG")
