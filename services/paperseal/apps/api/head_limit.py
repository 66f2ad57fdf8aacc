"""Bounds a request's address and headers, which uvicorn's fast parser would hold however long or slow they are."""

import asyncio
from functools import cache

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from paperseal.apps.api.body_limits import BodySettings
from paperseal.infra.runtime.environment import load

MAX_HEAD_BYTES = 1_000_000


class HeadLimit(HttpToolsProtocol):
    # None between the end of one request's headers and the start of the next request.
    _head_bytes: int | None = None
    _deadline: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # A load balancer may open a connection long before it uses it.
        self._deadline = self.loop.call_later(self.timeout_keep_alive, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        self._deadline.cancel()
        self._deadline = self.loop.call_later(_patience_s(), self.transport.close)
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._deadline.cancel()
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response("The request's headers are too long.")


@cache
def _patience_s() -> float:
    return load(BodySettings).stalled_upload_s
