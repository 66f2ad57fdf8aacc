"""Bounds what a request's body can cost. FastAPI reads a JSON body whole, and before it checks the token."""

import asyncio
import re
import time

from fastapi import HTTPException
from pydantic import PositiveFloat
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paperseal.core.status.forms import MAX_FILE_BYTES
from paperseal.infra.runtime.environment import Environment, load

MAX_JSON_BYTES = 64_000
MAX_CORRECTIONS_BYTES = 4_000_000
# Parsing costs by the value, not by the byte. The largest approval has about 180,000 of these marks.
_MAX_MARKS, _MARKS = 300_000, (b",", b"[", b"{")
_PROGRESS_BYTES = 1000


class BodySettings(Environment):
    # How long the api waits for each further 1,000 bytes of a body.
    stalled_upload_s: PositiveFloat = 60


class BodyLimits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._patience_s = load(BodySettings).stalled_upload_s

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] == "http":
            receive = _moving(receive, self._patience_s)
        # A job's upload is streamed, and has limits of its own.
        if path == "/v1/blanks":
            receive = _bounded(receive, MAX_FILE_BYTES, max_marks=MAX_FILE_BYTES)
        elif re.fullmatch(r"/v1/forms/[^/]+/trial", path):
            receive = _bounded(receive, MAX_FILE_BYTES * 4 // 3 + MAX_CORRECTIONS_BYTES)
        elif path.startswith("/v1/forms/"):
            receive = _bounded(receive, MAX_CORRECTIONS_BYTES)
        elif path != "/v1/jobs":
            corrects = path.endswith(("/approve", "/review/saved", "/redact", "/redact/preview"))
            receive = _bounded(receive, MAX_CORRECTIONS_BYTES if corrects else MAX_JSON_BYTES)
        await self._app(scope, receive, send)


def _bounded(receive: Receive, max_bytes: int, *, max_marks: int = _MAX_MARKS) -> Receive:
    size = marks = 0

    async def counted() -> Message:
        nonlocal size, marks
        message = await receive()
        body = message.get("body", b"")
        size, marks = size + len(body), marks + sum(map(body.count, _MARKS))
        if size > max_bytes:
            raise HTTPException(413, f"The body is larger than {max_bytes:,} bytes.")
        if marks > max_marks:
            raise HTTPException(413, f"The body has more than {max_marks:,} commas and brackets.")
        return message

    return counted


def _moving(receive: Receive, patience_s: float) -> Receive:
    """Only the time spent waiting for the sender counts, and none once the body is complete."""
    waited_s, gained, complete = 0.0, 0, False

    async def timed() -> Message:
        nonlocal waited_s, gained, complete
        began = time.monotonic()
        try:
            async with asyncio.timeout(None if complete else patience_s - waited_s):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The request stalled. Send it again.", {"Connection": "close"}) from None
        complete = not message.get("more_body", False)
        waited_s, gained = waited_s + time.monotonic() - began, gained + len(message.get("body", b""))
        if gained >= _PROGRESS_BYTES:
            waited_s, gained = 0.0, 0
        return message

    return timed
