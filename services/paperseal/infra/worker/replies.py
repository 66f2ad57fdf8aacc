"""A child's reply, which is as little to be trusted as the document that the child has parsed."""

from typing import Annotated, Any, Generic, TypeVar

import structlog
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from paperseal.core.media import Seems
from paperseal.core.reasons import Failure, Reason

T = TypeVar("T")

# The densest page of text comes to about a megabyte.
MAX_REPLY_BYTES = 32 << 20

# What a parser can know of. It cannot, for one, say that a job was cancelled or that a scanner found malware.
_REASONS = {
    Reason.DISK_FULL,
    Reason.EMPTY_FILE,
    Reason.ENCRYPTED,
    Reason.ENGINE_CRASHED,
    Reason.INTERNAL_ERROR,
    Reason.INVALID_DOCUMENT,
    Reason.LANGUAGE_MISSING,
    Reason.NOT_A_DOCUMENT,
    Reason.OUT_OF_MEMORY,
    Reason.TIMEOUT,
    Reason.TOO_COMPLEX,
    Reason.TOO_LARGE,
    Reason.TOO_MANY_PAGES,
    Reason.TOO_MANY_PIXELS,
    Reason.TRUNCATED,
    Reason.UNSUPPORTED_CONTENT,
}


class _Reply(BaseModel, Generic[T]):
    model_config = ConfigDict(extra="forbid")

    value: T | None = None
    reason: Reason | None = None
    seems: Seems | None = None
    # The class of an exception. It goes into the log.
    error: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")] | None = None


def value_of(line: bytes, kind: type[T]) -> T:
    """Raises the Failure that the child reports, or that of a reply which is not a `kind`."""
    try:
        reply: Any = _Reply[kind].model_validate_json(line)  # type: ignore[valid-type]
    except ValidationError:
        raise Failure(Reason.MALFORMED_RESULT) from None
    if reply.error:
        structlog.get_logger().warning("child_failed", error=reply.error)
    if reply.reason:
        raise Failure(reply.reason if reply.reason in _REASONS else Reason.MALFORMED_RESULT, seems=reply.seems)
    if not isinstance(reply.value, kind):
        raise Failure(Reason.MALFORMED_RESULT)
    return reply.value
